//! `record --slurm`: the submission, and what its jobs say.

use std::path::Path;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::flags::Record;
use super::{conclusion, race, values};
use crate::cli::console;
use crate::output::Format;
use crate::record::files;
use crate::record::loading::Loader;
use crate::record::plan::Plan;
use crate::record::race::Race;
use crate::record::slurm::queue;
use crate::record::slurm::refusal::Refusal;
use crate::record::slurm::relay::{self, Outcome};
use crate::record::slurm::submission::{Request, TaskTime, Waiting, Wave};
use crate::record::slurm::task::{self, Fate};
use crate::record::stop::Stop;
use crate::sql::metric_expression;
use crate::store::Snapshot;
use crate::store::database::Database;
use crate::wording::{count, counted, list};

pub fn submit(
    flags: &Record,
    plan: &Plan,
    race: Option<&Race<'_>>,
    database: &Database,
) -> Result<()> {
    let queued = queue::queued_runs(plan)?;
    // A task may have made a run since the plan was made.
    let is_taken = |run| queued.contains(&plan.key(run)) || plan.result(run).is_some();
    let wanted = race.map_or_else(|| Ok(plan.due().collect()), Race::next_wave)?;
    let (taken, runs): (Vec<_>, Vec<_>) = wanted.into_iter().partition(|run| is_taken(*run));
    if !taken.is_empty() {
        let taken = counted(taken.len(), "run", "is", "are");
        console::note(&format!("{taken} in Slurm's queue already"));
    }
    if runs.is_empty() {
        return Ok(());
    }
    // A login node may lack what the compute nodes have.
    let stop = &Stop::on_signals()?;
    if let Some(error) = plan.due_profilers().find_map(|tool| tool.prepare(1, stop).err()) {
        console::warning(&format!(
            "the tasks will fail if their nodes are like this one: {error:#}"
        ));
    }
    plan.prepare_folder()?;
    let sbatch = flags.sbatch.iter().flat_map(|text| values::sbatch_words(text)).collect_vec();
    let request = Request::new(&sbatch, flags.jobs.map(Into::into));
    let wave = request.submit(plan, &runs, database, &Waiting { stop, announce })?;
    say_submitted(&wave);
    match wave.time {
        TaskTime::Given => {}
        TaskTime::Chosen { minutes } => console::note(&format!(
            "each task asks for {}; --sbatch=--time=MINUTES changes that",
            count(minutes as usize, "minute")
        )),
        TaskTime::AbovePartition { max_minutes } => console::warning(&format!(
            "the partition allows only {}, so the tasks may never start\n  fix: run `{}`, then give a lower --sbatch=--time=MINUTES or another partition",
            count(max_minutes as usize, "minute"),
            wave.cancel_command
        )),
    }
    console::with_output(|out| Ok(writeln!(out, "{}", wave.last_job)?))
}

fn announce(refusal: &Refusal) {
    console::note(&format!("waiting for room in Slurm's queue ({})", refusal.message));
}

fn say_submitted(wave: &Wave) {
    let Wave { array, last_job, cancel_command, .. } = wave;
    let (runs, tasks, log) =
        (count(wave.runs, "run"), count(wave.tasks, "task"), wave.log.display());
    console::say(&format!(
        "submitted {runs} as {tasks} of array {array}; job {last_job} then loads them, and writes the outcome to {log}"
    ));
    if let Some(relay) = &wave.relay {
        console::note(&format!(
            "the tasks share the runs, and job {relay} submits another wave if runs are left; `{cancel_command}` ends this wave and any further one"
        ));
    }
}

pub fn run_task(plan_file: &Path) -> Result<()> {
    let lost = task::run(plan_file, |run, fate| match fate {
        Fate::Kept { status } => console::say(&format!("{run}: {status}")),
        Fate::Done => console::say(&format!("{run} is there already")),
        Fate::Returned => console::say(&format!(
            "{run} had too little of this task's time, and is left for another"
        )),
        Fate::Lost => {}
    })?;
    if let Some(run) = lost {
        bail!(
            "Slurm ended {run} early, so it is not kept\n  fix: repeat the command, which submits what is missing; for more time add --sbatch=--time=MINUTES"
        );
    }
    Ok(())
}

pub fn run_relay(plan_file: &Path) -> Result<()> {
    let waiting = Waiting { stop: &Stop::on_signals()?, announce };
    let mut change = "";
    let cause =
        match relay::run(plan_file, &waiting, metric_expression::compute, race::say_standings) {
            Ok(Outcome::NoRunsLeft) => return Ok(()),
            Ok(Outcome::Submitted(wave)) => {
                say_submitted(&wave);
                return Ok(());
            }
            Ok(Outcome::Interrupted { tasks }) => {
                format!("these tasks were cancelled or failed: {}", list(tasks, 10))
            }
            Ok(Outcome::LastJobCancelled) => "the job that loads them was cancelled".to_owned(),
            Ok(Outcome::NoProgress) => {
                change = ", with a higher --sbatch=--time=MINUTES";
                "no task finished a run in its time".to_owned()
            }
            Err(error) => match error.downcast_ref::<Refusal>() {
                Some(refusal) => {
                    format!("sbatch refused the job on this node: {}", refusal.message)
                }
                None => {
                    console::warning(&format!("{error:#}"));
                    "the next wave could not be submitted from this node".to_owned()
                }
            },
        };
    bail!(
        "the remaining runs are not submitted\n  cause: {cause}\n  fix: to go on, repeat the command on a login node{change}"
    )
}

pub fn run_last_job(plan_file: &Path, database: &Database) -> Result<()> {
    let mut plan: Plan = files::read_json(plan_file)?;
    let folder = plan_file.parent().unwrap_or(plan_file);
    let mut conclude = || {
        // The database may have changed while the jobs ran. A race is replayed as it was run.
        if plan.race.is_none() {
            plan.consult(Snapshot::if_any(database)?.as_ref())?;
        }
        let loader = Loader::new(&plan, database)?;
        conclusion::load_and_conclude(&plan, loader, database, Format::default())
    };
    let outcome = conclude();
    queue::remove_as_last_job(folder, &plan.settings.folder)?;
    outcome.inspect_err(|_| console::note(&format!("each task's log is in {}", folder.display())))
}
