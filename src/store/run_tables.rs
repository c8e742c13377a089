//! Stores run tables, and gives runs the status and tags of the rows that cover them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::{Result, bail};
use itertools::Itertools;
use rusqlite::{Connection, Params};

use super::db::{Db, run_key, select};
use super::renames::rename_rows;
use super::sql_values::Json;
use super::writer::Store;
use crate::campaign::coverage::{covered_runs, listed_runs, rows_of_one_run};
use crate::campaign::keys::{match_keys, stem};
use crate::campaign::renames::Renames;
use crate::campaign::run::{DEFAULT_CONFIG, DEFAULT_REPEAT, RunKey};
use crate::campaign::spelling::LoadedNames;
use crate::campaign::user_tables::{Listed, RunTableRow};
use crate::wording::excerpt;

const HAS_REPORTS: &str = "EXISTS (SELECT 1 FROM _report WHERE run_id = _run.id)";
pub const SAME_KEY: &str = "stem = ? AND key = ? AND config = ? AND repeat = ?";

pub fn primary_key(RunTableRow { key, config, repeat, .. }: &RunTableRow) -> [&str; 4] {
    [stem(key), key, config.as_deref().unwrap_or_default(), repeat.as_deref().unwrap_or_default()]
}

pub struct StoredRun {
    id: i64,
    pub key: RunKey,
    pub status: String,
    pub is_finished: bool,
    pub is_stale: bool,
    pub has_no_samples: bool,
    pub has_reports: bool,
}

pub fn stored_runs(
    connection: &Connection,
    condition: &str,
    parameters: impl Params,
) -> Result<Vec<StoredRun>> {
    let sql = format!(
        "SELECT id, status, outcome IS 'finished', is_stale, weight IS 0, {HAS_REPORTS},
                instance, config, repeat FROM _run WHERE {condition}"
    );
    select(connection, &sql, parameters, |row| {
        let (id, status, is_finished, is_stale, has_no_samples, has_reports) = row.try_into()?;
        Ok(StoredRun {
            id,
            key: run_key(row, 6)?,
            status,
            is_finished,
            is_stale,
            has_no_samples,
            has_reports,
        })
    })
}

pub fn loaded_names(connection: &Connection) -> Result<LoadedNames> {
    let names = |column: &str, default: &str| {
        let sql = format!("SELECT DISTINCT {column} FROM _run WHERE {HAS_REPORTS}");
        let names: Vec<String> = select(connection, &sql, [], |row| row.get(0))?;
        anyhow::Ok(if names.is_empty() { vec![default.to_owned()] } else { names })
    };
    Ok(LoadedNames::new(names("config", DEFAULT_CONFIG)?, names("repeat", DEFAULT_REPEAT)?))
}

/// By instance: its rows in the run tables, oldest first, and its runs.
type Listings = BTreeMap<String, (Vec<RunTableRow>, Vec<RunKey>)>;

impl Db {
    /// The rows of run tables that meet `condition`, each with its load, oldest first.
    pub fn run_rows(&self, condition: &str, args: impl Params) -> Result<Vec<(i64, RunTableRow)>> {
        let sql = format!(
            "SELECT load, key, nullif(config, ''), nullif(repeat, ''), status, tags, ok_exit
             FROM _listing WHERE {condition} ORDER BY load, config, repeat"
        );
        self.select(&sql, args, |row| {
            let (load, key, config, repeat, status, Json(tags)) = row.try_into()?;
            let ok_exit = row.get::<_, Option<_>>(6)?.map(|Json(codes)| codes);
            Ok((load, RunTableRow { key, config, repeat, status, tags, ok_exit }))
        })
    }
}

