//! Checks that the reports of one run agree on its times and its clockticks.

use itertools::Itertools;

use crate::input::error::Warning;

/// Reports of one recording differ only by rounding.
const MAX_RATIO: f64 = 1.1;
/// `perf stat` usually counts a separate execution, and two executions can differ by half.
const MAX_RATIO_IF_COUNTED: f64 = 2.0;

/// One report's totals.
#[derive(Default)]
pub struct ReportTotal<'r> {
    /// `None` for the sum over a run's parts.
    pub path: Option<&'r str>,
    /// Whether it was measured from outside, by `perf stat` or in a log, and not sampled.
    pub is_counted: bool,
    pub cpu_time: Option<f64>,
    pub wall_time: Option<f64>,
    pub clockticks: Option<f64>,
}

type Total = fn(&ReportTotal<'_>) -> Option<f64>;

impl ReportTotal<'_> {
    fn name(&self) -> &str {
        self.path.unwrap_or("its parts together")
    }
}

/// If two of `reports` disagree: the path of the file with the smaller total, and a warning about it.
pub fn disagreement<'r>(reports: &[ReportTotal<'r>]) -> Option<(&'r str, Warning)> {
    // In a short run, start-up and a few samples explain 0.05 s, or about 1e8 clockticks.
    let of_time = |figure, total: Total| Some((extremes(reports, total, 0.05)?, figure, 3, " s"));
    let (ends, figure, decimals, unit) = of_time("CPU time", |report| report.cpu_time)
        .or_else(|| of_time("wall time", |report| report.wall_time))
        .or_else(|| {
            Some((extremes(reports, |report| report.clockticks, 1e8)?, "clockticks", 0, ""))
        })?;
    let path = ends.iter().find_map(|(report, _)| report.path)?;
    let [low, high] =
        ends.map(|(report, total)| format!("{total:.decimals$}{unit} in {}", report.name()));
    let warning = Warning::new(
        None,
        format!("the reports of one run disagree on its {figure}: {low}, and {high}"),
        "they are likely to be of different executions, or one is cut short, as by VTune's -limit",
        "export both from one result, or give each execution a run of its own with --repeat or --pattern",
    );
    Some((path, warning))
}

/// The smallest and the largest `total`, each with its report, if they are far apart.
fn extremes<'t, 'r>(
    reports: &'t [ReportTotal<'r>],
    total: Total,
    negligible: f64,
) -> Option<[(&'t ReportTotal<'r>, f64); 2]> {
    let among = |with_counted: bool, max_ratio: f64| {
        let included = reports.iter().filter(|report| with_counted || !report.is_counted);
        let totals = included.filter_map(|report| Some((report, total(report)?)));
        let sorted = totals.sorted_by(|a, b| a.1.total_cmp(&b.1).then(a.0.name().cmp(b.0.name())));
        let ends @ [(_, low), (_, high)] = [*sorted.as_slice().first()?, sorted.last()?];
        (high > max_ratio * low && high > low + negligible).then_some(ends)
    };
    among(false, MAX_RATIO).or_else(|| among(true, MAX_RATIO_IF_COUNTED))
}
