//! The runs of one command, and their state in the output folder. Slurm's jobs read it as JSON.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use indexmap::IndexSet;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::config::Config;
use super::files::write_json;
use super::instances::Instance;
use super::profilers::Profiler;
use super::race_rules::RaceRules;
use super::replacement::Replacement;
use super::settings::Settings;
use super::template::{INPUT, INSTANCE, PROFILE, REPEAT};
use super::warning::RecordWarning;
use super::{features, launchers, results};
use crate::campaign::answers::STATUS_WRONG_ANSWER;
use crate::campaign::race::is_mark;
use crate::campaign::run::RunKey;
use crate::campaign::secrets::mask_recorded_run;
use crate::campaign::user_tables::FeatureTable;
use crate::command_line::os_text::pack;
use crate::command_line::{Secrets, shown};
use crate::profile::report::{COMMAND_TAG, COMMAND_TEMPLATE_TAG, Tags};
use crate::readers::recorded::run_file::{self, RunFile};
use crate::store::Snapshot;

/// `config` and `instance` are positions in the plan's lists.
#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    pub config: usize,
    pub instance: usize,
    pub repeat: u32,
    /// The start time of this run's existing result, if any.
    pub earlier: Option<String>,
    /// Whether this command makes the run.
    pub is_due: bool,
    /// Whether it replaces any run with its name, wherever that run came from.
    #[serde(default)]
    pub replaces: bool,
    /// Whether it is due though the folder has a result of the same setup.
    pub is_remade: bool,
    /// Whether that result is the last that counted of a config which a race stopped early.
    pub has_race_result: bool,
    /// Whether `exclude` covers it in the database.
    pub is_excluded: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub settings: Settings,
    pub configs: Vec<Config>,
    pub instances: Vec<Instance>,
    /// In a race, those of one instance are together.
    pub runs: Vec<Run>,
    pub race: Option<RaceRules>,
    /// By instance. Slurm's jobs have no other way to know them.
    #[serde(default)]
    pub expected_answers: BTreeMap<String, String>,
    /// From `--instances` and `--features`. They reach Slurm's jobs through the folder.
    #[serde(skip)]
    pub feature_tables: Vec<FeatureTable>,
}

impl Plan {
    /// Finds the expected answers and the excluded runs. `stored` is the database, if there is one.
    pub fn consult(&mut self, stored: Option<&Snapshot>) -> Result<()> {
        let (folder, tables) = (&self.settings.folder, &self.feature_tables);
        self.expected_answers =
            features::expected_answers(&self.instances, stored, folder, tables)?;
        let Some(snapshot) = stored else { return Ok(()) };
        let renames = snapshot.renames()?;
        for position in 0..self.runs.len() {
            let key = renames.current(&self.key(&self.runs[position]));
            self.runs[position].is_excluded = snapshot.is_excluded(&key)?;
        }
        Ok(())
    }

    /// A race leaves out each instance and config whose runs are all excluded, unless too few
    /// would be left.
    pub fn leave_excluded_out_of_race(&mut self) -> Option<RecordWarning> {
        self.race.as_ref()?;
        let planned = self.runs.len();
        let counted = self.runs.iter().filter(|run| !run.is_excluded);
        let instances: IndexSet<_> = counted.clone().map(|run| run.instance).collect();
        let configs: IndexSet<_> = counted.map(|run| run.config).sorted().collect();
        if configs.len() > 1 {
            self.runs.retain_mut(|run| {
                let position = configs.get_index_of(&run.config);
                run.config = position.unwrap_or_default();
                position.is_some() && instances.contains(&run.instance)
            });
            self.configs = configs.iter().map(|config| self.configs[*config].clone()).collect();
        }
        if self.runs.iter().any(|run| run.is_excluded) {
            return Some(RecordWarning::RaceHasExcludedRuns);
        }
        let runs = planned - self.runs.len();
        (runs > 0).then_some(RecordWarning::RaceLeavesOut { runs })
    }

