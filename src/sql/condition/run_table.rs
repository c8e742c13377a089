//! The temporary table `run`, on which a condition is evaluated. It has each column four times: as
//! numbers, as the text that was written, as numbers with its words among them, and under its own
//! name with its own type.

use std::cmp::Ordering;

use anyhow::Result;
use itertools::chain;
use rusqlite::Connection;
use rusqlite::functions::FunctionFlags;

use crate::answer::Cell;
use crate::campaign::column_type::{ColumnType, number_in};
use crate::input::number::finite;
use crate::sql::columns::{Column, Kind};
use crate::sql::rows::create_table;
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
    let declared = columns.iter().enumerate().flat_map(|(position, column)| {
        let column_type = if is_text_by_name(column) { &text_type } else { "NUMERIC" };
        [
            format!("{} NUMERIC", number_column(position)),
            format!("{} {text_type}", text_column(position)),
            format!("{} {column_type}", mixed_column(position)),
            format!("{} {column_type}", quoted(&column.name)),
        ]
    });
    let cells = |column: &Column, run_id| {
        let Some(value) = column.values.get(run_id) else { return [const { Cell::Null }; 4] };
        let (has_numbers, text) =
            (column.column_type != ColumnType::Text, Cell::from(&*value.text));
        let number = if has_numbers { value.number.clone() } else { Cell::Null };
        let by_name = if is_text_by_name(column) { text.clone() } else { number.clone() };
        let mixed = if by_name == Cell::Null { text.clone() } else { by_name.clone() };
        [number, text, mixed, by_name]
    };
    let rows = run_ids
        .iter()
        .map(|id| chain([Cell::Integer(*id)], columns.iter().flat_map(|column| cells(column, id))));
    connection.execute_batch("DROP TABLE IF EXISTS temp.run")?;
    create_table(
        connection,
        "run",
        chain([format!("{ID_COLUMN} INTEGER PRIMARY KEY")], declared),
        rows,
    )
}
