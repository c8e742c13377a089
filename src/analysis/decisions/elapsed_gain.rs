//! What a faster function gains in elapsed time, as far as the profiles tell.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;

use crate::analysis::counters::rank_loads::wall_times;
use crate::analysis::notes::{Noted, Notes};
use crate::analysis::selection::clock;
use crate::analysis::selection::instances::{Instance, runs_of};
use crate::analysis::shares::waits;
use crate::analysis::source::Source;
use crate::analysis::source::weights::{add_series, read_run};
use crate::analysis::sparse::SparseMap;
use crate::campaign::parts::rank_of;
use crate::campaign::run::Run;
use crate::profile::metric::PROCESS;
use crate::profile::table::Scope;
use crate::stats::describe::{mean, median};

/// CPU time and elapsed time are alike within this factor.
const ALIKE: f64 = 1.25;
/// Ranks are even if a group's shares of them differ by no more.
const EVEN: f64 = 0.05;

#[derive(Clone)]
pub enum ElapsedGain {
    /// Nothing suggests that it differs from the gain in the profiles' time.
    Alike,
    /// The profiles are of CPU time, which differs from elapsed time.
    Differs(CpuLoad),
    Known(Speedups),
    Unknown(Obstacle),
}

impl ElapsedGain {
    pub fn speedups(&self) -> Option<Speedups> {
        if let Self::Known(speedups) = self { Some(*speedups) } else { None }
    }
}

/// The runs whose CPU time differs from their elapsed time.
#[derive(Clone, Copy)]
pub struct CpuLoad {
    pub differing_runs: usize,
    /// All that have both times.
    pub runs: usize,
    /// The median of CPU time over elapsed time, on the differing runs.
    pub median: f64,
}

/// Each pair is for the rank with least of the group, and for that with most.
#[derive(Clone, Copy)]
pub struct Speedups {
    /// Geometric means over the instances.
    pub ends: [f64; 2],
    /// The group's mean shares of the elapsed time.
    pub shares: [f64; 2],
    pub has_ranks: bool,
    /// The mean part of the elapsed time that the longest rank's profile holds.
    pub profiled: f64,
}

impl Speedups {
    /// `None` if it depends on which rank the others wait for.
    pub fn single(&self) -> Option<f64> {
        let ([least, most], [low, high]) = (self.shares, self.ends);
        (most - least <= EVEN).then(|| (low * high).sqrt())
    }
}

/// Why wall time does not give the gain in elapsed time.
#[derive(Clone, Copy)]
pub enum Obstacle {
    /// No profile says which thread the others wait for.
    Threads,
    SummedRanks,
    /// py-spy may have left out waiting, and no elapsed time shows how much.
    UnknownWaits,
}

/// For making `group` faster by the factor `speedup`.
pub fn of(
    source: &Source,
    instances: &[Instance],
    group: u32,
    speedup: f64,
) -> Result<Noted<ElapsedGain>> {
    let (runs, mut notes) = (runs_of(instances).collect_vec(), Notes::default());
    if runs[0].is_weighed_by_wall_time() {
        let gain = match obstacle(source, &runs)? {
            Some(obstacle) => ElapsedGain::Unknown(obstacle),
            None if runs.iter().all(|run| run.ranks < 2 && elapsed_in_unit(run).is_none()) => {
                ElapsedGain::Alike
            }
            None => speedups(source, instances, group, speedup)?
                .map_or(ElapsedGain::Unknown(Obstacle::SummedRanks), ElapsedGain::Known),
        };
        return Ok(notes.with(gain));
    }
    let elapsed = clock::elapsed(source, &runs, &mut notes)?;
    let load =
        |run: &Run| Some(run.cpu_time? / elapsed.as_ref()?.of(run).filter(|time| *time > 0.0)?);
    let has_threads =
        |run: &&Run| load(run).is_some_and(|load| load > ALIKE * run.ranks.max(1) as f64);
    if runs.iter().any(|run| run.ranks > 1)
        && !runs.iter().any(has_threads)
        && let Some(speedups) = speedups(source, instances, group, speedup)?
    {
        return Ok(notes.with(ElapsedGain::Known(speedups)));
    }
    let loads = runs.iter().filter_map(|run| load(run)).collect_vec();
    let mut differing =
        loads.iter().copied().filter(|load| load.ln().abs() > ALIKE.ln()).collect_vec();
    Ok(notes.with(match differing.len() {
        0 => ElapsedGain::Alike,
        differing_runs => ElapsedGain::Differs(CpuLoad {
            differing_runs,
            runs: loads.len(),
            median: median(&mut differing),
        }),
    }))
}

