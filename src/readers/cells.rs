//! Parses the cells, numbers and units of time that several profilers print alike.

use crate::input::number::DecimalMark;

const SEPARATORS: [char; 3] = [',', ';', '\t'];

#[derive(Clone, Copy)]
pub struct Separator(char);

impl Separator {
    pub const COMMA: Self = Self(',');
    /// The first separator in `line`. The first cell must not contain a separator.
    pub fn of(line: &str) -> Option<Self> {
        line.chars().find(|character| SEPARATORS.contains(character)).map(Self)
    }

    /// The trimmed cells, without the empty cells that a spreadsheet adds to the end of a row.
    pub fn cells(self, line: &str) -> Vec<String> {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).delimiter(self.0 as u8).buffer_capacity(line.len() + 1);
        let record = builder.from_reader(line.as_bytes()).into_records().flatten().next();
        let mut cells: Vec<String> =
            record.iter().flatten().map(|cell| cell.trim().to_owned()).collect();
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        cells
    }

    /// A spreadsheet that separates cells by commas writes no decimal comma.
    pub fn number(self, cell: &str, row: &[String]) -> Option<f64> {
        number_in_row(cell, if self.0 == ',' { &[] } else { row })
    }
}

/// The non-negative number in a cell. The row's other cells show which decimal mark is in use.
pub fn number_in_row(cell: &str, row: &[String]) -> Option<f64> {
    let marks = match DecimalMark::shown_by(row.iter().map(String::as_str)) {
        Some(DecimalMark::Comma) => [DecimalMark::Comma, DecimalMark::Point],
        _ => [DecimalMark::Point, DecimalMark::Comma],
    };
    marks.into_iter().find_map(|mark| mark.parse(cell)).filter(|value| *value >= 0.0)
}

/// A non-negative number without thousands separators, so that a comma is a decimal mark.
pub fn ungrouped_number(text: &str) -> Option<f64> {
    DecimalMark::Point.parse(&text.replace(',', ".")).filter(|number| *number >= 0.0)
}

/// The number of `unit`s in a second, if it is a unit of time.
pub fn per_second(unit: &str) -> Option<f64> {
    match &*unit.trim().to_lowercase() {
        "s" | "sec" | "second" | "seconds" => Some(1.0),
        "ms" | "msec" | "millisecond" | "milliseconds" => Some(1e3),
        "us" | "µs" | "μs" | "usec" | "microsecond" | "microseconds" => Some(1e6),
        "ns" | "nsec" | "nanosecond" | "nanoseconds" => Some(1e9),
        _ => None,
    }
}
