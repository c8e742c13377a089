//! Each group's share of one instance.

use anyhow::Result;

use crate::analysis::selection::instances::Instance;
use crate::analysis::selection::{Selection, rules};
use crate::analysis::source::{Source, weights};
use crate::analysis::sparse::SparseMap;
use crate::profile::symbol::is_unresolved;

/// One group on one instance.
#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    /// The mean over the instance's runs.
    pub share: f64,
    /// Sums over its runs: all of them, and those whose weight is CPU time.
    pub weight: f64,
    pub cpu_time: f64,
    /// How many truncated runs list the group.
    truncated_runs: u32,
    /// The number of the last such run, so that a run with several symbols of the group counts once.
    last_truncated_run: u32,
}

impl Usage {
    /// `total` is the run's weight times the instance's number of runs.
    #[inline]
    pub(super) fn add(&mut self, weight: f64, total: f64, is_timed: bool) {
        self.share += weight / total;
        self.weight += weight;
        self.cpu_time += if is_timed { weight } else { 0.0 };
    }
}

/// The usage of every group on one instance. It is reused from one instance to the next.
#[derive(Default)]
pub struct InstanceProfile {
    pub usage: SparseMap<Usage>,
    runs: u32,
    truncated_runs: u32,
}

impl InstanceProfile {
    pub fn read(&mut self, source: &Source, instance: &Instance) -> Result<()> {
        self.usage.clear();
        (self.runs, self.truncated_runs) = (instance.len() as u32, 0);
        for run in instance.iter() {
            self.truncated_runs += u32::from(run.truncated);
            let (total, is_timed) = (run.weight * instance.len() as f64, run.is_timed());
            weights::each(
                source,
                run,
                #[inline(always)]
                |group, weight| {
                    let usage = self.usage.entry(group);
                    usage.add(weight, total, is_timed);
                    if run.truncated && usage.last_truncated_run != self.truncated_runs {
                        usage.last_truncated_run = self.truncated_runs;
                        usage.truncated_runs += 1;
                    }
                },
            )?;
        }
        Ok(())
    }

    /// An absent group has 0.
    pub fn of(&self, group: u32) -> Usage {
        self.usage.get(group).copied().unwrap_or_default()
    }

    /// The mean over the runs where the share is known, or NaN. A function that a truncated report
    /// omits may have had any weight below that of the last row.
    pub fn known_share(&self, group: u32) -> f64 {
        let usage = self.of(group);
        usage.share * (f64::from(self.runs) / self.known_runs(usage))
    }

    /// The same for the weight.
    pub fn known_weight(&self, group: u32) -> f64 {
        let usage = self.of(group);
        usage.weight / self.known_runs(usage)
    }

    fn known_runs(&self, usage: Usage) -> f64 {
        f64::from(self.runs - self.truncated_runs + usage.truncated_runs)
    }
}

/// One value for each of `instances`, which are read one at a time so that memory does not grow.
pub fn map_instances<T>(
    source: &Source,
    instances: &[Instance],
    mut value: impl FnMut(&Instance, &InstanceProfile) -> T,
) -> Result<Vec<T>> {
    let mut profile = InstanceProfile::default();
    let of_instance = |instance| {
        profile.read(source, instance)?;
        Ok(value(instance, &profile))
    };
    instances.iter().map(of_instance).collect()
}

/// One group on one instance, in less memory than its [`Usage`].
#[derive(Debug, Clone, Copy)]
pub struct Share {
    pub group: u32,
    /// A position among the instances.
    pub instance: u32,
    pub share: f64,
    /// The mean of the instance's runs that measured it; NaN if none did.
    pub cpu_time: f64,
}

impl Share {
    pub fn new(instances: &[Instance], group: u32, position: usize, usage: Usage) -> Self {
        let cpu_time = usage.cpu_time / instances[position].timed_runs() as f64;
        Self { group, instance: position as u32, share: usage.share, cpu_time }
    }
}

/// By run id, the share of each sampled run that is in addresses without a function name.
pub fn unresolved_shares(selection: &Selection) -> Result<Vec<(i64, f64)>> {
    let source = &selection.source;
    let (mut run_weights, mut is_unnamed) = (SparseMap::default(), SparseMap::<bool>::default());
    let mut shares = Vec::new();
    for run in rules::sampled(&selection.all_runs(), false).runs {
        weights::read_run(source, run, &mut run_weights)?;
        let mut unresolved = 0.0;
        for (group, weight) in run_weights.iter() {
            if is_unnamed.get(group).is_none() {
                *is_unnamed.entry(group) = is_unresolved(source.label(group)?.name());
            }
            unresolved += if *is_unnamed.entry(group) { *weight } else { 0.0 };
        }
        shares.push((run.id, unresolved / run.weight));
    }
    Ok(shares)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::assert_close;

    #[test]
    fn a_truncated_run_that_omits_a_function_does_not_count_as_zero() {
        // The complete one of two runs has 3 of its 10 seconds in group 0.
        let mut profile = InstanceProfile { runs: 2, truncated_runs: 1, ..Default::default() };
        profile.usage.entry(0).add(3.0, 10.0 * 2.0, true);
        assert_close(profile.of(0).share, 0.15);
        assert_close(profile.known_share(0), 0.3);
        assert_close(profile.known_weight(0), 3.0);

        profile.truncated_runs = 2;
        assert!(profile.known_share(1).is_nan() && profile.known_weight(1).is_nan());
    }
}
