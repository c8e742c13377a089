//! How evenly the ranks spend time in one function. A gain in elapsed time depends on that.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;

use crate::analysis::counters::rank_loads::wall_times;
use crate::analysis::selection::instances::Instance;
use crate::analysis::source::Source;
use crate::analysis::source::weights::add_series;
use crate::analysis::sparse::SparseMap;
use crate::campaign::parts::rank_of;
use crate::campaign::run::Run;
use crate::profile::metric::PROCESS;
use crate::profile::table::Scope;

/// A group's share of the rank where it has least, and of that where it has most, each as a mean over
/// the instances. `None` unless every run shows its ranks apart, and some run has several.
pub fn extremes(source: &Source, instances: &[Instance], group: u32) -> Result<Option<[f64; 2]>> {
    let runs = || instances.iter().flat_map(Instance::weighted);
    if runs().all(|(run, _)| run.ranks < 2) {
        return Ok(None);
    }
    let mut means = [0.0; 2];
    for (run, part) in runs() {
        let by_rank = by_rank(source, run, group)?;
        let longest = by_rank.values().map(|[_, total]| *total).fold(0.0, f64::max);
        let shares = by_rank.values().map(|[weight, _]| weight / longest);
        let Some(ends) = shares.minmax().into_option() else { return Ok(None) };
        for (mean, share) in means.iter_mut().zip(<[f64; 2]>::from(ends)) {
            *mean += share * part / instances.len() as f64;
        }
    }
    Ok(Some(means))
}

/// The group's weight in each rank, and the rank's total. It is empty if only their sums are known.
fn by_rank(source: &Source, run: &Run, group: u32) -> Result<BTreeMap<String, [f64; 2]>> {
    let (profile, mut by_rank) = (source.profile_with_modules(run)?, BTreeMap::new());
    let mut add = |rank: String, of_group: f64, total: f64| {
        let sums: &mut [f64; 2] = by_rank.entry(rank).or_default();
        *sums = [sums[0] + of_group, sums[1] + total];
    };
    let weight = if source.inclusive { profile.stacks() } else { profile.weight(Scope::Functions) };
    let series = weight.map(|weight| weight.parts).unwrap_or_default();
    let parts = profile.parts_showing(Scope::Functions).into_iter().filter(|(_, shows)| *shows);
    let mut ranks = parts.map(|(part, _)| rank_of(part)).collect_vec();
    ranks.extend((ranks.is_empty() && run.ranks < 2).then(String::new));
    if ranks.len() == series.len() {
        for (rank, series) in ranks.into_iter().zip(series.chunks(1)) {
            let mut sums = SparseMap::default();
            add_series(source, series, &mut sums)?;
            add(rank, sums.value(group), series[0].total());
        }
    } else if let Some(times) = wall_times(&profile).filter(|_| !source.inclusive) {
        for series in &times {
            for ((rank, time), of_row) in series.items(PROCESS).zip(source.row_groups(series)?) {
                add(rank, if of_row == group { time } else { 0.0 }, time);
            }
        }
    }
    Ok(by_rank)
}
