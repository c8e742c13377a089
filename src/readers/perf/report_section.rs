//! One section of `perf report`: its headings, its rows and its true total.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{names, plain_number};
use crate::input::error::{EXPORT_AGAIN, InputError, Warning};
use crate::profile::metric::{SAMPLES, Unit};
use crate::profile::symbol::Symbols;
use crate::profile::table::Calls;
use crate::readers::lines::{self, Line};
use crate::readers::table_builder::TableBuilder;
use crate::wording::excerpt;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Field {
    Overhead,
    Children,
    Samples,
    Period,
    /// A percentage that is part of the overhead, such as `sys`.
    OtherNumber,
    Module,
    Symbol,
    Key(&'static str),
    OtherText,
}

impl Field {
    fn named(heading: &str) -> Self {
        match heading {
            "Overhead" | "Self" => Self::Overhead,
            "Children" => Self::Children,
            "Samples" => Self::Samples,
            "Period" => Self::Period,
            "sys" | "usr" | "Latency" => Self::OtherNumber,
            "Shared Object" => Self::Module,
            "Symbol" => Self::Symbol,
            "Pid:Command" | "Tid:Command" => Self::Key("thread"),
            "Command" => Self::Key("process"),
            "CPU" => Self::Key("core"),
            "Socket" => Self::Key("package"),
            "Source:Line" => Self::Key("source-line"),
            "Source File" => Self::Key("file"),
            _ => Self::OtherText,
        }
    }

    fn is_number(self) -> bool {
        matches!(
            self,
            Self::Overhead | Self::Children | Self::Samples | Self::Period | Self::OtherNumber
        )
    }
}

/// Each percentage is printed to two decimals.
const ROUNDING: f64 = 0.005;
/// Call graphs between the rows stand at least this far in.
const GRAPH_INDENT: usize = 8;

#[derive(Default)]
pub struct Section {
    pub events: Vec<String>,
    pub fields: Vec<Field>,
    /// From the title, where `1K` is any number from 1,000 to 1,999.
    samples: f64,
    /// The sum of the rows' exact counts, which -n prints.
    listed_samples: f64,
    event_count: Option<f64>,
    /// The separator of `-t`; otherwise columns are two spaces apart.
    separator: Option<String>,
    rows: usize,
    /// The sums of each event's percentages and periods.
    sums: Vec<(f64, f64)>,
    children: IndexMap<u32, f64>,
    /// perf ends a section with a blank line, and a report that is cut off does not.
    is_ended: bool,
}

impl Section {
    /// `title` is like `352  of event 'cpu-clock'` or `1K of events 'anon group { a, b }'`.
    pub fn titled(title: &str) -> Result<Self, InputError> {
        let quoted = title
            .split('\'')
            .nth(1)
            .ok_or_else(|| InputError::damaged("the section names no event"))?;
        let list =
            quoted.split_once("{ ").map_or(quoted, |(_, members)| members.trim_end_matches(" }"));
        let events: Vec<String> = list.split(", ").map(str::to_owned).collect();
        let count = title.split(' ').next().unwrap_or_default();
        let samples =
            count.replace('K', "e3").replace('M', "e6").replace('G', "e9").parse().unwrap_or(0.0);
        Ok(Self { sums: vec![(0.0, 0.0); events.len()], events, samples, ..Self::default() })
    }

    pub fn is_ended(&self) -> bool {
        self.is_ended
    }

    pub fn end_paragraph(&mut self) {
        self.is_ended = !self.fields.is_empty();
    }

    pub fn comment(&mut self, comment: &str) -> Result<(), InputError> {
        let comment = comment.trim();
        if comment.contains("[.] ")
            || comment.contains("[k] ")
            || comment.contains("# ") && !self.fields.is_empty() && comment.contains("Samples: ")
        {
            return Err(InputError::damaged("the comment runs into the next line"));
        }
        if let Some(count) = comment.strip_prefix("Event count (approx.):") {
            let bad = || {
                InputError::damaged(format!(
                    "the event count {} is not a number",
                    excerpt(count.trim())
                ))
            };
            self.event_count = Some(count.trim().parse::<u64>().map_err(|_| bad())? as f64);
        } else if self.fields.is_empty()
            && ["Overhead", "Self", "Period", "Children", "Samples"]
                .iter()
                .any(|heading| comment.contains(heading))
        {
            let after_heading = comment.trim_start_matches(|character: char| {
                character.is_alphanumeric() || character == ' '
            });
            let separator = after_heading
                .split(|character: char| character.is_alphanumeric() || character == ' ')
                .next();
            let is_spaced = |separator: &&str| {
                separator.is_empty()
                    || comment[..comment.len() - after_heading.len()].contains("  ")
            };
            self.separator = separator.filter(|separator| !is_spaced(separator)).map(str::to_owned);
            let headings = comment.split(self.separator.as_deref().unwrap_or("  ")).map(str::trim);
            self.fields =
                headings.filter(|heading| !heading.is_empty()).map(Field::named).collect();
            let has_weight =
                self.fields.contains(&Field::Overhead) || self.fields.contains(&Field::Period);
            if !has_weight
                || (!self.fields.contains(&Field::Symbol) && self.keys().next().is_none())
            {
                return Err(InputError::new(
                    format!("the columns {} cannot be understood", excerpt(comment)),
                    "a report needs a self overhead or a period, and a symbol or another sort key",
                    "use `perf report --stdio --no-children -g none -n --show-total-period --sort comm,dso,sym`",
                ));
            }
        }
        Ok(())
    }

    /// The kind and field of each key. Beside a symbol, the command and module only describe it.
    fn keys(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let by_symbol = self.fields.contains(&Field::Symbol);
        self.fields.iter().enumerate().filter_map(move |(position, field)| match *field {
            Field::Key("process" | "file") | Field::Module if by_symbol => None,
            Field::Key(kind) => Some((kind, position)),
            Field::Module => Some(("module", position)),
            _ => None,
        })
    }

    pub fn key_kinds(&self) -> Vec<&'static str> {
        self.keys().map(|(kind, _)| kind).collect()
    }

    fn is_call_graph(&self, line: &str) -> bool {
        let mut words = line.split_whitespace();
        let starts_with_number = words.next().and_then(number).is_some();
        let is_row = self.has_separator(line) || line.contains(" [.] ") && starts_with_number;
        match lines::indent(line) {
            _ if is_row => false,
            // `-g folded` puts a weight and a stack at the margin.
            0 => {
                starts_with_number
                    && words.next().is_some()
                    && (self.separator.is_some() || !line.contains("  "))
            }
            indent => {
                indent >= GRAPH_INDENT
                    && (!starts_with_number || words.next().is_none())
                    && !line.contains(" [.] ")
            }
        }
    }

    fn has_separator(&self, line: &str) -> bool {
        let first = self.separator.as_ref().and_then(|separator| line.split_once(separator));
        first.is_some_and(|(first, _)| number(first.trim()).is_some())
    }

    /// The text of each field. A number field holds one value for each event.
    fn split<'l>(&self, line: &'l str) -> Option<Vec<Vec<&'l str>>> {
        let gap = self.separator.as_deref().unwrap_or("  ");
        // perf keeps its separator out of names, so one at the end is a spreadsheet's empty column.
        let mut rest = self.separator.as_ref().map_or(line, |own| line.trim_end_matches(own));
        // The kernel's functions have no source file.
        let may_end_early =
            self.fields.contains(&Field::Symbol) && self.fields.last() == Some(&Field::Key("file"));
        let mut take = |is_number: bool, is_last: bool| {
            rest = rest.trim_start_matches(' ');
            let end = match (is_number, is_last) {
                (true, _) => {
                    rest.find(|character: char| character == ' ' || gap.starts_with(character))
                }
                (false, true) => None,
                (false, false) => rest.find(gap),
            };
            let (text, after) = rest.split_at(end.unwrap_or(rest.len()));
            rest = after.trim_start_matches(' ');
            rest = rest.strip_prefix(gap).unwrap_or(rest);
            Some(text.trim()).filter(|text| !text.is_empty() || is_last && may_end_early)
        };
        let field = |(position, field): (usize, &Field)| {
            let values = if field.is_number() { self.events.len() } else { 1 };
            (0..values)
                .map(|_| take(field.is_number(), position + 1 == self.fields.len()))
                .collect()
        };
        self.fields.iter().enumerate().map(field).collect()
    }

    /// Takes a row, or passes over a line of a call graph. Says whether it was a row.
    pub fn row(
        &mut self,
        line: &Line<'_>,
        builder: &mut TableBuilder,
        symbols: &mut Symbols,
    ) -> Result<bool, InputError> {
        if self.fields.is_empty()
            || builder.symbols.is_some() != self.fields.contains(&Field::Symbol)
            || builder.key_kinds() != self.key_kinds()
        {
            return Err(InputError::damaged("the row does not belong under the column headings"));
        }
        if self.is_call_graph(line.text) && line.is_whole {
            return Ok(false);
        }
        let cells = self
            .split(line.text)
            .ok_or_else(|| InputError::damaged("the row ends before its last column"))?;
        let cell = |field: Field| {
            self.fields.iter().position(|known| *known == field).map(|position| &cells[position])
        };
        let value = |field: Field, event: usize| {
            let text = cell(field).map(|values| values[event]);
            let bad = |text| {
                InputError::damaged(format!("{} is not a percentage or a count", excerpt(text)))
            };
            text.map(|text| number(text).ok_or_else(|| bad(text))).transpose()
        };
        // All numbers are checked before any is added, since the line may be other output.
        for (field, event) in
            self.fields.iter().filter(|own| own.is_number()).cartesian_product(0..self.events.len())
        {
            if *field != Field::OtherNumber {
                value(*field, event)?;
            }
        }
        let symbol = cell(Field::Symbol).map(|symbol| {
            let function =
                symbol[0].strip_prefix('[').and_then(|rest| rest.get(1..)?.strip_prefix("] "));
            let function = function.filter(|own| !own.contains(" [.] ") && !own.contains(" [k] "));
            let function = function.ok_or_else(|| {
                InputError::damaged(format!("{} is not a symbol", excerpt(symbol[0])))
            })?;
            names::symbol(
                symbols,
                cell(Field::Module).map_or("", |module| module[0]),
                function.trim(),
            )
        });
        let symbol = symbol.transpose()?;
        let items: Vec<String> =
            self.keys().map(|(_, position)| cells[position][0].to_owned()).collect();
        let row = builder.push_row(symbol, &items)?;
        let (mut weights, mut listed) = (Vec::new(), 0.0);
        for (event, name) in self.events.iter().enumerate() {
            let (percent, period) =
                (value(Field::Overhead, event)?.unwrap_or(0.0), value(Field::Period, event)?);
            weights.push((percent, period.unwrap_or(0.0)));
            let column = builder.column(&self.metric(name), Unit::Count)?;
            builder.add(
                row,
                column,
                period.unwrap_or_else(|| {
                    self.own_total().map_or(percent, |total| percent * total / 100.0)
                }),
            );
            if let Some(samples) = value(Field::Samples, event)? {
                let name =
                    if column == 0 { SAMPLES.to_owned() } else { format!("{SAMPLES}:{name}") };
                let column = builder.column(&name, Unit::Count)?;
                builder.add(row, column, samples);
                listed += samples;
            }
        }
        if let Some((symbol, children)) = symbol.zip(value(Field::Children, 0)?) {
            *self.children.entry(symbol).or_default() += children / 100.0;
        }
        for (sum, weight) in self.sums.iter_mut().zip(weights) {
            *sum = (sum.0 + weight.0, sum.1 + weight.1);
        }
        self.listed_samples += listed;
        (self.rows, self.is_ended) = (self.rows + 1, false);
        Ok(true)
    }

    /// The event count of a group sums all its events, so it is no single event's total.
    fn own_total(&self) -> Option<f64> {
        self.event_count.filter(|_| self.events.len() == 1)
    }

    /// With neither periods nor a total, only the percentages are known.
    fn metric(&self, event: &str) -> String {
        let is_counted = self.fields.contains(&Field::Period) || self.own_total().is_some();
        if is_counted { event.to_owned() } else { format!("% of {event}") }
    }

    pub fn check_headings(&self) -> Result<(), InputError> {
        match self.samples > 0.0 && self.fields.is_empty() {
            true => Err(InputError::damaged("the report ends before its column headings")),
            false => Ok(()),
        }
    }

    pub fn samples_by_column(&self) -> impl Iterator<Item = (String, f64)> {
        let each = self.samples.max(self.listed_samples) / self.events.len() as f64;
        self.events.iter().map(move |name| (self.metric(name), each))
    }

    /// Checks the rows against the total. The section ends on `line`.
    pub fn finish(
        self,
        builder: &mut TableBuilder,
        line: u64,
    ) -> Result<Option<Warning>, InputError> {
        let (mut is_any_short, mut is_any_over) = (false, false);
        let has_periods = self.fields.contains(&Field::Period);
        let all_periods: f64 = self.sums.iter().map(|(_, periods)| periods).sum();

        for (name, &(percent, periods)) in self.events.iter().zip(&self.sums) {
            let is_short = match self.event_count.filter(|_| has_periods) {
                Some(count) => all_periods < count,
                None => {
                    self.samples > 0.0
                        && self.fields.contains(&Field::Overhead)
                        && percent < 100.0 - ROUNDING * self.rows as f64 - 1e-9
                }
            };
            is_any_over |= match self.event_count.filter(|_| has_periods) {
                Some(count) => all_periods > 1.01 * count,
                None => percent > 101.0 + ROUNDING * self.rows as f64,
            };
            let column = builder.column(&self.metric(name), Unit::Count)?;
            builder.columns[column].total = match (self.own_total(), has_periods) {
                (Some(count), _) => Some(count.max(periods)),
                (None, true) => {
                    (is_short && percent > 0.0).then(|| (periods * 100.0 / percent).max(periods))
                }
                (None, false) => (percent > 0.0).then_some(100.0),
            };
            is_any_short |= is_short && (percent > 0.0 || self.events.len() == 1);
        }
        builder.truncated |= is_any_short;
        if builder.calls == Calls::Unknown && !self.children.is_empty() {
            builder.calls =
                Calls::Sums { inclusive: self.children.into_iter().collect(), edges: Vec::new() };
        }
        let doubt = match () {
            () if is_any_over => (
                "the rows add up to more than the report's total",
                "rows were repeated, or are of another report",
            ),
            () if is_any_short && !self.is_ended => (
                "the rows stop short of the report's total, and the report has no end",
                "it was cut off, as by `head` or a full disk; the shares of its rows are right",
            ),
            () => return Ok(None),
        };
        Ok(Some(Warning::new(Some(line), doubt.0, doubt.1, EXPORT_AGAIN)))
    }
}

/// A count or a percentage.
fn number(text: &str) -> Option<f64> {
    plain_number(text.trim_end_matches('%'))
}
