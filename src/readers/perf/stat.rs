//! `perf stat` as text, as `-x` records and as `-j` lines.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::counters::{Counters, Reading};
use super::plain_number;
use crate::input::error::InputError;
use crate::input::number::DecimalMark;
use crate::profile::metric::{ELAPSED_TIME, Unit};
use crate::profile::report::{Report, second_report};
use crate::readers::lines::{self, Lines};
use crate::readers::text::{TextFormat, another_report_starts};
use crate::wording::excerpt;

pub const TEXT: TextFormat = TextFormat { starts: starts_text, distinctive: true, read: read_text };
pub const RECORDS: TextFormat =
    TextFormat { starts: starts_records, distinctive: false, read: read_records };

const TITLE: &str = "Performance counter stats for";
/// `-A` gives a CPU; `--per-core` and the like a place and its number of CPUs; `--per-thread` a thread.
const PLACE: &str = r"(?:(?<place>CPU\d+|[^\s,;]+-\d+)SEP|(?<group>[SN]\d+(?:-\w+)*)SEP\d+SEP)?";
const UNCOUNTED: &str = "<not [a-z]+>";

fn pattern(text: &str, separator: &str) -> Regex {
    Regex::new(&text.replace("SEP", separator)).expect("the pattern is valid")
}

fn starts_text(text: &str) -> bool {
    let line = lines::first(text);
    line.trim_start().starts_with(TITLE)
        || (line.starts_with("#  ")
            && line.contains(" time ")
            && line.contains(" counts ")
            && line.contains(" events"))
}

fn read_text(lines: &mut Lines<'_>, report: &mut Report) -> Result<(), InputError> {
    static COUNTER: LazyLock<Regex> = LazyLock::new(|| {
        let value = format!(
            r"(?<value>{UNCOUNTED}|[0-9][0-9.,'’\u{{a0}}\u{{202f}}]*(?: [0-9]{{3}}[0-9.,]*)*)"
        );
        let unit = r"(?:(?<unit>msec|ms|ns|Joules|MiB|MB|Bytes|C)SEP)?";
        let running = r"(?:.*\(\s*(?<running>[0-9.,]+)%\)\s*$)?";
        pattern(
            &format!(
                r"^\s*(?:(?<interval>\d+\.\d{{9}})SEP)?{PLACE}{value}SEP{unit}(?<event>[A-Za-z]\S*)(?<old_unit> \(msec\))?{running}"
            ),
            r"\s+",
        )
    });
    let times = [
        ("seconds time elapsed", ELAPSED_TIME, Unit::Elapsed),
        ("seconds user", "User Time", Unit::Seconds),
        ("seconds sys", "System Time", Unit::Seconds),
    ];
    let ahead = lines::split(lines.ahead()?).skip(1).filter_map(|line| COUNTER.captures(line));
    let cells: Vec<&str> =
        ahead.take(1000).filter_map(|found| Some(found.name("value")?.as_str())).collect();
    let mark = DecimalMark::shown_by(cells).unwrap_or(DecimalMark::Point);
    let mut counters = Counters::default();
    let title = lines.next()?.map(|line| line.text.to_owned()).unwrap_or_default();
    counters.is_system_wide = title.contains("'system wide'") || title.contains("'CPU(s)");
    let (has_intervals, mut is_complete) = (!title.contains(TITLE), false);
    while let Some(line) = lines.next()? {
        let text = line.text.trim();
        if line.is_blank() || text.starts_with('#') {
            continue;
        }
        if let Some((_, name, unit)) = times.iter().find(|(label, _, _)| text.contains(label)) {
            let seconds = text.split(' ').next().unwrap_or_default();
            counters.add_to_total(
                name,
                *unit,
                plain_number(seconds).ok_or_else(|| not_a_counter(text))?,
            );
            is_complete = true;
        } else if text.starts_with(TITLE) && has_intervals {
            continue;
        } else if text.starts_with(TITLE) {
            return Err(second_report("perf stat"));
        } else if is_complete {
            lines.put_back();
            break;
        } else if let Some(found) = COUNTER.captures(text) {
            counters.add(&reading(&found, |value| mark.parse(value))?)?;
        } else if !text.contains(" #") && !text.starts_with('(') {
            return Err(not_a_counter(text));
        }
    }
    if !is_complete && !has_intervals {
        return Err(InputError::damaged("the counters end before the elapsed time"));
    }
    counters.finish(report)
}

