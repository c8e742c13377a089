//! Finds the reports in a text, which may be a job log with other output around them.

use std::io::Read;

use super::extract::{Extraction, Extractor};
use super::lines::Lines;
use super::{Content, READERS, Reader, sign};
use crate::input::error::{EXPORT_AGAIN, InputError, Warning};
use crate::input::limits::{LEADING_BYTES, REPORT_BYTES};
use crate::profile::kind::ReportKind;
use crate::profile::report::Report;
use crate::wording::{count, excerpt};

/// One layout of text that a profiler prints.
pub struct TextFormat {
    /// Whether a report in this format starts where `text` does.
    pub starts: fn(text: &str) -> bool,
    /// Its first line is distinctive enough to be recognised in the middle of a job log.
    pub distinctive: bool,
    /// Reads the report, and stops before whatever follows it.
    pub read: fn(&mut Lines<'_>, &mut Report) -> Result<(), InputError>,
    /// Without a header, a damaged first row looks like text before the report. This tells which it is.
    pub judge_line_before: fn(line: &str) -> LineBefore,
    /// Whether a line outside any report can only be from one, whose start is then damaged.
    pub is_remnant: fn(line: &str) -> bool,
}

#[derive(PartialEq)]
pub enum LineBefore {
    OtherOutput,
    Doubtful,
    DamagedRow,
}

impl TextFormat {
    /// A format that is known by its header, anywhere in a job log.
    pub const fn new(
        starts: fn(&str) -> bool,
        read: fn(&mut Lines<'_>, &mut Report) -> Result<(), InputError>,
    ) -> Self {
        let judge_line_before = |_: &str| LineBefore::OtherOutput;
        Self { starts, distinctive: true, read, judge_line_before, is_remnant: |_| false }
    }
}

/// How many lines of other text may come before a report that is not distinctive.
const SEARCHED_LINES: usize = 20;

type Found = (&'static dyn Reader, &'static TextFormat);

fn formats() -> impl Iterator<Item = Found> {
    READERS.iter().flat_map(|&reader| reader.text_formats().iter().map(move |own| (reader, own)))
}

/// `size` is that of the file, if there is one.
pub fn read(
    input: impl Read,
    size: u64,
    extractions: &[Extraction],
) -> Result<Content, InputError> {
    let mut report = Report::default();
    Ok(match read_into(&mut report, input, size, extractions)? {
        Content::Report(()) => with_members(report),
        other => other.map(|()| Report::default()),
    })
}

/// Another report in the file belongs to the run of its path, and so to the file's only part.
fn with_members(mut report: Report) -> Content {
    let mut members = std::mem::take(&mut report.members);
    match &mut members[..] {
        [] if report.tables.is_empty() && report.warnings.is_empty() => return Content::Other,
        [] => return Content::Report(report),
        [(place, _)] if place.part.is_some() => {
            return Content::Members(vec![(place.clone(), report)]);
        }
        _ if report.tables.iter().any(|table| table.kind != ReportKind::EXTRACTED) => {
            report.warnings.push(Warning::new(
                None,
                format!("passed over a list of {}", count(members.len(), "run")),
                "the same file has a report of one run",
                "write the list to a file of its own",
            ));
            return Content::Report(report);
        }
        [(_, first), ..] => first.warnings.append(&mut report.warnings),
    }
    members.iter_mut().for_each(|(_, own)| own.readers.clone_from(&report.readers));
    Content::Members(members)
}

pub fn first_reader(input: impl Read) -> Option<&'static dyn Reader> {
    let found = Search::default().next_report(&mut Lines::new(input, 0, Extractor::new(&[])));
    Some(found.ok()??.0)
}

/// For a log that encloses a program's output: reads the report that starts on the line just read, if any.
pub fn read_enclosed(lines: &mut Lines<'_>, report: &mut Report) -> Result<(), InputError> {
    let is_early = lines.number() <= SEARCHED_LINES as u64;
    lines.put_back();
    let text = lines.ahead()?;
    let Some((reader, format)) =
        formats().find(|(_, own)| (own.distinctive || is_early) && (own.starts)(text))
    else {
        return lines.next().map(drop);
    };
    let outer = lines.enter_enclosed()?;
    report.warnings.extend(outer);
    (format.read)(lines, report)?;
    report.warnings.extend(lines.leave_enclosed()?);
    sign(report, reader);
    Ok(())
}

/// Adds every report in `input` to `report`.
pub fn read_into(
    report: &mut Report,
    input: impl Read,
    size: u64,
    extractions: &[Extraction],
) -> Result<Content<()>, InputError> {
    let (mut lines, mut search) =
        (Lines::new(input, size, Extractor::new(extractions)), Search::default());
    while let Some((reader, format)) = search.next_report(&mut lines)? {
        REPORT_BYTES.check(size as usize)?;
        report.warnings.extend(search.check_line_before(format)?);
        (format.read)(&mut lines, report).map_err(|error| error.at(lines.number()))?;
        report.warnings.extend(lines.finish_report()?);
        sign(report, reader);
    }
    if !extractions.is_empty() && !search.is_binary {
        lines.pass_rest()?;
        search.has_report |= lines.extractor.finish(report)?;
    }
    Ok(match search {
        Search { has_report: true, remnant, .. } => {
            report.warnings.extend(remnant.into_iter().chain(lines.job_end));
            Content::Report(())
        }
        Search { limit: Some(error), .. } => Content::PastALimit(error),
        Search { has_text: true, .. } => Content::Other,
        _ => Content::Empty,
    })
}

/// What was met outside the reports.
#[derive(Default)]
struct Search {
    has_report: bool,
    has_text: bool,
    is_binary: bool,
    /// The last line that is not blank, unless a report or a profiler's message follows it.
    line_before: Option<(u64, String)>,
    remnant: Option<Warning>,
    /// Most files are no reports, so a limit is an error only in one that turns out to be.
    limit: Option<InputError>,
}

impl Search {
    /// Moves to the start of the next report.
    fn next_report(&mut self, lines: &mut Lines<'_>) -> Result<Option<Found>, InputError> {
        let mut passed = 0;
        loop {
            let is_known = self.has_report || lines.is_job_log();
            if !self.has_report
                && let Err(error) = LEADING_BYTES.check(lines.bytes_passed())
            {
                self.limit.get_or_insert(error.at(lines.number()));
                return self.limit.clone().filter(|_| is_known).map_or(Ok(None), Err);
            }
            let line = match lines.next() {
                Ok(Some(line)) => line,
                Ok(None) => return Ok(None),
                Err(error) => {
                    if is_known || lines.is_job_log() || !lines.pass_long_line() {
                        return Err(error);
                    }
                    self.limit.get_or_insert(error);
                    continue;
                }
            };
            if line.is_blank() {
                continue;
            }
            self.has_text = true;
            // A killed job can leave NULs in its log, but a binary file starts with them.
            if line.text.contains('\0') && !is_known && line.number <= 1 {
                self.is_binary = true;
                return Ok(None);
            }
            if line.follows_profiler_message {
                (passed, self.line_before) = (0, None);
            }
            passed += 1;
            lines.put_back();
            let text = lines.ahead()?;
            let mut believed =
                formats().filter(|(_, own)| own.distinctive || passed <= SEARCHED_LINES);
            if let Some(found) = believed.find(|(_, format)| (format.starts)(text)) {
                self.has_report = true;
                return self.limit.take().map_or(Ok(Some(found)), Err);
            }
            if let Some(line) = lines.next()? {
                self.pass(line.number, line.text);
            }
        }
    }

