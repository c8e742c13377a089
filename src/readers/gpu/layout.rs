//! The columns of a kernel summary, in CSV or in nsys's text table.

use regex::regex;

use crate::readers::cells::{Separator, number_in_row, per_second};
use crate::readers::lines;

const MAX_HEADING_BYTES: usize = 1000;

pub struct Layout {
    pub is_rocprof: bool,
    pub per_second: f64,
    cells: Cells,
    width: usize,
    /// The columns of the name, the time, the calls and the percentage.
    columns: [usize; 4],
}

enum Cells {
    Separated(Separator),
    /// Where each column ends, as the dashes under the heading show. The last one has no end.
    Aligned(Vec<usize>),
}

pub struct Row {
    pub name: String,
    pub time: f64,
    pub calls: f64,
    pub percent: f64,
}

impl Cells {
    fn split(&self, line: &str) -> Vec<String> {
        match self {
            Self::Separated(separator) => separator.cells(line),
            Self::Aligned(ends) => {
                let starts = std::iter::once(0).chain(ends.iter().copied());
                let spans = starts.zip(ends.iter().copied().chain([usize::MAX]));
                let cell = |(start, end)| line.chars().take(end).skip(start).collect::<String>();
                spans.map(|span| cell(span).trim().to_owned()).collect()
            }
        }
    }
}

impl Layout {
    /// The layout of the summary whose heading is at the start of `text`, if there is one.
    pub fn of(text: &str) -> Option<Self> {
        let (first, keyword) = (lines::first(text), regex!("(?i-u)instances|totaldurationns"));
        if first.len() > MAX_HEADING_BYTES || !keyword.is_match(first) {
            return None;
        }
        let rule = lines::split(text).nth(1).filter(|line| line.trim_start().starts_with("---"));
        let cells = match rule {
            Some(rule) => {
                let ends = rule.trim_end().match_indices("- ").map(|(dash, _)| dash + 2);
                Cells::Aligned(ends.take(100).collect())
            }
            None => Cells::Separated(Separator::of(first)?),
        };
        let heading: Vec<String> =
            cells.split(first).iter().map(|cell| cell.replace(' ', "").to_lowercase()).collect();
        let named = |names: &[&str]| heading.iter().position(|name| names.contains(&name.as_str()));
        let units_per_second = |name: &str| {
            let unit = || name.trim_start_matches("total").strip_prefix("time(")?.strip_suffix(')');
            per_second(if matches!(name, "totaldurationns" | "totaltime") { "ns" } else { unit()? })
        };
        let time = heading.iter().position(|name| units_per_second(name).is_some())?;
        let per_second = units_per_second(&heading[time])?;
        let is_rocprof = heading[time] == "totaldurationns";
        let calls = named(if is_rocprof { &["calls"] } else { &["instances"] })?;
        let columns = [named(&["name"])?, time, calls, named(&["time(%)", "percentage"])?];
        Some(Self { is_rocprof, per_second, cells, width: heading.len(), columns })
    }

    pub fn is_text(&self) -> bool {
        matches!(self.cells, Cells::Aligned(_))
    }

    fn number(&self, cell: &str, row: &[String]) -> Option<f64> {
        match self.cells {
            Cells::Separated(separator) => separator.number(cell, row),
            Cells::Aligned(_) => number_in_row(cell, row),
        }
    }

    pub fn row(&self, line: &str) -> Option<Row> {
        let (mut cells, [name, time, calls, percent]) = (self.cells.split(line), self.columns);
        if cells.len() != self.width || cells[name].is_empty() || line.matches('"').count() % 2 == 1
        {
            return None;
        }
        let [time, calls, percent] =
            [time, calls, percent].map(|column| self.number(&cells[column], &cells));
        Some(Row { name: cells.swap_remove(name), time: time?, calls: calls?, percent: percent? })
    }

    pub fn resembles_a_row(&self, line: &str) -> bool {
        self.cells.split(line).iter().filter(|cell| self.number(cell, &[]).is_some()).count() > 1
    }
}
