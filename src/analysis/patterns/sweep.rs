//! The runs along one numeric tag, with the instance and the other factors held still.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::sweep_faults::{self, Faults};
use crate::analysis::decisions::breakage::{USUAL_LIMIT, broken_pairs};
use crate::analysis::decisions::comparison::Comparison;
use crate::analysis::decisions::function_changes::{self, FunctionChanges};
use crate::analysis::decisions::sides::{OtherFactors, other_factors};
use crate::analysis::notes::{Note, Noted, Notes};
use crate::analysis::refusal::Refusal;
use crate::analysis::selection::axes::{self, Axis};
use crate::analysis::selection::clock::{self, MetricRequest};
use crate::analysis::selection::measure::Measure;
use crate::analysis::selection::rules::{self, Counted};
use crate::analysis::selection::{Selection, machines};
use crate::analysis::source::conditions::Conditions;
use crate::analysis::terms::{MeasureName, Reason};
use crate::analysis::total::Total;
use crate::campaign::factors;
use crate::campaign::run::Run;
use crate::stats::censored::Distribution;

/// The wall time of one thread is at most this many times the elapsed time, by the error of sampling.
const MOST_OF_ONE_THREAD: f64 = 1.25;

struct Sweep<'r> {
    tag: Axis,
    /// Whether the tag is each run's number of ranks, whatever its name.
    counts_ranks: bool,
    /// With such a tag among the counts of workers.
    conditions: Arc<Conditions>,
    runs: Vec<&'r Run>,
    others: OtherFactors,
}

impl<'r> Sweep<'r> {
    fn new(selection: &'r Selection, over: &str, notes: &mut Notes) -> Result<Self> {
        let tag = axes::tag(selection, over)?;
        tag.require_positive(selection)?;
        let (all, mut conditions) =
            (selection.all_runs(), Conditions::clone(selection.source.conditions()?));
        let values = || all.iter().filter_map(|run| Some((run, tag.number(run)?)));
        let counts_ranks = values().all(|(run, value)| value == run.ranks as f64);
        conditions
            .worker_counts
            .extend(counts_ranks.then(|| values().map(|(run, value)| (run.id, value)).collect()));
        let counted = rules::for_measures(&all, &conditions);
        let runs = counted.tagged(&tag).noted(notes);
        if runs.iter().map(|run| tag.text(run)).all_equal() {
            let only = runs.first().and_then(|run| tag.text(run)).map(str::to_owned);
            bail!(Refusal::TooFewValues { tag: tag.name, only });
        }
        Ok(Self {
            others: other_factors(&runs, &tag)?,
            tag,
            counts_ranks,
            conditions: Arc::new(conditions),
            runs,
        })
    }

    fn value(&self, run: &Run) -> f64 {
        self.tag.number(run).unwrap_or(f64::NAN)
    }

    /// `measure` for a comparison of two values, whose runs may differ in their ranks.
    fn judged(&self, measure: &Measure) -> Measure {
        let mut measure = measure.clone();
        measure.conditions = self.conditions.clone();
        measure
    }
}

pub struct Point {
    pub run_id: i64,
    pub instance: String,
    /// As a config.
    pub other_factors: Option<String>,
    pub value: f64,
    /// For a timeout, what the censored fit of its repeats expects. `None` if the run does not count.
    pub measured: Option<f64>,
    /// Of the logarithm of `measured`, from sampling and rounding.
    pub least_variance: f64,
    pub measure: MeasureName,
    pub direction: f64,
    /// Otherwise `direction` is only assumed.
    pub is_directed: bool,
    /// Whether an ideal speedup exists: the tag counts workers, and the measure is no default CPU time.
    pub has_ideal: bool,
    /// Whether the tag counts workers, and the measure is a default that adds up over them.
    pub adds_over_workers: bool,
}

pub struct Points {
    pub points: Vec<Point>,
    pub faults: Faults,
}

