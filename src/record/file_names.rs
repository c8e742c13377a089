//! The names of the files that `record` and its profilers write for a run.

use crate::readers::recorded::{
    CALLGRIND_DUMP, CALLGRIND_LOG, OF_EVERY_RUN, PERF_LINES, PERF_RECORDING, PERF_REPORT,
    PY_SPY_RECORDING, VTUNE_PREFIX, ranks, stacks,
};
use crate::readers::sampled;

/// The messages of the profiler's most recent command.
pub const PROFILER_LOG: &str = ".log";
/// The input and the output of a watcher that a profiler starts.
pub const WATCHER_TASK: &str = ".task";
pub const WATCHER_OUTCOME: &str = ".outcome";
/// The copy of a source file, until it is whole.
pub const SOURCE_DRAFT: &str = ".source";
/// The folder through which the ranks of a run talk.
pub const BOARD: &str = ".board";
/// A run has these only while it is being made.
pub const TEMPORARY: [&str; 5] = [PROFILER_LOG, WATCHER_TASK, WATCHER_OUTCOME, SOURCE_DRAFT, BOARD];
/// The raw recordings, which a run keeps only with `--keep-raw` or after a failure.
pub const RAW: [&str; 2] = [PERF_RECORDING, VTUNE_PREFIX];
pub const VTUNE_REPORTS: [&str; 4] = ["summary", "hotspots", "hw-events", "top-down"];

pub fn vtune_report(kind: &str) -> String {
    format!("{VTUNE_PREFIX}-{kind}.csv")
}

pub fn py_spy_recording(number: usize) -> String {
    format!("{PY_SPY_RECORDING}{number}.json")
}

/// The name that VTune gives its result in an MPI rank, until `record` renames it.
pub fn is_vtune_result_of_rank(name: &str) -> bool {
    name.strip_prefix(VTUNE_PREFIX).is_some_and(|suffix| suffix.starts_with('.'))
}

/// The profilers that write a file or folder of this name.
fn profilers_of(name: &str) -> &'static [&'static str] {
    let are_numbers = |text: &str| text.split('.').all(|number| number.parse::<u64>().is_ok());
    let is_numbered = |prefix: &str| name.strip_prefix(prefix).is_some_and(are_numbers);
    match name {
        sampled::file::NAME => &["sampler", "perf"],
        PERF_REPORT | PERF_LINES | PERF_RECORDING | stacks::NAME => &["perf"],
        VTUNE_PREFIX => &["vtune"],
        _ if VTUNE_REPORTS.iter().any(|kind| vtune_report(kind) == name) => &["vtune"],
        _ if is_numbered(CALLGRIND_DUMP) || is_numbered(CALLGRIND_LOG) => &["callgrind"],
        _ if name.starts_with(PY_SPY_RECORDING) && name.ends_with(".json") => &["py-spy"],
        _ => &[],
    }
}

pub fn is_of_run(profiler: &str, name: &str) -> bool {
    OF_EVERY_RUN.contains(&name) || profilers_of(name).contains(&profiler)
}

pub fn is_of_unfinished_run(name: &str) -> bool {
    OF_EVERY_RUN.contains(&name)
        || TEMPORARY.contains(&name)
        || name == ranks::FOLDER
        || is_vtune_result_of_rank(name)
        || !profilers_of(name).is_empty()
}
