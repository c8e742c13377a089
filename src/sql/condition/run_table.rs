//! The temporary table `run`, on which a condition is evaluated. It has each column four times: as
//! numbers, as the text that was written, as numbers with its words among them, and under its own
//! name with its own type.

use std::cmp::Ordering;

use anyhow::Result;
use itertools::Itertools;
use rusqlite::functions::FunctionFlags;
use rusqlite::{Connection, params_from_iter};

use crate::answer::Cell;
use crate::campaign::column_type::{ColumnType, number_in};
use crate::input::number::finite;
use crate::sql::columns::{Column, Kind};
use crate::store::quoted;

/// The hidden columns start with a space, which no tag or feature does.
pub const ID_COLUMN: &str = "\" id\"";
/// Gives a value as a number, and NULL for other text.
pub const NUMBER_FUNCTION: &str = "_number";
/// Orders numbers by value and before any other text, but takes only equal texts to be equal.
const COLLATION: &str = "as_written";

pub fn number_column(position: usize) -> String {
    format!("\" number {position}\"")
}

pub fn text_column(position: usize) -> String {
    format!("\" text {position}\"")
}

pub fn mixed_column(position: usize) -> String {
    format!("\" mixed {position}\"")
}

pub fn register(connection: &Connection) -> Result<()> {
    connection.create_collation(COLLATION, |left: &str, right: &str| {
        let by_value = match (finite(left), finite(right)) {
            (Some(left), Some(right)) => left.total_cmp(&right),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (None, None) => Ordering::Equal,
        };
        by_value.then_with(|| left.cmp(right))
    })?;
    Ok(connection.create_scalar_function(
        NUMBER_FUNCTION,
        1,
        FunctionFlags::SQLITE_DETERMINISTIC,
        |call| {
            Ok(match call.get(0)? {
                Cell::Text(text) => number_in(&text),
                other => other,
            })
        },
    )?)
}

fn is_text_by_name(column: &Column) -> bool {
    column.kind == Kind::Run || column.column_type != ColumnType::Numbers
}

pub fn create(connection: &Connection, columns: &[Column], run_ids: &[i64]) -> Result<()> {
    let text_type = format!("TEXT COLLATE {COLLATION}");
    let declared = columns.iter().enumerate().map(|(position, column)| {
        let column_type = if is_text_by_name(column) { &text_type } else { "NUMERIC" };
        let (number, text) = (number_column(position), text_column(position));
        let (mixed, name) = (mixed_column(position), quoted(&column.name));
        format!(
            ", {number} NUMERIC, {text} {text_type}, {mixed} {column_type}, {name} {column_type}"
        )
    });
    connection.execute_batch(&format!(
        "DROP TABLE IF EXISTS temp.run; CREATE TEMP TABLE run ({ID_COLUMN} INTEGER PRIMARY KEY{})",
        declared.format("")
    ))?;
    let mut insert = connection.prepare(&format!(
        "INSERT INTO temp.run VALUES (?{})",
        ", ?, ?, ?, ?".repeat(columns.len())
    ))?;
    for run_id in run_ids {
        let cells = columns.iter().flat_map(|column| {
            let Some(value) = column.values.get(run_id) else { return [const { Cell::Null }; 4] };
            let number = if column.column_type == ColumnType::Text {
                Cell::Null
            } else {
                value.number.clone()
            };
            let text = Cell::from(value.text.as_str());
            let by_name = if is_text_by_name(column) { text.clone() } else { number.clone() };
            let mixed = if by_name == Cell::Null { text.clone() } else { by_name.clone() };
            [number, text, mixed, by_name]
        });
        insert.execute(params_from_iter([Cell::Integer(*run_id)].into_iter().chain(cells)))?;
    }
    Ok(())
}
