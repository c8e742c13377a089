//! `perf report --stdio`: one section per event or group of events, gathered into one table.

use super::report_section::{Field, Section};
use super::{losses, names};
use crate::input::error::InputError;
use crate::profile::kind::ReportKind;
use crate::profile::report::{Report, second_report};
use crate::readers::lines::{self, Lines};
use crate::readers::table_builder::TableBuilder;
use crate::readers::text::{TextFormat, another_report_starts};

pub const FORMAT: TextFormat = TextFormat { starts, distinctive: true, read };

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

fn read(lines: &mut Lines<'_>, report: &mut Report) -> Result<(), InputError> {
    let mut builder: Option<TableBuilder> = None;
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
                .zip(builder.as_mut())
                .map_or(Ok(()), |(done, builder)| done.finish(builder))?;
        } else if let Some(comment) = line.text.strip_prefix('#') {
            report.warnings.extend(losses::stated_in(comment, Some(line.number)));
            match &mut section {
                Some(section) => section.comment(comment)?,
                None => tag(comment, report),
            }
            if let Some(section) =
                section.as_ref().filter(|section| builder.is_none() && !section.fields.is_empty())
            {
                builder = Some(TableBuilder::new(
                    ReportKind::PERF_REPORT,
                    section.fields.contains(&Field::Symbol),
                    &section.key_kinds(),
                ));
            }
        } else if let Some(warning) = losses::stated_in(line.text, Some(line.number)) {
            report.warnings.push(warning);
        } else if !line.is_blank() && !losses::is_advice(line.text) {
            let outcome = match section.as_mut().zip(builder.as_mut()) {
                Some((section, builder)) => section.row(&line, builder, &mut report.symbols),
                None => Err(InputError::damaged("a row comes before the column headings")),
            };
            if outcome.is_err() && another_report_starts(lines)? {
                break;
            }
            outcome?;
        }
    }
    let mut builder =
        builder.unwrap_or_else(|| TableBuilder::new(ReportKind::PERF_REPORT, true, &[]));
    section.map_or(Ok(()), |section| section.finish(&mut builder))?;
    names::clocks_to_seconds(&mut builder);
    report.add(builder.finish()?)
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
    report.tags.insert(tag.to_owned(), value.trim().to_owned());
}
