//! The encoding of a report. It needs no database, so the reading threads do this work.

pub mod block;
pub mod column;
mod hash;
pub mod outline;
pub mod scale;

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::profile::event::Role;
use crate::profile::report::{Report, Tags};
use crate::profile::table::{Scope, Table};
use column::EncodedColumn;

/// A report ready to be stored.
pub struct EncodedReport {
    /// Its values are decoded from `columns`, so they are exactly those that will be stored.
    pub report: Report,
    /// By table, then column.
    pub(super) columns: Vec<Vec<EncodedColumn>>,
    table_hashes: Vec<u128>,
    pub summary: ContentSummary,
}

/// What is compared to tell whether two reports are the same, conflict or disagree.
#[derive(Debug, Clone)]
pub struct ContentSummary {
    /// The kinds in words, such as `summary, hw-events by package`.
    pub kind: String,
    pub(super) kinds: Kinds,
    /// The hash of the report's names and numbers.
    pub hash: String,
    /// Equal for reports of the same kind and columns.
    pub shape: i64,
    /// These two are totals of the function rows.
    pub cpu_time: Option<f64>,
    pub wall_time: Option<f64>,
    /// As a summary or `perf stat` states it.
    pub whole_run_cpu_time: Option<f64>,
    pub clockticks: Option<f64>,
}

/// The name of each kind of report in a file, with what its first table is broken down by.
pub type Kinds = BTreeMap<String, Option<String>>;

pub fn kinds_of(tables: &[Table]) -> Kinds {
    let tables = tables.iter().filter(|table| !table.kind.is_extra());
    let first_of_kind = tables.unique_by(|table| &table.kind);
    first_of_kind.map(|table| (table.kind.to_string(), table.breakdown_kinds().pop())).collect()
}

impl EncodedReport {
    pub fn new(mut report: Report) -> Self {
        let (mut columns, mut hashes) = (Vec::new(), Vec::new());
        for table in &mut report.tables {
            let encoded = table.columns.iter_mut().map(|column| {
                let (cells, codes) = EncodedColumn::new(&column.values);
                column.values = cells.clone().into_values();
                (cells, codes)
            });
            let encoded = encoded.collect_vec();
            hashes.push(hash::of_table(table, &report.symbols, &encoded));
            columns.push(encoded.into_iter().map(|(cells, _)| cells).collect());
        }
        let clockticks = |scope| report.total(scope, Role::Clockticks);
        let summary = ContentSummary {
            kind: report.kind(),
            kinds: kinds_of(&report.tables),
            hash: hash::content(hashes.clone(), &report.tags),
            shape: hash::shape(&report.tables),
            cpu_time: report.total(Scope::Functions, Role::CpuTime),
            wall_time: report.wall_time(),
            whole_run_cpu_time: report.total(Scope::WholeRun, Role::CpuTime),
            clockticks: clockticks(Scope::Functions).or_else(|| clockticks(Scope::WholeRun)),
        };
        Self { report, columns, table_hashes: hashes, summary }
    }

    /// The hash that the same measurements have with other tags.
    pub fn hash_with(&self, tags: &Tags) -> String {
        hash::content(self.table_hashes.clone(), tags)
    }
}
