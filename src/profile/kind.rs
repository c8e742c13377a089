//! The kinds of report.

use std::borrow::Cow;
use std::fmt;

/// A kind is its name, which users see and the store keeps. A reader may name a new one.
#[derive(Debug, Default, Clone, PartialEq, Eq, Hash)]
pub struct ReportKind(Cow<'static, str>);

impl ReportKind {
    pub const HOTSPOTS: Self = Self::named("hotspots");
    pub const HW_EVENTS: Self = Self::named("hw-events");
    pub const TOP_DOWN: Self = Self::named("top-down");
    pub const CALLSTACKS: Self = Self::named("callstacks");
    pub const GPROF_CC: Self = Self::named("gprof-cc");
    pub const SUMMARY: Self = Self::named("summary");
    /// VTune's statement that a report has no data. It has no numbers.
    pub const EMPTY: Self = Self::named("empty");
    /// From `record`'s sampler or a `perf.data`.
    pub const SAMPLES: Self = Self::named("samples");
    pub const PERF_SCRIPT: Self = Self::named("perf-script");
    pub const PERF_REPORT: Self = Self::named("perf-report");
    pub const PERF_STAT: Self = Self::named("perf-stat");
    pub const FOLDED: Self = Self::named("folded");
    /// What `record` measured of a run.
    pub const RECORDED_RUN: Self = Self::named("recorded-run");
    /// The same of one of its ranks, and the sign of a rank that left nothing.
    pub const RECORDED_RANK: Self = Self::named("recorded-rank");
    pub const MISSING_RANK: Self = Self::named("missing-rank");
    pub const CALLGRIND: Self = Self::named("callgrind");
    pub const CACHEGRIND: Self = Self::named("cachegrind");
    pub const GPROF: Self = Self::named("gprof");
    pub const UPROF: Self = Self::named("uprof");
    pub const PPROF: Self = Self::named("pprof");
    pub const CALIPER: Self = Self::named("caliper");
    pub const CUBE: Self = Self::named("cube");
    pub const TAU: Self = Self::named("tau");
    pub const CPROFILE: Self = Self::named("cprofile");
    pub const SPEEDSCOPE: Self = Self::named("speedscope");
    /// Folded stacks with Python's files and lines.
    pub const PY_SPY: Self = Self::named("py-spy");
    pub const GPU_KERNELS: Self = Self::named("gpu-kernels");
    pub const RUNSOLVER: Self = Self::named("runsolver");
    pub const RUNLIM: Self = Self::named("runlim");
    pub const GNU_TIME: Self = Self::named("gnu-time");
    pub const HYPERFINE: Self = Self::named("hyperfine");
    /// A job's output that has no report, and says that the job was killed. It has no numbers.
    pub const KILLED_JOB: Self = Self::named("killed-job");
    /// The metrics that `--extract` found in a program's output.
    pub const EXTRACTED: Self = Self::named("extracted");
    /// A program's output in which `--answer` found the answer. It has no numbers.
    pub const ANSWER: Self = Self::named("answer");
    /// An extra table read from a recording. It does not count as a separate report.
    pub const SOURCE_LINES: Self = Self::named("source-lines");
    /// Another such table: a profile's wall time by rank or by thread.
    pub const WORKERS: Self = Self::named("workers");
    /// A recording's call tree again, with inlined functions as frames.
    pub const INLINED_STACKS: Self = Self::named("inlined-stacks");
    /// Its self weight by function and line. A row's parent is the line at which it is inlined.
    pub const INLINED_LINES: Self = Self::named("inlined-lines");

    /// Tools that measure a run from outside. Their totals may include the profiler's overhead, or
    /// come from another execution.
    pub const MEASURES: [Self; 5] =
        [Self::PERF_STAT, Self::RUNSOLVER, Self::RUNLIM, Self::GNU_TIME, Self::HYPERFINE];

    /// Whether such a report says which of its metrics gives the shares.
    pub fn states_its_weight(&self) -> bool {
        [Self::UPROF, Self::PPROF].contains(self)
    }

    /// Whether such a table only accompanies a profile.
    pub fn is_extra(&self) -> bool {
        [Self::SOURCE_LINES, Self::WORKERS].contains(self)
    }

    /// Such a table is no part of a run's metrics. Only the questions on inlined code read it.
    pub fn is_of_inlined_code(&self) -> bool {
        [Self::INLINED_STACKS, Self::INLINED_LINES].contains(self)
    }

    pub const fn named(name: &'static str) -> Self {
        Self(Cow::Borrowed(name))
    }

    pub fn name(&self) -> &str {
        &self.0
    }
}

impl From<String> for ReportKind {
    fn from(name: String) -> Self {
        Self(name.into())
    }
}

impl fmt::Display for ReportKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
