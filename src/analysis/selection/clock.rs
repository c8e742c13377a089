//! Chooses the measure: the user's metric or expression, or else a clock.

use anyhow::{Result, bail};
use itertools::Itertools;

use super::derived::{self, Operand};
use super::expression::Expression;
use super::measure::{Measure, Origin};
use super::names::find_metric;
use super::rules::{self, Counted};
use super::{Selection, axes, waiting};
use crate::analysis::notes::{Note, Notes, strings};
use crate::analysis::refusal::Refusal;
use crate::analysis::shares::waits::py_spy_runs;
use crate::analysis::source::{RunValues, Source};
use crate::analysis::terms::{MeasureName, NameMismatch};
use crate::campaign::pool::pool;
use crate::campaign::run::Run;
use crate::campaign::run_profile::total;
use crate::profile::kind::ReportKind;
use crate::profile::metric::{
    ELAPSED_TIME, PEAK_MEMORY, PEAK_MEMORY_OF_SCRIPT, Unit, WALL_TIME, names_elapsed_time,
    normalised,
};
use crate::profile::report::ANSWER_TAG;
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

/// For a comparison. It prefers CPU time or wall time, whose change can be split among functions.
pub fn for_comparison(
    selection: &Selection,
    runs: &[&Run],
    metric: Option<&str>,
    notes: &mut Notes,
) -> Result<Measure> {
    choose(selection, runs, metric, Clock::Cpu, notes)
}

