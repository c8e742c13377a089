//! Makes one run of a plan: warms up, measures, has the reports written, and puts it in place.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use chrono::{SecondsFormat, Utc};
use nix::errno::Errno;
use nix::sys::signal::Signal;

use super::files::write_json;
use super::folder::{Folder, Lock};
use super::hashes::Hashes;
use super::input_hash::InputState;
use super::measurement::{Measurement, Ranks};
use super::other_load::{LoadMeter, Reading};
use super::plan::{Plan, Run, edit_run_file};
use super::profilers::{Collector, Profiler, Reporter};
use super::ranks::launch::{self, Launch};
use super::run_folder::RunFolder;
use super::stop::Stop;
use super::watcher::{End, Outcome, Task};
use super::work_folder::WorkFolder;
use super::{machine, output_masks, program, results};
use crate::command_line::os_text::unpack;
use crate::input::error::Diagnostic;
use crate::profile::report::{ALLOWED_CPUS_TAG, OTHER_LOAD_TAG, Tags};
use crate::readers::recorded::output::{STDERR, STDOUT};
use crate::readers::recorded::ranks::folder_of_rank;
use crate::readers::recorded::run_file::{self, Input, RunFile, tags_with_values};
use crate::samples::profile::SampledProfile;

/// Slurm signals a job's processes one by one, and a program may take that for a reason to exit.
pub const SIGNAL_DELAY: Duration = Duration::from_secs(1);

pub struct Runner<'p> {
    pub plan: &'p Plan,
    /// By the profiler's name and flags, for the runs that are due.
    collectors: HashMap<String, Box<dyn Collector>>,
    machine: Tags,
    runs_at_once: usize,
    /// The job array that this process is a task of.
    pub slurm_array: Option<String>,
    /// By config and instance.
    warmed_up: Mutex<HashSet<(usize, usize)>>,
    hashes: Mutex<Hashes>,
}

pub enum Claim {
    Ours(Lock),
    /// Another process is making the run.
    Busy,
    /// Another process has made it since the plan was made.
    Done,
}

/// A run that has ended, and is not in place yet.
pub struct Measured {
    pub outcome: Outcome,
    pub timeout: Option<f64>,
    profile: Option<SampledProfile>,
    warnings: Vec<Diagnostic>,
    ranks: Option<Ranks>,
    started: String,
    /// As the run read it.
    input: Input,
    readings: Option<(Reading, Reading)>,
    work: WorkFolder,
}

impl<'p> Runner<'p> {
    /// `runs_at_once` is the number of runs that share this machine.
    pub fn new(plan: &'p Plan, runs_at_once: usize, stop: &Stop) -> Result<Self> {
        let mut collectors = HashMap::new();
        for profiler in plan.due_profilers() {
            let collector: Box<dyn Collector> = match plan.has_wrapper() {
                true => Box::new(Launch::new(profiler, &plan.settings, runs_at_once)?),
                false => profiler.prepare(runs_at_once, stop)?,
            };
            collectors.insert(profiler.to_string(), collector);
        }
        let machine = machine::tags();
        let mut hashes = Hashes::default();
        plan.configs.iter().for_each(|config| config.build.remember_in(&mut hashes));
        for input in plan.instances.iter().map(|instance| &instance.input) {
            hashes.remember(&input.stamp, &input.fingerprint);
        }
        let (warmed_up, hashes) = (Mutex::default(), Mutex::new(hashes));
        Ok(Self { plan, collectors, machine, runs_at_once, slurm_array: None, warmed_up, hashes })
    }

    fn collector(&self, run: &Run) -> &dyn Collector {
        &*self.collectors[&self.plan.profiler(run).to_string()]
    }

    fn hashes(&self) -> MutexGuard<'_, Hashes> {
        self.hashes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn claim(&self, run: &Run) -> Result<Claim> {
        Ok(match self.plan.settings.folder.try_lock(&self.plan.key(run))? {
            None => Claim::Busy,
            Some(_) if self.plan.result(run).is_some() => Claim::Done,
            Some(lock) => Claim::Ours(lock),
        })
    }

