//! The connection that writes, and its transactions.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use rusqlite::{Connection, params};

use super::database::Database;
use super::dictionary::Dictionary;
use super::report_record::StoredReport;
use super::statements::select;
use super::symbols::SymbolInterner;
use crate::campaign::keys::stem;
use crate::campaign::run::RunKey;
use crate::campaign::spelling::LoadedNames;
use crate::input::error::Warning;
use crate::profile::table::Table;

/// Writes are gathered in a transaction, which starts with the first and ends with [`Self::commit`].
/// Dropping the store undoes what was not committed.
pub struct Store {
    pub(super) database: Database,
    pub(super) connection: Connection,
    pub(super) dictionary: Dictionary,
    pub(super) symbols: SymbolInterner,
    pub(super) pending: Pending,
    /// Warnings that were not stored before, with their paths, until the user is told.
    pub(super) new_warnings: Vec<(String, Warning)>,
    /// The open transaction includes a migration.
    pub(super) is_migrating: bool,
    /// SQLite's `data_version` from when there were no reports, until another process writes.
    version_without_reports: Option<i64>,
}

/// What must be derived again before the transaction ends.
#[derive(Default)]
pub(super) struct Pending {
    pub runs: BTreeSet<i64>,
    /// The reports of the runs that were just made. Such a run has nothing to clear or to look up.
    pub new_runs: HashMap<i64, Vec<StoredReport>>,
    /// The tables of the reports just added, by report id, which saves reading them back.
    pub tables: HashMap<i64, Vec<Table>>,
    /// What to add to each function's sum of shares.
    pub share_sums: foldhash::HashMap<u32, i64>,
    /// The stems whose runs, features or run-table rows have changed.
    pub stems: BTreeSet<String>,
    /// Whether a run may have lost its last report or run-table row.
    pub may_have_empty_runs: bool,
    /// Read once, when a run table first needs them.
    pub loaded_names: Option<LoadedNames>,
}

impl Store {
    /// Opens the database, and creates it if there is none. An older format is migrated as part of
    /// the first transaction, so a command that fails leaves the file as it was.
    pub fn open(database: &Database) -> Result<Self> {
        let mut store = Self::on(database.open_for_writing()?, database);
        store.migrate()?;
        let sql =
            "SELECT data_version FROM pragma_data_version WHERE NOT EXISTS (SELECT 1 FROM _report)";
        store.version_without_reports = select(&store.connection, sql, [], |row| row.get(0))?.pop();
        Ok(store)
    }

    pub(super) fn on(connection: Connection, database: &Database) -> Self {
        Self {
            connection,
            database: database.clone(),
            dictionary: Dictionary::default(),
            symbols: SymbolInterner::default(),
            pending: Pending::default(),
            new_warnings: Vec::new(),
            is_migrating: false,
            version_without_reports: None,
        }
    }

    pub fn is_writing(&self) -> bool {
        !self.connection.is_autocommit()
    }

    /// Takes the write lock, so that what is read next stays true until the commit.
    pub fn begin(&mut self) -> Result<()> {
        if !self.is_writing() {
            self.database.begin_writing(&self.connection)?;
            let version: i64 =
                self.connection.pragma_query_value(None, "data_version", |row| row.get(0))?;
            self.version_without_reports.take_if(|earlier| *earlier != version);
        }
        Ok(())
    }

    /// Whether every report came through this store, as of its last transaction. There are then no
    /// earlier reports to look for.
    pub fn is_first_load(&self) -> bool {
        self.version_without_reports.is_some()
    }

    pub fn commit(&mut self) -> Result<()> {
        if self.is_writing() {
            self.derive_pending()?;
            self.connection.execute_batch("COMMIT")?;
        }
        if std::mem::take(&mut self.is_migrating) {
            self.finish_migration();
        }
        Ok(())
    }

    /// Brings all derived tables up to date.
    pub(super) fn derive_pending(&mut self) -> Result<()> {
        self.derive_changed_runs()?;
        self.write_share_sums()?;
        let needs_run_tables = self.pending.may_have_empty_runs
            || self.connection.prepare_cached("SELECT 1 FROM _listing")?.exists([])?;
        let stems = std::mem::take(&mut self.pending.stems);
        if needs_run_tables {
            stems.iter().try_for_each(|stem| self.apply_run_tables(stem))?;
        }
        self.apply_features(stems)?;
        self.pending = Pending::default();
        Ok(())
    }

    pub fn derive_changed_runs(&mut self) -> Result<()> {
        std::mem::take(&mut self.pending.runs).into_iter().try_for_each(|run| self.derive(run))
    }

    /// Every run and stem, for [`Self::mark_run`] and [`Self::mark_stem`].
    pub fn runs_and_stems(&self) -> Result<(Vec<i64>, Vec<String>)> {
        let stems = "SELECT stem FROM _run UNION SELECT stem FROM _listing
                     UNION SELECT stem FROM _feature_cell";
        Ok((
            select(&self.connection, "SELECT id FROM _run ORDER BY id", [], |row| row.get(0))?,
            select(&self.connection, stems, [], |row| row.get(0))?,
        ))
    }

    /// Has a run derived again in this transaction.
    pub fn mark_run(&mut self, run_id: i64) -> Result<()> {
        self.pending.runs.insert(run_id);
        self.begin()
    }

    /// Has the feature and run tables applied again to a stem in this transaction.
    pub fn mark_stem(&mut self, stem: &str) -> Result<()> {
        if !self.pending.stems.contains(stem) {
            self.pending.stems.insert(stem.to_owned());
        }
        self.begin()
    }

    pub(super) fn execute(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<()> {
        self.connection.prepare_cached(sql)?.execute(parameters)?;
        Ok(())
    }

    /// The id of a run, which is stored if it is new.
    pub(super) fn run_id(&mut self, run: &RunKey) -> Result<i64> {
        let RunKey { instance, config, repeat } = run;
        let insert =
            "INSERT OR IGNORE INTO _run (instance, config, repeat, stem) VALUES (?, ?, ?, ?)";
        self.execute(insert, params![instance, config, repeat, stem(instance)])?;
        if self.connection.changes() == 0 {
            let find = "SELECT id FROM _run WHERE instance = ? AND config = ? AND repeat = ?";
            let mut find = self.connection.prepare_cached(find)?;
            return Ok(find.query_row([instance, config, repeat], |row| row.get(0))?);
        }
        let id = self.connection.last_insert_rowid();
        self.pending.new_runs.insert(id, Vec::new());
        Ok(id)
    }

    /// A number for a feature or run table being loaded now: above all earlier ones, and comparable
    /// across shards.
    pub(super) fn next_load(&self, table: &str) -> Result<i64> {
        let sql = format!("SELECT coalesce(max(load), 0) FROM {table}");
        let last: i64 = self.connection.query_row(&sql, [], |row| row.get(0))?;
        Ok(chrono::Utc::now().timestamp_micros().max(last + 1))
    }
}
