//! The runs along one numeric tag, with the instance and the other factors held still.

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::analysis::Analysis;
use crate::analysis::axes::Axis;
use crate::analysis::compare::functions::{self, FunctionChange};
use crate::analysis::compare::sides::{OtherFactors, other_factors};
use crate::analysis::compare::{Comparison, sentence};
use crate::analysis::measure::{Clock, Measure};
use crate::campaign::run::Run;
use crate::input::number::finite;
use crate::wording::{count, list};

pub struct Point<'a> {
    pub run: &'a Run,
    /// The other factors, as a config.
    pub others: String,
    pub value: f64,
    /// Unless the run did not finish with a positive one.
    pub measured: Option<f64>,
    /// Of the logarithm of `measured`, from sampling and rounding.
    pub least_variance: f64,
}

struct Series<'a> {
    tag: Axis,
    runs: Vec<&'a Run>,
    others: OtherFactors,
}

impl<'a> Series<'a> {
    fn new(analysis: &'a Analysis, over: &str) -> Result<Self> {
        let tag = analysis.tag(over)?;
        tag.check_positive(analysis)?;
        let mut runs = tag.runs(analysis);
        runs.retain(|run| !run.is_pending());
        let values = runs.iter().filter_map(|run| tag.text(run)).unique().collect_vec();
        if values.len() < 2 {
            bail!(
                "a speedup needs 2 values of `{}`, and the selection has only {}\n  fix: load more, or widen --config and --where",
                tag.name,
                values.first().unwrap_or(&"runs that have yet to end")
            );
        }
        Ok(Self { others: other_factors(&runs, &tag)?, tag, runs })
    }

    fn value(&self, run: &Run) -> f64 {
        self.tag.text(run).and_then(finite).unwrap_or(f64::NAN)
    }
}

/// Each run that has the tag `over`, and what is measured.
pub fn points<'a>(
    analysis: &'a Analysis,
    over: &str,
    metric: Option<&str>,
    better: Option<&str>,
) -> Result<(Vec<Point<'a>>, Measure)> {
    let series = Series::new(analysis, over)?;
    let measure =
        Measure::choose(analysis, &series.runs, metric, Clock::Elapsed)?.directed(analysis, better);
    let point = |&run: &&'a Run| {
        let measured = measure.of_finished(run).filter(|own| *own > 0.0);
        let rounding = measured.map_or(0.0, |own| measure.rounding_variance(own));
        Point {
            run,
            others: series.others.of(run).to_owned(),
            value: series.value(run),
            measured,
            least_variance: measure.sampling_variance(run) + rounding,
        }
    };
    let points = series.runs.iter().map(point).collect_vec();
    measure.check_any(analysis, &series.runs, |own| own > 0.0)?;
    if metric.is_none() && measure.is_of_profiles() {
        analysis.note(format!(
            "not every run has elapsed time, so this is {}, which adds up over threads; load a summary or `perf stat`, or name a time with --metric",
            measure.words()
        ));
    }
    note_bases(analysis, &series.tag.name, &points);
    Ok((points, measure))
}

/// Names the series that do not start where the others do.
fn note_bases(analysis: &Analysis, tag: &str, points: &[Point<'_>]) {
    let smallest =
        |points: &[&Point<'_>]| points.iter().map(|own| own.value).fold(f64::MAX, f64::min);
    let overall = smallest(&points.iter().collect_vec());
    let by_series = points.iter().into_group_map_by(|own| (&own.run.key.instance, &own.others));
    let (mut later, mut unfinished) = (Vec::new(), Vec::new());
    for ((instance, _), own) in by_series.iter().sorted_by_key(|own| own.0) {
        let base = smallest(own);
        if !own.iter().any(|own| own.value == base && own.measured.is_some()) {
            unfinished.push(instance);
        } else if base > overall {
            later.push(instance);
        }
    }
    for (instances, what) in [
        (later, format!("not run with {tag}={overall}, so set against a larger `base`")),
        (
            unfinished,
            format!(
                "no speedup for lack of a time at the smallest `{tag}`, which --where can leave out"
            ),
        ),
    ] {
        if !instances.is_empty() {
            analysis.note(format!("{what}: {}", list(instances.iter().dedup(), 10)));
        }
    }
}

/// How each function's CPU time, or its part of an event, changes from the smallest value of `over`
/// to the largest, which is given too.
pub fn growth(
    analysis: &Analysis,
    over: &str,
    metric: Option<&str>,
) -> Result<(Vec<FunctionChange>, [f64; 2], usize)> {
    let series = Series::new(analysis, over)?;
    let measure = Measure::choose(analysis, &series.runs, metric, Clock::Cpu)?;
    let finished = series.runs.iter().filter(|run| run.is_finished());
    let ends = finished.map(|run| series.value(run)).minmax().into_option();
    let Some(ends) = ends.filter(|(least, most)| least < most).map(<[f64; 2]>::from) else {
        bail!(
            "runs finished at fewer than 2 values of `{}`\n  fix: `hotspotdb status` shows their statuses",
            series.tag.name
        );
    };
    let runs = ends.map(|end| {
        series.runs.iter().copied().filter(|run| series.value(run) == end).collect_vec()
    });
    let names = ends.map(|end| format!("{}={end}", series.tag.name));
    let comparison =
        Comparison::new(names, runs.each_ref().map(Vec::as_slice), &measure, &series.others);
    comparison.check_paired()?;
    comparison.note_left_out(analysis);
    let changes = functions::explain(analysis, &comparison)?;
    if changes.is_empty() {
        bail!(
            "none of {} has {} per function on both sides\n  fix: load a profile of each run, and name an event or nothing with --metric",
            count(comparison.n, "pair"),
            measure.words()
        );
    }
    analysis.keep_apart(&series.tag.name);
    analysis.note_pooled_configs(runs.iter().flatten().copied());
    let culprit = sentence::culprit(analysis, &comparison, &changes)?;
    analysis.conclude(comparison.growth(culprit.as_deref()));
    Ok((changes, ends, comparison.n))
}
