//! The job after a wave of a race, or one whose tasks shared the runs. It submits the next wave, if there should be one.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::claims::Claims;
use super::commands::Cluster;
use super::plan_files::{LOADER_PLAN, PlanFiles};
use super::submission::{self, Waiting, Wave};
use crate::record::files::read_json;
use crate::record::plan::{Plan, Run};
use crate::record::race::{Compute, Race};

/// How long to wait for the command that submitted this job to submit the last job too.
const MAX_WAIT_SECONDS: u32 = 180;

pub enum Outcome {
    NoRunsLeft,
    /// These tasks were cancelled, failed or lost their nodes. A cancel cannot be told from the other two.
    Interrupted {
        tasks: Vec<usize>,
    },
    NoProgress,
    LastJobCancelled,
    Submitted(Wave),
}

/// Which runs go into the next wave. A run that a task has given its time to is not tried again, so
/// each wave is smaller than the one before.
fn next_runs<'p>(wave: &'p Plan, claims: &Claims) -> Vec<&'p Run> {
    let untried = claims.untried(wave.runs.len()).into_iter();
    let runs = untried.filter_map(|position| wave.runs.get(position));
    runs.filter(|run| wave.result(run).is_none()).collect()
}

/// `plan_file` is the plan of the wave that has ended. `show` gets a race that goes on.
pub fn run(
    plan_file: &Path,
    waiting: &Waiting<'_>,
    compute: Compute,
    show: fn(&Plan, &Race<'_>),
) -> Result<Outcome> {
    let wave: Plan = read_json(plan_file)?;
    let claims = Claims::open(plan_file)?.context("the claims of the wave are gone")?;
    let whole: Plan = read_json(&plan_file.with_file_name(LOADER_PLAN))?;
    let race = Race::of(&whole, compute);
    let (plan, runs) = match &race {
        Some(race) => (&whole, race.next_wave()?),
        None => (&wave, next_runs(&wave, &claims)),
    };
    let interrupted: Vec<_> =
        (0..claims.tasks).filter(|task| claims.was_interrupted(*task)).collect();
    if runs.is_empty() {
        return Ok(Outcome::NoRunsLeft);
    } else if !interrupted.is_empty() {
        return Ok(Outcome::Interrupted { tasks: interrupted });
    } else if wave.runs.iter().all(|run| wave.result(run).is_none()) {
        return Ok(Outcome::NoProgress);
    }
    let (mut files, last_job) = with_last_job(plan_file.parent().unwrap_or(plan_file))?;
    if !Cluster::Local.queue()?.iter().any(|entry| entry.job == last_job && entry.is_active) {
        return Ok(Outcome::LastJobCancelled);
    }
    let submitted = submission::submit_next(&mut files, &last_job, plan, &runs, waiting)?;
    race.iter().for_each(|race| show(plan, race));
    Ok(Outcome::Submitted(submitted))
}

fn with_last_job(folder: &Path) -> Result<(PlanFiles, String)> {
    for _ in 0..MAX_WAIT_SECONDS {
        let files = PlanFiles::open(folder)?;
        if let Some(job) = files.job(LOADER_PLAN).cloned() {
            return Ok((files, job));
        }
        std::thread::sleep(Duration::from_secs(1));
    }
    bail!("the job that loads the runs was never submitted")
}
