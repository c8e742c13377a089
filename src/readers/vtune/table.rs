//! Every report but the summary is one table, delimited or of fixed width.

use super::header::Header;
use super::rows::Rows;
use super::{callstacks, flat, gprof, top_down};
use crate::input::error::InputError;
use crate::profile::kind::ReportKind;
use crate::profile::report::Report;
use crate::readers::lines::{self, Lines};
use crate::readers::text::TextFormat;

pub const FUNCTION_TABLE: TextFormat = TextFormat {
    starts: |text| {
        let line = lines::first(text).trim_start_matches([' ', '"']);
        ["Function", "Source Function", "Index "].iter().any(|start| line.starts_with(start))
            && Header::find(text).is_some_and(|header| header.has_known_metric())
    },
    distinctive: true,
    read: read_table,
};

pub const ANY_TABLE: TextFormat = TextFormat {
    starts: |text| Header::find(text).is_some(),
    distinctive: false,
    read: read_table,
};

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
        kind if kind == ReportKind::TOP_DOWN => top_down::read(rows, symbols),
        kind if kind == ReportKind::CALLSTACKS => callstacks::read(rows, symbols),
        kind if kind == ReportKind::GPROF_CC => gprof::read(rows, symbols),
        _ => flat::read(rows, symbols),
    };
    report.add(builder?.finish()?)
}
