//! One task of an array. It writes only files, so the database needs no locks across nodes.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::commands;
use super::plan_files::read_json;
use crate::record::machine;
use crate::record::plan::Plan;
use crate::record::runner::{Claim, Runner, SIGNAL_DELAY};
use crate::record::stop::Stop;
use crate::record::watcher::End;

/// The first argument of a task, which its array's plan follows.
pub const ROLE: &str = "--internal-task";

/// Gives a line for the task's log.
pub fn run(plan: &Path) -> Result<String> {
    let (plan, mut stop) = (read_json::<Plan>(plan)?, Stop::on_signals()?);
    let index = std::env::var("SLURM_ARRAY_TASK_ID").ok().and_then(|own| own.parse::<usize>().ok());
    let run = index
        .and_then(|index| plan.runs.get(index))
        .context("SLURM_ARRAY_TASK_ID names no run of this array")?;
    let key = plan.key(run);
    let on_node = nix::unistd::sysconf(nix::unistd::SysconfVar::_NPROCESSORS_ONLN)
        .ok()
        .flatten()
        .unwrap_or(1) as usize;
    let collector = plan
        .settings
        .profiler
        .prepare((on_node / machine::allowed_cpus().len().max(1)).max(1), &stop)?;
    let mut runner = Runner::new(&plan, &*collector);
    runner.slurm_array = std::env::var("SLURM_ARRAY_JOB_ID").ok();
    let _lock = loop {
        match runner.claim(run)? {
            Claim::Ours(lock) => break lock,
            Claim::Done => return Ok(format!("{key} is there already")),
            Claim::Busy if stop.is_requested() => bail!("{key} is being made by another process"),
            Claim::Busy => std::thread::sleep(SIGNAL_DELAY),
        }
    };
    let mut measured = runner.measure(run, &stop)?;
    let has_own_end = matches!(measured.outcome.end, End::Timeout | End::Memout);
    if !has_own_end && !stop.is_requested() {
        std::thread::sleep(SIGNAL_DELAY);
    }
    if stop.is_requested() || measured.outcome.end == End::Stopped {
        let seconds = measured.outcome.usage.elapsed_time;
        // Under a longer --timeout, the program might still have finished in time.
        match has_own_end {
            true => {}
            false
                if measured.timeout.is_none()
                    && seconds > 0.0
                    && commands::is_past_time_limit() =>
            {
                (measured.outcome.end, measured.timeout) = (End::Timeout, Some(seconds.floor()));
            }
            false => measured.outcome.end = End::Stopped,
        }
        // Slurm waits a while before SIGKILL, which is time for the reports.
        stop = Stop::on_signals()?;
    }
    match runner.keep(run, measured, &stop)? {
        Some(file) => Ok(format!("{key}: {}", file.status)),
        None => bail!(
            "Slurm ended {key} early, so it is not kept\n  fix: repeat the command, which submits what is missing; for more time add --sbatch=--time=MINUTES"
        ),
    }
}