/// [`for_whole_runs`] of all selected runs, and those that may count.
pub fn of_selection<'r>(
    selection: &'r Selection,
    metric: Option<&str>,
    notes: &mut Notes,
) -> Result<(Measure, Counted<'r>)> {
    let runs = selection.all_runs();
    let measure = for_whole_runs(selection, &runs, metric, notes)?;
    let counted = rules::for_measures(&runs, &measure.conditions);
    Ok((measure, counted))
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

/// The other of elapsed time and CPU time, which a verdict heeds too.
pub fn other_clock(
    source: &Source,
    runs: &[&Run],
    chosen: &Measure,
    notes: &mut Notes,
) -> Result<Option<Measure>> {
    let other = match chosen.is_elapsed {
        true => Some(of_profiles(source, runs)?).filter(|cpu| cpu.is_time() && !cpu.is_empty()),
        false => elapsed(source, runs, notes)?,
    };
    Ok(other)
}

pub fn of_profiles(source: &Source, runs: &[&Run]) -> Result<Measure> {
    let measure = or_listed_cpu_time(source, runs, Measure::of_profiles(runs))?;
    match measure.is_wall_time() {
        true => waiting::off_wall_time(source, measure, runs),
        false => Ok(measure),
    }
}

/// For a user who names CPU time where no other clock may take its place.
fn only_cpu_time(source: &Source, runs: &[&Run]) -> Result<Measure> {
    let measure = or_listed_cpu_time(source, runs, Measure::of_cpu_times(runs))?;
    if measure.is_empty() {
        bail!(Refusal::NoCpuTimeForExpression);
    }
    Ok(measure)
}

/// If no run has a profile, a run table's column `cpu_time` stands in.
fn or_listed_cpu_time(source: &Source, runs: &[&Run], mut measure: Measure) -> Result<Measure> {
    if measure.is_empty()
        && let mut tags = source.whole_run_values()?.iter()
        && let Some((_, times)) = tags.find(|(name, _)| normalised(name) == "cpu time")
    {
        let times = runs.iter().filter_map(|run| Some((run.id, *times.get(&run.id)?)));
        measure = Measure::of_listed_cpu_times(times.collect());
    }
    under_conditions(source, measure)
}

fn under_conditions(source: &Source, mut measure: Measure) -> Result<Measure> {
    measure.conditions = source.conditions()?.clone();
    Ok(measure)
}

fn choose(
    selection: &Selection,
    runs: &[&Run],
    metric: Option<&str>,
    preferred: Clock,
    notes: &mut Notes,
) -> Result<Measure> {
    rules::require_known_outcomes(runs)?;
    let measure = match metric {
        Some(typed) => named_or_derived(selection, runs, typed, notes)?,
        None => default_clock(selection, runs, preferred, notes)?,
    };
    if measure.is_wall_time() && measure.is_of_profiles() {
        let reduced =
            runs.iter().filter(|run| measure.of(run).is_some_and(|time| time < run.weight));
        notes.push_count(reduced.count(), Note::WaitingTakenOff);
    }
    if measure.is_wall_time() && has_only_py_spy_time(&selection.source, runs)? {
        notes.push(Note::UnknownPySpyFlags);
    }
    Ok(measure)
}

/// py-spy's files do not say whether waiting counts, and its raw stacks do not say how often it sampled.
fn has_only_py_spy_time(source: &Source, runs: &[&Run]) -> Result<bool> {
    let ids = py_spy_runs(source)?;
    Ok(runs.iter().any(|run| run.elapsed_time.is_none() && ids.contains(&run.id)))
}

/// The `preferred` clock if most finished runs have it, else the one that more have.
fn default_clock(
    selection: &Selection,
    runs: &[&Run],
    preferred: Clock,
    notes: &mut Notes,
) -> Result<Measure> {
    let cpu = of_profiles(&selection.source, runs)?;
    let is_better = |elapsed: &Measure| {
        let [by_elapsed, by_cpu, by_either] =
            [[elapsed; 2], [&cpu; 2], [elapsed, &cpu]].map(|clocks| {
                runs.iter()
                    .filter(|run| clocks.iter().any(|clock| clock.of_finished(run).is_some()))
                    .count()
            });
        match preferred {
            _ if cpu.is_empty() => true,
            Clock::Elapsed => 2 * by_elapsed > by_either || by_elapsed >= by_cpu,
            Clock::Cpu => 2 * by_cpu <= by_either && by_elapsed > by_cpu,
        }
    };
    let mut of_elapsed = Notes::default();
    let measure = match elapsed(&selection.source, runs, &mut of_elapsed)?.filter(is_better) {
        Some(elapsed) => notes.take(of_elapsed.with(elapsed)),
        None => cpu,
    };
    if measure.is_empty() {
        return only_metric(selection, runs, notes);
    }
    let name = measure.display_name();
    let is_usual = name == MeasureName::CpuTime || measure.name == WALL_TIME;
    notes.push_if(preferred == Clock::Cpu && !is_usual, Note::NoCpuTime(name));
    Ok(measure)
}

/// For runs that have neither clock.
fn only_metric(selection: &Selection, runs: &[&Run], notes: &mut Notes) -> Result<Measure> {
    let factors = selection.factor_levels();
    let names = selection.source.whole_run_values()?.keys();
    let metrics = strings(names.filter(|name| {
        !factors.contains_key(name.as_str()) && !name.eq_ignore_ascii_case(ANSWER_TAG)
    }));
    let [only] = &metrics[..] else { bail!(Refusal::NoClock { metrics }) };
    notes.push(Note::OnlyMetric(only.clone()));
    of_whole_runs(&selection.source, runs, only)
}

/// From the reports, or from a tag or an extraction of that name if more runs have that. They may
/// time different things, so they are never mixed.
pub fn elapsed(source: &Source, runs: &[&Run], notes: &mut Notes) -> Result<Option<Measure>> {
    let mut candidates = Vec::new();
    for (name, values) in source.whole_run_values()? {
        if names_elapsed_time(name) {
            let coverage = runs.iter().filter(|run| values.contains_key(&run.id)).count();
            candidates.extend((coverage > 0).then_some((coverage, name == ELAPSED_TIME, name)));
        }
    }
    candidates.sort();
    let Some((.., used)) = candidates.pop() else { return Ok(None) };
    if let Some(&(.., other)) = candidates.first() {
        notes.push(Note::SeveralElapsedTimes { used: used.clone(), other: other.clone() });
    }
    as_elapsed(source, runs, used, notes).map(Some)
}

fn as_elapsed(source: &Source, runs: &[&Run], name: &str, notes: &mut Notes) -> Result<Measure> {
    let mut measure =
        waiting::off_elapsed_time(source, of_whole_runs(source, runs, name)?, runs, notes)?;
    (measure.is_elapsed, measure.is_users, measure.is_cost) = (true, false, true);
    Ok(measure)
}

fn is_unknown_name(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Refusal::UnknownMetric(NameMismatch::Unknown { .. })))
}

/// A text that names no metric is an expression.
fn named_or_derived(
    selection: &Selection,
    runs: &[&Run],
    typed: &str,
    notes: &mut Notes,
) -> Result<Measure> {
    let unknown = match named(selection, runs, typed, notes) {
        Err(error) if is_unknown_name(&error) => error,
        found => return found,
    };
    let expression = parse_expression(selection, typed)?;
    let names = expression.operands();
    if expression.is_one_name() {
        return named(selection, runs, &names[0], notes);
    }
    let operands = names.iter().map(|name| operand(selection, runs, name, notes)).collect_vec();
    // A misspelt `cache-mises` is also a subtraction.
    if operands.iter().all(|operand| operand.as_ref().is_err_and(is_unknown_name)) {
        return Err(unknown);
    }
    let operands: Vec<_> = operands.into_iter().try_collect()?;
    let measure = derived::measure(typed, &*expression, &operands, runs);
    under_conditions(&selection.source, measure.map_err(Refusal::in_expression(typed, Vec::new()))?)
}

