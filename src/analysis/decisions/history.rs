//! Configs as successive builds: where the time changed, and in which function.

use anyhow::{Result, bail};
use itertools::Itertools;

use super::breakage::{USUAL_LIMIT, broken_pairs};
use super::build_order::{self, Build};
use super::causes::{self, Cause};
use super::comparison::Comparison;
use super::instance_changes::{MIN_FOR_SCATTER, stricter};
use super::pairs::{BASE, NEW};
use super::sides::{OtherFactors, other_factors};
use crate::analysis::notes::{Note, Noted, Notes, strings};
use crate::analysis::refusal::Refusal;
use crate::analysis::selection::clock::{self, MetricRequest};
use crate::analysis::selection::measure::Measure;
use crate::analysis::selection::rules::has_crashed;
use crate::analysis::selection::{Selection, axes};
use crate::analysis::terms::MeasureName;
use crate::analysis::total::{Finishing, Total, Verdict};
use crate::campaign::factors;
use crate::campaign::run::Run;
use crate::stats::LEVEL;
use crate::stats::describe::median;
use crate::stats::estimate::{Estimate, Interval};
use crate::stats::false_discovery::holm;
use crate::stats::moderation::Variance;

/// Steps that scatter by more than this many standard errors show that each day has its own speed.
const USUAL_SCATTER: f64 = 1.6;
/// A larger step is no evidence of what a day does to a machine's speed.
const MAX_STEP_OF_A_DAY: f64 = 0.1;

pub struct TracedBuild {
    /// From 1.
    pub position: usize,
    pub name: String,
    /// Of the tag that orders the builds.
    pub value: Option<String>,
    /// The finished pairs with the first build, and the ratio to it.
    pub pairs: usize,
    pub ratio: Interval,
    /// The same ratio by the other clock, if a verdict heeds one.
    pub other_ratio: Option<f64>,
    /// `None` for the first build.
    pub step: Option<Step>,
}

/// A build against the one before it.
#[derive(Clone)]
pub struct Step {
    pub total: Total,
    /// Adjusted for the number of steps.
    pub verdict: Option<Verdict>,
    pub cause: Option<Cause>,
    /// The pairs that crashed under the build before, against their last finished runs, if they are
    /// slower now.
    pub slower_where_mended: Option<Total>,
}

impl Step {
    /// Mending a crash must hide no slowdown.
    pub fn verdict_with_mended(&self) -> Option<Verdict> {
        match (&self.slower_where_mended, self.verdict) {
            (None, verdict) | (_, verdict @ Some(Verdict::Mixed)) => verdict,
            (_, Some(Verdict::Faster)) if self.total.has_finished_change() => Some(Verdict::Mixed),
            _ => Some(Verdict::Slower),
        }
    }
}

pub struct History {
    pub builds: Vec<TracedBuild>,
    /// The second clock, if any step or ratio has it.
    pub other_clock: Option<MeasureName>,
    /// The last build against the first, unless its unfinished runs contradict its finished ones.
    pub overall: Option<Total>,
    /// The largest step with a verdict, and the function that has at least half of it.
    pub largest_step: Option<Step>,
    pub main_cause: Option<String>,
    /// The steps at which answers changed, else the last build against the first if its answers did.
    pub with_changed_answers: Vec<Total>,
}

