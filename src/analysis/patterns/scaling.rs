//! Power laws of each function's time, or of a whole run's metric, against a feature.

use std::collections::HashSet;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::power_law::{MIN_INSTANCES, Size, Sizes};
pub use super::power_law::{Method, PowerLaw};
use crate::analysis::notes::{Note, Noted, Notes, strings};
use crate::analysis::refusal::{Purpose, Refusal};
use crate::analysis::selection::features::{self, Cases};
use crate::analysis::selection::instances::{Instance, Instances, require_at_least};
use crate::analysis::selection::{Selection, axes, clock, rules};
use crate::analysis::shares::ranking::{Ranked, Ranking};
use crate::analysis::shares::usage::{InstanceProfile, map_instances};
use crate::analysis::source::Source;
use crate::analysis::sparse::SparseMap;
use crate::analysis::terms::MeasureName;
use crate::campaign::run::Run;
use crate::stats::describe::{mean, median};

/// The hottest functions are fitted first, since the others are seldom asked for.
const FIRST_PAGE: usize = 24;
/// A later page holds this many times, which is 32 MB.
const CELLS_PER_PAGE: usize = 4_000_000;

#[derive(Clone)]
pub struct Fit {
    /// `None` is whole runs.
    pub ranked: Option<Ranked>,
    pub law: PowerLaw,
}

/// The fits in pages, hottest function first. Only the first page is computed at once.
pub struct Scaling {
    pub conclusion: Conclusion,
    first_page: Vec<Fit>,
    later_pages: Vec<Vec<Ranked>>,
    cases: Instances,
    sizes: Sizes,
}

pub struct Conclusion {
    pub feature: String,
    /// `None` is the time of functions.
    pub measure: Option<MeasureName>,
    /// The steepest law that is shown to grow, or else the first, and the name of its function.
    pub law: PowerLaw,
    pub function: Option<String>,
    pub grows: bool,
    /// How many fits it was chosen from.
    pub fits: usize,
}

impl Scaling {
    /// `None` after the last page.
    pub fn page(&self, source: &Source, number: usize) -> Result<Option<Vec<Fit>>> {
        let Some(later) = number.checked_sub(1) else { return Ok(Some(self.first_page.clone())) };
        let fit = |page: &Vec<Ranked>| fit_page(source, &self.cases, &self.sizes, page, |_| {});
        self.later_pages.get(later).map(fit).transpose()
    }
}

pub fn of_functions(
    selection: &Selection,
    ranking: &Ranking,
    feature: &str,
) -> Result<Noted<Scaling>> {
    let (source, mut notes) = (&selection.source, Notes::default());
    let cases = features::cases(selection, &ranking.instances, feature, &mut notes)?;
    let weight = |run: &Run| run.is_sampled().then_some(run.weight);
    let (feature, sizes) = read_sizes(selection, &cases, feature, &weight, true, &mut notes)?;
    if ranking.total_weight.is_none() {
        bail!(Refusal::NoCommonScale);
    }
    let (hottest, others) = ranking.groups.split_at(FIRST_PAGE.min(ranking.groups.len()));
    // Each page is a pass over all runs, so the first pass finds the functions that are too rare to fit.
    let mut cases_with_weight = SparseMap::<usize>::default();
    let mut first_page = fit_page(source, &cases.all, &sizes, hottest, |profile| {
        profile.usage.iter().for_each(|(group, _)| *cases_with_weight.entry(group) += 1);
    })?;
    let may_fit = |ranked: &&Ranked| cases_with_weight.get(ranked.group) >= Some(&MIN_INSTANCES);
    let pages = others.chunks((CELLS_PER_PAGE / cases.all.len()).max(1));
    let mut pages = pages
        .map(|page| page.iter().filter(may_fit).copied().collect_vec())
        .filter(|page| !page.is_empty());
    while first_page.is_empty() {
        let Some(page) = pages.next() else {
            bail!(Refusal::TooFewSizes { feature, needed: MIN_INSTANCES, is_of_functions: true });
        };
        first_page = fit_page(source, &cases.all, &sizes, &page, |_| {})?;
    }
    if sizes.all_finish_below.is_finite()
        && first_page.iter().any(|fit| fit.law.method == Method::Counts)
    {
        notes.push(Note::CountFitsCut {
            feature: feature.clone(),
            below: sizes.all_finish_below.exp(),
        });
    }
    let conclusion =
        conclude(source, feature, None, &first_page[..first_page.len().min(FIRST_PAGE)])?;
    Ok(notes.with(Scaling {
        conclusion,
        first_page,
        later_pages: pages.collect(),
        cases: cases.all,
        sizes,
    }))
}

