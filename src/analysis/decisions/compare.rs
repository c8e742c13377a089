//! What `compare` and `gate` are asked about, and the answers of `compare`.

use anyhow::Result;
use itertools::Itertools;

use super::breakage::{USUAL_LIMIT, broken_pairs};
use super::causes;
use super::comparison::Comparison;
use super::function_changes::{self, Change, FunctionChanges};
use super::instance_changes::{self, InstanceChange};
use super::pairs::{BASE, NEW};
use super::sides::{self, Sides};
use crate::analysis::notes::{Note, Noted, Notes};
use crate::analysis::selection::Selection;
use crate::analysis::selection::clock::{self, MetricRequest};
use crate::analysis::selection::instances::Instance;
use crate::analysis::selection::measure::Measure;
use crate::analysis::shares::overlap;
use crate::analysis::terms::PairName;
use crate::analysis::total::Total;
use crate::campaign::factors;
use crate::campaign::run::Run;

#[derive(Clone)]
pub struct Request {
    /// The base, then the new config.
    pub configs: [String; 2],
    pub metric: MetricRequest,
}

/// The runs of both configs, and what they are compared by.
pub struct Setup<'r> {
    configs: [String; 2],
    pub sides: Sides<'r>,
    pub measure: Measure,
    /// Elapsed time, unless a metric was named.
    other_clock: Option<Measure>,
}

impl<'r> Setup<'r> {
    pub fn new(
        selection: &'r Selection,
        Request { configs, metric }: Request,
        notes: &mut Notes,
    ) -> Result<Self> {
        let sides = sides::select(selection, &configs, notes)?;
        let runs = sides.runs.concat();
        let measure = clock::for_comparison(selection, &runs, metric.name.as_deref(), notes)?;
        let other_clock = match metric.name {
            None if !measure.is_elapsed => {
                clock::other_clock(&selection.source, &runs, &measure, notes)?
            }
            _ => None,
        };
        let measure = measure.directed(metric.better.as_deref(), notes);
        let mut setup = Self { configs, sides, measure, other_clock };
        // Most runs may have a clock that one side lacks altogether.
        let is_lacking = |measure: &Measure| {
            setup.sides.runs.iter().any(|runs| runs.iter().all(|run| measure.of(run).is_none()))
        };
        if is_lacking(&setup.measure)
            && setup.other_clock.as_ref().is_some_and(|other| !is_lacking(other))
        {
            setup.measure = setup.other_clock.take().unwrap_or(setup.measure);
            notes.push(Note::NoCpuTime(setup.measure.display_name()));
        }
        Ok(setup)
    }

    pub fn compare_by(&self, measure: &Measure) -> Comparison<'r> {
        let Sides { runs: [base, new], other_factors } = &self.sides;
        Comparison::new(self.configs.clone(), [base, new], measure, other_factors)
    }

    /// The comparison of some runs of each side, and that by the other clock if some pair has it.
    pub fn compare_runs(&self, runs: [&[&'r Run]; 2]) -> (Comparison<'r>, Option<Comparison<'r>>) {
        let compare_by = |measure| {
            Comparison::new(self.configs.clone(), runs, measure, &self.sides.other_factors)
        };
        let mut comparison = compare_by(&self.measure);
        let other = self.other_clock.as_ref().map(compare_by);
        let other = other.filter(|other| other.total.finished_pairs > 0);
        other.iter().for_each(|other| comparison.heed(other));
        (comparison, other)
    }

    /// The same for all runs. It notes those that the ratio leaves out.
    pub fn compare(&self, notes: &mut Notes) -> (Comparison<'r>, Option<Comparison<'r>>) {
        let (comparison, other) = self.compare_runs(self.sides.runs.each_ref().map(Vec::as_slice));
        if comparison.total.has_other_factors {
            let Sides { runs, other_factors } = &self.sides;
            let others = runs.iter().flatten().map(|run| other_factors.of(&run.key.config));
            let varying =
                factors::levels(others).into_iter().filter(|(_, values)| values.len() > 1);
            notes.push(Note::PairedOnFactors(varying.map(|(name, _)| name.to_owned()).collect()));
        }
        comparison.note_left_out(notes);
        (comparison, other)
    }
}

/// The pairs of `comparison` that no longer finish, beyond chance. A timeout is judged by the clock
/// too, whatever the metric. `limit` is the logarithm of the largest ratio that may pass.
pub fn broken(
    selection: &Selection,
    request: &Request,
    comparison: &Comparison<'_>,
    limit: f64,
) -> Vec<PairName> {
    let mut broken = broken_pairs(comparison, limit);
    let (by_clock, unshown) =
        (Request { metric: MetricRequest::default(), ..request.clone() }, &mut Notes::default());
    if request.metric.name.is_some()
        && comparison.pairs.iter().any(|pair| pair.ends_worse(NEW))
        && let Ok(by_clock) = Setup::new(selection, by_clock, unshown)
    {
        broken.extend(broken_pairs(&by_clock.compare(unshown).0, limit));
    }
    broken.into_iter().unique().collect()
}

/// What every form of `compare` starts from: all runs, by the measure and by the other clock.
pub(super) fn whole<'r>(
    selection: &'r Selection,
    request: Request,
    notes: &mut Notes,
) -> Result<(Setup<'r>, Comparison<'r>, Option<Comparison<'r>>)> {
    let setup = Setup::new(selection, request.clone(), notes)?;
    let (mut comparison, other) = setup.compare(notes);
    comparison.require_finished_pair()?;
    comparison.total.broken = broken(selection, &request, &comparison, USUAL_LIMIT.ln_1p());
    Ok((setup, comparison, other))
}

