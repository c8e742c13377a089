//! Recognises perf's messages about lost samples.

use crate::input::error::Warning;

/// The lines that perf prints around such a message.
pub fn is_advice(line: &str) -> bool {
    ["Warning:", "Check IO/CPU overload!"].contains(&line.trim())
}

/// A warning, if `line` says that samples were lost.
pub fn stated_in(line: &str, number: Option<u64>) -> Option<Warning> {
    let line = line.trim_start_matches('#').trim();
    let in_header = line.strip_prefix("Total Lost Samples:").is_some_and(|lost| lost.trim() != "0");
    let in_message = line.starts_with("Processed ") && line.contains(" and lost ");
    let statement = match line.find("PERF_RECORD_LOST") {
        Some(start) => &line[start..],
        None if in_header || in_message => line,
        None => return None,
    };
    Some(Warning::new(
        number,
        format!("perf lost samples, and says `{statement}`"),
        "its buffer filled faster than it was written out, so the busiest phases are undercounted",
        "record again with a lower frequency (-F) or a larger buffer (-m)",
    ))
}
