//! Chooses the measure: the metric that the user names, or else a clock.

use anyhow::{Result, bail};
use itertools::Itertools;

use super::measure::{Measure, Origin};
use super::names::{find_metric, normalised};
use super::{Selection, rules};
use crate::analysis::notes::{Note, Notes, strings};
use crate::analysis::refusal::Refusal;
use crate::analysis::source::{RunValues, Source};
use crate::analysis::terms::MeasureName;
use crate::campaign::pool::pool;
use crate::campaign::run::Run;
use crate::campaign::run_profile::total;
use crate::profile::metric::{ELAPSED_TIME, Unit};
use crate::profile::table::{MetricSelector, Scope};

/// The values of `--metric` and `--better`.
#[derive(Clone, Default)]
pub struct MetricRequest {
    pub name: Option<String>,
    pub better: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Clock {
    Cpu,
    Elapsed,
}

/// For a comparison. It prefers CPU time, whose change can be split among functions.
pub fn for_comparison(
    selection: &Selection,
    runs: &[&Run],
    metric: Option<&str>,
    notes: &mut Notes,
) -> Result<Measure> {
    choose(selection, runs, metric, Clock::Cpu, notes)
}

/// For the analyses of how long whole runs take. It prefers elapsed time.
pub fn for_whole_runs(
    selection: &Selection,
    runs: &[&Run],
    metric: Option<&str>,
    notes: &mut Notes,
) -> Result<Measure> {
    choose(selection, runs, metric, Clock::Elapsed, notes)
}

/// What [`for_whole_runs`] may choose for a subset of the runs: the first that most of them have.
pub fn candidates(
    selection: &Selection,
    metric: Option<&str>,
    notes: &mut Notes,
) -> Result<Vec<Measure>> {
    let runs = selection.all_runs();
    let elapsed = if metric.is_none() { elapsed(&selection.source, &runs, notes)? } else { None };
    let measures = elapsed.into_iter().chain([for_comparison(selection, &runs, metric, notes)?]);
    Ok(measures.unique_by(|measure| measure.name.clone()).collect())
}

/// Elapsed time and task-clock, unless they are the `chosen` measure. Sampled time can differ from both.
pub fn other_clocks(
    source: &Source,
    runs: &[&Run],
    chosen: &Measure,
    notes: &mut Notes,
) -> Result<Vec<Measure>> {
    let mut clocks = Vec::from_iter(elapsed(source, runs, notes)?);
    for name in source.whole_run_values()?.keys().filter(|name| name.starts_with("task-clock")) {
        clocks.push(of_whole_runs(source, runs, name)?);
    }
    clocks.retain(|clock| clock.name != chosen.name);
    Ok(clocks)
}

fn choose(
    selection: &Selection,
    runs: &[&Run],
    metric: Option<&str>,
    preferred: Clock,
    notes: &mut Notes,
) -> Result<Measure> {
    if !runs.iter().any(|run| run.is_finished()) {
        let statuses = strings(runs.iter().map(|run| &run.status).unique());
        notes.push_list(statuses, |statuses| Note::NoneFinished { statuses });
    }
    match metric {
        Some(typed) => named(selection, runs, typed, notes),
        None => default_clock(selection, runs, preferred, notes),
    }
}

fn default_clock(
    selection: &Selection,
    runs: &[&Run],
    preferred: Clock,
    notes: &mut Notes,
) -> Result<Measure> {
    let cpu = Measure::of_profiles(runs);
    let coverage = |measure: &Measure| rules::measured(runs, measure).runs.len();
    let is_better = |elapsed: &Measure| match (coverage(elapsed), coverage(&cpu)) {
        _ if cpu.is_empty() => true,
        (by_elapsed, by_cpu) if preferred == Clock::Elapsed => by_elapsed >= by_cpu,
        (by_elapsed, by_cpu) => by_elapsed > 0 && by_cpu == 0,
    };
    let measure = elapsed(&selection.source, runs, notes)?.filter(is_better).unwrap_or(cpu);
    if measure.is_empty() {
        return only_metric(selection, runs, notes);
    }
    let name = measure.display_name();
    notes.push_if(preferred == Clock::Cpu && name != MeasureName::CpuTime, Note::NoCpuTime(name));
    Ok(measure)
}

/// For runs that have neither clock.
fn only_metric(selection: &Selection, runs: &[&Run], notes: &mut Notes) -> Result<Measure> {
    let factors = selection.factor_levels();
    let names = selection.source.whole_run_values()?.keys();
    let metrics = strings(names.filter(|name| !factors.contains_key(name.as_str())));
    let [only] = &metrics[..] else { bail!(Refusal::NoClock { metrics }) };
    notes.push(Note::OnlyMetric(only.clone()));
    of_whole_runs(&selection.source, runs, only)
}

/// From the reports, or from a tag or an extraction of that name if more runs have that. They may
/// time different things, so they are never mixed.
pub fn elapsed(source: &Source, runs: &[&Run], notes: &mut Notes) -> Result<Option<Measure>> {
    let mut candidates = Vec::new();
    for (name, values) in source.whole_run_values()? {
        if ["elapsed", "elapsed time"].contains(&&*normalised(name)) {
            let coverage = runs.iter().filter(|run| values.contains_key(&run.id)).count();
            candidates.extend((coverage > 0).then_some((coverage, name == ELAPSED_TIME, name)));
        }
    }
    candidates.sort();
    let Some((.., used)) = candidates.pop() else { return Ok(None) };
    if let Some(&(.., other)) = candidates.first() {
        notes.push(Note::SeveralElapsedTimes { used: used.clone(), other: other.clone() });
    }
    let mut measure = of_whole_runs(source, runs, used)?;
    measure.is_elapsed = true;
    Ok(Some(measure))
}

fn named(selection: &Selection, runs: &[&Run], typed: &str, notes: &mut Notes) -> Result<Measure> {
    let source = &selection.source;
    let of_runs = strings(source.whole_run_values()?.keys());
    let exact = |names: &[String]| {
        let in_any_case = || names.iter().find(|name| name.eq_ignore_ascii_case(typed));
        names.iter().find(|name| *name == typed).or_else(in_any_case).cloned()
    };
    match (&*normalised(typed), exact(&of_runs)) {
        ("cpu time" | "time", None) => return default_clock(selection, runs, Clock::Cpu, notes),
        ("cpu time", Some(_)) if !Measure::of_profiles(runs).is_empty() => {
            return default_clock(selection, runs, Clock::Cpu, notes);
        }
        (_, Some(name)) => return of_whole_runs(source, runs, &name),
        (name, None) if name.starts_with("elapsed") => {
            if let Some(elapsed) = elapsed(source, runs, notes)? {
                return Ok(elapsed);
            }
        }
        _ => {}
    }
    let of_functions = source.metric_names(Scope::Functions, |_| true)?;
    let name = match exact(&of_functions).or_else(|| find_metric(typed, &of_runs).ok()) {
        Some(name) => name,
        None => find_metric(typed, &strings(of_runs.iter().chain(&of_functions).unique()))
            .map_err(Refusal::UnknownMetric)?,
    };
    match of_runs.contains(&name) {
        true => of_whole_runs(source, runs, &name),
        false => over_functions(source, runs, &name),
    }
}

fn of_whole_runs(source: &Source, runs: &[&Run], name: &str) -> Result<Measure> {
    let stored = &source.whole_run_values()?[name];
    let mut origin = match name {
        "cpi" => Origin::Report(Unit::Ratio),
        "clockticks" | "instructions" => Origin::Report(Unit::Count),
        _ => Origin::Tag,
    };
    if let Some(run) = runs.iter().find(|run| stored.contains_key(&run.id))
        && let Some(parts) =
            source.profile(run)?.series(Scope::WholeRun, MetricSelector::Metric(name))
    {
        origin = Origin::Report(parts[0].unit);
    }
    let values = runs.iter().filter_map(|run| Some((run.id, *stored.get(&run.id)?)));
    Ok(Measure::new(name, origin, values.collect()))
}

/// A count is summed over the functions, and a percentage or a rate is pooled.
fn over_functions(source: &Source, runs: &[&Run], name: &str) -> Result<Measure> {
    let (mut values, mut unit) = (RunValues::new(), Unit::Count);
    for run in runs {
        let profile = source.profile(run)?;
        if let Some(parts) = profile.series(Scope::Functions, MetricSelector::Metric(name)) {
            unit = parts[0].unit;
            let value = if unit.adds() { total(&parts) } else { pool(&parts, 1, |_, _| 0)[0] };
            values.extend(value.is_finite().then_some((run.id, value)));
        }
    }
    Ok(Measure::new(name, Origin::Report(unit), values))
}
