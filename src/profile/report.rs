//! Everything that one file says.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::metric::Role;
use super::symbol::Symbols;
use super::table::{MetricSelector, Scope, Table};
use crate::input::error::{InputError, Warning};
use crate::input::limits::TABLES;

pub type Tags = BTreeMap<String, String>;

/// The version of each reader that read a part of a file, by the reader's name.
pub type ReaderVersions = BTreeMap<String, u32>;

#[derive(Debug, Default)]
pub struct Report {
    /// The tables refer to these by number.
    pub symbols: Symbols,
    pub tables: Vec<Table>,
    /// Facts in the content, such as the host.
    pub tags: Tags,
    pub warnings: Vec<Warning>,
    pub readers: ReaderVersions,
}

impl Report {
    /// A job log may hold several reports of one execution, but not two executions.
    pub fn add(&mut self, table: Table) -> Result<(), InputError> {
        match self.tables.iter().find(|earlier| earlier.shape() == table.shape()) {
            None => {
                TABLES.check(self.tables.len() + 1)?;
                self.tables.push(table);
            }
            Some(earlier) if *earlier == table => {}
            Some(_) => return Err(second_report(table.kind.name())),
        }
        Ok(())
    }

    /// Such as `hotspots`, `hw-events by package` or `summary, hotspots`.
    pub fn kind(&self) -> String {
        let describe = |table: &Table| match table.breakdown_kinds().last() {
            Some(keys) => format!("{} by {keys}", table.kind),
            None => table.kind.to_string(),
        };
        self.tables.iter().unique_by(|table| &table.kind).map(describe).join(", ")
    }

    /// The total CPU time of the first table in `scope` that has one.
    pub fn cpu_time(&self, scope: Scope<'_>) -> Option<f64> {
        let mut tables = self.tables.iter().filter(|table| table.shows(scope));
        Some(tables.find_map(|table| table.series(MetricSelector::Role(Role::CpuTime)))?.total())
    }

    /// The part of the weight of its first function table that is in unnamed addresses.
    pub fn unresolved_share(&self) -> f64 {
        let mut tables = self.tables.iter().filter(|table| table.shows(Scope::Functions));
        let Some(weight) = tables.find_map(Table::weight) else { return 0.0 };
        let unresolved = weight.symbol_values().filter(|(symbol, _)| {
            super::symbol::is_unresolved(self.symbols.parts(*symbol).function)
        });
        unresolved.map(|(_, value)| value / weight.total()).sum()
    }
}

pub fn second_report(kind: &str) -> InputError {
    InputError::new(
        format!("a second {kind} report with other numbers is in this file"),
        "the output of several executions or MPI ranks was appended to one file",
        "write each to a file of its own, and name them with {repeat} or {part} in --pattern",
    )
}
