//! Points a run at the blocks that supply the views `metrics` and `breakdowns`.
//!
//! A function or item with one row in the supplying tables is read from its report. One with
//! several rows (signatures, call paths, parts) is pooled into a small table of the run.

use std::borrow::Cow;
use std::hash::Hash;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::encoding::block::BLOCK_ROWS;
use super::encoding::column::EncodedColumn;
use super::row_items::RowItems;
use super::sql_values::Json;
use super::tables::block_id;
use super::writer::Store;
use crate::campaign::run_profile::RunProfile;
use crate::profile::table::{MetricSelector, Scope, Table};

/// The views cut a block's digits into groups of this many cells.
const GROUP_ITEMS: usize = 16;

/// An item's name, with a function's id if the breakdown is also by function.
#[derive(PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
pub enum BreakdownItem<'p> {
    Name(Cow<'p, str>),
    InFunction(Cow<'p, str>, u32),
}

impl<'p> From<(Cow<'p, str>, Option<u32>)> for BreakdownItem<'p> {
    fn from((name, function_id): (Cow<'p, str>, Option<u32>)) -> Self {
        match function_id {
            Some(id) => Self::InFunction(name, id),
            None => Self::Name(name),
        }
    }
}

/// An element of a source's `items`.
#[derive(Serialize)]
#[serde(untagged)]
enum Row<'i, Item> {
    Shown(&'i Item),
    /// Always 0. Another source has the row's value.
    Hidden(u8),
}

impl Store {
    /// `profile` has function ids for symbols.
    pub(super) fn write_sources<'p, Item: Hash + Eq + Serialize>(
        &self,
        run_id: i64,
        profile: &'p RunProfile,
        scope: Scope<'_>,
        items: &mut RowItems<'p, Item>,
    ) -> Result<()> {
        let kind = if let Scope::Breakdown(kind) = scope { kind } else { "" };
        // One source for each block that has a row to show.
        let insert = |table_id, supplied: &str, rows: Vec<Row<'_, Item>>| {
            rows.chunks(BLOCK_ROWS).enumerate().try_for_each(|(block, rows)| {
                let last = rows.iter().rposition(|row| matches!(row, Row::Shown(_)));
                let Some(last) = last else { return Ok(()) };
                let groups = Json(rows[..=last].chunks(GROUP_ITEMS).collect_vec());
                let values = (run_id, kind, block_id(table_id, block, 0), supplied, groups);
                self.db.execute("INSERT INTO _metric_source VALUES (NULL, ?, ?, ?, ?, ?)", values)
            })
        };
        for (tables, metrics) in &profile.suppliers(scope) {
            tables.iter().try_for_each(|table| items.add(table))?;
            let mut row_counts = vec![0u8; items.distinct.len()];
            for &number in tables.iter().flat_map(|table| items.numbers(table)) {
                row_counts[number as usize] = row_counts[number as usize].saturating_add(1);
            }
            let shown = |number: &u32| Row::Shown(&items.distinct[*number as usize]);
            for table in tables {
                let rows = items.numbers(table).iter().map(|number| {
                    if row_counts[*number as usize] == 1 { shown(number) } else { Row::Hidden(0) }
                });
                insert(table.id, &supplied_columns(table, metrics), rows.collect())?;
            }
            // `breakdowns` shows the zero of an absent item, which `metrics` leaves out.
            let pooled =
                row_counts.iter().positions(|&rows| rows > 1 || rows == 0 && !kind.is_empty());
            let pooled = pooled.map(|number| number as u32).collect_vec();
            if !pooled.is_empty() {
                let series = |name| profile.series(scope, MetricSelector::Metric(name));
                let columns = metrics.iter().copied().filter_map(series).map(|parts| {
                    let (cells, _) = EncodedColumn::new(&items.pool(&parts, &pooled));
                    anyhow::Ok((self.db.metric_id(parts[0].name)?, parts[0].unit.adds(), cells))
                });
                self.db.execute("INSERT INTO _run_table (run_id) VALUES (?)", [run_id])?;
                let table_id = -self.db.connection.last_insert_rowid();
                self.write_blocks(table_id, columns.try_collect()?)?;
                insert(table_id, &"1".repeat(metrics.len()), pooled.iter().map(shown).collect())?;
            }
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
    let supplied = metrics.iter().filter_map(|name| table.column_named(name));
    supplied.for_each(|column| flags[column] = '1');
    String::from_iter(flags)
}
