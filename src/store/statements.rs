//! Small steps that many statements share.

use anyhow::Result;
use rusqlite::Connection;

use crate::campaign::run::RunKey;

/// Every row of a query.
pub fn select<T>(
    connection: &Connection,
    sql: &str,
    parameters: impl rusqlite::Params,
    read: impl FnMut(&rusqlite::Row<'_>) -> rusqlite::Result<T>,
) -> Result<Vec<T>> {
    Ok(connection.prepare_cached(sql)?.query_map(parameters, read)?.collect::<Result<_, _>>()?)
}

/// A user's name as an SQL identifier.
pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\"").replace('\0', ""))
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
pub(super) fn intern<P: rusqlite::Params + Copy>(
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

/// The first and the last id that have `owner` above their lowest `bits` bits.
pub(super) fn id_range(owner: i64, bits: u32) -> [i64; 2] {
    [owner << bits, (owner << bits) + (1 << bits) - 1]
}

pub(super) fn damaged(what: &str) -> anyhow::Error {
    anyhow::anyhow!("the database is damaged: {what}\n  fix: load the reports into a new database")
}
