//! The figures of a whole run.

use super::pool::pool;
use super::run_profile::{CPI_SIDES, RunProfile, Weight, total};
use crate::profile::event::Role;
use crate::profile::kind::ReportKind;
use crate::profile::metric::{
    CPI_RATE, CPU_TIME, CPU_TIME_OUTSIDE_RANKS, ELAPSED_TIME, PEAK_MEMORY, core_type, leaf,
};
use crate::profile::series::Series;
use crate::profile::table::{MetricSelector, Scope};

#[derive(Debug, Default)]
pub struct Totals {
    pub cpu_time: Option<f64>,
    /// The same with what the profile missed of a recorded run, and what a script used besides its ranks.
    pub whole_cpu_time: Option<f64>,
    pub elapsed_time: Option<f64>,
    pub clockticks: Option<f64>,
    pub instructions: Option<f64>,
    pub cpi: Option<f64>,
    pub peak_memory: Option<f64>,
}

impl Totals {
    /// From the function reports, else from the summary. A part without a function report still counts.
    pub fn of(profile: &RunProfile) -> Self {
        let mut scopes = [Scope::Functions, Scope::WholeRun];
        let is_profiled = profile.is_profiled_throughout();
        if !is_profiled {
            scopes.reverse();
        }
        let [clockticks, instructions] = clockticks_and_instructions(profile, scopes);
        let counts = clockticks.zip(instructions).filter(|(_, instructions)| *instructions > 0.0);
        let counted_cpi = counts.map(|(clockticks, instructions)| clockticks / instructions);
        let time_in = |scope| profile.series(scope, MetricSelector::Role(Role::CpuTime));
        let time = scopes.into_iter().find_map(time_in);
        let time_of_parts = (!is_profiled).then(|| profile.total_of_parts(Role::CpuTime)).flatten();
        Self {
            cpu_time: time_of_parts.or(time.as_deref().map(total)),
            whole_cpu_time: time_of_parts
                .or(time.as_deref().map(|time| with_unsampled_time(profile, time)))
                .map(|time| time + whole_run_value(profile, CPU_TIME_OUTSIDE_RANKS).unwrap_or(0.0)),
            elapsed_time: whole_run_value(profile, ELAPSED_TIME),
            peak_memory: whole_run_value(profile, PEAK_MEMORY),
            clockticks,
            instructions,
            cpi: counted_cpi.or_else(|| stated_cpi(profile)),
        }
    }
}

/// Sampling misses the kernel's time unless it may sample there, the samples that it loses, and much of
/// very short processes. What `record` measures of the same execution misses the children of a process
/// that ignores SIGCHLD. So the larger total is taken. A threshold would set one kind of total against
/// the other in two runs that are nearly alike.
fn with_unsampled_time(profile: &RunProfile, time: &[Series<'_>]) -> f64 {
    let of_kinds = |parts: &[Series<'_>], kinds: &[ReportKind]| {
        parts.iter().all(|series| kinds.contains(&series.table.kind))
    };
    if !of_kinds(time, &[ReportKind::SAMPLES, ReportKind::PERF_REPORT, ReportKind::PERF_SCRIPT]) {
        return total(time);
    }
    let measured = profile.series(Scope::WholeRun, MetricSelector::Role(Role::CpuTime));
    let recorded = measured.filter(|parts| of_kinds(parts, &[ReportKind::RECORDED_RUN]));
    total(time).max(recorded.as_deref().map_or(0.0, total))
}

/// Both totals from the first scope that has both, else each from the first scope that has it.
fn clockticks_and_instructions(profile: &RunProfile, scopes: [Scope<'_>; 2]) -> [Option<f64>; 2] {
    let totals = |scope| profile.ratio(scope, CPI_SIDES).map(|side| side.as_deref().map(total));
    let first = totals(scopes[0]);
    let second = if first.contains(&None) { totals(scopes[1]) } else { first };
    if second.contains(&None) { [0, 1].map(|side| first[side].or(second[side])) } else { second }
}

/// The CPI over all core types, as a summary states it.
fn stated_cpi(profile: &RunProfile) -> Option<f64> {
    let is_cpi = |name: &&str| leaf(name) == CPI_RATE && core_type(name).is_none();
    let name = profile.metric_names(Scope::WholeRun).into_iter().find(is_cpi)?;
    whole_run_value(profile, name).filter(|cpi| *cpi > 0.0)
}

pub fn whole_run_value(profile: &RunProfile, name: &str) -> Option<f64> {
    let parts = profile.series(Scope::WholeRun, MetricSelector::Metric(name))?;
    let is_stated =
        parts.iter().flat_map(|series| series.values.iter()).any(|value| !value.is_nan());
    is_stated.then(|| pool(&parts, 1, |_, _| 0)[0])
}

/// About how many samples lie behind a run's shares. VTune does not say, so the smallest row is
/// taken for one sample, within the range of its sampling intervals.
pub fn samples(weight: &Weight<'_>) -> f64 {
    let estimate = |series: &Series<'_>| {
        let positive = series.values.iter().copied().filter(|value| *value > 0.0);
        let smallest = positive.fold(f64::INFINITY, f64::min);
        let one_sample = match smallest {
            _ if weight.metric == CPU_TIME => smallest.clamp(0.001, 0.01),
            // Weights this small are already counts of samples.
            ..1e3 => 1.0,
            _ => smallest.min(1e7),
        };
        (series.total() / one_sample).round()
    };
    weight.parts.iter().map(|series| series.table.samples.unwrap_or_else(|| estimate(series))).sum()
}
