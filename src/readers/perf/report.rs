//! `perf report --stdio`: one section per event or group of events, gathered into one table.

use std::collections::HashMap;

use super::report_section::{Field, Section};
use super::{events, losses};
use crate::input::error::{EXPORT_AGAIN, InputError, Warning};
use crate::input::limits::COLUMNS;
use crate::profile::kind::ReportKind;
use crate::profile::report::{Report, second_report};
use crate::readers::lines::{self, Lines};
use crate::readers::table_builder::TableBuilder;
use crate::readers::text::{TextFormat, another_report_starts, any_report_starts};

pub const FORMAT: TextFormat = TextFormat {
    is_remnant: |line| line.starts_with("# Event count (approx.)"),
    ..TextFormat::new(starts, read)
};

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

/// The sections so far.
#[derive(Default)]
struct Sections {
    builder: Option<TableBuilder>,
    current: Option<Section>,
    events: Vec<String>,
    /// By column.
    samples: HashMap<String, f64>,
    warnings: Vec<Warning>,
}

fn read(lines: &mut Lines<'_>, report: &mut Report) -> Result<(), InputError> {
    let (mut sections, mut first_loss) = (Sections::default(), None);
    while let Some(line) = lines.next()? {
        if let Some(warning) = losses::stated_in(line.text, Some(line.number)) {
            first_loss.get_or_insert(warning);
        } else if let Some(title) = line.text.strip_prefix(SECTION) {
            sections.start(Section::titled(title)?, line.number)?;
        } else if let Some(comment) = line.text.strip_prefix('#') {
            sections.comment(comment, report)?;
        } else if line.is_blank() {
            sections.current.iter_mut().filter(|_| line.is_whole).for_each(Section::end_paragraph);
        } else if !losses::is_advice(line.text) {
            let outcome = match sections.current.as_mut().zip(sections.builder.as_mut()) {
                Some((section, builder)) => section.row(&line, builder, &mut report.symbols),
                None => Err(InputError::damaged("a row comes before the column headings")),
            };
            let is_row = resembles_a_row(line.text) || !line.is_whole;
            match outcome {
                Ok(true) => lines.mark_data()?,
                Ok(false) => {}
                Err(_) if another_report_starts(lines)? => break,
                Err(error) if is_row => return Err(error),
                Err(_) if sections.current.as_ref().is_some_and(Section::is_ended) => {
                    if any_report_starts(lines)? {
                        break;
                    }
                    lines.mark_foreign()?
                }
                Err(_) => lines.mark_doubtful()?,
            }
        }
    }
    sections.end_section(lines.number())?;
    let Sections { builder, events, samples, warnings, .. } = sections;
    report.warnings.extend(first_loss.into_iter().chain(warnings));
    report.warnings.extend(events.is_empty().then(|| {
        Warning::new(
            Some(lines.number()),
            "the report ends before any samples",
            "it was cut off, or the recording is empty",
            EXPORT_AGAIN,
        )
    }));
    let builder = builder.unwrap_or_else(|| TableBuilder::new(ReportKind::PERF_REPORT, true, &[]));
    events::add(report, builder, &samples)
}

fn resembles_a_row(line: &str) -> bool {
    let first = line.split_whitespace().next().unwrap_or_default();
    line.contains("[.] ")
        || line.contains("[k] ")
        || first.contains('%')
        || line.starts_with(' ') && first.starts_with(char::is_numeric)
}

impl Sections {
    fn start(&mut self, next: Section, line: u64) -> Result<(), InputError> {
        if next.events.iter().any(|event| self.events.contains(event)) {
            return Err(second_report("perf"));
        }
        self.events.extend(next.events.clone());
        COLUMNS.check(self.events.len())?;
        self.end_section(line)?;
        self.current = Some(next);
        Ok(())
    }

    fn comment(&mut self, comment: &str, report: &mut Report) -> Result<(), InputError> {
        let Some(section) = &mut self.current else {
            tag(comment, report);
            return Ok(());
        };
        section.comment(comment)?;
        if !section.fields.is_empty() {
            let by_function = section.fields.contains(&Field::Symbol);
            self.builder.get_or_insert_with(|| {
                TableBuilder::new(ReportKind::PERF_REPORT, by_function, &section.key_kinds())
            });
        }
        Ok(())
    }

    fn end_section(&mut self, line: u64) -> Result<(), InputError> {
        let Some(section) = self.current.take() else { return Ok(()) };
        section.check_headings()?;
        if let Some(builder) = &mut self.builder {
            self.samples.extend(section.samples_by_column());
            self.warnings.extend(section.finish(builder, line)?);
        }
        Ok(())
    }
}

/// Keeps the facts of `--header` that a VTune summary also gives.
fn tag(comment: &str, report: &mut Report) {
    let Some((name, value)) = comment.split_once(" : ") else { return };
    let tag = match name.trim() {
        "hostname" => "host",
        "cpudesc" => "cpu",
        "cmdline" => crate::profile::report::COMMAND_TAG,
        _ => return,
    };
    report.tags.insert(tag.to_owned(), value.trim().to_owned());
}
