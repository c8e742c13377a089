//! Tells a row of a VTune table from a damaged row and from other output.

use super::header::Header;
use super::layout::{Layout, Span};
use crate::input::error::{EXPORT_AGAIN, InputError, Result};

/// A delimited row needs a field for each heading. Extra fields must be empty.
pub fn check_field_count(header: &Header, line: &str, spans: &[Span]) -> Result<()> {
    let (expected, found) = (header.texts.len(), spans.len());
    let named = header.texts.iter().rposition(|text| !text.is_empty()).map_or(0, |last| last + 1);
    if found >= named && spans[named..].iter().all(|span| span.raw(line).is_empty()) {
        return Ok(());
    }
    let cause = match found < expected {
        true => "the row stops early, so the export looks incomplete",
        false => "a name or a number holds the delimiter, without quotes around it",
    };
    Err(InputError::new(format!("expected {expected} fields, found {found}"), cause, EXPORT_AGAIN))
}

/// Whether the line does not resemble a row at all, like a job script's messages.
pub fn is_other_output(header: &Header, line: &str, expects_row: bool) -> bool {
    match &header.layout {
        Layout::Delimited(delimiter) => {
            let cells = || line.split(delimiter.as_str()).skip(1);
            let is_narrow =
                cells().next().is_none() || (cells().count() + 1) * 4 <= header.texts.len();
            let is_sentence = cells().all(|cell| {
                cell.starts_with(' ') && !cell.trim_start().starts_with(char::is_numeric)
            });
            let starts_like_row = line.trim_start().starts_with('"')
                || cells().any(|cell| cell.starts_with(char::is_numeric));
            (is_narrow || is_sentence) && !(expects_row && starts_like_row)
        }
        Layout::Fixed(columns) => {
            !line.trim().contains("  ")
                || !line.contains("   ") && line.len() < columns[columns.len() - 1].end
        }
    }
}