pub fn parse_expression(selection: &Selection, typed: &str) -> Result<Box<dyn Expression>> {
    let source = &selection.source;
    let names = [
        strings(source.whole_run_values()?.keys()),
        source.metric_names(Scope::Functions, |_| true)?,
        source.snapshot.feature_names()?,
        strings(["cpu time", "elapsed time"]),
    ];
    let names = names.concat();
    let expression = (selection.parse_expression)(typed, &names);
    Ok(expression.map_err(Refusal::in_expression(typed, names))?)
}

/// What a name in an expression stands for. No other clock takes the place of CPU time here.
fn operand(selection: &Selection, runs: &[&Run], name: &str, notes: &mut Notes) -> Result<Operand> {
    if normalised(name) == "cpu time" {
        return only_cpu_time(&selection.source, runs).map(Operand::Measured);
    }
    let fixed = || {
        let axis = axes::axis(selection, name).ok()?;
        let cell = axis.cells();
        let values = runs.iter().filter_map(|run| Some((run.id, cell(run).number()?)));
        Some(values.collect::<RunValues>()).filter(|values| !values.is_empty())
    };
    let is_factor =
        selection.factor_levels().keys().any(|factor| factor.eq_ignore_ascii_case(name));
    match named(selection, runs, name, notes) {
        _ if is_factor && let Some(values) = fixed() => Ok(Operand::Fixed(values)),
        Err(error) if is_unknown_name(&error) => fixed().map(Operand::Fixed).ok_or(error),
        measure => measure.map(Operand::Measured),
    }
}

/// The value of one name of an expression for each finished run.
pub fn operand_values(
    selection: &Selection,
    runs: &[&Run],
    name: &str,
    notes: &mut Notes,
) -> Result<RunValues> {
    let operand = operand(selection, runs, name, notes)?;
    let finished = runs.iter().filter(|run| run.is_finished());
    Ok(finished.filter_map(|run| Some((run.id, operand.of(run)?))).collect())
}

fn named(selection: &Selection, runs: &[&Run], typed: &str, notes: &mut Notes) -> Result<Measure> {
    let source = &selection.source;
    let of_runs = strings(source.whole_run_values()?.keys());
    let exact = |names: &[String]| {
        let in_any_case = || names.iter().find(|name| name.eq_ignore_ascii_case(typed));
        names.iter().find(|name| *name == typed).or_else(in_any_case).cloned()
    };
    match (&*normalised(typed), exact(&of_runs)) {
        ("cpu time", _) if runs.iter().any(|run| run.is_weighed_by_wall_time()) => {
            return only_cpu_time(source, runs);
        }
        ("wall time", None) if runs.iter().any(|run| run.has_wall_time()) => {
            let measure = under_conditions(source, Measure::of_weights(runs, WALL_TIME))?;
            return waiting::off_wall_time(source, measure, runs);
        }
        ("cpu time", _) | ("time", None) => {
            return default_clock(selection, runs, Clock::Cpu, notes);
        }
        ("elapsed" | "elapsed time", Some(name)) => return as_elapsed(source, runs, &name, notes),
        (_, Some(name)) => return of_whole_runs(source, runs, &name),
        ("elapsed" | "elapsed time", None) => {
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
    let mut is_extracted = false;
    if let Some(run) = runs.iter().find(|run| stored.contains_key(&run.id))
        && let Some(parts) =
            source.profile(run)?.series(Scope::WholeRun, MetricSelector::Metric(name))
    {
        origin = Origin::Report(parts[0].unit);
        is_extracted = parts[0].table.kind == ReportKind::EXTRACTED;
    }
    // Memory that moves from the ranks into their script is no gain.
    let of_scripts =
        source.whole_run_values()?.get(PEAK_MEMORY_OF_SCRIPT).filter(|_| name == PEAK_MEMORY);
    let value = |id| of_scripts.and_then(|values| values.get(id)).or(stored.get(id));
    let values = runs.iter().filter_map(|run| Some((run.id, *value(&run.id)?)));
    let mut measure = Measure::new(name, origin, values.collect());
    if is_extracted {
        (measure.is_users, measure.is_cost) = (true, measure.is_time());
    }
    under_conditions(source, measure)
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
    under_conditions(source, Measure::new(name, Origin::Report(unit), values))
}
