//! Each group's share of one instance.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::analysis::selection::Selection;
use crate::analysis::selection::instances::Instance;
use crate::analysis::source::{Source, weights};
use crate::analysis::sparse::SparseMap;
use crate::campaign::run::Run;
use crate::profile::symbol::is_unresolved;

/// One group on one instance. Each figure is a mean over the instance's runs.
#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    pub share: f64,
    weight: f64,
    /// With 0 for the runs whose weight is not in seconds.
    seconds: f64,
    /// The part of the instance that is truncated runs which list the group.
    listed_part: f64,
    /// The number of the last such run, so that a run with several symbols of the group counts once.
    last_truncated_run: u32,
}

/// How a run's weights enter the means of its instance.
#[derive(Clone, Copy)]
pub(super) struct RunScale {
    total: f64,
    part: f64,
    timed_part: f64,
}

/// CPU time and wall time never count in one answer, so one sum serves for either.
pub(super) fn is_in_seconds(run: &Run) -> bool {
    run.is_timed() || run.has_wall_time()
}

impl RunScale {
    pub(super) fn new(run: &Run, divisor: f64) -> Self {
        let part = divisor.recip();
        Self {
            total: run.weight * divisor,
            part,
            timed_part: if is_in_seconds(run) { part } else { 0.0 },
        }
    }
}

impl Usage {
    #[inline]
    pub(super) fn add(&mut self, weight: f64, scale: RunScale) {
        self.share += weight / scale.total;
        self.weight += weight * scale.part;
        self.seconds += weight * scale.timed_part;
    }
}

/// The usage of every group on one instance. It is reused from one instance to the next.
#[derive(Default)]
pub struct InstanceProfile {
    pub usage: SparseMap<Usage>,
    /// The part of the instance that is runs with a full report.
    full_part: f64,
}

impl InstanceProfile {
    pub fn read(&mut self, source: &Source, instance: &Instance) -> Result<()> {
        self.usage.clear();
        self.full_part = 0.0;
        for (number, (run, divisor)) in (1..).zip(instance.divided()) {
            let scale = RunScale::new(run, divisor);
            self.full_part += if run.truncated { 0.0 } else { scale.part };
            weights::each(
                source,
                run,
                #[inline(always)]
                |group, weight| {
                    let usage = self.usage.entry(group);
                    usage.add(weight, scale);
                    if run.truncated && usage.last_truncated_run != number {
                        usage.last_truncated_run = number;
                        usage.listed_part += scale.part;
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
        usage.share / (self.full_part + usage.listed_part)
    }

    /// The same for the weight.
    pub fn known_weight(&self, group: u32) -> f64 {
        let usage = self.of(group);
        usage.weight / (self.full_part + usage.listed_part)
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
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Share {
    pub group: u32,
    /// A position among the instances.
    pub instance: u32,
    pub share: f64,
    /// The mean of the instance's runs that measured CPU time or wall time; NaN if none did.
    seconds: f64,
}

impl Share {
    pub fn new(instances: &[Instance], group: u32, position: usize, usage: Usage) -> Self {
        let timed = instances[position].weighted().filter(|(run, _)| is_in_seconds(run));
        let seconds = usage.seconds / timed.map(|(_, part)| part).sum::<f64>();
        Self { group, instance: position as u32, share: usage.share, seconds }
    }

    pub fn cpu_time(&self, instances: &[Instance]) -> Option<f64> {
        (instances[self.instance as usize].timed_runs() > 0).then_some(self.seconds)
    }

    pub fn wall_time(&self, instances: &[Instance]) -> Option<f64> {
        (instances[self.instance as usize].wall_time_runs() > 0).then_some(self.seconds)
    }
}

/// By run id, the share of each sampled run that is in addresses without a function name.
pub fn unresolved_shares(selection: &Selection) -> Result<Vec<(i64, f64)>> {
    let source = &selection.source;
    let (mut run_weights, mut is_unnamed) = (SparseMap::default(), SparseMap::<bool>::default());
    let mut shares = Vec::new();
    for run in selection.runs.iter().filter(|run| run.is_sampled()) {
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
        let mut profile = InstanceProfile { full_part: 0.5, ..Default::default() };
        profile.usage.entry(0).add(3.0, RunScale { total: 20.0, part: 0.5, timed_part: 0.5 });
        assert_close(profile.of(0).share, 0.15);
        assert_close(profile.known_share(0), 0.3);
        assert_close(profile.known_weight(0), 3.0);

        profile.full_part = 0.0;
        assert!(profile.known_share(1).is_nan() && profile.known_weight(1).is_nan());
    }
}
