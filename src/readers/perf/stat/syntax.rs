//! What the text and the records of `perf stat` have in common.

use regex::{Captures, Regex};

use super::counters::Reading;
use crate::input::error::{InputError, Result, damaged_text};
use crate::readers::cells::ungrouped_number;
use crate::readers::lines::Lines;

/// A CPU (`-A`), a thread (`--per-thread`), or a group and its size (such as `--per-core`).
pub const PLACE: &str =
    r"(?:(?<group>[SN]\d+(?:-\w+)*)SEP\d+SEP|(?<place>CPU\d+|[^\s,;]+-\d+)SEP)?";
pub const UNCOUNTED: &str = "<not [a-z]+>";

/// Compiles `text` with `separator` in place of each `SEP`.
pub fn pattern(text: &str, separator: &str) -> Regex {
    Regex::new(&text.replace("SEP", separator)).expect("the pattern is valid")
}

pub fn interval_and_place<'l>(found: &Captures<'l>) -> (Option<f64>, Option<&'l str>) {
    let text = |name| found.name(name).map(|text| text.as_str());
    (text("interval").and_then(ungrouped_number), text("place").or(text("group")))
}

/// The reading in a match of a counter's pattern.
pub fn reading<'l>(
    found: &Captures<'l>,
    parse: impl Fn(&str) -> Option<f64>,
) -> Result<Reading<'l>> {
    let text = |name| found.name(name).map(|text| text.as_str());
    let value = text("value").filter(|value| !value.starts_with('<'));
    let (interval, place) = interval_and_place(found);
    let unit = text("old_unit").map(|_| "msec").or(text("unit")).or(text("other_unit"));
    Ok(Reading {
        interval,
        place,
        cgroup: text("cgroup"),
        value: value.map(|value| parse(value).ok_or_else(|| not_a_counter(value))).transpose()?,
        unit: unit.unwrap_or_default(),
        event: text("event").unwrap_or_default(),
        percent_running: text("running").and_then(ungrouped_number).unwrap_or(100.0),
    })
}

pub fn not_a_counter(text: &str) -> InputError {
    damaged_text(text, "is not a counter reading")
}

/// Handles a line that is not a counter: fails with `error` if there is one, or else skips the line.
/// Returns false if another report starts on the line.
pub fn skip_unknown_line(
    lines: &mut Lines<'_>,
    error: Option<InputError>,
    may_be_row: bool,
) -> Result<bool> {
    if lines.another_report_starts()? || error.is_none() && lines.any_report_starts()? {
        return Ok(false);
    }
    error.map_or(Ok(()), Err)?;
    if may_be_row { lines.mark_possible_row() } else { lines.mark_other_output() }?;
    Ok(true)
}

pub const PLACE_HEADINGS: [&str; 8] =
    ["time", "cpu", "cpus", "core", "die", "socket", "node", "thread"];
