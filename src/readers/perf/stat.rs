//! `perf stat` as text.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::counters::{Counters, Reading};
use super::plain_number;
use super::stat_metrics::{self, Headings, signed_number};
use crate::input::error::InputError;
use crate::input::number::DecimalMark;
use crate::profile::event::EventName;
use crate::profile::metric::{ELAPSED_TIME, SYSTEM_TIME, USER_TIME, Unit};
use crate::profile::report::{Report, second_report};
use crate::readers::lines::{self, Lines};
use crate::readers::text::{TextFormat, another_report_starts, any_report_starts};
use crate::wording::excerpt;

pub const FORMAT: TextFormat = TextFormat {
    is_remnant: |line| {
        line.starts_with(" ") && TIMES.iter().any(|(label, ..)| line.trim_end().ends_with(label))
    },
    ..TextFormat::new(starts, read)
};

const TITLE: &str = "Performance counter stats for";
/// `-A` gives a CPU; `--per-core` and the like a place and its number of CPUs; `--per-thread` a thread.
pub const PLACE: &str =
    r"(?:(?<group>[SN]\d+(?:-\w+)*)SEP\d+SEP|(?<place>CPU\d+|[^\s,;]+-\d+)SEP)?";
pub const UNCOUNTED: &str = "<not [a-z]+>";
const INTERVAL: &str = r"^\s*(?:(?<interval>\d+\.\d{9})SEP|summarySEP)?";
const TIMES: [(&str, &str, Unit); 3] = [
    ("seconds time elapsed", ELAPSED_TIME, Unit::Elapsed),
    ("seconds user", USER_TIME, Unit::Seconds),
    ("seconds sys", SYSTEM_TIME, Unit::Seconds),
];

pub fn pattern(text: &str, separator: &str) -> Regex {
    Regex::new(&text.replace("SEP", separator)).expect("the pattern is valid")
}

static COUNTER: LazyLock<Regex> = LazyLock::new(|| {
    let value =
        format!(r"(?<value>{UNCOUNTED}|[0-9][0-9.,'’\u{{a0}}\u{{202f}}]*(?: [0-9]{{3}}[0-9.,]*)*)");
    // Only a unit stands one space from both the value and the event.
    let unit = r"(?:SEP(?<unit>msec|ms|us|ns|Joules|MiB|MB|Bytes|C)SEP| (?<other_unit>[0-9]*[A-Za-z']{1,8}) |SEP)";
    let event = r"(?<event>[A-Za-z]\S*(?: \[[a-z]\w*\])?)(?<old_unit> \(msec\))?(?:SEP(?<cgroup>[^\s#(\[]\S*))?";
    let remarks = r"(?:SEP(?:[#(].*)?[(\[]\s*(?<running>[0-9.,]+)%[)\]]|SEP[#(].*)?";
    pattern(&format!(r"{INTERVAL}{PLACE}{value}{unit}{event}{remarks}\s*$"), r"\s+")
});

pub fn starts(text: &str) -> bool {
    let line = lines::first(text);
    line.trim_start().starts_with(TITLE)
        || (line.starts_with("#  ") && line.contains(" time ") && interval_headings(line).is_some())
}

/// What follows the time and the place in the headings of `-I`, if `line` has them.
fn interval_headings(line: &str) -> Option<&str> {
    let mut rest = line.strip_prefix('#')?.trim_start().strip_prefix("time")?.trim_start();
    while let Some(("CPU" | "cpus" | "core" | "socket" | "die" | "node" | "comm-pid", after)) =
        rest.split_once(' ')
    {
        rest = after.trim_start();
    }
    let are_metrics =
        || rest.split("  ").any(|label| stat_metrics::is_telltale(label.trim_end_matches(" %")));
    (rest.starts_with("counts ") && rest.contains(" events") || are_metrics()).then_some(rest)
}

struct Text {
    counters: Counters,
    mark: DecimalMark,
    /// Of `--metric-only`.
    headings: Option<Headings>,
    /// The core type of the last counter or group, to which the metrics beneath it belong.
    pmu: Option<String>,
    has_data: bool,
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
    let ahead = lines::split(lines.ahead()?).skip(1).filter_map(|line| COUNTER.captures(line));
    let cells: Vec<&str> =
        ahead.take(1000).filter_map(|found| Some(found.name("value")?.as_str())).collect();
    let mark = DecimalMark::shown_by(cells).unwrap_or(DecimalMark::Point);
    let title = lines.next()?.map(|line| line.text.to_owned()).unwrap_or_default();
    let headings =
        interval_headings(&title).filter(|own| !own.starts_with("counts ")).map(Headings::in_text);
    let mut own =
        Text { counters: Counters::default(), mark, headings, pmu: None, has_data: false };
    own.counters.is_system_wide = title.contains("'system wide'") || title.contains("'CPU(s)");
    own.counters.has_title = true;
    let (has_intervals, mut has_title, mut is_complete) =
        (!title.contains(TITLE), title.contains(TITLE), false);
    while let Some(line) = lines.next()? {
        let (text, is_whole) = (line.text.trim(), line.is_whole);
        if is_advice(line.text) && has_intervals {
            lines.put_back();
            break;
        }
        if line.text.starts_with('#') {
            if !is_own_comment(line.text) && another_report_starts(lines)? {
                break;
            }
            continue;
        } else if line.is_blank() || is_table_of_repeats(text) {
            continue;
        }
        if let Some((_, name, unit)) = TIMES.iter().find(|(label, _, _)| text.contains(label)) {
            let seconds = text.split(' ').next().and_then(plain_number);
            let seconds = seconds.filter(|_| text.matches("seconds").count() == 1);
            own.counters.add_to_total(name, *unit, seconds.ok_or_else(|| not_a_counter(text))?)?;
            is_complete = true;
        } else if text.starts_with(TITLE) {
            if std::mem::replace(&mut has_title, true) {
                return Err(second_report("perf stat"));
            }
        } else if is_complete && !is_damaged_time(line.text) {
            if !is_perfs_own || is_advice(line.text) {
                lines.put_back();
                break;
            } else if any_report_starts(lines)? {
                break;
            }
            lines.mark_doubtful()?;
            continue;
        } else if !own.add(line.text, has_title)? {
            let error = (resembles_a_counter(line.text) || !is_whole).then(|| not_a_counter(text));
            if another_report_starts(lines)? || error.is_none() && any_report_starts(lines)? {
                break;
            }
            error.map_or(Ok(()), Err)?;
            if is_perfs_own { lines.mark_doubtful() } else { lines.mark_foreign() }?;
            continue;
        }
        lines.mark_data()?;
    }
    if !is_complete && !has_intervals && own.headings.is_none() {
        return Err(InputError::damaged("the counters end before the elapsed time"));
    }
    own.counters.finish(report)
}

