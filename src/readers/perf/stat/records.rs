//! `perf stat` as `-x` records and as `-j` lines.

use std::borrow::Cow;
use std::sync::OnceLock;

use itertools::Itertools;
use regex::{Regex, regex};

use super::counters::Counters;
use super::json;
use super::metrics::{self, Headings, signed_number};
use super::syntax::{
    PLACE, PLACE_HEADINGS, UNCOUNTED, interval_and_place, not_a_counter, pattern, reading,
    skip_unknown_line,
};
use super::text::is_repeated_heading;
use crate::input::error::Result;
use crate::profile::report::Report;
use crate::readers::cells::ungrouped_number;
use crate::readers::lines::{self, Lines};
use crate::readers::text_format::{LineBefore, TextFormat};

pub const FORMAT: TextFormat = TextFormat {
    classify_line_before,
    ..TextFormat::new(starts, |lines, report| read(lines, report, false))
};
/// Without its running percentage, or with spaces between its fields, a record could be any output.
pub const LOOSE_FORMAT: TextFormat =
    TextFormat { is_distinctive: false, starts: starts_loosely, ..FORMAT };

const SEPARATORS: [&str; 5] = [";", "\t", "|", ",", " "];
const NUMBER: &str = "[0-9]+(?:[.,][0-9]+)?";

/// The patterns for one separator.
struct Patterns {
    separator: &'static str,
    place: Regex,
    counter: Regex,
    /// A line that has only a metric, and empty fields in place of a counter.
    metric_line: Regex,
    /// The metric at the end of a `counter` or a `metric_line`.
    metric: Regex,
}

fn patterns(index: usize) -> &'static Patterns {
    static ALL: [OnceLock<Patterns>; 5] = [const { OnceLock::new() }; 5];
    ALL[index].get_or_init(|| {
        let (separator, escaped) = (SEPARATORS[index], regex::escape(SEPARATORS[index]));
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
fn unquoted(line: &str) -> Cow<'_, str> {
    let separator =
        SEPARATORS[..4].iter().copied().find(|separator| has_five_fields(line, separator));
    let Some(separator) = separator.filter(|_| !line.starts_with('{')) else { return line.into() };
    let fields = || line.split(separator);
    match line.starts_with('"') || fields().skip(1).take(2).any(|field| field.starts_with(' ')) {
        true => fields().map(|field| field.trim_matches([' ', '"'])).join(separator).into(),
        false => line.into(),
    }
}

fn has_five_fields(line: &str, separator: &str) -> bool {
    line.matches(separator).nth(3).is_some()
}

fn patterns_for_record(line: &str) -> Option<&'static Patterns> {
    let index = SEPARATORS.iter().position(|separator| has_five_fields(line, separator))?;
    line.contains(|character: char| character.is_ascii_digit()).then(|| patterns(index))
}

/// The headings of `--metric-only`, each of which is followed by the separator.
fn headings(line: &str) -> Option<(&'static Patterns, Headings)> {
    let index = SEPARATORS[..4].iter().position(|separator| line.ends_with(separator))?;
    let labels =
        || line.split(SEPARATORS[index]).filter(|label| !PLACE_HEADINGS.contains(&label.trim()));
    labels().any(metrics::is_known_heading).then(|| (patterns(index), Headings::of(labels())))
}

pub fn starts(text: &str) -> bool {
    let line = &*unquoted(lines::first(text));
    // A quick test that avoids compiling the large patterns for most other lines.
    let has_percentage = || regex!(r"[.,][0-9]{2}(?:[,;\t|]|$)").is_match(line);
    let is_record = |patterns: &Patterns| {
        patterns.separator != " "
            && patterns.counter.captures(line).is_some_and(|found| found["running"].len() > 3)
    };
    if line.starts_with('{') {
        return line.contains("\"counter-value\"")
            || line.split('"').any(metrics::is_known_heading);
    }
    has_percentage() && patterns_for_record(line).is_some_and(is_record) || headings(line).is_some()
}

pub fn starts_loosely(text: &str) -> bool {
    let line = &*unquoted(lines::first(text));
    patterns_for_record(line).is_some_and(|patterns| patterns.counter.is_match(line))
}

