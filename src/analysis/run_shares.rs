//! One run's shares of functions, calls and call paths, for a reader that averages them itself.

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};

use super::Analysis;
use super::sparse::SparseMap;
use crate::campaign::run::Run;
use crate::profile::stacks::{once_per_stack, with_callees};
use crate::profile::table::{Calls, ROOT};

type Hasher = foldhash::fast::RandomState;

/// Each key's share of a run, or `None` if the run has no such data.
pub type Shares<K> = Option<Vec<(K, f64)>>;

/// The call paths seen so far, each as its parent and its group. A parent comes before its children.
pub type Paths = IndexSet<(u32, u32), Hasher>;

/// The share of a run that ends in a call path, and the share that passes through it.
#[derive(Default)]
pub struct PathShare {
    pub own: f64,
    pub inclusive: f64,
}

impl Analysis {
    pub fn function_shares(&self, run: &Run) -> Result<Shares<u32>> {
        if !run.is_sampled() {
            return Ok(None);
        }
        let mut weights = SparseMap::default();
        self.run_weights(run, &mut weights)?;
        Ok(Some(weights.into_entries().map(|(group, own)| (group, own / run.weight)).collect()))
    }

    /// By caller and callee. A share is NaN where it would add sums that overlap in unknown ways.
    pub fn edge_shares(&self, run: &Run) -> Result<Shares<(u32, u32)>> {
        let mut shares = IndexMap::<(u32, u32), f64, Hasher>::default();
        let mut is_known = run.is_sampled() && run.has_stacks;
        if !is_known {
            return Ok(None);
        }
        self.each_stack_table(run, |series, to_share| {
            match &series.table.calls {
                Calls::Tree(parents) => {
                    let groups = self.row_groups(series)?;
                    let key = |(&parent, &callee): (&u32, &u32)| {
                        let caller = *groups.get(parent as usize)?;
                        // Calls within a module or a file are not calls to it.
                        (caller != callee || self.by.is_of_functions()).then(|| {
                            let entry = shares.entry((caller, callee));
                            let position = entry.index() as u32;
                            entry.or_default();
                            position
                        })
                    };
                    let keys: Vec<Option<u32>> = parents.iter().zip(&groups).map(key).collect();
                    once_per_stack(parents, &series.values, &keys, |edge, weight| {
                        shares[edge as usize] += weight * to_share;
                    });
                }
                Calls::Sums { edges, .. } if !edges.is_empty() => {
                    let (scale, mut first) =
                        (series.total() * to_share, foldhash::HashMap::default());
                    for &(caller, callee, fraction) in edges.iter().filter(|own| own.2 > 0.0) {
                        let key = (self.group_of(caller)?, self.group_of(callee)?);
                        let is_folded =
                            *first.entry(key).or_insert((caller, callee)) != (caller, callee);
                        *shares.entry(key).or_default() +=
                            if is_folded { f64::NAN } else { fraction * scale };
                    }
                }
                _ => is_known = false,
            }
            Ok(())
        })?;
        Ok(is_known.then(|| shares.into_iter().filter(|own| own.1 != 0.0).collect()))
    }

    /// By position in `paths`, which grows. `None` unless the run has whole stacks.
    pub fn path_shares(
        &self,
        run: &Run,
        paths: &mut Paths,
    ) -> Result<Option<Vec<(u32, PathShare)>>> {
        let mut shares = IndexMap::<u32, PathShare, Hasher>::default();
        let mut is_whole = run.is_sampled() && run.has_stacks;
        if !is_whole {
            return Ok(None);
        }
        self.each_stack_table(run, |series, to_share| {
            let Calls::Tree(parents) = &series.table.calls else {
                is_whole = false;
                return Ok(());
            };
            let mut merged: Vec<u32> = Vec::with_capacity(parents.len());
            for (group, &parent) in self.row_groups(series)?.into_iter().zip(parents) {
                let parent = merged.get(parent as usize).copied().unwrap_or(ROOT);
                merged.push(paths.insert_full((parent, group)).0 as u32);
            }
            let inclusive = with_callees(parents, &series.values);
            for (row, &path) in merged.iter().enumerate() {
                let share = shares.entry(path).or_default();
                share.own += series.values[row].max(0.0) * to_share;
                share.inclusive += inclusive[row] * to_share;
            }
            Ok(())
        })?;
        Ok(is_whole.then(|| shares.into_iter().filter(|own| own.1.inclusive > 0.0).collect()))
    }
}
