//! Logs that say how a run ended, how long it took and how much memory it held.

mod gnu_time;
mod outcome;
mod runlim;
mod runsolver;

use super::reader::Reader;
use super::text_format::TextFormat;
pub use outcome::Outcome;

pub struct Logs;

impl Reader for Logs {
    fn name(&self) -> &'static str {
        "logs"
    }

    fn version(&self) -> u32 {
        1
    }

    fn text_formats(&self) -> &'static [TextFormat] {
        &[gnu_time::FORMAT, runlim::FORMAT, runsolver::FORMAT]
    }

    fn gives_only_outcomes(&self) -> bool {
        true
    }

    fn suffix_words(&self) -> &'static [&'static str] {
        &[
            "time",
            "timing",
            "runlim",
            "runsolver",
            "watcher",
            "log",
            "stderr",
            "stdout",
            "err",
            "out",
            "output",
        ]
    }
}

/// Whether a log may start on this line. Reports without an end marker use this to find their end.
pub fn starts(line: &str) -> bool {
    gnu_time::is_first(line) || (runlim::FORMAT.starts)(line) || (runsolver::FORMAT.starts)(line)
}