/// A record starts with a number, and has several fields of which one is empty or a unit.
fn resembles_a_record(line: &str) -> bool {
    let line = line.trim_start();
    let has_fields = |separator: &&str| {
        let first = line.split(separator).next().unwrap_or(line);
        let starts_with_value = !first.contains(' ')
            && first.contains(|character: char| character.is_ascii_digit())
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

pub fn classify_line_before(line: &str) -> LineBefore {
    if resembles_a_record(line) {
        return LineBefore::DamagedRow;
    }
    let line = line.trim();
    let may_be_record =
        line.starts_with(['<', '{']) || line.starts_with(char::is_numeric) && !line.contains(' ');
    if may_be_record { LineBefore::PossibleRow } else { LineBefore::OtherOutput }
}

#[derive(Default)]
struct Records {
    counters: Counters,
    /// `None` for JSON.
    patterns: Option<&'static Patterns>,
    /// The headings of `--metric-only`, and whether their first column is the time.
    headings: Option<Headings>,
    has_intervals: bool,
}

/// `is_output_file` means that `perf stat -o` wrote the file, so no other output is expected in it.
pub fn read(lines: &mut Lines<'_>, report: &mut Report, is_output_file: bool) -> Result<()> {
    let first = &*unquoted(lines::first(lines.peek()?)).into_owned();
    let (of_headings, headings) = headings(first).unzip();
    let patterns =
        of_headings.or_else(|| patterns_for_record(first).filter(|_| !first.starts_with('{')));
    let mut records = Records { patterns, headings, ..Records::default() };
    while let Some(line) = lines.next()? {
        let text = line.text;
        if text.starts_with('#') {
            if !is_repeated_heading(text) && lines.another_report_starts()? {
                break;
            }
            continue;
        } else if line.is_blank() {
            continue;
        } else if records.add(&unquoted(text))? {
            lines.mark_data()?;
            continue;
        }
        let error = (resembles_a_record(text) || !line.has_line_end).then(|| not_a_counter(text));
        let may_be_record = is_output_file || classify_line_before(text) != LineBefore::OtherOutput;
        if !skip_unknown_line(lines, error, may_be_record)? {
            break;
        }
    }
    records.counters.finish(report)
}

impl Records {
    /// Adds a record, and returns whether `line` is one.
    fn add(&mut self, line: &str) -> Result<bool> {
        let Some(patterns) = self.patterns else {
            if !line.starts_with('{') {
                return Ok(false);
            }
            return json::add(line, &mut self.counters).map(|()| true);
        };
        if self.headings.is_some() {
            return self.add_metrics(patterns, line);
        }
        let found = if let Some(found) = patterns.counter.captures(line) {
            self.counters.add(&reading(&found, ungrouped_number)?)?;
            found
        } else if let Some(found) = patterns.metric_line.captures(line) {
            if found.name("running").is_some() {
                self.counters.pmu = found.name("pmu").map(|pmu| pmu.as_str().to_owned());
            }
            found
        } else {
            return Ok(false);
        };
        let rest = &line[found.get_match().end()..];
        // Only a metric, its unit and its threshold may follow. More fields mean a lost line end.
        if patterns.separator != " " && rest.matches(patterns.separator).count() > 4 {
            return Err(not_a_counter(line));
        }
        if let Some(metric) = patterns.metric.captures(rest)
            && let Some(value) = signed_number(&metric["value"])
        {
            let (_, place) = interval_and_place(&found);
            metrics::add_beside_count(&mut self.counters, place, value, &metric["label"])?;
        }
        Ok(true)
    }

    /// Adds a line of `--metric-only`. Only the headings show whether the first field is a time.
    fn add_metrics(&mut self, patterns: &Patterns, line: &str) -> Result<bool> {
        if headings(line).is_some() {
            self.has_intervals = line.trim_start().starts_with("time");
            return Ok(true);
        }
        let (interval, rest) = match line.split_once(patterns.separator) {
            Some((time, rest)) if self.has_intervals => (ungrouped_number(time.trim()), rest),
            Some(_) => (None, line),
            None => return Ok(false),
        };
        let found = self.headings.as_ref().zip(patterns.place.captures(rest));
        let Some((headings, start)) = found else { return Ok(false) };
        if self.has_intervals && interval.is_none() && !line.trim_start().starts_with("summary") {
            return Ok(false);
        }
        self.counters.enter_interval(interval)?;
        let cells = rest[start.get_match().end()..].split(patterns.separator);
        let (_, place) = interval_and_place(&start);
        headings.add_row(&mut self.counters, place, cells).map(|()| true)
    }
}
