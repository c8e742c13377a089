//! Checks a table's row of names, and deals with the columns that have none.

use itertools::Itertools;

use super::grid::{Grid, Hints, retain_marked};
use super::note::Note;
use super::values::is_number;
use crate::input::error::Result;
use crate::wording::excerpt;

/// Usual headings of the column of instances.
const KEY_HEADINGS: [&str; 14] = [
    "instance",
    "name",
    "id",
    "key",
    "file",
    "filename",
    "path",
    "input",
    "problem",
    "benchmark",
    "dataset",
    "graph",
    "matrix",
    "case",
];

/// Whether `name` is empty, or is what pandas or R calls a column that had no name.
fn is_unnamed(name: &str) -> bool {
    let number = name.strip_prefix("Unnamed: ").or(name.strip_prefix("..."));
    name.is_empty() || number.is_some_and(|number| number.parse::<u32>().is_ok())
}

fn is_key_heading(name: &str) -> bool {
    KEY_HEADINGS.contains(&&*name.to_lowercase())
}

/// The row names of R and the index of pandas become the key, unless the table has another key.
/// Any other column without a name is dropped.
pub fn resolve_unnamed(grid: &mut Grid, hints: &Hints<'_>) {
    let is_filled = |&column: &usize| !grid.cells(column).all(str::is_empty);
    let unnamed =
        grid.names.iter().positions(|name| is_unnamed(name)).filter(is_filled).collect_vec();
    let first_named = grid.names.iter().position(|name| !is_unnamed(name));
    let is_counter = |column: usize| grid.cells(column).all(|cell| cell.parse::<u64>().is_ok());
    let looks_like_key = |column: usize| {
        is_key_heading(&grid.names[column])
            || grid.cells(column).all_unique() && !grid.cells(column).all(is_number)
    };
    let key = unnamed.first().copied().filter(|&column| {
        grid.column(hints.key).is_none()
            && grid.column("instance").is_none()
            && (grid.has_explicit_header || first_named > Some(column))
            && !(is_counter(column) && first_named.is_some_and(looks_like_key))
    });
    let with_lost_data = unnamed.iter().filter(|&&column| {
        Some(column) != key && !is_counter(column) && first_named < Some(column)
    });
    let notes =
        with_lost_data.map(|column| Note::UnnamedColumn { number: column + 1 }).collect_vec();
    grid.notes.extend(notes);
    if let Some(column) = key {
        grid.names[column] = "instance".to_owned();
    }
    let is_kept = grid.names.iter().map(|name| !is_unnamed(name)).collect_vec();
    retain_marked(&mut grid.names, &is_kept);
    grid.rows.iter_mut().for_each(|row| retain_marked(&mut row.cells, &is_kept));
}

/// Refuses a table whose first row is data: it names an instance, has numbers above all columns of
/// numbers, or has a value that comes again below it.
pub fn check(grid: &Grid, hints: &Hints<'_>) -> Result<()> {
    let Some(first) = grid.names.first() else { return Ok(()) };
    if grid.has_explicit_header || grid.column(hints.key).is_some() || is_key_heading(first) {
        return Ok(());
    }
    let columns = || 1..grid.names.len();
    let mut numeric =
        columns().filter(|&column| grid.cells(column).take(1).all(is_number)).peekable();
    let has_numbers =
        numeric.peek().is_some() && numeric.all(|column| is_number(&grid.names[column]));
    let recurs = |column: usize| grid.cells(column).contains(&&*grid.names[column]);
    if !(has_numbers || columns().any(recurs) || (hints.is_instance)(first)) {
        return Ok(());
    }
    Err(grid.header_error(
        "the table seems to have no header",
        format!("its first row, {}, looks like the others", excerpt(&grid.names.join(", "))),
        "add a row of column names, with `instance` above the instances",
    ))
}
