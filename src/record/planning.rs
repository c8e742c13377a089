//! Decides which runs a command asks for, in what order, and which of them are still to be made.

use std::iter::repeat;
use std::path::PathBuf;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::config::Config;
use super::files::not_ours;
use super::folder::Folder;
use super::hashes::Hashes;
use super::instances::Instance;
use super::plan::{Plan, Run};
use super::profilers::Profiler;
use super::race_rules::RaceRules;
use super::replacement::Replacement;
use super::settings::Settings;
use super::warning::RecordWarning;
use super::{features, instances, program, results, rows};
use crate::campaign::race::{draw, is_mark};
use crate::campaign::renames::NameMap;
use crate::campaign::run::{RunKey, STATUS_OK};
use crate::campaign::user_tables::FeatureTable;
use crate::profile::report::Tags;
use crate::readers::recorded::run_file::{self, RunFile};
use crate::sheets::InstanceTable;

const MAX_RUNS: usize = 1_000_000;

pub enum Inputs {
    /// Packed, as `os_text` says.
    Paths(Vec<String>),
    Rows(PathBuf, InstanceTable),
}

pub struct Request {
    pub inputs: Inputs,
    pub features: Option<PathBuf>,
    /// Each factor with its values.
    pub factors: Vec<(String, Vec<String>)>,
    pub config: Option<String>,
    pub repeats: u32,
    pub retry: bool,
    /// Whether the runs are made in a Slurm job.
    pub is_in_slurm_job: bool,
    pub settings: Settings,
    pub race: Option<RaceRules>,
    /// What the flags may also mean. A config that has runs with one of these keeps it.
    pub other_profilers: Vec<Profiler>,
}

/// Makes the plan, and writes nothing.
pub fn plan(
    request: Request,
    renamed_configs: &NameMap,
    warnings: &mut Vec<RecordWarning>,
) -> Result<Plan> {
    let sizes = request.factors.iter().map(|(_, values)| values.len());
    let inputs = match &request.inputs {
        Inputs::Paths(paths) => paths.len(),
        Inputs::Rows(_, table) => table.arguments.len(),
    };
    let sizes = sizes.chain([inputs, request.repeats as usize]);
    if sizes.fold(1, usize::saturating_mul) > MAX_RUNS {
        bail!(
            "this would be more than {MAX_RUNS} runs\n  fix: give fewer inputs, values or --repeats"
        );
    }
    let (mut configs, mut settings) = (configs(&request)?, request.settings);
    for config in &mut configs {
        config.renamed_to = renamed_configs
            .is_old(&config.name)
            .then(|| renamed_configs.current(&config.name).to_owned());
        config.keep_profiler(&request.other_profilers, &settings.folder);
    }
    let interrupted: Vec<_> =
        configs.iter_mut().map(|config| check_against_folder(config, &settings)).try_collect()?;
    results::keep_extractions(&configs, &mut settings);
    let (instances, feature_tables) =
        instances_and_features(request.inputs, request.features, &settings, warnings)?;
    let mut order = interleaved(configs.len(), instances.len(), request.repeats).collect_vec();
    if request.race.is_some() {
        let drawn =
            (0..instances.len()).sorted_by_key(|index| draw(&instances[*index].name)).collect_vec();
        order.sort_by_key(|(_, place, _)| *place);
        order.iter_mut().for_each(|(_, instance, _)| *instance = drawn[*instance]);
    }
    let mut plan = Plan {
        settings,
        configs,
        instances,
        runs: Vec::new(),
        race: request.race,
        expected_answers: Default::default(),
        feature_tables,
    };
    for (config, instance, repeat) in order {
        let mut run = Run {
            config,
            instance,
            repeat,
            earlier: None,
            is_due: true,
            replaces: false,
            is_remade: false,
            has_race_result: false,
            is_excluded: false,
        };
        let (key, setup, settings) = (plan.key(&run), &plan.configs[config].setup, &plan.settings);
        let earlier = earlier_result(&settings.folder, &key, warnings)?;
        run.earlier = earlier.as_ref().map(|file| file.started.clone());
        let awaits_run =
            |pending: &Replacement| pending.is_waiting_for(&key, run.earlier.as_deref());
        run.replaces = settings.replace || interrupted[config].as_ref().is_some_and(awaits_run);
        if let Some(file) = earlier.filter(|file| file.setup.agrees_with(setup)) {
            let is_ok = results::status_now(&file, settings) == STATUS_OK;
            run.is_due = run.replaces || request.retry && !is_ok;
            run.is_remade = run.is_due;
            run.has_race_result = file.tags.keys().any(|tag| is_mark(tag));
        }
        if run.is_due {
            settings.folder.check_vacancy(&key, setup, plan.profiler(&run).keeps_raw())?;
        }
        plan.runs.push(run);
    }
    let resumed = plan.runs.iter().filter(|run| run.replaces && run.earlier.is_some()).count();
    if resumed > 0 && !plan.settings.replace {
        warnings.push(RecordWarning::ResumesReplacement { runs: resumed });
    }
    // Where the program differs from run to run, `Config::new` has not looked for it.
    let unchecked = plan.due().filter(|run| plan.configs[run.config].setup.program_hash.is_empty());
    for name in unchecked.map(|run| plan.program(run)).unique() {
        program::find(&name)?;
    }
    for run in plan.due().unique_by(|run| run.config).filter(|_| !plan.has_wrapper()) {
        let launcher = plan.configs[run.config].build.remote_launcher(request.is_in_slurm_job);
        plan.check_launcher(run, launcher)?;
    }
    Ok(plan)
}

