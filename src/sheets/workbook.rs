//! A spreadsheet's table, from `.xlsx` or `.ods`, as CSV text.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Cursor, Read};

use calamine::{Data, Ods, Reader, SheetVisible, Xlsx};
use itertools::Itertools;

use super::note::Note;
use super::ods_outline::{self, Outline};
use crate::input::error::{InputError, Result};
use crate::input::limits::{SHEET_CELLS, WORKBOOK_BYTES, WORKBOOK_TEXT_BYTES};
use crate::input::number::exact;

pub const MAGIC: &[u8] = b"PK\x03\x04";
const SECONDS_PER_DAY: f64 = 86_400.0;

/// A cell that holds something.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Cell {
    row: usize,
    column: usize,
    text: String,
}

struct Sheet {
    name: String,
    cells: Vec<Cell>,
}

fn unreadable(cause: impl std::fmt::Display) -> InputError {
    let fix = "save it again as `.xlsx`, `.ods` or `CSV UTF-8`";
    InputError::new("the workbook cannot be read", cause, fix)
}

fn text(cell: Data) -> String {
    match cell {
        Data::Float(value) => exact(value),
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            exact((time.as_f64() * SECONDS_PER_DAY * 1e3).round() / 1e3)
        }
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            let text = format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}");
            text.trim_end_matches(" 00:00:00").to_owned()
        }
        other => other.to_string(),
    }
}

/// The size of all sheets so far, with shared strings and merged cells expanded.
#[derive(Default)]
struct Size {
    cells: usize,
    bytes: usize,
}

impl Size {
    /// Adds a cell within the limits. A cell that is merged down to `last_row` is copied to each row.
    fn add(
        &mut self,
        cells: &mut Vec<Cell>,
        (row, column): (usize, usize),
        last_row: Option<usize>,
        value: Data,
    ) -> Result<()> {
        let (rows, text) = (row..last_row.map_or(row, |last| last.max(row)) + 1, text(value));
        if !text.is_empty() {
            self.cells += rows.len();
            self.bytes += rows.len() * text.len();
            SHEET_CELLS.check(self.cells)?;
            WORKBOOK_TEXT_BYTES.check(self.bytes)?;
            cells.extend(rows.map(|row| Cell { row, column, text: text.clone() }));
        }
        Ok(())
    }
}

fn visible_sheets<R: Reader<Cursor<B>>, B: AsRef<[u8]>>(workbook: &R) -> Vec<String> {
    let sheets =
        workbook.sheets_metadata().iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
    sheets.map(|sheet| sheet.name.clone()).collect()
}

/// Cell by cell, since one stray cell far away would make a whole range huge.
fn read_xlsx(bytes: &[u8]) -> Result<Vec<Sheet>> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let (mut sheets, mut size) = (Vec::new(), Size::default());
    for name in visible_sheets(&workbook) {
        let merged = workbook.merge_cells_by_sheet_name(&name).unwrap_or_default();
        let last_rows: HashMap<_, _> = merged.iter().map(|area| (area.start, area.end.0)).collect();
        let (mut reader, mut cells) = match workbook.worksheet_cells_reader(&name) {
            Err(calamine::XlsxError::NotAWorksheet(_)) => continue,
            reader => (reader.map_err(unreadable)?, Vec::new()),
        };
        while let Some(cell) = reader.next_cell().map_err(unreadable)? {
            let (row, column) = cell.get_position();
            let last_row = last_rows.get(&(row, column)).map(|&last| last as usize);
            let value = cell.get_value().clone().into();
            size.add(&mut cells, (row as usize, column as usize), last_row, value)?;
        }
        sheets.push(Sheet { name, cells });
    }
    Ok(sheets)
}

fn read_ods(bytes: &[u8], content: impl BufRead) -> Result<Vec<Sheet>> {
    let outlines = ods_outline::read(content).map_err(unreadable)?;
    SHEET_CELLS.check(outlines.iter().map(Outline::cells).fold(0, usize::saturating_add))?;
    WORKBOOK_TEXT_BYTES
        .check(outlines.iter().map(|outline| outline.text_bytes).fold(0, usize::saturating_add))?;
    let mut workbook = Ods::new(Cursor::new(bytes)).map_err(unreadable)?;
    let outlines: HashMap<_, _> = workbook.sheet_names().into_iter().zip(outlines).collect();
    let (mut sheets, mut size) = (Vec::new(), Size::default());
    for name in visible_sheets(&workbook) {
        let range = workbook.worksheet_range(&name).map_err(unreadable)?;
        let ((top, left), mut cells) = (range.start().unwrap_or_default(), Vec::new());
        for (row, column, value) in range.used_cells() {
            let at = (top as usize + row, left as usize + column);
            let last_row =
                outlines.get(&name).and_then(|outline| outline.last_rows.get(&at).copied());
            size.add(&mut cells, at, last_row, value.clone())?;
        }
        sheets.push(Sheet { name, cells });
    }
    Ok(sheets)
}

/// The visible sheets that hold something.
fn read_sheets(bytes: &[u8]) -> Result<Vec<Sheet>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    // The sizes that an archive states may be missing or wrong.
    let mut unpacked = 0;
    for position in 0..archive.len() {
        let mut part = archive.by_index(position).map_err(unreadable)?.take(WORKBOOK_BYTES.max + 1);
        unpacked += io::copy(&mut part, &mut io::sink()).map_err(unreadable)?;
        WORKBOOK_BYTES.check(unpacked as usize)?;
    }
    let mut sheets = if archive.index_for_name("mimetype").is_some() {
        read_ods(bytes, BufReader::new(archive.by_name("content.xml").map_err(unreadable)?))?
    } else {
        read_xlsx(bytes)?
    };
    sheets.retain(|sheet| !sheet.cells.is_empty());
    Ok(sheets)
}

/// Leaves out empty columns but keeps empty rows, so that a line's number is its row's number.
fn write_csv(mut cells: Vec<Cell>) -> Result<String> {
    cells.sort();
    let columns = cells.iter().map(|cell| cell.column).sorted().dedup().collect_vec();
    let mut lines = Vec::new();
    for (count, cells) in cells.chunk_by(|a, b| a.row == b.row).enumerate() {
        SHEET_CELLS.check(((count + 1) * columns.len()).max(cells[0].row))?;
        let mut fields = vec![String::new(); columns.len()];
        for Cell { column, text, .. } in cells {
            let quoted = format!("\"{}\"", text.replace('"', "\"\"").replace(['\n', '\r'], " "));
            fields[columns.partition_point(|other| other < column)] = quoted;
        }
        lines.resize(cells[0].row, String::new());
        lines.push(fields.join(","));
    }
    Ok(lines.join("\n") + "\n")
}

/// The first sheet that has the heading `key`, else the first that has anything; and a note if there
/// are other sheets.
pub fn as_csv(bytes: &[u8], key: &str) -> Result<(String, Option<Note>)> {
    let mut sheets = read_sheets(bytes)?;
    if sheets.is_empty() {
        return Ok(Default::default());
    }
    let is_key = |cell: &Cell| cell.text.trim().eq_ignore_ascii_case(key);
    let with_key = sheets.iter().position(|sheet| sheet.cells.iter().any(is_key));
    let Sheet { name, cells } = sheets.remove(with_key.unwrap_or(0));
    let others = sheets.into_iter().map(|sheet| sheet.name).collect_vec();
    Ok((
        write_csv(cells)?,
        (!others.is_empty()).then_some(Note::OtherSheets { read: name, others }),
    ))
}
