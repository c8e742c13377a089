//! What a power law is fitted against, and the fit of one function or metric.

use std::collections::HashSet;

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::analysis::Analysis;
use crate::analysis::features::Cases;
use crate::analysis::sampling::Sightings;
use crate::analysis::selection::{Instance, check_enough};
use crate::answer::Cell;
use crate::campaign::run::Run;
use crate::input::number::finite;
use crate::stats::censored::{self, Point};
use crate::stats::counts::{self, Count};
use crate::stats::describe::{dot, mean, median};
use crate::stats::estimate::Interval;
use crate::stats::moments::Moments;
use crate::wording::{count, list};

pub const MIN_INSTANCES: usize = 4;
/// The method for a function with few samples.
pub const COUNTS: &str = "counts";

/// time = constant * feature ^ exponent
pub struct PowerLaw {
    pub n: usize,
    pub exponent: Interval,
    pub r_squared: f64,
    /// Unless it is plain least squares.
    pub method: Option<&'static str>,
}

/// One case, as far as it is the same for all functions.
struct Size {
    /// NaN where it is not positive.
    log: f64,
    is_finished: bool,
    /// The samples of all its runs, per unit of one run's weight.
    exposure: f64,
    runs: f64,
}

pub struct Sizes {
    pub feature: String,
    of_cases: Vec<Size>,
    /// If a tag splits several instances: the number of cases of each.
    cases_of_instances: Option<Vec<usize>>,
    /// From this logarithm on only the quicker runs finished, and from that one only they left a value.
    pub finish_below: f64,
    are_seen_below: f64,
}

impl Sizes {
    /// `total` gives a run's weight or metric, and `is_sampled` whether that is a count of samples.
    pub fn new(
        analysis: &Analysis,
        cases: &Cases<'_>,
        feature: &str,
        total: &dyn Fn(&Run) -> Option<f64>,
        is_sampled: bool,
    ) -> Result<Self> {
        let instances = check_enough(&cases.all, MIN_INSTANCES, "a power law")?;
        let feature = analysis.feature(instances, feature)?;
        let (name, Some(numbers)) = (feature.name.clone(), feature.numbers()) else {
            let values = feature.values.iter().filter(|own| **own != Cell::Null).unique();
            bail!(
                "`{}` is not a number: it is {}\n  fix: for categories, ask `by-feature` or `correlate`",
                feature.name,
                list(values, 10)
            );
        };
        let mean_total =
            |instance: &Instance| mean(&instance.iter().filter_map(total).collect_vec());
        let size = |(instance, number): (&Instance, Option<f64>)| Size {
            log: number.filter(|own| *own > 0.0).map_or(f64::NAN, f64::ln),
            is_finished: instance.iter().all(Run::is_finished),
            exposure: match is_sampled {
                true => instance.iter().map(|run| run.samples).sum::<f64>() / mean_total(instance),
                false => f64::INFINITY,
            },
            runs: instance.len() as f64,
        };
        let sizes = instances.iter().zip(numbers).map(size).collect_vec();
        if let unusable @ 1.. = sizes.iter().filter(|size| size.log.is_nan()).count() {
            analysis.note(format!(
                "left out for lack of a positive `{name}`: {}",
                count(unusable, "instance")
            ));
        }
        if let unfinished @ 1.. =
            sizes.iter().filter(|size| !size.is_finished && !size.log.is_nan()).count()
        {
            analysis.note(format!(
                "unfinished, so that their times count as lower bounds: {}",
                count(unfinished, "instance")
            ));
        }
        let (feature, unlimited) = (name, f64::INFINITY);
        if cases.is_split {
            let counts =
                instances.chunk_by(|a, b| a.name() == b.name()).map(<[_]>::len).collect_vec();
            let cases_of_instances = Some(counts).filter(|own| own.len() > 1);
            return Ok(Self {
                feature,
                of_cases: sizes,
                cases_of_instances,
                finish_below: unlimited,
                are_seen_below: unlimited,
            });
        }
        // A run that crashed early says nothing of which others could finish.
        let all = || instances.iter().map(mean_total).zip(&sizes);
        let usual =
            median(&mut all().filter(|own| own.1.is_finished).map(|own| own.0).collect_vec());
        let stopped = all().filter(|(total, size)| !size.is_finished && *total >= usual);
        let finish_below = stopped.map(|own| own.1.log).fold(unlimited, f64::min);
        let are_seen_below = smallest_unseen(analysis, &feature, &sizes, total)?;
        Ok(Self {
            feature,
            of_cases: sizes,
            cases_of_instances: None,
            finish_below,
            are_seen_below,
        })
    }

