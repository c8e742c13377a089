//! What calamine does not tell of an `.ods` file before it lays every sheet out in memory: how large
//! the sheets are, and which cells are merged.

use std::collections::HashMap;
use std::io::BufRead;

use anyhow::Result;
use quick_xml::events::{BytesStart, Event};

#[derive(Default)]
pub struct Outline {
    /// The first and last row that hold something.
    rows: Option<(usize, usize)>,
    columns: usize,
    /// Of all cells, with each repeated one as often as it stands there.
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

fn count(element: &BytesStart, attribute: &str) -> Result<usize> {
    let found = element.try_get_attribute(attribute)?;
    Ok(found.map_or(Ok(1), |own| own.value.parse::<u32>())?.max(1) as usize)
}

fn is_cell(name: &str) -> bool {
    ["table:table-cell", "table:covered-table-cell"].contains(&name)
}

fn holds_something(cell: &BytesStart) -> bool {
    let is_content = |name: &str| name.starts_with("office:") || name == "table:formula";
    cell.attributes().flatten().any(|own| is_content(own.key.0))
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
    let mut sheets: Vec<Outline> = Vec::new();
    let (mut rows, mut column) = (0..0, 0);
    // How often the current cell stands in its sheet.
    let mut copies: usize = 0;
    loop {
        buffer.clear();
        let event = reader.read_event_into(&mut buffer)?;
        let text_bytes = match &event {
            Event::Text(text) => text.len(),
            Event::CData(text) => text.len(),
            Event::GeneralRef(_) => 1,
            Event::Start(element) | Event::Empty(element) => match element.name().0 {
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
            Event::Empty(element) => {
                copies = if is_cell(element.name().0) { 0 } else { copies };
                element
            }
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
                    sheet.rows = Some((sheet.rows.map_or(rows.start, |own| own.0), rows.end - 1));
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
