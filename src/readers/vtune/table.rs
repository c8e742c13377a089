//! Every report but the summary is one table, delimited or of fixed width.

use super::header_search::find_header;
use super::rows::Rows;
use super::{callstacks, flat, gprof, top_down};
use crate::input::error::{OrDamaged, Result, Warning};
use crate::profile::kind::ReportKind;
use crate::profile::report::Report;
use crate::readers::lines::{self, Lines};
use crate::readers::text_format::TextFormat;

pub const FUNCTION_TABLE: TextFormat = TextFormat::new(starts_with_functions, read_table);
pub const ANY_TABLE: TextFormat = TextFormat {
    starts: |text| find_header(text).is_some(),
    is_distinctive: false,
    ..FUNCTION_TABLE
};

fn starts_with_functions(text: &str) -> bool {
    let line = lines::first(text).trim_start_matches([' ', '"']);
    ["Function", "Source Function", "Index "].iter().any(|start| line.starts_with(start))
        && find_header(text).is_some_and(|header| header.has_known_metric())
}

fn read_table(lines: &mut Lines<'_>, report: &mut Report) -> Result<()> {
    let header = find_header(lines.peek()?).or_damaged("the header is incomplete")?;
    lines.skip(1)?;
    header.check().map_err(|error| error.at(lines.number()))?;
    lines.skip(header.lines - 1)?;
    if header.resembles_an_answer() {
        report.warnings.push(Warning::new(
            Some(lines.number()),
            "the headings are spelt like those of hotspotdb's own answers",
            "this may be the saved output of a query, whose time is that of other runs",
            "if so, move it out of the folder and `hotspotdb forget` its run",
        ));
    }
    let rows = Rows::new(&header, lines);
    let builder = match header.kind() {
        kind if kind == ReportKind::TOP_DOWN => top_down::read(rows, report),
        kind if kind == ReportKind::CALLSTACKS => callstacks::read(rows, &mut report.symbols),
        kind if kind == ReportKind::GPROF_CC => gprof::read(rows, report),
        _ => flat::read(rows, report),
    };
    report.add(builder?.finish()?)
}
