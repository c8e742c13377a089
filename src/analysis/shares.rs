//! Each group's weight in a run, and its share of an instance.

use anyhow::Result;

use super::Analysis;
use super::selection::{Instance, Run};
use super::sparse::SparseMap;
use crate::store::ranking;

/// One group on one instance.
#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    /// The mean over the instance's runs.
    pub share: f64,
    /// Sums over its runs: all of them, and those whose weight is CPU time.
    pub weight: f64,
    pub cpu_time: f64,
    /// The truncated runs that list it, and how many truncated runs had been read when it last was.
    truncated_runs: u32,
    last_truncated_run: u32,
}

/// The usage of every group on one instance. It is reused from one instance to the next.
#[derive(Default)]
pub struct InstanceProfile {
    pub usage: SparseMap<Usage>,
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

impl Analysis {
    /// Calls `visit` with self or inclusive weights, perhaps several for one group.
    pub(super) fn each_weight(&self, run: &Run, mut visit: impl FnMut(u32, f64)) -> Result<()> {
        if self.inclusive {
            let mut weights = SparseMap::default();
            self.inclusive_weights(run, &mut weights)?;
            weights.iter().for_each(|(group, weight)| visit(group, *weight));
            return Ok(());
        }
        let mut groups = self.groups.borrow_mut();
        ranking::read(&self.connection, run.id, |symbol, weight| {
            visit(groups.of(&self.connection, symbol)?, weight);
            Ok(())
        })
    }

    /// Fills `weights` with each group's weight in one run.
    pub fn run_weights(&self, run: &Run, weights: &mut SparseMap<f64>) -> Result<()> {
        weights.clear();
        self.each_weight(run, |group, weight| *weights.entry(group) += weight)
    }

    pub fn read_instance(&self, instance: &Instance, profile: &mut InstanceProfile) -> Result<()> {
        profile.usage.clear();
        (profile.runs, profile.truncated_runs) = (instance.len() as u32, 0);
        for run in instance.iter() {
            profile.truncated_runs += u32::from(run.truncated);
            let (total, is_timed) = (run.weight * instance.len() as f64, run.is_timed());
            self.each_weight(run, |group, weight| {
                let usage = profile.usage.entry(group);
                usage.share += weight / total;
                usage.weight += weight;
                usage.cpu_time += if is_timed { weight } else { 0.0 };
                if run.truncated && usage.last_truncated_run != profile.truncated_runs {
                    usage.last_truncated_run = profile.truncated_runs;
                    usage.truncated_runs += 1;
                }
            })?;
        }
        Ok(())
    }

    /// For each of `groups`, its share of the instances where it has one, in no order.
    pub fn nonzero_shares(&self, groups: &[u32]) -> Result<Vec<Vec<f64>>> {
        let mut columns = vec![None; groups.iter().max().map_or(0, |&last| last as usize + 1)];
        (0u32..).zip(groups).for_each(|(column, &group)| columns[group as usize] = Some(column));
        let (mut shares, mut own) = (vec![Vec::new(); groups.len()], SparseMap::<f64>::default());
        for instance in self.instances()? {
            own.clear();
            for run in instance.iter() {
                let total = run.weight * instance.len() as f64;
                self.each_weight(run, |group, weight| {
                    if let Some(Some(column)) = columns.get(group as usize) {
                        *own.entry(*column) += weight / total;
                    }
                })?;
            }
            own.iter().for_each(|(column, share)| shares[column as usize].push(*share));
        }
        Ok(shares)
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
