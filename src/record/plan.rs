//! Which runs a command asks for, in what order, and which of them are still to do.

use anyhow::{Error, Result, anyhow, bail};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::folder::Folder;
use super::instances::{self, Instance};
use super::profilers::Profiler;
use super::program::{self, Program};
use super::replacement::Replacement;
use super::results;
use super::run_folder::not_ours;
use super::template::{RunValues, Template};
use super::watcher::Limits;
use crate::campaign::factors;
use crate::campaign::run::{DEFAULT_CONFIG, RunKey, STATUS_OK};
use crate::campaign::secrets::mask_recorded_run;
use crate::command_line::{Secrets, shown};
use crate::profile::report::{COMMAND_TAG, COMMAND_TEMPLATE_TAG, Tags};
use crate::readers::extract::Extraction;
use crate::readers::recorded::run_file::{self, RunFile, Setup};
use crate::wording::{count, excerpt};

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
    /// Whether its runs of another setup may go: under `--replace`, or after an interrupted one.
    #[serde(default)]
    pub replaces: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    pub config: usize,
    pub instance: usize,
    pub repeat: u32,
    /// When the execution started that the folder held as the plan was made.
    pub earlier: Option<String>,
    pub is_due: bool,
    /// Whether it takes the place of any run of its name, wherever that came from.
    #[serde(default)]
    pub replaces: bool,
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
        let (mut configs, settings) = (configs(&request)?, request.settings);
        let interrupted =
            configs.iter().map(|config| config.replacement(&settings.folder)).collect_vec();
        for (config, interrupted) in configs.iter_mut().zip(&interrupted) {
            config.replaces = settings.replace || interrupted.is_some();
            if settings.replace {
                settings.folder.check_replaceable(&config.name)?;
            } else if let Some(other) =
                settings.folder.any_run_of(&config.name).filter(|_| !config.replaces)
            {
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
            let mut run =
                Run { config, instance, repeat, earlier: None, is_due: true, replaces: false };
            let (key, setup) = (plan.key(&run), &plan.configs[config].setup);
            let earlier = plan.earlier(&key, warnings)?;
            run.earlier = earlier.as_ref().map(|file| file.started.clone());
            run.replaces = plan.settings.replace
                || interrupted[config]
                    .as_ref()
                    .is_some_and(|left| left.is_waiting_for(&key, run.earlier.as_deref()));
            if let Some(file) = earlier.filter(|file| file.setup == *setup) {
                let is_ok = results::status_now(&file, &plan.settings) == STATUS_OK;
                run.is_due = run.replaces || request.retry && !is_ok;
            }
            if run.is_due {
                plan.settings.folder.check_vacancy(
                    &key,
                    setup,
                    plan.settings.profiler.keeps_raw(),
                )?;
            }
            plan.runs.push(run);
        }
        let resumed = plan.runs.iter().filter(|run| run.replaces && run.earlier.is_some()).count();
        if resumed > 0 && !plan.settings.replace {
            warnings.push(format!(
                "an interrupted --replace had yet to replace {}, so this command does",
                count(resumed, "run")
            ));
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

    fn earlier(&self, run: &RunKey, warnings: &mut Vec<String>) -> Result<Option<RunFile>> {
        let path = self.settings.folder.of_run(run);
        if !path.join(run_file::NAME).exists() {
            return Ok(None);
        }
        match RunFile::read(&path) {
            Ok(file) if file.key() == *run => Ok(Some(file)),
            Ok(file) => Err(not_ours(&path, &format!("it holds the run {}", file.key()))),
            Err(_) if let Some(error) = RunFile::too_new(&path) => bail!(error.in_file(&path)),
            Err(error) => {
                let what = error.diagnostic.what;
                warnings.push(format!("{}: {what}, so this run is made again", path.display()));
                Ok(None)
            }
        }
    }

    /// Makes the output folder, and notes there what is to be replaced.
    pub fn prepare_folder(&self) -> Result<()> {
        let folder = &self.settings.folder;
        folder.prepare()?;
        let _layout = folder.lock_layout()?;
        let runs = self.runs.iter().into_group_map_by(|run| run.config);
        for (position, config) in self.configs.iter().enumerate().filter(|_| self.settings.replace)
        {
            let mut replacement = config
                .replacement(folder)
                .unwrap_or_else(|| Replacement::new(&config.name, &config.setup));
            runs[&position]
                .iter()
                .for_each(|run| replacement.add(self.key(run), run.earlier.clone()));
            replacement.write(folder)?;
        }
        Ok(())
    }

    /// For when the runs are loaded. A command of another setup shows that the user has given a
    /// replacement up.
    pub fn forget_ended_replacements(&self) -> Result<()> {
        let folder = &self.settings.folder;
        for config in
            self.configs.iter().filter(|config| folder.of_replacement(&config.name).exists())
        {
            let _layout = folder.lock_layout()?;
            let replacement = Replacement::read(folder, &config.name);
            if let Some(ended) =
                replacement.filter(|left| left.setup != config.setup || left.is_done(folder))
            {
                ended.remove(folder);
            }
        }
        Ok(())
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

    /// The run's command and factors, as they are stored.
    pub fn masked_tags(&self, run: &Run) -> Tags {
        let mut tags = tags_of_config(&self.settings.template, &self.configs[run.config].factors);
        tags.insert(COMMAND_TAG.to_owned(), shown(&self.words(run)));
        mask_recorded_run(&mut String::new(), &mut tags);
        tags.remove(COMMAND_TEMPLATE_TAG);
        tags
    }

    pub fn secrets(&self, run: &Run) -> Secrets {
        Secrets::of(&shown(&self.words(run)), &self.configs[run.config].factors)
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
    /// What an earlier command of this setup has yet to replace.
    fn replacement(&self, folder: &Folder) -> Option<Replacement> {
        Replacement::read(folder, &self.name).filter(|replacement| replacement.setup == self.setup)
    }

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

/// With their secrets.
fn tags_of_config(template: &Template, factors: &Tags) -> Tags {
    let command = (COMMAND_TEMPLATE_TAG.to_owned(), shown(&template.words(factors, None)));
    factors.clone().into_iter().chain([command]).collect()
}

fn configs(request: &Request) -> Result<Vec<Config>> {
    let choices = request
        .factors
        .iter()
        .map(|(name, values)| values.iter().map(move |value| (name.clone(), value.clone())));
    let Settings { template, profiler, .. } = &request.settings;
    let mut hashed = program::Hashed::default();
    let config = |factors: Tags| {
        let mut of_factors = factors::join(factors.iter().map(|(name, value)| (&**name, &**value)));
        let mut tags = tags_of_config(template, &factors);
        mask_recorded_run(&mut of_factors, &mut tags);
        let name = request.config.clone().or(Some(of_factors).filter(|own| !own.is_empty()));
        let program = Program::of(&template.fixed_words(&factors), &mut hashed)?;
        let setup = Setup {
            command_template: tags.remove(COMMAND_TEMPLATE_TAG).unwrap_or_default(),
            program_hash: program.hash(),
            profiler: profiler.to_string(),
        };
        Ok(Config {
            name: name.unwrap_or(DEFAULT_CONFIG.into()),
            factors,
            program,
            setup,
            replaces: false,
        })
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
