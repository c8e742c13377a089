//! Power laws of each function's time, or of a whole run's metric, against a feature.

use anyhow::{Result, bail};
use itertools::Itertools;

use super::power_law::{MIN_INSTANCES, Sizes};
pub use super::power_law::{Method, PowerLaw};
pub use super::sizes::Request;
use super::sizes::{self, Layout};
use crate::analysis::notes::{Note, Noted, Notes};
use crate::analysis::refusal::Refusal;
use crate::analysis::selection::instances::{Instance, Instances, runs_of};
use crate::analysis::selection::rules::{self, Counted};
use crate::analysis::selection::{Selection, clock, features};
use crate::analysis::shares::ranking::{Ranked, Ranking};
use crate::analysis::shares::usage::{InstanceProfile, map_instances};
use crate::analysis::shares::waits;
use crate::analysis::source::Source;
use crate::analysis::sparse::SparseMap;
use crate::analysis::terms::{MeasureName, Reason};
use crate::campaign::run::Run;

/// The hottest functions are fitted first, since the others are seldom asked for.
const FIRST_PAGE: usize = 24;
/// A later page holds this many times, which is 32 MB.
const CELLS_PER_PAGE: usize = 4_000_000;
/// A function leads the conclusion only with this share, of the mean instance or of all the time.
pub const NOTABLE_SHARE: f64 = 0.01;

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
    pub family: Option<String>,
    /// `None` is the time of functions.
    pub measure: Option<MeasureName>,
    pub summed_over: Option<Workers>,
    /// `None` if only negligible functions have a fit.
    pub leader: Option<Leader>,
    /// The hottest function and its mean share, if it has no fit.
    pub unfitted: Option<(String, f64)>,
}

/// What the fitted times are sums over.
#[derive(Clone, Copy)]
pub enum Workers {
    Ranks,
    /// Only for wall time, which could be taken for elapsed time.
    Threads,
}

/// The steepest law that is shown to grow, or else the first.
pub struct Leader {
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
        let fit = |page: &Vec<Ranked>| {
            Ok(fit_page(&self.sizes, page, &read_page(source, &self.cases, page, |_| {})?))
        };
        self.later_pages.get(later).map(fit).transpose()
    }
}

pub fn of_functions(
    selection: &Selection,
    ranking: &Ranking,
    request: &Request,
) -> Result<Noted<Scaling>> {
    let (source, mut notes) = (&selection.source, Notes::default());
    rules::require_known_outcomes(&selection.all_runs())?;
    let counted =
        rules::for_measures(&runs_of(&ranking.instances).collect_vec(), source.conditions()?);
    let instances =
        features::like_instances(selection, counted, Some(&request.feature), &mut notes)?;
    let cases = features::cases(selection, &instances, &request.feature, &mut notes)?;
    let weight = |run: &Run| run.is_sampled().then_some(run.weight);
    let Layout { feature, family, sizes } =
        sizes::read(selection, &cases, request, &weight, true, &mut notes)?;
    if ranking.total_weight.is_none() {
        bail!(Refusal::NoCommonScale);
    }
    let (hottest, others) = ranking.groups.split_at(FIRST_PAGE.min(ranking.groups.len()));
    // Each page is a pass over all runs, so the first pass finds the functions that are too rare to fit.
    // It stops counting once every function has enough cases.
    let (mut cases_with_weight, mut may_be_rare) = (SparseMap::<usize>::default(), others);
    let hottest_weights = read_page(source, &cases.all, hottest, |profile| {
        if !may_be_rare.is_empty() {
            profile.usage.iter().for_each(|(group, _)| *cases_with_weight.entry(group) += 1);
        }
        while let [first, rest @ ..] = may_be_rare
            && cases_with_weight.get(first.group) >= Some(&MIN_INSTANCES)
        {
            may_be_rare = rest;
        }
    })?;
    let mut first_page = fit_page(&sizes, hottest, &hottest_weights);
    let may_fit = |ranked: &&Ranked| cases_with_weight.get(ranked.group) >= Some(&MIN_INSTANCES);
    let pages = others.chunks((CELLS_PER_PAGE / cases.all.len()).max(1));
    let mut pages = pages
        .map(|page| page.iter().filter(may_fit).copied().collect_vec())
        .filter(|page| !page.is_empty());
    while first_page.is_empty() {
        let Some(page) = pages.next() else {
            bail!(Refusal::TooFewSizes {
                feature,
                family,
                needed: MIN_INSTANCES,
                is_of_functions: true
            });
        };
        first_page = fit_page(&sizes, &page, &read_page(source, &cases.all, &page, |_| {})?);
    }
    let has_counts = first_page.iter().any(|fit| fit.law.method == Method::Counts);
    let past_stops = sizes.of_cases.iter().filter(|size| {
        has_counts && size.is_finished && !size.is_below_stops && !size.log.is_nan()
    });
    notes.push_count(past_stops.count(), |instances| Note::CountFitsCut {
        feature: feature.clone(),
        instances,
    });
    let is_fitted = |ranked: &Ranked| {
        first_page.iter().any(|fit| fit.ranked.is_some_and(|fitted| fitted.group == ranked.group))
    };
    let (mut scattered, mut too_rare) = (Vec::new(), Vec::new());
    for (ranked, weights) in hottest.iter().zip(&hottest_weights) {
        if !is_fitted(ranked) {
            let names =
                if sizes.is_too_scattered(weights) { &mut scattered } else { &mut too_rare };
            names.push(source.name(ranked.group)?);
        }
    }
    notes.push_list(scattered, |functions| Note::ScatteredTimes {
        feature: feature.clone(),
        functions,
    });
    notes.push_list(too_rare, Note::NoExponent);
    let is_notable = |ranked: Ranked| {
        ranked.mean_share >= NOTABLE_SHARE || ranking.total_share(&ranked) >= Some(NOTABLE_SHARE)
    };
    let notable =
        first_page.iter().take(FIRST_PAGE).filter(|fit| fit.ranked.is_some_and(is_notable));
    let unfitted = hottest.first().filter(|ranked| !is_fitted(ranked));
    let unfitted =
        unfitted.map(|ranked| anyhow::Ok((source.name(ranked.group)?, ranked.mean_share)));
    let conclusion = Conclusion {
        feature,
        family,
        measure: None,
        summed_over: workers(source, &cases.all)?,
        leader: leader(source, &notable.collect_vec())?,
        unfitted: unfitted.transpose()?,
    };
    Ok(notes.with(Scaling {
        conclusion,
        first_page,
        later_pages: pages.collect(),
        cases: cases.all,
        sizes,
    }))
}

