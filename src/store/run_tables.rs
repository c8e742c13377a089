//! Stores run tables, and gives runs the status and tags of the rows that cover them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use itertools::Itertools;
use rusqlite::{Connection, params};

use super::sql_values::Json;
use super::{Store, run_key, select};
use crate::campaign::keys::{match_keys, stem};
use crate::campaign::run::{DEFAULT_CONFIG, DEFAULT_REPEAT, RunKey, STATUS_OK};
use crate::campaign::spelling::{LoadedNames, respell};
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
    Ok([names("config", DEFAULT_CONFIG)?, names("repeat", DEFAULT_REPEAT)?])
}

/// What became of one row of a run table.
pub struct PlannedRun {
    pub run_row: RunTableRow,
    /// `missing`, `no samples`, or the status of its runs.
    pub state: String,
}

impl PlannedRun {
    /// Compares a table with the database, and changes neither.
    pub fn check(connection: &Connection, run_rows: Vec<RunTableRow>) -> Result<Vec<Self>> {
        let sql = "SELECT instance, config, repeat, status, weight = 0,
                          EXISTS (SELECT 1 FROM _report WHERE run_id = r.id) FROM _run AS r";
        let runs = select(connection, sql, [], |row| {
            <(String, String, String, String, Option<bool>, bool)>::try_from(row)
        })?;
        let runs = runs.into_iter().into_group_map_by(|run| run.0.clone());
        let matches = match_keys(
            run_rows.iter().map(|run_row| run_row.key.as_str()),
            &runs.keys().cloned().collect(),
        );
        let (loaded, by_key) =
            (loaded_names(connection)?, run_rows.iter().into_group_map_by(|own| &own.key));
        let mut respelt: HashMap<_, _> = by_key
            .into_iter()
            .map(|(key, own)| (key, respell(&own, &loaded).into_iter()))
            .collect();
        let check = |listed: &RunTableRow| {
            let run_row = respelt
                .get_mut(&listed.key)
                .and_then(Iterator::next)
                .unwrap_or_else(|| listed.clone());
            let own = matches.get(run_row.key.as_str()).and_then(|instance| runs.get(*instance));
            let own: Vec<_> =
                own.into_iter().flatten().filter(|run| run_row.covers(&run.1, &run.2)).collect();
            let stored = own.iter().map(|run| run.3.as_str()).find(|status| *status != STATUS_OK);
            let state =
                match run_row.status.as_deref().or(stored).filter(|status| *status != STATUS_OK) {
                    Some(status) => status,
                    None if own.is_empty() || own.iter().any(|run| !run.5) => "missing",
                    None if own.iter().any(|run| run.4 == Some(true)) => "no samples",
                    None => STATUS_OK,
                };
            Self { run_row: listed.clone(), state: state.to_owned() }
        };
        Ok(run_rows.iter().map(check).collect())
    }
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
        if run_rows.iter().all(|own| runs.iter().any(|run| own.covers(&run.config, &run.repeat))) {
            return Ok(run_rows.iter().copied().cloned().collect());
        }
        let loaded =
            self.pending.loaded_names.take().map_or_else(|| loaded_names(&self.connection), Ok)?;
        Ok(respell(run_rows, self.pending.loaded_names.insert(loaded)))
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
            add_listed_runs(instance, &run_rows, runs);
            for run in runs {
                let id = self.run_id(run)?;
                unwanted.remove(&id);
                for run_row in
                    run_rows.iter().filter(|run_row| run_row.covers(&run.config, &run.repeat))
                {
                    self.execute(
                        "UPDATE _run SET listed_status = ?1, status = ?1 WHERE id = ?2 AND ?1 IS NOT NULL",
                        params![run_row.status, id],
                    )?;
                    run_row
                        .tags
                        .iter()
                        .try_for_each(|(name, text)| self.write_tag(id, name, text, true))?;
                }
            }
        }
        unwanted.into_iter().try_for_each(|id| self.execute("DELETE FROM _run WHERE id = ?", [id]))
    }
}

/// Adds a run for each row that covers none, the most specific rows first.
fn add_listed_runs(instance: &str, run_rows: &[RunTableRow], runs: &mut Vec<RunKey>) {
    for run_row in run_rows
        .iter()
        .sorted_by_key(|run_row| Reverse((run_row.config.is_some(), run_row.repeat.is_some())))
    {
        if !runs.iter().any(|run| run_row.covers(&run.config, &run.repeat)) {
            runs.push(RunKey {
                instance: instance.to_owned(),
                config: run_row.config.as_deref().unwrap_or(DEFAULT_CONFIG).to_owned(),
                repeat: run_row.repeat.as_deref().unwrap_or(DEFAULT_REPEAT).to_owned(),
            });
        }
    }
}
