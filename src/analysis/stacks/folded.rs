//! The stacks of the selected runs merged into one tree, with every instance weighing the same.

use anyhow::{Result, bail};
use indexmap::{IndexMap, IndexSet};

use super::run_shares::{Paths, of_paths, with_stacks};
use crate::analysis::refusal::Refusal;
use crate::analysis::selection::instances::Instance;
use crate::analysis::source::Source;
use crate::profile::table::ROOT;

/// Flame-graph tools expect whole numbers, so weights are billionths of the total.
const TOTAL_WEIGHT: f64 = 1e9;

#[derive(Default)]
pub struct MergedStacks {
    names: IndexSet<String>,
    /// By the position of a path's parent, and that of the name of its last frame.
    self_shares: IndexMap<(u32, u32), f64, foldhash::fast::RandomState>,
}

pub fn merge(source: &Source, instances: &[Instance]) -> Result<MergedStacks> {
    let (mut paths, mut shares) = (Paths::default(), Vec::new());
    for instance in instances {
        for (run, divisor) in instance.divided() {
            let Some(of_run) = of_paths(source, with_stacks(source, run)?.as_ref(), &mut paths)?
            else {
                bail!(Refusal::NoWholeStacks(Some(run.key.clone())));
            };
            shares.resize(paths.len(), 0.0);
            for (path, share) in of_run {
                shares[path as usize] += share.ending / (divisor * instances.len() as f64);
            }
        }
    }
    let named = paths.into_iter().map(|(parent, group)| Ok((parent, source.name(group)?)));
    Ok(MergedStacks::by_name(named.collect::<Result<_>>()?, shares))
}

impl MergedStacks {
    /// Functions of several modules may share a name, and their paths then become one.
    fn by_name(paths: Vec<(u32, String)>, shares: Vec<f64>) -> Self {
        let (mut merged, mut positions) = (Self::default(), Vec::new());
        for ((parent, name), share) in paths.into_iter().zip(shares) {
            let parent = positions.get(parent as usize).copied().unwrap_or(ROOT);
            let (name, _) = merged.names.insert_full(frame_name(&name));
            let path = merged.self_shares.entry((parent, name as u32));
            positions.push(path.index() as u32);
            *path.or_default() += share;
        }
        merged
    }

    /// Calls `emit` with each line of folded stacks, depth first and in order of name.
    pub fn each_line(&self, mut emit: impl FnMut(&str) -> Result<()>) -> Result<()> {
        let paths: Vec<(u32, u32)> = self.self_shares.keys().copied().collect();
        let parent = |path: u32| paths[path as usize].0;
        let name = |path: u32| &self.names[paths[path as usize].1 as usize];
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
    fn paths_with_equal_names_become_one_line() {
        let paths = [(ROOT, "main"), (0, "solve"), (0, "solve"), (0, "parse")];
        let paths = paths.map(|(parent, name)| (parent, name.to_owned()));
        let merged = MergedStacks::by_name(paths.into(), vec![0.0, 0.5, 0.4, 0.1]);
        let mut lines = Vec::new();
        let keep = |line: &str| {
            lines.push(line.to_owned());
            Ok(())
        };
        merged.each_line(keep).unwrap();
        assert_eq!(lines, ["main;parse 100000000", "main;solve 900000000"]);
    }
}