/// One for each run that has the tag `over`. `counts_workers` declares that its name need not.
pub fn points(
    selection: &Selection,
    over: &str,
    metric: MetricRequest,
    counts_workers: bool,
) -> Result<Noted<Points>> {
    let mut notes = Notes::default();
    let sweep = Sweep::new(selection, over, &mut notes)?;
    let measure =
        clock::for_whole_runs(selection, &sweep.runs, metric.name.as_deref(), &mut notes)?;
    let has_workers = |run: &&Run| {
        run.ranks > 1
            || run
                .elapsed_time
                .is_some_and(|time| run.has_wall_time() && run.weight > MOST_OF_ONE_THREAD * time)
    };
    if measure.is_wall_time() && sweep.runs.iter().any(has_workers) {
        bail!(Refusal::SumOverWorkers(measure.display_name()));
    }
    let measure = measure.directed(metric.better.as_deref(), &mut notes);
    measure.note_guessed_direction(&mut notes);
    let counted = Counted::all(&sweep.runs).keep(
        |run| run.is_finished() || rules::has_timed_out(run),
        |run| Reason::Status(run.status.clone()),
    );
    let faults =
        sweep_faults::find(&sweep.runs, &sweep.tag, &sweep.others, &sweep.judged(&measure));
    let counted = counted
        .keep(|run| !faults.runs_with_other_answers.contains(&run.id), |_| Reason::OtherAnswer);
    let counted = counted.with_positive_value_or_zero(&measure).require(&measure, &mut notes)?;
    let measure = machines::across_configs(measure, &counted, &mut notes)?;
    let counts_workers =
        counts_workers || sweep.counts_ranks || factors::counts_workers(&sweep.tag.name);
    let is_sum = metric.name.is_none()
        && (measure.is_of_profiles() || measure.display_name() == MeasureName::CpuTime);
    let place = |run: &Run| {
        (run.key.instance.clone(), sweep.others.of(&run.key.config), sweep.value(run).to_bits())
    };
    let (mut estimates, mut censored, mut unknown) = (HashMap::new(), Vec::new(), Vec::new());
    let by_place = counted.iter().copied().into_group_map_by(|run| place(run));
    let bases = by_place.iter().map(|((instance, others, _), runs)| ((instance, others), runs));
    let bases =
        bases.into_grouping_map().min_by(|_, a, b| sweep.value(a[0]).total_cmp(&sweep.value(b[0])));
    let (heeds_load, mut unlike_loads) = (measure.depends_on_machine(&counted), 0);
    for ((instance, others, _), repeats) in &by_place {
        let mut values = estimate_repeats(repeats, &measure);
        let sides = [bases[&(instance, others)].clone(), repeats.clone()];
        let drift = if heeds_load { machines::load_drift(&measure, &sides) } else { 0.0 };
        unlike_loads += usize::from(drift > 0.0);
        // Repeats do not average it away.
        values
            .iter_mut()
            .flatten()
            .for_each(|(_, variance)| *variance += drift * repeats.len() as f64);
        let timeouts = repeats.iter().filter(|run| !run.is_finished()).copied();
        if values.is_some() { &mut censored } else { &mut unknown }.extend(timeouts);
        estimates.extend(repeats.iter().map(|run| run.id).zip(values.unwrap_or_default()));
    }
    notes.push_count(unlike_loads, Note::UnlikeLoads);
    notes.push_count(censored.len(), Note::CensoredRepeats);
    unknown.sort_by_key(|run| &run.key);
    Counted::all(&unknown).finished().noted(&mut notes);
    let points = sweep.runs.iter().map(|run| {
        let (measured, least_variance) = estimates.get(&run.id).copied().unzip();
        let others = sweep.others.of(&run.key.config);
        Point {
            run_id: run.id,
            instance: run.key.instance.clone(),
            other_factors: (!others.is_empty()).then(|| others.to_owned()),
            value: sweep.value(run),
            measured,
            least_variance: least_variance.unwrap_or(0.0),
            measure: measure.display_name(),
            direction: measure.direction(),
            is_directed: measure.is_directed(),
            has_ideal: counts_workers && !is_sum,
            adds_over_workers: counts_workers && is_sum,
        }
    });
    let points = points.collect_vec();
    note_bases(&sweep.tag.name, &points, &mut notes);
    Ok(notes.with(Points { points, faults }))
}

