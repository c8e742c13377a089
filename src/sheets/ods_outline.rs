//! Scans an `.ods` file for its sheets' sizes and merged cells. calamine gives no sizes until it has
//! expanded every sheet in memory, and no merged cells.

use std::collections::HashMap;
use std::io::BufRead;

use anyhow::Result;
use quick_xml::events::{BytesStart, Event};

#[derive(Default)]
pub struct Outline {
    /// The first and last row that hold something.
    rows: Option<(usize, usize)>,
    columns: usize,
    /// The length of all cells' text, with repeated cells expanded.
    pub text_bytes: usize,
    /// The last row of each merged cell, by the row and column where it starts.
    pub last_rows: HashMap<(usize, usize), usize>,
}

impl Outline {
    /// The cells of the rectangle around everything on the sheet, empty ones too.
    pub fn cells(&self) -> usize {
        self.rows.map_or(0, |(first, last)| (last + 1 - first).saturating_mul(self.columns))
    }
}

/// The value of an attribute that counts repeats or spans. The default is 1.
fn count(element: &BytesStart, attribute: &str) -> Result<usize> {
    let found = element.try_get_attribute(attribute)?;
    Ok(found.map_or(Ok(1), |found| found.value.parse::<u32>())?.max(1) as usize)
}

fn is_cell(name: &str) -> bool {
    ["table:table-cell", "table:covered-table-cell"].contains(&name)
}

fn holds_something(cell: &BytesStart) -> bool {
    let is_content = |name: &str| name.starts_with("office:") || name == "table:formula";
    cell.attributes().flatten().any(|attribute| is_content(attribute.key.0))
}

/// The bytes of a cell's attributes that calamine keeps as text.
fn attribute_bytes(cell: &BytesStart) -> usize {
    let kept = ["office:string-value", "office:date-value", "office:time-value", "table:formula"];
    let attributes =
        cell.attributes().flatten().filter(|attribute| kept.contains(&attribute.key.0));
    attributes.map(|attribute| attribute.value.len()).sum()
}

/// The outline of each sheet of `content.xml`, in order.
pub fn read(content: impl BufRead) -> Result<Vec<Outline>> {
    let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(content), Vec::new());
    reader.config_mut().expand_empty_elements = true;
    let mut sheets: Vec<Outline> = Vec::new();
    let (mut rows, mut column) = (0..0, 0);
    // How often the current cell is repeated, across rows and columns; 0 outside a cell.
    let mut copies: usize = 0;
    loop {
        buffer.clear();
        let event = reader.read_event_into(&mut buffer)?;
        let text_bytes = match &event {
            Event::Text(text) => text.len(),
            Event::CData(text) => text.len(),
            Event::GeneralRef(_) => 1,
            Event::Start(element) => match element.name().0 {
                name if is_cell(name) => {
                    copies = rows.len() * count(element, "table:number-columns-repeated")?;
                    attribute_bytes(element)
                }
                "text:s" => count(element, "text:c")?,
                _ => 1,
            },
            _ => 0,
        };
        if let Some(sheet) = sheets.last_mut() {
            sheet.text_bytes = sheet.text_bytes.saturating_add(text_bytes.saturating_mul(copies));
        }
        let element = match event {
            Event::Start(element) => element,
            Event::End(element) if is_cell(element.name().0) => {
                copies = 0;
                continue;
            }
            Event::Eof => return Ok(sheets),
            _ => continue,
        };
        match (element.name().0, sheets.last_mut()) {
            ("table:table", _) => {
                sheets.push(Outline::default());
                rows = 0..0;
            }
            ("table:table-row", _) => {
                rows = rows.end..rows.end + count(&element, "table:number-rows-repeated")?;
                column = 0;
            }
            (name, Some(sheet)) if is_cell(name) && !rows.is_empty() => {
                let end = column + count(&element, "table:number-columns-repeated")?;
                if holds_something(&element) {
                    let first = sheet.rows.map_or(rows.start, |(first, _)| first);
                    sheet.rows = Some((first, rows.end - 1));
                    sheet.columns = sheet.columns.max(end);
                }
                let spanned = count(&element, "table:number-rows-spanned")?;
                if spanned > 1 {
                    sheet.last_rows.insert((rows.start, column), rows.start + spanned - 1);
                }
                column = end;
            }
            _ => {}
        }
    }
}
