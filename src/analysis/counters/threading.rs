//! Where threads spin and wait, and how unevenly they are loaded.

use std::collections::HashMap;

use anyhow::{Result, bail};
use indexmap::IndexMap;
use itertools::Itertools;

use super::rank_loads::{RankLoads, wall_times};
use crate::analysis::notes::{Note, Noted, Notes};
use crate::analysis::ratio;
use crate::analysis::refusal::Refusal;
use crate::analysis::selection::{Selection, rules};
use crate::analysis::source::Source;
use crate::analysis::source::weights::add_series;
use crate::analysis::sparse::SparseMap;
use crate::campaign::run::Run;
use crate::campaign::run_profile::{RunProfile, total};
use crate::profile::kind::ReportKind;
use crate::profile::metric::{CPU_TIME, ELAPSED_TIME, OUTSIDE_BARRIERS, PROCESS, THREAD, leaf};
use crate::profile::series::Series;
use crate::profile::symbol::OTHER_FUNCTIONS;
use crate::profile::table::{MetricSelector, Scope};

const TIMES: [&str; 7] = [
    CPU_TIME,
    "Effective Time",
    "Spin Time",
    "Overhead Time",
    "Wait Time",
    "Imbalance",
    "Spin and Overhead Time",
];
/// Positions in `TIMES`.
pub const CPU: usize = 0;
pub const EFFECTIVE: usize = 1;
pub const SPIN: usize = 2;
pub const OVERHEAD: usize = 3;
pub const WAIT: usize = 4;
pub const IMBALANCE: usize = 5;
/// Some analyses give only this sum.
pub const SPIN_AND_OVERHEAD: usize = 6;

/// The metrics below this one are wall-clock time, while the others add over the threads.
const POTENTIAL_GAIN: &str = "OpenMP Potential Gain";
const REGION: &str = "region";
const WORKER_KINDS: [&str; 4] = [THREAD, "core", "package", PROCESS];

type Times = [Option<f64>; 7];

/// Versions of VTune nest these times differently, and spell waiting and imbalance in several ways.
pub fn find_times<'p>(profile: &'p RunProfile, scope: Scope<'_>) -> [Option<Vec<Series<'p>>>; 7] {
    TIMES.map(|time| {
        let is_time = |name: &&str| match (time, leaf(name)) {
            _ if name.starts_with(POTENTIAL_GAIN) => false,
            ("Wait Time", "Inactive Wait Time" | "Wait Time by Utilization") => true,
            ("Imbalance", leaf) => leaf.starts_with(time),
            (_, leaf) => leaf == time,
        };
        let names = profile.metric_names(scope).into_iter();
        let name = names.filter(is_time).min_by_key(|name| name.len())?;
        let parts = profile.series(scope, MetricSelector::Metric(name))?;
        parts.iter().all(|series| series.unit.adds()).then_some(parts)
    })
}

fn has_lost_time<T>(times: &[Option<T>; 7]) -> bool {
    times[SPIN..].iter().any(Option::is_some)
}

/// The summed times of one function, of one OpenMP region, or else of whole runs.
#[derive(Default)]
pub struct ThreadTimes {
    pub group: Option<u32>,
    pub region: Option<String>,
    pub runs: usize,
    pub times: Times,
    pub wall_time: Option<f64>,
}

impl ThreadTimes {
    fn add_run(&mut self, mut times: Times) {
        let both = times[SPIN].zip(times[OVERHEAD]).map(|(spin, overhead)| spin + overhead);
        times[SPIN_AND_OVERHEAD] = times[SPIN_AND_OVERHEAD].or(both);
        // Old versions of VTune give no effective time.
        let remainder = || Some((times[CPU]? - times[SPIN_AND_OVERHEAD]?).max(0.0));
        times[EFFECTIVE] = times[EFFECTIVE].or_else(remainder);
        for (sum, time) in self.times.iter_mut().zip(times) {
            *sum = time.map(|time| time + sum.unwrap_or(0.0)).or(*sum);
        }
        self.runs += 1;
    }
}

