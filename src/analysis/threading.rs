//! Where threads spin and wait, and how unevenly they are loaded.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use indexmap::IndexMap;
use itertools::Itertools;

use super::{Analysis, ratio};
use crate::campaign::run::Run;
use crate::campaign::run_profile::{RunProfile, total};
use crate::profile::metric::{CPU_TIME, ELAPSED_TIME, leaf};
use crate::profile::series::Series;
use crate::profile::table::{MetricSelector, Scope};

use super::sparse::SparseMap;

const TIMES: [&str; 6] =
    [CPU_TIME, "Effective Time", "Spin Time", "Overhead Time", "Wait Time", "Imbalance"];
/// Its parts are wall-clock time, where the others add over the threads.
const POTENTIAL_GAIN: &str = "OpenMP Potential Gain";
const SPREAD_OVER: [&str; 4] = ["thread", "core", "package", "process"];

/// Versions of VTune nest these times differently, and spell waiting and imbalance in several ways.
fn times<'p>(profile: &'p RunProfile, scope: Scope<'_>) -> [Option<Vec<Series<'p>>>; 6] {
    TIMES.map(|time| {
        let is_it = |name: &&str| match (time, leaf(name)) {
            _ if name.starts_with(POTENTIAL_GAIN) => false,
            ("Wait Time", "Inactive Wait Time" | "Wait Time by Utilization") => true,
            ("Imbalance", leaf) => leaf.starts_with(time),
            (_, leaf) => leaf == time,
        };
        let name =
            profile.metric_names(scope).into_iter().filter(is_it).min_by_key(|name| name.len())?;
        let parts = profile.series(scope, MetricSelector::Metric(name))?;
        parts.iter().all(|series| series.unit.adds()).then_some(parts)
    })
}

/// Both per function, if the run has both.
pub(super) fn cpu_and_spin_times(profile: &RunProfile) -> Option<[Vec<Series<'_>>; 2]> {
    let [cpu_time, _, spin_time, ..] = times(profile, Scope::Functions);
    Some([cpu_time?, spin_time?])
}

/// Each region's imbalance as a part of its elapsed time, for reports that have it in no other way.
fn elapsed_imbalances(profile: &RunProfile) -> HashMap<String, f64> {
    let sums = |name: &str| {
        let parts = profile.series(Scope::Breakdown("region"), MetricSelector::Metric(name));
        parts.iter().flatten().flat_map(|series| series.items("region")).into_grouping_map().sum()
    };
    let (lost, elapsed) = (sums(&format!("{POTENTIAL_GAIN}:Imbalance")), sums(ELAPSED_TIME));
    let part = |(region, lost): (String, f64)| {
        let elapsed = elapsed.get(&region).filter(|elapsed| **elapsed > 0.0)?;
        Some((region, lost / elapsed))
    };
    lost.into_iter().filter_map(part).collect()
}

/// The summed times of one function, of one OpenMP region, or else of whole runs.
pub struct ThreadTimes {
    pub group: Option<u32>,
    pub region: Option<String>,
    pub runs: usize,
    /// In the order of `TIMES`.
    pub times: [Option<f64>; 6],
}

