//! A table as text, whatever format it was read from.

use std::fmt::Display;

use itertools::Itertools;

use super::note::Note;
use crate::input::error::{InputError, Result};
use crate::wording::excerpt;

#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Row {
    pub line: u64,
    pub cells: Vec<String>,
}

/// Every row has a cell under each name.
#[derive(Default)]
pub struct Grid {
    pub names: Vec<String>,
    pub header_line: u64,
    pub rows: Vec<Row>,
    /// If so, a comma is unlikely to be the decimal mark.
    pub is_comma_separated: bool,
    /// Whether the format itself marks the header, as JSON does.
    pub has_explicit_header: bool,
    pub notes: Vec<Note>,
}

/// What helps to find a table's header when its layout is ambiguous.
pub struct Hints<'h> {
    /// The heading of the column of instances.
    pub key: &'h str,
    /// The other headings that a table of one column may have.
    pub lone_headings: &'h [String],
    pub is_instance: &'h dyn Fn(&str) -> bool,
}

impl Grid {
    pub fn new(header: Row, rows: Vec<Row>) -> Self {
        Self { names: header.cells, header_line: header.line, rows, ..Self::default() }
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| known.eq_ignore_ascii_case(name))
    }

    pub fn cells(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.rows.iter().map(move |row| row.cells[column].as_str())
    }

    pub fn header_error(&self, what: impl Display, cause: impl Display, fix: &str) -> InputError {
        InputError::new(what, cause, fix).at(self.header_line)
    }

    pub fn check_names(&self) -> Result<()> {
        let Some(name) = self.names.iter().duplicates_by(|name| name.to_lowercase()).next() else {
            return Ok(());
        };
        let what = format!("two columns are named {}", excerpt(name));
        Err(self.header_error(what, "SQL could not tell them apart", "rename or delete one"))
    }

    /// Drops exact duplicates of a row, and refuses different rows with the same cells in `keys`.
    pub fn deduplicate(&mut self, keys: &[usize], fix: &str) -> Result<()> {
        let mut first_rows = foldhash::HashMap::default();
        first_rows.reserve(self.rows.len());
        let mut is_first = Vec::with_capacity(self.rows.len());
        for row in &self.rows {
            let key = || keys.iter().map(|&column| row.cells[column].as_str());
            if row.cells[keys[0]].is_empty() {
                let cause = format!("its `{}` cell is empty", self.names[keys[0]]);
                let fix = "fill it in, also where cells were merged; or delete the row";
                return Err(InputError::new("the row names no instance", cause, fix).at(row.line));
            }
            let first = *first_rows.entry(key().collect_vec()).or_insert(row);
            is_first.push(std::ptr::eq(first, row));
            if first.cells != row.cells {
                let what = format!("{} is listed twice", excerpt(&key().join(", ")));
                let cause = format!("line {} has the same key with other values", first.line);
                return Err(InputError::new(what, cause, fix).at(row.line));
            }
        }
        retain_marked(&mut self.rows, &is_first);
        Ok(())
    }
}

pub fn retain_marked<T>(list: &mut Vec<T>, is_kept: &[bool]) {
    let mut is_kept = is_kept.iter();
    list.retain(|_| is_kept.next() == Some(&true));
}

pub fn no_table(cause: &str, fix: &str) -> InputError {
    InputError::new("the file holds no table", cause, fix)
}
