//! Percentages and latencies per group, pooled over runs.

use anyhow::Result;
use itertools::Itertools;

use super::Analysis;
use super::sparse::SparseMap;
use crate::campaign::pool::Mean;
use crate::campaign::run::Run;
use crate::campaign::run_profile::RunProfile;
use crate::profile::event::Role;
use crate::profile::table::{MetricSelector, Scope, Table};

const CLOCKTICKS: MetricSelector<'_> = MetricSelector::Role(Role::Clockticks);

/// By clockticks if every run has them, else by weight.
#[derive(Default, Clone, Copy)]
pub struct Pooled {
    by_clockticks: Mean,
    by_weight: Mean,
    lacks_clockticks: bool,
    pub runs: usize,
}

impl Pooled {
    pub fn value(&self) -> f64 {
        if self.lacks_clockticks { self.by_weight.value() } else { self.by_clockticks.value() }
    }

    /// Whether anything ran where it was measured, as nothing does on an unused core type.
    pub fn has_weight(&self) -> bool {
        self.lacks_clockticks || self.by_clockticks.has_weight()
    }
}

/// The weight of a whole run's percentage: the first of `count` and CPU time that all `runs` have.
pub fn pooling_weight<'a>(
    analysis: &'a Analysis,
    runs: &[&Run],
    count: &str,
) -> Result<impl Fn(&Run) -> f64 + use<'a>> {
    let counts = analysis.whole_run_values()?.get(count);
    let counts = counts.filter(|own| runs.iter().all(|run| own.contains_key(&run.id)));
    let are_timed = runs.iter().all(|run| run.cpu_time.is_some());
    Ok(move |run: &Run| {
        let count = counts.and_then(|own| own.get(&run.id).copied());
        count.or(run.cpu_time.filter(|_| are_timed)).unwrap_or(1.0)
    })
}

/// One run, with the weights that its metrics share.
pub struct RunPooler<'p> {
    analysis: &'p Analysis,
    profile: &'p RunProfile,
    weights: SparseMap<f64>,
    /// The last metric's clockticks, and the tables and columns that they came from.
    clockticks: SparseMap<f64>,
    clockticks_source: Vec<(*const Table, Option<usize>, &'p str)>,
    means: SparseMap<Mean>,
}

impl<'p> RunPooler<'p> {
    pub fn new(analysis: &'p Analysis, profile: &'p RunProfile) -> Result<Self> {
        let (mut weights, clockticks, clockticks_source, means) = Default::default();
        let parts = profile.weight(Scope::Functions).map(|own| own.parts).unwrap_or_default();
        analysis.add_series(&parts, &mut weights)?;
        Ok(Self { analysis, profile, weights, clockticks, clockticks_source, means })
    }

    /// Adds the run's values of the metric `name`, if it has them.
    pub fn add(&mut self, name: &str, pooled: &mut SparseMap<Pooled>) -> Result<()> {
        let Some(parts) = self.profile.series(Scope::Functions, MetricSelector::Metric(name))
        else {
            return Ok(());
        };
        let mut own_clockticks = Vec::new();
        self.means.clear();
        for series in &parts {
            let weights = series.table.pooling_weights(name);
            let of_rows = weights.as_ref().map_or(&[][..], |own| &own.values);
            let rows = self.analysis.row_groups(series)?.into_iter().zip(series.values.iter());
            for (row, (group, value)) in rows.enumerate().filter(|own| !own.1.1.is_nan()) {
                self.means.entry(group).add(*value, of_rows.get(row).copied().unwrap_or(0.0));
            }
            own_clockticks.push(weights.filter(|_| series.table.has(CLOCKTICKS)));
        }
        let clockticks = own_clockticks.into_iter().collect::<Option<Vec<_>>>();
        let clockticks = clockticks.or_else(|| self.profile.series(Scope::Functions, CLOCKTICKS));
        let source = clockticks
            .iter()
            .flatten()
            .map(|own| (std::ptr::from_ref(own.table), own.column, own.name))
            .collect_vec();
        if source != self.clockticks_source {
            self.clockticks.clear();
            self.analysis
                .add_series(clockticks.as_deref().unwrap_or_default(), &mut self.clockticks)?;
            self.clockticks_source = source;
        }
        for (group, mean) in self.means.iter() {
            let (all, value) = (pooled.entry(group), mean.value());
            all.by_clockticks.add(value, self.clockticks.value(group));
            all.by_weight.add(value, self.weights.value(group));
            all.lacks_clockticks |= clockticks.is_none();
            all.runs += 1;
        }
        Ok(())
    }
}