    fn pass(&mut self, number: u64, text: &str) {
        if self.remnant.is_none() && formats().any(|(_, format)| (format.is_remnant)(text)) {
            self.remnant = Some(Warning::new(
                Some(number),
                format!(
                    "passed over {}, which is part of a report whose start is missing",
                    excerpt(text.trim())
                ),
                "the report's first lines were cut off, edited or mixed with other output",
                EXPORT_AGAIN,
            ));
        }
        let (line_number, line) = self.line_before.get_or_insert_default();
        *line_number = number;
        text.clone_into(line);
    }

    fn check_line_before(&mut self, format: &TextFormat) -> Result<Option<Warning>, InputError> {
        let Some((number, text)) = self.line_before.take() else { return Ok(None) };
        let shown = excerpt(text.trim());
        match (format.judge_line_before)(&text) {
            LineBefore::OtherOutput => Ok(None),
            LineBefore::Doubtful => Ok(Some(Warning::new(
                Some(number),
                format!("passed over {shown} before the first row"),
                "the format has no header, so this may be other output or a damaged row",
                format!("delete the line if it is no row; otherwise {EXPORT_AGAIN}"),
            ))),
            LineBefore::DamagedRow => Err(InputError::damaged(format!(
                "{shown} looks like the rows below it, but cannot be read"
            ))
            .at(number)),
        }
    }
}

/// Whether another report starts on the line just read. If so, that line is left unread.
pub fn another_report_starts(lines: &mut Lines<'_>) -> Result<bool, InputError> {
    report_starts(lines, |format| format.distinctive)
}

/// The same in any format, for a line that would otherwise be passed over.
pub fn any_report_starts(lines: &mut Lines<'_>) -> Result<bool, InputError> {
    report_starts(lines, |_| true)
}

fn report_starts(
    lines: &mut Lines<'_>,
    is_believed: fn(&TextFormat) -> bool,
) -> Result<bool, InputError> {
    lines.put_back();
    let text = lines.ahead()?;
    if formats().any(|(_, format)| is_believed(format) && (format.starts)(text)) {
        return Ok(true);
    }
    lines.next()?;
    Ok(false)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn each_fixture_is_claimed_by_its_own_reader_and_no_other() {
        let forms = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/forms"));
        let files =
            forms.min_depth(2).into_iter().map(|own| own.unwrap().into_path()).collect_vec();
        assert!(files.len() > 40);
        for path in files {
            let mut bytes = Vec::new();
            let file = std::io::BufReader::new(std::fs::File::open(&path).unwrap());
            super::super::file::unzipped(file).unwrap().read_to_end(&mut bytes).unwrap();
            let mut lines = Lines::new(&bytes[..], 0, Extractor::new(&[]));
            let has_text = Search::default().next_report(&mut lines).unwrap().is_some();
            let text = if has_text { lines.ahead().unwrap() } else { "" };
            let of_text = formats().filter(|(_, own)| (own.starts)(text)).map(|own| own.0);
            let of_bytes = READERS
                .iter()
                .copied()
                .filter(|own| own.claims_binary(&bytes) || own.claims_file(&bytes));
            let expected = match path.extension().and_then(|own| own.to_str()) {
                Some("folded") => "folded",
                _ if path.ends_with("hyperfine.json") => "hyperfine",
                _ => path.parent().unwrap().file_name().unwrap().to_str().unwrap(),
            };
            let names = of_text.chain(of_bytes).map(|own| own.name()).unique().collect_vec();
            assert_eq!(names, [expected], "{}", path.display());
        }
    }
}
