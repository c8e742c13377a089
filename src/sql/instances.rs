//! The temporary table `instances`, with one typed column per feature.

use anyhow::{Result, anyhow};
use itertools::Itertools;
use rusqlite::{Connection, params_from_iter};

use super::quoted;
use crate::input::limits::COLUMNS;
use crate::store::select;

/// If the views are narrowed, so is the table.
pub fn create(connection: &Connection, is_narrowed: bool) -> Result<()> {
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
