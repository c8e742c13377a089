//! Reads a file of any supported format into a grid.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use xxhash_rust::xxh3::xxh3_128;

use super::grid::{Grid, Hints, no_table};
use super::note::Note;
use super::{delimited, header, json, total_row, workbook};
use crate::input::error::{InputError, Result};
use crate::input::limits::{COLUMNS, SHEET_BYTES};

/// The table, and the hash of its text.
pub fn read_grid(path: &Path, hints: &Hints<'_>) -> Result<(Grid, String)> {
    let (text, note) = read_text(path, hints.key)?;
    let mut grid = if text.trim_start().starts_with(['{', '[']) {
        json::read(&text, hints)?
    } else {
        delimited::read(&text, hints)?
    };
    grid.notes.extend(note);
    header::resolve_unnamed(&mut grid, hints);
    if grid.names.is_empty() {
        return Err(
            no_table("no column has a name", "add a row of column names").at(grid.header_line)
        );
    }
    COLUMNS.check(grid.names.len()).map_err(|error| error.at(grid.header_line))?;
    header::check(&grid, hints)?;
    total_row::drop(&mut grid, hints);
    grid.check_names()?;
    Ok((grid, format!("{:032x}", xxh3_128(text.as_bytes()))))
}

/// A table's text, and any note on which sheet of a workbook it came from.
fn read_text(path: &Path, key: &str) -> Result<(String, Option<Note>)> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    decoded.take(SHEET_BYTES.max + 1).read_to_end(&mut bytes)?;
    SHEET_BYTES.check(bytes.len())?;
    if bytes.starts_with(workbook::MAGIC) {
        return workbook::as_csv(&bytes, key);
    }
    let text = String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        InputError::new(
            "the table is not UTF-8 text",
            "it is an old workbook, or was saved in another encoding",
            "save it as `CSV UTF-8`, `.xlsx` or `.ods`",
        )
        .at(valid.split(|byte| *byte == b'\n').count() as u64)
    })?;
    Ok((text, None))
}