    /// The status that the database gives the run, which also depends on its answer.
    pub fn status<'f>(&self, file: &'f RunFile) -> &'f str {
        let expected = self.expected_answers.get(&file.instance).map(String::as_str);
        if results::has_wrong_answer(file, expected) { STATUS_WRONG_ANSWER } else { &file.status }
    }

    /// Makes the output folder, and notes there what is to be replaced.
    pub fn prepare_folder(&self) -> Result<()> {
        let Settings { folder, replace, .. } = &self.settings;
        folder.prepare()?;
        let _layout = folder.lock_layout()?;
        let runs = self.runs.iter().into_group_map_by(|run| run.config);
        for (position, config) in self.configs.iter().enumerate().filter(|_| *replace) {
            let new = || Replacement::new(&config.name, &config.setup);
            let mut replacement = config.replacement(folder).unwrap_or_else(new);
            for run in &runs[&position] {
                replacement.add(self.key(run), run.earlier.clone());
            }
            replacement.write(folder)?;
        }
        Ok(())
    }

    /// Call this once the runs are loaded. A command with another setup shows that the user has
    /// abandoned a replacement.
    pub fn forget_ended_replacements(&self) -> Result<()> {
        let folder = &self.settings.folder;
        let is_being_replaced = |config: &&Config| folder.of_replacement(&config.name).exists();
        for config in self.configs.iter().filter(is_being_replaced) {
            let _layout = folder.lock_layout()?;
            let has_ended =
                |old: &Replacement| !old.setup.agrees_with(&config.setup) || old.is_done(folder);
            if let Some(ended) = Replacement::read(folder, &config.name).filter(has_ended) {
                ended.remove(folder);
            }
        }
        Ok(())
    }

    pub fn due(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(|run| run.is_due)
    }

    pub fn profiler(&self, run: &Run) -> &Profiler {
        self.configs[run.config].kept_profiler.as_ref().unwrap_or(&self.settings.profiler)
    }

    /// The distinct profilers of the runs that are due.
    pub fn due_profilers(&self) -> impl Iterator<Item = &Profiler> {
        let one_per_config = self.due().unique_by(|run| run.config);
        one_per_config.map(|run| self.profiler(run)).unique_by(ToString::to_string)
    }

    pub fn key(&self, run: &Run) -> RunKey {
        RunKey {
            instance: self.instances[run.instance].name.clone(),
            config: self.configs[run.config].name.clone(),
            repeat: run.repeat.to_string(),
        }
    }

    /// Whether the ranks are recorded, each by a wrapper. All configs have the same factors.
    pub fn has_wrapper(&self) -> bool {
        self.configs.iter().any(|config| self.settings.template.has_wrapper(&config.factors))
    }

    /// Refuses a launcher whose ranks are not its children, unless elapsed time is all that counts.
    pub fn check_launcher(&self, run: &Run, launcher: Option<&str>) -> Result<()> {
        let needs_ranks =
            !matches!(self.profiler(run), Profiler::None) || self.settings.limits.bytes.is_some();
        launcher.filter(|_| needs_ranks).map_or(Ok(()), |name| Err(launchers::refusal(name)))
    }

    /// `{profile}` stays as it is.
    pub fn words(&self, run: &Run) -> Vec<String> {
        self.settings.template.words(&self.values(run))
    }

    pub fn words_with_wrapper(&self, run: &Run, wrapper: &Path) -> Vec<String> {
        let mut values = self.values(run);
        values.entry(PROFILE.to_owned()).or_insert_with(|| pack(wrapper));
        self.settings.template.words(&values)
    }

    /// The first word of the run's command, other than `{profile}`.
    pub fn program(&self, run: &Run) -> String {
        let template = self.settings.template.without_wrapper(&self.configs[run.config].factors);
        template.words(&self.values(run)).swap_remove(0)
    }

    fn values(&self, run: &Run) -> Tags {
        let Instance { name, input, arguments } = &self.instances[run.instance];
        let of_run = [(INPUT, &input.path), (INSTANCE, name), (REPEAT, &run.repeat.to_string())];
        let mut values = self.configs[run.config].factors.clone();
        values.extend(of_run.map(|(placeholder, value)| (placeholder.to_owned(), value.clone())));
        values.extend(arguments.clone());
        values
    }

    /// The run's command and factors, as they are stored.
    pub fn masked_tags(&self, run: &Run) -> Tags {
        let mut tags = self.settings.template.unmasked_tags(&self.configs[run.config].factors);
        let mut command = shown(&self.words(run));
        if !self.instances[run.instance].arguments.is_empty() {
            command = self.secrets(run).mask_command(&command);
        }
        tags.insert(COMMAND_TAG.to_owned(), command);
        mask_recorded_run(&mut String::new(), &mut tags);
        tags.remove(COMMAND_TEMPLATE_TAG);
        tags
    }

    pub fn secrets(&self, run: &Run) -> Secrets {
        let mut parameters = self.configs[run.config].factors.clone();
        parameters.extend(self.instances[run.instance].arguments.clone());
        Secrets::of(&shown(&self.words(run)), &parameters)
    }

    /// The run's result in the folder, unless that result is still to be replaced.
    pub fn result(&self, run: &Run) -> Option<RunFile> {
        let file = RunFile::read(&self.settings.folder.of_run(&self.key(run))).ok()?;
        let is_current = !run.is_due || run.earlier.as_ref() != Some(&file.started);
        (is_current && file.setup.agrees_with(&self.configs[run.config].setup)).then_some(file)
    }

    /// Applies this command's `--ok-exit`, `--extract`, `--answer` and `--tag` to the runs that are not made again.
    pub fn amend_earlier_runs(&self) -> Result<()> {
        let Settings { ok_exit, extractions, tags, folder, .. } = &self.settings;
        let has_amendments = !ok_exit.is_empty() || !extractions.is_empty() || !tags.is_empty();
        for run in self.runs.iter().filter(|run| has_amendments && !run.is_due) {
            let path = folder.of_run(&self.key(run));
            self.edit_result(run, |file| results::amend(&path, file, &self.settings))?;
        }
        Ok(())
    }

    /// Without `--race`, every run is wanted, so an absent one no longer counts as skipped.
    pub fn forget_race_results(&self) -> Result<()> {
        for run in self.runs.iter().filter(|run| run.has_race_result && self.race.is_none()) {
            self.set_race_marks(run, Tags::new())?;
        }
        Ok(())
    }

    /// Returns whether the run's file has changed.
    pub fn set_race_marks(&self, run: &Run, marks: Tags) -> Result<bool> {
        self.edit_result(run, |file| {
            file.tags.retain(|name, _| !is_mark(name));
            file.tags.extend(marks);
            Ok(())
        })
    }

    /// Returns whether the run's file has changed. A run that another process has locked stays as it is.
    fn edit_result(
        &self,
        run: &Run,
        edit: impl FnOnce(&mut RunFile) -> Result<()>,
    ) -> Result<bool> {
        let (folder, key) = (&self.settings.folder, self.key(run));
        match (folder.try_lock(&key)?, self.result(run)) {
            (Some(_lock), Some(mut file)) => edit_run_file(&folder.of_run(&key), &mut file, edit),
            _ => Ok(false),
        }
    }

    /// The plan of these runs alone.
    pub fn part(&self, runs: &[&Run]) -> Self {
        let mut used = IndexSet::new();
        let renumbered =
            |run: &Run| Run { instance: used.insert_full(run.instance).0, ..run.clone() };
        let runs = runs.iter().copied().map(renumbered).collect();
        let instances = used.iter().map(|position| self.instances[*position].clone()).collect();
        Self {
            settings: self.settings.clone(),
            configs: self.configs.clone(),
            instances,
            runs,
            race: None,
            expected_answers: BTreeMap::new(),
            feature_tables: Vec::new(),
        }
    }
}

/// Applies `edit` to `file` and to its copy in `folder`. Returns whether that has changed anything.
pub fn edit_run_file(
    folder: &Path,
    file: &mut RunFile,
    edit: impl FnOnce(&mut RunFile) -> Result<()>,
) -> Result<bool> {
    let earlier = file.clone();
    edit(file)?;
    if *file == earlier {
        return Ok(false);
    }
    write_json(&folder.join(run_file::NAME), file).map(|()| true)
}
