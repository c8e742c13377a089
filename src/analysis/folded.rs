//! The stacks of the selected runs merged into one tree, with every instance weighing the same.

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};

use super::Analysis;
use super::selection::COLLECT_STACKS;
use super::sparse::SparseMap;
use crate::profile::table::{Calls, ROOT};

/// Flame-graph tools expect whole numbers, so weights are billionths of the total.
const TOTAL_WEIGHT: f64 = 1e9;

/// Calls `emit` with each line of folded stacks, in order of name. Stacks that have less than
/// `least_share` with all that they call are counted as their caller's own time.
pub fn merge(
    analysis: &Analysis,
    least_share: f64,
    emit: &mut dyn FnMut(&str) -> Result<()>,
) -> Result<()> {
    let instances = analysis.instances_with_stacks()?;
    let mut names: IndexSet<String> = IndexSet::new();
    let mut name_of_group: SparseMap<u32> = SparseMap::default();
    // The own share of each call path, keyed by its parent and its name.
    let mut paths: IndexMap<(u32, u32), f64, foldhash::fast::RandomState> = IndexMap::default();
    for (instance, run) in
        instances.iter().flat_map(|instance| instance.iter().map(move |run| (instance, run)))
    {
        analysis.each_stack_table(run, |series, to_share| {
            let Calls::Tree(parents) = &series.table.calls else {
                anyhow::bail!(
                    "{} has sums per function, but no whole stacks\n  fix: {COLLECT_STACKS}",
                    run.key
                );
            };
            let mut merged: Vec<u32> = Vec::with_capacity(parents.len());
            for ((group, &parent), own) in
                analysis.row_groups(series)?.into_iter().zip(parents).zip(series.values.iter())
            {
                if name_of_group.get(group).is_none() {
                    let name = frame_name(analysis.label(group)?.name());
                    *name_of_group.entry(group) = names.insert_full(name).0 as u32;
                }
                let name = *name_of_group.entry(group);
                let path = paths
                    .entry((if parent == ROOT { ROOT } else { merged[parent as usize] }, name));
                merged.push(path.index() as u32);
                *path.or_default() +=
                    own.max(0.0) * to_share / (instance.len() * instances.len()) as f64;
            }
            Ok(())
        })?;
    }
    let (calls, mut own): (Vec<(u32, u32)>, Vec<f64>) = paths.into_iter().unzip();
    let mut below = own.clone();
    for (path, &(parent, _)) in
        calls.iter().enumerate().rev().filter(|(_, (parent, _))| *parent != ROOT)
    {
        below[parent as usize] += below[path];
        if below[path] < least_share {
            own[parent as usize] += std::mem::take(&mut own[path]);
        }
    }
    // Sorted by parent, each path's children are one range, and they are visited by name.
    let mut order: Vec<u32> = (0..calls.len() as u32).collect();
    order.sort_unstable_by_key(|&path| {
        (calls[path as usize].0, &names[calls[path as usize].1 as usize])
    });
    let children = |parent: u32| {
        let before =
            |bound: u64| order.partition_point(|&path| u64::from(calls[path as usize].0) < bound);
        order[before(parent.into())..before(u64::from(parent) + 1)].iter().rev()
    };
    let mut pending: Vec<(u32, usize)> = children(ROOT).map(|&path| (path, 0)).collect();
    let mut line = String::new();
    while let Some((path, callers_length)) = pending.pop() {
        line.truncate(callers_length);
        line.push_str(&names[calls[path as usize].1 as usize]);
        let weight = (own[path as usize] * TOTAL_WEIGHT).round();
        if weight > 0.0 {
            emit(&format!("{line} {weight}"))?;
        }
        line.push(';');
        pending.extend(children(path).map(|&child| (child, line.len())));
    }
    Ok(())
}

/// The format has no way to escape its separator or a line end.
fn frame_name(name: &str) -> String {
    name.replace(';', ",").replace(char::is_control, "?")
}
