//! How a report's tables are read: with inlined code as a part of its host, or apart from it.

use crate::profile::kind::ReportKind;
use crate::profile::table::{Calls, Scope, Table};

/// VTune and pprof give inlined functions as functions. Regions and Python's functions are those of
/// the source anyway.
static WITH_INLINED_FUNCTIONS: [ReportKind; 13] = [
    ReportKind::HOTSPOTS,
    ReportKind::HW_EVENTS,
    ReportKind::TOP_DOWN,
    ReportKind::CALLSTACKS,
    ReportKind::GPROF_CC,
    ReportKind::SUMMARY,
    ReportKind::PPROF,
    ReportKind::CALIPER,
    ReportKind::CUBE,
    ReportKind::TAU,
    ReportKind::CPROFILE,
    ReportKind::SPEEDSCOPE,
    ReportKind::PY_SPY,
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Inlining {
    /// The functions that each report has by default.
    Reported,
    /// Inlined functions are frames. Tables of functions that cannot show them are dropped.
    Frames,
    /// Where a report allows, a source line is the parent of the lines that are inlined there.
    NestedLines,
}

impl Inlining {
    /// The kinds of table that need not be read.
    pub fn unused_kinds(self) -> Vec<ReportKind> {
        match self {
            Self::Reported => vec![ReportKind::INLINED_STACKS, ReportKind::INLINED_LINES],
            Self::Frames => vec![ReportKind::SOURCE_LINES],
            Self::NestedLines => vec![ReportKind::INLINED_STACKS],
        }
    }

    /// Puts the tables of inlined code in the place of the ordinary tables of one report.
    pub fn apply(self, tables: &mut Vec<Table>) {
        let unused_kinds = self.unused_kinds();
        tables.retain(|table| !unused_kinds.contains(&table.kind));
        match self {
            Self::Reported => {}
            Self::Frames => use_inlined_frames(tables),
            Self::NestedLines => use_nested_lines(tables),
        }
    }
}

fn use_inlined_frames(tables: &mut Vec<Table>) {
    // Without callers, the parents of an inlined function end at its host and are no call stack.
    let has_callers = tables
        .iter()
        .any(|table| table.kind == ReportKind::SAMPLES && table.calls != Calls::Unknown);
    tables.retain(|table| {
        !table.shows(Scope::Functions) || WITH_INLINED_FUNCTIONS.contains(&table.kind)
    });
    for table in tables.iter_mut().filter(|table| table.kind.is_of_inlined_code()) {
        let is_of_stacks = table.kind == ReportKind::INLINED_STACKS;
        table.kind = if is_of_stacks { ReportKind::SAMPLES } else { ReportKind::SOURCE_LINES };
        if !(is_of_stacks && has_callers) {
            table.calls = Calls::Unknown;
        }
    }
}

fn use_nested_lines(tables: &mut Vec<Table>) {
    if tables.iter().any(|table| table.kind == ReportKind::INLINED_LINES) {
        tables.retain(|table| table.kind != ReportKind::SOURCE_LINES);
    }
    for table in tables.iter_mut().filter(|table| table.kind == ReportKind::INLINED_LINES) {
        table.kind = ReportKind::SOURCE_LINES;
    }
}
