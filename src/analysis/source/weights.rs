//! Reads each group's weight in a run: its self weight, or under `--inclusive` that with its callees.

use anyhow::{Result, bail};

use super::Source;
use super::groups::By;
use crate::analysis::refusal::Refusal;
use crate::analysis::sparse::SparseMap;
use crate::campaign::run::Run;
use crate::campaign::run_profile::{RunProfile, total};
use crate::profile::series::Series;
use crate::profile::stacks::once_per_stack;
use crate::profile::table::{Calls, Scope};
use crate::store::Weights;

/// A run's weights by key. The keys of functions' self weights are symbols, and all others are groups.
pub fn by_key(source: &Source, run: &Run) -> Result<Weights> {
    if let Some(weights) = source.kernel_weights.get(&run.id) {
        return Ok(weights.clone());
    } else if !source.inclusive && source.by == By::Inline {
        return of_innermost_frames(source, run);
    } else if !source.inclusive {
        return source.snapshot.weights(run.id);
    }
    // Stacks may come from another execution than the run's weight, so they are scaled to it.
    let mut weights = SparseMap::default();
    each_stack_table(source, run, |series, to_share| {
        add_inclusive(source, series, to_share * run.weight, &mut weights)
    })?;
    Ok(Weights::of(weights.into_entries().collect()))
}

/// They are scaled to the run's weight, which may be from another of its reports.
fn of_innermost_frames(source: &Source, run: &Run) -> Result<Weights> {
    let profile = source.profile(run)?;
    let parts = profile.weight(Scope::Functions).map(|weight| weight.parts).unwrap_or_default();
    let (mut weights, scale) = (SparseMap::<f64>::default(), run.weight / total(&parts));
    for (symbol, weight) in parts.iter().flat_map(Series::symbol_values) {
        *weights.entry(symbol) += weight * scale;
    }
    Ok(Weights::of(weights.into_entries().collect()))
}

fn are_keys_groups(source: &Source) -> bool {
    source.inclusive || source.by == By::Kernel
}

pub fn group_of_key(source: &Source, key: usize) -> Result<u32> {
    if are_keys_groups(source) { Ok(key as u32) } else { source.group_of(key as u32) }
}

/// Calls `visit` with each weight of a run and its group. One group may have several.
pub fn each(source: &Source, run: &Run, mut visit: impl FnMut(u32, f64)) -> Result<()> {
    let (weights, mut outcome) = (by_key(source, run)?, Ok(()));
    if are_keys_groups(source) {
        weights.each(|group, weight| visit(group as u32, weight));
        return outcome;
    }
    let mut groups = source.groups.borrow_mut();
    weights.each(
        #[inline(always)]
        |symbol, weight| match groups.of(&source.snapshot, symbol as u32) {
            Ok(group) => visit(group, weight),
            Err(error) => outcome = Err(error),
        },
    );
    outcome
}

/// Fills `weights` with each group's weight in one run.
pub fn read_run(source: &Source, run: &Run, weights: &mut SparseMap<f64>) -> Result<()> {
    weights.clear();
    each(source, run, |group, weight| *weights.entry(group) += weight)
}

/// Adds a count or a time to each group's sum.
pub fn add_series(source: &Source, parts: &[Series<'_>], sums: &mut SparseMap<f64>) -> Result<()> {
    for series in parts {
        if source.inclusive {
            add_inclusive(source, series, 1.0, sums)?;
            continue;
        }
        let rows = source.row_groups(series)?.into_iter().zip(series.values.iter());
        for (group, value) in rows.filter(|(_, value)| **value > 0.0) {
            *sums.entry(group) += value;
        }
    }
    Ok(())
}

/// Calls `visit` with each part's stacks, and the factor that turns their weights into shares.
pub fn each_stack_table(
    source: &Source,
    run: &Run,
    visit: impl FnMut(&Series<'_>, f64) -> Result<()>,
) -> Result<()> {
    each_stack_table_of(&source.profile_with_modules(run)?, visit)
}

/// The same for a profile that has been read with its modules.
pub fn each_stack_table_of(
    profile: &RunProfile,
    mut visit: impl FnMut(&Series<'_>, f64) -> Result<()>,
) -> Result<()> {
    let parts = profile.stacks().map(|stacks| stacks.parts).unwrap_or_default();
    let to_share = 1.0 / total(&parts);
    parts.iter().try_for_each(|series| visit(series, to_share))
}

fn add_inclusive(
    source: &Source,
    series: &Series<'_>,
    scale: f64,
    sums: &mut SparseMap<f64>,
) -> Result<()> {
    match &series.table.calls {
        Calls::Tree(parents) => {
            let keys: Vec<_> = source.row_groups(series)?.into_iter().map(Some).collect();
            once_per_stack(parents, &series.values, &keys, |group, weight| {
                *sums.entry(group) += weight * scale
            });
            Ok(())
        }
        Calls::Sums { inclusive, .. } => add_sums(source, inclusive, series.total() * scale, sums),
        Calls::Unknown => Ok(()),
    }
}

/// Adds each symbol's fraction times `scale`. Inclusive sums overlap in unknown ways, so two of them
/// cannot be folded into one group.
pub fn add_sums(
    source: &Source,
    fractions: &[(u32, f64)],
    scale: f64,
    sums: &mut SparseMap<f64>,
) -> Result<()> {
    let mut members: SparseMap<Option<u32>> = SparseMap::default();
    for &(symbol, fraction) in fractions.iter().filter(|(_, fraction)| *fraction > 0.0) {
        let group = source.group_of(symbol)?;
        if members.entry(group).replace(symbol).is_some_and(|other| other != symbol) {
            bail!(Refusal::GroupingNeedsStacks(source.by.name()));
        }
        *sums.entry(group) += fraction * scale;
    }
    Ok(())
}