    /// The run's output goes to the folder `work`.
    fn task(&self, run: &Run, work: &Path) -> Result<Task> {
        let wrapper = launch::wrapper_in(work)?;
        let words = self.plan.words_with_wrapper(run, &wrapper);
        let is_wrapper_first = unpack(&words[0]) == wrapper;
        let has_part_of_cores = machine::allowed_cpus().len() < machine::reachable_cpus().len();
        Ok(Task {
            program: if is_wrapper_first { wrapper } else { program::find(&words[0])? },
            words: words.iter().map(|word| unpack(word)).collect(),
            stdout: Some(work.join(STDOUT)),
            stderr: work.join(STDERR),
            limits: self.plan.settings.limits,
            has_part_of_cores,
            stays_on_cores: has_part_of_cores && self.runs_at_once > 1,
            is_timed: true,
            ..Task::default()
        })
    }

    fn work_folder(&self) -> Result<WorkFolder> {
        WorkFolder::new(&self.plan.settings.folder.of_unfinished(), self.slurm_array.clone())
    }

    fn warm_up(&self, run: &Run, stop: &Stop) -> Result<()> {
        let is_cold =
            self.warmed_up.lock().is_ok_and(|mut warm| warm.insert((run.config, run.instance)));
        let (warm_up, nowhere) = (Run { repeat: 0, ..run.clone() }, || PathBuf::from("/dev/null"));
        for _ in (0..self.plan.settings.warmup).take_while(|_| is_cold) {
            let work = self.work_folder()?;
            let task = self.task(&warm_up, &work.path())?;
            let task = Task { stdout: Some(nowhere()), stderr: nowhere(), ..task };
            let outcome = match self.plan.has_wrapper() {
                true => {
                    let unprofiled = Launch::new(&Profiler::None, &self.plan.settings, 1)?;
                    unprofiled.measure(task, &work.path(), stop)?.outcome
                }
                false => task.run(stop)?,
            };
            if !matches!(outcome.end, End::Exited(_)) {
                break;
            }
        }
        Ok(())
    }

    /// A run that was suspended starts again, since its times would be wrong.
    pub fn measure(&self, run: &Run, meter: &mut LoadMeter, stop: &Stop) -> Result<Measured> {
        loop {
            let measured = self.measure_once(run, meter, stop)?;
            // Slurm also sends SIGCONT just before it ends a job.
            std::thread::sleep(SIGNAL_DELAY * u32::from(measured.outcome.was_suspended));
            if !measured.outcome.was_suspended || stop.is_requested() {
                return Ok(measured);
            }
        }
    }

    fn measure_once(&self, run: &Run, meter: &mut LoadMeter, stop: &Stop) -> Result<Measured> {
        let (settings, planned) = (&self.plan.settings, &self.plan.instances[run.instance].input);
        self.plan.configs[run.config].check_build(settings, &mut self.hashes())?;
        self.warm_up(run, stop)?;
        let work = self.work_folder()?;
        let task = self.task(run, &work.path())?;
        // If the input is gone, the program's own failure says so.
        let path = &PathBuf::from(unpack(&planned.path));
        let input = InputState::of(path, settings, &mut self.hashes()).unwrap_or_default();
        let first_reading = meter.read();
        let started = Utc::now().to_rfc3339_opts(SecondsFormat::Micros, true);
        let Measurement { outcome, profile, warnings, ranks } = match stop.is_requested() {
            true => Outcome::without_a_run(End::Stopped).into(),
            false => self.collector(run).measure(task, &work.path(), stop)?,
        };
        if let End::CannotStart(errno) = outcome.end {
            return Err(program::cannot_start(&self.plan.words(run)[0], Errno::from_raw(errno)));
        }
        self.plan.check_launcher(run, outcome.remote_launcher.as_deref())?;
        let readings = first_reading.zip(meter.read());
        let input = input.after_run(path, settings, &mut self.hashes());
        let InputState { hash: fingerprint, stamp, bytes, .. } = input;
        let input = Input { fingerprint, stamp, bytes, ..planned.clone() };
        let timeout = settings.limits.seconds;
        Ok(Measured { outcome, timeout, profile, warnings, ranks, started, input, readings, work })
    }

