//! The SQLite file: opening it, every write to it, and reading back what only Rust can decode.

mod cells;
pub mod database;
mod derive;
mod features;
mod forget;
mod hotspots;
mod merge;
pub mod profiles;
pub mod ranking;
pub mod reports;
mod run_tables;
pub mod symbols;
mod vectors;

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use rusqlite::{Connection, params};

use crate::campaign::keys::stem;
use crate::campaign::run::RunKey;
use database::Database;
pub use run_tables::PlannedRun;
use symbols::SymbolTable;

/// Writes are gathered in a transaction, which starts with the first and ends with [`Self::commit`].
/// Dropping the store undoes what was not committed.
pub struct Store {
    database: Database,
    connection: Connection,
    symbols: SymbolTable,
    metric_ids: HashMap<String, i64>,
    /// What must be derived again before the transaction ends.
    changed_runs: BTreeSet<i64>,
    changed_stems: BTreeSet<String>,
}

impl Store {
    /// Opens the database, and creates it if there is none.
    pub fn open(database: &Database) -> Result<Self> {
        Ok(Self {
            connection: database.open_for_writing()?,
            database: database.clone(),
            symbols: SymbolTable::default(),
            metric_ids: HashMap::new(),
            changed_runs: BTreeSet::new(),
            changed_stems: BTreeSet::new(),
        })
    }

    pub fn is_writing(&self) -> bool {
        !self.connection.is_autocommit()
    }

    /// Takes the write lock, so that what is read next stays true until the commit.
    pub fn begin(&mut self) -> Result<()> {
        if self.is_writing() { Ok(()) } else { self.database.begin_writing(&self.connection) }
    }

    pub fn commit(&mut self) -> Result<()> {
        if self.is_writing() {
            self.settle()?;
            self.connection.execute_batch("COMMIT")?;
            self.symbols.trim();
        }
        Ok(())
    }

    /// Brings all derived tables up to date.
    fn settle(&mut self) -> Result<()> {
        self.derive_changed_runs()?;
        for stem in std::mem::take(&mut self.changed_stems) {
            self.apply_run_tables(&stem)?;
            self.apply_features(&stem)?;
        }
        Ok(())
    }

    pub fn derive_changed_runs(&mut self) -> Result<()> {
        std::mem::take(&mut self.changed_runs).into_iter().try_for_each(|run| self.derive(run))
    }

    fn execute(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<usize> {
        Ok(self.connection.prepare_cached(sql)?.execute(parameters)?)
    }

    fn run_id(&mut self, run: &RunKey) -> Result<i64> {
        let key = params![run.instance, run.config, run.repeat];
        let find = "SELECT id FROM _run WHERE instance = ? AND config = ? AND repeat = ?";
        let insert = "INSERT INTO _run (instance, config, repeat, stem) VALUES (?, ?, ?, ?)";
        match select(&self.connection, find, key, |row| row.get(0))?.pop() {
            Some(id) => Ok(id),
            None => {
                self.execute(
                    insert,
                    params![run.instance, run.config, run.repeat, stem(&run.instance)],
                )?;
                Ok(self.connection.last_insert_rowid())
            }
        }
    }

    /// A number for a table being loaded now, above all earlier ones and comparable across shards.
    fn next_load(&self, table: &str) -> Result<i64> {
        let last: i64 = self.connection.query_row(
            &format!("SELECT coalesce(max(load), 0) FROM {table}"),
            [],
            |row| row.get(0),
        )?;
        Ok(chrono::Utc::now().timestamp_micros().max(last + 1))
    }
}

/// Every row of a query.
pub fn select<T>(
    connection: &Connection,
    sql: &str,
    parameters: impl rusqlite::Params,
    read: impl FnMut(&rusqlite::Row<'_>) -> rusqlite::Result<T>,
) -> Result<Vec<T>> {
    Ok(connection.prepare_cached(sql)?.query_map(parameters, read)?.collect::<Result<_, _>>()?)
}

/// The run in the three columns from `first` on.
pub fn run_key(row: &rusqlite::Row<'_>, first: usize) -> rusqlite::Result<RunKey> {
    Ok(RunKey {
        instance: row.get(first)?,
        config: row.get(first + 1)?,
        repeat: row.get(first + 2)?,
    })
}

/// The id that `find` gives for `values`, after `insert` if it gives none.
fn intern<P: rusqlite::Params + Copy>(
    connection: &Connection,
    find: &str,
    insert: &str,
    values: P,
) -> Result<i64> {
    if let Some(id) = select(connection, find, values, |row| row.get(0))?.pop() {
        return Ok(id);
    }
    Ok(connection.prepare_cached(insert)?.insert(values)?)
}
