//! The formats, and what all their writers share.

use std::collections::HashSet;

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
    Parquet,
}

impl Format {
    /// Those that are text, so that several answers can follow each other.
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

/// A join may give two columns one name, and readers of JSON and Parquet need one for each.
pub fn distinct_names(headings: &[Heading]) -> Vec<String> {
    let mut taken = HashSet::new();
    let distinct = |heading: &Heading| {
        let numbered = (2..).map(|number| format!("{}:{number}", heading.name));
        let mut names = std::iter::once(heading.name.clone()).chain(numbered);
        names.find(|name| taken.insert(name.clone())).unwrap_or_default()
    };
    headings.iter().map(distinct).collect()
}