pub struct ByFunction {
    pub total: Total,
    pub change_of_total: Change,
    pub functions: FunctionChanges,
    pub instances: Vec<InstanceChange>,
}

/// The total, and the functions that explain it.
pub fn by_function(selection: &Selection, request: Request) -> Result<Noted<ByFunction>> {
    let (source, mut notes) = (&selection.source, Notes::default());
    let (setup, comparison, other) = whole(selection, request, &mut notes)?;
    let functions = function_changes::split(source, &comparison, &mut notes)?;
    let instances = instance_changes::by_both_clocks(&comparison, other.as_ref());
    for runs in setup.sides.runs.iter().filter(|_| source.inclusive) {
        overlap::note(source, &Instance::group(runs), &mut notes)?;
    }
    notes
        .push_if(!setup.measure.adds(), Note::WeightedMeans { metric: setup.measure.name.clone() });
    let sum = |side: usize| {
        let pairs = comparison.pairs.iter();
        let pairs = pairs.filter(|pair| pair.finished.is_some() || pair.means_with_zero.is_some());
        let repeats = pairs.map(|pair| &*pair.sides[side].measured);
        comparison.measure.combined(source, &repeats.collect_vec())
    };
    let (sums, total) = ([sum(BASE)?, sum(NEW)?], comparison.total.clone());
    let (pairs, log_ratio, verdict) = (total.counted_pairs(), total.log_ratio(), total.verdict());
    let change_of_total =
        Change { pairs, log_ratio, part: log_ratio.value.exp_m1(), sums, verdict };
    Ok(notes.with(ByFunction { change_of_total, total, functions, instances }))
}

pub struct ByInstance {
    pub total: Total,
    pub changes: Vec<InstanceChange>,
    /// For each of `changes` that has a verdict, the group with the largest part in it.
    pub causes: Vec<Option<u32>>,
}

pub fn by_instance(selection: &Selection, request: Request) -> Result<Noted<ByInstance>> {
    let mut notes = Notes::default();
    let (_, comparison, other) = whole(selection, request, &mut notes)?;
    let mut changes = instance_changes::by_both_clocks(&comparison, other.as_ref());
    notes.extend(causes::only_in_total(&comparison).map(Note::OnlyInTotal));
    let mut causes = Vec::new();
    for (pair, change) in comparison.finished_pairs().zip(&changes) {
        let changed = change.has_changed_in_measure.then_some(pair);
        causes.push(
            causes::largest(&selection.source, changed, &comparison.measure)?
                .map(|cause| cause.group),
        );
    }
    let total = comparison.total;
    changes.extend(total.zero_changes.iter().map(|change| InstanceChange::of_zero(change, &total)));
    causes.resize(changes.len(), None);
    Ok(notes.with(ByInstance { total, changes, causes }))
}
