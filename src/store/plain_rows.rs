//! Writes the rows behind the views `hotspots` and `run_metrics`.

use anyhow::Result;
use itertools::Itertools;

use super::encoding::scale::without_rounding_errors;
use super::row_items::RowItems;
use super::writer::Store;
use crate::campaign::run_profile::{CPI_SIDES, RunProfile, total};
use crate::campaign::totals::whole_run_value;
use crate::profile::event::Role;
use crate::profile::table::{MetricSelector, Scope};

/// Starting a statement costs as much as inserting a row.
const ROWS_PER_INSERT: usize = 20;

impl Store {
    /// `profile` has function ids for symbols. A function that is in `functions` already gets a row
    /// too, even if only other metrics are known of it.
    pub(super) fn write_hotspots<'p>(
        &self,
        run_id: i64,
        profile: &'p RunProfile,
        functions: &mut RowItems<'p, u32>,
    ) -> Result<()> {
        let cpu_time = profile.series(Scope::Functions, MetricSelector::Role(Role::CpuTime));
        let weight = profile.weight(Scope::Functions).map(|weight| weight.parts);
        let total_weight = weight.as_deref().map_or(0.0, total);
        let [clockticks, instructions] = profile.ratio(Scope::Functions, CPI_SIDES);
        let columns = [cpu_time, weight.filter(|_| total_weight != 0.0), clockticks, instructions];
        columns.iter().flatten().flatten().try_for_each(|series| functions.add(series.table))?;

        // In order of the primary key, so that each row is appended.
        let by_id = functions.distinct.iter().copied().zip(0..).sorted_unstable();
        let (function_ids, numbers): (Vec<u32>, Vec<u32>) = by_id.unzip();
        let mut columns = columns.map(|parts| {
            parts.map(|parts| without_rounding_errors(functions.pool(&parts, &numbers)))
        });
        columns[1].iter_mut().flatten().for_each(|weight| *weight /= total_weight);

        let in_full_inserts = function_ids.len() / ROWS_PER_INSERT * ROWS_PER_INSERT;
        for (rows, rows_per_insert) in
            [(0..in_full_inserts, ROWS_PER_INSERT), (in_full_inserts..function_ids.len(), 1)]
        {
            let places = vec!["(?1,?,?,?,?,?)"; rows_per_insert].join(",");
            // Without OR FAIL, SQLite copies each page first, so as to undo a half-done statement.
            let sql = format!("INSERT OR FAIL INTO _hotspot VALUES {places}");
            let mut insert = self.db.connection.prepare_cached(&sql)?;
            insert.raw_bind_parameter(1, run_id)?;
            for first_row in rows.step_by(rows_per_insert) {
                for (row, place) in (first_row..first_row + rows_per_insert).zip((2..).step_by(5)) {
                    insert.raw_bind_parameter(place, function_ids[row])?;
                    for (place, column) in (place + 1..).zip(&columns) {
                        let value = column.as_ref().map(|values| values[row]);
                        insert.raw_bind_parameter(place, value)?;
                    }
                }
                insert.raw_execute()?;
            }
        }
        Ok(())
    }

    pub(super) fn write_run_metrics(&self, run_id: i64, profile: &RunProfile) -> Result<()> {
        for name in profile.metric_names(Scope::WholeRun) {
            let Some(value) = whole_run_value(profile, name) else { continue };
            let row = (run_id, self.db.metric_id(name)?, without_rounding_errors(vec![value])[0]);
            self.db.execute("INSERT INTO _run_metric VALUES (?, ?, ?)", row)?;
        }
        Ok(())
    }
}
