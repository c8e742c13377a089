//! Writes answers for people and for programs. Users' text stays text in every format.

pub mod cells;
mod delimited;
pub mod gate;
mod json;
mod markdown;
pub mod parquet;
mod table;
pub mod text;

use std::io::Write;

use anyhow::Result;

use crate::answer::{Heading, Row};

pub type Rows<'r> = &'r mut dyn Iterator<Item = Result<Row>>;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Table,
    Csv,
    Tsv,
    Json,
    Markdown,
}

impl Format {
    pub const NAMED: [(&str, Self); 5] = [
        ("table", Self::Table),
        ("csv", Self::Csv),
        ("tsv", Self::Tsv),
        ("json", Self::Json),
        ("markdown", Self::Markdown),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::NAMED.into_iter().find(|(known, _)| *known == name).map(|(_, format)| format)
    }
}

/// What the output goes to.
#[derive(Debug, Clone, Copy)]
pub struct Screen {
    pub is_terminal: bool,
    pub width: Option<usize>,
    pub has_colour: bool,
}

pub fn write(
    out: &mut dyn Write,
    format: Format,
    screen: Screen,
    headings: &[Heading],
    rows: Rows<'_>,
) -> Result<()> {
    match format {
        Format::Table => table::write(out, screen, headings, rows),
        Format::Csv => delimited::write(out, b',', screen, headings, rows),
        Format::Tsv => delimited::write(out, b'\t', screen, headings, rows),
        Format::Json => json::write(out, headings, rows),
        Format::Markdown => markdown::write(out, headings, rows),
    }
}
