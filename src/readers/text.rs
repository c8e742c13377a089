//! Finds the reports in a text, which may be a job log with other output around them.

use std::io::Read;

use super::content::Content;
use super::extract::Extraction;
use super::lines::{Buffer, KnownFormats, Lines, labelled_report};
use super::logs;
use super::reader::Reader;
use super::registry::READERS;
use super::text_format::{LineBefore, TextFormat};
use crate::input::error::{EXPORT_AGAIN, InputError, Result, Warning, damaged_text};
use crate::input::limits::{LEADING_BYTES, REPORT_BYTES};
use crate::profile::kind::ReportKind;
use crate::profile::report::{Report, STATUS_TAG};
use crate::wording::{count, excerpt};

/// How many lines of other text may come before a report that is not distinctive.
const SEARCHED_LINES: usize = 20;

type ReaderAndFormat = (&'static Reader, &'static TextFormat);

fn formats() -> impl Iterator<Item = ReaderAndFormat> {
    READERS.iter().flat_map(|reader| std::iter::repeat(reader).zip(reader.text_formats))
}

/// The first format in which a report starts at the start of `text`.
fn format_at(text: &str, only_distinctive: bool) -> Option<ReaderAndFormat> {
    formats()
        .find(|(_, format)| (format.is_distinctive || !only_distinctive) && (format.starts)(text))
}

const KNOWN_FORMATS: KnownFormats = KnownFormats {
    report_starts: |text, only_distinctive| format_at(text, only_distinctive).is_some(),
    read_enclosed,
};

/// `size` is the size of the file, or 0 if it is unknown.
pub fn read(input: impl Read, size: u64, extractions: &[Extraction]) -> Result<Content> {
    let mut report = Report::default();
    Ok(match read_into(&mut report, input, size, extractions)? {
        Content::Report(()) => with_members(report),
        Content::KilledJob(()) => Content::KilledJob(report),
        other => other.map(|()| Report::default()),
    })
}

/// Chooses between the report and its members. A single part gets all of the file's tables.
fn with_members(mut report: Report) -> Content {
    let mut members = std::mem::take(&mut report.members);
    match &mut members[..] {
        [] if report.tables.is_empty() && report.warnings.is_empty() => return Content::Other,
        [] => return Content::Report(report),
        [(place, _)] if place.part.is_some() => {
            return Content::Members(vec![(place.clone(), report)]);
        }
        _ if report
            .tables
            .iter()
            .any(|table| ![ReportKind::EXTRACTED, ReportKind::ANSWER].contains(&table.kind)) =>
        {
            report.warn(
                format!("passed over a list of {}", count(members.len(), "run")),
                "the same file has a report of one run",
                "write the list to a file of its own",
            );
            return Content::Report(report);
        }
        [(_, first), ..] => first.warnings.append(&mut report.warnings),
    }
    members.iter_mut().for_each(|(_, member)| member.readers.clone_from(&report.readers));
    Content::Members(members)
}

pub fn first_reader(input: impl Read) -> Option<&'static Reader> {
    let (reader, _) = Search::default().next_report(&mut Lines::of_one_report(input)).ok()??;
    Some(reader)
}

fn read_enclosed(lines: &mut Lines<'_>, report: &mut Report) -> Result<()> {
    let only_distinctive = lines.number() > SEARCHED_LINES as u64;
    lines.put_back();
    let Some((reader, format)) = format_at(lines.peek()?, only_distinctive) else {
        return lines.skip(1);
    };
    lines.enclose(report, format.read)?;
    reader.add_version_to(report);
    Ok(())
}

/// Adds every report in `input` to `report`, and returns whether there were any.
pub fn read_reports(input: &mut dyn Read, report: &mut Report) -> Result<bool> {
    Ok(matches!(read_into(report, input, 0, &[])?, Content::Report(())))
}

/// Adds every report in `input` to `report`.
pub fn read_into(
    report: &mut Report,
    input: impl Read,
    size: u64,
    extractions: &[Extraction],
) -> Result<Content<()>> {
    let mut lines = Lines::new(Buffer::new(input, size, extractions), KNOWN_FORMATS);
    let mut search = Search::default();
    while let Some((reader, format)) = search.next_report(&mut lines)? {
        REPORT_BYTES.check(size as usize)?;
        report.warnings.extend(search.check_line_before(format)?);
        (format.read)(&mut lines, report).map_err(|error| error.at(lines.number()))?;
        lines.finish_report(report)?;
        reader.add_version_to(report);
    }
    let (ending, is_killed) = (lines.ending(), lines.tell_of_a_kill());
    if !extractions.is_empty() && !search.is_binary {
        lines.buffer.skip_rest()?;
        search.has_report |= lines.buffer.extractor.finish(report)?;
    }
    Ok(match search {
        Search { has_report: true, fragment, .. } => {
            report.warnings.extend(fragment);
            if !report.tags.contains_key(STATUS_TAG) {
                report.tags.extend(ending.into_iter().flatten());
            }
            Content::Report(())
        }
        Search { is_binary: false, fragment, .. } if is_killed => {
            logs::Outcome::default().add_to(ReportKind::KILLED_JOB, report)?;
            logs::READER.add_version_to(report);
            report.tags.extend(ending.into_iter().flatten());
            report.warnings.extend(fragment);
            Content::KilledJob(())
        }
        Search { limit: Some(error), .. } => Content::PastALimit(error),
        Search { has_text: true, .. } => Content::Other,
        _ if ending.is_some() => Content::Other,
        _ => Content::Empty,
    })
}

