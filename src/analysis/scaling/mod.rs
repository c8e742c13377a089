//! Power laws of each function's time, or of a whole run's metric, against a feature.

mod sizes;

use std::ops::Range;

use anyhow::{Result, anyhow, bail};
use itertools::Itertools;

use super::Analysis;
use super::measure::{Clock, Measure};
use super::ranking::Ranked;
use super::selection::Instance;
use crate::campaign::run::Run;
use crate::stats::estimate::Interval;
use crate::wording::{excerpt, rounded};
pub use sizes::PowerLaw;
use sizes::{COUNTS, MIN_INSTANCES, Sizes};

/// The hottest functions are fitted first, since the others are seldom asked for.
const FIRST_PAGE: usize = 24;
/// A later page holds this many times, which is 32 MB.
const CELLS_PER_PAGE: usize = 4_000_000;

pub struct Fit {
    /// With its mean share. `None` is whole runs.
    pub group: Option<(u32, f64)>,
    pub law: PowerLaw,
}

/// One page of the fits, hottest function first, or `None` after the last.
pub fn fit(
    analysis: &Analysis,
    feature: &str,
    metric: Option<&str>,
    page: usize,
) -> Result<Option<Vec<Fit>>> {
    if metric.is_some() || !analysis.runs.iter().any(Run::is_sampled) {
        return (page == 0)
            .then(|| Ok(vec![fit_whole_runs(analysis, feature, metric)?]))
            .transpose();
    }
    let (cases, ranking) =
        (analysis.cases(analysis.instances()?, Some(feature))?, analysis.ranking()?);
    let sizes =
        Sizes::new(analysis, &cases, feature, &|run| run.is_sampled().then_some(run.weight), true)?;
    if ranking.total_weight.is_none() {
        bail!(
            "the runs are weighed by different metrics, which share no scale\n  fix: select runs of one kind with --config or --where"
        );
    }
    let ranks = |page: usize| -> Range<usize> {
        let start = |page: usize| match page {
            0 => 0,
            _ => FIRST_PAGE + (page - 1) * (CELLS_PER_PAGE / cases.all.len()).max(1),
        };
        start(page)..start(page + 1).min(ranking.groups.len())
    };
    let fits = |page| {
        ranking.groups.get(ranks(page)).map(|own| fit_functions(analysis, &cases.all, &sizes, own))
    };
    if page > 0 {
        return fits(page).transpose();
    }
    let mut pages = (0..).map_while(fits).enumerate();
    let (first, fits) = pages
        .find(|(_, fits)| !fits.as_ref().is_ok_and(Vec::is_empty))
        .ok_or_else(|| too_few("no function appears", &sizes))?;
    let fits = fits?;
    if sizes.finish_below.is_finite() && fits.iter().any(|own| own.law.method == Some(COUNTS)) {
        analysis.note(format!(
            "a fit of counts uses only instances with `{}` below {}, where the first run did not finish",
            sizes.feature,
            rounded(sizes.finish_below.exp())
        ));
    }
    analysis.conclude(sentence(
        analysis,
        &sizes.feature,
        "time",
        &fits[..fits.len().min(FIRST_PAGE)],
    )?);
    Ok(Some(if first == 0 { fits } else { Vec::new() }))
}

fn too_few(what: &str, sizes: &Sizes) -> anyhow::Error {
    anyhow!(
        "{what} on {MIN_INSTANCES} finished instances that differ in `{}`\n  fix: profile more sizes, and load their features",
        sizes.feature
    )
}

fn fit_functions(
    analysis: &Analysis,
    cases: &[Instance],
    sizes: &Sizes,
    ranked: &[Ranked],
) -> Result<Vec<Fit>> {
    let mut weights = vec![Vec::with_capacity(cases.len()); ranked.len()];
    analysis.map_instances(cases, |_, profile| {
        for (own, weights) in ranked.iter().zip(&mut weights) {
            weights.push(profile.known(own.group).map_or(f64::NAN, |(_, weight)| weight));
        }
    })?;
    let fit = |(own, weights): (&Ranked, &Vec<f64>)| {
        Some(Fit { group: Some((own.group, own.mean_share)), law: sizes.fit(weights)? })
    };
    Ok(ranked.iter().zip(&weights).filter_map(fit).collect())
}

fn fit_whole_runs(analysis: &Analysis, feature: &str, metric: Option<&str>) -> Result<Fit> {
    let mut runs = analysis.runs.iter().collect_vec();
    let measure = Measure::choose(analysis, &runs, metric, Clock::Elapsed)?;
    // What an unfinished run had reached is a lower bound only of a metric that adds.
    let value = |run: &Run| {
        measure.of(run).filter(|own| *own > 0.0 && (run.is_finished() || measure.adds()))
    };
    let finished = runs.iter().copied().filter(|run| run.is_finished() || value(run).is_none());
    measure.check_any(analysis, &finished.collect_vec(), |own| own > 0.0)?;
    runs.retain(|run| value(run).is_some());
    analysis.note_pooled_configs(runs.iter().copied());
    let instances = Instance::of(runs.into_iter());
    let cases = analysis.cases(&instances, Some(feature))?;
    let sizes = Sizes::new(analysis, &cases, feature, &value, false)?;
    let means =
        cases.all.iter().map(|case| measure.combined(analysis, &[&case.iter().collect_vec()]));
    let law = sizes.fit(&means.collect::<Result<Vec<_>>>()?);
    let fit =
        [Fit { group: None, law: law.ok_or_else(|| too_few("the metric is not known", &sizes))? }];
    analysis.conclude(sentence(analysis, &sizes.feature, &measure.words(), &fit)?);
    let [fit] = fit;
    Ok(fit)
}

fn sentence(analysis: &Analysis, feature: &str, metric: &str, fits: &[Fit]) -> Result<String> {
    let growing = fits.iter().filter(|own| own.law.exponent.low > 0.0);
    let steepest = growing.max_by(|a, b| a.law.exponent.low.total_cmp(&b.law.exponent.low));
    let Fit { group, law } = steepest.unwrap_or(&fits[0]);
    let name = group
        .map_or(Ok("whole runs".into()), |own| analysis.name(own.0).map(|own| excerpt(&own)))?;
    let Interval { value, low, high } = law.exponent;
    let doubt = match law.r_squared {
        ..0.5 => format!("; that explains only {:.0}% of its variation", 100.0 * law.r_squared),
        _ => String::new(),
    };
    let power = format!("as `{feature}` to the power {value:.2} ({low:.2} to {high:.2})");
    Ok(match (steepest, fits.len()) {
        (Some(_), 1) => format!("The {metric} of {name} grows {power}{doubt}."),
        (Some(_), fitted) => format!(
            "The {metric} of {name} grows {power}, which is the steepest growth shown among the {fitted} hottest functions fitted{doubt}."
        ),
        (None, _) if high < 0.0 => format!(
            "Nothing is shown to grow with `{feature}`, and the {metric} of {name} falls {power}{doubt}."
        ),
        (None, _) => format!(
            "Nothing is shown to grow with `{feature}`: the exponent of {name} is from {low:.2} to {high:.2}; more instances of one kind, over a wider range, would narrow that."
        ),
    })
}
