//! What `record` needs from a profiler.

use std::path::Path;

use anyhow::Result;

use crate::input::error::Diagnostic;
use crate::record::stop::Stop;
use crate::record::watcher::{Outcome, Task};

/// A profiler that was found to work on this machine.
pub trait Collector: Sync {
    /// Runs `task`, with the profiler's files in the folder `work`.
    fn measure(&self, task: Task, work: &Path, stop: &Stop) -> Result<Outcome>;

    /// Turns those files into reports with names for their symbols. `None` if it was stopped.
    fn report(&self, work: &Path, outcome: &Outcome, stop: &Stop) -> Result<Option<Reports>>;

    /// Whether the program runs at about its normal speed.
    fn keeps_times(&self) -> bool {
        true
    }
}

/// Files in a run's folder, by name.
#[derive(Default)]
pub struct Reports {
    pub names: Vec<String>,
    /// Files and folders to delete before the run is put in place.
    pub temporary_files: Vec<&'static str>,
    pub warnings: Vec<Diagnostic>,
}

impl Reports {
    pub fn warn(&mut self, what: &str, cause: &str, fix: &str) {
        self.warnings.push(Diagnostic::new(what, cause, fix));
    }
}
