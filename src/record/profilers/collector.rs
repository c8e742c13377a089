//! What `record` needs from a profiler.

use std::path::Path;

use anyhow::Result;

use super::reporter::Reporter;
use crate::record::stop::Stop;
use crate::record::watcher::{Outcome, Task};

/// A profiler that was found to work on this machine.
pub trait Collector: Sync {
    /// Runs `task`, with the profiler's files in the folder `work`.
    fn measure(&self, task: Task, work: &Path, stop: &Stop) -> Result<Outcome>;

    /// Turns those files into reports with names for their symbols.
    fn report(&self, reporter: &mut Reporter<'_>, outcome: &Outcome) -> Result<()>;

    /// Whether the program runs at about its normal speed.
    fn keeps_times(&self) -> bool {
        true
    }
}
