//! The names and units of metrics.

use regex::regex;

pub const CPU_TIME: &str = "CPU Time";
/// What a script used besides the ranks that it launched.
pub const CPU_TIME_OUTSIDE_RANKS: &str = "CPU Time Outside Ranks";
pub const ELAPSED_TIME: &str = "Elapsed Time";
/// The seconds on the clock that threads spent in a function, whether they ran or waited.
pub const WALL_TIME: &str = "Wall Time";
/// Old Caliper files do not say whether they have seconds or microseconds.
pub const WALL_TIME_WITHOUT_UNIT: &str = "Wall Time in an Unknown Unit";
/// py-spy's raw stacks do not say how often it sampled.
pub const WALL_SAMPLES: &str = "Wall Samples";
/// The metrics whose shares are those of wall time, best first.
pub const WALL_METRICS: [&str; 3] = [WALL_TIME, WALL_TIME_WITHOUT_UNIT, WALL_SAMPLES];
/// By how much the inclusive wall time of functions with one name may be too high, since they may
/// call each other.
pub const INCLUSIVE_OVERLAP: &str = "Inclusive Overlap";
/// Of a thread.
pub const OUTSIDE_BARRIERS: &str = "Wall Time outside Barriers";
/// Of a run whose ranks are all in one file.
pub const RANK_COUNT: &str = "Rank Count";
/// In bytes.
pub const PEAK_MEMORY: &str = "Peak Memory";
/// That of a script's own steps and of the ranks that it launched.
pub const PEAK_MEMORY_OF_SCRIPT: &str = "Peak Memory of Script";
/// The seconds that a run's threads were ready and had no core.
pub const QUEUED_TIME: &str = "Queued Time";
/// The seconds that this added to the elapsed time.
pub const QUEUE_DELAY: &str = "Queue Delay";
/// The seconds in which none of a run's threads could run.
pub const BLOCKED_TIME: &str = "Blocked Time";
/// The seconds that threads were blocked in a function.
pub const WAIT_TIME: &str = "Wait Time";
pub const LOST_SAMPLES: &str = "Lost Samples";
/// The samples whose callers do not reach the start of their thread.
pub const BROKEN_STACKS: &str = "Broken Stacks";
pub const USER_TIME: &str = "User Time";
pub const SYSTEM_TIME: &str = "System Time";
pub const CLOCKTICKS: &str = "Clockticks";
pub const INSTRUCTIONS: &str = "Instructions Retired";
pub const CPI_RATE: &str = "CPI Rate";
pub const CALLS: &str = "Calls";
pub const GPU_TIME: &str = "GPU Time";
/// The breakdown whose items are GPU kernels.
pub const GPU_TASK: &str = "gpu-task";
/// The breakdown whose items are `FILE:LINE`.
pub const SOURCE_LINE: &str = "source-line";
/// The breakdown by process or rank.
pub const PROCESS: &str = "process";
/// The breakdown by both.
pub const PROCESS_AND_FUNCTION: &str = "process+function";
pub const THREAD: &str = "thread";
/// The key of `ReportKind::INLINED_LINES` that has the checksum of each line's file, or nothing.
pub const SOURCE_CHECKSUM: &str = "source-checksum";
pub const SAMPLES: &str = "Samples";
/// Samples or periods; folded stacks do not say which.
pub const WEIGHT: &str = "Weight";
/// The six categories of pipeline slots, and then the levels of memory.
pub const TOP_DOWN_METRICS: [&str; 13] = [
    "Retiring",
    "Front-End Bound",
    "Bad Speculation",
    "Back-End Bound",
    "Memory Bound",
    "Core Bound",
    "L1 Bound",
    "L2 Bound",
    "L3 Bound",
    "DRAM Bound",
    "Store Bound",
    "Persistent Memory Bound",
    "Cache Bound",
];

/// The unit decides how rows and parts combine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    Seconds,
    Count,
    /// From 0 to 100. Combines as a weighted mean.
    Percent,
    /// A rate, latency or frequency. Combines as a weighted mean.
    Ratio,
    /// Wall-clock seconds. Combines as the maximum.
    Elapsed,
}

impl Unit {
    pub fn adds(self) -> bool {
        matches!(self, Self::Seconds | Self::Count)
    }
}

/// In lower case and with spaces, so that `CPU_time` is `cpu time`.
pub fn normalised(name: &str) -> String {
    name.to_lowercase().replace(['_', '-'], " ")
}

/// The words of `solve_time`, `SolveTime` or `MPITime2`, in lower case.
fn words(name: &str) -> Vec<String> {
    let word_start = regex!("([a-z])([A-Z])|([A-Z])([A-Z][a-z]{2})");
    let spaced = word_start.replace_all(name, "${1}${3} ${2}${4}").to_lowercase();
    let words = spaced.split(|letter: char| !letter.is_alphabetic());
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// Whether a name that a user chose suggests a percentage or a rate.
pub fn is_named_like_a_ratio(name: &str) -> bool {
    let ratio = regex!(
        "^(cpi|ipc|rate|ratio|percent|pct|fraction|share|per|avg|average|mean|efficiency|speedup)$"
    );
    name.contains(['%', '/']) || words(name).iter().any(|word| ratio.is_match(word))
}

/// Whether a name that a user chose suggests a time.
pub fn is_named_like_a_time(name: &str) -> bool {
    let time = regex!(
        "(?x) ^( wall | wallclock | elapsed | duration | (milli|micro|nano)?seconds | (wall|cpu)secs?
            | ( run | wall | wallclock | clock | real | elapsed | total | cpu | gpu | user | sys | system
              | [us] | kernel | exec | execution | solve | solver | solving | search | parse | comp | compute
              | compile | build | load | init | setup | wait | idle | io | comm | mpi | gc )?time )$"
    );
    let (unit, count) = (regex!("^[munµ]?s(ecs?)?$"), regex!("^(counts?|steps|calls|cells)$"));
    match &words(name)[..] {
        [only] if only == "t" || only.contains("sec") && unit.is_match(only) => true,
        [_, .., last] if unit.is_match(last) => true,
        // As `time_steps` is.
        [.., last] if count.is_match(last) => false,
        words => words.iter().any(|word| time.is_match(word)),
    }
}

/// The hybrid core type that a VTune metric is about, such as `Efficient-core (E-core)`.
pub fn core_type(metric: &str) -> Option<&str> {
    metric.split(':').find(|component| component.ends_with("-core)"))
}

/// The last level of a name such as `Memory Bound:L1 Bound`.
pub fn leaf(metric: &str) -> &str {
    metric.rsplit(':').next().unwrap_or(metric)
}

/// Whether a metric or a tag with this name is a run's elapsed time.
pub fn names_elapsed_time(name: &str) -> bool {
    ["elapsed", "elapsed time"].contains(&&*normalised(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_name_a_time_or_a_ratio() {
        let times =
            "solve_time,SolveTime,MPITime,CPUTIME,runtime,walltime,wall_s,time2,solve (ms),secs,t";
        for name in times.split(',') {
            assert!(is_named_like_a_time(name), "{name}");
        }
        let others = "timesteps,time_steps,wallet,lifetime_count,times,timeouts,numCPUs,s,";
        for name in others.split(',') {
            assert!(!is_named_like_a_time(name), "{name}");
        }
        assert!(is_named_like_a_ratio("HitRate") && !is_named_like_a_ratio("iterates"));
    }
}
