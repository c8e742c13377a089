//! Which table is preferred when several tables of one run have the same metric.

use std::cmp::{Ordering, Reverse};

use crate::profile::kind::ReportKind;
use crate::profile::table::Table;

/// Best first. A kind that is in neither list comes after the profiles and before the summaries.
static PROFILES: [ReportKind; 20] = [
    ReportKind::HOTSPOTS,
    ReportKind::HW_EVENTS,
    ReportKind::TOP_DOWN,
    ReportKind::CALLSTACKS,
    ReportKind::GPROF_CC,
    ReportKind::SAMPLES,
    ReportKind::PERF_SCRIPT,
    ReportKind::PERF_REPORT,
    ReportKind::UPROF,
    ReportKind::PPROF,
    ReportKind::CUBE,
    ReportKind::TAU,
    ReportKind::CALIPER,
    ReportKind::SPEEDSCOPE,
    ReportKind::CPROFILE,
    ReportKind::PY_SPY,
    ReportKind::FOLDED,
    ReportKind::GPROF,
    ReportKind::CALLGRIND,
    ReportKind::CACHEGRIND,
];
static SUMMARIES: [ReportKind; 8] = [
    ReportKind::RECORDED_RUN,
    ReportKind::SUMMARY,
    ReportKind::PERF_STAT,
    ReportKind::RUNSOLVER,
    ReportKind::RUNLIM,
    ReportKind::GNU_TIME,
    ReportKind::HYPERFINE,
    ReportKind::EXTRACTED,
];

fn rank(kind: &ReportKind) -> usize {
    let position = |kinds: &[ReportKind]| kinds.iter().position(|known| known == kind);
    position(&PROFILES)
        .unwrap_or_else(|| PROFILES.len() + position(&SUMMARIES).map_or(0, |index| index + 1))
}

/// Sorts the preferred table first.
pub fn compare(a: &Table, b: &Table) -> Ordering {
    // VTune's `-limit` leaves no marker, so of two tables of one kind the longer is preferred.
    let key = |table: &Table| (table.truncated, rank(&table.kind), Reverse(table.rows));
    let tie_break = |table: &Table| Reverse((table.has_exact_times(), table.columns.len()));
    key(a).cmp(&key(b)).then_with(|| tie_break(a).cmp(&tie_break(b)))
}
