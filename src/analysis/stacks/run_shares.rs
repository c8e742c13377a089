//! One run's shares of functions, calls and call paths, for a reader that averages them itself.

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};

use crate::analysis::selection::rules::has_shares;
use crate::analysis::source::Source;
use crate::analysis::source::weights::{each_stack_table_of, read_run};
use crate::analysis::sparse::SparseMap;
use crate::campaign::run::Run;
use crate::campaign::run_profile::RunProfile;
use crate::profile::stacks::{once_per_stack, with_callees};
use crate::profile::table::{Calls, ROOT};

type Hasher = foldhash::fast::RandomState;

/// Each key's share of a run, or `None` if the run has no such data.
pub type Shares<K, Share = f64> = Option<Vec<(K, Share)>>;

/// The call paths seen so far, each as its parent and its group. A parent comes before its children.
pub type Paths = IndexSet<(u32, u32), Hasher>;

/// The share of a run that ends in a call path, and the share that passes through it.
#[derive(Default)]
pub struct PathShare {
    pub ending: f64,
    pub inclusive: f64,
}

pub fn of_functions(source: &Source, run: &Run) -> Result<Shares<u32>> {
    if !has_shares(run, false) {
        return Ok(None);
    }
    let mut weights = SparseMap::default();
    read_run(source, run, &mut weights)?;
    Ok(Some(weights.into_entries().map(|(group, weight)| (group, weight / run.weight)).collect()))
}

/// What [`of_calls`] and [`of_paths`] take, unless the run has no stacks that count.
pub fn with_stacks(source: &Source, run: &Run) -> Result<Option<RunProfile>> {
    has_shares(run, true).then(|| source.profile_with_modules(run)).transpose()
}

/// By caller and callee. A share is NaN where it would add sums that overlap in unknown ways.
pub fn of_calls(source: &Source, profile: Option<&RunProfile>) -> Result<Shares<(u32, u32)>> {
    let Some(profile) = profile else { return Ok(None) };
    let (mut shares, mut has_calls) = (IndexMap::<(u32, u32), f64, Hasher>::default(), true);
    each_stack_table_of(profile, |series, to_share| {
        match &series.table.calls {
            Calls::Tree(parents) => {
                let groups = source.row_groups(series)?;
                let key = |(&parent, &callee): (&u32, &u32)| {
                    let caller = *groups.get(parent as usize)?;
                    // Calls within a module or a file are not calls to it.
                    (caller != callee || source.by.is_of_functions()).then(|| {
                        let call = shares.entry((caller, callee));
                        let position = call.index() as u32;
                        call.or_default();
                        position
                    })
                };
                let keys: Vec<Option<u32>> = parents.iter().zip(&groups).map(key).collect();
                once_per_stack(parents, &series.values, &keys, |call, weight| {
                    shares[call as usize] += weight * to_share;
                });
            }
            Calls::Sums { edges, .. } if !edges.is_empty() => {
                let (scale, mut first) = (series.total() * to_share, foldhash::HashMap::default());
                for &(caller, callee, fraction) in edges.iter().filter(|(.., part)| *part > 0.0) {
                    let key = (source.group_of(caller)?, source.group_of(callee)?);
                    let is_folded =
                        *first.entry(key).or_insert((caller, callee)) != (caller, callee);
                    *shares.entry(key).or_default() +=
                        if is_folded { f64::NAN } else { fraction * scale };
                }
            }
            _ => has_calls = false,
        }
        Ok(())
    })?;
    Ok(has_calls.then(|| shares.into_iter().filter(|(_, share)| *share != 0.0).collect()))
}

/// By position in `paths`, which grows. `None` unless the run has whole stacks.
pub fn of_paths(
    source: &Source,
    profile: Option<&RunProfile>,
    paths: &mut Paths,
) -> Result<Shares<u32, PathShare>> {
    let Some(profile) = profile else { return Ok(None) };
    let (mut shares, mut is_whole) = (IndexMap::<u32, PathShare, Hasher>::default(), true);
    each_stack_table_of(profile, |series, to_share| {
        let Calls::Tree(parents) = &series.table.calls else {
            is_whole = false;
            return Ok(());
        };
        let inclusive = with_callees(parents, &series.values);
        let mut path_of_row: Vec<u32> = Vec::with_capacity(parents.len());
        for (row, group) in source.row_groups(series)?.into_iter().enumerate() {
            let parent = path_of_row.get(parents[row] as usize).copied().unwrap_or(ROOT);
            let (path, _) = paths.insert_full((parent, group));
            path_of_row.push(path as u32);
            let share = shares.entry(path as u32).or_default();
            share.ending += series.values[row].max(0.0) * to_share;
            share.inclusive += inclusive[row] * to_share;
        }
        Ok(())
    })?;
    Ok(is_whole.then(|| shares.into_iter().filter(|(_, share)| share.inclusive > 0.0).collect()))
}