/// It shows each case's profile to `inspect`.
fn fit_page(
    source: &Source,
    cases: &[Instance],
    sizes: &Sizes,
    page: &[Ranked],
    mut inspect: impl FnMut(&InstanceProfile),
) -> Result<Vec<Fit>> {
    let mut weights = page.iter().map(|_| Vec::with_capacity(cases.len())).collect_vec();
    map_instances(source, cases, |_, profile| {
        inspect(profile);
        for (ranked, weights) in page.iter().zip(&mut weights) {
            weights.push(profile.known_weight(ranked.group));
        }
    })?;
    let fits = page.iter().zip(&weights);
    Ok(fits
        .filter_map(|(&ranked, weights)| {
            Some(Fit { ranked: Some(ranked), law: sizes.fit(weights)? })
        })
        .collect())
}

pub fn of_whole_runs(
    selection: &Selection,
    feature: &str,
    metric: Option<&str>,
) -> Result<Noted<Scaling>> {
    let (runs, source, mut notes) = (selection.all_runs(), &selection.source, Notes::default());
    let measure = clock::for_whole_runs(selection, &runs, metric, &mut notes)?;
    let runs = rules::positive_or_bounded(&runs, &measure).require(&measure, &mut notes)?;
    notes.pool(runs.iter().copied());
    let cases = features::cases(selection, &Instance::group(&runs), feature, &mut notes)?;
    let counted: HashSet<i64> = runs.iter().map(|run| run.id).collect();
    let value = |run: &Run| measure.of(run).filter(|_| counted.contains(&run.id));
    let (feature, sizes) = read_sizes(selection, &cases, feature, &value, false, &mut notes)?;
    let means =
        cases.all.iter().map(|case| measure.combined(source, &[&case.iter().collect_vec()]));
    let Some(law) = sizes.fit(&means.collect::<Result<Vec<_>>>()?) else {
        bail!(Refusal::TooFewSizes { feature, needed: MIN_INSTANCES, is_of_functions: false });
    };
    let first_page = vec![Fit { ranked: None, law }];
    let conclusion = conclude(source, feature, Some(measure.display_name()), &first_page)?;
    Ok(notes.with(Scaling {
        conclusion,
        first_page,
        later_pages: Vec::new(),
        cases: cases.all,
        sizes,
    }))
}

fn conclude(
    source: &Source,
    feature: String,
    measure: Option<MeasureName>,
    fits: &[Fit],
) -> Result<Conclusion> {
    let growing = fits.iter().filter(|fit| fit.law.exponent.low > 0.0);
    let steepest = growing.max_by(|a, b| a.law.exponent.low.total_cmp(&b.law.exponent.low));
    let Fit { ranked, law } = steepest.unwrap_or(&fits[0]).clone();
    let function = ranked.map(|ranked| source.name(ranked.group)).transpose()?;
    Ok(Conclusion { feature, measure, law, function, grows: steepest.is_some(), fits: fits.len() })
}