pub fn trace(
    selection: &Selection,
    over: Option<&str>,
    metric: MetricRequest,
) -> Result<Noted<History>> {
    let (source, mut notes) = (&selection.source, Notes::default());
    let (builds, others) = find_builds(selection, over, &mut notes)?;
    let runs = builds.iter().flat_map(|build| &build.runs).copied().collect_vec();
    let measure = clock::for_whole_runs(selection, &runs, metric.name.as_deref(), &mut notes)?;
    let measure = measure.directed(metric.better.as_deref(), &mut notes);
    let cpu_time = clock::of_profiles(source, &runs)?;
    let other_clock = match metric.name {
        None => clock::other_clock(source, &runs, &measure, &mut notes)?,
        Some(_) => None,
    };
    let compare = |from: usize, to: usize, measure: &Measure| {
        Comparison::new(
            [from, to].map(|position| builds[position].name.clone()),
            [&builds[from].runs, &builds[to].runs],
            measure,
            &others,
        )
    };
    let earlier = earlier_builds(&builds, &measure, &mut notes);
    let compare_by_both = |from: usize, to: usize| {
        let mut comparison = compare(from, to, &measure);
        other_clock.iter().for_each(|clock| comparison.heed(&compare(from, to, clock)));
        comparison
    };
    let mut comparisons =
        earlier.iter().zip(1..).map(|(&from, to)| compare_by_both(from, to)).collect_vec();
    for comparison in &mut comparisons {
        comparison.total.broken = broken_pairs(comparison, USUAL_LIMIT.ln_1p());
    }
    if comparisons.iter().all(|step| step.total.measured_pairs() == 0) {
        comparisons[0].require_finished_pair()?;
    }
    let q = q_values(&comparisons.iter().map(|step| Some(&step.total)).collect_vec());
    let other_q =
        q_values(&comparisons.iter().map(|step| step.total.other_clock.as_deref()).collect_vec());
    notes.extend(comparisons.iter().filter_map(causes::only_in_total).map(Note::OnlyInTotal));
    let mut steps = Vec::new();
    for (position, comparison) in comparisons.iter().enumerate() {
        let verdict = comparison.total.verdict_of_both([q[position], other_q[position]]);
        let cause = match verdict {
            None => None,
            Some(_) if !measure.is_time() => {
                causes::largest(source, comparison.finished_pairs(), &comparison.measure)?
            }
            Some(_) => {
                // A function explains a step in time only if CPU time moved the same way.
                let by_cpu = compare(earlier[position], position + 1, &cpu_time);
                let is_alike = by_cpu.total.has_finished_change()
                    && (!comparison.total.has_finished_change()
                        || by_cpu.total.finished.value / comparison.total.finished.value > 0.5);
                causes::largest(
                    source,
                    by_cpu.finished_pairs().filter(|_| is_alike),
                    &by_cpu.measure,
                )?
            }
        };
        let [before, after] =
            mended_runs(&builds[..=earlier[position]], &builds[position + 1], &others);
        let names = comparison.total.configs.clone();
        let mended = Comparison::new(names, [&before, &after], &measure, &others).total;
        let slower_where_mended = (mended.verdict() == Some(Verdict::Slower)).then_some(mended);
        steps.push(Step { total: comparison.total.clone(), verdict, cause, slower_where_mended });
    }
    note_gaps(&steps, &mut notes);
    comparisons[0].note_varying_answers(&mut notes);
    let size = |step: &&Step| match step.total.has_zero_change() {
        true => f64::INFINITY,
        false => step.total.clocks().map(|total| total.penalised.value.abs()).fold(0.0, f64::max),
    };
    let changes = steps.iter().filter(|step| step.verdict.is_some());
    let largest_step = changes.max_by(|a, b| size(a).total_cmp(&size(b))).cloned();
    let main_cause =
        largest_step.as_ref().and_then(|step| step.cause).filter(|cause| cause.fraction >= 0.5);
    // The first build and any other each have their day too.
    let totals = || steps.iter().map(|step| &step.total);
    let of_days = scatter_of_days(&totals().collect_vec());
    let of_days_by_other =
        scatter_of_days(&totals().filter_map(|total| total.other_clock.as_deref()).collect_vec());
    let against_first = |position: usize| {
        let mut total = compare_by_both(0, position).total;
        allow_for_days(&mut total, of_days);
        total.other_clock.iter_mut().for_each(|other| allow_for_days(other, of_days_by_other));
        total
    };
    let overall = against_first(builds.len() - 1);
    let has_changed_answers = |total: &&Total| !total.changed_answers.is_empty();
    let mut with_changed_answers =
        steps.iter().map(|step| &step.total).filter(has_changed_answers).cloned().collect_vec();
    // A build between them may not have finished the instance.
    if with_changed_answers.is_empty() {
        with_changed_answers.extend(Some(&overall).filter(has_changed_answers).cloned());
    }
    let overall = Some(overall).filter(is_consistent);
    let steps = std::iter::once(None).chain(steps.into_iter().map(Some));
    let traced = builds.iter().zip(steps).enumerate().map(|(position, (build, step))| {
        let total = against_first(position);
        let ratio = match position {
            0 => Interval { value: 1.0, low: f64::NAN, high: f64::NAN },
            _ => total.log_ratio().interval().exp(),
        };
        let (name, value) = (build.name.clone(), build.value.clone());
        TracedBuild {
            position: position + 1,
            name,
            value,
            pairs: total.counted_pairs(),
            ratio,
            other_ratio: total.other_clock.map(|other| other.log_ratio().value.exp()),
            step,
        }
    });
    let traced = traced.collect_vec();
    let has_other_clock = |build: &TracedBuild| {
        build.other_ratio.is_some()
            || build.step.as_ref().is_some_and(|step| step.total.other_clock.is_some())
    };
    let other_clock = other_clock.as_ref().filter(|_| traced.iter().any(has_other_clock));
    Ok(notes.with(History {
        builds: traced,
        other_clock: other_clock.map(Measure::display_name),
        overall,
        main_cause: main_cause.map(|cause| source.name(cause.group)).transpose()?,
        largest_step,
        with_changed_answers,
    }))
}

