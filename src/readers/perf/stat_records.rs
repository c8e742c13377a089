//! `perf stat` as `-x` records and as `-j` lines.

use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};

use itertools::Itertools;
use regex::Regex;
use serde_json::{Map, Value};

use super::counters::{Counters, Reading};
use super::plain_number;
use super::stat::{
    PLACE, UNCOUNTED, interval_and_place, is_own_comment, not_a_counter, pattern, reading,
};
use super::stat_metrics::{self, Headings, signed_number};
use crate::input::error::InputError;
use crate::profile::event::EventName;
use crate::profile::report::Report;
use crate::readers::lines::{self, Lines};
use crate::readers::text::{LineBefore, TextFormat, another_report_starts, any_report_starts};

pub const FORMAT: TextFormat = TextFormat { judge_line_before, ..TextFormat::new(starts, read) };
/// Without its running percentage, or with spaces between its fields, a record could be any output.
pub const LOOSE_FORMAT: TextFormat =
    TextFormat { distinctive: false, starts: starts_loosely, ..FORMAT };

const SEPARATORS: [&str; 5] = [";", "\t", "|", ",", " "];
const NUMBER: &str = "[0-9]+(?:[.,][0-9]+)?";
const PLACE_HEADINGS: [&str; 8] =
    ["time", "cpu", "cpus", "core", "die", "socket", "node", "thread"];

/// The patterns for one separator.
struct Patterns {
    separator: &'static str,
    place: Regex,
    counter: Regex,
    /// A line with a further metric, whose value is empty.
    metric_line: Regex,
    /// What follows either.
    metric: Regex,
}

fn patterns(which: usize) -> &'static Patterns {
    static ALL: [OnceLock<Patterns>; 5] = [const { OnceLock::new() }; 5];
    ALL[which].get_or_init(|| {
        let (separator, escaped) = (SEPARATORS[which], regex::escape(SEPARATORS[which]));
        let start = format!(r"^ *(?:(?<interval>[0-9]+\.[0-9]+)SEP|summarySEP)?{PLACE}");
        // A raw event, such as `cpu/event=0x3c,umask=0/`, may hold the separator.
        let event = r"(?<event>[A-Za-z][A-Za-z0-9_.:=-]*(?:/[^/]*/[a-zA-Z]*)?(?: \[\w+\])?)";
        let cgroup = format!("(?:(?<cgroup>[A-Za-z/][^{escaped}]*)?SEP)??");
        let end = format!("(?:{NUMBER}%SEP)?[0-9]+SEP(?<running>[0-9]+(?:[.,][0-9]{{2}})?)(?:SEP|$)");
        let group = format!(r"[A-Za-z]\w*(?: \((?<pmu>\w+)\))?SEP{end}");
        Patterns {
            separator,
            counter: pattern(&format!("{start}(?<value>{UNCOUNTED}|{NUMBER})SEP(?<unit>[A-Za-z]*)SEP{event}SEP{cgroup}{end}"), &escaped),
            metric_line: pattern(&format!("{start}SEPSEP(?:{group}|(?:SEP)+)"), &escaped),
            metric: pattern(&format!("^(?<value>-?{NUMBER})SEP(?<label>[^0-9{escaped}][^{escaped}]*)"), &escaped),
            place: pattern(&format!("^{PLACE}"), &escaped),
        }
    })
}

/// `line` without the quotes and spaces that a spreadsheet may put around its fields.
fn bare(line: &str) -> Cow<'_, str> {
    let separator = SEPARATORS[..4].iter().find(|own| line.matches(**own).nth(3).is_some());
    let is_dressed = |own: &&&str| {
        line.starts_with('"') || line.split(**own).skip(1).take(2).any(|own| own.starts_with(' '))
    };
    match separator.filter(|_| !line.starts_with('{')).filter(is_dressed) {
        Some(own) => line.split(own).map(|field| field.trim_matches([' ', '"'])).join(own).into(),
        None => line.into(),
    }
}

fn patterns_for_record(line: &str) -> Option<&'static Patterns> {
    let could_be = |separator: &&str| line.matches(separator).nth(3).is_some();
    let which = SEPARATORS.iter().position(could_be)?;
    line.contains(|own: char| own.is_ascii_digit()).then(|| patterns(which))
}

/// The headings of `--metric-only`, each of which is followed by the separator.
fn headings(line: &str) -> Option<(&'static Patterns, Headings)> {
    let which = SEPARATORS[..4].iter().position(|separator| line.ends_with(separator))?;
    let labels =
        || line.split(SEPARATORS[which]).filter(|own| !PLACE_HEADINGS.contains(&own.trim()));
    labels().any(stat_metrics::is_telltale).then(|| (patterns(which), Headings::of(labels())))
}

