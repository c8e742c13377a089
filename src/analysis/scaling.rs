//! Power laws of each function's time in a feature.

use std::collections::HashSet;
use std::ops::Range;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::Analysis;
use super::ranking::Ranked;
use super::sampling::Sightings;
use super::selection::Instance;
use crate::answer::Cell;
use crate::campaign::run::Run;
use crate::stats::censored::{self, Point};
use crate::stats::counts::{self, Count};
use crate::stats::describe::median;
use crate::stats::estimate::Interval;
use crate::stats::moments::Moments;
use crate::wording::{count, excerpt, rounded};

const MIN_INSTANCES: usize = 4;
/// The method for a function with few samples.
const COUNTS: &str = "counts";
/// The hottest functions are fitted first, since the others are seldom asked for.
const FIRST_PAGE: usize = 24;
/// A later page holds this many times, which is 32 MB.
const CELLS_PER_PAGE: usize = 4_000_000;

/// time = constant * feature ^ exponent, for one group.
pub struct PowerLaw {
    pub group: u32,
    pub mean_share: f64,
    pub n: usize,
    pub exponent: Interval,
    pub r_squared: f64,
    /// Unless it is plain least squares.
    pub method: Option<&'static str>,
}

/// One instance, as far as it is the same for all functions.
struct Size {
    /// NaN where it is not positive.
    log: f64,
    is_finished: bool,
    /// The samples of all its runs, per unit of one run's weight.
    exposure: f64,
    runs: f64,
}

struct Sizes {
    feature: String,
    of_instances: Vec<Size>,
    /// From this logarithm on only the quicker runs finished, and from that one only they left a profile.
    finish_below: f64,
    are_profiled_below: f64,
}

fn mean_weight(instance: &Instance) -> f64 {
    instance.iter().map(|run| run.weight).sum::<f64>() / instance.len() as f64
}