pub fn thread_times(analysis: &Analysis) -> Result<Vec<ThreadTimes>> {
    let mut functions: SparseMap<(usize, [Option<f64>; 6])> = SparseMap::default();
    let mut regions: IndexMap<String, (usize, [Option<f64>; 6])> = IndexMap::new();
    let add = |(runs, sums): &mut (usize, [Option<f64>; 6]), mut values: [Option<f64>; 6]| {
        // Old versions leave effective time to be worked out.
        values[1] = values[1].or_else(|| Some((values[0]? - values[2]? - values[3]?).max(0.0)));
        sums.iter_mut()
            .zip(values)
            .for_each(|(sum, value)| *sum = value.map(|value| value + sum.unwrap_or(0.0)).or(*sum));
        *runs += 1;
    };
    let (mut has_any, mut of_whole_runs) = (false, Default::default());
    for run in &analysis.runs {
        let profile = analysis.profile(run)?;
        let by_function = times(&profile, Scope::Functions);
        if by_function[2..].iter().any(Option::is_some) {
            let mut sums: [SparseMap<f64>; 6] = Default::default();
            by_function.iter().zip(&mut sums).try_for_each(|(parts, sums)| {
                analysis.add_series(parts.as_deref().unwrap_or_default(), sums)
            })?;
            let mut groups: SparseMap<()> = SparseMap::default();
            sums.iter().flat_map(SparseMap::iter).for_each(|(group, _)| *groups.entry(group) = ());
            for (group, ()) in groups.iter() {
                add(
                    functions.entry(group),
                    std::array::from_fn(|time| {
                        by_function[time].as_ref().map(|_| sums[time].value(group))
                    }),
                );
            }
        }
        let of_run = times(&profile, Scope::WholeRun);
        if of_run[2..].iter().any(Option::is_some) {
            add(&mut of_whole_runs, of_run.map(|parts| parts.as_deref().map(total)));
        }
        let mut own_regions: IndexMap<String, [Option<f64>; 6]> = IndexMap::new();
        for (time, parts) in times(&profile, Scope::Breakdown("region")).iter().enumerate() {
            for (region, value) in parts.iter().flatten().flat_map(|series| series.items("region"))
            {
                *own_regions.entry(region).or_default()[time].get_or_insert(0.0) += value;
            }
        }
        let imbalances = elapsed_imbalances(&profile);
        for (region, mut values) in own_regions {
            values[5] = values[5].or_else(|| Some(imbalances.get(&region)? * values[0]?));
            add(regions.entry(region).or_default(), values);
        }
        has_any |= SPREAD_OVER.iter().any(|kind| profile.breakdown_kinds().contains(*kind));
    }
    analysis.note_pooled_configs(analysis.runs.iter());
    if functions.iter().next().is_none() && regions.is_empty() {
        if let (runs @ 1.., times) = of_whole_runs {
            analysis
                .note("no function has spin, overhead or wait times, so these are of whole runs");
            return Ok(vec![ThreadTimes { group: None, region: None, runs, times }]);
        }
        let fix = "collect with `vtune -collect threading` and export `-report hotspots`, also with `-group-by thread`";
        if !has_any {
            bail!(
                "no selected run has spin, overhead or wait times, or a breakdown by thread, core or region\n  fix: {fix}"
            );
        }
        analysis.note(format!("no selected run has spin, overhead or wait times; {fix}"));
    }
    let of_functions = functions.into_entries().map(|(group, (runs, times))| ThreadTimes {
        group: Some(group),
        region: None,
        runs,
        times,
    });
    let of_regions = regions.into_iter().map(|(region, (runs, times))| ThreadTimes {
        group: None,
        region: Some(region),
        runs,
        times,
    });
    Ok(of_functions.chain(of_regions).collect())
}

/// How unevenly one run loads its threads, cores, packages or processes.
pub struct Imbalance<'a> {
    pub kind: &'static str,
    pub run: &'a Run,
    pub items: usize,
    pub busiest: String,
    /// 1 - mean(load) / max(load)
    pub imbalance: f64,
}

pub fn imbalances(analysis: &Analysis) -> Result<Vec<Imbalance<'_>>> {
    let mut rows = Vec::new();
    let with_items: HashSet<i64> = analysis.snapshot.runs_with_breakdown(&SPREAD_OVER)?;
    for run in analysis.runs.iter().filter(|run| with_items.contains(&run.id)) {
        let profile = analysis.profile(run)?;
        for kind in SPREAD_OVER {
            let scope = Scope::Breakdown(kind);
            // A thread that spins at a barrier uses as much CPU time as one that works.
            let [_, effective, ..] = times(&profile, scope);
            let mut loads: IndexMap<(usize, String), f64> = IndexMap::new();
            for (part, series) in effective
                .or_else(|| Some(profile.weight(scope)?.parts))
                .iter()
                .flatten()
                .enumerate()
            {
                for (item, value) in series.items(kind) {
                    *loads.entry((part, item)).or_default() += value;
                }
            }
            if let Some(((_, busiest), most)) =
                loads.iter().max_by(|a, b| a.1.total_cmp(b.1)).filter(|_| loads.len() > 1)
            {
                let mean = loads.values().sum::<f64>() / loads.len() as f64;
                let (items, imbalance) = (loads.len(), 1.0 - ratio(mean, *most));
                rows.push(Imbalance { kind, run, items, busiest: busiest.clone(), imbalance });
            }
        }
    }
    Ok(rows)
}
