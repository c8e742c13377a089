//! Everything that one file says.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::metric::Role;
use super::symbol::Symbols;
use super::table::{MetricSelector, Scope, Table};
use crate::input::error::InputError;

pub type Tags = BTreeMap<String, String>;

/// A report being read.
#[derive(Debug, Default)]
pub struct Report {
    pub symbols: Symbols,
    pub content: Content,
}

/// The part of a report that is stored as it is. Its tables number symbols within the report.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Content {
    pub tables: Vec<Table>,
    pub tags: Tags,
}

/// A report ready to be stored.
pub struct EncodedReport {
    pub symbols: Symbols,
    pub content: Vec<u8>,
    pub kind: String,
    /// Of the names and numbers, so that a compressed or re-saved copy has the same one.
    pub hash: String,
    pub shape: i64,
    /// The total of its function rows.
    pub cpu_time: Option<f64>,
}

impl Report {
    /// A job log may hold several reports of one execution, but not two executions.
    pub fn add(&mut self, table: Table) -> Result<(), InputError> {
        let shape = table.shape();
        match self.content.tables.iter().find(|earlier| earlier.shape() == shape) {
            None => self.content.tables.push(table),
            Some(earlier) if *earlier == table => {}
            Some(_) => return Err(second_report(table.kind.name())),
        }
        Ok(())
    }

    pub fn seal(self) -> EncodedReport {
        let content = postcard::to_stdvec(&self.content).expect("a report always serialises");
        let mut hash = Xxh3::new();
        hash.update(&content);
        hash.update(self.symbols.as_str().as_bytes());
        let tables = &self.content.tables;
        let shapes = tables.iter().map(Table::shape).sorted().join("\n");
        let times = tables.iter().filter(|table| table.shows(Scope::Functions));
        EncodedReport {
            kind: kind(tables),
            hash: format!("{:032x}", hash.digest128()),
            shape: xxh3_64(shapes.as_bytes()) as i64,
            cpu_time: times
                .filter_map(|table| table.series(MetricSelector::Role(Role::CpuTime)))
                .next()
                .map(|time| time.total()),
            symbols: self.symbols,
            content,
        }
    }
}

pub fn second_report(kind: &str) -> InputError {
    InputError::new(
        format!("a second {kind} report with other numbers is in this file"),
        "the output of several executions or MPI ranks was appended to one file",
        "write each to a file of its own, and name them with {repeat} or {part} in --pattern",
    )
}

/// Such as `hotspots`, `hw-events by package` or `summary, hotspots`.
fn kind(tables: &[Table]) -> String {
    let describe = |table: &Table| match table.breakdown_kinds().last() {
        Some(keys) => format!("{} by {keys}", table.kind.name()),
        None => table.kind.name().to_owned(),
    };
    tables.iter().unique_by(|table| table.kind.name()).map(describe).join(", ")
}
