//! Which runs a command asks for, in what order, and which of them are still to do.

use anyhow::{Error, Result, anyhow, bail};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::folder::Folder;
use super::instances::{self, Instance};
use super::profilers::Profiler;
use super::program::{self, Program};
use super::results;
use super::template::{self, RunValues, Template};
use super::watcher::Limits;
use crate::campaign::factors;
use crate::campaign::run::{DEFAULT_CONFIG, RunKey, STATUS_OK};
use crate::profile::report::Tags;
use crate::readers::extract::Extraction;
use crate::readers::recorded::run_file::{RunFile, Setup};
use crate::wording::excerpt;

pub const MAX_RUNS: usize = 1_000_000;

pub struct Request {
    pub inputs: Vec<String>,
    /// Each factor with its values.
    pub factors: Vec<(String, Vec<String>)>,
    pub config: Option<String>,
    pub repeats: u32,
    pub retry: bool,
    pub settings: Settings,
}

/// How each run is made.
#[derive(Clone, Serialize, Deserialize)]
pub struct Settings {
    pub template: Template,
    pub folder: Folder,
    pub profiler: Profiler,
    pub warmup: u32,
    pub limits: Limits,
    pub ok_exit: Vec<u8>,
    pub extractions: Vec<Extraction>,
    pub replace: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Config {
    pub name: String,
    pub factors: Tags,
    pub program: Program,
    pub setup: Setup,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    pub config: usize,
    pub instance: usize,
    pub repeat: u32,
    /// When the execution started that the folder held as the plan was made.
    pub earlier: Option<String>,
    pub is_due: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub settings: Settings,
    pub configs: Vec<Config>,
    pub instances: Vec<Instance>,
    pub runs: Vec<Run>,
}

impl Plan {
    /// It only reads.
    pub fn new(request: Request, warnings: &mut Vec<String>) -> Result<Self> {
        let sizes = request.factors.iter().map(|(_, values)| values.len());
        let sizes = sizes.chain([request.inputs.len(), request.repeats as usize]);
        if sizes.fold(1, usize::saturating_mul) > MAX_RUNS {
            bail!(
                "this would be more than {MAX_RUNS} runs\n  fix: give fewer inputs, values or --repeats"
            );
        }
        let (configs, settings) = (configs(&request)?, request.settings);
        for config in configs.iter().filter(|_| !settings.replace) {
            if let Some(other) = settings.folder.any_run_of(&config.name) {
                config.check_same(&other.setup, &settings.folder.path.display().to_string())?;
            }
        }
        let known = settings.folder.a_run_of_each_config_and_instance();
        let known =
            known.sorted_by(|a, b| b.started.cmp(&a.started)).unique_by(|own| own.instance.clone());
        let known =
            known.map(|own| Instance { name: own.instance, input: own.input }).collect_vec();
        let mut of_inputs = Vec::new();
        let instances = instances::name(&request.inputs, &known, &mut of_inputs)?;
        warnings.extend(of_inputs.into_iter().filter(|_| !settings.replace));
        let mut plan = Self { settings, configs, instances, runs: Vec::new() };
        for (config, instance, repeat) in
            interleaved(plan.configs.len(), plan.instances.len(), request.repeats)
        {
            let mut run = Run { config, instance, repeat, earlier: None, is_due: true };
            if let Some(file) = plan.earlier(&run, warnings) {
                let is_ok = results::status_now(&file, &plan.settings) == STATUS_OK;
                run.is_due = plan.settings.replace || request.retry && !is_ok;
                run.earlier = Some(file.started);
            }
            plan.runs.push(run);
        }
        // Where the program differs from run to run, `configs` has not looked for it.
        let unchecked =
            plan.due().filter(|run| plan.configs[run.config].setup.program_hash.is_empty());
        unchecked
            .map(|run| plan.words(run).swap_remove(0))
            .unique()
            .try_for_each(|own| program::find(&own).map(drop))?;
        Ok(plan)
    }

    fn earlier(&self, run: &Run, warnings: &mut Vec<String>) -> Option<RunFile> {
        let path = self.settings.folder.of_run(&self.key(run));
        let read = path.exists().then(|| RunFile::read(&path))?;
        let warn = |error: &crate::input::error::InputError| {
            let what = error.message.lines().next().unwrap_or_default();
            warnings.push(format!("{}: {what}, so this run is made again", path.display()));
        };
        read.inspect_err(warn).ok()
    }

    pub fn due(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(|run| run.is_due)
    }

    pub fn key(&self, run: &Run) -> RunKey {
        RunKey {
            instance: self.instances[run.instance].name.clone(),
            config: self.configs[run.config].name.clone(),
            repeat: run.repeat.to_string(),
        }
    }

    pub fn words(&self, run: &Run) -> Vec<String> {
        let Instance { name, input } = &self.instances[run.instance];
        let values =
            RunValues { input: &input.path, instance: name, repeat: &run.repeat.to_string() };
        self.settings.template.words(&self.configs[run.config].factors, Some(&values))
    }

