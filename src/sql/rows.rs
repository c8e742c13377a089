//! Reads rows as tuples, and writes them to temporary tables.

use anyhow::Result;
use itertools::Itertools;
use rusqlite::{Connection, Params, Row, params_from_iter};

use crate::answer::Cell;
use crate::store::select;

pub fn tuples<T>(connection: &Connection, sql: &str, parameters: impl Params) -> Result<Vec<T>>
where
    T: for<'r> TryFrom<&'r Row<'r>, Error = rusqlite::Error>,
{
    select(connection, sql, parameters, |row| row.try_into())
}

/// `columns` are declarations such as `id INTEGER`.
pub fn create_table(
    connection: &Connection,
    name: &str,
    columns: impl IntoIterator<Item = String>,
    rows: impl Iterator<Item = impl Iterator<Item = Cell>>,
) -> Result<()> {
    let columns = columns.into_iter().collect_vec();
    let (declared, places) = (columns.join(", "), vec!["?"; columns.len()].join(", "));
    connection.execute_batch(&format!("CREATE TEMP TABLE {name} ({declared})"))?;
    let mut insert = connection.prepare(&format!("INSERT INTO temp.{name} VALUES ({places})"))?;
    Ok(rows.into_iter().try_for_each(|row| insert.execute(params_from_iter(row)).map(drop))?)
}
