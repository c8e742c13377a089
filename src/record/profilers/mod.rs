//! The profilers that `record` can run. Each is a [`Collector`].

pub mod callgrind;
mod collector;
pub mod perf;
pub mod py_spy;
mod reporter;
pub mod vtune;

use std::fmt;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::measurement::Measurement;
use super::sampler::{self, Sampler, Stacks};
use super::stop::Stop;
use super::watcher::Task;
use crate::readers::recorded::{PY_SPY, WITH_WAITS};
pub use collector::Collector;
pub use reporter::Reporter;

/// The profiler that the user asked for.
#[derive(Clone, Serialize, Deserialize)]
pub enum Profiler {
    None,
    Sampler(sampler::Options),
    Perf(perf::Options),
    VTune(vtune::Options),
    Callgrind(callgrind::Options),
    PySpy(py_spy::Options),
}

impl Profiler {
    pub fn keeps_raw(&self) -> bool {
        match self {
            Self::Perf(options) => options.keeps_raw,
            Self::VTune(options) => options.keeps_raw,
            Self::None | Self::Sampler(_) | Self::Callgrind(_) | Self::PySpy(_) => false,
        }
    }

    /// Whether the program runs at about its normal speed.
    pub fn keeps_times(&self) -> bool {
        !matches!(self, Self::Callgrind(_))
    }

    /// `runs_at_once` is the number of runs that share this machine.
    pub fn prepare(&self, runs_at_once: usize, stop: &Stop) -> Result<Box<dyn Collector>> {
        Ok(match self {
            Self::None => Box::new(Unprofiled),
            Self::Sampler(options) => Box::new(Sampler::prepare(options, runs_at_once)?),
            Self::Perf(options) => Box::new(perf::Perf::prepare(options, runs_at_once, stop)?),
            Self::Callgrind(options) => Box::new(callgrind::Callgrind::prepare(options)?),
            Self::PySpy(options) => Box::new(py_spy::PySpy::prepare(options)?),
            Self::VTune(options) => Box::new(vtune::VTune::prepare(options)?),
        })
    }
}

/// The flags that decide what a profile holds.
impl fmt::Display for Profiler {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn optional(flag: &str, value: &Option<impl fmt::Display>) -> String {
            value.as_ref().map(|value| format!(" {flag}{value}")).unwrap_or_default()
        }
        match self {
            Self::None => write!(formatter, "none"),
            Self::Sampler(sampler::Options { stacks, frequency, waits }) => {
                let stacks = optional("--stacks=", &(*stacks != Stacks::DEFAULT).then_some(stacks));
                let waits = if *waits { " --waits" } else { "" };
                write!(formatter, "sampler{stacks}{}{waits}", optional("--frequency ", frequency))
            }
            Self::Perf(perf::Options { stacks, events, frequency, .. }) => {
                let stacks = optional("--stacks=", stacks);
                let events = optional("--events ", events);
                write!(formatter, "perf{stacks}{events}{}", optional("--frequency ", frequency))
            }
            Self::VTune(vtune::Options { analysis, stacks, events, knobs, .. }) => {
                let analysis = optional("--analysis ", analysis);
                let stacks = if *stacks { " --stacks" } else { "" };
                write!(formatter, "vtune{analysis}{stacks}{}", optional("--events ", events))?;
                knobs
                    .iter()
                    .try_for_each(|(name, value)| write!(formatter, " --knob {name}={value}"))
            }
            Self::PySpy(py_spy::Options { frequency, waits }) => {
                let waits = if *waits { format!(" {WITH_WAITS}") } else { String::new() };
                write!(formatter, "{PY_SPY}{}{waits}", optional("--frequency ", frequency))
            }
            Self::Callgrind(callgrind::Options { simulations }) => {
                write!(formatter, "callgrind")?;
                simulations.iter().try_for_each(|flag| write!(formatter, " {flag}"))
            }
        }
    }
}

struct Unprofiled;

impl Collector for Unprofiled {
    fn measure(&self, task: Task, _: &Path, stop: &Stop) -> Result<Measurement> {
        task.run(stop).map(Measurement::from)
    }
}

impl Collector for Sampler {
    fn measure(&self, task: Task, _: &Path, stop: &Stop) -> Result<Measurement> {
        self.sample(task, stop)
    }
}