    /// What the folder holds of `run` now, unless that is still to be replaced.
    pub fn result(&self, run: &Run) -> Option<RunFile> {
        let file = RunFile::read(&self.settings.folder.of_run(&self.key(run))).ok()?;
        let is_current = !run.is_due || run.earlier.as_ref() != Some(&file.started);
        (is_current && file.setup == self.configs[run.config].setup).then_some(file)
    }

    /// Gives the runs that are not made again this command's `--ok-exit` and `--extract`.
    pub fn amend_earlier_runs(&self) -> Result<()> {
        let Settings { ok_exit, extractions, folder, .. } = &self.settings;
        let has_news = !ok_exit.is_empty() || !extractions.is_empty();
        for run in self.runs.iter().filter(|run| has_news && !run.is_due) {
            let key = self.key(run);
            if let (Some(_lock), Some(file)) = (folder.try_lock(&key)?, self.result(run)) {
                results::amend(&folder.of_run(&key), file, &self.settings)?;
            }
        }
        Ok(())
    }

    /// The plan of these runs alone.
    pub fn part(&self, runs: &[&Run]) -> Self {
        let used: indexmap::IndexSet<usize> = runs.iter().map(|run| run.instance).collect();
        let renumbered = |run: &&Run| Run {
            instance: used.get_index_of(&run.instance).unwrap_or_default(),
            ..(*run).clone()
        };
        Self {
            settings: self.settings.clone(),
            configs: self.configs.clone(),
            instances: used.iter().map(|own| self.instances[*own].clone()).collect(),
            runs: runs.iter().map(renumbered).collect(),
        }
    }
}

impl Config {
    /// `other` is the setup of this config's runs in `place`.
    pub fn check_same(&self, other: &Setup, place: &str) -> Result<(), Error> {
        let own = &self.setup;
        let (what, cause) = match () {
            () if own == other => return Ok(()),
            () if own.command_template != other.command_template => (
                "command",
                format!(
                    "they ran `{}`, and this is `{}`",
                    other.command_template, own.command_template
                ),
            ),
            () if own.program_hash != other.program_hash => (
                "build of the program",
                format!(
                    "its hash was {:.12}, and is now {:.12}",
                    other.program_hash, own.program_hash
                ),
            ),
            () => (
                "profiler",
                format!("they had `{}`, and this is `{}`", other.profiler, own.profiler),
            ),
        };
        let another_name = match self.factors.is_empty() {
            true => "--config NAME",
            false => "a new factor, such as --param try=2,",
        };
        Err(anyhow!(
            "the config {} has runs of another {what} in {place}\n  cause: {cause}\n  fix: add {another_name} to keep both, or --replace to drop the earlier runs",
            excerpt(&self.name)
        ))
    }
}

fn configs(request: &Request) -> Result<Vec<Config>> {
    let choices = request
        .factors
        .iter()
        .map(|(name, values)| values.iter().map(move |value| (name.clone(), value.clone())));
    let Settings { template, profiler, .. } = &request.settings;
    let mut hashed = program::Hashed::default();
    let config = |factors: Tags| {
        let of_factors = factors::join(factors.iter().map(|(name, value)| (&**name, &**value)));
        let name = request.config.clone().or(Some(of_factors).filter(|own| !own.is_empty()));
        let program = Program::of(&template.fixed_words(&factors), &mut hashed)?;
        let setup = Setup {
            command_template: template::shown(&template.words(&factors, None)),
            program_hash: program.hash(),
            profiler: profiler.to_string(),
        };
        Ok(Config { name: name.unwrap_or(DEFAULT_CONFIG.into()), factors, program, setup })
    };
    choices.multi_cartesian_product().map(Tags::from_iter).map(config).collect()
}

/// Config, instance and repeat. An instance's configs run back to back, and their order is mirrored
/// and turned from one time to the next, so that a steady drift or a warm cache favours none.
fn interleaved(
    configs: usize,
    instances: usize,
    repeats: u32,
) -> impl Iterator<Item = (usize, usize, u32)> {
    (0..repeats).cartesian_product(0..instances).flat_map(move |(repeat, instance)| {
        let (is_mirrored, turn) =
            ((repeat as usize + instance) % 2 == 1, repeat as usize / 2 + instance / 2);
        (0..configs).map(move |position| {
            let position = if is_mirrored { configs - 1 - position } else { position };
            ((position + turn) % configs, instance, repeat + 1)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn over_an_even_number_of_repeats_every_config_has_the_same_mean_position() {
        for (configs, instances, repeats) in itertools::iproduct!(1..6, 1..5, [2, 4, 10]) {
            let order = interleaved(configs, instances, repeats).collect_vec();
            assert!(
                order.iter().all_unique() && order.len() == configs * instances * repeats as usize
            );
            let positions = order.iter().enumerate().map(|(at, run)| ((run.1, run.0), at));
            let sums = positions.into_grouping_map().sum();
            for instance in 0..instances {
                assert!((0..configs).map(|config| sums[&(instance, config)]).all_equal());
            }
        }
    }
}
