//! gprof's call graph: each function on a line that starts with `[n]`, between its callers and its
//! callees. gprof shares a callee's time among its callers by their numbers of calls.

use indexmap::IndexMap;

use super::{first_word, numbers};
use crate::input::error::{EXPORT_AGAIN, InputError, Warning};
use crate::input::limits::ROWS;
use crate::profile::metric::{CALLS, CPU_TIME, Unit};
use crate::profile::report::Report;
use crate::profile::symbol::Symbols;
use crate::profile::table::Calls;
use crate::readers::lines::Lines;
use crate::readers::perf::names::in_full;
use crate::readers::table_builder::TableBuilder;
use crate::wording::{excerpt, rough_percent};

#[derive(Default)]
struct Entry {
    own: f64,
    below: f64,
    calls: Option<f64>,
}

#[derive(Default)]
pub struct Graph {
    entries: IndexMap<u32, Entry>,
    /// The seconds by caller and callee.
    edges: IndexMap<(u32, u32), f64>,
    /// Whether the last entry has its closing line, and whether anything follows that.
    is_closed: bool,
    has_end: bool,
    /// The largest percentage of an entry, and its seconds.
    largest: (f64, f64),
}

pub fn is_heading(line: &str) -> bool {
    line.starts_with("index ")
        && line.split_whitespace().eq(["index", "%", "time", "self", "children", "called", "name"])
}

/// Its percentage, its own seconds and those below it; and the rest of the line.
fn entry(line: &str) -> Option<([f64; 3], &str)> {
    let (index, rest) = line.strip_prefix('[')?.split_once(']')?;
    numbers(rest).filter(|_| index.parse::<u32>().is_ok())
}

pub fn is_entry(line: &str) -> bool {
    entry(line).is_some_and(|own| own.1.ends_with(']'))
}

/// The number of calls, as in `5`, `5+2` or `5/9`, and the name less its cycle and its index.
fn calls_and_name(text: &str) -> Option<(Option<f64>, &str)> {
    let (word, rest) = first_word(text);
    let counts =
        word.split('/').next()?.split('+').map(|own| own.parse::<u64>().ok().map(|own| own as f64));
    let calls = counts.sum::<Option<f64>>();
    let (name, index) = calls.map_or(text.trim(), |_| rest).rsplit_once(' ')?;
    index
        .trim_matches(['[', ']', '(', ')'])
        .parse::<u32>()
        .ok()
        .filter(|_| index.ends_with([']', ')']))?;
    let name = name.rsplit_once(" <cycle ").map_or(name, |own| own.0).trim();
    (!name.starts_with(|first: char| first.is_ascii_digit())).then_some((calls, name))
}

impl Graph {
    /// From after its heading.
    pub fn read(lines: &mut Lines<'_>, symbols: &mut Symbols) -> Result<Self, InputError> {
        let (mut graph, mut current) = (Self::default(), None);
        lines.mark_data()?;
        while let Some(line) = lines.next()? {
            let text = line.text;
            let damaged = || {
                InputError::damaged(format!("{} is no line of a call graph", excerpt(text.trim())))
            };
            if line.is_blank() || text.starts_with('\u{c}') {
                graph.has_end = true;
                break;
            } else if let Some(([percent, own, below], rest)) = entry(text) {
                if percent > graph.largest.0 {
                    graph.largest = (percent, own + below);
                }
                let (calls, name) = calls_and_name(rest).ok_or_else(damaged)?;
                current = (!name.starts_with("<cycle "))
                    .then(|| symbols.number_by_name(&in_full(name)))
                    .transpose()?;
                if let Some(entry) = current.map(|symbol| graph.entries.entry(symbol).or_default())
                {
                    *entry = Entry {
                        own: entry.own + own,
                        below: entry.below + below,
                        calls: calls.map(|own| own + entry.calls.unwrap_or(0.0)),
                    };
                }
            } else if text.starts_with('[') {
                return Err(damaged());
            } else if text.starts_with("-----") {
                current = None;
            } else if text.trim() != "<spontaneous>" {
                // A call within a cycle has no times. Every call is printed twice, and is taken below its caller.
                let timed = numbers(text).filter(|_| first_word(text).0.contains(['.', ',']));
                let ([own, below], rest) = timed.unwrap_or(([0.0; 2], text));
                let (_, name) = calls_and_name(rest).ok_or_else(damaged)?;
                if let Some(caller) = current {
                    *graph
                        .edges
                        .entry((caller, symbols.number_by_name(&in_full(name))?))
                        .or_default() += own + below;
                    ROWS.check(graph.edges.len())?;
                }
            }
            graph.is_closed = text.starts_with("-----");
            lines.mark_data()?;
        }
        Ok(graph)
    }

    /// For a report without a flat profile.
    pub fn add_rows(
        &self,
        builder: &mut TableBuilder,
        report: &mut Report,
    ) -> Result<(), InputError> {
        if !self.is_closed || !self.has_end {
            let what = "the call graph lacks its end, so functions may be missing";
            report.warnings.push(Warning::new(None, what, "the report was cut off", EXPORT_AGAIN));
        }
        let [time, calls] =
            [builder.column(CPU_TIME, Unit::Seconds)?, builder.column(CALLS, Unit::Count)?];
        for (symbol, entry) in &self.entries {
            let row = builder.push_row(Some(*symbol), &[])?;
            builder.add(row, time, entry.own);
            builder.add(row, calls, entry.calls.unwrap_or(f64::NAN));
        }
        // The least total that the rounded percentage and seconds allow.
        let (percent, seconds) = self.largest;
        let least = 100.0 * (seconds - 0.01) / (percent + 0.05);
        let listed: f64 = self.entries.values().map(|own| own.own).sum();
        if percent > 0.0 && listed + 0.005 * self.entries.len() as f64 + 0.01 < 0.98 * least {
            let total = 100.0 * seconds / percent;
            (builder.truncated, builder.columns[time].total) = (true, Some(total));
            report.warnings.push(Warning::new(
                None,
                format!("the call graph holds only {} of the time", rough_percent(listed / total)),
                "it was cut off, or gprof was told to print only some functions",
                "run `gprof -b PROGRAM gmon.out` again",
            ));
        }
        Ok(())
    }

    /// Whether it is whole: entries are in order of their time, so a cut one lacks some that have any.
    pub fn covers(&self, timed: &[(u32, f64)]) -> bool {
        self.is_closed && timed.iter().all(|(symbol, _)| self.entries.contains_key(symbol))
    }

    pub fn into_sums(self, total: f64) -> Calls {
        // The entry of a cycle's member leaves out the other members, but a call into it has them all.
        let mut incoming: IndexMap<u32, f64> = IndexMap::new();
        let in_cycles = self.edges.iter().filter(|((_, callee), seconds)| {
            self.entries.get(callee).is_some_and(|own| **seconds > own.own + own.below + 0.02)
        });
        in_cycles
            .for_each(|((_, callee), seconds)| *incoming.entry(*callee).or_default() += seconds);
        let share = |seconds: f64| (seconds / total).min(1.0);
        let inclusive = self.entries.iter().map(|(symbol, entry)| {
            (
                *symbol,
                share((entry.own + entry.below).max(incoming.get(symbol).copied().unwrap_or(0.0))),
            )
        });
        let edges =
            self.edges.iter().map(|(&(caller, callee), seconds)| (caller, callee, share(*seconds)));
        Calls::Sums {
            inclusive: inclusive.filter(|own| own.1 > 0.0).collect(),
            edges: edges.filter(|own| own.2 > 0.0).collect(),
        }
    }
}