impl Sizes {
    fn new(analysis: &Analysis, feature: &str) -> Result<Self> {
        let instances = analysis.at_least(MIN_INSTANCES, "a power law")?;
        let feature = analysis.feature(feature)?;
        let (name, Some(numbers)) = (feature.name.clone(), feature.numbers()) else {
            bail!(
                "`{}` is not a number\n  fix: for categories, ask `by-feature` or `correlate`",
                feature.name
            );
        };
        let size = |(instance, number): (&Instance, Option<f64>)| Size {
            log: number.filter(|own| *own > 0.0).map_or(f64::NAN, f64::ln),
            is_finished: instance.iter().all(Run::is_finished),
            exposure: instance.iter().map(|run| run.samples).sum::<f64>() / mean_weight(instance),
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
        // A run that crashed early says nothing of which others could finish.
        let all = || instances.iter().zip(&sizes);
        let usual = median(
            &mut all().filter(|own| own.1.is_finished).map(|own| mean_weight(own.0)).collect_vec(),
        );
        let stopped =
            all().filter(|(instance, size)| !size.is_finished && mean_weight(instance) >= usual);
        let finish_below = stopped.map(|own| own.1.log).fold(f64::INFINITY, f64::min);
        let are_profiled_below = smallest_unseen(analysis, &name, &sizes)?;
        Ok(Self { feature: name, of_instances: sizes, finish_below, are_profiled_below })
    }

    /// `weights` are the function's mean weights on the instances, NaN where unknown.
    fn fit(&self, ranked: &Ranked, weights: &[f64]) -> Option<PowerLaw> {
        let known = self.of_instances.iter().zip(weights);
        let known =
            known.filter(|(size, weight)| size.log < self.are_profiled_below && !weight.is_nan());
        let (seen, mut sightings) =
            (known.clone().filter(|own| *own.1 > 0.0), Sightings::default());
        seen.clone().for_each(|(size, weight)| sightings.add(weight * size.exposure / size.runs));
        let law = |n, exponent, r_squared, method| {
            let Ranked { group, mean_share, .. } = *ranked;
            Some(PowerLaw { group, mean_share, n, exponent, r_squared, method })
        };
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

    fn fit_all(&self, analysis: &Analysis, ranked: &[Ranked]) -> Result<Vec<PowerLaw>> {
        let mut weights = vec![Vec::with_capacity(self.of_instances.len()); ranked.len()];
        analysis.each_instance(|_, profile| {
            for (own, weights) in ranked.iter().zip(&mut weights) {
                weights.push(profile.known(own.group).map_or(f64::NAN, |(_, weight)| weight));
            }
        })?;
        Ok(ranked
            .iter()
            .zip(&weights)
            .filter_map(|(own, weights)| self.fit(own, weights))
            .collect())
    }
}

/// The logarithm of the smallest size at which a run timed out without a profile. Past it only the
/// quicker runs are seen, which would flatten the slopes.
fn smallest_unseen(analysis: &Analysis, feature: &str, sizes: &[Size]) -> Result<f64> {
    let is_late = |run: &&Run| run.status.contains("time") || run.status == "deadline";
    let unseen = analysis.runs.iter().filter(is_late).filter(|run| !run.is_sampled());
    let unseen: HashSet<&String> = unseen.map(|run| &run.key.instance).collect();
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
    let values = analysis.snapshot.features(Some(feature))?;
    let of_unseen =
        values.iter().filter(|own| unseen.contains(&own.0)).filter_map(|own| own.2.number());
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

/// One page of the fits, hottest function first, or `None` after the last.
pub fn fit(analysis: &Analysis, feature: &str, page: usize) -> Result<Option<Vec<PowerLaw>>> {
    let (sizes, ranking) = (Sizes::new(analysis, feature)?, analysis.ranking()?);
    if ranking.total_weight.is_none() {
        bail!(
            "the runs are weighed by different metrics, which share no scale\n  fix: select runs of one kind with --config or --where"
        );
    }
    let ranks = |page: usize| -> Range<usize> {
        let start = |page: usize| match page {
            0 => 0,
            _ => FIRST_PAGE + (page - 1) * (CELLS_PER_PAGE / ranking.instances).max(1),
        };
        start(page)..start(page + 1).min(ranking.groups.len())
    };
    let fits = |page| ranking.groups.get(ranks(page)).map(|own| sizes.fit_all(analysis, own));
    if page > 0 {
        return fits(page).transpose();
    }
    let mut pages = (0..).map_while(fits).enumerate();
    let Some((first, laws)) = pages.find(|(_, laws)| !laws.as_ref().is_ok_and(Vec::is_empty))
    else {
        bail!(
            "no function appears on {MIN_INSTANCES} finished instances that differ in `{}`\n  fix: profile more sizes, and load their features",
            sizes.feature
        );
    };
    let laws = laws?;
    if sizes.finish_below.is_finite() && laws.iter().any(|law| law.method == Some(COUNTS)) {
        analysis.note(format!(
            "a fit of counts uses only instances with `{}` below {}, where the first run did not finish",
            sizes.feature,
            rounded(sizes.finish_below.exp())
        ));
    }
    analysis.conclude(sentence(analysis, &sizes.feature, &laws[..laws.len().min(FIRST_PAGE)])?);
    Ok(Some(if first == 0 { laws } else { Vec::new() }))
}

fn sentence(analysis: &Analysis, feature: &str, laws: &[PowerLaw]) -> Result<String> {
    let growing = laws.iter().filter(|law| law.exponent.low > 0.0);
    let steepest = growing.max_by(|a, b| a.exponent.low.total_cmp(&b.exponent.low));
    let law = steepest.unwrap_or(&laws[0]);
    let (name, Interval { value, low, high }) = (excerpt(&analysis.name(law.group)?), law.exponent);
    if steepest.is_none() {
        return Ok(format!(
            "No hot function's time is shown to grow with `{feature}`: the exponent of {name} is from {low:.2} to {high:.2}; more instances of one kind, over a wider range, would narrow that."
        ));
    }
    let among = match laws.len() {
        1 => String::new(),
        fitted => format!(
            ", which is the steepest growth shown among the {fitted} hottest functions fitted"
        ),
    };
    let doubt = match law.r_squared {
        ..0.5 => format!("; that explains only {:.0}% of its variation", 100.0 * law.r_squared),
        _ => String::new(),
    };
    Ok(format!(
        "The time of {name} grows as `{feature}` to the power {value:.2} ({low:.2} to {high:.2}){among}{doubt}."
    ))
}
