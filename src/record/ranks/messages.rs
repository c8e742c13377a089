//! What `record` tells the wrappers of a run, and what each answers.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::identity::Variables;
use crate::command_line::os_text;
use crate::profile::report::Tags;
use crate::record::other_load::CoreUse;
use crate::record::profilers::Profiler;
use crate::record::watcher::{Limits, Outcome};

pub const ORDERS: &str = "orders.json";

#[derive(Serialize, Deserialize)]
pub struct Orders {
    pub profiler: Profiler,
    pub limits: Limits,
    pub ok_exit: Vec<u8>,
    /// The host and the process id of `record`.
    pub recorder: (Option<String>, i32),
    /// The absolute path of the folder with the copies of source files.
    #[serde(with = "os_text::path")]
    pub sources: PathBuf,
    /// The number of runs that share a node.
    pub runs_at_once: usize,
    pub inherited: Variables,
    /// The launcher's host, if the ranks there must stay on the run's CPUs, and those CPUs.
    pub confinement: Option<(String, Vec<usize>)>,
}

#[derive(Serialize, Deserialize)]
pub struct RankResult {
    pub outcome: Outcome,
    /// Whether it ended before any rank reached a limit or ended in an unusual way.
    pub was_undisturbed: bool,
    /// The time for which the wrapper ran, with its work before and after the program.
    pub wrapper_time: Duration,
    /// The CPU time of the wrapper and all that it started, if the launcher's CPU time includes that.
    pub cpu_time_under_launcher: f64,
    /// The peak memory of the largest of those processes.
    pub largest_process: u64,
    pub machine: Tags,
    pub cores: CoreUse,
    pub reports: Vec<String>,
    pub warnings: Vec<String>,
}
