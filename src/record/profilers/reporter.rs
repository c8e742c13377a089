//! Runs a profiler's programs on what it collected, and keeps their output as reports.

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::{ChildStdout, Command};

use anyhow::Result;
use itertools::Itertools;

use super::collector::Reports;
use crate::profile::report::Report;
use crate::readers::recorded::{output, read_report};
use crate::record::file_names::PROFILER_LOG;
use crate::record::stop::Stop;
use crate::record::watcher::{End, Limits, PROFILER_ENVIRONMENT, Task};
use crate::record::writing::cannot_write;

/// The last lines of the profiler's log in the folder `work`.
pub fn log_tail(work: &Path) -> String {
    output::ending(&work.join(PROFILER_LOG))
}

/// The first lines of a profiler's messages, joined to serve as the cause of an error.
pub fn cause_in(log: &str) -> String {
    let cause = log.lines().take(3).join(" ");
    if cause.is_empty() { "it gave no reason".to_owned() } else { cause }
}

pub struct Reporter<'r> {
    pub work: &'r Path,
    stop: &'r Stop,
    pub reports: Reports,
    is_stopped: bool,
}

impl<'r> Reporter<'r> {
    pub fn new(work: &'r Path, stop: &'r Stop) -> Self {
        let reports = Reports { temporary_files: vec![PROFILER_LOG], ..Reports::default() };
        Self { work, stop, reports, is_stopped: false }
    }

    /// Returns what `read` makes of the output, and the cause if the command failed.
    pub fn run<T>(
        &mut self,
        command: &Command,
        seconds: Option<f64>,
        read: impl FnOnce(ChildStdout) -> T,
    ) -> Result<(T, Option<String>)> {
        let task = Task {
            environment: PROFILER_ENVIRONMENT.into(),
            limits: Limits { seconds, bytes: None },
            ..Task::of(command, None, self.work.join(PROFILER_LOG))
        };
        let (outcome, value) = task.run_reading(self.stop, read)?;
        self.is_stopped |= outcome.end == End::Stopped || self.stop.is_requested();
        let failure = match outcome.end {
            End::Exited(0) => None,
            End::Timeout => {
                Some(format!("it took more than {:.0} s", outcome.usage.elapsed_time.floor()))
            }
            _ => Some(cause_in(&log_tail(self.work))),
        };
        Ok((value, failure))
    }

    /// Keeps the output as the report `name`. The inner error is the cause if it would not load.
    pub fn save(
        &mut self,
        name: &str,
        command: &Command,
        seconds: Option<f64>,
    ) -> Result<Result<(), String>> {
        let path = self.work.join(name);
        // A profiler may not notice that the disk is full, so the writing is done here.
        let copy = |mut output: ChildStdout| io::copy(&mut output, &mut File::create(&path)?);
        let (copied, failure) = self.run(command, seconds, copy)?;
        copied.map_err(|error| cannot_write(&path, error))?;
        let unreadable = || read_report(self.work, name, &mut Report::default()).err();
        match failure.or_else(|| unreadable().map(|error| error.diagnostic.summary())) {
            Some(cause) => std::fs::remove_file(&path).map(|()| Err(cause)).map_err(Into::into),
            None => {
                self.reports.names.push(name.to_owned());
                Ok(Ok(()))
            }
        }
    }

    pub fn finish(self) -> Option<Reports> {
        (!self.is_stopped).then_some(self.reports)
    }
}
