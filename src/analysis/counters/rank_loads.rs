//! The work of each rank. A rank that waits in MPI spins, and so uses as much CPU time as the others.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;

use crate::analysis::source::Source;
use crate::analysis::source::categories::{Categories, MPI};
use crate::campaign::parts::rank_of;
use crate::campaign::run_profile::RunProfile;
use crate::profile::metric::{PROCESS, PROCESS_AND_FUNCTION, Unit, WALL_METRICS};
use crate::profile::series::Series;
use crate::profile::table::{Calls, Scope};
use crate::stats::describe::mean;

#[derive(Default, Clone, Copy)]
struct Weights {
    outside: f64,
    inside: f64,
}

/// By work or by waiting, whichever shows the greater imbalance.
fn loads(ranks: &[Weights], elapsed_time: Option<f64>) -> Vec<f64> {
    let most = ranks.iter().map(|rank| rank.outside + rank.inside).fold(0.0, f64::max);
    let span = elapsed_time.map_or(most, |time| time.min(most));
    let least_inside = ranks.iter().map(|rank| rank.inside).fold(f64::INFINITY, f64::min);
    let by_work = ranks.iter().map(|rank| rank.outside).collect_vec();
    let by_waiting =
        ranks.iter().map(|rank| (span - (rank.inside - least_inside)).max(0.0)).collect_vec();
    let evenness = |loads: &[f64]| mean(loads) / loads.iter().copied().fold(0.0, f64::max);
    if evenness(&by_waiting) < evenness(&by_work) - 1e-9 { by_waiting } else { by_work }
}

/// The wall time of each function in each rank, if the profile has that breakdown.
pub fn wall_times(profile: &RunProfile) -> Option<Vec<Series<'_>>> {
    let weight = profile.weight(Scope::Breakdown(PROCESS_AND_FUNCTION))?;
    WALL_METRICS.contains(&weight.metric).then_some(weight.parts)
}

pub struct RankLoads<'s> {
    source: &'s Source,
    rules: Categories,
    /// By folded name.
    is_of_mpi: HashMap<u32, bool>,
}

impl<'s> RankLoads<'s> {
    pub fn new(source: &'s Source) -> Result<Self> {
        let rules = Categories::load(source.categories.as_deref())?;
        Ok(Self { source, rules, is_of_mpi: HashMap::new() })
    }

    /// Each profiled rank with its load, or None if the ranks have no profiles.
    ///
    /// A load is the weight outside MPI. But a rank that the others wait for may be blocked, or have
    /// fewer threads. Then only their time in MPI shows it, and a load is the run's time less that.
    /// `effective` are the functions' times without spinning, where the profiler tells them.
    pub fn of(
        &mut self,
        profile: &RunProfile,
        effective: Option<Vec<Series<'_>>>,
        elapsed_time: Option<f64>,
    ) -> Result<Option<IndexMap<String, f64>>> {
        let weights = || Some(profile.stacks().or_else(|| profile.weight(Scope::Functions))?.parts);
        let series = effective.or_else(weights).unwrap_or_default();
        let parts = |has: BTreeMap<&str, bool>| -> Vec<String> {
            has.into_iter().filter(|(_, has)| *has).map(|(part, _)| rank_of(part)).collect()
        };
        let with_series = parts(profile.parts_showing(Scope::Functions));
        if series.is_empty() || series.len() != with_series.len() {
            return Ok(None);
        }
        let ranks = parts(profile.profiled_parts()).into_iter();
        let mut weights: IndexMap<_, _> = ranks.map(|rank| (rank, Weights::default())).collect();
        for (rank, series) in with_series.into_iter().zip(&series) {
            let (weights, outside) = (weights.entry(rank).or_default(), self.outside_mpi(series)?);
            weights.outside += outside;
            weights.inside += series.total() - outside;
        }
        let elapsed_time = elapsed_time.filter(|_| series[0].unit == Unit::Seconds);
        let loads = loads(&weights.values().copied().collect_vec(), elapsed_time);
        Ok(Some(weights.into_keys().zip(loads).collect()))
    }

    /// The same from [`wall_times`].
    pub fn of_wall_times(
        &mut self,
        times: &[Series<'_>],
        elapsed_time: Option<f64>,
    ) -> Result<IndexMap<String, f64>> {
        let mut weights = IndexMap::<String, Weights>::new();
        for series in times {
            for ((rank, time), &symbol) in
                series.items(PROCESS).zip(series.table.symbols.iter().flatten())
            {
                let Weights { outside, inside } = weights.entry(rank).or_default();
                *if self.is_of_mpi(symbol)? { inside } else { outside } += time;
            }
        }
        let elapsed_time = elapsed_time.filter(|_| times[0].unit == Unit::Seconds);
        let loads = loads(&weights.values().copied().collect_vec(), elapsed_time);
        Ok(weights.into_keys().zip(loads).collect())
    }

    /// Where the callers are known, whatever MPI calls is inside it too.
    fn outside_mpi(&mut self, series: &Series<'_>) -> Result<f64> {
        let mut is_inside: Vec<bool> = Vec::new();
        for (row, &symbol) in series.table.symbols.iter().flatten().enumerate() {
            let is_called_by_mpi = match &series.table.calls {
                Calls::Tree(parents) => is_inside.get(parents[row] as usize) == Some(&true),
                _ => false,
            };
            is_inside.push(is_called_by_mpi || self.is_of_mpi(symbol)?);
        }
        let outside = series.values.iter().zip(is_inside).filter(|(_, is_inside)| !is_inside);
        Ok(outside.map(|(value, _)| value.max(0.0)).sum())
    }

    fn is_of_mpi(&mut self, symbol: u32) -> Result<bool> {
        let name = self.source.folded_name_of(symbol)?;
        if !self.is_of_mpi.contains_key(&name) {
            let label = self.source.folded_label(name)?;
            let category = self.rules.of(label.module.as_deref().unwrap_or_default(), label.name());
            self.is_of_mpi.insert(name, category == MPI);
        }
        Ok(self.is_of_mpi[&name])
    }
}