    /// `weights` are the mean weights on the cases, NaN where unknown.
    pub fn fit(&self, weights: &[f64]) -> Option<PowerLaw> {
        let Some(counts) = &self.cases_of_instances else {
            return self.fit_cases(&self.of_cases, weights);
        };
        // Instances differ in their constants, and one instance's cases are no independent evidence.
        let ranges =
            counts.iter().scan(0, |end, count| Some(std::mem::replace(end, *end + count)..*end));
        let own = |range: std::ops::Range<usize>| {
            let (sizes, weights) = (&self.of_cases[range.clone()], &weights[range]);
            let fitted =
                self.fit_cases(sizes, weights).map(|own| (own.exponent.value, own.r_squared));
            fitted.or_else(|| slope_of_few(sizes, weights))
        };
        let (slopes, fits): (Vec<f64>, Vec<f64>) = ranges.filter_map(own).unzip();
        let exponent = slopes.iter().copied().collect::<Moments>().mean().interval();
        (slopes.len() > 1).then(|| PowerLaw {
            n: slopes.len(),
            exponent,
            r_squared: mean(&fits),
            method: Some("per instance"),
        })
    }

    fn fit_cases(&self, sizes: &[Size], weights: &[f64]) -> Option<PowerLaw> {
        let known = sizes.iter().zip(weights);
        let known =
            known.filter(|(size, weight)| size.log < self.are_seen_below && !weight.is_nan());
        let (seen, mut sightings) =
            (known.clone().filter(|own| *own.1 > 0.0), Sightings::default());
        seen.clone().for_each(|(size, weight)| sightings.add(weight * size.exposure / size.runs));
        let law =
            |n, exponent, r_squared, method| Some(PowerLaw { n, exponent, r_squared, method });
        if sightings.is_thin() {
            let usable = known.filter(|(size, _)| size.is_finished && size.log < self.finish_below);
            let point = |(size, weight): (&Size, &f64)| Count {
                x: size.log,
                count: weight * size.exposure,
                exposure: size.exposure,
            };
            let points = usable.map(point).collect_vec();
            let has_enough = points.iter().filter(|own| own.count > 0.0).count() >= MIN_INSTANCES;
            let fit = has_enough.then(|| counts::fit(&points))??;
            return law(points.len(), fit.slope.interval(), fit.r_squared, Some(COUNTS));
        }
        let point = |(size, weight): (&Size, &f64)| Point {
            x: size.log,
            y: weight.ln(),
            is_bound: !size.is_finished,
        };
        let points = seen.map(point).collect_vec();
        let exact: Moments =
            points.iter().filter(|own| !own.is_bound).map(|own| (own.x, own.y)).collect();
        let slope = (exact.n >= MIN_INSTANCES).then(|| censored::slope(&points))??;
        let method = (exact.n < points.len()).then_some("censored");
        law(points.len(), slope.interval(), exact.r_squared(), method)
    }
}

/// The slope through a few finished cases with samples enough. Its fit is unknown.
fn slope_of_few(sizes: &[Size], weights: &[f64]) -> Option<(f64, f64)> {
    let usable = sizes
        .iter()
        .zip(weights)
        .filter(|(size, weight)| size.is_finished && (size.log + *weight).is_finite());
    let mut sightings = Sightings::default();
    usable.clone().for_each(|(size, weight)| sightings.add(weight * size.exposure / size.runs));
    let (x, y): (Vec<f64>, Vec<f64>) = usable.map(|(size, weight)| (size.log, weight.ln())).unzip();
    let x = x.iter().map(|own| own - mean(&x)).collect_vec();
    Some((dot(&x, &y) / dot(&x, &x), f64::NAN))
        .filter(|own| own.0.is_finite() && !sightings.is_thin())
}

/// The logarithm of the smallest size at which a run timed out without a value. Past it only the
/// quicker runs are seen, which would flatten the slopes.
fn smallest_unseen(
    analysis: &Analysis,
    feature: &str,
    sizes: &[Size],
    total: &dyn Fn(&Run) -> Option<f64>,
) -> Result<f64> {
    let is_late = |run: &&Run| run.status.contains("time") || run.status == "deadline";
    let unseen =
        analysis.runs.iter().filter(is_late).filter(|run| total(run).is_none()).collect_vec();
    let is_narrowed = !analysis.has_every_run && analysis.runs.iter().all(Run::is_finished);
    if is_narrowed {
        let configs: HashSet<&String> = analysis.runs.iter().map(|run| &run.key.config).collect();
        let stored = analysis.snapshot.runs()?;
        if let left_out @ 1.. =
            stored.iter().filter(is_late).filter(|run| configs.contains(&run.key.config)).count()
        {
            analysis.note(format!(
                "--where leaves out {} that timed out; if they are of these instances' kind, that flattens the slopes",
                count(left_out, "run")
            ));
        }
    }
    if unseen.is_empty() {
        return Ok(f64::INFINITY);
    }
    let axis = analysis.axis(feature)?;
    let of_unseen = unseen.iter().filter_map(|run| finite(axis.text(run)?));
    let Some(smallest) = of_unseen.filter(|own| *own > 0.0).reduce(f64::min) else {
        return Ok(f64::INFINITY);
    };
    let has_enough = sizes.iter().filter(|size| size.log < smallest.ln()).count() >= MIN_INSTANCES;
    analysis.note(format!(
        "runs time out without a profile from `{feature}` = {} on, {}",
        Cell::narrowest(smallest),
        if has_enough {
            "so the fits use only smaller instances"
        } else {
            "which flattens the slopes"
        }
    ));
    Ok(if has_enough { smallest.ln() } else { f64::INFINITY })
}
