//! The largest inputs that are accepted. `docs/reports.md` states them.

use super::fault::Fault;

pub struct Limit {
    pub most: u64,
    of: &'static str,
}

pub const REPORT_BYTES: Limit = Limit { most: 8 << 30, of: "bytes in a report, unpacked" };
pub const SHEET_BYTES: Limit = Limit { most: 64 << 20, of: "bytes in a feature or run table" };
pub const LINE_BYTES: Limit = Limit { most: 4 << 20, of: "bytes in a line" };
pub const COLUMNS: Limit = Limit { most: 1_900, of: "columns" };
pub const STACK_DEPTH: Limit = Limit { most: 10_000, of: "frames in a stack" };
pub const CELLS: Limit = Limit { most: 50_000_000, of: "numbers in a report" };
/// The store numbers a run's rows in 24 bits.
pub const ROWS: Limit = Limit { most: 16_000_000, of: "rows or distinct call paths" };

impl Limit {
    pub fn check(&self, count: usize) -> Result<(), Fault> {
        if count as u64 <= self.most {
            return Ok(());
        }
        Err(Fault::new(
            format!("more than {} {}", self.most, self.of),
            "the file is past a limit that real ones stay far below",
            "check that it is the right file, or split it into smaller ones",
        ))
    }
}
