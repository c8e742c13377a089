//! Checks a table's row of names, and deals with the columns that have none.

use itertools::Itertools;

use super::{Grid, Hints};
use crate::input::error::InputError;
use crate::input::number::DecimalMark;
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

/// What pandas and R call a column without a name, when they have read it once.
fn is_unnamed(name: &str) -> bool {
    name.is_empty()
        || ["Unnamed: ", "..."]
            .iter()
            .any(|start| name.strip_prefix(start).is_some_and(|own| own.parse::<u32>().is_ok()))
}

/// The row names of R and the index of pandas become the key, unless the table has another. Any
/// other column without a name is dropped.
pub fn settle_unnamed(grid: &mut Grid, hints: &Hints<'_>) {
    let cells = |column: usize| grid.rows.iter().map(move |(_, cells)| &cells[column]);
    let is_filled = |column: &usize| cells(*column).any(|cell| !cell.is_empty());
    let unnamed =
        grid.names.iter().positions(|name| is_unnamed(name)).filter(is_filled).collect_vec();
    let is_counter = |column: usize| cells(column).all(|cell| cell.parse::<u64>().is_ok());
    let first_named = grid.names.iter().position(|name| !is_unnamed(name));
    let has_other_key = |column: usize| {
        let is_key = |other: usize| {
            KEY_HEADINGS.contains(&&*grid.names[other].to_lowercase())
                || cells(other).all_unique() && !cells(other).all(|cell| is_number(cell))
        };
        is_counter(column) && first_named.is_some_and(is_key)
    };
    let key = unnamed.first().copied().filter(|&column| {
        grid.column(hints.key).is_none()
            && grid.column("instance").is_none()
            && (grid.has_sure_header || first_named > Some(column))
            && !has_other_key(column)
    });
    let dropped = unnamed.iter().filter(|&&column| {
        Some(column) != key && !is_counter(column) && first_named < Some(column)
    });
    let notes = dropped
        .map(|column| format!("column {} has no name, and is left out", column + 1))
        .collect_vec();
    grid.notes.extend(notes);
    key.inspect(|&column| grid.names[column] = "instance".to_owned());
    let is_kept = grid.names.iter().map(|name| !is_unnamed(name)).collect_vec();
    for cells in grid.rows.iter_mut().map(|(_, cells)| cells).chain([&mut grid.names]) {
        let mut is_kept = is_kept.iter();
        cells.retain(|_| is_kept.next() == Some(&true));
    }
}

fn is_number(cell: &str) -> bool {
    DecimalMark::Point.parse(cell).or_else(|| DecimalMark::Comma.parse(cell)).is_some()
}

/// Refuses a table whose first row is data: it names an instance, has numbers above all columns of
/// numbers, or has a value that comes again below it.
pub fn check(grid: &Grid, hints: &Hints<'_>) -> Result<(), InputError> {
    let Some(first) = grid.names.first().filter(|_| !grid.has_sure_header) else { return Ok(()) };
    if grid.column(hints.key).is_some() || KEY_HEADINGS.contains(&&*first.to_lowercase()) {
        return Ok(());
    }
    let cells = |column: usize| grid.rows.iter().map(move |(_, cells)| &cells[column]);
    let mut numeric = (1..grid.names.len())
        .filter(|&column| cells(column).take(1).all(|cell| is_number(cell)))
        .peekable();
    let has_numbers =
        numeric.peek().is_some() && numeric.all(|column| is_number(&grid.names[column]));
    let recurs = || (1..grid.names.len()).any(|column| cells(column).contains(&grid.names[column]));
    if !(has_numbers || recurs() || (hints.is_instance)(first)) {
        return Ok(());
    }
    Err(InputError::new(
        "the table seems to have no header",
        format!("its first row, {}, looks like the others", excerpt(&grid.names.join(", "))),
        "add a row of column names, with `instance` above the instances",
    )
    .at(grid.header_line))
}
