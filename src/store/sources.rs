//! Points a run at the blocks that supply the views `metrics` and `breakdowns`.
//!
//! A function or item with one row in the supplying tables is read from its report. One with
//! several rows (signatures, call paths, parts) is pooled into a small table of the run.

use std::hash::Hash;

use anyhow::Result;
use itertools::Itertools;
use rusqlite::params;

use super::encoding::block::BLOCK_ROWS;
use super::encoding::column::EncodedColumn;
use super::row_items::RowItems;
use super::statements::select;
use super::tables::block_id;
use super::writer::Store;
use crate::campaign::run_profile::RunProfile;
use crate::profile::series::Series;
use crate::profile::table::{MetricSelector, Scope, Table};

/// The views cut a block's digits into groups of this many cells.
const GROUP_ITEMS: usize = 16;

/// An element of a source's `items`.
pub(super) trait JsonItem: Hash + Eq {
    fn write_json(&self, json: &mut String);
}

impl JsonItem for u32 {
    fn write_json(&self, json: &mut String) {
        json.push_str(itoa::Buffer::new().format(*self));
    }
}

impl JsonItem for (String, Option<u32>) {
    fn write_json(&self, json: &mut String) {
        json.push_str(&match self {
            (name, None) => serde_json::json!(name).to_string(),
            (name, Some(function_id)) => serde_json::json!([name, function_id]).to_string(),
        });
    }
}

/// A table that supplies metrics, with what a source says about it.
struct Supplier<'s> {
    table_id: i64,
    /// For each column, `1` if the run takes it from this table and else `0`.
    supplied: String,
    /// The number of each row's item.
    rows: &'s [u32],
    is_shown: &'s dyn Fn(u32) -> bool,
}

impl Store {
    /// `profile` has function ids for symbols.
    pub(super) fn write_sources<Item: JsonItem>(
        &mut self,
        run_id: i64,
        profile: &RunProfile,
        scope: Scope<'_>,
        items: &mut RowItems<'_, Item>,
    ) -> Result<()> {
        let kind = if let Scope::Breakdown(kind) = scope { kind } else { "" };
        for (tables, metrics) in &profile.suppliers(scope) {
            tables.iter().try_for_each(|table| items.add(table))?;
            let mut row_counts = vec![0u8; items.distinct.len()];
            for &number in tables.iter().flat_map(|table| items.numbers(table)) {
                row_counts[number as usize] = row_counts[number as usize].saturating_add(1);
            }
            for table in tables {
                let supplier = Supplier {
                    table_id: table.id,
                    supplied: supplied_columns(table, metrics),
                    rows: items.numbers(table),
                    is_shown: &|number| row_counts[number as usize] == 1,
                };
                self.insert_sources(run_id, kind, &supplier, items)?;
            }
            // `breakdowns` shows the zero of an absent item, which `metrics` leaves out.
            let pooled =
                row_counts.iter().positions(|&rows| rows > 1 || rows == 0 && !kind.is_empty());
            let pooled = pooled.map(|number| number as u32).collect_vec();
            if !pooled.is_empty() {
                let series = |name| profile.series(scope, MetricSelector::Metric(name));
                let columns = metrics.iter().copied().filter_map(series).collect_vec();
                let supplier = Supplier {
                    table_id: self.write_pooled_table(run_id, items, &columns, &pooled)?,
                    supplied: "1".repeat(metrics.len()),
                    rows: &pooled,
                    is_shown: &|_| true,
                };
                self.insert_sources(run_id, kind, &supplier, items)?;
            }
        }
        Ok(())
    }

    pub(super) fn delete_sources(&self, run_id: i64) -> Result<()> {
        self.execute("DELETE FROM _metric_source WHERE run_id = ?", [run_id])?;
        let sql = "DELETE FROM _run_table WHERE run_id = ? RETURNING -id";
        let table_ids = select(&self.connection, sql, [run_id], |row| row.get(0))?;
        table_ids.into_iter().try_for_each(|id| self.delete_blocks(id))
    }

    /// Gives the new table's id.
    fn write_pooled_table<Item: JsonItem>(
        &mut self,
        run_id: i64,
        items: &RowItems<'_, Item>,
        columns: &[Vec<Series<'_>>],
        wanted: &[u32],
    ) -> Result<i64> {
        self.execute("INSERT INTO _run_table (run_id) VALUES (?)", [run_id])?;
        let table_id = -self.connection.last_insert_rowid();
        let mut pooled = Vec::new();
        for parts in columns {
            let metric_id = self.dictionary.metric_id(&self.connection, parts[0].name)?;
            let (cells, _) = EncodedColumn::new(&items.pool(parts, wanted));
            pooled.push((metric_id, parts[0].unit.adds(), cells));
        }
        let pooled = pooled.iter().map(|(metric_id, adds, cells)| (*metric_id, *adds, cells));
        self.write_blocks(table_id, &pooled.collect_vec())?;
        Ok(table_id)
    }

    /// One for each block that has a row to show.
    fn insert_sources<Item: JsonItem>(
        &self,
        run_id: i64,
        kind: &str,
        Supplier { table_id, supplied, rows, is_shown }: &Supplier<'_>,
        items: &RowItems<'_, Item>,
    ) -> Result<()> {
        for (block, rows) in rows.chunks(BLOCK_ROWS).enumerate() {
            let Some(last) = rows.iter().rposition(|&number| is_shown(number)) else { continue };
            let mut json = String::with_capacity(6 * rows.len());
            for (position, &number) in rows[..=last].iter().enumerate() {
                match position {
                    0 => json.push_str("[["),
                    _ if position % GROUP_ITEMS == 0 => json.push_str("],["),
                    _ => json.push(','),
                }
                match is_shown(number) {
                    true => items.distinct[number as usize].write_json(&mut json),
                    false => json.push('0'),
                }
            }
            let values =
                params![run_id, kind, block_id(*table_id, block, 0), supplied, json + "]]"];
            self.execute("INSERT INTO _metric_source VALUES (NULL, ?, ?, ?, ?, ?)", values)?;
        }
        Ok(())
    }
}

/// The table has all of `metrics`.
fn supplied_columns(table: &Table, metrics: &[&str]) -> String {
    if metrics.len() == table.columns.len() {
        return "1".repeat(metrics.len());
    }
    let mut flags = vec!['0'; table.columns.len()];
    metrics
        .iter()
        .filter_map(|name| table.column_named(name))
        .for_each(|column| flags[column] = '1');
    String::from_iter(flags)
}
