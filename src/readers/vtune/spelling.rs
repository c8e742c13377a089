//! Restores VTune's spelling of headings that a script has rewritten, such as `back_end_bound`.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::profile::metric::{self, TOP_DOWN_METRICS, normalised};

pub const EVENT_COUNT: &str = "Hardware Event Count";
pub const UNCORE_EVENT_COUNT: &str = "Uncore Event Count";
pub const SAMPLE_COUNT: &str = "Hardware Event Sample Count";
pub const SELF: &str = "Self";
pub const TOTAL: &str = "Total";

/// The levels of the usual metrics, besides `TOP_DOWN_METRICS`. Any other level keeps the spelling of its file.
const LEVELS: &[&str] = &[
    EVENT_COUNT,
    UNCORE_EVENT_COUNT,
    SAMPLE_COUNT,
    SELF,
    TOTAL,
    "Children",
    metric::CPU_TIME,
    metric::CLOCKTICKS,
    metric::CPI_RATE,
    metric::ELAPSED_TIME,
    metric::INSTRUCTIONS,
    metric::WAIT_TIME,
    "Effective Time",
    "Spin Time",
    "Overhead Time",
    "Wait Count",
    "Average CPU Frequency",
    "Performance-core (P-core)",
    "Efficient-core (E-core)",
    "Front-End Latency",
    "Front-End Bandwidth",
    "Branch Mispredict",
    "Machine Clears",
    "Loads",
    "Stores",
    "LLC Miss Count",
    "Average Latency",
];

/// The levels of a heading such as `Back-End Bound:Memory Bound`. There is at least one.
pub fn levels(heading: &str) -> Vec<String> {
    static BY_NORMALISED_NAME: LazyLock<HashMap<String, &str>> = LazyLock::new(|| {
        LEVELS.iter().chain(&TOP_DOWN_METRICS).map(|level| (normalised(level), *level)).collect()
    });
    let mut levels: Vec<String> = Vec::new();
    for level in heading.split(':').map(str::trim) {
        let known = BY_NORMALISED_NAME.get(&normalised(level)).copied();
        let titles = [EVENT_COUNT, UNCORE_EVENT_COUNT, SAMPLE_COUNT];
        let follows_title = levels.last().is_some_and(|last| titles.contains(&last.as_str()));
        levels.push(match known {
            Some(known) if !follows_title || [SELF, TOTAL].contains(&known) => known.to_owned(),
            _ if follows_title && is_lowered_event(level) => level.to_ascii_uppercase(),
            _ => level.to_owned(),
        });
    }
    levels
}

/// The processor's events have a dot and capitals, as in `INST_RETIRED.ANY`. Linux's own events, such as
/// `cpu-clock`, have neither.
fn is_lowered_event(event: &str) -> bool {
    event.contains('.') && !event.contains(char::is_uppercase)
}
