//! A table whose rows are the instances to record, and whose cells are the program's arguments.

use std::path::Path;

use itertools::Itertools;

use super::file::read_grid;
use super::grid::{Grid, Hints, no_table};
use super::note::Note;
use super::values;
use crate::campaign::factors;
use crate::campaign::user_tables::{FeatureTable, Value};
use crate::input::error::{InputError, Result};
use crate::profile::report::Tags;
use crate::wording::excerpt;

const KEY: &str = "instance";

pub struct InstanceTable {
    /// Its keys are the names of the instances.
    pub features: FeatureTable,
    /// For each row, the value of each placeholder that names a column.
    pub arguments: Vec<Tags>,
    /// Whether the names are made of arguments, so that equal arguments mean the same instance.
    pub is_named_by_arguments: bool,
}

/// A row is named by its `instance` cell, else by its first. If the first column repeats, the row is
/// named by its arguments, as in `height=3,width=2`. `placeholders` are the names in the command.
pub fn read_instances(path: &Path, placeholders: &[String]) -> Result<InstanceTable> {
    let lone_headings = &[placeholders, &["input".to_owned()]].concat();
    let (mut grid, hash) =
        read_grid(path, &Hints { key: KEY, lone_headings, is_instance: &|_| false })?;
    if grid.rows.is_empty() {
        return Err(no_table("it has no row below its header", "add a row for each instance"));
    }
    let (key_column, used) = (grid.column(KEY), used_columns(&grid, placeholders));
    let used_positions = used.iter().map(|(_, column)| *column).unique().collect_vec();
    let distinct_rows = grid.rows.iter().map(|row| &row.cells).unique();
    let is_first_unique = distinct_rows.map(|cells| &cells[0]).all_unique();
    let keys = match key_column {
        Some(column) => vec![column],
        None if is_first_unique || used.is_empty() => vec![0],
        None => used_positions.clone(),
    };
    grid.deduplicate(&keys, "keep one of the rows, or name each in a column `instance`")?;
    let is_joined = key_column.is_none() && keys != [0];
    let name = |cells: &[String]| match is_joined {
        true => factors::join(keys.iter().map(|&key| (&*grid.names[key], &*cells[key]))),
        false => cells[keys[0]].clone(),
    };
    let rows = grid.rows.iter().map(|row| (name(&row.cells), Vec::new())).collect_vec();
    let mut arguments = vec![Tags::new(); rows.len()];
    let mut features = FeatureTable { rows, hash, ..FeatureTable::default() };
    for column in 0..grid.names.len() {
        let values = match Some(column) == key_column {
            true => None,
            false => Some(values::typed(&mut grid, column)?),
        };
        for (placeholder, _) in used.iter().filter(|(_, position)| *position == column) {
            let texts = match &values {
                Some(values) => as_arguments(&mut grid, column, values)?,
                None => grid.cells(column).map(str::to_owned).collect(),
            };
            for (row, text) in arguments.iter_mut().zip(texts) {
                row.insert(placeholder.to_string(), text);
            }
        }
        if let Some(values) = values {
            features.names.push(grid.names[column].clone());
            features.rows.iter_mut().zip(values).for_each(|((_, cells), value)| cells.push(value));
        }
    }
    features.warnings = grid.notes.iter().map(Note::to_string).collect();
    let is_named_by_arguments = key_column.is_none() && used_positions.contains(&keys[0]);
    Ok(InstanceTable { features, arguments, is_named_by_arguments })
}

/// Each placeholder that names a column, with that column. Letter case matters only if the command
/// also has the exact name, as in `N={n}; echo ${N}`.
fn used_columns<'p>(grid: &Grid, placeholders: &'p [String]) -> Vec<(&'p str, usize)> {
    let with_column = placeholders.iter().filter_map(|name| Some((&**name, grid.column(name)?)));
    let is_meant = |(name, column): &(&str, usize)| {
        *name == grid.names[*column] || !placeholders.contains(&grid.names[*column])
    };
    with_column.filter(is_meant).collect()
}

/// The cells as they are written. A number that a spreadsheet has formatted becomes a plain one,
/// since a program would read `1,5` as 1.
fn as_arguments(grid: &mut Grid, column: usize, values: &[Value]) -> Result<Vec<String>> {
    let (name, mut note) = (&grid.names[column], None);
    let is_numeric = values.iter().any(|value| value.cell.number().is_some());
    let mut texts = Vec::new();
    for (row, Value { cell, .. }) in grid.rows.iter().zip(values) {
        let written = &row.cells[column];
        let fault = |what: &str, cause: &str, fix: &str| {
            Err(InputError::new(format!("{} {what}", excerpt(name)), cause, fix).at(row.line))
        };
        // JSON has no formatted numbers, so its strings are meant as they are.
        let is_formatted =
            cell.number().is_some() && written.parse::<f64>().is_err() && !grid.has_explicit_header;
        if written.contains('\0') {
            return fault("has a zero byte", "no argument can hold one", "remove it");
        } else if is_numeric && written.is_empty() {
            let cause = "the command uses this column of numbers";
            return fault("is empty", cause, "fill it in, or delete the row");
        } else if is_formatted && grid.is_comma_separated && written.contains(',') {
            return fault(
                &format!("is {}, which can be read in two ways", excerpt(written)),
                "it may be one number or a list of numbers",
                "write a number without commas; give each number of a list a column, as in {rows},{columns}",
            );
        } else if is_formatted {
            let (column, written, passed) = (name.clone(), written.clone(), cell.to_string());
            note.get_or_insert(Note::ArgumentRespelt { column, written, passed });
        }
        texts.push(if is_formatted { cell.to_string() } else { written.clone() });
    }
    grid.notes.extend(note.filter(|note| !grid.notes.contains(note)));
    Ok(texts)
}
