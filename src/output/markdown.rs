//! A Markdown table, rounded like the terminal's but with whole names.

use std::io::Write;

use anyhow::Result;
use itertools::Itertools;

use super::cells::{MEASURED_ROWS, display, is_numeric, shown_columns};
use super::format::Rows;
use super::text::printable;
use crate::answer::{Heading, Row};

pub fn write(out: &mut dyn Write, headings: &[Heading], rows: Rows<'_>) -> Result<()> {
    let first: Vec<Row> = rows.take(MEASURED_ROWS).collect::<Result<_>>()?;
    let columns = shown_columns(headings, &first);
    if columns.is_empty() {
        return Ok(());
    }
    let mut names = columns.iter().map(|&column| escaped(&headings[column].name));
    let alignment = |&column: &usize| if is_numeric(&first, column) { "---:" } else { "---" };
    writeln!(out, "| {} |\n|{}|", names.join(" | "), columns.iter().map(alignment).join("|"))?;
    for row in first.into_iter().map(Ok).chain(rows) {
        let row = row?;
        let cell = |&column: &usize| escaped(&display(&row[column], headings[column].style));
        writeln!(out, "| {} |", columns.iter().map(cell).join(" | "))?;
    }
    Ok(())
}

/// A sentence with names between backticks. A backtick within a name only shifts what is set as code.
pub fn prose(text: &str) -> String {
    let piece = |(index, piece): (usize, &str)| match index % 2 {
        1 if !piece.is_empty() => format!("`{}`", printable(piece)),
        // Two spans that touched would make one of their backticks.
        0 if piece.is_empty() => " ".into(),
        _ => escaped(piece),
    };
    text.split('`').enumerate().map(piece).join("").trim_end().into()
}

fn escaped(text: &str) -> String {
    let characters: Vec<char> = printable(text).chars().collect();
    let is_letter =
        |index: usize| characters.get(index).is_some_and(|character| character.is_alphanumeric());
    let escape = |(index, &character): (usize, &char)| match character {
        '<' => "&lt;".to_owned(),
        '&' => "&amp;".to_owned(),
        // Within a word an underscore is no markup.
        '_' if is_letter(index.wrapping_sub(1)) && is_letter(index + 1) => character.into(),
        '\\' | '|' | '*' | '_' | '`' | '[' | ']' | '~' | '$' => format!("\\{character}"),
        _ => character.into(),
    };
    characters.iter().enumerate().map(escape).collect()
}
