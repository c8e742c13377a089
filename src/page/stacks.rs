//! The call paths of the flame graph. Past a budget, the smallest are merged into their callers.

use anyhow::{Result, bail};
use itertools::Itertools;

use super::matrix::Matrix;
use super::stack_reader::StackReader;
use crate::analysis::refusal::Refusal;
use crate::analysis::stacks::run_shares::{PathShare, Paths};
use crate::campaign::run::Run;
use crate::profile::table::ROOT;

/// A path takes up as much room as this many cells.
const PATH_COST: usize = 4;
/// Stands for all the calls from one path that were too small to keep.
pub const SMALL_CALLS: u32 = u32::MAX;

#[derive(Clone, Default)]
struct Tally {
    /// The runs with stacks that end in it, and those with stacks that go on below it.
    ending: usize,
    passing: usize,
    max: f64,
}

/// The share of each run that ends in each path, and the paths.
pub fn matrix(
    reader: &mut StackReader<'_>,
    runs: &[Run],
    budget: usize,
) -> Result<(Matrix, Paths)> {
    let mut tallies = Vec::new();
    for run in runs {
        let shares = reader.path_shares(run)?.unwrap_or_default();
        tallies.resize(reader.paths.len(), Tally::default());
        for (path, PathShare { ending, inclusive }) in shares {
            let tally = &mut tallies[path as usize];
            tally.ending += usize::from(ending > 0.0);
            tally.passing += usize::from(inclusive > ending);
            tally.max = tally.max.max(inclusive);
        }
    }
    if tallies.iter().all(|tally| tally.max == 0.0) {
        bail!(Refusal::NoWholeStacks(None));
    }
    let (mut matrix, mut kept) = (Matrix::default(), Paths::default());
    let all = &reader.paths;
    // For each of `all`, its column, and whether it was kept and not merged into a caller.
    let mut columns: Vec<(u32, bool)> = Vec::with_capacity(all.len());
    for ((&(parent, group), tally), fits) in all.iter().zip(&tallies).zip(choose(&tallies, budget))
    {
        let (above, is_reached) = columns.get(parent as usize).copied().unwrap_or((ROOT, true));
        let is_kept = fits && is_reached;
        if !is_kept && tally.max > 0.0 {
            matrix.leave_out(tally.max);
        }
        let path = (above, if is_kept { group } else { SMALL_CALLS });
        columns.push((if is_reached { kept.insert_full(path).0 as u32 } else { above }, is_kept));
    }
    for run in runs {
        let cell = |(path, share): (u32, f64)| (columns[path as usize].0, share);
        matrix.push(reader.endings(run)?.map(|shares| shares.into_iter().map(cell).collect()));
    }
    matrix.columns = kept.len();
    Ok((matrix, kept))
}

/// Which paths fit. Each that is kept may need a cell for its small calls in every run that passes it.
fn choose(tallies: &[Tally], budget: usize) -> Vec<bool> {
    if tallies.iter().map(|tally| tally.ending + PATH_COST).sum::<usize>() <= budget {
        return vec![true; tallies.len()];
    }
    let (mut fits, mut used) = (vec![false; tallies.len()], 0);
    for path in (0..tallies.len()).sorted_by(|&a, &b| tallies[b].max.total_cmp(&tallies[a].max)) {
        used += tallies[path].ending + tallies[path].passing + 2 * PATH_COST;
        fits[path] = used <= budget;
    }
    fits
}
