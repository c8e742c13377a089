//! Runs, and the parts that they may have.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::outcome::Outcome;
use crate::profile::event::{EventName, Role};
use crate::profile::metric::{CPU_TIME, SAMPLES, WALL_METRICS, WALL_TIME, WEIGHT};
use crate::profile::report::Tags;

pub const DEFAULT_CONFIG: &str = "default";
pub const DEFAULT_REPEAT: &str = "1";
/// The columns of text that every run has.
pub const NAMES_OF_RUN: [&str; 4] = ["instance", "config", "repeat", "status"];
pub const STATUS_OK: &str = "ok";

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RunKey {
    pub instance: String,
    pub config: String,
    pub repeat: String,
}

/// A run, or one MPI rank or node of it. An empty `part` is the whole run.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RunPart {
    pub run: RunKey,
    pub part: String,
}

/// The names that a file has from the user, and not from a default rule. The keys are `instance`,
/// `config`, `repeat` and `part`, and a pattern's tags.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct GivenNames {
    #[serde(skip_serializing_if = "Tags::is_empty")]
    pub by_pattern: Tags,
    /// From the latest command that had such flags.
    #[serde(skip_serializing_if = "Tags::is_empty")]
    pub by_flags: Tags,
    /// From the flags of earlier commands, where the latest one had no flag for that name.
    #[serde(skip_serializing_if = "Tags::is_empty")]
    pub by_earlier_flags: Tags,
}

/// A stored run, with the totals from which its shares are computed.
#[derive(Debug, Clone)]
pub struct Run {
    pub id: i64,
    pub key: RunKey,
    pub status: String,
    /// The class of its status.
    pub outcome: Outcome,
    /// It failed only by a log's exit code below 126, which `--ok-exit` may yet explain.
    pub has_unexplained_exit: bool,
    /// It ended well, and failed only because its answer is not the expected one.
    pub has_wrong_answer: bool,
    pub exit_code: Option<i64>,
    /// Its MPI ranks or nodes; 0 if its reports are of the whole run.
    pub ranks: usize,
    /// A rank, or a rank's profile, is known to be missing.
    pub lacks_ranks: bool,
    /// A race dropped its config, which therefore lacks the later instances.
    pub is_dropped: bool,
    /// One of its files was rewritten and no longer loads, so its numbers are of an earlier execution.
    pub is_stale: bool,
    /// With what the profile missed of a recorded run.
    pub cpu_time: Option<f64>,
    pub elapsed_time: Option<f64>,
    pub weight_metric: String,
    pub weight: f64,
    pub samples: f64,
    pub truncated: bool,
    pub has_stacks: bool,
    /// Inlined functions were asked for, and its reports count them as their hosts.
    pub hides_inlined_code: bool,
}

impl Run {
    pub fn is_finished(&self) -> bool {
        self.outcome == Outcome::Finished
    }

    pub fn is_pending(&self) -> bool {
        self.outcome == Outcome::Pending
    }

    pub fn is_sampled(&self) -> bool {
        self.weight > 0.0
    }

    pub fn is_timed(&self) -> bool {
        self.weight_metric == CPU_TIME
    }

    /// Whether its weight is wall time in seconds.
    pub fn has_wall_time(&self) -> bool {
        self.weight_metric == WALL_TIME
    }

    /// Whether its shares are those of wall time, in any unit.
    pub fn is_weighed_by_wall_time(&self) -> bool {
        WALL_METRICS.contains(&&*self.weight_metric)
    }

    /// Whether its shares approximate shares of CPU time. Shares of cache misses do not.
    pub fn is_weighed_like_time(&self) -> bool {
        is_like_time(&self.weight_metric)
    }
}

/// Whether shares of `weight_metric` approximate shares of CPU time.
pub fn is_like_time(weight_metric: &str) -> bool {
    let event = weight_metric.trim_start_matches("% of ").trim_start_matches("Samples:");
    let role = EventName::parse(event).role().map(|ranked| ranked.role);
    [WEIGHT, SAMPLES].contains(&event) || matches!(role, Some(Role::CpuTime | Role::Clockticks))
}

impl fmt::Display for RunKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} (config {}, repeat {})", self.instance, self.config, self.repeat)
    }
}

impl fmt::Display for RunPart {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.part.as_str() {
            "" => self.run.fmt(formatter),
            part => write!(formatter, "part {part} of {}", self.run),
        }
    }
}
