//! Where a kernel summary has its numbers: in CSV, or in nsys's table of text.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::readers::cells::{Separator, number_in_row, per_second};
use crate::readers::lines;

const MAX_HEADING_BYTES: usize = 1000;

pub struct Layout {
    pub is_rocprofs: bool,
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
    fn of(&self, line: &str) -> Vec<String> {
        match self {
            Self::Separated(separator) => separator.cells(line),
            Self::Aligned(ends) => {
                let starts = std::iter::once(0).chain(ends.iter().copied());
                let spans = starts.zip(ends.iter().copied().chain([usize::MAX]));
                spans
                    .map(|(start, end)| {
                        line.chars().take(end).skip(start).collect::<String>().trim().to_owned()
                    })
                    .collect()
            }
        }
    }
}

impl Layout {
    /// Of a summary whose heading starts `text`.
    pub fn of(text: &str) -> Option<Self> {
        static MARK: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new("(?i-u)instances|totaldurationns").expect("the pattern is valid")
        });
        let first = lines::first(text);
        if first.len() > MAX_HEADING_BYTES || !MARK.is_match(first.as_bytes()) {
            return None;
        }
        let cells =
            match lines::split(text).nth(1).filter(|line| line.trim_start().starts_with("---")) {
                Some(dashes) => Cells::Aligned(
                    dashes.trim_end().match_indices("- ").map(|(at, _)| at + 2).take(100).collect(),
                ),
                None => Cells::Separated(Separator::of(first)?),
            };
        let heading: Vec<String> =
            cells.of(first).iter().map(|own| own.replace(' ', "").to_lowercase()).collect();
        let named = |names: &[&str]| heading.iter().position(|own| names.contains(&&**own));
        let timed = |name: &str| match name {
            "totaldurationns" | "totaltime" => Some(1e9),
            _ => per_second(
                name.trim_start_matches("total").strip_prefix("time(")?.strip_suffix(')')?,
            ),
        };
        let (time, per_second) =
            heading.iter().enumerate().find_map(|(at, own)| Some((at, timed(own)?)))?;
        let is_rocprofs = heading[time] == "totaldurationns";
        let calls = named(if is_rocprofs { &["calls"] } else { &["instances"] })?;
        let columns = [named(&["name"])?, time, calls, named(&["time(%)", "percentage"])?];
        Some(Self { is_rocprofs, per_second, cells, width: heading.len(), columns })
    }

    pub fn is_text(&self) -> bool {
        matches!(self.cells, Cells::Aligned(_))
    }

    pub fn heading_lines(&self) -> usize {
        1 + usize::from(self.is_text())
    }

    fn number(&self, cell: &str, row: &[String]) -> Option<f64> {
        match self.cells {
            Cells::Separated(separator) => separator.number(cell, row),
            Cells::Aligned(_) => number_in_row(cell, row),
        }
    }

    pub fn row(&self, line: &str) -> Option<Row> {
        let (mut cells, [name, time, calls, percent]) = (self.cells.of(line), self.columns);
        if cells.len() != self.width || cells[name].is_empty() || line.matches('"').count() % 2 == 1
        {
            return None;
        }
        let [time, calls, percent] =
            [time, calls, percent].map(|at| self.number(&cells[at], &cells));
        Some(Row { name: cells.swap_remove(name), time: time?, calls: calls?, percent: percent? })
    }

    pub fn resembles_a_row(&self, line: &str) -> bool {
        self.cells.of(line).iter().filter(|cell| self.number(cell, &[]).is_some()).count() > 1
    }
}
