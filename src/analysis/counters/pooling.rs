//! Percentages and latencies per group, pooled over runs.

use anyhow::Result;
use itertools::Itertools;

use crate::analysis::source::Source;
use crate::analysis::source::weights::add_series;
use crate::analysis::sparse::SparseMap;
use crate::campaign::pool::Mean;
use crate::campaign::run_profile::RunProfile;
use crate::profile::event::Role;
use crate::profile::table::{MetricSelector, Scope, Table};

const CLOCKTICKS: MetricSelector<'_> = MetricSelector::Role(Role::Clockticks);

/// A mean weighted by clockticks if every run has them, and otherwise by the runs' weights.
#[derive(Default, Clone, Copy)]
pub struct Pooled {
    by_clockticks: Mean,
    by_weight: Mean,
    lacks_clockticks: bool,
    pub runs: usize,
}

impl Pooled {
    fn add(&mut self, value: f64, clockticks: Option<f64>, weight: f64) {
        self.by_clockticks.add(value, clockticks.unwrap_or(0.0));
        self.by_weight.add(value, weight);
        self.lacks_clockticks |= clockticks.is_none();
        self.runs += 1;
    }

    pub fn value(&self) -> f64 {
        if self.lacks_clockticks { self.by_weight.value() } else { self.by_clockticks.value() }
    }

    /// Whether anything ran where it was measured. Nothing does on an unused core type.
    pub fn has_weight(&self) -> bool {
        self.lacks_clockticks || self.by_clockticks.has_weight()
    }
}

/// One run, with the weights that its metrics share.
pub struct RunPooler<'p> {
    source: &'p Source,
    profile: &'p RunProfile,
    weights: SparseMap<f64>,
    /// The last metric's clockticks, and the tables and columns that they came from.
    clockticks: SparseMap<f64>,
    clockticks_origin: Vec<(*const Table, Option<usize>, &'p str)>,
    means: SparseMap<Mean>,
}

impl<'p> RunPooler<'p> {
    pub fn new(source: &'p Source, profile: &'p RunProfile) -> Result<Self> {
        let (mut weights, clockticks, clockticks_origin, means) = Default::default();
        let parts = profile.weight(Scope::Functions).map(|weight| weight.parts).unwrap_or_default();
        add_series(source, &parts, &mut weights)?;
        Ok(Self { source, profile, weights, clockticks, clockticks_origin, means })
    }

    /// Adds the run's values of the metric `name`, if it has them.
    pub fn add(&mut self, name: &str, pooled: &mut SparseMap<Pooled>) -> Result<()> {
        let Some(parts) = self.profile.series(Scope::Functions, MetricSelector::Metric(name))
        else {
            return Ok(());
        };
        let mut clockticks_in_same_table = Vec::new();
        self.means.clear();
        for series in &parts {
            let weights = series.table.pooling_weights(name);
            let row_weights = weights.as_ref().map_or(&[][..], |weights| &weights.values);
            let rows = self.source.row_groups(series)?.into_iter().zip(series.values.iter());
            for (row, (group, value)) in rows.enumerate().filter(|(_, (_, value))| !value.is_nan())
            {
                self.means.entry(group).add(*value, row_weights.get(row).copied().unwrap_or(0.0));
            }
            clockticks_in_same_table.push(weights.filter(|_| series.table.has(CLOCKTICKS)));
        }
        let clockticks = clockticks_in_same_table.into_iter().collect::<Option<Vec<_>>>();
        let clockticks = clockticks.or_else(|| self.profile.series(Scope::Functions, CLOCKTICKS));
        let parts = clockticks.as_deref().unwrap_or_default();
        let origin =
            parts.iter().map(|part| (std::ptr::from_ref(part.table), part.column, part.name));
        let origin = origin.collect_vec();
        if origin != self.clockticks_origin {
            self.clockticks.clear();
            add_series(self.source, parts, &mut self.clockticks)?;
            self.clockticks_origin = origin;
        }
        for (group, mean) in self.means.iter() {
            let clockticks = clockticks.is_some().then(|| self.clockticks.value(group));
            pooled.entry(group).add(mean.value(), clockticks, self.weights.value(group));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::assert_close;

    #[test]
    fn clockticks_weigh_a_percentage_only_if_every_run_has_them() {
        let mut pooled = Pooled::default();
        pooled.add(10.0, Some(300.0), 1.0);
        pooled.add(50.0, Some(100.0), 1.0);
        // (10 * 300 + 50 * 100) / 400
        assert_close(pooled.value(), 20.0);
        pooled.add(70.0, None, 2.0);
        // (10 + 50 + 2 * 70) / 4
        assert_close(pooled.value(), 50.0);
    }
}
