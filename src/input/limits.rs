//! The largest inputs that are accepted. `docs/limits.md` states them.

use super::error::{InputError, Result};

pub struct Limit {
    pub max: u64,
    of: &'static str,
}

pub const REPORT_BYTES: Limit = Limit { max: 8 << 30, of: "bytes in a report, unpacked" };
pub const SHEET_BYTES: Limit = Limit { max: 64 << 20, of: "bytes in a feature or run table" };
pub const WORKBOOK_BYTES: Limit = Limit { max: 256 << 20, of: "bytes in a workbook, unpacked" };
pub const WORKBOOK_TEXT_BYTES: Limit =
    Limit { max: 64 << 20, of: "bytes of text in a workbook's cells" };
pub const LEADING_BYTES: Limit = Limit { max: 8 << 20, of: "bytes of other text before a report" };
pub const LINE_BYTES: Limit = Limit { max: 4 << 20, of: "bytes in a line" };
pub const COLUMNS: Limit = Limit { max: 1_900, of: "columns" };
pub const STACK_DEPTH: Limit = Limit { max: 10_000, of: "frames in a stack" };
pub const SHEET_CELLS: Limit = Limit { max: 5_000_000, of: "cells in a feature or run table" };
/// These three keep the reading of any report under 1 GB.
pub const CELLS: Limit = Limit { max: 16_000_000, of: "numbers in a report" };
pub const ROWS: Limit = Limit { max: 2_000_000, of: "rows, names or distinct call paths" };
pub const NAME_BYTES: Limit = Limit { max: 128 << 20, of: "bytes of names in a report" };
/// The store numbers a report's tables in 12 bits, a table's rows in 24 and its columns in 11.
pub const TABLES: Limit = Limit { max: 4_000, of: "different reports in a file" };
pub const RUN_ROWS: Limit = Limit { max: 16_000_000, of: "distinct rows" };
pub const PPROF_BYTES: Limit = Limit { max: 512 << 20, of: "bytes in a pprof file, unpacked" };
pub const WHOLE_FILE_BYTES: Limit =
    Limit { max: 256 << 20, of: "bytes of JSON, XML or cProfile's data, unpacked" };
pub const SAMPLES_BYTES: Limit = Limit { max: 256 << 20, of: "bytes in a run's samples, unpacked" };
pub const RUNS_IN_A_FILE: Limit = Limit { max: 100_000, of: "runs in a file" };
pub const RANKS: Limit = Limit { max: 100_000, of: "ranks in a run" };
pub const CALLGRIND_FUNCTIONS: Limit = Limit { max: 500_000, of: "functions in a callgrind file" };
pub const TAGS_IN_A_FILE: Limit = Limit { max: 500_000, of: "parameters of all runs in a file" };
pub const TEXT_IN_A_FILE: Limit =
    Limit { max: 32 << 20, of: "bytes in the commands and parameters of all runs in a file" };
pub const NESTED_LOGS: Limit = Limit { max: 20, of: "logs within one another" };
pub const SUMMARY_DEPTH: Limit = Limit { max: 100, of: "levels in a summary" };

impl Limit {
    #[inline]
    pub fn check(&self, count: usize) -> Result<()> {
        if count as u64 <= self.max { Ok(()) } else { Err(self.error()) }
    }

    #[cold]
    fn error(&self) -> InputError {
        InputError::new(
            format!("more than {} {}", self.max, self.of),
            "the file is past a limit that real ones stay far below",
            "check that it is the right file, or split it into smaller ones",
        )
    }
}
