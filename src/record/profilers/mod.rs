//! The profilers that `record` can run. Each is a [`Collector`].

pub mod callgrind;
mod collector;
pub mod perf;
mod reporter;
pub mod vtune;

use std::fmt;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::stop::Stop;
use super::watcher::{Outcome, Task};
pub use collector::Collector;
use collector::Reports;

/// The profiler that the user asked for.
#[derive(Clone, Serialize, Deserialize)]
pub enum Profiler {
    None,
    Perf(perf::Options),
    VTune(vtune::Options),
    Callgrind(callgrind::Options),
}

impl Profiler {
    pub fn keeps_raw(&self) -> bool {
        match self {
            Self::Perf(options) => options.keeps_raw,
            Self::VTune(options) => options.keeps_raw,
            Self::None | Self::Callgrind(_) => false,
        }
    }

    /// `runs_at_once` is the number of runs that share this machine.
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