fn obstacle(source: &Source, runs: &[&Run]) -> Result<Option<Obstacle>> {
    if waits::any_has_threads(source, runs.iter().copied())? {
        return Ok(Some(Obstacle::Threads));
    }
    let of_py_spy = waits::py_spy_runs(source)?;
    let may_lack_waits = |run: &&Run| of_py_spy.contains(&run.id) && elapsed_in_unit(run).is_none();
    Ok(runs.iter().any(may_lack_waits).then_some(Obstacle::UnknownWaits))
}

/// A run's elapsed time, if its weight is on the same clock and in the same unit.
fn elapsed_in_unit(run: &Run) -> Option<f64> {
    run.elapsed_time.filter(|_| run.has_wall_time())
}

/// Amdahl's law on each rank, which must be one thread. `None` unless every run shows its ranks apart.
fn speedups(
    source: &Source,
    instances: &[Instance],
    group: u32,
    speedup: f64,
) -> Result<Option<Speedups>> {
    let (mut by_end, mut profiled) = ([(); 2].map(|()| vec![0.0; instances.len()]), 0.0);
    for (position, instance) in instances.iter().enumerate() {
        for (run, part) in instance.weighted() {
            let by_rank = by_rank(source, run, group)?;
            let longest = by_rank.values().map(|[_, total]| *total).fold(0.0, f64::max);
            let span = longest.max(elapsed_in_unit(run).unwrap_or(0.0));
            let shares = by_rank.values().map(|[weight, _]| weight / span);
            let Some(ends) = shares.minmax().into_option() else { return Ok(None) };
            for (shares, share) in by_end.iter_mut().zip(<[f64; 2]>::from(ends)) {
                shares[position] += share * part;
            }
            profiled += longest / span * part / instances.len() as f64;
        }
    }
    let geometric_mean = |shares: &Vec<f64>| {
        let logs = shares.iter().map(|share| -(1.0 - share + share / speedup).ln());
        mean(&logs.collect_vec()).exp()
    };
    Ok(Some(Speedups {
        ends: by_end.each_ref().map(geometric_mean),
        shares: by_end.each_ref().map(|shares| mean(shares)),
        has_ranks: runs_of(instances).any(|run| run.ranks > 1),
        profiled,
    }))
}

/// The group's weight in each rank, and the rank's total. It is empty if only their sums are known.
fn by_rank(source: &Source, run: &Run, group: u32) -> Result<BTreeMap<String, [f64; 2]>> {
    if run.ranks < 2 {
        let mut weights = SparseMap::default();
        read_run(source, run, &mut weights)?;
        return Ok([(String::new(), [weights.value(group), run.weight])].into());
    }
    let (profile, mut by_rank) = (source.profile_with_modules(run)?, BTreeMap::new());
    let mut add = |rank: String, of_group: f64, total: f64| {
        let sums: &mut [f64; 2] = by_rank.entry(rank).or_default();
        *sums = [sums[0] + of_group, sums[1] + total];
    };
    let weight = if source.inclusive { profile.stacks() } else { profile.weight(Scope::Functions) };
    let series = weight.map(|weight| weight.parts).unwrap_or_default();
    let parts = profile.parts_showing(Scope::Functions).into_iter().filter(|(_, shows)| *shows);
    let ranks = parts.map(|(part, _)| rank_of(part)).collect_vec();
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
