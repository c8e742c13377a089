//! `hotspotdb record`

mod conclusion;
mod first_answer;
mod flags;
mod profiling;
mod progress;
mod race;
mod slurm;
mod summary;
mod values;
mod warnings;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;

use super::console;
use crate::answer::Style::Plain;
use crate::answer::{Answer, Columns, Style};
use crate::columns;
use crate::profile::report::COMMAND_TAG;
use crate::record::loading::Loader;
use crate::record::plan::{Plan, Run};
use crate::record::profilers::py_spy;
use crate::record::race::Race;
use crate::record::runner::Runner;
use crate::record::slurm::{queue, submission, task};
use crate::record::stop::Stop;
use crate::record::warning::RecordWarning;
use crate::record::{features, local, machine, planning, ranks, results, watcher};
use crate::sql::metric_expression;
use crate::store::database::Database;
use crate::store::{Snapshot, stored_renames};
use crate::wording::count;
use conclusion::load_and_conclude;
pub use flags::Record;
use progress::Progress;
use summary::Summary;

impl Record {
    pub fn run(self, database: &Database) -> Result<()> {
        let mut plan_warnings = Vec::new();
        let request =
            self.clone().request(std::path::absolute(&database.path)?, &mut plan_warnings)?;
        if !self.dry_run {
            request.settings.folder.mask_config_folders()?;
        }
        let mut plan =
            planning::plan(request, &stored_renames(database)?.configs, &mut plan_warnings)?;
        plan.consult(Snapshot::if_any(database)?.as_ref())?;
        plan_warnings.extend(plan.leave_excluded_out_of_race());
        let loader = Loader::new(&plan, database)?;
        if let runs @ 1.. = loader.dropped_runs() {
            let moved_to = plan.settings.folder.of_replaced();
            plan_warnings.push(RecordWarning::DropsRuns { runs, moved_to });
        }
        plan_warnings.into_iter().for_each(warnings::print);
        if self.dry_run {
            return console::print(self.shown.format, listing(&plan));
        }
        queue::remove_ended(&plan.settings.folder)?;
        features::keep(&plan.feature_tables, &plan.settings.folder)?;
        plan.amend_earlier_runs()?;
        plan.forget_race_results()?;
        let race = Race::of(&plan, metric_expression::compute);
        let race = race.as_ref();
        race.map(Race::advance).transpose()?;
        match plan.due().find(|run| race.is_none_or(|race| race.needs(run))) {
            None => load_and_conclude(&plan, loader, database, self.shown.format),
            Some(_) if self.slurm => slurm::submit(&self, &plan, race, database),
            Some(_) => self.run_here(&plan, race, loader, database),
        }
    }

    fn run_here(
        &self,
        plan: &Plan,
        race: Option<&Race<'_>>,
        mut loader: Loader<'_>,
        database: &Database,
    ) -> Result<()> {
        let (cpus_of_jobs, warning) =
            machine::share_cpus(self.jobs.unwrap_or(1).into(), plan.due().count());
        warning.into_iter().for_each(warnings::print);
        let stop = Stop::on_signals()?;
        let runner = Runner::new(plan, cpus_of_jobs.len(), &stop)?;
        plan.prepare_folder()?;
        plan.runs.iter().filter(|run| !run.is_due).for_each(|run| loader.add(run));
        let mut progress = Progress::new(plan, race, loader);
        progress.observe(None);
        let ran = local::run(&runner, race, &cpus_of_jobs, &stop, |ended| progress.observe(ended));
        let (loaded, summary) = (progress.finish(), Summary::of(plan, race));
        if let Some(signal) = stop.signal() {
            summary.say_counts(plan);
            loaded.err().inspect(|error| console::error(&format!("{error:#}")));
            // A shell's loop ends only if its command died of the signal.
            return Ok(signal_hook::low_level::emulate_default_handler(signal)?);
        }
        let were_read = ran.and(loaded).inspect_err(|_| summary.say_counts_if_any(plan))?;
        summary.conclude(plan, database, self.shown.format).and(were_read)
    }
}

fn listing(plan: &Plan) -> Answer {
    let columns: Columns<(&Plan, &Run), Style> = columns! { |(plan, run)| let key = plan.key(run);
        instance: Plain = key.instance,
        config: Plain = key.config,
        repeat: Plain = key.repeat,
        action: Plain = match (!run.is_due).then(|| plan.result(run)).flatten() {
            Some(file) => format!("keep ({})", results::status_now(&file, &plan.settings)),
            None => "run".to_owned(),
        },
        command: Plain = plan.masked_tags(run).remove(COMMAND_TAG),
    };
    let at_most = if plan.race.is_some() { "at most " } else { "" };
    let note = format!(
        "{at_most}{} of {} would be made",
        plan.due().count(),
        count(plan.runs.len(), "run")
    );
    Answer { notes: vec![note], ..columns.answer(plan.runs.iter().map(|run| (plan, run))) }
}

/// If `record` started this process, does its work. These arguments change from version to version.
pub fn run_role(arguments: &[OsString], on_migration: fn(&Path)) -> Option<Result<ExitCode>> {
    if let Some(outcome) = ranks::wrapper::main(arguments) {
        return Some(outcome);
    }
    let (role, rest) = arguments.get(1..)?.split_first()?;
    let outcome = match (role.to_str()?, rest) {
        (watcher::ROLE, _) => return Some(Ok(watcher::main(rest))),
        (py_spy::ROLE, _) => return Some(py_spy::supervise(rest)),
        (task::ROLE, [plan]) => slurm::run_task(plan.as_ref()),
        (submission::RELAY_ROLE, [plan]) => slurm::run_relay(plan.as_ref()),
        (submission::LOADER_ROLE, [plan, path, seconds]) => {
            let lock_timeout = Duration::from_secs(seconds.to_str()?.parse().ok()?);
            let database = Database { path: path.into(), lock_timeout, on_migration };
            slurm::run_last_job(plan.as_ref(), &database).map_err(|error| database.explain(error))
        }
        _ => return None,
    };
    Some(outcome.map(|()| ExitCode::SUCCESS))
}
