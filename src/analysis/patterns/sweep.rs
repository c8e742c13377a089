//! The runs along one numeric tag, with the instance and the other factors held still.

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::analysis::decisions::comparison::Comparison;
use crate::analysis::decisions::function_changes::{self, FunctionChanges};
use crate::analysis::decisions::sides::{OtherFactors, other_factors};
use crate::analysis::notes::{Note, Noted, Notes};
use crate::analysis::refusal::Refusal;
use crate::analysis::selection::axes::{self, Axis};
use crate::analysis::selection::clock::{self, MetricRequest};
use crate::analysis::selection::{Selection, rules};
use crate::analysis::terms::MeasureName;
use crate::analysis::total::Total;
use crate::campaign::run::Run;

struct Sweep<'r> {
    tag: Axis,
    runs: Vec<&'r Run>,
    others: OtherFactors,
}

impl<'r> Sweep<'r> {
    fn new(selection: &'r Selection, over: &str, notes: &mut Notes) -> Result<Self> {
        let tag = axes::tag(selection, over)?;
        tag.require_positive(selection)?;
        let runs = rules::ended(&rules::tagged(&selection.all_runs(), &tag, notes)).runs;
        if runs.iter().map(|run| tag.text(run)).all_equal() {
            let only = runs.first().and_then(|run| tag.text(run)).map(str::to_owned);
            bail!(Refusal::TooFewValues { tag: tag.name, only });
        }
        Ok(Self { others: other_factors(&runs, &tag)?, tag, runs })
    }

    fn value(&self, run: &Run) -> f64 {
        self.tag.number(run).unwrap_or(f64::NAN)
    }
}

pub struct Point {
    pub run_id: i64,
    pub instance: String,
    /// As a config.
    pub other_factors: Option<String>,
    pub value: f64,
    /// `None` unless the run finished with a positive value.
    pub measured: Option<f64>,
    /// Of the logarithm of `measured`, from sampling and rounding.
    pub least_variance: f64,
    pub measure: MeasureName,
    pub direction: f64,
}

/// One for each run that has the tag `over`.
pub fn points(
    selection: &Selection,
    over: &str,
    metric: MetricRequest,
) -> Result<Noted<Vec<Point>>> {
    let mut notes = Notes::default();
    let sweep = Sweep::new(selection, over, &mut notes)?;
    let measure =
        clock::for_whole_runs(selection, &sweep.runs, metric.name.as_deref(), &mut notes)?;
    let measure = measure.directed(metric.better.as_deref(), &mut notes);
    let counted = rules::positive(&sweep.runs, &measure).require(&measure, &mut notes)?;
    let mut counted = counted.into_iter().peekable();
    let points = sweep.runs.iter().map(|run| {
        let measured = counted.next_if(|next| next.id == run.id).and_then(|run| measure.of(run));
        let rounding = measured.map_or(0.0, |value| measure.rounding_variance(value));
        let others = sweep.others.of(&run.key.config);
        Point {
            run_id: run.id,
            instance: run.key.instance.clone(),
            other_factors: (!others.is_empty()).then(|| others.to_owned()),
            value: sweep.value(run),
            measured,
            least_variance: measure.sampling_variance(run) + rounding,
            measure: measure.display_name(),
            direction: measure.direction(),
        }
    });
    let points = points.collect_vec();
    notes.push_if(
        metric.name.is_none() && measure.is_of_profiles(),
        Note::SpeedupInCpuTime(measure.display_name()),
    );
    note_bases(&sweep.tag.name, &points, &mut notes);
    Ok(notes.with(points))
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
    let measure = clock::for_comparison(selection, &sweep.runs, metric, &mut notes)?;
    let values = rules::finished(&sweep.runs).runs.into_iter().map(|run| sweep.value(run));
    let Some(ends) = values.minmax().into_option().filter(|(least, most)| least < most) else {
        bail!(Refusal::TooFewFinishedValues(sweep.tag.name));
    };
    let ends = <[f64; 2]>::from(ends);
    let [first, last] = ends
        .map(|end| sweep.runs.iter().copied().filter(|run| sweep.value(run) == end).collect_vec());
    let names = ends.map(|end| format!("{}={end}", sweep.tag.name));
    let comparison = Comparison::new(names, [&first, &last], &measure, &sweep.others);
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
    notes.keep_apart(&sweep.tag.name);
    notes.pool(first.into_iter().chain(last));
    Ok(notes.with(Growth { ends, total, functions }))
}
