//! Intel VTune: its exported reports, and its result directories.

mod callstacks;
pub mod empty;
mod flat;
mod gprof;
mod header;
mod header_search;
mod heading;
mod layout;
mod metric_column;
mod plain_row;
mod quantity;
pub mod result;
mod row_checks;
mod rows;
mod spelling;
mod summary;
mod table;
mod top_down;
mod totals;
mod units;

use regex::regex;

use super::reader::Reader;

pub const READER: Reader = Reader {
    text_formats: &[
        summary::CSV,
        summary::TEXT,
        table::FUNCTION_TABLE,
        table::ANY_TABLE,
        empty::FORMAT,
    ],
    export_command: Some("vtune -report hotspots -format csv"),
    kind_words: &[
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
    ],
    claims_folder_of: |file| file.extension().is_some_and(|end| end == "vtune" || end == "amplxe"),
    read_recording: result::read,
    has_tool: || result::program().is_some(),
    is_folder_data,
    part_of_generated_name,
    ..Reader::new("vtune", 5)
};

/// The other entries are caches, which VTune rewrites when it makes a report.
fn is_folder_data(entry_name: &str) -> bool {
    entry_name.strip_prefix("data.").is_some_and(|number| number.parse::<u32>().is_ok())
}

/// A result is named by a counter and its analysis, like `r000hs`. Under MPI, the node or the rank
/// follows after a dot.
fn part_of_generated_name(name: &str) -> Option<&str> {
    let start = regex!(r"^r[0-9]{3}[a-z]{2,5}(?:\.|$)").find(name)?;
    Some(&name[start.end()..])
}
