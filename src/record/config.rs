//! The configs of a plan: one for each combination of the factors' values.

use std::fmt::Display;

use anyhow::{Error, Result, anyhow, bail};
use serde::{Deserialize, Serialize};

use super::build::Build;
use super::folder::Folder;
use super::hashes::Hashes;
use super::profilers::Profiler;
use super::replacement::Replacement;
use super::settings::Settings;
use crate::campaign::run::DEFAULT_CONFIG;
use crate::campaign::secrets::mask_recorded_run;
use crate::campaign::{factors, inputs};
use crate::command_line::shown;
use crate::profile::report::{COMMAND_TEMPLATE_TAG, Tags};
use crate::readers::recorded::run_file::Setup;
use crate::wording::excerpt;

#[derive(Clone, Serialize, Deserialize)]
pub struct Config {
    pub name: String,
    pub factors: Tags,
    #[serde(default)]
    pub build: Build,
    pub setup: Setup,
    /// Whether its runs of another setup may be dropped, under or after an interrupted `--replace`.
    #[serde(default)]
    pub replaces: bool,
    /// The profiler of its earlier runs, if that takes the place of the command's default.
    #[serde(default)]
    pub kept_profiler: Option<Profiler>,
    /// Its name in the database, if `rename` has given it another.
    #[serde(default)]
    pub renamed_to: Option<String>,
}

impl Config {
    /// Without a `name`, the config is named after its factors.
    pub fn new(
        name: Option<String>,
        factors: Tags,
        settings: &Settings,
        hashes: &mut Hashes,
    ) -> Result<Self> {
        let mut joined = factors::join(factors.iter().map(|(name, value)| (&**name, &**value)));
        let mut tags = settings.template.unmasked_tags(&factors);
        mask_recorded_run(&mut joined, &mut tags);
        let name = name.unwrap_or(if joined.is_empty() { DEFAULT_CONFIG.into() } else { joined });
        let build = Build::of(&settings.template, &factors, hashes)?;
        let setup = Setup {
            command_template: tags.remove(COMMAND_TEMPLATE_TAG).unwrap_or_default(),
            program_hash: build.hash(),
            profiler: settings.profiler.to_string(),
        };
        Ok(Self {
            name,
            factors,
            build,
            setup,
            replaces: false,
            kept_profiler: None,
            renamed_to: None,
        })
    }

    /// Takes the one of `profilers` that its runs in `folder` have, or are being replaced with.
    pub fn keep_profiler(&mut self, profilers: &[Profiler], folder: &Folder) {
        let could_resume = |Setup { profiler: pending, .. }: &Setup| {
            *pending == self.setup.profiler
                || profilers.iter().any(|profiler| profiler.to_string() == *pending)
        };
        let of_replacement =
            Replacement::read(folder, &self.name).map(|pending| pending.setup).filter(could_resume);
        let of_runs = || folder.runs_of(&self.name).next().map(|file| file.setup);
        let Some(Setup { profiler: earlier, .. }) = of_replacement.or_else(of_runs) else { return };
        if let Some(profiler) = profilers.iter().find(|profiler| profiler.to_string() == earlier) {
            (self.kept_profiler, self.setup.profiler) = (Some(profiler.clone()), earlier);
        }
    }

    pub fn check_build(&self, settings: &Settings, hashes: &mut Hashes) -> Result<()> {
        self.build.check_unchanged(
            &self.setup.program_hash,
            &settings.template,
            &self.factors,
            hashes,
        )
    }

    /// What an earlier command with this setup has yet to replace.
    pub fn replacement(&self, folder: &Folder) -> Option<Replacement> {
        Replacement::read(folder, &self.name)
            .filter(|replacement| replacement.setup.agrees_with(&self.setup))
    }

    /// Refuses to mix setups. `old` is the setup of this config's runs in `place`.
    pub fn check_same(&self, old: &Setup, place: impl Display) -> Result<()> {
        let new = &self.setup;
        let (what, cause) = if new.agrees_with(old) {
            return Ok(());
        } else if new.command_template != old.command_template {
            let (old, new) = (&old.command_template, &new.command_template);
            ("command", format!("they ran `{old}`, and this is `{new}`"))
        } else if inputs::differ(&new.program_hash, &old.program_hash) {
            let (old, new) = (&old.program_hash, &new.program_hash);
            let cause = match inputs::split(old).zip(inputs::split(new)) {
                Some((old, new)) if old.0 == new.0 => {
                    "a library that it links, or a program that it starts, is another".to_owned()
                }
                _ => format!("its hash was {old:.12}, and is now {new:.12}"),
            };
            ("build of the program", cause)
        } else {
            ("profiler", format!("they had `{}`, and this is `{}`", old.profiler, new.profiler))
        };
        let (name, cause, to_drop) = match &self.renamed_to {
            None => (&self.name, cause, ", or --replace to drop the earlier runs"),
            Some(new) => (new, format!("{cause}; {}", self.goes_to(new)), ""),
        };
        bail!(
            "the config {} has runs of another {what} in {place}\n  cause: {cause}\n  fix: add {} to keep both{to_drop}",
            excerpt(name),
            self.another_name()
        )
    }

    /// The error for a `--replace` that would reach the stored runs of the config `new`.
    pub fn refusal_to_replace(&self, new: &str) -> Error {
        anyhow!(
            "--replace would drop runs of the config {}, which this command does not name\n  cause: {}\n  fix: add {} to keep both; to drop those runs, first run `hotspotdb {}`",
            excerpt(new),
            self.goes_to(new),
            self.another_name(),
            shown(&["rename", "--config", new, &self.name].map(String::from))
        )
    }

    fn goes_to(&self, new: &str) -> String {
        format!("since a `rename`, the runs of {} go to {}", excerpt(&self.name), excerpt(new))
    }

    fn another_name(&self) -> &str {
        if self.factors.is_empty() {
            "--config NAME"
        } else {
            "a new factor, such as --param try=2,"
        }
    }
}
