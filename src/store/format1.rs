//! Reads what format 1 stored in blobs. That format is released, so nothing here may change.
//!
//! A report was postcard's encoding of the types below, which goes by the position of each field
//! and variant.

use anyhow::Result;
use rusqlite::Connection;
use serde::Deserialize;

use super::report_record::ReportRecord;
use super::statements::damaged;
use crate::profile::kind::ReportKind;
use crate::profile::metric::Unit;
use crate::profile::report::Tags;
use crate::profile::table::{Calls, Column, Key, Table};
use crate::profile::values::Values;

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
pub fn content(connection: &Connection, report_id: i64) -> Result<(Vec<Table>, Tags)> {
    let sql = "SELECT symbols, content FROM _report_content WHERE report_id = ?";
    let decoded = connection.prepare_cached(sql)?.query_row([report_id], |row| {
        Ok(decode(report_id, row.get_ref(0)?.as_blob()?, row.get_ref(1)?.as_blob()?))
    })?;
    decoded.ok_or_else(|| damaged("a report cannot be decoded"))
}

fn decode(report_id: i64, symbol_ids: &[u8], content: &[u8]) -> Option<(Vec<Table>, Tags)> {
    let symbol_ids: Vec<u32> = postcard::from_bytes(symbol_ids).ok()?;
    let (tables, tags): (Vec<StoredTable<'_>>, Tags) = postcard::from_bytes(content).ok()?;
    let table = |stored: StoredTable<'_>| {
        let columns = stored
            .columns
            .into_iter()
            .map(|stored_column| column(stored_column, stored.rows as usize));
        let key = |(kind, items, item_of_row)| Key { kind, items, item_of_row };
        let mut table = Table {
            id: report_id,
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

fn column(stored: StoredColumn<'_>, rows: usize) -> Option<Column> {
    let (count, codes): (usize, _) = postcard::take_from_bytes(stored.codes).ok()?;
    // The last byte of each varint, and no other, is below 128.
    if count != rows || codes.iter().filter(|byte| **byte < 0x80).count() != rows {
        return None;
    }
    let (scale, codes) = (stored.scale, stored.codes.to_vec());
    let values = Values::lazy(move || {
        let codes: Vec<u64> = postcard::from_bytes(&codes).unwrap_or_else(|_| vec![0; rows]);
        let Some((step, decimals)) = scale else {
            return codes.into_iter().map(f64::from_bits).collect();
        };
        let divisor = 10f64.powi(decimals.into());
        let value = |code: u64| match code {
            0 => f64::NAN,
            _ => (code - 1) as f64 * step as f64 / divisor,
        };
        codes.into_iter().map(value).collect()
    });
    Some(Column::new(stored.name, *UNITS.get(stored.unit)?, values, stored.total))
}

/// Fills in what format 1 did not record.
pub fn complete_record(record: &mut ReportRecord, tables: &[Table], content_tags: Tags) {
    let is_present = |kind: &str| tables.iter().any(|table| table.kind.name() == kind);
    let readers = KINDS.iter().filter(|(kind, _)| is_present(kind));
    record.readers = readers.map(|(_, reader)| ((*reader).to_owned(), 1)).collect();
    record.content_tags = content_tags;
}
