//! The kinds of report.

use std::borrow::Cow;
use std::fmt;

/// A kind is its name, which users see and the store keeps. A reader may name a new one.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ReportKind(Cow<'static, str>);

impl ReportKind {
    pub const HOTSPOTS: Self = Self::named("hotspots");
    pub const HW_EVENTS: Self = Self::named("hw-events");
    pub const TOP_DOWN: Self = Self::named("top-down");
    pub const CALLSTACKS: Self = Self::named("callstacks");
    pub const GPROF_CC: Self = Self::named("gprof-cc");
    pub const SUMMARY: Self = Self::named("summary");
    pub const PERF_SCRIPT: Self = Self::named("perf-script");
    pub const PERF_REPORT: Self = Self::named("perf-report");
    pub const PERF_STAT: Self = Self::named("perf-stat");
    pub const FOLDED: Self = Self::named("folded");
    /// What `record` measured of a run.
    pub const RECORDED_RUN: Self = Self::named("recorded-run");
    /// The times and the memory that a tool such as GNU time prints when a run ends.
    pub const RUN_LOG: Self = Self::named("run-log");
    /// Of `--extract`.
    pub const EXTRACTED: Self = Self::named("extracted");
    /// Read from a recording beside its samples, and so no report of its own.
    pub const SOURCE_LINES: Self = Self::named("source-lines");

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
