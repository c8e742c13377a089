//! The connection that writes, and its transactions.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, bail};
use rusqlite::Connection;

use super::database::Database;
use super::db::Db;
use super::early_sync::EarlySync;
use super::reader_wait::ReaderWait;
use super::report_record::StoredReport;
use crate::campaign::keys::stem;
use crate::campaign::run::RunKey;
use crate::campaign::spelling::LoadedNames;
use crate::input::error::Warning;
use crate::profile::table::Table;
use crate::shutdown;

/// A kill undoes at most this many runs of a rebuild, and other writers get a turn in between.
const RUNS_PER_COMMIT: usize = 500;

/// Writes are gathered in a transaction, which starts with the first and ends with [`Self::commit`].
/// Dropping the store undoes what was not committed.
pub struct Store {
    pub(super) database: Database,
    pub(super) db: Db,
    pub(super) pending: Pending,
    /// Warnings that were not stored before, with their paths, until the user is told.
    pub(super) new_warnings: Vec<(String, Warning)>,
    /// A run has become wrong, and the user has not been told.
    pub(super) has_new_wrong_answers: bool,
    /// The open transaction includes a migration.
    pub(super) is_migrating: bool,
    /// The number of the load that the configs of the last merged database joined.
    pub(super) merged_load: Option<i64>,
    /// SQLite's `data_version` from when there were no reports, until another process writes.
    version_without_reports: Option<i64>,
    early_sync: EarlySync,
    reader_wait: ReaderWait,
    /// Held during a transaction. It is the last field, so that `db` rolls back before it is dropped.
    shutdown_delay: Option<shutdown::Delay>,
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
    /// The runs whose status or tags were written, and whose answers are yet to be checked.
    pub unchecked_runs: Vec<i64>,
    /// Whether a run may have lost its last report or run-table row.
    pub may_have_empty_runs: bool,
    /// The rules of `exclude` must be applied to every run.
    pub has_changed_exclusions: bool,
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
        store.version_without_reports = store.db.column::<_, Vec<_>>(sql, [])?.pop();
        Ok(store)
    }

    pub(super) fn on(connection: Connection, database: &Database) -> Self {
        Self {
            db: Db::new(connection),
            database: database.clone(),
            pending: Pending::default(),
            new_warnings: Vec::new(),
            has_new_wrong_answers: false,
            is_migrating: false,
            merged_load: None,
            version_without_reports: None,
            early_sync: EarlySync::default(),
            reader_wait: ReaderWait::default(),
            shutdown_delay: None,
        }
    }

    /// Takes the write lock, so that what is read next stays true until the commit.
    pub fn begin(&mut self) -> Result<()> {
        if self.db.connection.is_autocommit() {
            self.database.begin_writing(&self.db.connection)?;
            self.shutdown_delay = Some(shutdown::Delay::start());
            let version: i64 = self.db.value("PRAGMA data_version", [])?;
            self.version_without_reports.take_if(|earlier| *earlier != version);
            self.early_sync.begin_transaction(&self.db)?;
            self.reader_wait =
                ReaderWait::limit(&mut self.db.connection, self.database.lock_timeout)?;
        }
        self.end_process_if_signalled()?;
        self.reader_wait.check()
    }

    /// Undoes the transaction first. A read-only program could not undo it, and could not open the file.
    fn end_process_if_signalled(&mut self) -> Result<()> {
        if shutdown::is_pending() {
            self.db.connection.execute_batch("ROLLBACK")?;
            self.shutdown_delay = None;
            bail!("interrupted by a signal");
        }
        Ok(())
    }

    /// Whether every report came through this store, as of its last transaction. There are then no
    /// earlier reports to look for.
    pub fn is_first_load(&self) -> bool {
        self.version_without_reports.is_some()
    }

    /// Starts to send a large transaction to the disk. Readers are shut out from then until the commit.
    pub fn prepare_commit(&mut self) -> Result<()> {
        self.early_sync.send_pages(&self.db, &self.database.path)
    }

    pub fn commit(&mut self) -> Result<()> {
        if !self.db.connection.is_autocommit() {
            self.derive_pending()?;
            self.early_sync.finish()?;
            self.end_process_if_signalled()?;
            self.db.connection.execute_batch("COMMIT")?;
            self.db.connection.busy_timeout(self.database.lock_timeout)?;
        }
        if std::mem::take(&mut self.is_migrating) {
            // This gives back the space of the old layout, with whatever was deleted before. If it
            // fails, later loads use the space instead.
            drop(self.db.connection.execute_batch("VACUUM"));
            (self.database.on_migration)(&self.database.path);
        }
        self.shutdown_delay = None;
        Ok(())
    }

    /// Brings all derived tables up to date.
    pub(super) fn derive_pending(&mut self) -> Result<()> {
        self.derive_changed_runs()?;
        self.write_share_sums()?;
        let (stems, renames) = (std::mem::take(&mut self.pending.stems), self.renames()?);
        if self.pending.may_have_empty_runs || self.db.exists("SELECT 1 FROM _listing", [])? {
            stems.iter().try_for_each(|stem| self.apply_run_tables(stem, &renames))?;
        }
        self.apply_features(stems.clone())?;
        let Pending { unchecked_runs, has_changed_exclusions, .. } = &self.pending;
        if !stems.is_empty() || !unchecked_runs.is_empty() || *has_changed_exclusions {
            self.apply_renamed_factors(&renames.configs)?;
            self.apply_exclusions(&stems)?;
            self.apply_input_features()?;
        }
        let unchecked_runs = std::mem::take(&mut self.pending).unchecked_runs;
        self.check_answers(&stems, &unchecked_runs)
    }

    pub fn derive_changed_runs(&mut self) -> Result<()> {
        for run in std::mem::take(&mut self.pending.runs) {
            self.end_process_if_signalled()?;
            self.derive(run)?;
        }
        Ok(())
    }

    /// Derives everything again and commits. Returns the number of runs.
    pub fn derive_all(&mut self) -> Result<usize> {
        let runs: Vec<i64> = self.db.column("SELECT id FROM _run ORDER BY id", [])?;
        for batch in runs.chunks(RUNS_PER_COMMIT) {
            self.begin()?;
            self.pending.runs.extend(batch);
            self.commit()?;
        }
        self.begin()?;
        let stems = "SELECT stem FROM _run UNION SELECT stem FROM _listing
                     UNION SELECT stem FROM _feature_cell";
        self.pending.stems = self.db.column(stems, [])?;
        self.commit()?;
        Ok(runs.len())
    }

    /// Has the feature and run tables applied again to a stem in this transaction.
    pub(super) fn mark_stem(&mut self, stem: &str) -> Result<()> {
        self.pending.stems.insert(stem.to_owned());
        self.begin()
    }

    /// The id of a run, which is stored if it is new.
    pub(super) fn run_id(&mut self, run: &RunKey) -> Result<i64> {
        let RunKey { instance, config, repeat } = run;
        let insert =
            "INSERT OR IGNORE INTO _run (instance, config, repeat, stem) VALUES (?, ?, ?, ?)";
        self.db.execute(insert, [instance, config, repeat, stem(instance)])?;
        if self.db.connection.changes() == 0 {
            let find = "SELECT id FROM _run WHERE instance = ? AND config = ? AND repeat = ?";
            return self.db.value(find, [instance, config, repeat]);
        }
        let id = self.db.connection.last_insert_rowid();
        self.pending.new_runs.insert(id, Vec::new());
        Ok(id)
    }

    /// A number for a feature or run table being loaded now: above all earlier ones, and comparable
    /// across shards.
    pub(super) fn next_load(&self, table: &str) -> Result<i64> {
        self.later_than_all(table, "load")
    }

    /// The same for a rename or an exclusion.
    pub(super) fn next_time(&self, table: &str) -> Result<i64> {
        self.later_than_all(table, "time")
    }

    fn later_than_all(&self, table: &str, column: &str) -> Result<i64> {
        let sql = format!("SELECT max(?, coalesce(max({column}), 0) + 1) FROM {table}");
        self.db.value(&sql, [chrono::Utc::now().timestamp_micros()])
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_transaction_that_outgrows_the_cache_gives_up_on_a_reader_that_stays() {
        let folder = tempfile::tempdir().unwrap();
        let (path, lock_timeout) = (folder.path().join("a.db"), Duration::from_millis(20));
        let database = Database { path, lock_timeout, on_migration: |_| () };
        let mut store = Store::open(&database).unwrap();
        store.db.connection.execute_batch("PRAGMA cache_size = 10").unwrap();
        let reader = database.open_for_reading().unwrap();
        reader.execute_batch("BEGIN; SELECT 1 FROM _run").unwrap();

        store.begin().unwrap();
        store.db.execute("INSERT INTO _ranking VALUES (1, zeroblob(1000000))", []).unwrap();
        let error = database.explain(store.begin().unwrap_err()).to_string();
        assert!(
            error.contains("stayed locked for 0.02 s\n  cause: database is locked\n"),
            "{error}"
        );
    }
}