pub fn thread_times(selection: &Selection) -> Result<Noted<Vec<ThreadTimes>>> {
    let mut functions = SparseMap::<ThreadTimes>::default();
    let mut regions = IndexMap::<String, ThreadTimes>::new();
    let (mut whole_runs, mut has_workers) = (ThreadTimes::default(), false);
    let (mut notes, mut has_profiled_ranks) = (Notes::default(), false);
    let runs = rules::for_counters(&selection.all_runs()).noted(&mut notes);
    for run in &runs {
        let profile = selection.source.profile(run)?;
        for (group, times) in function_times(&selection.source, &profile)? {
            functions.entry(group).add_run(times);
        }
        for (group, [wall_time, lost]) in uneven_functions(&selection.source, run, &profile)? {
            let (sums, mut times) = (functions.entry(group), Times::default());
            times[IMBALANCE] = Some(lost);
            sums.add_run(times);
            *sums.wall_time.get_or_insert(0.0) += wall_time;
        }
        for (region, times) in region_times(&profile) {
            regions.entry(region).or_default().add_run(times);
        }
        let of_run = find_times(&profile, Scope::WholeRun);
        if has_lost_time(&of_run) {
            whole_runs.add_run(of_run.map(|parts| parts.as_deref().map(total)));
        }
        has_profiled_ranks |=
            run.ranks > 1 && run.is_sampled() && !profile.profiled_parts().is_empty();
        has_workers |= !worker_kinds(&profile).is_empty();
    }
    let functions =
        functions.into_entries().map(|(group, sums)| ThreadTimes { group: Some(group), ..sums });
    let regions =
        regions.into_iter().map(|(region, sums)| ThreadTimes { region: Some(region), ..sums });
    let mut rows = functions.chain(regions).collect_vec();
    let has_ranks = runs.iter().any(|run| run.ranks > 1);
    let has_summed_ranks = runs.iter().any(|run| run.ranks > 1 && run.is_sampled());
    let is_of_wall_time = runs.iter().any(|run| run.is_weighed_by_wall_time());
    notes.pool(runs);
    if rows.is_empty() && whole_runs.runs > 0 {
        notes.push(Note::ThreadTimesOfWholeRuns);
        rows.push(whole_runs);
    } else if rows.is_empty() && !has_workers && !has_profiled_ranks {
        bail!(match has_ranks {
            true if has_summed_ranks => Refusal::RanksAreSummed,
            true => Refusal::RanksWithoutProfiles,
            false if is_of_wall_time => Refusal::NoWorkersInWallTime,
            false => Refusal::NoThreadData,
        });
    }
    let lacking = if is_of_wall_time { Note::NoTimesByRank } else { Note::NoThreadTimes };
    notes.push_if(rows.is_empty() && !has_profiled_ranks, lacking);
    Ok(notes.with(rows))
}

/// One run's times by group, if it has any besides CPU time and effective time.
fn function_times(source: &Source, profile: &RunProfile) -> Result<Vec<(u32, Times)>> {
    let found = find_times(profile, Scope::Functions);
    if !has_lost_time(&found) {
        return Ok(Vec::new());
    }
    let mut sums: [SparseMap<f64>; 7] = Default::default();
    for (parts, sums) in found.iter().zip(&mut sums) {
        add_series(source, parts.as_deref().unwrap_or_default(), sums)?;
    }
    let mut groups = SparseMap::<()>::default();
    sums.iter().flat_map(SparseMap::iter).for_each(|(group, _)| *groups.entry(group) = ());
    let times =
        |group| std::array::from_fn(|time| found[time].as_ref().map(|_| sums[time].value(group)));
    Ok(groups.iter().map(|(group, ())| (group, times(group))).collect())
}

/// Each group's wall time, and the time that the ranks would wait there for the slowest of them.
fn uneven_functions(
    source: &Source,
    run: &Run,
    profile: &RunProfile,
) -> Result<Vec<(u32, [f64; 2])>> {
    let times = wall_times(profile).filter(|_| run.ranks > 1 && run.has_wall_time());
    let mut by_rank = IndexMap::<(u32, String), f64>::new();
    for series in times.iter().flatten() {
        for (group, (rank, time)) in
            source.row_groups(series)?.into_iter().zip(series.items(PROCESS))
        {
            *by_rank.entry((group, rank)).or_default() += time;
        }
    }
    let mut by_group = SparseMap::<[f64; 2]>::default();
    for ((group, _), time) in by_rank {
        let [sum, longest] = by_group.entry(group);
        (*sum, *longest) = (*sum + time, longest.max(time));
    }
    let mut groups = Vec::new();
    for (group, [sum, longest]) in by_group.into_entries() {
        if sum > 0.0 && source.name(group)? != OTHER_FUNCTIONS {
            groups.push((group, [sum, (run.ranks as f64 * longest - sum).max(0.0)]));
        }
    }
    Ok(groups)
}

fn region_times(profile: &RunProfile) -> IndexMap<String, Times> {
    let mut regions = IndexMap::<String, Times>::new();
    for (time, parts) in find_times(profile, Scope::Breakdown(REGION)).iter().enumerate() {
        for (region, seconds) in parts.iter().flatten().flat_map(|series| series.items(REGION)) {
            *regions.entry(region).or_default()[time].get_or_insert(0.0) += seconds;
        }
    }
    // Some reports give a region's imbalance only as a part of its elapsed time.
    let sums = |name: &str| -> HashMap<String, f64> {
        let parts = profile.series(Scope::Breakdown(REGION), MetricSelector::Metric(name));
        parts.iter().flatten().flat_map(|series| series.items(REGION)).into_grouping_map().sum()
    };
    let (lost, elapsed) = (sums(&format!("{POTENTIAL_GAIN}:Imbalance")), sums(ELAPSED_TIME));
    for (region, times) in &mut regions {
        let elapsed = elapsed.get(region).filter(|elapsed| **elapsed > 0.0);
        times[IMBALANCE] =
            times[IMBALANCE].or_else(|| Some(lost.get(region)? / elapsed? * times[CPU]?));
    }
    regions
}