/// Widens the interval to the scatter between days, unless the builds ran in turn.
fn allow_for_days(total: &mut Total, of_days: Option<Variance>) {
    if let Some(days) = of_days.filter(|_| !total.has_zero_change()) {
        let variance = if total.took_turns { 0.0 } else { days.value };
        total.finished = total.finished.with_variance_of_at_least(variance);
        total.p = stricter(total.p, total.finished.p());
    }
}

/// The mean square of these steps without those that stand out, if it is more than their standard
/// errors explain.
fn scatter_of_days(steps: &[&Total]) -> Option<Variance> {
    let known = steps.iter().map(|step| step.finished).filter(Estimate::has_interval).collect_vec();
    let sizes = known.iter().map(|step| step.value.abs());
    let mut sizes = sizes.filter(|size| *size < MAX_STEP_OF_A_DAY).collect_vec();
    let bound = 3.5 * 1.4826 * median(&mut sizes);
    sizes.retain(|size| *size <= bound);
    // Neighbouring steps share a build, so each is worth two thirds of a degree of freedom.
    let degrees = sizes.len() as f64 * 2.0 / 3.0;
    let deviation = (sizes.iter().map(|size| size * size).sum::<f64>() / sizes.len() as f64).sqrt();
    let usual_error = median(&mut known.iter().map(Estimate::standard_error).collect_vec());
    (known.len() >= MIN_FOR_SCATTER && degrees >= 2.0 && deviation > USUAL_SCATTER * usual_error)
        .then_some(Variance { value: deviation.powi(2), degrees })
}

/// Of the pairs that crash under the last of the `earlier` builds and finish under `new`: the runs of
/// the last build that finished them, and those of `new`.
fn mended_runs<'r>(
    earlier: &[Build<'r>],
    new: &Build<'r>,
    others: &OtherFactors,
) -> [Vec<&'r Run>; 2] {
    let (base, before) = earlier.split_last().expect("a step has a base");
    let mut sides = [Vec::new(), Vec::new()];
    if !base.runs.iter().any(|run| has_crashed(run)) {
        return sides;
    }
    let by_pair = |build: &Build<'r>| {
        let runs = build.runs.iter().copied();
        runs.into_group_map_by(|run| (&run.key.instance, others.shared_by(run)))
    };
    let finishes = |runs: &&Vec<&Run>| runs.iter().any(|run| run.is_finished());
    let (mut crashed, of_new) = (by_pair(base), by_pair(new));
    crashed.retain(|_, runs| runs.iter().all(|run| has_crashed(run)));
    for of_earlier in before.iter().rev().map(by_pair) {
        crashed.retain(|pair, _| {
            let both = of_earlier.get(pair).filter(finishes).zip(of_new.get(pair).filter(finishes));
            let Some((old_runs, new_runs)) = both else { return true };
            sides[BASE].extend(old_runs);
            sides[NEW].extend(new_runs);
            false
        });
    }
    sides.map(|runs| runs.into_iter().sorted_by_key(|run| &run.key).collect())
}

/// Each step's p-value, adjusted so that a real step makes no false one likelier.
/// It must stand out from the other steps too.
fn q_values(steps: &[Option<&Total>]) -> Vec<f64> {
    let all = steps.iter().flatten().copied().collect_vec();
    let p = steps.iter().map(|step| {
        let Some(step) = step else { return f64::NAN };
        // Only a step that may be significant needs the others.
        let others = all
            .iter()
            .copied()
            .filter(|other| step.p < LEVEL && !step.took_turns && !std::ptr::eq(*other, *step))
            .collect_vec();
        let standing_out = scatter_of_days(&others)
            .map(|days| Estimate::new(step.penalised.value, days.value, days.degrees).p());
        stricter(step.p, standing_out.unwrap_or(0.0))
    });
    holm(&p.collect_vec())
}

