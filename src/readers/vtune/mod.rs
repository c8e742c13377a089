//! Intel VTune: its exported reports, and its result directories.

mod callstacks;
mod flat;
mod gprof;
mod header;
mod heading;
mod layout;
mod metric_column;
pub mod progress;
mod quantity;
mod remainders;
pub mod result;
mod rows;
mod summary;
mod table;
mod top_down;

use std::path::Path;

use super::Reader;
use super::extract::Extraction;
use super::text::TextFormat;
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

    /// Reporting on a result rewrites its caches.
    fn is_folder_data(&self, entry_name: &str) -> bool {
        entry_name.strip_prefix("data.").is_some_and(|number| number.parse::<u32>().is_ok())
    }

    fn has_tool(&self) -> bool {
        result::program().is_some()
    }

    fn read_recording(
        &self,
        path: &Path,
        _: &[Extraction],
        report: &mut Report,
    ) -> Result<(), InputError> {
        result::read(path, report)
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
