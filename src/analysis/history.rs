//! Configs as successive builds: where the time changed, and in which function.

use std::collections::HashMap;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::compare::sides::{OtherFactors, other_factors};
use super::compare::{Comparison, Verdict, functions};
use super::measure::{Clock, Measure};
use super::{Analysis, build_order};
use crate::campaign::factors;
use crate::campaign::run::Run;
use crate::stats::LEVEL;
use crate::stats::estimate::Interval;
use crate::stats::false_discovery::benjamini_hochberg;
use crate::wording::{count, list};

pub struct Build {
    pub config: String,
    /// Of the tag that orders the builds.
    pub value: Option<String>,
    /// The finished pairs with the first build, and the ratio to it.
    pub n: usize,
    pub ratio: Interval,
    /// The ratio to the build before.
    pub step: f64,
    pub verdict: Option<Verdict>,
    /// The group with the largest part in the step, and that part.
    pub function: Option<(u32, f64)>,
}

pub struct Request {
    pub over: Option<String>,
    pub metric: Option<String>,
    pub better: Option<String>,
}

/// The build that each config is of. If `over` is one of several factors that vary, each of its values
/// is a build, and runs pair on the others.
fn builds_of_configs<'a>(
    analysis: &'a Analysis,
    over: Option<&str>,
) -> Result<(HashMap<&'a str, String>, OtherFactors)> {
    let runs = analysis.runs.iter().collect_vec();
    let configs = || runs.iter().map(|run| run.key.config.as_str()).unique();
    let mut varying = analysis.factor_levels();
    varying.retain(|_, values| values.len() > 1);
    let factor =
        over.map(|own| analysis.find_tag(own)).transpose()?.flatten().filter(|own| own.is_factor);
    match factor.filter(|_| varying.len() > 1) {
        Some(tag) => {
            let name = |config| {
                factors::value(config, &tag.name)
                    .map_or(config.to_owned(), |own| format!("{}={own}", tag.name))
            };
            Ok((configs().map(|own| (own, name(own))).collect(), other_factors(&runs, &tag)?))
        }
        None => {
            if varying.len() > 1 {
                let names = list(varying.keys().map(|own| format!("`{own}`")), 10);
                analysis.note(format!("the configs differ in several factors ({names}); name the one of the builds with --over"));
            }
            Ok((configs().map(|own| (own, own.to_owned())).collect(), OtherFactors::default()))
        }
    }
}

pub fn trace(analysis: &Analysis, request: Request) -> Result<Vec<Build>> {
    let (names, others) = builds_of_configs(analysis, request.over.as_deref())?;
    let by_config = analysis.runs.iter().into_group_map_by(|run| &*names[&*run.key.config]);
    let order = build_order::of(analysis, &by_config, request.over.as_deref())?;
    if order.len() < 2 {
        bail!(
            "a history needs at least 2 configs, and the selection has only {}\n  fix: load each build as a config of its own, with --config or {{config}} in --pattern",
            list(order.iter().map(|(config, _)| format!("`{config}`")), 1)
        );
    }
    let runs = order.iter().map(|(config, _)| by_config[config].as_slice()).collect_vec();
    let all: Vec<&Run> = runs.concat();
    let measure = Measure::choose(analysis, &all, request.metric.as_deref(), Clock::Elapsed)?
        .directed(analysis, request.better.as_deref());
    let of_profiles = Measure::of_profiles(&all);
    let compare = |builds: [usize; 2], measure| {
        Comparison::new(
            builds.map(|own| order[own].0.to_owned()),
            builds.map(|own| runs[own]),
            measure,
            &others,
        )
    };
    // After a build that finished nothing, any other would look faster.
    let has_value =
        |build: &usize| runs[*build].iter().any(|run| measure.of_finished(run).is_some());
    let before = |build: usize| (0..build).rev().find(has_value).unwrap_or(build - 1);
    let steps =
        (1..order.len()).map(|build| compare([before(build), build], &measure)).collect_vec();
    for build in (1..order.len()).filter(|&build| before(build) + 1 < build) {
        let [earlier, own] = &steps[build - 1].configs;
        analysis.note(format!(
            "the step of `{own}` is from `{earlier}`, the last build with finished runs"
        ));
    }
    if steps.iter().all(|step| step.n == 0) {
        steps[0].check_paired()?;
    }
    let q = benjamini_hochberg(&steps.iter().map(Comparison::p).collect_vec());
    let mut builds = Vec::new();
    for (build, (config, value)) in order.iter().enumerate() {
        let against_first = compare([0, build], &measure);
        let step = build.checked_sub(1).map(|before| (&steps[before], q[before]));
        let verdict = step.and_then(|(step, q)| step.verdict_at(q));
        let mut function = None;
        // A function explains a step in time only if CPU time moved the same way.
        if let Some((step, _)) = step.filter(|_| verdict.is_some() && measure.is_time()) {
            let in_cpu_time = compare([before(build), build], &of_profiles);
            if in_cpu_time.finished.p() < LEVEL
                && in_cpu_time.finished.value / step.finished.value > 0.5
            {
                function =
                    functions::largest_part(analysis, in_cpu_time.finished_pairs(), &of_profiles)?;
            }
        }
        if let Some((step, _)) = step.filter(|_| verdict.is_some() && !measure.is_time()) {
            function = functions::largest_part(analysis, step.finished_pairs(), &measure)?;
        }
        let first = Interval { value: 1.0, low: f64::NAN, high: f64::NAN };
        builds.push(Build {
            config: (*config).to_owned(),
            value: value.clone(),
            n: against_first.n,
            ratio: if build == 0 { first } else { against_first.finished.interval().exp() },
            step: step.map_or(f64::NAN, |(step, _)| step.finished.value.exp()),
            verdict,
            function,
        });
    }
    note_gaps(analysis, &steps);
    conclude(analysis, &builds, &steps, &compare([0, order.len() - 1], &measure))?;
    Ok(builds)
}

