//! Turns a file of any known form into a [`Report`]. The form is recognised by content.

mod call_tree;
mod external;
mod lines;
mod perf;
mod table_builder;
mod vtune;

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use crate::input::error::InputError;
use crate::input::limits::REPORT_BYTES;
use crate::profile::report::Report;
pub use external::{is_vtune_result, vtune_is_installed};
use lines::Lines;

/// One form of report.
struct Reader {
    /// Whether a report of this form starts where `text` does.
    starts: fn(text: &str) -> bool,
    /// Its first line is distinctive enough to be believed in the middle of a job log.
    distinctive: bool,
    /// Reads the report, and stops before whatever follows it.
    read: fn(&mut Lines<'_>, &mut Report) -> Result<(), InputError>,
}

const READERS: &[Reader] = &[
    vtune::summary::CSV,
    vtune::summary::TEXT,
    vtune::FUNCTION_TABLE,
    vtune::ANY_TABLE,
    perf::report::READER,
    perf::stat::TEXT,
    perf::stat::RECORDS,
    perf::script::READER,
    perf::folded::READER,
];

/// How much other text may come before a distinctive report, and how many lines before any other.
const SEARCHED_BYTES: usize = 8 << 20;
const SEARCHED_LINES: usize = 20;

/// The report at `path`, or `None` if it is something else.
pub fn read(path: &Path) -> Result<Option<Report>, InputError> {
    if path.is_dir() {
        return external::read_vtune_result(path).map(Some);
    }
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    let mut input = BufReader::with_capacity(1 << 16, file);
    let start = input.fill_buf()?;
    if start.starts_with(b"PERFILE2") {
        return external::read_perf_data(path).map(Some);
    }
    let input: Box<dyn Read> = match start {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(input)),
        _ => Box::new(input),
    };
    let mut report = Report::default();
    Ok(read_into(&mut report, input, size)?.then_some(report))
}

/// Adds every report in `input` to `report`, and says whether there was one.
fn read_into(report: &mut Report, input: impl Read, known_size: u64) -> Result<bool, InputError> {
    let mut lines = Lines::new(input);
    let mut found = false;
    loop {
        let reader = match find_reader(&mut lines) {
            Ok(Some(reader)) => reader,
            Err(error) if found || !lines.is_past_a_limit() => return Err(error),
            _ => return Ok(found),
        };
        found = true;
        REPORT_BYTES.check(known_size as usize)?;
        (reader.read)(&mut lines, report).map_err(|error| error.at(lines.number()))?;
    }
}

/// Moves to the start of the next report.
fn find_reader(lines: &mut Lines<'_>) -> Result<Option<&'static Reader>, InputError> {
    let (mut bytes, mut passed) = (0, 0);
    while let Some(line) = lines.next()? {
        bytes += line.text.len() + 1;
        if bytes > SEARCHED_BYTES || line.text.contains('\0') {
            break;
        }
        if line.is_blank() {
            continue;
        }
        passed = if line.follows_profiler_message { 0 } else { passed + 1 };
        lines.put_back();
        let text = lines.ahead()?;
        let is_here = |reader: &&Reader| {
            (reader.distinctive || passed <= SEARCHED_LINES) && (reader.starts)(text)
        };
        if let Some(reader) = READERS.iter().find(is_here) {
            return Ok(Some(reader));
        }
        lines.next()?;
    }
    Ok(None)
}

/// Whether another report starts on the line just read. If so, that line is left unread.
fn another_report_starts(lines: &mut Lines<'_>) -> Result<bool, InputError> {
    lines.put_back();
    let text = lines.ahead()?;
    if READERS.iter().any(|reader| reader.distinctive && (reader.starts)(text)) {
        return Ok(true);
    }
    lines.next()?;
    Ok(false)
}
