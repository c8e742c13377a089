//! Checks that the reports of one run agree on its CPU time and its clockticks.

use crate::input::error::Warning;

/// Reports of one recording differ only by rounding.
const MAX_RATIO: f64 = 1.1;
/// `perf stat` usually counts a separate execution, and two executions can differ by half.
const MAX_RATIO_IF_COUNTED: f64 = 2.0;

/// One report's totals.
pub struct ReportTotal<'r> {
    pub path: &'r str,
    /// Whether it was measured from outside, by `perf stat` or in a log, and not sampled.
    pub is_counted: bool,
    pub cpu_time: Option<f64>,
    pub clockticks: Option<f64>,
}

const PARTS: &str = "its parts together";

impl ReportTotal<'_> {
    /// The sum over a run's parts, with which a report of the whole run must agree.
    pub fn of_parts(cpu_time: Option<f64>) -> Self {
        Self { path: PARTS, is_counted: false, cpu_time, clockticks: None }
    }
}

/// If two of `reports` disagree: the path of the file with the smaller total, and a warning about it.
pub fn disagreement<'r>(reports: &[ReportTotal<'r>]) -> Option<(&'r str, Warning)> {
    // In a short run, start-up and a few samples explain 0.05 s, or about 1e8 clockticks.
    let of_time = || {
        let [(low_path, low), (high_path, high)] =
            extremes(reports, |report| report.cpu_time, 0.05)?;
        let path = if low_path == PARTS { high_path } else { low_path };
        Some((path, format!("CPU time: {low:.3} s in {low_path}, and {high:.3} s in {high_path}")))
    };
    let of_clockticks = || {
        let [(path, low), (high_path, high)] = extremes(reports, |report| report.clockticks, 1e8)?;
        Some((path, format!("clockticks: {low:.0} in {path}, and {high:.0} in {high_path}")))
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

/// The smallest and the largest `total`, each with its report's path, if they are far apart.
fn extremes<'r>(
    reports: &[ReportTotal<'r>],
    total: fn(&ReportTotal<'_>) -> Option<f64>,
    negligible: f64,
) -> Option<[(&'r str, f64); 2]> {
    let among = |with_counted: bool, max_ratio: f64| {
        let included = reports.iter().filter(|report| with_counted || !report.is_counted);
        let totals = included.filter_map(|report| Some((report.path, total(report)?)));
        let order = |(a_path, a): &(&str, f64), (b_path, b): &(&str, f64)| {
            a.total_cmp(b).then(a_path.cmp(b_path))
        };
        let ends @ [(_, low), (_, high)] = [totals.clone().min_by(order)?, totals.max_by(order)?];
        (high > max_ratio * low && high > low + negligible).then_some(ends)
    };
    among(false, MAX_RATIO).or_else(|| among(true, MAX_RATIO_IF_COUNTED))
}