/// If `over` is one of several factors that vary, each of its values is a build, and runs pair on the
/// other factors. Otherwise each config is a build.
fn find_builds<'r>(
    selection: &'r Selection,
    over: Option<&str>,
    notes: &mut Notes,
) -> Result<(Vec<Build<'r>>, OtherFactors)> {
    let mut varying = selection.factor_levels();
    varying.retain(|_, values| values.len() > 1);
    let tag = over.map(|typed| axes::find_tag(selection, typed)).transpose()?.flatten();
    let factor = tag.filter(|tag| tag.is_factor && varying.len() > 1);
    match varying.keys().exactly_one() {
        _ if over.is_some() => {}
        Ok(name) if factors::counts_workers(name) => {
            bail!(Refusal::WorkersAreNoBuilds(name.to_string()))
        }
        Err(_) if varying.len() > 1 => bail!(Refusal::SeveralFactorsVary(strings(varying.keys()))),
        _ => {}
    }
    // A tag that orders the builds must not turn the other factors into builds.
    if let Some(tag) = over.filter(|_| factor.is_none() && varying.len() > 1) {
        let tag = axes::tag(selection, tag)?;
        let places = selection
            .runs
            .iter()
            .filter_map(|run| Some((tag.text(run)?, &run.key.config)))
            .unique();
        if !places.map(|(value, _)| value).all_unique() {
            bail!(Refusal::SeveralFactorsVary(strings(varying.keys())));
        }
    }
    let others =
        factor.as_ref().map(|factor| other_factors(&selection.all_runs(), factor)).transpose()?;
    let build_of = |config: &str| {
        let level = factor
            .as_ref()
            .and_then(|factor| Some((&*factor.name, factors::value(config, &factor.name)?)));
        level.map_or_else(|| config.to_owned(), |level| factors::join([level]))
    };
    let builds = build_order::in_order(selection, build_of, over, true, notes)?;
    if builds.len() < 2 {
        bail!(Refusal::TooFewBuilds(strings(builds.iter().map(|build| &build.name))));
    }
    Ok((builds, others.unwrap_or_default()))
}

/// For each build after the first, the position of the last earlier build that has a value. After a
/// build that finished nothing, any other would look faster.
fn earlier_builds(builds: &[Build<'_>], measure: &Measure, notes: &mut Notes) -> Vec<usize> {
    let (mut earlier, mut last_with_value) = (Vec::new(), None);
    for (position, (before, build)) in builds.iter().tuple_windows().enumerate() {
        if before.runs.iter().any(|run| measure.of_finished(run).is_some()) {
            last_with_value = Some(position);
        }
        let from = last_with_value.unwrap_or(position);
        if from < position {
            notes.push(Note::StepSkipsBuilds {
                from: builds[from].name.clone(),
                to: build.name.clone(),
            });
        }
        earlier.push(from);
    }
    earlier
}

fn note_gaps(steps: &[Step], notes: &mut Notes) {
    let totals = || steps.iter().map(|step| &step.total);
    for total in totals().filter(|total| total.p.is_nan()) {
        notes.extend(
            total
                .hindrance
                .clone()
                .map(|cause| Note::StepHindered(total.configs[1].clone(), cause)),
        );
    }
    let unjudged = totals()
        .filter(|total| total.p.is_nan() && total.hindrance.is_none() && !total.has_zero_change())
        .map(|Total { configs: [_, new], .. }| new);
    notes.push_list(strings(unjudged), Note::StepsWithoutVerdict);
    let changed = totals().filter(|total| total.finishing != Finishing::default());
    notes.push_list(changed.cloned().collect(), Note::FinishingChanges);
}

/// Whether by each clock the finished pairs have an interval, and say the same as all the runs.
fn is_consistent(total: &Total) -> bool {
    total.clocks().all(|total| {
        let verdict = total.verdict_at(total.p).filter(|verdict| total.allows(*verdict));
        let agrees = verdict.is_some() == total.has_finished_change();
        verdict != Some(Verdict::Mixed)
            && (total.has_zero_change() || agrees && total.finished.has_interval())
    })
}
