//! What `record` needs from a profiler.

use std::path::Path;

use anyhow::Result;

use super::reporter::Reporter;
use crate::record::measurement::Measurement;
use crate::record::stop::Stop;
use crate::record::watcher::{Outcome, Task};

/// A profiler that was found to work on this machine.
pub trait Collector: Sync {
    /// Runs `task`, with the profiler's files in the folder `work`.
    fn measure(&self, task: Task, work: &Path, stop: &Stop) -> Result<Measurement>;

    /// Turns those files into reports with names for their symbols.
    fn report(&self, _: &mut Reporter<'_>, _: &Outcome) -> Result<()> {
        Ok(())
    }
}
