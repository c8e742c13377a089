//! Reads users' own tables, of instance features and of runs, as people save them.

mod delimited;
mod header;
mod json;
mod ods_outline;
mod run_table;
mod sacct;
mod total_row;
mod values;
mod workbook;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_128;

use crate::campaign::user_tables::FeatureTable;
use crate::input::error::InputError;
use crate::input::limits::{COLUMNS, SHEET_BYTES};
use crate::wording::{excerpt, unknown};
pub use run_table::{Columns, RunTable, read_run_table};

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

    fn check_names(&self) -> Result<(), InputError> {
        let Some(name) = self.names.iter().duplicates_by(|name| name.to_lowercase()).next() else {
            return Ok(());
        };
        let what = format!("two columns are named {}", excerpt(name));
        Err(InputError::new(what, "SQL could not tell them apart", "rename or delete one")
            .at(self.header_line))
    }

    /// Refuses rows that have the same cells in `keys` but differ elsewhere, and drops exact repeats.
    fn check_keys(&mut self, keys: &[usize], fix: &str) -> Result<(), InputError> {
        let mut first_rows = foldhash::HashMap::default();
        first_rows.reserve(self.rows.len());
        let mut is_first = Vec::with_capacity(self.rows.len());
        for (line, cells) in &self.rows {
            let key = keys.iter().map(|&column| cells[column].as_str()).collect_vec();
            if cells[keys[0]].is_empty() {
                let cause = format!("its `{}` cell is empty", self.names[keys[0]]);
                return Err(InputError::new(
                    "the row names no instance",
                    cause,
                    "fill it in, also where cells were merged; or delete the row",
                )
                .at(*line));
            }
            let (first_line, first_cells) = *first_rows.entry(key).or_insert((line, cells));
            is_first.push(std::ptr::eq(first_cells, cells));
            if first_cells != cells {
                let key = keys.iter().map(|&column| &cells[column]).join(", ");
                let cause = format!("line {first_line} has the same key with other values");
                return Err(InputError::new(
                    format!("{} is listed twice", excerpt(&key)),
                    cause,
                    fix,
                )
                .at(*line));
            }
        }
        let mut is_first = is_first.into_iter();
        self.rows.retain(|_| is_first.next() == Some(true));
        Ok(())
    }
}

/// A table's text, and any note on where it came from.
fn read_text(path: &Path, key: &str) -> Result<(String, Option<String>), InputError> {
    let mut bytes = Vec::new();
    let decoded = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(File::open(path)?);
    decoded.take(SHEET_BYTES.max + 1).read_to_end(&mut bytes)?;
    SHEET_BYTES.check(bytes.len())?;
    if bytes.starts_with(workbook::MAGIC) {
        return workbook::as_csv(&bytes, key);
    }
    let text = String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()]
            .split(|byte| *byte == b'\n')
            .count();
        InputError::new(
            "the table is not UTF-8 text",
            "it is an old workbook, or was saved in another encoding",
            "save it as `CSV UTF-8`, `.xlsx` or `.ods`",
        )
        .at(line as u64)
    })?;
    Ok((text, None))
}

fn read_grid(path: &Path, hints: &Hints<'_>) -> Result<(Grid, String), InputError> {
    let (text, note) = read_text(path, hints.key)?;
    let mut grid = if text.trim_start().starts_with(['{', '[']) {
        json::read(&text, hints)?
    } else {
        delimited::read(&text, hints.key)?
    };
    grid.notes.extend(note);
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
    grid.check_names()?;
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
    grid.check_keys(&[key_column], "keep one of the rows, or choose another key column")?;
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
