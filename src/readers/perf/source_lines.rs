//! The source lines of a recording, where its binaries have debug information.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::process::Command;

use crate::input::error::{InputError, Warning};
use crate::profile::kind::ReportKind;
use crate::profile::report::Report;
use crate::readers::tool::{self, Outcome};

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

/// Finding lines takes perf as long as the rest of the reading, so it is asked only if there are any.
pub fn has_debug_information(binary: &Path) -> bool {
    let mut end = Vec::new();
    let read = File::open(binary).and_then(|mut file| {
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(SEARCHED_BYTES)))?;
        file.take(SEARCHED_BYTES).read_to_end(&mut end)
    });
    read.is_ok() && memchr::memmem::find(&end, b"debug_line\0").is_some()
}

/// `command` is `perf report` with its input. A failure leaves the functions as they are, and warns.
pub fn add(mut command: Command, report: &mut Report) -> Result<(), InputError> {
    command.args(REPORT_FLAGS);
    let read = |lines: &mut Report| match tool::read_output(command, lines)? {
        Outcome::Read(_) => Ok(()),
        Outcome::Failed(error) => Err(error),
    };
    if let Err(error) = add_from(report, read) {
        let cause = &error.diagnostic.what;
        let fix = "install binutils for `addr2line` and run `hotspotdb rebuild`; the functions are not affected";
        report.warnings.push(Warning::new(None, "the source lines could not be read", cause, fix));
    }
    Ok(())
}

/// Adds the tables that `read` gives as source lines, so that they supply no function's time.
pub fn add_from(
    report: &mut Report,
    read: impl FnOnce(&mut Report) -> Result<(), InputError>,
) -> Result<(), InputError> {
    let mut lines = Report { symbols: std::mem::take(&mut report.symbols), ..Report::default() };
    let outcome = read(&mut lines);
    report.symbols = lines.symbols;
    outcome?;
    lines.tables.into_iter().try_for_each(|mut table| {
        table.kind = ReportKind::SOURCE_LINES;
        report.add(table)
    })
}
