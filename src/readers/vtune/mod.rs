//! VTune's reports. All but the summary are one table, delimited or of fixed width.

mod callstacks;
mod flat;
mod gprof;
mod header;
mod heading;
mod layout;
mod metric_column;
pub mod progress;
mod quantity;
mod rows;
pub mod summary;
mod top_down;

use super::Reader;
use super::lines::{self, Lines};
use crate::input::error::InputError;
use crate::profile::report::Report;
use crate::profile::table::ReportKind;
use header::Header;
use rows::Rows;

pub const FUNCTION_TABLE: Reader = Reader {
    starts: |text| {
        let line = lines::first(text).trim_start_matches([' ', '"']);
        ["Function", "Source Function", "Index "].iter().any(|start| line.starts_with(start))
            && Header::find(text).is_some_and(|header| header.has_known_metric())
    },
    distinctive: true,
    read: read_table,
};

pub const ANY_TABLE: Reader =
    Reader { starts: |text| Header::find(text).is_some(), distinctive: false, read: read_table };

fn read_table(lines: &mut Lines<'_>, report: &mut Report) -> Result<(), InputError> {
    let header = Header::find(lines.ahead()?)
        .ok_or_else(|| InputError::damaged("the header is incomplete"))?;
    lines.next()?;
    header.check().map_err(|error| error.at(lines.number()))?;
    for _ in 1..header.lines {
        lines.next()?;
    }
    let rows = Rows::new(&header, lines);
    let symbols = &mut report.symbols;
    let builder = match header.kind() {
        ReportKind::TopDown => top_down::read(rows, symbols),
        ReportKind::Callstacks => callstacks::read(rows, symbols),
        ReportKind::GprofCc => gprof::read(rows, symbols),
        _ => flat::read(rows, symbols),
    };
    report.add(builder?.finish()?)
}
