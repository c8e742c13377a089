//! The stacks of the selected runs merged into one tree, with every instance weighing the same.

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};

use super::Analysis;
use super::selection::COLLECT_STACKS;
use super::sparse::SparseMap;
use crate::profile::table::{Calls, ROOT};

/// Flame-graph tools expect whole numbers, so weights are billionths of the total.
const TOTAL_WEIGHT: f64 = 1e9;

pub struct MergedStacks {
    names: IndexSet<String>,
    /// Each call path's parent and name, and its own share.
    paths: Vec<(u32, u32)>,
    own: Vec<f64>,
    /// Sorted by parent, so that each path's children are one range, and then by name.
    order: Vec<u32>,
}

struct Call<'s> {
    depth: usize,
    name: &'s str,
    own_share: f64,
}

pub fn merge(analysis: &Analysis) -> Result<MergedStacks> {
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
    let (paths, own): (Vec<(u32, u32)>, Vec<f64>) = paths.into_iter().unzip();
    let mut order: Vec<u32> = (0..paths.len() as u32).collect();
    order.sort_unstable_by_key(|&path| {
        (paths[path as usize].0, &names[paths[path as usize].1 as usize])
    });
    Ok(MergedStacks { names, paths, own, order })
}

impl MergedStacks {
    /// Depth first, and in order of name.
    fn calls(&self) -> impl Iterator<Item = Call<'_>> {
        let children = |parent: u32, depth: usize| {
            let before = |bound: u64| {
                self.order.partition_point(|&path| u64::from(self.paths[path as usize].0) < bound)
            };
            self.order[before(parent.into())..before(u64::from(parent) + 1)]
                .iter()
                .rev()
                .map(move |&path| (path as usize, depth))
        };
        let mut pending: Vec<(usize, usize)> = children(ROOT, 0).collect();
        std::iter::from_fn(move || {
            let (path, depth) = pending.pop()?;
            pending.extend(children(path as u32, depth + 1));
            let name = &self.names[self.paths[path].1 as usize];
            Some(Call { depth, name, own_share: self.own[path] })
        })
    }

    /// Calls `emit` with each line of folded stacks.
    pub fn each_line(&self, mut emit: impl FnMut(&str) -> Result<()>) -> Result<()> {
        // The length of the line before the frame of each depth.
        let (mut line, mut lengths) = (String::new(), vec![0]);
        for Call { depth, name, own_share } in self.calls() {
            lengths.truncate(depth + 1);
            line.truncate(lengths[depth]);
            line.push_str(name);
            let weight = (own_share * TOTAL_WEIGHT).round();
            if weight > 0.0 {
                emit(&format!("{line} {weight}"))?;
            }
            line.push(';');
            lengths.push(line.len());
        }
        Ok(())
    }
}

/// The format has no way to escape its separator or a line end.
pub fn frame_name(name: &str) -> String {
    name.replace(';', ",").replace(char::is_control, "?")
}
