//! Sums over a call tree.

use super::table::ROOT;

/// Each node's inclusive weight: its self weight plus that of all its descendants.
pub fn with_callees(parents: &[u32], self_weights: &[f64]) -> Vec<f64> {
    let mut sums: Vec<f64> = self_weights.iter().map(|weight| weight.max(0.0)).collect();
    for (child, &parent) in parents.iter().enumerate().rev().filter(|(_, parent)| **parent != ROOT)
    {
        sums[parent as usize] += sums[child];
    }
    sums
}

/// Calls `credit` with each key and the weight of the stacks through the nodes that have that key.
/// A stack counts once for a key, even if recursion repeats the key in it.
pub fn once_per_stack(
    parents: &[u32],
    self_weights: &[f64],
    keys: &[Option<u32>],
    mut credit: impl FnMut(u32, f64),
) {
    let inclusive = with_callees(parents, self_weights);
    let (mut first_child, mut next_sibling) =
        (vec![ROOT; parents.len()], vec![ROOT; parents.len()]);
    let mut node = ROOT;
    for (child, &parent) in parents.iter().enumerate().rev() {
        let first = if parent == ROOT { &mut node } else { &mut first_child[parent as usize] };
        next_sibling[child] = std::mem::replace(first, child as u32);
    }
    let mut on_path = vec![0u32; keys.iter().flatten().max().map_or(0, |&key| key as usize + 1)];
    while node != ROOT {
        if let Some(key) = keys[node as usize] {
            if on_path[key as usize] == 0 && inclusive[node as usize] > 0.0 {
                credit(key, inclusive[node as usize]);
            }
            on_path[key as usize] += 1;
        }
        // Depth first: go to the first child, else up to the nearest node that has a next sibling.
        let mut next = first_child[node as usize];
        while next == ROOT && node != ROOT {
            keys[node as usize].inspect(|&key| on_path[key as usize] -= 1);
            (next, node) = (next_sibling[node as usize], parents[node as usize]);
        }
        node = next;
    }
}