    /// Writes the reports, and moves the run into place. `None` if it was stopped before that.
    pub fn keep(
        &self,
        run: &Run,
        measured: Measured,
        meter: &mut LoadMeter,
        stop: &Stop,
    ) -> Result<Option<RunFile>> {
        if measured.outcome.end == End::Stopped {
            return Ok(None);
        }
        let (settings, config) = (&self.plan.settings, &self.plan.configs[run.config]);
        let work = &measured.work.path();
        let keeps_raw = self.plan.profiler(run).keeps_raw();
        let mut reporter = Reporter::new(work, settings.folder.of_sources(), keeps_raw, stop);
        reporter.warnings.clone_from(&measured.warnings);
        if let Some(profile) = &measured.profile {
            reporter.save_samples(profile)?;
        }
        self.collector(run).report(&mut reporter, &measured.outcome)?;
        if reporter.is_stopped {
            return Ok(None);
        }
        config.check_build(settings, &mut self.hashes())?;
        let mut file = self.describe(run, &measured, &reporter);
        // This machine's load says nothing of ranks.
        let load = meter.of_run(measured.readings, measured.outcome.usage);
        let load = load.filter(|_| measured.ranks.is_none() && !file.has_only_elapsed_time);
        file.tags.extend(load.map(|load| (OTHER_LOAD_TAG.to_owned(), load.to_string())));
        results::extract(work, &mut file, settings)?;
        // If a full disk made the program fail, this write fails too, since nothing is deleted yet.
        write_json(&work.join(run_file::NAME), &file)?;
        let of_ranks = file.ranks.iter().map(|rank| folder_of_rank(work, rank.number));
        for folder in of_ranks.filter(|folder| folder.exists()).chain([work.clone()]) {
            output_masks::mask_files(&folder, &self.plan.secrets(run))?;
        }
        edit_run_file(work, &mut file, |file| results::amend(work, file, settings))?;
        reporter.remove_temporary_files();
        Folder::sync(work, &file)?;

        let folder = &settings.folder;
        let _layout = folder.lock_layout()?;
        match folder.setup_of(&config.name).filter(|other| !other.agrees_with(&config.setup)) {
            Some(other) if config.replaces => folder.retire(&config.name, &other)?,
            Some(other) => config.check_same(&other, folder.path.display())?,
            None => {}
        }
        RunFolder::unfinished(work).move_to(&folder.of_run(&file.key()))?;
        Ok(Some(file))
    }

    fn describe(&self, run: &Run, measured: &Measured, reporter: &Reporter<'_>) -> RunFile {
        let (plan, outcome) = (self.plan, &measured.outcome);
        let (key, config) = (plan.key(run), &plan.configs[run.config]);
        let (status, exit_code) = results::ending(&outcome.end, &plan.settings);
        let signal = match outcome.end {
            End::Signalled(number) => {
                Some(Signal::try_from(number).map_or(number.to_string(), |name| name.to_string()))
            }
            _ => None,
        };
        let warnings = results::warnings(outcome, &plan.settings).chain(reporter.warnings.clone());
        let mut tags = self.machine.clone();
        tags.extend(tags_with_values([
            ("timeout", measured.timeout.map(|seconds| seconds.to_string())),
            ("memory_limit", plan.settings.limits.bytes.map(|bytes| bytes.to_string())),
            (ALLOWED_CPUS_TAG, Some(machine::allowed_cpus().len().to_string())),
            (results::SIGNAL_TAG, signal),
        ]));
        tags.extend(measured.ranks.iter().flat_map(|ranks| ranks.tags.clone()));
        tags.extend(plan.masked_tags(run));
        tags.extend(plan.settings.tags.clone());
        let keeps_times = plan.profiler(run).keeps_times();
        let mut ranks =
            measured.ranks.as_ref().map(|ranks| ranks.ranks.clone()).unwrap_or_default();
        ranks.iter_mut().for_each(|rank| rank.usage = rank.usage.filter(|_| keeps_times));
        let has_only_elapsed_time = match measured.ranks {
            Some(_) => ranks.is_empty() || ranks.iter().any(|rank| rank.is_missing),
            None => {
                outcome.remote_launcher.is_some() || config.build.remote_launcher(false).is_some()
            }
        };
        RunFile {
            unmasked_config: None,
            format: run_file::FORMAT,
            instance: key.instance,
            config: key.config,
            repeat: key.repeat,
            status: status.to_owned(),
            exit_code,
            started: measured.started.clone(),
            usage: keeps_times.then_some(outcome.usage),
            has_only_elapsed_time,
            ranks,
            setup: config.setup.clone(),
            input: measured.input.clone(),
            tags,
            extracted: Default::default(),
            answer_pattern: None,
            reports: reporter.reports.clone(),
            warnings: warnings.map(|warning| warning.to_string()).collect(),
            extraction_warnings: Default::default(),
        }
    }
}