pub fn starts(text: &str) -> bool {
    let line = &*bare(lines::first(text));
    let has_percentage = || {
        let decimals = memchr::memchr2_iter(b'.', b',', line.as_bytes())
            .map(|point| &line.as_bytes()[point + 1..]);
        decimals.into_iter().any(|own| {
            matches!(
                own,
                [b'0'..=b'9', b'0'..=b'9']
                    | [b'0'..=b'9', b'0'..=b'9', b',' | b';' | b'\t' | b'|', ..]
            )
        })
    };
    let is_record = |own: &Patterns| {
        own.separator != " "
            && own.counter.captures(line).is_some_and(|found| found["running"].len() > 3)
    };
    match line.starts_with('{') {
        true => {
            line.contains("\"counter-value\"") || line.split('"').any(stat_metrics::is_telltale)
        }
        false => {
            has_percentage() && patterns_for_record(line).is_some_and(is_record)
                || headings(line).is_some()
        }
    }
}

pub fn starts_loosely(text: &str) -> bool {
    let line = &*bare(lines::first(text));
    patterns_for_record(line).is_some_and(|own| own.counter.is_match(line))
}

/// A record starts with a number, and has several fields of which one is empty or a unit.
fn resembles_a_record(line: &str) -> bool {
    let line = line.trim_start();
    let has_fields = |separator: &&str| {
        let first = line.split(separator).next().unwrap_or(line);
        let starts_with_value = !first.contains(' ')
            && first.contains(|own: char| own.is_ascii_digit())
            || line.starts_with("<not");
        let has_unit =
            ["", "msec"].iter().any(|unit| line.contains(&format!("{separator}{unit}{separator}")));
        let has_percentage = line.contains("100.00");
        let is_long = line.matches(separator).count() >= 4;
        has_unit && (starts_with_value || has_percentage)
            || starts_with_value && has_percentage && is_long
    };
    line.starts_with("{\"") && line.contains("counter-") || SEPARATORS[..4].iter().any(has_fields)
}

pub fn judge_line_before(line: &str) -> LineBefore {
    let is_bare = line.starts_with("{\"")
        || line.trim().starts_with(['<', '{'])
        || line.trim().starts_with(char::is_numeric) && !line.trim().contains(' ');
    match () {
        () if resembles_a_record(line) => LineBefore::DamagedRow,
        () if is_bare => LineBefore::Doubtful,
        () => LineBefore::OtherOutput,
    }
}

struct Records {
    counters: Counters,
    patterns: Option<&'static Patterns>,
    /// Of `--metric-only`, and whether they start with the time.
    headings: Option<Headings>,
    has_intervals: bool,
    /// The core type of the last counter or group, to which the metrics beneath it belong.
    pmu: Option<String>,
}

fn read(lines: &mut Lines<'_>, report: &mut Report) -> Result<(), InputError> {
    read_counters(lines, report, false)
}

/// In a file that `is_perfs_own`, no other output is to be expected.
pub fn read_counters(
    lines: &mut Lines<'_>,
    report: &mut Report,
    is_perfs_own: bool,
) -> Result<(), InputError> {
    let first = &*bare(lines::first(lines.ahead()?)).into_owned();
    let (of_headings, headings) = headings(first).unzip();
    let patterns =
        of_headings.or_else(|| patterns_for_record(first).filter(|_| !first.starts_with('{')));
    let mut records = Records {
        counters: Counters::default(),
        patterns,
        headings,
        has_intervals: false,
        pmu: None,
    };
    while let Some(line) = lines.next()? {
        let text = line.text;
        if text.starts_with('#') {
            if !is_own_comment(text) && another_report_starts(lines)? {
                break;
            }
            continue;
        } else if line.is_blank() {
            continue;
        }
        if records.add(&bare(text))? {
            lines.mark_data()?;
            continue;
        }
        let error = (resembles_a_record(text) || !line.is_whole).then(|| not_a_counter(text));
        let may_be_record = is_perfs_own || judge_line_before(text) != LineBefore::OtherOutput;
        if another_report_starts(lines)? || error.is_none() && any_report_starts(lines)? {
            break;
        }
        error.map_or(Ok(()), Err)?;
        if may_be_record { lines.mark_doubtful() } else { lines.mark_foreign() }?;
    }
    records.counters.finish(report)
}

