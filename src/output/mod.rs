//! Writes answers for people and for programs. Users' text stays text in every format.

pub mod cells;
pub mod conclusion;
mod delimited;
mod format;
pub mod gate;
mod json;
mod listing;
mod markdown;
mod name_parts;
pub mod parquet;
pub mod short_names;
mod table;
pub mod text;

use std::io::Write;

use anyhow::Result;

use crate::answer::Heading;
pub use format::{Format, Rows, Screen};

/// Returns notes on what the format could not keep.
pub fn write(
    out: &mut dyn Write,
    format: Format,
    screen: Screen,
    headings: &[Heading],
    rows: Rows<'_>,
) -> Result<Vec<String>> {
    match format {
        Format::Parquet => return parquet::answer::write(out, headings, rows),
        Format::Table => table::write(out, screen, headings, rows),
        Format::Csv => delimited::write(out, b',', screen, headings, rows),
        Format::Tsv => delimited::write(out, b'\t', screen, headings, rows),
        Format::Json => json::write(out, headings, rows),
        Format::Markdown => markdown::write(out, headings, rows),
    }
    .map(|()| Vec::new())
}