fn reading<'l>(
    found: &Captures<'l>,
    parse: impl Fn(&str) -> Option<f64>,
) -> Result<Reading<'l>, InputError> {
    let text = |name| found.name(name).map(|text| text.as_str());
    let value = text("value").filter(|value| !value.starts_with('<'));
    Ok(Reading {
        interval: text("interval").and_then(plain_number),
        place: text("place").or(text("group")),
        value: value.map(|value| parse(value).ok_or_else(|| not_a_counter(value))).transpose()?,
        unit: text("old_unit").map_or(text("unit").unwrap_or_default(), |_| "msec"),
        event: text("event").unwrap_or_default(),
        percent_running: text("running").and_then(plain_number).unwrap_or(100.0),
    })
}

fn not_a_counter(text: &str) -> InputError {
    InputError::damaged(format!("{} is not a counter reading", excerpt(text)))
}

/// The pattern of `-x` records, for the separator that `line` uses.
fn record_pattern(line: &str) -> Option<&'static Regex> {
    const SEPARATORS: [&str; 5] = [";", "\t", "|", ",", " "];
    static PATTERNS: [std::sync::OnceLock<Regex>; 5] = [const { std::sync::OnceLock::new() }; 5];
    let which = SEPARATORS.iter().position(|separator| line.matches(separator).count() >= 4)?;
    if !line.contains(|character: char| character.is_ascii_digit()) {
        return None;
    }
    Some(PATTERNS[which].get_or_init(|| {
        let number = "[0-9]+(?:[.,][0-9]+)?";
        // A raw event, such as `cpu/event=0x3c,umask=0/`, may hold the separator.
        let event = r"(?<event>[A-Za-z][A-Za-z0-9_.:=-]*(?:/[^/]*/[a-zA-Z]*)?)";
        let start = format!(r"^ *(?:(?<interval>[0-9]+\.[0-9]+)SEP|summarySEP)?{PLACE}(?<value>{UNCOUNTED}|{number})");
        let end = format!("(?:{number}%SEP)?[0-9]+SEP(?<running>[0-9]+(?:[.,][0-9]{{2}})?)(?:SEP|$)");
        pattern(&format!("{start}SEP(?<unit>[A-Za-z]*)SEP{event}SEP{end}"), &regex::escape(SEPARATORS[which]))
    }))
}

fn starts_records(text: &str) -> bool {
    let line = lines::first(text);
    (line.starts_with('{') && line.contains("\"counter-value\""))
        || record_pattern(line).is_some_and(|record| record.is_match(line))
}

fn read_records(lines: &mut Lines<'_>, report: &mut Report) -> Result<(), InputError> {
    let record = record_pattern(lines::first(lines.ahead()?));
    let mut counters = Counters::default();
    while let Some(line) = lines.next()? {
        let text = line.text;
        if line.is_blank() || text.starts_with('#') {
            continue;
        }
        if text.starts_with('{') {
            add_json(text, &mut counters)?;
        } else if let Some(found) = record.and_then(|record| record.captures(text)) {
            counters.add(&reading(&found, plain_number)?)?;
        } else if !has_only_a_metric(text) {
            let error = not_a_counter(text);
            if another_report_starts(lines)? {
                break;
            }
            return Err(error);
        }
    }
    counters.finish(report)
}

/// A further metric of the counter above, on a line whose value, unit and event are empty.
fn has_only_a_metric(line: &str) -> bool {
    [",,,", ";;;", "\t\t\t", "|||", "    "].iter().any(|empty| line.contains(empty))
        && !line.contains("<not")
}

fn add_json(line: &str, counters: &mut Counters) -> Result<(), InputError> {
    // In some locales perf writes decimal commas even here, which is not JSON.
    static DECIMAL_COMMA: LazyLock<Regex> = LazyLock::new(|| pattern(r"(: -?[0-9]+),([0-9])", ""));
    static NOT_A_NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r": -?(?:nan|inf)\b", ""));
    let mended = DECIMAL_COMMA.replace_all(line, "$1.$2");
    let object: serde_json::Value =
        serde_json::from_str(&NOT_A_NUMBER.replace_all(&mended, ": null"))
            .map_err(|_| not_a_counter(line))?;
    let text = |name: &str| object[name].as_str();
    let Some((value, event)) = text("counter-value").zip(text("event")) else { return Ok(()) };
    let cpu = text("cpu").map(|cpu| format!("CPU{cpu}"));
    counters.add(&Reading {
        interval: object["interval"].as_f64(),
        place: cpu
            .as_deref()
            .or_else(|| ["core", "die", "socket", "node", "thread"].into_iter().find_map(text)),
        value: (!value.starts_with('<'))
            .then(|| plain_number(value).ok_or_else(|| not_a_counter(value)))
            .transpose()?,
        unit: text("unit").unwrap_or_default(),
        event,
        percent_running: object["pcnt-running"].as_f64().unwrap_or(100.0),
    })
}