fn instances_and_features(
    inputs: Inputs,
    features: Option<PathBuf>,
    settings: &Settings,
    warnings: &mut Vec<RecordWarning>,
) -> Result<(Vec<Instance>, Vec<FeatureTable>)> {
    let mut tables = Vec::new();
    let is_worth_warning = |changed: &[String]| !changed.is_empty() && !settings.replace;
    let instances = match inputs {
        Inputs::Paths(paths) => {
            let (instances, paths) = instances::name(&paths, settings)?;
            warnings
                .extend(is_worth_warning(&paths).then_some(RecordWarning::InputsChanged { paths }));
            instances
        }
        Inputs::Rows(path, table) => {
            let rows::Rows { instances, changed, features } = rows::instances(table, settings)?;
            if is_worth_warning(&changed) {
                warnings.push(RecordWarning::RowsChanged { instances: changed });
            }
            tables.push((path, features));
            instances
        }
    };
    if let Some(path) = features {
        let table = features::read(&path, &instances)?;
        let instances = features::unlisted(&table, &instances);
        if !instances.is_empty() {
            warnings.push(RecordWarning::WithoutFeatures { path: path.clone(), instances });
        }
        tables.push((path, table));
    }
    for (path, table) in &tables {
        let warning = |text| RecordWarning::FromTableReader { path: path.clone(), text };
        warnings.extend(table.warnings.iter().cloned().map(warning));
    }
    let tables = tables.into_iter().map(|(_, table)| table);
    Ok((instances, tables.filter(|table| !table.names.is_empty()).collect()))
}

fn configs(request: &Request) -> Result<Vec<Config>> {
    let choices =
        request.factors.iter().map(|(name, values)| repeat(name.clone()).zip(values.clone()));
    let mut hashes = Hashes::default();
    let config = |tags| Config::new(request.config.clone(), tags, &request.settings, &mut hashes);
    choices.multi_cartesian_product().map(Tags::from_iter).map(config).collect()
}

/// Refuses a config that would mix with the folder's runs. Returns its interrupted replacement.
fn check_against_folder(config: &mut Config, settings: &Settings) -> Result<Option<Replacement>> {
    let folder = &settings.folder;
    let interrupted = config.replacement(folder);
    config.replaces = settings.replace || interrupted.is_some();
    if settings.replace {
        folder.check_replaceable(&config.name)?;
    } else if let Some(other) = folder.setup_of(&config.name).filter(|_| !config.replaces) {
        config.check_same(&other, folder.path.display())?;
    }
    Ok(interrupted)
}

fn earlier_result(
    folder: &Folder,
    run: &RunKey,
    warnings: &mut Vec<RecordWarning>,
) -> Result<Option<RunFile>> {
    let path = folder.of_run(run);
    if !path.join(run_file::NAME).exists() {
        return Ok(None);
    }
    match RunFile::read(&path) {
        Ok(file) if file.key() == *run => Ok(Some(file)),
        Ok(file) => Err(not_ours(&path, &format!("it holds the run {}", file.key()))),
        Err(_) if let Some(error) = RunFile::too_new(&path) => bail!(error.in_file(&path)),
        Err(error) => {
            warnings.push(RecordWarning::DamagedRun { folder: path, error });
            Ok(None)
        }
    }
}

/// Each run's config, instance and repeat. An instance's configs run back to back. Their order is
/// mirrored and rotated each time, so that a steady drift or a warm cache favours no config.
fn interleaved(
    configs: usize,
    instances: usize,
    repeats: u32,
) -> impl Iterator<Item = (usize, usize, u32)> {
    (0..repeats).cartesian_product(0..instances).flat_map(move |(repeat, instance)| {
        let (is_mirrored, rotation) =
            ((repeat as usize + instance) % 2 == 1, repeat as usize / 2 + instance / 2);
        (0..configs).map(move |position| {
            let position = if is_mirrored { configs - 1 - position } else { position };
            ((position + rotation) % configs, instance, repeat + 1)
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
            assert!(order.iter().all_unique());
            assert_eq!(order.len(), configs * instances * repeats as usize);
            let cases = order.iter().map(|&(config, instance, _)| (instance, config));
            let sums = cases.zip(0_usize..).into_grouping_map().sum();
            for instance in 0..instances {
                assert!((0..configs).map(|config| sums[&(instance, config)]).all_equal());
            }
        }
    }
}
