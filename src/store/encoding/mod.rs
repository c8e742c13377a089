//! The encoding of a report. It needs no database, so the reading threads do this work.

pub mod block;
pub mod column;
mod hash;
pub mod outline;
pub mod scale;

use crate::profile::event::Role;
use crate::profile::report::Report;
use crate::profile::table::Scope;
use column::EncodedColumn;
use hash::TableHasher;

/// A report ready to be stored.
pub struct EncodedReport {
    /// Its values are decoded from `columns`, so they are exactly those that will be stored.
    pub report: Report,
    /// By table, then column.
    pub(super) columns: Vec<Vec<EncodedColumn>>,
    /// The hash of each table's shape.
    pub(super) shapes: Vec<u64>,
    pub summary: ContentSummary,
}

/// What is compared to tell whether two reports are the same, conflict or disagree.
#[derive(Debug, Clone)]
pub struct ContentSummary {
    pub kind: String,
    /// The hash of the report's names and numbers.
    pub hash: String,
    /// Equal for reports of the same kind and columns.
    pub shape: i64,
    /// The total of the function rows.
    pub cpu_time: Option<f64>,
    /// As a summary or `perf stat` states it.
    pub whole_run_cpu_time: Option<f64>,
    pub clockticks: Option<f64>,
}

impl EncodedReport {
    pub fn new(mut report: Report) -> Self {
        let (mut columns, mut hashes) = (Vec::new(), Vec::new());
        let shapes: Vec<u64> = report.tables.iter().map(hash::shape_of_table).collect();
        for (table, shape) in report.tables.iter_mut().zip(&shapes) {
            let mut hasher = TableHasher::new(table, *shape, &report.symbols);
            let encoded = table.columns.iter_mut().map(|column| {
                let (encoded, codes) = EncodedColumn::new(&column.values);
                hasher.add_column(&encoded, &codes);
                column.values = encoded.clone().into_values();
                encoded
            });
            columns.push(encoded.collect());
            hashes.push(hasher.finish());
        }
        let summary = ContentSummary {
            kind: report.kind(),
            hash: hash::content(hashes, &report.tags),
            shape: hash::shape(&shapes),
            cpu_time: report.total(Scope::Functions, Role::CpuTime),
            whole_run_cpu_time: report.total(Scope::WholeRun, Role::CpuTime),
            clockticks: [Scope::Functions, Scope::WholeRun]
                .into_iter()
                .find_map(|scope| report.total(scope, Role::Clockticks)),
        };
        Self { report, columns, shapes, summary }
    }
}
