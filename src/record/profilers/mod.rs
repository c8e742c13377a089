//! The profilers that `record` can run. Each is a [`Collector`].

pub mod callgrind;
pub mod perf;
pub mod vtune;

use std::fmt;
use std::fs::File;
use std::io;
use std::path::Path;
use std::process::{ChildStdout, Command};

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::file_names::PROFILER_LOG as LOG;
use super::run_folder::cannot_write;
use super::stop::Stop;
use super::watcher::{End, Limits, Outcome, Task};
use crate::input::error::Diagnostic;
use crate::profile::report::Report;
use crate::readers::recorded::{output, read_report};

/// Of a profiler's own programs. The user's settings could reverse stacks, or fetch symbols for minutes.
pub const ENVIRONMENT: [(&str, &str); 3] =
    [("LC_ALL", "C"), ("PERF_CONFIG", "/dev/null"), ("DEBUGINFOD_URLS", "")];

/// As the user asked for it.
#[derive(Clone, Serialize, Deserialize)]
pub enum Profiler {
    None,
    Perf(perf::Options),
    VTune(vtune::Options),
    Callgrind(callgrind::Options),
}

/// A profiler that was found to work on this machine.
pub trait Collector: Sync {
    /// Runs `task`, with the profiler's files in the folder `work`.
    fn measure(&self, task: Task, work: &Path, stop: &Stop) -> Result<Outcome>;

    /// Turns those files into reports with names for their symbols. None if it was stopped.
    fn report(&self, work: &Path, outcome: &Outcome, stop: &Stop) -> Result<Option<Reports>>;

    /// Whether the program runs at about its own speed.
    fn keeps_times(&self) -> bool {
        true
    }
}

/// Files in a run's folder, by name.
#[derive(Default)]
pub struct Reports {
    pub names: Vec<String>,
    pub scraps: Vec<&'static str>,
    pub warnings: Vec<String>,
}

impl Profiler {
    pub fn keeps_raw(&self) -> bool {
        match self {
            Self::Perf(options) => options.keeps_raw,
            Self::VTune(options) => options.keeps_raw,
            Self::None | Self::Callgrind(_) => false,
        }
    }

    /// `runs_at_once` share this machine.
    pub fn prepare(&self, runs_at_once: usize, stop: &Stop) -> Result<Box<dyn Collector>> {
        Ok(match self {
            Self::None => Box::new(Unprofiled),
            Self::Perf(options) => Box::new(perf::Perf::prepare(options, runs_at_once, stop)?),
            Self::Callgrind(options) => Box::new(callgrind::Callgrind::prepare(options)?),
            Self::VTune(options) => Box::new(vtune::VTune::prepare(options)?),
        })
    }
}

/// The flags that decide what a profile holds.
impl fmt::Display for Profiler {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, flags) = match self {
            Self::None => ("none", Vec::new()),
            Self::Perf(options) => ("perf", options.flags()),
            Self::Callgrind(options) => ("callgrind", options.flags()),
            Self::VTune(options) => ("vtune", options.flags()),
        };
        formatter.write_str(&[name.to_owned()].into_iter().chain(flags).join(" "))
    }
}

struct Unprofiled;

impl Collector for Unprofiled {
    fn measure(&self, task: Task, _: &Path, stop: &Stop) -> Result<Outcome> {
        task.run(stop)
    }

    fn report(&self, _: &Path, _: &Outcome, _: &Stop) -> Result<Option<Reports>> {
        Ok(Some(Reports::default()))
    }
}

/// The last lines in the log of the folder `work`.
fn said(work: &Path) -> String {
    output::ending(&work.join(LOG))
}

/// The first lines of what a profiler said, as one.
fn gist(said: &str) -> String {
    let gist = said.lines().take(3).join(" ");
    if gist.is_empty() { "it gave no reason".to_owned() } else { gist }
}

/// Runs a profiler's programs on what it collected.
struct Reporter<'r> {
    work: &'r Path,
    stop: &'r Stop,
    reports: Reports,
    is_stopped: bool,
}

impl<'r> Reporter<'r> {
    fn new(work: &'r Path, stop: &'r Stop) -> Self {
        Self {
            work,
            stop,
            reports: Reports { scraps: vec![LOG], ..Reports::default() },
            is_stopped: false,
        }
    }

    /// What `read` makes of the output, or why the command failed.
    fn run<T>(
        &mut self,
        command: &Command,
        seconds: Option<f64>,
        read: impl FnOnce(ChildStdout) -> T,
    ) -> Result<(T, Option<String>)> {
        let task = Task {
            environment: ENVIRONMENT.into(),
            limits: Limits { seconds, bytes: None },
            ..Task::of(command, None, self.work.join(LOG))
        };
        let (outcome, value) = task.run_reading(self.stop, read)?;
        self.is_stopped |= outcome.end == End::Stopped || self.stop.is_requested();
        let failure = match outcome.end {
            End::Exited(0) => None,
            End::Timeout => {
                Some(format!("it took more than {:.0} s", outcome.usage.elapsed_time.floor()))
            }
            _ => Some(gist(&said(self.work))),
        };
        Ok((value, failure))
    }

    /// Keeps the output as the report `name`, or says why it is none that would load.
    fn save(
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

    fn warn(&mut self, what: &str, cause: &str, fix: &str) {
        self.reports.warnings.push(Diagnostic::new(what, cause, fix).to_string());
    }

    fn finish(self) -> Option<Reports> {
        (!self.is_stopped).then_some(self.reports)
    }
}
