//! The temporary table `instances`, with one typed column per feature.

use anyhow::{Result, anyhow};
use itertools::Itertools;
use rusqlite::{Connection, params_from_iter};

use super::columns::{Column, WordsAmongNumbers};
use super::tokens::Tokens;
use crate::answer::Cell;
use crate::input::limits::COLUMNS;
use crate::store::{quoted, select};

/// Makes it with the columns that `sql` may read, and gives the notes on them. If the views are
/// narrowed, so is the table.
pub fn create(
    connection: &Connection,
    sql: &Tokens,
    is_narrowed: bool,
) -> Result<Vec<WordsAmongNumbers>> {
    let takes_all = sql.takes_all_columns();
    let is_wanted =
        |name: &str| !name.eq_ignore_ascii_case("instance") && (takes_all || sql.has_name(name));
    let features = Column::features(connection, is_wanted)?;
    COLUMNS.check(features.len()).map_err(|error| anyhow!("`instances` would have {error}"))?;
    let declared = features
        .iter()
        .map(|feature| format!(", {} {}", quoted(&feature.name), feature.affinity()));
    connection.execute_batch(&format!(
        "CREATE TEMP TABLE instances (instance TEXT PRIMARY KEY{})",
        declared.format("")
    ))?;
    let mut insert = connection.prepare(&format!(
        "INSERT INTO temp.instances VALUES (?{})",
        ", ?".repeat(features.len())
    ))?;
    let without_runs = if is_narrowed { "runs" } else { "_feature" };
    let instances = format!("SELECT instance FROM runs UNION SELECT instance FROM {without_runs}");
    for instance in select(connection, &instances, [], |row| row.get::<_, String>(0))? {
        let cells = features.iter().map(|feature| feature.cell(&instance));
        insert
            .execute(params_from_iter([Cell::from(instance.as_str())].into_iter().chain(cells)))?;
    }
    Ok(features.iter().filter_map(Column::words_among_numbers).collect())
}
