//! The one shape that every result takes on its way to the user.

pub mod batch;
pub mod conclusion;

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use conclusion::Conclusion;

/// In the column `function`, it marks a row that is of whole runs.
pub const TOTAL_LABEL: &str = "(total)";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Cell {
    Null,
    Integer(i64),
    Real(f64),
    Text(String),
}

/// No cell is NaN, so equality is total.
impl Eq for Cell {}

impl Hash for Cell {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        match self {
            Self::Text(text) => text.hash(hasher),
            // Adding 0 makes -0 and 0, which are equal, hash alike.
            other => other.number().map(|number| (number + 0.0).to_bits()).hash(hasher),
        }
    }
}

impl Cell {
    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Integer(value) => Some(*value as f64),
            Self::Real(value) => Some(*value),
            Self::Null | Self::Text(_) => None,
        }
    }

    /// A number that is an integer where it can be, as users wrote it.
    pub fn narrowest(value: f64) -> Self {
        if value.fract() == 0.0 && value.abs() < 9e15 {
            Self::Integer(value as i64)
        } else {
            Self::Real(value)
        }
    }
}

/// The exact text of a cell; NULL is empty.
impl std::fmt::Display for Cell {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Null => Ok(()),
            Self::Integer(value) => value.fmt(formatter),
            Self::Real(value) => formatter.write_str(&crate::input::number::exact(*value)),
            Self::Text(text) => formatter.write_str(text),
        }
    }
}

impl From<f64> for Cell {
    fn from(value: f64) -> Self {
        if value.is_nan() { Self::Null } else { Self::Real(value) }
    }
}

impl From<usize> for Cell {
    fn from(value: usize) -> Self {
        Self::Integer(value as i64)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// Builds a row from values of any types that make cells.
#[macro_export]
macro_rules! row {
    ($($value:expr),* $(,)?) => { vec![$($crate::answer::Cell::from($value)),*] };
}

pub type Row = Vec<Cell>;

/// The columns of rows that are made from records. `Kind` is a [`Type`] or a [`Style`].
pub struct Columns<Record, Kind: 'static> {
    pub declared: &'static [(&'static str, Kind)],
    pub row: fn(Record) -> Row,
}

/// Declares [`Columns`] as `|record| name: Kind = value, ...`. For a value that several columns use,
/// it starts as `|record| let shared = value;`.
#[macro_export]
macro_rules! columns {
    (|$record:pat_param| let $shared:ident = $value:expr; $($name:ident: $kind:ident = $cell:expr,)+) => {
        $crate::answer::Columns {
            declared: &[$((stringify!($name), $kind)),+],
            row: |$record| {
                let $shared = $value;
                $crate::row![$($cell),+]
            },
        }
    };
    (|$record:pat_param| $($name:ident: $kind:ident = $cell:expr,)+) => {
        $crate::answer::Columns {
            declared: &[$((stringify!($name), $kind)),+],
            row: |$record| $crate::row![$($cell),+],
        }
    };
}

impl<Record> Columns<Record, Style> {
    pub fn answer(&self, records: impl IntoIterator<Item = Record>) -> Answer {
        let headings =
            self.declared.iter().map(|&(name, style)| Heading::new(name, style)).collect();
        Answer { headings, rows: records.into_iter().map(self.row).collect(), ..Answer::default() }
    }
}

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    Integer,
    Real,
    Text,
    /// A number or text, cell by cell.
    Any,
}

/// How a table shows a column. CSV and JSON are exact whatever the style.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Style {
    /// As SQL gave it.
    Plain,
    Text,
    /// Text that keeps its end where it is too long.
    Path,
    /// A line of source code, which keeps its start.
    Code,
    /// A fraction, shown as a percentage.
    Share,
    /// The same in a grid, where a bar beside one column would mislead.
    Fraction,
    /// Already from 0 to 100.
    Percent,
    Seconds,
    /// Shown in thousands, millions and so on.
    Count,
    /// Shown to three significant digits.
    Number,
}

#[derive(Debug, Clone)]
pub struct Heading {
    pub name: String,
    pub style: Style,
    /// What it is known to hold, even where no row tells.
    pub kind: Type,
    /// Its place among the columns that a narrow table may leave out, if it is one.
    pub minor_rank: Option<usize>,
}

impl Heading {
    pub fn new(name: &str, style: Style) -> Self {
        let kind = match style {
            Style::Plain => Type::Any,
            Style::Text | Style::Path | Style::Code => Type::Text,
            _ => Type::Real,
        };
        Self { name: name.to_owned(), style, kind, minor_rank: None }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Answer {
    pub lead: Option<Conclusion>,
    pub headings: Vec<Heading>,
    pub rows: Vec<Row>,
    pub notes: Vec<String>,
    /// Whether a limit left rows out.
    pub is_cut: bool,
}

impl Answer {
    /// The cell of `row` under `name`, or NULL if there is no such column.
    pub fn cell<'r>(&self, row: &'r Row, name: &str) -> &'r Cell {
        self.headings
            .iter()
            .position(|heading| heading.name == name)
            .map_or(&Cell::Null, |column| &row[column])
    }
}
