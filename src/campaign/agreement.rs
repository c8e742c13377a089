//! Checks that the reports of one run agree on its CPU time.

use crate::input::error::Warning;
use crate::profile::kind::ReportKind;

/// Reports of one recording differ only by rounding.
const MAX_RATIO: f64 = 1.1;
/// `perf stat` usually counts an execution of its own, and two of those can differ by half.
const MAX_RATIO_TO_PERF_STAT: f64 = 2.0;
/// Start-up and a few samples explain this much in a short run.
const NEGLIGIBLE_SECONDS: f64 = 0.05;

/// One report's total.
pub struct ReportTotal<'r> {
    pub path: &'r str,
    pub kind: &'r str,
    pub cpu_time: f64,
}

/// If two of `reports` disagree: the path of the one with less time, and a warning about it.
pub fn disagreement<'r>(reports: &[ReportTotal<'r>]) -> Option<(&'r str, Warning)> {
    let extremes = |with_perf_stat: bool, max_ratio: f64| {
        let included = reports
            .iter()
            .filter(|report| with_perf_stat || report.kind != ReportKind::PERF_STAT.name());
        let order = |a: &&ReportTotal<'_>, b: &&ReportTotal<'_>| {
            a.cpu_time.total_cmp(&b.cpu_time).then(a.path.cmp(b.path))
        };
        let (least, most) = (included.clone().min_by(order)?, included.max_by(order)?);
        let is_far = most.cpu_time > max_ratio * least.cpu_time
            && most.cpu_time > least.cpu_time + NEGLIGIBLE_SECONDS;
        is_far.then_some((least, most))
    };
    let (least, most) =
        extremes(false, MAX_RATIO).or_else(|| extremes(true, MAX_RATIO_TO_PERF_STAT))?;
    let warning = Warning::new(
        None,
        format!(
            "the reports of one run disagree on its CPU time: {:.3} s in {}, and {:.3} s in {}",
            least.cpu_time, least.path, most.cpu_time, most.path
        ),
        "they are likely to be of different executions, or one is cut short, as by VTune's -limit",
        "export both from one result, or give each execution a run of its own with --repeat or --pattern",
    );
    Some((least.path, warning))
}