/// Each function's weight on each case. It shows each case's profile to `inspect`.
fn read_page(
    source: &Source,
    cases: &[Instance],
    page: &[Ranked],
    mut inspect: impl FnMut(&InstanceProfile),
) -> Result<Vec<Vec<f64>>> {
    let mut weights = page.iter().map(|_| Vec::with_capacity(cases.len())).collect_vec();
    map_instances(source, cases, |_, profile| {
        inspect(profile);
        for (ranked, weights) in page.iter().zip(&mut weights) {
            weights.push(profile.known_weight(ranked.group));
        }
    })?;
    Ok(weights)
}

fn fit_page(sizes: &Sizes, page: &[Ranked], weights: &[Vec<f64>]) -> Vec<Fit> {
    let fit = |(&ranked, weights): (_, &Vec<f64>)| {
        Some(Fit { ranked: Some(ranked), law: sizes.fit(weights)? })
    };
    page.iter().zip(weights).filter_map(fit).collect()
}

pub fn of_whole_runs(
    selection: &Selection,
    request: &Request,
    metric: Option<&str>,
) -> Result<Noted<Scaling>> {
    let (source, mut notes) = (&selection.source, Notes::default());
    let (measure, counted) = clock::of_selection(selection, metric, &mut notes)?;
    let runs = counted.finished_or_bounded(&measure).with_value(&measure);
    let is_positive = |run: &Run| !run.is_finished() || measure.of(run) > Some(0.0);
    let runs = runs
        .keep(is_positive, |_| Reason::NotPositive(measure.display_name()))
        .require(&measure, &mut notes)?;
    let instances = features::like_instances(
        selection,
        Counted::all(&runs),
        Some(&request.feature),
        &mut notes,
    )?;
    notes.pool(runs_of(&instances));
    let cases = features::cases(selection, &instances, &request.feature, &mut notes)?;
    let value = |run: &Run| measure.of_finished(run).or(measure.lower_bound(run));
    let Layout { feature, family, sizes } =
        sizes::read(selection, &cases, request, &value, false, &mut notes)?;
    let means =
        cases.all.iter().map(|case| measure.combined(source, &[&case.iter().collect_vec()]));
    let Some(law) = sizes.fit(&means.collect::<Result<Vec<_>>>()?) else {
        bail!(Refusal::TooFewSizes {
            feature,
            family,
            needed: MIN_INSTANCES,
            is_of_functions: false
        });
    };
    let first_page = vec![Fit { ranked: None, law }];
    let conclusion = Conclusion {
        feature,
        family,
        measure: Some(measure.display_name()),
        summed_over: workers(source, &cases.all)?.filter(|_| measure.is_of_profiles()),
        leader: leader(source, &[&first_page[0]])?,
        unfitted: None,
    };
    Ok(notes.with(Scaling {
        conclusion,
        first_page,
        later_pages: Vec::new(),
        cases: cases.all,
        sizes,
    }))
}

fn workers(source: &Source, cases: &[Instance]) -> Result<Option<Workers>> {
    if runs_of(cases).any(|run| run.ranks > 1) {
        return Ok(Some(Workers::Ranks));
    }
    Ok(waits::any_has_threads(source, runs_of(cases))?.then_some(Workers::Threads))
}

fn leader(source: &Source, fits: &[&Fit]) -> Result<Option<Leader>> {
    let growing = fits.iter().filter(|fit| fit.law.exponent.low > 0.0);
    let steepest = growing.max_by(|a, b| a.law.exponent.low.total_cmp(&b.law.exponent.low));
    let Some(Fit { ranked, law }) = steepest.or(fits.first()) else { return Ok(None) };
    let function = ranked.map(|ranked| source.name(ranked.group)).transpose()?;
    Ok(Some(Leader { law: law.clone(), function, grows: steepest.is_some(), fits: fits.len() }))
}
