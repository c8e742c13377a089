//! What `compare` and `gate` are asked about, and the answers of `compare`.

use anyhow::Result;
use itertools::Itertools;

use super::comparison::Comparison;
use super::function_changes::{self, Change, FunctionChanges};
use super::instance_changes::{self, InstanceChange, note_single_runs};
use super::pairs::{BASE, NEW, log_ratio};
use super::sides::{self, Sides};
use crate::analysis::notes::{Note, Noted, Notes};
use crate::analysis::selection::clock::{self, MetricRequest};
use crate::analysis::selection::measure::Measure;
use crate::analysis::selection::{Selection, rules};
use crate::analysis::total::Total;
use crate::campaign::factors;
use crate::stats::LEVEL;
use crate::stats::moments::Moments;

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
    /// Empty if a metric was named.
    other_clocks: Vec<Measure>,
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
        let other_clocks = match metric.name {
            Some(_) => Vec::new(),
            None => clock::other_clocks(&selection.source, &runs, &measure, notes)?,
        };
        Ok(Self {
            configs,
            sides,
            measure: measure.directed(metric.better.as_deref(), notes),
            other_clocks,
        })
    }

    fn compare_by<'s>(&'s self, measure: &'s Measure) -> Comparison<'s> {
        let Sides { runs: [base, new], other_factors } = &self.sides;
        Comparison::new(self.configs.clone(), [base, new], measure, other_factors)
    }

    /// It notes the runs that the ratio leaves out, and what the other clocks say.
    pub fn compare(&self, notes: &mut Notes) -> Comparison<'_> {
        let comparison = self.compare_by(&self.measure);
        if comparison.total.has_other_factors {
            self.note_other_factors(&comparison, notes);
        }
        comparison.note_left_out(notes);
        notes.push_count(rules::ended(&self.sides.runs.concat()).left_out.len(), Note::PendingRuns);
        for clock in &self.other_clocks {
            let total = self.compare_by(clock).total;
            notes.extend(total.finished.has_interval().then(|| Note::OtherClock {
                metric: clock.name.clone(),
                ratio: total.finished.interval().exp(),
                pairs: total.finished_pairs,
                is_significant: total.has_finished_change(),
            }));
        }
        comparison
    }

    fn note_other_factors(&self, comparison: &Comparison<'_>, notes: &mut Notes) {
        let Sides { runs, other_factors } = &self.sides;
        let levels =
            factors::levels(runs.iter().flatten().map(|run| other_factors.of(&run.key.config)));
        let varying = levels.iter().filter(|(_, values)| values.len() > 1);
        notes.push(Note::PairedOnFactors(varying.map(|(name, _)| name.to_string()).collect()));
        // The pairs of one instance may change alike, so they are not independent evidence.
        let mut instance_means = Moments::default();
        for pairs in comparison.pairs.chunk_by(|a, b| a.name.instance == b.name.instance) {
            let ratios: Moments =
                pairs.iter().filter_map(|pair| pair.finished).map(log_ratio).collect();
            if ratios.n > 0 {
                instance_means.add(ratios.sample().mean);
            }
        }
        if comparison.total.verdict().is_some() && instance_means.mean().p() >= LEVEL {
            notes.push(Note::VerdictOnlyForThese { instances: instance_means.n });
        }
    }

    /// The same comparison by elapsed time, if that is another clock and some pair has it.
    pub fn by_elapsed_time(&self) -> Option<Comparison<'_>> {
        let elapsed = self.other_clocks.iter().find(|clock| clock.is_elapsed)?;
        Some(self.compare_by(elapsed)).filter(|comparison| comparison.total.finished_pairs > 0)
    }
}

pub struct ByFunction {
    pub total: Total,
    pub change_of_total: Change,
    pub functions: FunctionChanges,
    pub instances: Vec<InstanceChange>,
    /// The total by elapsed time, if that has another verdict or its interval does not overlap.
    pub contrary_elapsed_time: Option<Total>,
}

/// The total, and the functions that explain it.
pub fn by_function(selection: &Selection, request: Request) -> Result<Noted<ByFunction>> {
    let (source, mut notes) = (&selection.source, Notes::default());
    let setup = Setup::new(selection, request, &mut notes)?;
    let comparison = setup.compare(&mut notes);
    comparison.require_finished_pair()?;
    let functions = function_changes::split(source, &comparison, &mut notes)?;
    let (instances, verdict) = (instance_changes::judge(&comparison), comparison.total.verdict());
    let exceptions =
        instances.iter().filter(|change| change.verdict.is_some() && change.verdict != verdict);
    note_single_runs(exceptions, &mut notes);
    notes
        .push_if(!setup.measure.adds(), Note::WeightedMeans { metric: setup.measure.name.clone() });
    let sum = |side: usize| {
        let repeats = comparison.finished_pairs().map(|pair| &*pair.sides[side].measured);
        setup.measure.combined(source, &repeats.collect_vec())
    };
    let (sums, total) = ([sum(BASE)?, sum(NEW)?], comparison.total.clone());
    let (pairs, log_ratio) = (total.finished_pairs, total.finished);
    let elapsed = setup.by_elapsed_time().map(|comparison| comparison.total);
    Ok(notes.with(ByFunction {
        change_of_total: Change { pairs, log_ratio, part: log_ratio.value.exp_m1(), sums, verdict },
        contrary_elapsed_time: elapsed.filter(|elapsed| contradicts(elapsed, &total)),
        total,
        functions,
        instances,
    }))
}

fn contradicts(other: &Total, total: &Total) -> bool {
    let (first, second) = (total.finished.interval(), other.finished.interval());
    let has_other_verdict = other.verdict().is_some() && other.verdict() != total.verdict();
    has_other_verdict || first.low > second.high || second.low > first.high
}

pub struct ByInstance {
    pub total: Total,
    pub changes: Vec<InstanceChange>,
    /// For each of `changes` that has a verdict, the group with the largest part in it.
    pub causes: Vec<Option<u32>>,
}

pub fn by_instance(selection: &Selection, request: Request) -> Result<Noted<ByInstance>> {
    let mut notes = Notes::default();
    let setup = Setup::new(selection, request, &mut notes)?;
    let comparison = setup.compare(&mut notes);
    comparison.require_finished_pair()?;
    let (changes, mut causes) = (instance_changes::judge(&comparison), Vec::new());
    note_single_runs(changes.iter().filter(|change| change.verdict.is_some()), &mut notes);
    for (pair, change) in comparison.finished_pairs().zip(&changes) {
        let changed = change.verdict.map(|_| pair);
        let cause = function_changes::largest_cause(&selection.source, changed, &setup.measure)?;
        causes.push(cause.map(|cause| cause.group));
    }
    Ok(notes.with(ByInstance { total: comparison.total, changes, causes }))
}