/// The search for reports, and what it has seen outside them.
#[derive(Default)]
struct Search {
    has_report: bool,
    has_text: bool,
    is_binary: bool,
    /// The last non-blank line and its number, unless a report or a profiler's message follows it.
    line_before: Option<(u64, String)>,
    fragment: Option<Warning>,
    /// An exceeded limit. It becomes an error only if the file turns out to hold a report.
    limit: Option<InputError>,
}

impl Search {
    /// Moves to the start of the next report.
    fn next_report(&mut self, lines: &mut Lines<'_>) -> Result<Option<ReaderAndFormat>> {
        let mut lines_searched = 0;
        loop {
            let is_profiler_output = self.has_report || lines.is_job_log;
            if !self.has_report
                && let Err(error) = LEADING_BYTES.check(lines.buffer.bytes_consumed())
            {
                self.limit.get_or_insert(error.at(lines.number()));
                return self.limit.clone().filter(|_| is_profiler_output).map_or(Ok(None), Err);
            }
            let line = match lines.next() {
                Ok(Some(line)) => line,
                Ok(None) => return Ok(None),
                Err(error) => {
                    if self.has_report || lines.is_job_log || !lines.buffer.skip_long_line() {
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
            if line.text.contains('\0') && !is_profiler_output && line.number <= 1 {
                self.is_binary = true;
                return Ok(None);
            }
            if line.follows_profiler_message {
                (lines_searched, self.line_before) = (0, None);
            }
            lines_searched += 1;
            lines.put_back();
            let (text, only_distinctive) = (lines.peek()?, lines_searched > SEARCHED_LINES);
            let report_starts = |text: &str| format_at(text, only_distinctive).is_some();
            if let Some(error) = labelled_report(text, report_starts) {
                return Err(error.at(lines.number() + 1));
            }
            if let Some(found) = format_at(text, only_distinctive) {
                self.has_report = true;
                return self.limit.take().map_or(Ok(Some(found)), Err);
            }
            if let Some(line) = lines.next()? {
                self.note_skipped_line(line.number, line.text);
            }
        }
    }

    fn note_skipped_line(&mut self, number: u64, text: &str) {
        if self.fragment.is_none() && formats().any(|(_, format)| (format.is_fragment)(text)) {
            let shown = excerpt(text.trim());
            self.fragment = Some(Warning::new(
                Some(number),
                format!("passed over {shown}, which is part of a report whose start is missing"),
                "the report's first lines were cut off, edited or mixed with other output",
                EXPORT_AGAIN,
            ));
        }
        self.line_before = Some((number, text.to_owned()));
    }

    fn check_line_before(&mut self, format: &TextFormat) -> Result<Option<Warning>> {
        let Some((number, text)) = self.line_before.take() else { return Ok(None) };
        let shown = excerpt(text.trim());
        match (format.classify_line_before)(&text) {
            LineBefore::OtherOutput => Ok(None),
            LineBefore::PossibleRow => Ok(Some(Warning::new(
                Some(number),
                format!("passed over {shown} before the first row"),
                "the format has no header, so this may be other output or a damaged row",
                format!("delete the line if it is no row; otherwise {EXPORT_AGAIN}"),
            ))),
            LineBefore::DamagedRow => {
                Err(damaged_text(text.trim(), "looks like the rows below it, but cannot be read")
                    .at(number))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn each_fixture_is_claimed_by_its_own_reader_and_no_other() {
        let forms = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/forms"));
        let files =
            forms.min_depth(2).into_iter().map(|file| file.unwrap().into_path()).collect_vec();
        assert!(files.len() > 40);
        for path in files {
            let (file, mut bytes) = (std::fs::read(&path).unwrap(), Vec::new());
            crate::readers::unzip::unzipped(&file[..]).unwrap().read_to_end(&mut bytes).unwrap();
            let mut lines = Lines::of_one_report(&bytes[..]);
            let has_text = Search::default().next_report(&mut lines).unwrap().is_some();
            let text = if has_text { lines.peek().unwrap() } else { "" };
            let claims = |reader: &&Reader| {
                reader.text_formats.iter().any(|format| (format.starts)(text))
                    || (reader.claims_binary)(&bytes)
                    || (reader.claims_recording)(&bytes)
            };
            let expected = match path.extension().and_then(|extension| extension.to_str()) {
                Some("folded") => "folded",
                _ if path.ends_with("hyperfine.json") => "hyperfine",
                _ => path.parent().unwrap().file_name().unwrap().to_str().unwrap(),
            };
            let names = READERS.iter().filter(claims).map(|reader| reader.name).collect_vec();
            assert_eq!(names, [expected], "{}", path.display());
        }
    }
}
