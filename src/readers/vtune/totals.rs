//! Checks a table's rows against the totals that it states.

use super::header::Header;
use crate::input::error::{EXPORT_AGAIN, Warning};
use crate::profile::metric::{CPU_TIME, Unit};
use crate::profile::values::sum;
use crate::readers::table_builder::TableBuilder;

/// The largest accepted difference between a share and the stated share, apart from rounding.
const TOLERANCE: f64 = 0.01;
/// Text reports print times to the millisecond, and percentages to one decimal.
const TIME_ROUNDING: f64 = 0.0005;
const PERCENT_ROUNDING: f64 = 0.05;

fn rows_are_missing() -> Warning {
    let what = "the rows do not add up to the totals that the report states";
    let cause = "rows are missing, as after -limit or when a file is cut off";
    Warning::new(None, what, cause, EXPORT_AGAIN)
}

/// A warning, if any stated inclusive share differs from `time / total`. `stated` has pairs of a
/// share and a time, and `total` is the time of all `rows`.
pub fn check_shares(
    mut stated: impl Iterator<Item = (f64, f64)>,
    total: f64,
    rows: usize,
) -> Option<Warning> {
    let tolerance = TOLERANCE + TIME_ROUNDING * rows as f64 / total;
    let differs = |(share, time): (f64, f64)| match total > 0.0 {
        true => (share - time / total).abs() > tolerance,
        false => share > 0.0,
    };
    stated.any(differs).then(rows_are_missing)
}

/// If the percentages add up to less than 100, sets the time of the missing rows and warns.
pub fn infer_remainder(header: &Header, builder: &mut TableBuilder) -> Option<Warning> {
    let (time, percent) = (header.metric(CPU_TIME)?, header.metric("% of CPU Time")?);
    let listed = sum(&builder.columns[percent].values);
    let minimum = 100.0 * (1.0 - TOLERANCE) - PERCENT_ROUNDING * builder.rows() as f64;
    // A spreadsheet may save percentages as fractions.
    if builder.truncated || listed >= minimum || listed <= 1.0 + TOLERANCE {
        return None;
    }
    builder.columns[time].remainder =
        Some(sum(&builder.columns[time].values) * (100.0 / listed - 1.0));
    builder.truncated = true;
    Some(rows_are_missing())
}

/// Whether `values` are the sums of the table's times and counts, as in a spreadsheet's total row.
pub fn are_sums(header: &Header, builder: &TableBuilder, values: &[f64]) -> bool {
    let adds = header.metrics().map(|(_, metric)| metric.unit.is_some_and(Unit::adds));
    let columns = itertools::izip!(adds, builder.columns.values(), values);
    let mut compared = columns.filter(|&(adds, _, value)| adds && *value > 0.0).peekable();
    compared.peek().is_some()
        && compared.all(|(_, column, value)| {
            let total = sum(&[sum(&column.values), column.remainder.unwrap_or(0.0)]);
            (total - value).abs() <= 1e-3 * value
        })
}