impl Store {
    /// Returns the runs that rows without a config or a repeat were taken to be about.
    pub fn add_run_table(&mut self, mut rows: Vec<RunTableRow>) -> Result<Vec<RunKey>> {
        self.begin()?;
        rename_rows(&self.db.connection, &mut rows)?;
        let load = self.next_load("_listing")?;
        let stems: BTreeSet<String> = rows.iter().map(|row| stem(&row.key).to_owned()).collect();
        let mut joined_rows = Vec::new();
        for row in rows {
            if row.config.is_none() || row.repeat.is_none() {
                joined_rows.extend(self.db.run_rows(SAME_KEY, primary_key(&row))?);
            }
            self.set_run_row(row, load)?;
        }
        let mixed = "SELECT stem FROM _listing WHERE stem IN (SELECT value FROM json_each(?))
                     GROUP BY stem HAVING count(DISTINCT (config = '') + (repeat = '')) > 1";
        let mixed: Vec<String> = self.db.column(mixed, [Json(&stems)])?;
        let completed = mixed.iter().map(|stem| self.complete_rows(stem, load));
        let completed: Vec<RunKey> = completed.flatten_ok().try_collect()?;
        // If a new row has gone to one run, the earlier row that it joined still covers them all.
        for (earlier_load, row) in joined_rows.into_iter().filter(|_| !completed.is_empty()) {
            if self.db.run_rows(SAME_KEY, primary_key(&row))?.is_empty() {
                self.set_run_row(row, earlier_load)?;
            }
        }
        Ok(completed)
    }

    /// Stores the names of the rows that are about one run, so that no later table can change them.
    fn complete_rows(&mut self, stem: &str, last_load: i64) -> Result<Vec<RunKey>> {
        let with_reports = format!("stem = ? AND {HAS_REPORTS}");
        let loaded = stored_runs(&self.db.connection, &with_reports, [stem])?;
        let mut completed = Vec::new();
        for (instance, (rows, runs)) in self.listings(stem, loaded)? {
            let respelt = self.loaded_names()?.respell(rows.clone());
            for (position, covered) in rows_of_one_run(&respelt, &runs) {
                let stored = self.db.run_rows(SAME_KEY, primary_key(&rows[position]))?;
                let Some((load, row)) = stored.into_iter().next() else { continue };
                match self.loaded_names()?.names_of_one_run(&respelt[position], &covered) {
                    Some((config, repeat)) => {
                        let run = RunKey { instance: instance.clone(), config, repeat };
                        self.move_run_row(row, load, &run)?;
                        completed.push(run);
                    }
                    None if load == last_load => bail!(
                        "the row of {} has no config or no repeat, and would replace the results of several runs\n  fix: add those columns, or --config and --repeat",
                        excerpt(&instance)
                    ),
                    None => {}
                }
            }
        }
        Ok(completed)
    }

    /// Gives a stored row the config and the repeat of `run`. A later row of that run still overrides it.
    fn move_run_row(&mut self, row: RunTableRow, load: i64, run: &RunKey) -> Result<()> {
        self.db.execute(&format!("DELETE FROM _listing WHERE {SAME_KEY}"), primary_key(&row))?;
        let (config, repeat) = (Some(run.config.clone()), Some(run.repeat.clone()));
        let mut moved = [RunTableRow { config, repeat, ..row }];
        rename_rows(&self.db.connection, &mut moved)?;
        let mut rows = self.db.run_rows(SAME_KEY, primary_key(&moved[0]))?;
        rows.extend(moved.map(|row| (load, row)));
        rows.sort_by_key(|(load, _)| *load);
        rows.into_iter().try_for_each(|(load, row)| self.set_run_row(row, load))
    }

    /// What a row leaves unsaid stays as an earlier one said it.
    pub(super) fn set_run_row(&mut self, row: RunTableRow, load: i64) -> Result<()> {
        let [stem, key, config, repeat] = primary_key(&row);
        self.mark_stem(stem)?;
        let sql =
            "INSERT INTO _listing VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE
                   SET status = coalesce(?5, status), tags = json_patch(tags, ?6), load = ?7,
                       ok_exit = coalesce(?8, ok_exit)";
        let (tags, ok_exit) = (Json(&row.tags), row.ok_exit.as_ref().map(Json));
        self.db.execute(sql, (stem, key, config, repeat, &row.status, tags, load, ok_exit))
    }

