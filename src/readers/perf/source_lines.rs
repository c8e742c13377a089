//! The source lines of a recording, where its binaries have debug information.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use crate::input::error::Result;
use crate::profile::kind::ReportKind;
use crate::profile::report::Report;
use crate::readers::reader::Recording;
use crate::readers::tool;

pub const REPORT_FLAGS: [&str; 9] = [
    "--stdio",
    "--no-children",
    "--no-inline",
    "-g",
    "none",
    "--show-total-period",
    "--full-source-path",
    "--sort",
    "dso,sym,srcline",
];
/// An ELF file ends with the names of its sections, and their table.
const SEARCHED_BYTES: u64 = 64 << 10;

/// Finding source lines doubles the time that perf takes, so it is only done if this test passes.
pub fn has_debug_information(binary: &Path) -> bool {
    let end = File::open(binary).and_then(|file| tool::last_bytes(file, SEARCHED_BYTES));
    end.is_ok_and(|end| memchr::memmem::find(&end, b"debug_line\0").is_some())
}

/// `command` is `perf report` with its input file. A failure only gives a warning.
pub fn add(mut command: Command, recording: &Recording<'_>, report: &mut Report) {
    command.args(REPORT_FLAGS);
    let read = |lines: &mut Report| tool::read_output(command, recording, lines)?.map(drop);
    if let Err(error) = add_from(report, read) {
        let cause = &error.diagnostic.what;
        let fix = "install binutils for `addr2line` and run `hotspotdb rebuild`; the functions are not affected";
        report.warn("the source lines could not be read", cause, fix);
    }
}

/// Adds the tables that `read` produces, marked as source lines so that no time is counted twice.
pub fn add_from(report: &mut Report, read: impl FnOnce(&mut Report) -> Result<()>) -> Result<()> {
    let mut lines = Report { symbols: std::mem::take(&mut report.symbols), ..Report::default() };
    let outcome = read(&mut lines);
    report.symbols = lines.symbols;
    outcome?;
    lines.tables.into_iter().try_for_each(|mut table| {
        table.kind = ReportKind::SOURCE_LINES;
        report.add(table)
    })
}
