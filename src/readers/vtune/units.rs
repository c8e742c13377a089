//! Infers the unit of a VTune metric from its name.

use super::spelling::SAMPLE_COUNT;
use crate::profile::event::EventName;
use crate::profile::metric::{self, Unit};

const RATIO_WORDS: &[&str] = &[
    "rate",
    "ratio",
    "average",
    "avg",
    "latency",
    "frequency",
    "utilization",
    "usage",
    "reliability",
    "bound",
    "retiring",
    "speculation",
    "bandwidth",
    "per",
    "cpi",
    "ipc",
    "gflops",
    "efficiency",
    "%",
    "max",
    "min",
    "dram",
    "cache",
];
const COUNT_WORDS: &[&str] = &["count", "clockticks", "loads", "stores", "samples", "calls"];

/// The unit that a name such as `A:B:C` implies. The last level that implies a unit decides.
pub fn unit_of(name: &str) -> Option<Unit> {
    if name.starts_with(SAMPLE_COUNT) {
        return Some(Unit::Count);
    }
    // Every level below a core type is a percentage of the microarchitecture hierarchy.
    if metric::core_type(name).is_some_and(|core| name.starts_with(core)) {
        return Some(Unit::Percent);
    }
    name.rsplit(':').find_map(|level| {
        let level = level.to_lowercase();
        let words: Vec<&str> = level.split([' ', '-']).collect();
        let ends_with_one_of =
            |known: &[&str]| words.last().is_some_and(|last| known.contains(last));
        let mentions = |known: &[&str]| words.iter().any(|word| known.contains(word));
        match level.as_str() {
            "elapsed time" | "paused time" => Some(Unit::Elapsed),
            "instructions retired" => Some(Unit::Count),
            "thread oversubscription" | "openmp potential gain" => Some(Unit::Seconds),
            _ if mentions(&["average", "%"]) => Some(Unit::Ratio),
            _ if ends_with_one_of(COUNT_WORDS) => Some(Unit::Count),
            _ if mentions(&["time"]) => Some(Unit::Seconds),
            _ => mentions(RATIO_WORDS).then_some(Unit::Ratio),
        }
    })
}

/// A guess at the unit of an unknown metric. The guess must not depend on the values, or the same
/// column could be summed in one file and averaged in another.
pub fn presumed_unit(name: &str) -> Unit {
    const COUNTED: [&str; 10] = [
        "size",
        "consumption",
        "bytes",
        "transferred",
        "executed",
        "retired",
        "miss",
        "hit",
        "flop",
        "weight",
    ];
    let lower = name.to_lowercase();
    let last_word = lower.rsplit([' ', '-', ':', '_']).next().unwrap_or(&lower);
    let is_event = EventName::parse(name).role().is_some()
        || name.contains(['_', '.'])
            && !name.contains(|letter: char| letter.is_lowercase() || letter == ' ');
    let is_plural =
        last_word.ends_with('s') && !["threads", "cores", "cpus", "ranks"].contains(&last_word);
    let is_count = is_event
        || (is_plural || COUNTED.contains(&last_word)) && !metric::is_named_like_a_ratio(name);
    if is_count { Unit::Count } else { Unit::Ratio }
}