    /// Matches a stem's rows to its `runs`, by instance. A key that matches none names an instance
    /// itself.
    pub(super) fn listings(&self, stem: &str, runs: Vec<StoredRun>) -> Result<Listings> {
        let instances = runs.iter().map(|run| run.key.instance.clone()).collect();
        let mut listings = Listings::new();
        for table in self.db.run_rows("stem = ?", [stem])?.chunk_by(|a, b| a.0 == b.0) {
            let matches = match_keys(table.iter().map(|(_, row)| row.key.as_str()), &instances);
            for (_, row) in table {
                let instance = matches.get(row.key.as_str()).copied().unwrap_or(&row.key);
                listings.entry(instance.to_owned()).or_default().0.push(row.clone());
            }
        }
        for StoredRun { key, .. } in runs {
            listings.entry(key.instance.clone()).and_modify(|(_, runs)| runs.push(key));
        }
        Ok(listings)
    }

    /// One instance's rows, named as the `runs` with reports are. Other instances' runs are read only if
    /// need be.
    pub(super) fn named_as_runs(
        &mut self,
        mut rows: Vec<RunTableRow>,
        runs: &[RunKey],
    ) -> Result<Vec<RunTableRow>> {
        if covered_runs(&rows, runs).iter().any(Vec::is_empty) {
            rows = self.loaded_names()?.respell(rows);
        }
        for (row, covered) in rows_of_one_run(&rows, runs) {
            if let Some(names) = self.loaded_names()?.names_of_one_run(&rows[row], &covered) {
                (rows[row].config, rows[row].repeat) = (Some(names.0), Some(names.1));
            } else if let ([earlier @ .., general], _) = rows.split_at_mut(row + 1) {
                // `ingest` refuses such a row, but a merge may bring it. It replaces no run's own values.
                general
                    .tags
                    .retain(|name, _| !earlier.iter().any(|other| other.tags.contains_key(name)));
            }
        }
        Ok(rows)
    }

    fn loaded_names(&mut self) -> Result<&LoadedNames> {
        let known = self.pending.loaded_names.take();
        let loaded = known.map_or_else(|| loaded_names(&self.db.connection), Ok)?;
        Ok(self.pending.loaded_names.insert(loaded))
    }

    /// Also removes the runs that have no reports and that no run table asks for.
    pub(super) fn apply_run_tables(&mut self, stem: &str, renames: &Renames) -> Result<()> {
        let runs = stored_runs(&self.db.connection, "stem = ?", [stem])?;
        let (loaded, empty): (Vec<_>, Vec<_>) = runs.into_iter().partition(|run| run.has_reports);
        let mut unwanted: HashSet<i64> = empty.iter().map(|run| run.id).collect();
        let mut listed: HashMap<i64, Listed> = HashMap::new();
        let tags =
            "DELETE FROM _tag WHERE listed AND run_id IN (SELECT id FROM _run WHERE stem = ?)";
        self.db.execute(tags, [stem])?;
        for (instance, (rows, mut runs)) in self.listings(stem, loaded)? {
            let rows = self.named_as_runs(rows, &runs)?;
            runs.extend(listed_runs(&instance, &rows, &runs));
            // A row without a config lists a run of the default config, which may be renamed.
            let ids: Vec<i64> =
                runs.iter().map(|run| self.run_id(&renames.current(run))).try_collect()?;
            for id in &ids {
                unwanted.remove(id);
            }
            for (row, covered) in rows.iter().zip(covered_runs(&rows, &runs)) {
                for run in covered {
                    listed.entry(ids[run]).or_default().update(row);
                    self.add_listed_tags(ids[run], row)?;
                }
            }
        }
        for (id, old) in self.db.listed("stem = ?", [stem])? {
            let new = listed.remove(&id).unwrap_or_default();
            if new != old {
                self.set_listed(id, &new)?;
            }
        }
        let delete = |id| self.db.execute("DELETE FROM _run WHERE id = ?", [id]);
        unwanted.into_iter().try_for_each(delete)
    }

    fn add_listed_tags(&self, run_id: i64, row: &RunTableRow) -> Result<()> {
        let sql = "REPLACE INTO _tag VALUES (?1, ?2, true, ?3, ?3)";
        row.tags.iter().try_for_each(|(name, text)| self.db.execute(sql, (run_id, name, text)))
    }
}
