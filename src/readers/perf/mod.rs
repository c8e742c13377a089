//! The output of Linux perf, and folded stacks.

mod counters;
pub mod folded;
mod names;
pub mod report;
mod report_section;
pub mod script;
pub mod stat;

use crate::input::number::DecimalMark;

/// A number without thousands separators, so that a comma is a decimal one.
fn plain_number(text: &str) -> Option<f64> {
    DecimalMark::Point.parse(&text.replace(',', ".")).filter(|value| *value >= 0.0)
}