/// The feature's name, and the sizes. `total` gives a run's weight or metric, if the run counts, and
/// `is_sampled` says whether that is a count of samples.
fn read_sizes(
    selection: &Selection,
    Cases { all: cases, is_split }: &Cases,
    typed: &str,
    total: &dyn Fn(&Run) -> Option<f64>,
    is_sampled: bool,
    notes: &mut Notes,
) -> Result<(String, Sizes)> {
    require_at_least(cases, MIN_INSTANCES, Purpose::PowerLaw)?;
    let feature = features::find(selection, cases, typed)?;
    let Some(numbers) = feature.numbers() else {
        let values = strings(feature.present().unique());
        bail!(Refusal::FeatureNotANumber { feature: feature.name, values });
    };
    let mean_total = |case: &Instance| mean(&case.iter().filter_map(total).collect_vec());
    let sizes = cases.iter().zip(numbers).map(|(case, number)| Size {
        log: number.filter(|number| *number > 0.0).map_or(f64::NAN, f64::ln),
        is_finished: case.iter().all(Run::is_finished),
        exposure: match is_sampled {
            true => case.iter().map(|run| run.samples).sum::<f64>() / mean_total(case),
            false => f64::INFINITY,
        },
        runs: case.len() as f64,
    });
    let (sizes, feature) = (sizes.collect_vec(), feature.name);
    let (unusable, usable): (Vec<&Size>, Vec<_>) = sizes.iter().partition(|size| size.log.is_nan());
    notes.push_count(unusable.len(), |instances| Note::InstancesWithoutSize {
        feature: feature.clone(),
        instances,
    });
    let unfinished = usable.iter().filter(|size| !size.is_finished).count();
    notes.push_count(unfinished, |instances| Note::LowerBounds { instances });
    let (mut all_finish_below, mut all_seen_below) = (f64::INFINITY, f64::INFINITY);
    if !is_split {
        all_finish_below = smallest_stopped(&sizes, &cases.iter().map(mean_total).collect_vec());
        notes.push_count(timeouts_filtered_out(selection)?, Note::TimeoutsFilteredOut);
        all_seen_below = smallest_unseen(selection, &feature, &sizes, total, notes)?;
    }
    let counts = cases.chunk_by(|a, b| a.name() == b.name()).map(<[_]>::len).collect_vec();
    let cases_per_instance = Some(counts).filter(|counts| *is_split && counts.len() > 1);
    Ok((feature, Sizes { of_cases: sizes, cases_per_instance, all_finish_below, all_seen_below }))
}

/// The logarithm of the smallest size at which a run was stopped after at least the median time. A run
/// that crashed early says nothing of which others could finish.
fn smallest_stopped(sizes: &[Size], totals: &[f64]) -> f64 {
    let cases = || sizes.iter().zip(totals.iter().copied());
    let finished = cases().filter(|(size, _)| size.is_finished);
    let usual = median(&mut finished.map(|(_, total)| total).collect_vec());
    let stopped = cases().filter(|(size, total)| !size.is_finished && *total >= usual);
    stopped.map(|(size, _)| size.log).fold(f64::INFINITY, f64::min)
}

/// The timeouts of the selected configs, if the selection keeps only finished runs.
fn timeouts_filtered_out(selection: &Selection) -> Result<usize> {
    if selection.has_every_run || !selection.runs.iter().all(Run::is_finished) {
        return Ok(0);
    }
    let (stored, configs): (_, HashSet<&str>) =
        (selection.source.snapshot.runs()?, selection.configs().collect());
    Ok(rules::timed_out(&stored).filter(|run| configs.contains(&*run.key.config)).count())
}

/// The logarithm of the smallest size at which a run timed out without a value. Past it only the
/// quicker runs are seen, which would flatten the slopes.
fn smallest_unseen(
    selection: &Selection,
    feature: &str,
    sizes: &[Size],
    total: &dyn Fn(&Run) -> Option<f64>,
    notes: &mut Notes,
) -> Result<f64> {
    let unseen = rules::timed_out(&selection.runs).filter(|run| total(run).is_none()).collect_vec();
    let axis = (!unseen.is_empty()).then(|| axes::axis(selection, feature)).transpose()?;
    let of_unseen = unseen.iter().filter_map(|run| axis.as_ref()?.number(run));
    let Some(from) = of_unseen.filter(|size| *size > 0.0).reduce(f64::min) else {
        return Ok(f64::INFINITY);
    };
    let are_fits_cut = sizes.iter().filter(|size| size.log < from.ln()).count() >= MIN_INSTANCES;
    notes.push(Note::TimeoutsWithoutProfile { feature: feature.to_owned(), from, are_fits_cut });
    Ok(if are_fits_cut { from.ln() } else { f64::INFINITY })
}