impl Records {
    /// Says whether `line` is a record.
    fn add(&mut self, line: &str) -> Result<bool, InputError> {
        let Some(patterns) = self.patterns else {
            return if line.starts_with('{') {
                self.add_json(line).map(|()| true)
            } else {
                Ok(false)
            };
        };
        if self.headings.is_some() {
            return self.add_metrics(patterns, line);
        }
        let found = if let Some(found) = patterns.counter.captures(line) {
            let reading = reading(&found, plain_number)?;
            self.pmu = EventName::parse(reading.event).core_type().map(str::to_owned);
            self.counters.add(&reading)?;
            found
        } else if let Some(found) = patterns.metric_line.captures(line) {
            if found.name("running").is_some() {
                self.pmu = found.name("pmu").map(|pmu| pmu.as_str().to_owned());
            }
            found
        } else {
            return Ok(false);
        };
        let rest = &line[found.get_match().end()..];
        // A metric, its unit and its threshold; more is another record, whose line end was lost.
        if patterns.separator != " " && rest.matches(patterns.separator).count() > 4 {
            return Err(not_a_counter(line));
        }
        if let Some(metric) = patterns.metric.captures(rest)
            && let Some(value) = signed_number(&metric["value"])
        {
            let place = interval_and_place(&found).1;
            stat_metrics::add_beside_count(
                &mut self.counters,
                place,
                self.pmu.as_deref(),
                value,
                &metric["label"],
            )?;
        }
        Ok(true)
    }

    /// A line of `--metric-only`. Only the headings tell an interval from a metric.
    fn add_metrics(&mut self, patterns: &Patterns, line: &str) -> Result<bool, InputError> {
        if headings(line).is_some() {
            self.has_intervals = line.trim_start().starts_with("time");
            return Ok(true);
        }
        let (interval, rest) = match line.split_once(patterns.separator) {
            Some((time, rest)) if self.has_intervals => (plain_number(time.trim()), rest),
            Some(_) => (None, line),
            None => return Ok(false),
        };
        let Some((own, start)) = self.headings.as_ref().zip(patterns.place.captures(rest)) else {
            return Ok(false);
        };
        if self.has_intervals && interval.is_none() && !line.trim_start().starts_with("summary") {
            return Ok(false);
        }
        self.counters.enter(interval)?;
        let cells = rest[start.get_match().end()..].split(patterns.separator);
        own.add_row(&mut self.counters, interval_and_place(&start).1, cells).map(|()| true)
    }

    fn add_json(&mut self, line: &str) -> Result<(), InputError> {
        // In some locales perf writes decimal commas even here, which is not JSON.
        static DECIMAL_COMMA: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(: -?[0-9]+),([0-9])", ""));
        static NOT_A_NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r": -?(?:nan|inf)\b", ""));
        let mended = DECIMAL_COMMA.replace_all(line, "$1.$2");
        let object: Map<String, Value> =
            serde_json::from_str(&NOT_A_NUMBER.replace_all(&mended, ": null"))
                .map_err(|_| not_a_counter(line))?;
        let text = |name: &str| object.get(name)?.as_str();
        let number = |name: &str| object.get(name)?.as_f64().or_else(|| signed_number(text(name)?));
        let cpu = text("cpu").map(|cpu| format!("CPU{cpu}"));
        let place = cpu.as_deref().or_else(|| PLACE_HEADINGS[3..].iter().copied().find_map(text));
        if let Some((value, event)) = text("counter-value").zip(text("event")) {
            self.pmu = EventName::parse(event).core_type().map(str::to_owned);
            self.counters.add(&Reading {
                interval: number("interval"),
                place,
                cgroup: text("cgroup").filter(|own| !own.is_empty()),
                value: (!value.starts_with('<'))
                    .then(|| plain_number(value).ok_or_else(|| not_a_counter(value)))
                    .transpose()?,
                unit: text("unit").unwrap_or_default(),
                event,
                percent_running: number("pcnt-running").unwrap_or(100.0),
            })?;
        } else if let Some(group) = text("metricgroup") {
            self.pmu = group.split_once(" (").map(|(_, pmu)| pmu.trim_end_matches(')').to_owned());
        } else if object.keys().any(|key| stat_metrics::is_telltale(key)) {
            let is_metric = |key: &&String| {
                !PLACE_HEADINGS.contains(&key.as_str())
                    && !["interval", "aggregate-number"].contains(&key.as_str())
            };
            let keys = || object.keys().filter(is_metric).filter(|key| number(key).is_some());
            let cells: Vec<String> =
                keys().filter_map(|key| Some(number(key)?.to_string())).collect();
            self.counters.enter(number("interval"))?;
            return Headings::of(keys().map(String::as_str)).add_row(
                &mut self.counters,
                place,
                cells.iter().map(String::as_str),
            );
        } else if !object.contains_key("metric-value") && !object.is_empty() {
            return Err(not_a_counter(line));
        }
        number("metric-value").zip(text("metric-unit")).map_or(Ok(()), |(value, label)| {
            stat_metrics::add_beside_count(
                &mut self.counters,
                place,
                self.pmu.as_deref(),
                value,
                label,
            )
        })
    }
}
