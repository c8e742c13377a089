//! CSV and TSV, exact but for text that a spreadsheet would run.

use std::io::Write;

use anyhow::Result;

use super::format::{Rows, Screen};
use super::text::printable;
use crate::answer::{Cell, Heading};

pub fn write(
    out: &mut dyn Write,
    separator: u8,
    screen: Screen,
    headings: &[Heading],
    rows: Rows<'_>,
) -> Result<()> {
    let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(out);
    let inert = |text: &str| {
        let is_formula =
            text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
        let text = if screen.is_terminal { printable(text) } else { text.into() };
        if is_formula { format!("'{text}") } else { text.into_owned() }
    };
    let field =
        |cell: &Cell| if let Cell::Text(text) = cell { inert(text) } else { cell.to_string() };
    let names = headings.iter().map(|heading| inert(&heading.name));
    writer.write_record(names).map_err(as_io_error)?;
    for row in rows {
        writer.write_record(row?.iter().map(field)).map_err(as_io_error)?;
    }
    Ok(writer.flush()?)
}

/// A closed pipe must stay recognisable.
fn as_io_error(error: csv::Error) -> std::io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => std::io::Error::other(format!("{other:?}")),
    }
}
