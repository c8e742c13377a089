//! The temporary table `instances`, with one typed column per feature.

use anyhow::{Result, anyhow};
use itertools::Itertools;
use rusqlite::{Connection, params_from_iter};

use super::guard::ReadOnlyGuard;
use super::{errors, quoted};
use crate::input::limits::COLUMNS;
use crate::store::select;

/// Makes the table afresh if `sql` reads it. Most statements do not, and should not pay for it.
pub fn provide(connection: &Connection, guard: &ReadOnlyGuard, sql: &str) -> Result<()> {
    connection.execute_batch("DROP TABLE IF EXISTS temp.instances")?;
    let failure = guard.read_only(connection, || Ok(connection.prepare(sql).err()))?;
    let is_missing = failure.is_some_and(|error| {
        errors::missing(&errors::message(&error), "table")
            .is_some_and(|name| name.eq_ignore_ascii_case("instances"))
    });
    // `PRAGMA table_info` is content with a table that does not exist.
    if is_missing || sql.contains("table_info") { create(connection) } else { Ok(()) }
}

fn create(connection: &Connection) -> Result<()> {
    let sql = "SELECT name, CASE WHEN min(typeof(value) = 'text') THEN 'TEXT'
                                 WHEN max(typeof(value) = 'text') THEN 'NUMERIC'
                                 WHEN max(typeof(value) = 'real') THEN 'REAL' ELSE 'INTEGER' END
               FROM features WHERE name <> 'instance' GROUP BY name ORDER BY name";
    let features = select(connection, sql, [], |row| <(String, String)>::try_from(row))?;
    COLUMNS.check(features.len()).map_err(|error| anyhow!("`instances` would have {error}"))?;
    let columns = features.iter().map(|(name, kind)| format!(", {} {kind}", quoted(name))).join("");
    connection.execute_batch(&format!(
        "CREATE TEMP TABLE instances (instance TEXT PRIMARY KEY{columns})"
    ))?;
    let values = ", (SELECT value FROM features WHERE instance = i.instance AND name = ?)"
        .repeat(features.len());
    let insert = format!(
        "INSERT INTO temp.instances SELECT instance{values} FROM (SELECT instance FROM runs UNION SELECT instance FROM _feature) AS i"
    );
    connection.execute(&insert, params_from_iter(features.iter().map(|(name, _)| name)))?;
    Ok(())
}