/// The date, and the headings of `-I`, which come again among the counts.
pub fn is_own_comment(line: &str) -> bool {
    line.starts_with("# started on ") || starts(line)
}

/// The start of what perf says last about events that it could not count.
fn is_advice(line: &str) -> bool {
    ["Some events weren't counted", "The events in group"]
        .iter()
        .any(|start| line.starts_with(start))
}

/// What `-r` prints with `--table`.
fn is_table_of_repeats(text: &str) -> bool {
    text.split_once(' ').is_some_and(|(_, rest)| rest.starts_with("(+") || rest.starts_with("(-"))
}

/// perf indents all that it prints, and programs seldom do.
fn resembles_a_counter(line: &str) -> bool {
    line.starts_with("  ") && line.contains(|own: char| own.is_ascii_digit() || own == '<')
        || line.contains("  # ")
}

fn is_damaged_time(line: &str) -> bool {
    line.starts_with("     ") && line.trim_start().starts_with(|first: char| first.is_ascii_digit())
}

impl Text {
    /// Takes a count, a metric or a line of `--metric-only`, and says whether `line` is one.
    /// Before a title, every such line starts with the time of its interval.
    fn add(&mut self, line: &str, has_title: bool) -> Result<bool, InputError> {
        static START: LazyLock<Regex> =
            LazyLock::new(|| pattern(&format!("{INTERVAL}{PLACE}"), r"(?:\s+|$)"));
        static METRIC: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"^(?:[A-Za-z]\w*(?: \((?<pmu>\w+)\))?)?\s*(?:#\s|$)|^\([^()]*\)(?:\s+\([^()]*\))?$",
                "",
            )
        });
        let Some(start) = START.captures(line) else { return Ok(false) };
        let (interval, place) = interval_and_place(&start);
        let rest = line[start.get_match().end()..].trim();
        if !has_title && interval.is_none() {
            return Ok(false);
        }
        if let Some(headings) = &self.headings {
            let is_row = !rest.starts_with(|first: char| first.is_alphabetic() || first == '%')
                || rest.starts_with("nan");
            if is_row && self.counters.enter(interval)? {
                headings.add_row(&mut self.counters, place, rest.split_whitespace())?;
            }
            return Ok(is_row);
        }
        if let Some(found) = COUNTER.captures(line) {
            let reading = reading(&found, |value| self.mark.parse(value))?;
            self.pmu = EventName::parse(reading.event).core_type().map(str::to_owned);
            self.counters.add(&reading)?;
        } else if let Some(found) =
            METRIC.captures(rest).filter(|own| rest.contains(['#', '(']) || own[0].is_empty())
        {
            if rest.starts_with(char::is_alphabetic) {
                self.pmu = found.name("pmu").map(|pmu| pmu.as_str().to_owned());
            }
            self.counters.enter(interval)?;
        } else if !self.has_data
            && line.starts_with(' ')
            && !rest.contains(['#', '<'])
            && !rest.starts_with(char::is_numeric)
        {
            self.headings = Some(Headings::in_text(rest));
            return Ok(true);
        } else {
            return Ok(false);
        }
        self.has_data = true;
        self.add_metric(place, rest).map(|()| true)
    }

    /// What follows `#`, such as `60.0 %  tma_backend_bound  (50.00%)`.
    fn add_metric(&mut self, place: Option<&str>, text: &str) -> Result<(), InputError> {
        let Some((_, metric)) = text.split_once("# ") else { return Ok(()) };
        let metric = metric.split(['(', '[']).next().unwrap_or(metric).trim();
        let (value, label) = metric.split_at(metric.find([' ', '%']).unwrap_or(metric.len()));
        match signed_number(value) {
            _ if metric.contains('#') => Err(not_a_counter(text)),
            Some(value) => stat_metrics::add_beside_count(
                &mut self.counters,
                place,
                self.pmu.as_deref(),
                value,
                label,
            ),
            None if value.starts_with(char::is_numeric) && label.contains('_') => {
                Err(not_a_counter(text))
            }
            None => Ok(()),
        }
    }
}

pub fn interval_and_place<'l>(found: &Captures<'l>) -> (Option<f64>, Option<&'l str>) {
    let text = |name| found.name(name).map(|text| text.as_str());
    (text("interval").and_then(plain_number), text("place").or(text("group")))
}

pub fn reading<'l>(
    found: &Captures<'l>,
    parse: impl Fn(&str) -> Option<f64>,
) -> Result<Reading<'l>, InputError> {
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
        percent_running: text("running").and_then(plain_number).unwrap_or(100.0),
    })
}

pub fn not_a_counter(text: &str) -> InputError {
    InputError::damaged(format!("{} is not a counter reading", excerpt(text)))
}
