//! `perf report --stdio`: one section per event or group of events, gathered into one table.

use super::names;
use super::report_section::{Field, Section};
use crate::model::fault::Fault;
use crate::model::report::{Report, second_report};
use crate::model::table::Form;
use crate::readers::draft::Draft;
use crate::readers::lines::{self, Lines};
use crate::readers::{Reader, another_report_starts};

pub const READER: Reader = Reader { starts, distinctive: true, read };

const SECTION: &str = "# Samples: ";

fn starts(text: &str) -> bool {
    let first = lines::first(text);
    // `perf script --header` starts with the same banner, but has no section.
    let comments = || lines::split(text).take_while(|line| line.starts_with('#'));
    first.starts_with("# To display the perf.data header info")
        || first.starts_with("# Total Lost Samples")
        || (first.starts_with("# ========") && comments().any(|line| line.starts_with(SECTION)))
        || (first.starts_with(SECTION) && first.contains(" of event"))
}

fn read(lines: &mut Lines<'_>, report: &mut Report) -> Result<(), Fault> {
    let mut draft: Option<Draft> = None;
    let mut section: Option<Section> = None;
    let mut events_seen = Vec::new();
    while let Some(line) = lines.next()? {
        if let Some(title) = line.text.strip_prefix(SECTION) {
            let next = Section::titled(title)?;
            if next.events.iter().any(|event| events_seen.contains(event)) {
                return Err(second_report("perf"));
            }
            events_seen.extend(next.events.clone());
            section
                .replace(next)
                .zip(draft.as_mut())
                .map_or(Ok(()), |(done, draft)| done.finish(draft))?;
        } else if let Some(comment) = line.text.strip_prefix('#') {
            match &mut section {
                Some(section) => section.comment(comment)?,
                None => tag(comment, report),
            }
            if let Some(section) =
                section.as_ref().filter(|section| draft.is_none() && !section.fields.is_empty())
            {
                draft = Some(Draft::new(
                    Form::PerfReport,
                    section.fields.contains(&Field::Symbol),
                    &section.key_kinds(),
                ));
            }
        } else if !line.is_blank() {
            let outcome = match section.as_mut().zip(draft.as_mut()) {
                Some((section, draft)) => section.row(&line, draft, &mut report.symbols),
                None => Err(Fault::damaged("a row comes before the column headings")),
            };
            if outcome.is_err() && another_report_starts(lines)? {
                break;
            }
            outcome?;
        }
    }
    let mut draft = draft.unwrap_or_else(|| Draft::new(Form::PerfReport, true, &[]));
    section.map_or(Ok(()), |section| section.finish(&mut draft))?;
    names::clocks_to_seconds(&mut draft);
    report.add(draft.finish()?)
}

/// Keeps the facts of `--header` that a VTune summary also gives.
fn tag(comment: &str, report: &mut Report) {
    let Some((name, value)) = comment.split_once(" : ") else { return };
    let tag = match name.trim() {
        "hostname" => "host",
        "cpudesc" => "cpu",
        "cmdline" => "command",
        _ => return,
    };
    report.content.tags.insert(tag.to_owned(), value.trim().to_owned());
}
