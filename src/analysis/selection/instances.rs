//! The instances that shares are averaged over, and the notes that such an average needs.

use std::ops::Deref;
use std::sync::Arc;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::{Selection, rules};
use crate::analysis::notes::{Note, Noted, Notes, strings};
use crate::analysis::refusal::{Purpose, Refusal};
use crate::analysis::source::Source;
use crate::analysis::source::groups::By;
use crate::analysis::terms::Reason;
use crate::campaign::run::Run;
use crate::profile::kind::ReportKind;
use crate::profile::metric::GPU_TASK;

/// With fewer samples, a share of 10% is uncertain by more than 6 points either way.
pub const FEW_SAMPLES: f64 = 100.0;

/// The runs of one instance that count in its average. There is at least one.
#[derive(Debug, Clone)]
pub struct Instance(Vec<Run>);

/// In order of name.
pub type Instances = Arc<[Instance]>;

impl Deref for Instance {
    type Target = [Run];

    fn deref(&self) -> &[Run] {
        &self.0
    }
}

impl Instance {
    /// Groups runs that are in order of instance.
    pub fn group(runs: &[&Run]) -> Instances {
        runs.chunk_by(|a, b| a.key.instance == b.key.instance).map(Self::of).collect()
    }

    pub fn of(runs: &[&Run]) -> Self {
        Self(runs.iter().copied().cloned().collect())
    }

    pub fn name(&self) -> &str {
        &self[0].key.instance
    }

    /// The samples of a single run whose shares would be as noisy as the mean of these runs.
    pub fn samples(&self) -> f64 {
        (self.len() as f64).powi(2) / self.iter().map(|run| 1.0 / run.samples.max(1.0)).sum::<f64>()
    }

    pub fn timed_runs(&self) -> usize {
        self.iter().filter(|run| run.is_timed()).count()
    }

    pub fn is_short(&self) -> bool {
        self.samples().round() < FEW_SAMPLES
    }
}

pub fn runs_of(instances: &[Instance]) -> impl Iterator<Item = &Run> + Clone {
    instances.iter().flat_map(|instance| instance.iter())
}

/// Splits runs that are in order of instance and config into the repeats of each.
pub fn repeats<'s, 'r>(runs: &'s [&'r Run]) -> impl Iterator<Item = &'s [&'r Run]> {
    runs.chunk_by(|a, b| a.key.instance == b.key.instance && a.key.config == b.key.config)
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
    let (Selection { runs: selected, source, .. }, needs_stacks) =
        (selection, content == Content::Stacks);
    if content == Content::Lines {
        return with_lines(selection);
    } else if needs_stacks && !selected.iter().any(|run| run.has_stacks) {
        bail!(Refusal::NoStacks);
    }
    let counted = rules::sampled(&selection.all_runs(), needs_stacks);
    if counted.runs.is_empty() {
        let with_kernels = source.snapshot.runs_with_breakdown(&[GPU_TASK])?;
        bail!(match selected.iter().any(|run| with_kernels.contains(&run.id)) {
            true => Refusal::OnlyKernels,
            false => Refusal::NoSamples { runs: selected.len() },
        });
    }
    let (runs, mut notes) = (&counted.runs, Notes::default());
    notes.push_count(counted.left_out_for(Reason::NoStacks), Note::RunsWithoutStacks);
    notes.pool(runs.iter().copied());
    notes.extend(unit_note(runs));
    let of_gprof = source.snapshot.runs_with(&ReportKind::GPROF)?;
    let has_gprof = source.by != By::Kernel && runs.iter().any(|run| of_gprof.contains(&run.id));
    notes.push_if(has_gprof, Note::GprofOmitsLibraries);
    notes.push_count(counted.left_out_for(Reason::NoSamples), Note::RunsWithoutSamples);
    let truncated = runs.iter().filter(|run| run.truncated).count();
    notes.push_if(truncated > 0, Note::Truncated { truncated, runs: runs.len() });
    Ok(notes.with(Instance::group(runs)))
}

fn with_lines(selection: &Selection) -> Result<Noted<Instances>> {
    let counted = rules::with_lines(&selection.all_runs(), selection.source.runs_with_lines()?);
    if counted.runs.is_empty() {
        bail!(Refusal::NoLines);
    }
    let mut notes = Notes::default();
    notes.push_count(counted.left_out.len(), Note::RunsWithoutLines);
    notes.pool(counted.runs.iter().copied());
    Ok(notes.with(Instance::group(&counted.runs)))
}

/// What the shares are of, unless that is the program's time.
fn unit_note(runs: &[&Run]) -> Option<Note> {
    let others = runs.iter().filter(|run| !run.is_weighed_like_time());
    let timed_runs = runs.len() - others.clone().count();
    let runs_by_metric = others.counts_by(|run| run.weight_metric.clone());
    let runs_by_metric = runs_by_metric.into_iter().sorted().collect_vec();
    match &runs_by_metric[..] {
        [] => None,
        [(metric, _)] if timed_runs == 0 => Some(Note::SharesOfOtherMetric(metric.clone())),
        _ => Some(Note::SharesOfMixedMetrics { runs_by_metric, timed_runs }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{assert_close, runs};

    #[test]
    fn the_shortest_repeat_limits_the_samples_of_a_mean() {
        let mut runs = runs(&[("a", "x", "ok", 1.0), ("a", "x", "ok", 1.0)]);
        (runs[0].samples, runs[1].samples) = (20.0, 180.0);
        let instance = Instance(runs);
        // 2² / (1/20 + 1/180)
        assert_close(instance.samples(), 72.0);
        assert!(instance.is_short());
    }
}
