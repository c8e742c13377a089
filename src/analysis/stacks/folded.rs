//! The stacks of the selected runs merged into one tree, with every instance weighing the same.

use anyhow::{Result, bail};
use indexmap::{IndexMap, IndexSet};

use crate::analysis::refusal::Refusal;
use crate::analysis::selection::instances::Instance;
use crate::analysis::source::Source;
use crate::analysis::source::weights::each_stack_table;
use crate::analysis::sparse::SparseMap;
use crate::profile::table::{Calls, ROOT};

/// Flame-graph tools expect whole numbers, so weights are billionths of the total.
const TOTAL_WEIGHT: f64 = 1e9;

/// The position of a path's parent, and that of the name of its last frame.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Path {
    parent: u32,
    name: u32,
}

#[derive(Default)]
pub struct MergedStacks {
    names: IndexSet<String>,
    self_shares: IndexMap<Path, f64, foldhash::fast::RandomState>,
}

pub fn merge(source: &Source, instances: &[Instance]) -> Result<MergedStacks> {
    let (mut merged, mut name_of_group) = (MergedStacks::default(), SparseMap::<u32>::default());
    for instance in instances {
        for run in instance.iter() {
            each_stack_table(source, run, |series, to_share| {
                let Calls::Tree(parents) = &series.table.calls else {
                    bail!(Refusal::NoWholeStacks(Some(run.key.clone())));
                };
                let mut names = source.row_groups(series)?;
                for group in &mut names {
                    if name_of_group.get(*group).is_none() {
                        let (name, _) = merged.names.insert_full(frame_name(&source.name(*group)?));
                        *name_of_group.entry(*group) = name as u32;
                    }
                    *group = *name_of_group.entry(*group);
                }
                let runs = (instance.len() * instances.len()) as f64;
                let shares = series.values.iter().map(|weight| weight.max(0.0) * to_share / runs);
                merged.add_tree(parents, &names, shares);
                Ok(())
            })?;
        }
    }
    Ok(merged)
}

impl MergedStacks {
    fn add_tree(&mut self, parents: &[u32], names: &[u32], shares: impl Iterator<Item = f64>) {
        let mut path_of_row: Vec<u32> = Vec::with_capacity(parents.len());
        for ((&parent, &name), share) in parents.iter().zip(names).zip(shares) {
            let parent = if parent == ROOT { ROOT } else { path_of_row[parent as usize] };
            let path = self.self_shares.entry(Path { parent, name });
            path_of_row.push(path.index() as u32);
            *path.or_default() += share;
        }
    }

    /// Calls `emit` with each line of folded stacks, depth first and in order of name.
    pub fn each_line(&self, mut emit: impl FnMut(&str) -> Result<()>) -> Result<()> {
        let paths: Vec<Path> = self.self_shares.keys().copied().collect();
        let parent = |path: u32| paths[path as usize].parent;
        let name = |path: u32| &self.names[paths[path as usize].name as usize];
        // Sorted by parent, so that the children of a path are one range.
        let mut order: Vec<u32> = (0..paths.len() as u32).collect();
        order.sort_unstable_by_key(|&path| (parent(path), name(path)));
        // Each child comes with the length of the line before its frame.
        let children = |of: u32, length: usize| {
            let start = order.partition_point(|&path| parent(path) < of);
            let end = order.partition_point(|&path| parent(path) <= of);
            order[start..end].iter().rev().map(move |&path| (path, length))
        };
        let (mut pending, mut line): (Vec<_>, _) = (children(ROOT, 0).collect(), String::new());
        while let Some((path, length)) = pending.pop() {
            line.truncate(length);
            line.push_str(name(path));
            let weight = (self.self_shares[path as usize] * TOTAL_WEIGHT).round();
            if weight > 0.0 {
                emit(&format!("{line} {weight}"))?;
            }
            line.push(';');
            pending.extend(children(path, line.len()));
        }
        Ok(())
    }
}

/// The format has no way to escape its separator or a line end.
pub fn frame_name(name: &str) -> String {
    name.replace(';', ",").replace(char::is_control, "?")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_paths_of_two_runs_become_one_line() {
        let names = ["main", "solve", "parse"].map(str::to_owned).into();
        let mut merged = MergedStacks { names, ..Default::default() };
        merged.add_tree(&[ROOT, 0], &[0, 1], [0.0, 0.5].into_iter());
        merged.add_tree(&[ROOT, 0, 0], &[0, 1, 2], [0.0, 0.4, 0.1].into_iter());
        let mut lines = Vec::new();
        let keep = |line: &str| {
            lines.push(line.to_owned());
            Ok(())
        };
        merged.each_line(keep).unwrap();
        assert_eq!(lines, ["main;parse 100000000", "main;solve 900000000"]);
    }
}
