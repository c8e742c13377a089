//! The names of the files that `record` and its profilers write for a run.

use crate::readers::recorded::{
    CALLGRIND_DUMP, CALLGRIND_LOG, OF_EVERY_RUN, PERF_LINES, PERF_RECORDING, PERF_REPORT,
    VTUNE_PREFIX, stacks,
};

/// The messages of the profiler's most recent command.
pub const PROFILER_LOG: &str = ".log";
/// The input and the output of a watcher that a profiler starts.
pub const WATCHER_TASK: &str = ".task";
pub const WATCHER_OUTCOME: &str = ".outcome";
pub const VTUNE_REPORTS: [&str; 4] = ["summary", "hotspots", "hw-events", "top-down"];

pub fn vtune_report(kind: &str) -> String {
    format!("{VTUNE_PREFIX}-{kind}.csv")
}

/// Whether `profiler` writes a file or folder of this name. `None` stands for any profiler.
pub fn is_of_profiler(profiler: Option<&str>, name: &str) -> bool {
    let is_numbered = |prefix: &&str| {
        let numbers = name.strip_prefix(*prefix);
        numbers
            .is_some_and(|numbers| numbers.split('.').all(|number| number.parse::<u64>().is_ok()))
    };
    let writers = [
        ("perf", [PERF_REPORT, PERF_LINES, PERF_RECORDING, stacks::NAME].contains(&name)),
        (
            "vtune",
            name == VTUNE_PREFIX || VTUNE_REPORTS.iter().any(|kind| vtune_report(kind) == name),
        ),
        ("callgrind", [CALLGRIND_DUMP, CALLGRIND_LOG].iter().any(is_numbered)),
    ];
    writers
        .into_iter()
        .any(|(writer, writes)| writes && profiler.is_none_or(|profiler| profiler == writer))
}

pub fn is_of_run(profiler: &str, name: &str) -> bool {
    OF_EVERY_RUN.contains(&name) || is_of_profiler(Some(profiler), name)
}

pub fn is_of_unfinished_run(name: &str) -> bool {
    OF_EVERY_RUN.contains(&name)
        || [PROFILER_LOG, WATCHER_TASK, WATCHER_OUTCOME].contains(&name)
        || is_of_profiler(None, name)
}

/// Whether it is a raw recording, which a run keeps only with `--keep-raw` or after a failure.
pub fn is_raw(name: &str) -> bool {
    [PERF_RECORDING, VTUNE_PREFIX].contains(&name)
}
