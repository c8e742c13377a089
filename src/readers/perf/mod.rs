//! Linux perf: the output of `report`, `script` and `stat`, and raw recordings.

pub mod events;
pub mod losses;
pub mod recording;
mod report;
mod report_columns;
mod report_section;
mod script;
mod script_lines;
mod script_samples;
pub mod source_lines;
mod stat;

use std::path::Path;

use super::reader::{Reader, Recording};
use super::text_format::TextFormat;
use crate::input::error::InputError;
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
            stat::file::FORMAT,
            stat::text::FORMAT,
            stat::records::FORMAT,
            stat::records::LOOSE_FORMAT,
            script::USUAL_FIELDS,
            script::ANY_FIELDS,
        ]
    }

    fn claims_recording(&self, start: &[u8]) -> bool {
        start.starts_with(recording::MAGIC)
    }

    fn claims_folder_of(&self, file: &Path) -> bool {
        recording::is_folder_header(file)
    }

    fn is_folder_data(&self, entry_name: &str) -> bool {
        let number = entry_name.strip_prefix("data").map(|rest| rest.trim_start_matches('.'));
        number.is_some_and(|number| number.bytes().all(|byte| byte.is_ascii_digit()))
    }

    fn has_tool(&self) -> bool {
        recording::program().is_some()
    }

    fn read_recording(&self, input: &Recording<'_>, report: &mut Report) -> Result<(), InputError> {
        recording::read(input, report)
    }

    fn kind_words(&self) -> &'static [&'static str] {
        &["perf", "stat", "script"]
    }

    fn is_backup(&self, file_name: &str) -> bool {
        file_name.ends_with(".data.old")
    }
}
