//! Intel VTune: its exported reports, and its result directories.

mod callstacks;
mod flat;
mod gprof;
mod header;
mod header_search;
mod heading;
mod layout;
mod metric_column;
mod quantity;
pub mod result;
mod row_checks;
mod rows;
mod summary;
mod table;
mod top_down;
mod totals;
mod units;

use std::path::Path;

use super::reader::{Reader, Recording};
use super::text_format::TextFormat;
use crate::input::error::InputError;
use crate::profile::report::Report;

pub struct VTune;

impl Reader for VTune {
    fn name(&self) -> &'static str {
        "vtune"
    }

    fn version(&self) -> u32 {
        3
    }

    fn export_command(&self) -> Option<&'static str> {
        Some("vtune -report hotspots -format csv")
    }

    fn text_formats(&self) -> &'static [TextFormat] {
        &[summary::CSV, summary::TEXT, table::FUNCTION_TABLE, table::ANY_TABLE]
    }

    fn claims_folder_of(&self, file: &Path) -> bool {
        file.extension().is_some_and(|end| end == "vtune" || end == "amplxe")
    }

    /// The other entries are caches, which VTune rewrites when it makes a report.
    fn is_folder_data(&self, entry_name: &str) -> bool {
        entry_name.strip_prefix("data.").is_some_and(|number| number.parse::<u32>().is_ok())
    }

    fn has_tool(&self) -> bool {
        result::program().is_some()
    }

    fn read_recording(&self, input: &Recording<'_>, report: &mut Report) -> Result<(), InputError> {
        result::read(input, report)
    }

    fn kind_words(&self) -> &'static [&'static str] {
        &[
            "vtune",
            "amplxe",
            "hotspots",
            "hotspot",
            "hw-events",
            "hw_events",
            "hwevents",
            "top-down",
            "top_down",
            "topdown",
            "gprof-cc",
            "gprof_cc",
            "callstacks",
            "summary",
        ]
    }

    /// A result is named by a counter and its analysis, like `r000hs`. Under MPI, the node or the
    /// rank follows after a dot.
    fn part_of_generated_name<'n>(&self, name: &'n str) -> Option<&'n str> {
        let (name, part) = name.split_once('.').unwrap_or((name, ""));
        let (counter, analysis) = name.strip_prefix('r')?.split_at_checked(3)?;
        let is_generated = counter.bytes().all(|byte| byte.is_ascii_digit())
            && (2..=5).contains(&analysis.len())
            && analysis.bytes().all(|byte| byte.is_ascii_lowercase());
        is_generated.then_some(part)
    }
}