/// How unevenly one run loads its threads, cores, packages or processes.
pub struct Imbalance {
    pub kind: &'static str,
    pub run_id: i64,
    pub instance: String,
    pub items: usize,
    pub busiest: String,
    /// 1 - mean(load) / max(load)
    pub imbalance: f64,
}

/// The breakdowns that show loads. What `record` has of ranks' processes, threads and cores includes
/// their spinning in MPI, and MPI's own idle threads.
fn worker_kinds(profile: &RunProfile) -> Vec<&'static str> {
    let has_ranks = profile.tables().any(|table| table.kind == ReportKind::RECORDED_RANK);
    let of_record = [ReportKind::RECORDED_RANK, ReportKind::SAMPLES];
    let tables = profile.tables().filter(|table| !has_ranks || !of_record.contains(&table.kind));
    let kinds = tables.flat_map(|table| table.breakdown_kinds()).collect_vec();
    WORKER_KINDS.into_iter().filter(|kind| kinds.iter().any(|known| known == kind)).collect()
}

/// The load of each item, by its part and its name.
fn loads_of_items(profile: &RunProfile, kind: &str) -> Vec<(String, f64)> {
    let scope = Scope::Breakdown(kind);
    // A thread that spins at a barrier uses as much CPU time as one that works.
    let [_, effective, ..] = find_times(profile, scope);
    let effective =
        effective.or_else(|| profile.series(scope, MetricSelector::Metric(OUTSIDE_BARRIERS)));
    let parts = effective.or_else(|| Some(profile.weight(scope)?.parts)).unwrap_or_default();
    let mut loads: IndexMap<(usize, String), f64> = IndexMap::new();
    for (part, series) in parts.iter().enumerate() {
        series.items(kind).for_each(|(item, load)| *loads.entry((part, item)).or_default() += load);
    }
    loads.into_iter().map(|((_, item), load)| (item, load)).collect()
}

pub fn imbalances(selection: &Selection) -> Result<Vec<Imbalance>> {
    let with_workers = selection.source.snapshot.runs_with_breakdown(&WORKER_KINDS)?;
    let (mut rows, mut rank_loads) = (Vec::new(), RankLoads::new(&selection.source)?);
    let runs = rules::for_counters(&selection.all_runs()).runs;
    for run in runs.iter().filter(|run| run.ranks > 1 || with_workers.contains(&run.id)) {
        let profile = selection.source.profile(run)?;
        let of_kinds = worker_kinds(&profile).into_iter();
        let mut loads: IndexMap<_, _> =
            of_kinds.map(|kind| (kind, loads_of_items(&profile, kind))).collect();
        // A part may be a whole node, whose own report tells its processes apart.
        let has_processes = loads.get(PROCESS).is_some_and(|items| items.len() > run.ranks);
        let [_, effective, ..] = find_times(&profile, Scope::Functions);
        if let Some(times) = wall_times(&profile) {
            let of_ranks = rank_loads.of_wall_times(&times, run.elapsed_time)?;
            loads.insert(PROCESS, of_ranks.into_iter().collect());
        } else if run.ranks > 1
            && !has_processes
            && let Some(of_ranks) = rank_loads.of(&profile, effective, run.elapsed_time)?
        {
            loads.insert(PROCESS, of_ranks.into_iter().collect());
        }
        for (kind, items) in loads {
            let (names, loads): (Vec<_>, Vec<_>) = items.into_iter().unzip();
            let Some((busiest, imbalance)) = imbalance(&loads) else { continue };
            let (instance, busiest) = (run.key.instance.clone(), names[busiest].clone());
            rows.push(Imbalance {
                kind,
                run_id: run.id,
                instance,
                items: loads.len(),
                busiest,
                imbalance,
            });
        }
    }
    Ok(rows)
}

/// The position of the largest load, and 1 - mean / max, if there are several loads.
fn imbalance(loads: &[f64]) -> Option<(usize, f64)> {
    let busiest =
        loads.iter().position_max_by(|a, b| a.total_cmp(b)).filter(|_| loads.len() > 1)?;
    let mean = loads.iter().sum::<f64>() / loads.len() as f64;
    Some((busiest, 1.0 - ratio(mean, loads[busiest])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn imbalance_is_the_part_of_the_time_that_the_mean_thread_is_idle() {
        assert_eq!(imbalance(&[2.0, 8.0, 2.0, 4.0]), Some((1, 0.5)));
        assert_eq!(imbalance(&[3.0]), None);
    }

    #[test]
    fn a_missing_effective_time_is_what_spinning_and_overhead_leave() {
        let mut sums = ThreadTimes::default();
        sums.add_run([Some(10.0), None, Some(3.0), Some(1.0), None, None, None]);
        sums.add_run([Some(5.0), Some(4.0), Some(1.0), None, None, None, None]);
        assert_eq!(
            sums.times,
            [Some(15.0), Some(10.0), Some(4.0), Some(1.0), None, None, Some(4.0)]
        );
    }
}
