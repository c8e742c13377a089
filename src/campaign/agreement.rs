//! Checks that the reports of one run agree on its CPU time and its clockticks.

use crate::input::error::Warning;

/// Reports of one recording differ only by rounding.
const MAX_RATIO: f64 = 1.1;
/// `perf stat` usually counts an execution of its own, and two of those can differ by half.
const MAX_RATIO_TO_PERF_STAT: f64 = 2.0;

/// One report's totals.
pub struct ReportTotal<'r> {
    pub path: &'r str,
    /// It is from `perf stat` or a log.
    pub is_counted: bool,
    pub cpu_time: Option<f64>,
    pub clockticks: Option<f64>,
}

const PARTS: &str = "its parts together";

impl ReportTotal<'_> {
    /// What a report of the whole run must agree with.
    pub fn of_parts(cpu_time: Option<f64>) -> Self {
        Self { path: PARTS, is_counted: false, cpu_time, clockticks: None }
    }
}

/// If two of `reports` disagree: the path of the file with less, and a warning about it.
pub fn disagreement<'r>(reports: &[ReportTotal<'r>]) -> Option<(&'r str, Warning)> {
    // Start-up and a few samples explain 0.05 s in a short run, or as long in clockticks.
    let of_time = || {
        let [(less, least), (more, most)] = extremes(reports, |own| own.cpu_time, 0.05)?;
        let path = if less == PARTS { more } else { less };
        Some((path, format!("CPU time: {least:.3} s in {less}, and {most:.3} s in {more}")))
    };
    let of_clockticks = || {
        let [(less, least), (more, most)] = extremes(reports, |own| own.clockticks, 1e8)?;
        Some((less, format!("clockticks: {least:.0} in {less}, and {most:.0} in {more}")))
    };
    let (path, totals) = of_time().or_else(of_clockticks)?;
    let warning = Warning::new(
        None,
        format!("the reports of one run disagree on its {totals}"),
        "they are likely to be of different executions, or one is cut short, as by VTune's -limit",
        "export both from one result, or give each execution a run of its own with --repeat or --pattern",
    );
    Some((path, warning))
}

/// The paths with the least and the most of a `total`, if those are far apart.
fn extremes<'r>(
    reports: &[ReportTotal<'r>],
    total: fn(&ReportTotal<'_>) -> Option<f64>,
    negligible: f64,
) -> Option<[(&'r str, f64); 2]> {
    let among = |with_perf_stat: bool, max_ratio: f64| {
        let included = reports.iter().filter(|own| with_perf_stat || !own.is_counted);
        let totals = included.filter_map(|own| Some((own.path, total(own)?)));
        let order = |a: &(&str, f64), b: &(&str, f64)| a.1.total_cmp(&b.1).then(a.0.cmp(b.0));
        let (least, most) = (totals.clone().min_by(order)?, totals.max_by(order)?);
        (most.1 > max_ratio * least.1 && most.1 > least.1 + negligible).then_some([least, most])
    };
    among(false, MAX_RATIO).or_else(|| among(true, MAX_RATIO_TO_PERF_STAT))
}
