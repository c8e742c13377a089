//! The figures of a whole run.

use super::pool::pool;
use super::run_profile::{RunProfile, Weight, total};
use crate::profile::event::Role;
use crate::profile::metric::{self, CPU_TIME, ELAPSED_TIME, PEAK_MEMORY};
use crate::profile::series::Series;
use crate::profile::table::{MetricSelector, Scope};

#[derive(Debug, Default)]
pub struct Totals {
    pub cpu_time: Option<f64>,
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
        let sides = |scope| {
            profile.clockticks_and_instructions(scope).map(|side| side.as_deref().map(total))
        };
        let first = sides(scopes[0]);
        let second = if first.contains(&None) { sides(scopes[1]) } else { first };
        let both = [first, second].into_iter().find(|sides| sides.iter().all(Option::is_some));
        let [clockticks, instructions] =
            both.unwrap_or([first[0].or(second[0]), first[1].or(second[1])]);
        let counted_cpi =
            clockticks.zip(instructions).filter(|(_, instructions)| *instructions > 0.0);
        let stated_cpi = || {
            let names = profile.metric_names(Scope::WholeRun);
            let is_cpi = |name: &&str| {
                metric::leaf(name) == metric::CPI_RATE && metric::core_type(name).is_none()
            };
            whole_run_value(profile, names.into_iter().find(is_cpi)?).filter(|cpi| *cpi > 0.0)
        };
        let time = scopes
            .into_iter()
            .find_map(|scope| profile.series(scope, MetricSelector::Role(Role::CpuTime)));
        let of_parts = (!is_profiled).then(|| profile.total_of_parts(Role::CpuTime)).flatten();
        Self {
            cpu_time: of_parts.or(time.as_deref().map(total)),
            elapsed_time: whole_run_value(profile, ELAPSED_TIME),
            peak_memory: whole_run_value(profile, PEAK_MEMORY),
            clockticks,
            instructions,
            cpi: counted_cpi
                .map(|(clockticks, instructions)| clockticks / instructions)
                .or_else(stated_cpi),
        }
    }
}

fn whole_run_value(profile: &RunProfile, name: &str) -> Option<f64> {
    let parts = profile.series(Scope::WholeRun, MetricSelector::Metric(name))?;
    let is_stated =
        parts.iter().flat_map(|series| series.values.iter()).any(|value| !value.is_nan());
    is_stated.then(|| pool(&parts, 1, |_, _| 0)[0])
}

/// About how many samples lie behind a run's shares. VTune does not say, so the smallest row is
/// taken for one sample, within the range of its sampling intervals.
pub fn samples(weight: &Weight<'_>) -> f64 {
    let estimate = |series: &Series<'_>| {
        let smallest = series
            .values
            .iter()
            .copied()
            .filter(|value| *value > 0.0)
            .fold(f64::INFINITY, f64::min);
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
