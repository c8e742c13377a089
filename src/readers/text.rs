//! Finds the reports in a text, which may be a job log with other output around them.

use std::io::Read;

use super::lines::Lines;
use super::{Content, READERS, Reader, sign};
use crate::input::error::InputError;
use crate::input::limits::REPORT_BYTES;
use crate::profile::report::Report;

/// One layout of text that a profiler prints.
pub struct TextFormat {
    /// Whether a report in this format starts where `text` does.
    pub starts: fn(text: &str) -> bool,
    /// Its first line is distinctive enough to be recognised in the middle of a job log.
    pub distinctive: bool,
    /// Reads the report, and stops before whatever follows it.
    pub read: fn(&mut Lines<'_>, &mut Report) -> Result<(), InputError>,
}

/// How much other text may come before a distinctive report, and how many lines before any other.
const SEARCHED_BYTES: usize = 8 << 20;
const SEARCHED_LINES: usize = 20;

fn formats() -> impl Iterator<Item = (&'static dyn Reader, &'static TextFormat)> {
    READERS.iter().flat_map(|&reader| reader.text_formats().iter().map(move |own| (reader, own)))
}

/// `size` is that of the file, if there is one.
pub fn read(input: impl Read, size: u64) -> Result<Content, InputError> {
    let mut report = Report::default();
    Ok(match read_into(&mut report, input, size)? {
        Content::Report(()) => Content::Report(report),
        Content::Empty => Content::Empty,
        Content::Other => Content::Other,
    })
}

/// Adds every report in `input` to `report`.
pub fn read_into(
    report: &mut Report,
    input: impl Read,
    size: u64,
) -> Result<Content<()>, InputError> {
    let mut lines = Lines::new(input, size);
    let mut content = Content::Empty;
    loop {
        let has_report = matches!(content, Content::Report(()));
        let (reader, format) = match find_report(&mut lines) {
            Ok(Content::Report(found)) => found,
            Err(error) if has_report || !lines.is_past_a_limit() => return Err(error),
            Ok(Content::Empty) => return Ok(content),
            _ => return Ok(if has_report { content } else { Content::Other }),
        };
        content = Content::Report(());
        REPORT_BYTES.check(size as usize)?;
        (format.read)(&mut lines, report).map_err(|error| error.at(lines.number()))?;
        report.warnings.extend(lines.take_warnings());
        sign(report, reader);
    }
}

/// Moves to the start of the next report.
fn find_report(
    lines: &mut Lines<'_>,
) -> Result<Content<(&'static dyn Reader, &'static TextFormat)>, InputError> {
    let (mut bytes, mut passed, mut content) = (0, 0, Content::Empty);
    while let Some(line) = lines.next()? {
        bytes += line.text.len() + 1;
        if bytes > SEARCHED_BYTES || line.text.contains('\0') {
            return Ok(Content::Other);
        }
        if line.is_blank() {
            continue;
        }
        passed = if line.follows_profiler_message { 0 } else { passed + 1 };
        lines.put_back();
        let text = lines.ahead()?;
        let mut believed = formats().filter(|(_, own)| own.distinctive || passed <= SEARCHED_LINES);
        if let Some(found) = believed.find(|(_, format)| (format.starts)(text)) {
            return Ok(Content::Report(found));
        }
        content = Content::Other;
        lines.next()?;
    }
    Ok(content)
}

/// Whether another report starts on the line just read. If so, that line is left unread.
pub fn another_report_starts(lines: &mut Lines<'_>) -> Result<bool, InputError> {
    lines.put_back();
    let text = lines.ahead()?;
    if formats().any(|(_, format)| format.distinctive && (format.starts)(text)) {
        return Ok(true);
    }
    lines.next()?;
    Ok(false)
}
