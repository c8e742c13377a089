//! Reads users' own tables, of instance features and of runs, as people save them.

mod delimited;
mod header;
mod json;
mod sacct;
mod total_row;
mod values;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_128;

use crate::answer::Cell;
use crate::campaign::run::STATUS_OK;
use crate::campaign::user_tables::{FeatureTable, RunTableRow};
use crate::input::error::InputError;
use crate::input::limits::{COLUMNS, SHEET_BYTES};
use crate::wording::{excerpt, unknown};

/// A table as text: every row has a cell under each name.
struct Grid {
    names: Vec<String>,
    header_line: u64,
    rows: Vec<(u64, Vec<String>)>,
    /// A comma between the fields is not also the decimal mark.
    is_comma_separated: bool,
    /// The format itself tells names from values.
    has_sure_header: bool,
    notes: Vec<String>,
}

/// What tells a table's names from its values where its layout does not.
struct Hints<'h> {
    /// The heading of the column of instances.
    key: &'h str,
    is_instance: &'h dyn Fn(&str) -> bool,
}

impl Grid {
    fn column(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| known.eq_ignore_ascii_case(name))
    }

    /// Refuses rows that have the same cells in `keys` but differ elsewhere, and drops exact repeats.
    fn check_keys(&mut self, keys: &[usize]) -> Result<(), InputError> {
        let mut first_rows = std::collections::HashMap::new();
        for (line, cells) in &self.rows {
            let key = keys.iter().map(|&column| cells[column].as_str()).join(", ");
            if cells[keys[0]].is_empty() {
                let cause = format!("its `{}` cell is empty", self.names[keys[0]]);
                return Err(InputError::new(
                    "the row names no instance",
                    cause,
                    "fill it in, or delete the row",
                )
                .at(*line));
            }
            let (first_line, first_cells) = *first_rows.entry(key.clone()).or_insert((line, cells));
            if first_cells != cells {
                let cause = format!("line {first_line} has the same key with other values");
                return Err(InputError::new(
                    format!("{} is listed twice", excerpt(&key)),
                    cause,
                    "keep one of the rows, or choose another key column",
                )
                .at(*line));
            }
        }
        self.rows = std::mem::take(&mut self.rows)
            .into_iter()
            .unique_by(|(_, cells)| cells.clone())
            .collect();
        Ok(())
    }
}

fn read_grid(path: &Path, hints: &Hints<'_>) -> Result<(Grid, String), InputError> {
    let mut bytes = Vec::new();
    let decoded = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(File::open(path)?);
    decoded.take(SHEET_BYTES.max + 1).read_to_end(&mut bytes)?;
    SHEET_BYTES.check(bytes.len())?;
    let text = String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()]
            .split(|byte| *byte == b'\n')
            .count();
        InputError::new(
            "the table is not UTF-8 text",
            "it is a workbook, or was saved in another encoding",
            "save it as `CSV UTF-8`",
        )
        .at(line as u64)
    })?;
    let mut grid = if text.trim_start().starts_with(['{', '[']) {
        json::read(&text, hints)?
    } else {
        delimited::read(&text, hints.key)?
    };
    header::settle_unnamed(&mut grid, hints);
    if grid.names.is_empty() {
        return Err(InputError::new(
            "the file holds no table",
            "no column has a name",
            "add a row of column names",
        )
        .at(grid.header_line));
    }
    COLUMNS.check(grid.names.len()).map_err(|error| error.at(grid.header_line))?;
    header::check(&grid, hints)?;
    total_row::drop(&mut grid, hints);
    if let Some(name) = grid.names.iter().duplicates_by(|name| name.to_lowercase()).next() {
        let what = format!("two columns are named {}", excerpt(name));
        return Err(InputError::new(what, "SQL could not tell them apart", "rename or delete one")
            .at(grid.header_line));
    }
    Ok((grid, format!("{:032x}", xxh3_128(text.as_bytes()))))
}

/// The key is the column `key`, else `instance`, else the first. `is_instance` tells whether a key
/// names a run that is loaded.
pub fn read_features(
    path: &Path,
    key: Option<&str>,
    is_instance: &dyn Fn(&str) -> bool,
) -> Result<FeatureTable, InputError> {
    let (mut grid, hash) = read_grid(path, &Hints { key: key.unwrap_or("instance"), is_instance })?;
    let key_column = match key {
        Some(key) => grid.column(key).ok_or_else(|| {
            InputError::new(
                unknown("column", key, &grid.names),
                "--key must name a column",
                "correct it",
            )
            .at(grid.header_line)
        })?,
        None => grid.column("instance").unwrap_or(0),
    };
    grid.check_keys(&[key_column])?;
    let mut sheet =
        FeatureTable { hash, warnings: std::mem::take(&mut grid.notes), ..FeatureTable::default() };
    sheet.warnings.extend((grid.names.len() == 1).then(|| {
        "the table has one column, so it gives no features; if it is a printed frame, save it as CSV".into()
    }));
    sheet.rows =
        grid.rows.iter().map(|(_, cells)| (cells[key_column].clone(), Vec::new())).collect();
    for column in (0..grid.names.len()).filter(|&column| column != key_column) {
        let (values, warning) = values::typed(&grid, column)?;
        sheet.names.push(grid.names[column].clone());
        sheet.warnings.extend(warning);
        sheet.rows.iter_mut().zip(values).for_each(|((_, cells), value)| cells.push(value));
    }
    Ok(sheet)
}

pub fn read_run_table(path: &Path) -> Result<Vec<RunTableRow>, InputError> {
    let (mut grid, _) = read_grid(path, &Hints { key: "instance", is_instance: &|_| false })?;
    sacct::drop_steps(&mut grid);
    let [instance, config, repeat, status] =
        ["instance", "config", "repeat", "status"].map(|name| grid.column(name));
    let (instance, state) = (instance.or(grid.column("jobname")), sacct::state_column(&grid));
    let Some(instance) = instance else {
        let what = unknown("column", "instance", &grid.names);
        return Err(InputError::new(
            what,
            "a run table is keyed by it",
            "name the column of instances `instance`",
        )
        .at(grid.header_line));
    };
    let keys: Vec<usize> = [Some(instance), config, repeat].into_iter().flatten().collect();
    grid.check_keys(&keys)?;
    let run_row = |(_, cells): &(u64, Vec<String>)| {
        let cell = |column: Option<usize>| {
            column.map(|column| cells[column].clone()).filter(|cell| !cell.is_empty())
        };
        let status = cell(status.or(state)).map(|own| {
            match sacct::state(&own).unwrap_or(&own).to_lowercase() {
                finished if finished == "completed" => STATUS_OK.to_owned(),
                other => other,
            }
        });
        RunTableRow {
            key: cells[instance].clone(),
            config: cell(config),
            repeat: cell(repeat),
            status,
            tags: Default::default(),
        }
    };
    let mut run_rows: Vec<RunTableRow> = grid.rows.iter().map(run_row).collect();
    for column in
        (0..grid.names.len()).filter(|column| !keys.contains(column) && Some(*column) != status)
    {
        for (run_row, value) in run_rows.iter_mut().zip(values::typed(&grid, column)?.0) {
            if value.cell != Cell::Null {
                run_row.tags.insert(
                    grid.names[column].clone(),
                    value.text.unwrap_or_else(|| value.cell.to_string()),
                );
            }
        }
    }
    Ok(run_rows)
}
