//! Decides whether a column holds numbers or text, and reads its cells.

use itertools::Itertools;

use super::Grid;
use crate::answer::Cell;
use crate::campaign::column_type::is_mostly_numbers;
use crate::campaign::user_tables::Value;
use crate::command_line::mask_text;
use crate::input::error::InputError;
use crate::input::number::DecimalMark;
use crate::wording::excerpt;

fn is_missing(cell: &str) -> bool {
    ["", "na", "n/a", "#n/a", "nan", "null", "-", "?"]
        .iter()
        .any(|missing| cell.eq_ignore_ascii_case(missing))
}

/// Words that end the heading of a column of labels.
const LABEL_WORDS: [&str; 12] = [
    "version", "ver", "release", "commit", "revision", "rev", "sha", "hash", "tag", "build", "id",
    "config",
];

/// Whether reading these cells as numbers would lose what they say: they are hashes such as
/// `12e4567`, or labels of which two would become one, as `1.1` and `1.10` would.
fn are_labels<'c>(name: &str, cells: impl Iterator<Item = &'c str> + Clone) -> bool {
    let is_labelled = name
        .rsplit([' ', '_', '-', '.'])
        .next()
        .is_some_and(|word| LABEL_WORDS.contains(&&*word.to_lowercase()));
    let is_hex = |cell: &str| cell.len() >= 7 && cell.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_hash = |cell: &str| {
        cell.parse::<i64>().is_err()
            && (is_labelled || cell.len() > 18 || cell.parse::<f64>().is_err())
    };
    let is_padded = |cell: &str| cell.starts_with('0') && cell[1..].starts_with(char::is_numeric);
    let merge = || {
        !cells
            .clone()
            .unique()
            .filter_map(|cell| Some(cell.parse::<f64>().ok()?.to_bits()))
            .all_unique()
    };
    cells.clone().all(is_hex) && cells.clone().any(is_hash)
        || (is_labelled || cells.clone().any(is_padded)) && merge()
}

/// The cells of `column`, and a warning if it mixes numbers with text.
pub fn typed(grid: &Grid, column: usize) -> Result<(Vec<Value>, Option<String>), InputError> {
    let (cells, warning) = typed_cells(grid, column)?;
    let value = |(cell, (_, row)): (Cell, &(u64, Vec<String>))| {
        let written = &row[column];
        let cell = if let Cell::Text(text) = cell { Cell::Text(mask_text(&text)) } else { cell };
        let is_respelt = cell
            .number()
            .is_some_and(|own| written.parse() == Ok(own) && cell.to_string() != *written);
        Value { text: is_respelt.then(|| written.clone()), cell }
    };
    Ok((cells.into_iter().zip(&grid.rows).map(value).collect(), warning))
}

fn typed_cells(grid: &Grid, column: usize) -> Result<(Vec<Cell>, Option<String>), InputError> {
    let name = &grid.names[column];
    let cells = || grid.rows.iter().map(move |(line, cells)| (*line, cells[column].as_str()));
    let present = || cells().filter(|(_, cell)| !is_missing(cell));
    let is_number = |cell: &str| {
        DecimalMark::Point.parse(cell).or_else(|| DecimalMark::Comma.parse(cell)).is_some()
    };
    if !is_mostly_numbers(present().filter(|(_, cell)| is_number(cell)).count(), present().count())
        || are_labels(name, present().map(|(_, cell)| cell))
    {
        return Ok((
            cells().map(|(_, cell)| (!is_missing(cell)).then_some(cell).into()).collect(),
            None,
        ));
    }
    let whole_table =
        grid.rows.iter().flat_map(|(_, cells)| cells.iter().skip(1).map(String::as_str));
    let shown = DecimalMark::shown_by(cells().map(|(_, cell)| cell)).or_else(|| {
        match grid.is_comma_separated && !present().any(|(_, cell)| cell.contains(',')) {
            true => Some(DecimalMark::Point),
            false => DecimalMark::shown_by(whole_table),
        }
    });
    let mut warning = None;
    let mut read = |(line, cell): (u64, &str)| {
        if is_missing(cell) {
            return Ok(Cell::Null);
        }
        if !is_number(cell) {
            warning.get_or_insert_with(|| {
                format!(
                    "`{name}` is mostly numbers, but line {line} has {}, which is kept as text",
                    excerpt(cell)
                )
            });
            return Ok(cell.into());
        }
        let is_clear = shown.is_some() || grid.is_comma_separated || !cell.contains(',');
        let value =
            shown.unwrap_or(DecimalMark::Point).parse(cell).filter(|_| is_clear).ok_or_else(
                || {
                    InputError::new(
                format!("`{name}` is {}, which can be read in two ways", excerpt(cell)),
                "the table does not show consistently whether commas or points mark its decimals",
                "save the numbers without thousands separators, and with one decimal mark",
            )
            .at(line)
                },
            )?;
        // Seeds and ids may have more digits than a float holds.
        Ok(cell.parse().map_or(Cell::narrowest(value), Cell::Integer))
    };
    let values = cells().map(&mut read).collect::<Result<_, InputError>>()?;
    Ok((values, warning))
}
