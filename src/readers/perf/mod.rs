//! Linux perf: the output of `report`, `script` and `stat`, and raw recordings.

mod counters;
pub mod events;
pub mod losses;
pub mod names;
pub mod recording;
mod report;
mod report_section;
mod script;
mod script_lines;
pub mod source_lines;
mod stat;
mod stat_file;
mod stat_metrics;
mod stat_records;

use std::path::Path;

use super::Reader;
use super::extract::Extraction;
use super::text::TextFormat;
use crate::input::error::InputError;
use crate::input::number::DecimalMark;
use crate::profile::report::Report;

pub struct Perf;

impl Reader for Perf {
    fn name(&self) -> &'static str {
        "perf"
    }

    fn version(&self) -> u32 {
        3
    }

    fn export_command(&self) -> Option<&'static str> {
        Some("perf report --stdio")
    }

    fn text_formats(&self) -> &'static [TextFormat] {
        &[
            report::FORMAT,
            stat_file::FORMAT,
            stat::FORMAT,
            stat_records::FORMAT,
            stat_records::LOOSE_FORMAT,
            script::USUAL_FIELDS,
            script::ANY_FIELDS,
        ]
    }

    fn claims_file(&self, start: &[u8]) -> bool {
        start.starts_with(recording::MAGIC)
    }

    fn claims_folder_of(&self, file: &Path) -> bool {
        recording::heads_a_folder(file)
    }

    fn is_folder_data(&self, entry_name: &str) -> bool {
        entry_name.strip_prefix("data").is_some_and(|rest| {
            rest.trim_start_matches('.').bytes().all(|own| own.is_ascii_digit())
        })
    }

    fn has_tool(&self) -> bool {
        recording::program().is_some()
    }

    fn read_recording(
        &self,
        path: &Path,
        _: &[Extraction],
        report: &mut Report,
    ) -> Result<(), InputError> {
        recording::read(path, report)
    }

    fn kind_words(&self) -> &'static [&'static str] {
        &["perf", "stat", "script"]
    }

    fn is_backup(&self, file_name: &str) -> bool {
        file_name.ends_with(".data.old")
    }
}

/// A number without thousands separators, so that a comma is a decimal one.
fn plain_number(text: &str) -> Option<f64> {
    DecimalMark::Point.parse(&text.replace(',', ".")).filter(|value| *value >= 0.0)
}
