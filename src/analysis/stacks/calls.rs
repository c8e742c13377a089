//! Who calls a function, and whom it calls.

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::analysis::refusal::Refusal;
use crate::analysis::selection::instances::{Instance, runs_of};
use crate::analysis::selection::names::FunctionIndex;
use crate::analysis::source::Source;
use crate::analysis::source::weights::{add_sums, each_stack_table};
use crate::analysis::sparse::SparseMap;
use crate::profile::kind::ReportKind;
use crate::profile::stacks::once_per_stack;
use crate::profile::table::Calls;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Callers,
    Callees,
}

impl Direction {
    /// The two ends of a call: the function asked about, and its neighbour.
    fn ends(self, caller: u32, callee: u32) -> (u32, u32) {
        if self == Self::Callers { (callee, caller) } else { (caller, callee) }
    }
}

/// An index of all frames, since a caller may have no self time and so no rank.
pub fn frame_index(source: &Source, instances: &[Instance]) -> Result<FunctionIndex> {
    let mut shares: SparseMap<f64> = SparseMap::default();
    for run in runs_of(instances) {
        each_stack_table(source, run, |series, to_share| {
            for (group, weight) in source.row_groups(series)?.into_iter().zip(series.values.iter())
            {
                *shares.entry(group) += weight.max(0.0) * to_share;
            }
            Ok(())
        })?;
    }
    let hottest_first = shares.iter().sorted_by(|(_, a), (_, b)| b.total_cmp(a));
    FunctionIndex::read(source, hottest_first.map(|(group, _)| group))
}

/// The share of one instance that passes between `target` and each of its neighbours.
pub fn neighbours(
    source: &Source,
    instance: &Instance,
    target: u32,
    direction: Direction,
) -> Result<Vec<(u32, f64)>> {
    let mut shares = SparseMap::default();
    for (run, scale) in instance.weighted() {
        // A thread may have made no calls, although the others did.
        let mut has_calls = false;
        each_stack_table(source, run, |series, to_share| match &series.table.calls {
            Calls::Tree(parents) => {
                has_calls = true;
                let mut keys =
                    neighbour_of_rows(parents, &source.row_groups(series)?, target, direction);
                // Calls within a module or a file are not calls to it.
                if !source.by.is_of_functions() {
                    keys.iter_mut().filter(|key| **key == Some(target)).for_each(|key| *key = None);
                }
                once_per_stack(parents, &series.values, &keys, |group, weight| {
                    *shares.entry(group) += weight * to_share * scale
                });
                Ok(())
            }
            Calls::Sums { edges, .. } if !edges.is_empty() => {
                has_calls = true;
                let mut fractions = Vec::new();
                for &(caller, callee, fraction) in edges {
                    let (near, far) = direction.ends(caller, callee);
                    fractions.extend((source.group_of(near)? == target).then_some((far, fraction)));
                }
                add_sums(source, &fractions, series.total() * to_share * scale, &mut shares)
            }
            _ => Ok(()),
        })?;
        if !has_calls {
            bail!(match source.snapshot.runs_with(&ReportKind::TAU)?.contains(&run.id) {
                true => Refusal::FlatTauProfile(run.key.clone()),
                false => Refusal::NoCalls(run.key.clone()),
            });
        }
    }
    Ok(shares.into_entries().collect())
}

/// For each row of a call tree, the other end of the call to that row, if one end is `target`.
fn neighbour_of_rows(
    parents: &[u32],
    groups: &[u32],
    target: u32,
    direction: Direction,
) -> Vec<Option<u32>> {
    let neighbour = |(&parent, &callee): (&u32, &u32)| {
        let (near, far) = direction.ends(*groups.get(parent as usize)?, callee);
        (near == target).then_some(far)
    };
    parents.iter().zip(groups).map(neighbour).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::table::ROOT;

    #[test]
    fn a_recursive_function_is_its_own_caller_and_callee() {
        // One stack: 7 calls 8, which calls itself and then 9.
        let (parents, groups) = ([ROOT, 0, 1, 2], [7, 8, 8, 9]);
        let of = |direction| neighbour_of_rows(&parents, &groups, 8, direction);
        assert_eq!(of(Direction::Callers), [None, Some(7), Some(8), None]);
        assert_eq!(of(Direction::Callees), [None, None, Some(8), Some(9)]);
    }
}
