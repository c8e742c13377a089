//! TAU's `profile.RANK.CONTEXT.THREAD`. Each file is one thread, and a part of its folder's run.

mod header;
mod parts;
mod rows;

use super::call_sums::CallSums;
use super::lines::{self, Lines};
use super::reader::Reader;
use super::regions;
use super::table_builder::TableBuilder;
use super::text_format::TextFormat;
use crate::input::error::{InputError, Result, damaged_if};
use crate::profile::kind::ReportKind;
use crate::profile::metric::{CALLS, Unit, WALL_TIME};
use crate::profile::report::Report;
use crate::profile::values::sum;
use header::Header;
use rows::{Functions, Row};

const MICROSECONDS_PER_SECOND: f64 = 1e6;

pub const READER: Reader = Reader {
    text_formats: &[TextFormat { is_fragment: rows::is_row, ..TextFormat::new(starts, read) }],
    part_of_generated_name: |name| name.starts_with("MULTI__").then_some(""),
    part_of_file_name: parts::part_of_file_name,
    add_from_file_name: parts::add_breakdowns,
    ..Reader::new("tau", 1)
};

fn starts(text: &str) -> bool {
    Header::of(lines::first(text)).is_some()
}

fn read(lines: &mut Lines<'_>, report: &mut Report) -> Result<()> {
    let Header { rows, metric, unit } = header::read(lines, &mut report.tags)?;
    let mut table = TableBuilder::by_function(ReportKind::TAU);
    let weight = table.column(&metric, unit)?;
    table.column(CALLS, Unit::Count)?;
    let (mut functions, mut sums, mut rows_read) = (Functions::default(), CallSums::default(), 0);
    while rows_read < rows {
        let too_few = || InputError::damaged(format!("expected {rows} rows, found {rows_read}"));
        let line = lines.next()?.filter(|line| count_of(line.text, "aggregates").is_none());
        let line = line.ok_or_else(too_few)?;
        if line.is_blank() {
            continue;
        } else if !line.text.starts_with('"') {
            lines.mark_other_output()?;
            continue;
        }
        let row = Row::of(line.text)?;
        match row.names() {
            None => {}
            Some((Some(caller), callee)) => {
                let caller = functions.find(caller, &mut report.symbols)?;
                sums.add_call(caller, functions.find(callee, &mut report.symbols)?, row.inclusive)?;
            }
            Some((None, name)) => {
                damaged_if(row.exclusive < 0.0, "a time or count is negative")?;
                let function = functions.find(name, &mut report.symbols)?;
                let position = table.push_function(function.symbol)?;
                table.add_row(position, [row.exclusive, row.calls]);
                sums.add_inclusive(function, row.inclusive);
            }
        }
        rows_read += 1;
        lines.mark_data()?;
    }
    skip_events(lines)?;
    sums.add_to(&mut table, weight, (unit == Unit::Seconds).then_some(MICROSECONDS_PER_SECOND))?;
    let seconds = sum(&table.columns[weight].values) / MICROSECONDS_PER_SECOND;
    if unit == Unit::Seconds {
        table.divide(weight, MICROSECONDS_PER_SECOND);
    }
    regions::add_functions(table, &metric, report)?;
    regions::add_whole_run(ReportKind::TAU, (metric == WALL_TIME).then_some(seconds), None, report)
}

/// The number in a line such as `2 userevents`.
fn count_of(line: &str, noun: &str) -> Option<usize> {
    line.trim_end().strip_suffix(noun)?.trim().parse().ok()
}

/// The aggregates and user events after the functions are no functions.
fn skip_events(lines: &mut Lines<'_>) -> Result<()> {
    let mut events_left = 0;
    while let Some(line) = lines.next()? {
        damaged_if(rows::is_row(line.text), "there are more rows than the first line says")?;
        if let Some(events) = count_of(line.text, "userevents") {
            events_left = events;
        } else if events_left > 0 && line.text.starts_with('"') {
            events_left -= 1;
        } else if count_of(line.text, "aggregates").is_none()
            && !line.text.starts_with("# eventname")
        {
            if line.is_blank() {
                continue;
            } else if lines.another_report_starts()? {
                break;
            }
            lines.mark_other_output()?;
            continue;
        }
        lines.mark_data()?;
        lines.allow_missing_line_end();
    }
    damaged_if(events_left > 0, "the file ends within its user events")
}
