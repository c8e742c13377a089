//! The temporary table `instances`, with one typed column per feature.

use anyhow::{Result, anyhow};
use itertools::Itertools;
use rusqlite::{Connection, Statement, params_from_iter};

use super::guard::ReadOnlyGuard;
use super::{errors, quoted};
use crate::input::limits::COLUMNS;
use crate::store::select;

/// Prepares a user's `sql` and gives the outcome to `work`, both under the guard. The table is made
/// only if the statement reads it, since most do not. If the views are narrowed, so is the table.
pub fn prepare<T>(
    connection: &Connection,
    guard: &ReadOnlyGuard,
    sql: &str,
    is_narrowed: bool,
    mut work: impl FnMut(rusqlite::Result<Statement<'_>>) -> Result<T>,
) -> Result<T> {
    let lacks_table = |error: &rusqlite::Error| {
        errors::missing(&errors::message(error), "table")
            .is_some_and(|name| name.eq_ignore_ascii_case("instances"))
    };
    // `PRAGMA table_info` gives no error for a table that does not exist.
    if !sql.contains("table_info") {
        let done = guard.read_only(connection, || match connection.prepare(sql) {
            Err(error) if lacks_table(&error) => Ok(None),
            prepared => work(prepared).map(Some),
        })?;
        if let Some(value) = done {
            return Ok(value);
        }
    }
    create(connection, is_narrowed)?;
    let value = guard.read_only(connection, || work(connection.prepare(sql)))?;
    connection.execute_batch("DROP TABLE temp.instances")?;
    Ok(value)
}

fn create(connection: &Connection, is_narrowed: bool) -> Result<()> {
    let sql = "SELECT name, CASE WHEN min(typeof(value) = 'text') THEN 'TEXT'
                                 WHEN max(typeof(value) = 'text') THEN 'NUMERIC'
                                 WHEN max(typeof(value) = 'real') THEN 'REAL' ELSE 'INTEGER' END
               FROM main.features WHERE name <> 'instance' GROUP BY name ORDER BY name";
    let features = select(connection, sql, [], |row| <(String, String)>::try_from(row))?;
    COLUMNS.check(features.len()).map_err(|error| anyhow!("`instances` would have {error}"))?;
    let columns = features.iter().map(|(name, kind)| format!(", {} {kind}", quoted(name))).join("");
    connection.execute_batch(&format!(
        "CREATE TEMP TABLE instances (instance TEXT PRIMARY KEY{columns})"
    ))?;
    let values = ", (SELECT value FROM main.features WHERE instance = i.instance AND name = ?)"
        .repeat(features.len());
    let without_runs = if is_narrowed { "runs" } else { "_feature" };
    let insert = format!(
        "INSERT INTO temp.instances SELECT instance{values} FROM (SELECT instance FROM runs UNION SELECT instance FROM {without_runs}) AS i"
    );
    connection.execute(&insert, params_from_iter(features.iter().map(|(name, _)| name)))?;
    Ok(())
}
