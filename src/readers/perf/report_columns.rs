//! The columns of a section of `perf report`, and how a row splits into them.

use crate::input::error::{InputError, Result};
use crate::readers::cells::ungrouped_number;
use crate::readers::lines;
use crate::wording::excerpt;

/// The lines of a call graph between the rows are indented at least this far.
const GRAPH_INDENT: usize = 8;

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

    pub fn is_number(self) -> bool {
        !matches!(self, Self::Module | Self::Symbol | Self::Key(_) | Self::OtherText)
    }
}

#[derive(Default)]
pub struct Columns {
    pub fields: Vec<Field>,
    /// The separator that `-t` sets. Without it, columns are two spaces apart.
    separator: Option<String>,
}

impl Columns {
    pub fn parse(headings: &str) -> Result<Self> {
        let is_in_heading = |character: char| character.is_alphanumeric() || character == ' ';
        let first_end = headings.find(|next| !is_in_heading(next)).unwrap_or(headings.len());
        let (first, rest) = headings.split_at(first_end);
        let separator = rest.split(is_in_heading).next();
        let separator =
            separator.filter(|separator| !separator.is_empty() && !first.contains("  "));
        let names = headings.split(separator.unwrap_or("  ")).map(str::trim);
        let fields = names.filter(|name| !name.is_empty()).map(Field::named).collect();
        let columns = Self { fields, separator: separator.map(str::to_owned) };
        let has_weight = columns.has(Field::Overhead) || columns.has(Field::Period);
        if has_weight && (columns.has(Field::Symbol) || columns.keys().next().is_some()) {
            return Ok(columns);
        }
        Err(InputError::new(
            format!("the columns {} cannot be understood", excerpt(headings)),
            "a report needs a self overhead or a period, and a symbol or another sort key",
            "use `perf report --stdio --no-children -g none -n --show-total-period --sort comm,dso,sym`",
        ))
    }

    pub fn has(&self, field: Field) -> bool {
        self.fields.contains(&field)
    }

    /// The kind and position of each key. A symbol's command, file and module are not keys.
    pub fn keys(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let by_symbol = self.has(Field::Symbol);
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

    pub fn is_call_graph(&self, line: &str) -> bool {
        let mut words = line.split_whitespace();
        let starts_with_number = words.next().and_then(number).is_some();
        let has_more = words.next().is_some();
        let is_row = self.has_separator(line) || line.contains(" [.] ") && starts_with_number;
        match lines::indent(line) {
            _ if is_row => false,
            // `-g folded` puts a weight and a stack at the margin.
            0 => {
                starts_with_number && has_more && (self.separator.is_some() || !line.contains("  "))
            }
            1..GRAPH_INDENT => false,
            _ => !(line.contains(" [.] ") || starts_with_number && has_more),
        }
    }

    fn has_separator(&self, line: &str) -> bool {
        let first = self.separator.as_ref().and_then(|separator| line.split_once(separator));
        first.is_some_and(|(first, _)| number(first.trim()).is_some())
    }

    /// The texts of each field. A number field has one text for each of the `events`.
    pub fn split<'l>(&self, line: &'l str, events: usize) -> Option<Vec<Vec<&'l str>>> {
        let gap = self.separator.as_deref().unwrap_or("  ");
        // Names never contain the separator, so a final separator is a spreadsheet's empty column.
        let mut rest =
            self.separator.as_ref().map_or(line, |separator| line.trim_end_matches(separator));
        // The kernel's functions have no source file.
        let may_end_early =
            self.has(Field::Symbol) && self.fields.last() == Some(&Field::Key("file"));
        let mut take = |is_number: bool, is_last: bool| {
            rest = rest.trim_start_matches(' ');
            let end = match (is_number, is_last) {
                (true, _) => rest.find(|next: char| next == ' ' || gap.starts_with(next)),
                (false, true) => None,
                (false, false) => rest.find(gap),
            };
            let (text, after) = rest.split_at(end.unwrap_or(rest.len()));
            rest = after.trim_start_matches(' ');
            rest = rest.strip_prefix(gap).unwrap_or(rest);
            Some(text.trim()).filter(|text| !text.is_empty() || is_last && may_end_early)
        };
        let field = |(position, field): (usize, &Field)| {
            let values = if field.is_number() { events } else { 1 };
            let is_last = position + 1 == self.fields.len();
            (0..values).map(|_| take(field.is_number(), is_last)).collect()
        };
        self.fields.iter().enumerate().map(field).collect()
    }
}

/// A count or a percentage.
pub fn number(text: &str) -> Option<f64> {
    ungrouped_number(text.trim_end_matches('%'))
}
