//! Sums over a call tree.

use super::table::ROOT;

/// Each node's own weight with that of all that it calls.
pub fn with_callees(parents: &[u32], own: &[f64]) -> Vec<f64> {
    let mut sums: Vec<f64> = own.iter().map(|weight| weight.max(0.0)).collect();
    for (child, &parent) in parents.iter().enumerate().rev().filter(|own| *own.1 != ROOT) {
        sums[parent as usize] += sums[child];
    }
    sums
}

/// Calls `credit` with each key and the weight of the stacks through the nodes that have that key.
/// A stack counts once for a key, however often recursion brings the key back.
pub fn once_per_stack(
    parents: &[u32],
    own: &[f64],
    keys: &[Option<u32>],
    mut credit: impl FnMut(u32, f64),
) {
    let below = with_callees(parents, own);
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
            if on_path[key as usize] == 0 && below[node as usize] > 0.0 {
                credit(key, below[node as usize]);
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
