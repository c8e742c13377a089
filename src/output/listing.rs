//! Gives source code the width of a table, by moving other text to lines of its own.

use itertools::Itertools;

use super::text::{end_of, printable, start_of};
use crate::answer::{Cell, Heading, Row, Style};

pub struct Listing<'h> {
    headings: &'h [Heading],
    /// The column of files, which become titles, if the rows of each file are together.
    file: Option<usize>,
    /// The columns of text after the code, which go below their row.
    remarks: Vec<usize>,
    room: usize,
}

impl<'h> Listing<'h> {
    /// `None` unless the rows have code.
    pub fn of(headings: &'h [Heading], rows: &[Row], room: usize) -> Option<Self> {
        let code = headings.iter().position(|heading| heading.style == Style::Code)?;
        let is_grouped = |column: &usize| rows.iter().map(|row| &row[*column]).dedup().all_unique();
        let file = headings.iter().position(|heading| heading.style == Style::Path);
        let remarks = (code + 1..headings.len()).filter(|&at| headings[at].style == Style::Text);
        let listing =
            Self { headings, file: file.filter(is_grouped), remarks: remarks.collect(), room };
        rows.iter().any(|row| row[code] != Cell::Null).then_some(listing)
    }

    /// Whether it shows this column, so that the table need not.
    pub fn has(&self, column: usize) -> bool {
        self.file == Some(column) || self.remarks.contains(&column)
    }

    /// The line above a row that starts another file.
    pub fn title(&self, row: &Row, previous: Option<&Row>) -> Option<String> {
        let file =
            self.file.filter(|&file| previous.is_none_or(|above| above[file] != row[file]))?;
        Some(match &row[file] {
            Cell::Null => "(no file)".into(),
            path => end_of(&printable(&format!("{path}:")), self.room),
        })
    }

    /// The lines below a row, which start at `indent`.
    pub fn remarks(&self, row: &Row, indent: usize) -> impl Iterator<Item = String> {
        self.remarks.iter().filter(|&&column| row[column] != Cell::Null).map(move |&column| {
            let text = format!("{:indent$}↳ {}: {}", "", self.headings[column].name, row[column]);
            start_of(&printable(&text), self.room)
        })
    }
}
