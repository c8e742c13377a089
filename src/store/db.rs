//! An open database, through which both `Store` and `Snapshot` run their statements.

use std::cell::RefCell;

use anyhow::Result;
use foldhash::HashMap;
use rusqlite::types::FromSql;
use rusqlite::{Connection, Params, Row};

use crate::campaign::run::RunKey;
use crate::campaign::run_profile::FrameName;
use crate::profile::symbol::Symbols;

pub struct Db {
    pub connection: Connection,
    pub dictionary: RefCell<Dictionary>,
    /// The symbols that were written, and the id of each by its number there.
    pub written_symbols: RefCell<(Symbols, Vec<u32>)>,
    /// The symbols that were read, and the number there of each id.
    pub read_symbols: RefCell<(Symbols, HashMap<u32, u32>)>,
}

/// What the database's ids stand for, as far as that was looked up. Such rows are never deleted.
#[derive(Default)]
pub struct Dictionary {
    /// By symbol id; 0 where it has not been read.
    pub function_ids: Vec<u32>,
    /// By function id.
    pub frame_names: Vec<Option<FrameName>>,
    pub metric_ids: HashMap<String, i64>,
    pub metric_names: HashMap<i64, String>,
}

impl Db {
    pub fn new(connection: Connection) -> Self {
        let (dictionary, written_symbols, read_symbols) = Default::default();
        Self { connection, dictionary, written_symbols, read_symbols }
    }

    pub fn execute(&self, sql: &str, parameters: impl Params) -> Result<()> {
        self.connection.prepare_cached(sql)?.execute(parameters)?;
        Ok(())
    }

    pub fn exists(&self, sql: &str, parameters: impl Params) -> Result<bool> {
        Ok(self.connection.prepare_cached(sql)?.exists(parameters)?)
    }

    /// The first column of the only row.
    pub fn value<T: FromSql>(&self, sql: &str, parameters: impl Params) -> Result<T> {
        Ok(self.connection.prepare_cached(sql)?.query_row(parameters, |row| row.get(0))?)
    }

    /// What `read` makes of each row.
    pub fn select<T, C: FromIterator<T>>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<C> {
        self.connection.prepare_cached(sql)?.query_and_then(parameters, read)?.collect()
    }

    /// The first column of each row.
    pub fn column<T: FromSql, C: FromIterator<T>>(
        &self,
        sql: &str,
        parameters: impl Params,
    ) -> Result<C> {
        self.select(sql, parameters, |row| Ok(row.get(0)?))
    }

    /// Each row as a tuple.
    pub fn rows<T, C: FromIterator<T>>(&self, sql: &str, parameters: impl Params) -> Result<C>
    where
        T: for<'r> TryFrom<&'r Row<'r>, Error = rusqlite::Error>,
    {
        self.select(sql, parameters, |row| Ok(T::try_from(row)?))
    }

    /// The id that `find` gives for `values`, after `insert` if it gives none.
    pub fn intern(&self, find: &str, insert: &str, values: impl Params + Copy) -> Result<i64> {
        match self.column::<_, Vec<_>>(find, values)?.pop() {
            Some(id) => Ok(id),
            None => Ok(self.connection.prepare_cached(insert)?.insert(values)?),
        }
    }
}

/// Every row of a query, on a connection that has no [`Db`].
pub fn select<T>(
    connection: &Connection,
    sql: &str,
    parameters: impl Params,
    read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
) -> Result<Vec<T>> {
    Ok(connection.prepare_cached(sql)?.query_map(parameters, read)?.collect::<Result<_, _>>()?)
}

/// A user's name as an SQL identifier.
pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\"").replace('\0', ""))
}

/// The run in the three columns from `first` on.
pub fn run_key(row: &Row<'_>, first: usize) -> rusqlite::Result<RunKey> {
    let name = |offset| row.get(first + offset);
    Ok(RunKey { instance: name(0)?, config: name(1)?, repeat: name(2)? })
}

pub(super) fn damaged(what: &str) -> anyhow::Error {
    anyhow::anyhow!("the database is damaged: {what}\n  fix: load the reports into a new database")
}
