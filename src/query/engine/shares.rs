//! Each group's weight in a run, and its share of an instance.

use anyhow::Result;

use super::Engine;
use super::selection::{Instance, Run};
use super::sparse::Sparse;
use crate::store::ranking;

/// One group on one instance.
#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    /// The mean over the instance's runs.
    pub share: f64,
    /// Sums over its runs: all of them, and those whose weight is CPU time.
    pub weight: f64,
    pub cpu_time: f64,
    /// The truncated runs that list it.
    truncated_runs: u32,
}

/// The usage of every group on one instance. It is reused from one instance to the next.
#[derive(Default)]
pub struct InstanceProfile {
    pub usage: Sparse<Usage>,
    run_weights: Sparse<f64>,
    runs: u32,
    truncated_runs: u32,
}

impl InstanceProfile {
    /// An absent group has 0.
    pub fn of(&self, group: u32) -> Usage {
        self.usage.get(group).copied().unwrap_or_default()
    }

    /// The mean share and weight over the runs where they are known: a function cut from a
    /// truncated report may have had any weight below the last row's.
    pub fn known(&self, group: u32) -> Option<(f64, f64)> {
        let usage = self.of(group);
        let known = f64::from(self.runs - self.truncated_runs + usage.truncated_runs);
        (known > 0.0).then(|| (usage.share * (f64::from(self.runs) / known), usage.weight / known))
    }
}

impl Engine {
    /// Fills `weights` with each group's self or inclusive weight.
    pub fn run_weights(&self, run: &Run, weights: &mut Sparse<f64>) -> Result<()> {
        weights.clear();
        if self.inclusive {
            return self.inclusive_weights(run, weights);
        }
        let mut groups = self.groups.borrow_mut();
        ranking::read(&self.connection, run.id, |symbol, weight| {
            *weights.entry(groups.of(&self.connection, symbol)?) += weight;
            Ok(())
        })
    }

    pub fn read_instance(&self, instance: &Instance, profile: &mut InstanceProfile) -> Result<()> {
        profile.usage.clear();
        profile.runs = instance.len() as u32;
        profile.truncated_runs = instance.iter().filter(|run| run.truncated).count() as u32;
        for run in instance.iter() {
            self.run_weights(run, &mut profile.run_weights)?;
            let is_timed = run.is_timed();
            for (group, weight) in profile.run_weights.iter() {
                let usage = profile.usage.entry(group);
                usage.share += weight / run.weight / instance.len() as f64;
                usage.weight += weight;
                usage.cpu_time += if is_timed { *weight } else { 0.0 };
                usage.truncated_runs += u32::from(run.truncated);
            }
        }
        Ok(())
    }

    /// Visits the instances one at a time, so that memory does not grow with their number.
    pub fn each_instance(&self, mut visit: impl FnMut(&Instance, &InstanceProfile)) -> Result<()> {
        let mut profile = InstanceProfile::default();
        for instance in self.instances()? {
            self.read_instance(instance, &mut profile)?;
            visit(instance, &profile);
        }
        Ok(())
    }

    /// One value per instance.
    pub fn map_instances<T>(
        &self,
        mut value: impl FnMut(&Instance, &InstanceProfile) -> T,
    ) -> Result<Vec<T>> {
        let mut values = Vec::new();
        self.each_instance(|instance, profile| values.push(value(instance, profile)))?;
        Ok(values)
    }
}
