//! Temporary views that stand in for stored ones during a statement.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;
use rusqlite::Connection;

use super::schema;

/// Gives a file of an older format the views that it lacks, without changing it.
pub fn add_missing(connection: &Connection, format: usize) -> Result<()> {
    if format == 1 {
        connection.execute_batch(
            "CREATE TEMP VIEW IF NOT EXISTS warnings AS SELECT *, NULL AS run_id FROM problems WHERE false",
        )?;
    }
    Ok(())
}

/// Hides the other runs, and the features of their instances. `main.VIEW` still has them.
pub fn narrow(connection: &Connection, run_ids: &HashSet<i64>) -> Result<()> {
    connection.execute_batch("CREATE TEMP TABLE _selected (id INTEGER PRIMARY KEY)")?;
    let mut insert = connection.prepare("INSERT INTO _selected VALUES (?)")?;
    run_ids.iter().sorted().try_for_each(|id| insert.execute([id]).map(drop))?;
    let of_runs = schema::view_columns().into_iter().filter(|own| own.column == "run_id");
    let conditions = of_runs.map(|own| (own.view, "run_id IN _selected"));
    let of_instances = [("features".to_owned(), "instance IN (SELECT instance FROM temp.runs)")];
    for (view, condition) in conditions.chain(of_instances) {
        connection.execute_batch(&format!(
            "CREATE TEMP VIEW IF NOT EXISTS {view} AS SELECT * FROM main.{view} WHERE {condition}"
        ))?;
    }
    Ok(())
}