/// Each run's value, and the least variance of its logarithm. The repeats that finished beside timeouts
/// are the lucky ones, so they have no mean unless a censored fit can give one.
fn estimate_repeats(runs: &[&Run], measure: &Measure) -> Option<Vec<(f64, f64)>> {
    let value = |run: &Run| {
        if run.is_finished() { measure.positive_or_zero(run) } else { measure.lower_bound(run) }
    };
    let values: Vec<f64> = runs.iter().map(|run| value(run)).collect::<Option<_>>()?;
    let known = runs.iter().zip(values);
    if runs.iter().all(|run| run.is_finished()) {
        let noise = |(run, value): (&&Run, f64)| {
            (value, measure.sampling_variance(run) + measure.rounding_variance(value))
        };
        return Some(known.map(noise).collect());
    } else if runs.iter().any(|run| run.is_finished() && measure.is_zero(run)) {
        return None;
    }
    let [exact, bounds] = [true, false].map(|is_finished| {
        known
            .clone()
            .filter(|(run, _)| run.is_finished() == is_finished)
            .map(|(_, value)| value.ln())
            .collect_vec()
    });
    let fit = Distribution::fit(&exact, &bounds)?;
    let values =
        known.map(
            |(run, value)| {
                if run.is_finished() { value } else { fit.mean_of_exp_above(value.ln()) }
            },
        );
    Some(values.map(|value| (value, fit.variance_of_mean * runs.len() as f64)).collect())
}

/// Names the series that do not start where the others do.
fn note_bases(tag: &str, points: &[Point], notes: &mut Notes) {
    let least = |points: &[&Point]| points.iter().map(|point| point.value).fold(f64::MAX, f64::min);
    let smallest = least(&points.iter().collect_vec());
    let by_series =
        points.iter().into_group_map_by(|point| (&point.instance, &point.other_factors));
    let (mut later, mut unfinished) = (Vec::new(), Vec::new());
    for ((instance, _), series) in by_series.into_iter().sorted_by_key(|(key, _)| *key) {
        let base = least(&series);
        if !series.iter().any(|point| point.value == base && point.measured.is_some()) {
            unfinished.push(instance.clone());
        } else if base > smallest {
            later.push(instance.clone());
        }
    }
    notes.push_list(later, |instances| Note::LargerBase {
        tag: tag.to_owned(),
        smallest,
        instances,
    });
    notes.push_list(unfinished, |instances| Note::NoBaseTime { tag: tag.to_owned(), instances });
}

/// The change from the smallest value of a tag to the largest.
pub struct Growth {
    pub ends: [f64; 2],
    pub total: Total,
    pub functions: FunctionChanges,
}

/// In each function's CPU time, or in its part of an event.
pub fn growth(selection: &Selection, over: &str, metric: Option<&str>) -> Result<Noted<Growth>> {
    let mut notes = Notes::default();
    let sweep = Sweep::new(selection, over, &mut notes)?;
    let measure = sweep.judged(&clock::for_comparison(selection, &sweep.runs, metric, &mut notes)?);
    let values = sweep.runs.iter().filter(|run| run.is_finished()).map(|run| sweep.value(run));
    let Some(ends) = values.minmax().into_option().filter(|(least, most)| least < most) else {
        bail!(Refusal::TooFewFinishedValues(sweep.tag.name));
    };
    let ends = <[f64; 2]>::from(ends);
    let [first, last] = ends
        .map(|end| sweep.runs.iter().copied().filter(|run| sweep.value(run) == end).collect_vec());
    let names = ends.map(|end| format!("{}={end}", sweep.tag.name));
    let mut comparison = Comparison::new(names, [&first, &last], &measure, &sweep.others);
    comparison.total.broken = broken_pairs(&comparison, USUAL_LIMIT.ln_1p());
    comparison.require_finished_pair()?;
    comparison.note_left_out(&mut notes);
    let functions = function_changes::split(&selection.source, &comparison, &mut notes)?;
    let total = comparison.total;
    if functions.changes.is_empty() {
        bail!(Refusal::NoFunctionsOnBothSides {
            pairs: total.finished_pairs,
            measure: total.measure
        });
    }
    sweep.tag.keep_apart(&sweep.runs, &mut notes);
    notes.pool(first.into_iter().chain(last));
    Ok(notes.with(Growth { ends, total, functions }))
}
