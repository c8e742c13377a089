//! Reads what format 1 stored in blobs. That format is released, so nothing here may change.
//!
//! A report was postcard's encoding of the types below, which goes by the position of each field
//! and variant.

use anyhow::Result;
use serde::Deserialize;

use super::db::Db;
use super::encoding::outline::undecodable;
use crate::profile::kind::ReportKind;
use crate::profile::metric::Unit;
use crate::profile::report::{ReaderVersions, Tags};
use crate::profile::table::{Calls, Column, Key, Table};

/// By the tag of a table's kind: its name, and the reader that read it.
const KINDS: [(&str, &str); 10] = [
    ("hotspots", "vtune"),
    ("hw-events", "vtune"),
    ("top-down", "vtune"),
    ("callstacks", "vtune"),
    ("gprof-cc", "vtune"),
    ("perf-script", "perf"),
    ("perf-report", "perf"),
    ("folded", "folded"),
    ("summary", "vtune"),
    ("perf-stat", "perf"),
];
const UNITS: [Unit; 5] = [Unit::Seconds, Unit::Count, Unit::Percent, Unit::Ratio, Unit::Elapsed];

#[derive(Deserialize)]
struct StoredTable<'b> {
    kind: usize,
    rows: u32,
    symbols: Option<Vec<u32>>,
    /// Each one's kind, its items, and the item of each row.
    keys: Vec<(String, Vec<String>, Vec<u32>)>,
    #[serde(borrow)]
    columns: Vec<StoredColumn<'b>>,
    sampled: Option<String>,
    truncated: bool,
    samples: Option<f64>,
    calls: StoredCalls,
}

#[derive(Deserialize)]
struct StoredColumn<'b> {
    name: String,
    unit: usize,
    /// The step, and the number of decimals.
    scale: Option<(u64, u8)>,
    /// A sequence of integers. With a scale: 0 for an empty cell, else the multiple plus one.
    /// Without: the bits of each float.
    codes: &'b [u8],
    total: Option<f64>,
}

#[derive(Deserialize)]
enum StoredCalls {
    Unknown,
    Tree(Vec<u32>),
    Sums(Vec<(u32, f64)>, Vec<(u32, u32, f64)>),
}

/// A report's tables, with the database's symbol ids, and the tags of its content.
pub fn content(db: &Db, report_id: i64) -> Result<(Vec<Table>, Tags)> {
    let sql = "SELECT symbols, content FROM _report_content WHERE report_id = ?";
    let (symbol_ids, content): (Vec<u8>, Vec<u8>) =
        db.connection.prepare_cached(sql)?.query_row([report_id], |row| row.try_into())?;
    decode(&symbol_ids, &content).ok_or_else(undecodable)
}

fn decode(symbol_ids: &[u8], content: &[u8]) -> Option<(Vec<Table>, Tags)> {
    let symbol_ids: Vec<u32> = postcard::from_bytes(symbol_ids).ok()?;
    let (tables, tags): (Vec<StoredTable<'_>>, Tags) = postcard::from_bytes(content).ok()?;
    let table = |stored: StoredTable<'_>| {
        let columns = stored.columns.into_iter().map(|column| column.decode(stored.rows));
        let key = |(kind, items, item_of_row)| Key { kind, items, item_of_row };
        let mut table = Table {
            id: 0,
            kind: ReportKind::named(KINDS.get(stored.kind)?.0),
            rows: stored.rows,
            symbols: stored.symbols,
            keys: stored.keys.into_iter().map(key).collect(),
            columns: columns.collect::<Option<_>>()?,
            sampled: stored.sampled,
            truncated: stored.truncated,
            samples: stored.samples,
            calls: match stored.calls {
                StoredCalls::Unknown => Calls::Unknown,
                StoredCalls::Tree(parents) => Calls::Tree(parents),
                StoredCalls::Sums(inclusive, edges) => Calls::Sums { inclusive, edges },
            },
        };
        for symbol in table.symbols_mut() {
            *symbol = *symbol_ids.get(*symbol as usize)?;
        }
        table.is_consistent().then_some(table)
    };
    Some((tables.into_iter().map(table).collect::<Option<_>>()?, tags))
}

impl StoredColumn<'_> {
    fn decode(self, rows: u32) -> Option<Column> {
        let (codes, rest): (Vec<u64>, _) = postcard::take_from_bytes(self.codes).ok()?;
        let value = |&code: &u64| match self.scale {
            None => f64::from_bits(code),
            Some(_) if code == 0 => f64::NAN,
            Some((step, decimals)) => (code - 1) as f64 * step as f64 / 10f64.powi(decimals.into()),
        };
        let values: Vec<f64> = codes.iter().map(value).collect();
        let column = Column::new(self.name, *UNITS.get(self.unit)?, values.into(), self.total);
        (codes.len() == rows as usize && rest.is_empty()).then_some(column)
    }
}

/// Format 1 did not record the readers. Each was at its first version.
pub fn readers_of(tables: &[Table]) -> ReaderVersions {
    let is_present = |kind: &str| tables.iter().any(|table| table.kind.name() == kind);
    let readers = KINDS.iter().filter(|(kind, _)| is_present(kind));
    readers.map(|(_, reader)| ((*reader).to_owned(), 1)).collect()
}