fn note_gaps(analysis: &Analysis, steps: &[Comparison<'_>]) {
    let named = |step: &Comparison<'_>| format!("`{}`", step.configs[1]);
    let unjudged = steps.iter().filter(|step| step.p().is_nan()).map(named).collect_vec();
    if !unjudged.is_empty() {
        analysis.note(format!(
            "no verdict for lack of repeats, or of instances shared with the build before: {}",
            list(unjudged, 10)
        ));
    }
    let changes = steps.iter().filter(|step| !step.finishing().is_empty());
    let changes = changes.map(|step| format!("{} ({})", named(step), step.finishing().join(", ")));
    let changes = list(changes, 10);
    if !changes.is_empty() {
        analysis.note(format!("the ratios leave out unfinished runs, which change at {changes}"));
    }
}

fn conclude(
    analysis: &Analysis,
    builds: &[Build],
    steps: &[Comparison<'_>],
    overall: &Comparison<'_>,
) -> Result<()> {
    let changed = builds[1..].iter().zip(steps).filter(|(build, _)| build.verdict.is_some());
    let largest =
        changed.clone().max_by(|a, b| a.1.charged.value.abs().total_cmp(&b.1.charged.value.abs()));
    let ([first, last], all) = (&overall.configs, count(steps.len(), "step"));
    // The size of the finished pairs must not read as a verdict that the unfinished runs deny.
    let in_all = match overall.verdict() {
        Some(Verdict::Mixed) => None,
        verdict if verdict.is_some() != (overall.finished.p() < LEVEL) => None,
        _ => overall
            .finished
            .has_interval()
            .then(|| format!("`{last}` {} against `{first}`", overall.size())),
    };
    let Some((build, step)) = largest else {
        analysis.conclude(match (steps, in_all) {
            ([only], _) => [only.headline(None, None)].into_iter().chain(only.finishing()).join("; ") + ".",
            (_, Some(in_all)) if overall.verdict().is_some() => format!("None of {all} is a change beyond noise, but they add up: {in_all}."),
            (_, Some(in_all)) => format!("None of {all} is a change beyond noise, and in all {in_all}; more instances or repeats could show a smaller one."),
            (_, None) => format!("The data cannot tell a change from noise in any of {all}; repeats, or more instances that finish under every config, would settle it."),
        });
        return Ok(());
    };
    let culprit = build.function.filter(|(_, part)| *part >= 0.5);
    let culprit = culprit.map(|(group, _)| analysis.name(group)).transpose()?;
    let mut sentence = step.headline(build.verdict, culprit.as_deref());
    match changed.count() {
        _ if steps.len() == 1 => {}
        1 => sentence += &format!("; that is the only change shown in {all}"),
        changes => sentence += &format!("; that is the largest of {changes} changes in {all}"),
    }
    if let Some(in_all) = in_all.filter(|_| steps.len() > 1) {
        sentence += &format!(", and in all {in_all}");
    }
    analysis.conclude(sentence + ".");
    Ok(())
}
