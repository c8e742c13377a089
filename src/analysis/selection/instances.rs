//! The instances that shares are averaged over, and the notes that such an average needs.

use std::ops::Deref;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::repeats::divisors;
use super::{Selection, rules};
use crate::analysis::notes::{Note, Noted, Notes, strings};
use crate::analysis::refusal::{Purpose, Refusal};
use crate::analysis::shares::waits;
use crate::analysis::source::Source;
use crate::analysis::source::groups::By;
use crate::campaign::run::Run;
use crate::profile::kind::ReportKind;
use crate::profile::metric::GPU_TASK;

/// With fewer samples, a share of 10% is uncertain by more than 6 points either way.
pub const FEW_SAMPLES: f64 = 100.0;

/// The runs of one instance that count in its average. There is at least one.
#[derive(Debug, Clone)]
pub struct Instance {
    runs: Vec<Run>,
    /// From [`divisors`].
    divisors: Vec<f64>,
}

/// In order of name.
pub type Instances = Arc<[Instance]>;

impl Deref for Instance {
    type Target = [Run];

    fn deref(&self) -> &[Run] {
        &self.runs
    }
}

impl Instance {
    /// Groups runs that are in order of instance.
    pub fn group(runs: &[&Run]) -> Instances {
        runs.chunk_by(|a, b| a.key.instance == b.key.instance).map(Self::of).collect()
    }

    pub fn of(runs: &[&Run]) -> Self {
        Self { runs: runs.iter().copied().cloned().collect(), divisors: divisors(runs).collect() }
    }

    pub fn name(&self) -> &str {
        &self[0].key.instance
    }

    /// Each run, with what its value is divided by in the instance's mean.
    pub fn divided(&self) -> impl Iterator<Item = (&Run, f64)> {
        self.runs.iter().zip(self.divisors.iter().copied())
    }

    /// Each run, with its weight in that mean.
    pub fn weighted(&self) -> impl Iterator<Item = (&Run, f64)> {
        self.divided().map(|(run, divisor)| (run, divisor.recip()))
    }

    /// The samples of a single run whose shares would be as noisy as the mean of these runs.
    pub fn samples(&self) -> f64 {
        self.weighted().map(|(run, part)| part * part / run.samples.max(1.0)).sum::<f64>().recip()
    }

    pub fn timed_runs(&self) -> usize {
        self.iter().filter(|run| run.is_timed()).count()
    }

    pub fn wall_time_runs(&self) -> usize {
        self.iter().filter(|run| run.has_wall_time()).count()
    }

    pub fn is_short(&self) -> bool {
        self.samples().round() < FEW_SAMPLES
    }
}

pub fn runs_of(instances: &[Instance]) -> impl Iterator<Item = &Run> + Clone {
    instances.iter().flat_map(|instance| instance.iter())
}

pub fn require_at_least(instances: &[Instance], needed: usize, purpose: Purpose) -> Result<()> {
    if instances.len() < needed {
        bail!(Refusal::TooFewInstances { purpose, needed, found: instances.len() });
    }
    Ok(())
}

pub fn find<'i>(instances: &'i [Instance], typed: &str) -> Result<&'i Instance> {
    let Ok(position) = instances.binary_search_by_key(&typed, Instance::name) else {
        let known = strings(instances.iter().map(Instance::name));
        bail!(Refusal::UnknownInstance { typed: typed.to_owned(), known });
    };
    Ok(&instances[position])
}

/// What a run's shares are of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Content {
    Functions,
    Stacks,
    Lines,
}

impl Content {
    pub fn of_shares(source: &Source) -> Self {
        if source.inclusive { Self::Stacks } else { Self::Functions }
    }
}

/// The instances that have such shares.
pub fn with(selection: &Selection, content: Content) -> Result<Noted<Instances>> {
    let (Selection { runs: selected, source, .. }, mut notes) = (selection, Notes::default());
    let counted = match content {
        Content::Lines => rules::for_lines(&selection.all_runs(), source.runs_with_lines()?),
        _ => rules::for_shares(&selection.all_runs(), content == Content::Stacks),
    };
    let runs = counted.without_dropped_configs().noted(&mut notes);
    let Some(first) = runs.first() else {
        let with_kernels = source.snapshot.runs_with_breakdown(&[GPU_TASK])?;
        bail!(match content {
            Content::Lines => Refusal::NoLines,
            Content::Stacks
                if selected.iter().any(|run| run.has_stacks && run.hides_inlined_code) =>
                Refusal::NoInlinedStacks,
            Content::Stacks if !selected.iter().any(|run| run.has_stacks) => Refusal::NoStacks,
            _ if selected.iter().any(|run| with_kernels.contains(&run.id)) => Refusal::OnlyKernels,
            _ => Refusal::NoSamples { runs: selected.len() },
        });
    };
    notes.pool(runs.iter().copied());
    notes.push_if(rules::has_crashed(first), Note::OnlyCrashes);
    notes.extend(waits::note(source, &runs)?);
    if content != Content::Lines {
        let metric = first.weight_metric.clone();
        notes.push_if(!first.is_weighed_like_time(), Note::SharesOfOtherMetric(metric));
        let of_gprof = source.snapshot.runs_with(&ReportKind::GPROF)?;
        let has_gprof = runs.iter().any(|run| of_gprof.contains(&run.id));
        notes.push_if(has_gprof && source.by != By::Kernel, Note::GprofOmitsLibraries);
        let truncated = runs.iter().filter(|run| run.truncated).count();
        notes.push_if(truncated > 0, Note::Truncated { truncated, runs: runs.len() });
    }
    Ok(notes.with(Instance::group(&runs)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{assert_close, runs};

    #[test]
    fn the_shortest_repeat_limits_the_samples_of_a_mean() {
        let mut runs = runs(&[("a", "x", "ok", 1.0), ("a", "x", "ok", 1.0)]);
        (runs[0].samples, runs[1].samples) = (20.0, 180.0);
        let instance = Instance::of(&[&runs[0], &runs[1]]);
        // 2² / (1/20 + 1/180)
        assert_close(instance.samples(), 72.0);
        assert!(instance.is_short());
    }
}
