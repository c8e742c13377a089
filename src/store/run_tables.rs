//! Stores run tables, and gives runs the status and tags of the rows that cover them.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use itertools::Itertools;
use rusqlite::{Connection, params};

use super::sql_values::Json;
use super::statements::{run_key, select};
use super::writer::Store;
use crate::campaign::coverage::{covered_runs, listed_runs};
use crate::campaign::keys::{match_keys, stem};
use crate::campaign::run::{DEFAULT_CONFIG, DEFAULT_REPEAT, RunKey, STATUS_OK};
use crate::campaign::spelling::LoadedNames;
use crate::campaign::user_tables::RunTableRow;

/// The rows of run tables that meet `condition`, each with its load, oldest first.
pub(super) fn find(
    connection: &Connection,
    condition: &str,
    parameters: impl rusqlite::Params,
) -> Result<Vec<(i64, RunTableRow)>> {
    let sql = format!(
        "SELECT load, key, nullif(config, ''), nullif(repeat, ''), status, tags FROM _listing
         WHERE {condition} ORDER BY load, config, repeat"
    );
    select(connection, &sql, parameters, |row| {
        let (load, key, config, repeat, status, Json(tags)) = row.try_into()?;
        Ok((load, RunTableRow { key, config, repeat, status, tags }))
    })
}

pub(super) const SAME_KEY: &str = "stem = ? AND key = ? AND config = ? AND repeat = ?";

pub(super) fn primary_key(run_row: &RunTableRow) -> [&str; 4] {
    let RunTableRow { key, config, repeat, .. } = run_row;
    [stem(key), key, config.as_deref().unwrap_or_default(), repeat.as_deref().unwrap_or_default()]
}

/// The run-table rows of each instance, oldest first. A key that matches none names an instance itself.
pub(super) fn by_instance<'l>(
    run_rows: &'l [(i64, RunTableRow)],
    instances: &HashSet<String>,
) -> BTreeMap<&'l str, Vec<&'l RunTableRow>> {
    let mut grouped: BTreeMap<&str, Vec<&RunTableRow>> = BTreeMap::new();
    for table in run_rows.chunk_by(|a, b| a.0 == b.0) {
        let matches = match_keys(table.iter().map(|(_, run_row)| run_row.key.as_str()), instances);
        for (_, run_row) in table {
            grouped
                .entry(matches.get(run_row.key.as_str()).copied().unwrap_or(&run_row.key))
                .or_default()
                .push(run_row);
        }
    }
    grouped
}

pub(super) fn loaded_names(connection: &Connection) -> Result<LoadedNames> {
    let names = |column: &str, default: &str| {
        let sql = format!(
            "SELECT DISTINCT {column} FROM _run AS r WHERE EXISTS (SELECT 1 FROM _report WHERE run_id = r.id)"
        );
        let names: Vec<String> = select(connection, &sql, [], |row| row.get(0))?;
        anyhow::Ok(if names.is_empty() { vec![default.to_owned()] } else { names })
    };
    Ok(LoadedNames::new(names("config", DEFAULT_CONFIG)?, names("repeat", DEFAULT_REPEAT)?))
}

impl Store {
    pub fn add_run_table(&mut self, run_rows: Vec<RunTableRow>) -> Result<()> {
        self.begin()?;
        let load = self.next_load("_listing")?;
        run_rows.into_iter().try_for_each(|run_row| self.set_run_row(run_row, load))
    }

    /// What a row leaves unsaid stays as an earlier one said it.
    pub(super) fn set_run_row(&mut self, mut run_row: RunTableRow, load: i64) -> Result<()> {
        if let Some((_, mut earlier)) =
            find(&self.connection, SAME_KEY, primary_key(&run_row))?.pop()
        {
            earlier.tags.append(&mut run_row.tags);
            (run_row.status, run_row.tags) = (run_row.status.or(earlier.status), earlier.tags);
        }
        let [stem, key, config, repeat] = primary_key(&run_row);
        self.mark_stem(stem)?;
        let values = params![stem, key, config, repeat, run_row.status, Json(&run_row.tags), load];
        self.execute("REPLACE INTO _listing VALUES (?, ?, ?, ?, ?, ?, ?)", values)
    }

    /// One instance's rows, spelt as the runs are. Other instances' runs are read only if need be.
    pub(super) fn respelt(
        &mut self,
        run_rows: &[&RunTableRow],
        runs: &[RunKey],
    ) -> Result<Vec<RunTableRow>> {
        if covered_runs(run_rows.iter().copied(), runs).iter().all(|covered| !covered.is_empty()) {
            return Ok(run_rows.iter().copied().cloned().collect());
        }
        let loaded =
            self.pending.loaded_names.take().map_or_else(|| loaded_names(&self.connection), Ok)?;
        Ok(self.pending.loaded_names.insert(loaded).respell(run_rows))
    }

    /// Also removes the runs that have no reports and that no run table asks for.
    pub(super) fn apply_run_tables(&mut self, stem: &str) -> Result<()> {
        let sql = "SELECT instance, config, repeat, id, EXISTS (SELECT 1 FROM _report WHERE run_id = r.id) FROM _run AS r WHERE stem = ?";
        let runs = select(&self.connection, sql, [stem], |row| {
            Ok((run_key(row, 0)?, row.get::<_, i64>(3)?, row.get::<_, bool>(4)?))
        })?;
        let (loaded, empty): (Vec<_>, Vec<_>) =
            runs.into_iter().partition(|(_, _, has_reports)| *has_reports);
        let mut unwanted: HashSet<i64> = empty.iter().map(|(_, id, _)| *id).collect();
        let mut runs_of: HashMap<String, Vec<RunKey>> =
            loaded.into_iter().map(|(run, _, _)| (run.instance.clone(), run)).into_group_map();
        let run_rows = find(&self.connection, "stem = ?", [stem])?;
        let instances = runs_of.keys().cloned().collect();
        self.execute(
            "UPDATE _run SET listed_status = NULL, status = coalesce(logged_status, ?)
             WHERE stem = ? AND listed_status IS NOT NULL",
            [STATUS_OK, stem],
        )?;
        self.execute(
            "DELETE FROM _tag WHERE listed AND run_id IN (SELECT id FROM _run WHERE stem = ?)",
            [stem],
        )?;
        for (instance, run_rows) in by_instance(&run_rows, &instances) {
            let runs = runs_of.entry(instance.to_owned()).or_default();
            let run_rows = self.respelt(&run_rows, runs)?;
            runs.extend(listed_runs(instance, &run_rows, runs));
            let ids: Vec<i64> = runs.iter().map(|run| self.run_id(run)).try_collect()?;
            for id in &ids {
                unwanted.remove(id);
            }
            for (run_row, covered) in run_rows.iter().zip(covered_runs(&run_rows, &*runs)) {
                covered.into_iter().try_for_each(|run| self.apply_run_row(ids[run], run_row))?;
            }
        }
        unwanted.into_iter().try_for_each(|id| self.execute("DELETE FROM _run WHERE id = ?", [id]))
    }

    fn apply_run_row(&self, run_id: i64, run_row: &RunTableRow) -> Result<()> {
        self.execute(
            "UPDATE _run SET listed_status = ?1, status = ?1 WHERE id = ?2 AND ?1 IS NOT NULL",
            params![run_row.status, run_id],
        )?;
        run_row.tags.iter().try_for_each(|(name, text)| self.write_tag(run_id, name, text, true))
    }
}
