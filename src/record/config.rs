//! The configs of a plan: one for each combination of the factors' values.

use std::fmt::Display;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::folder::Folder;
use super::program::{HashCache, Program};
use super::replacement::Replacement;
use super::settings::Settings;
use crate::campaign::factors;
use crate::campaign::run::DEFAULT_CONFIG;
use crate::campaign::secrets::mask_recorded_run;
use crate::profile::report::{COMMAND_TEMPLATE_TAG, Tags};
use crate::readers::recorded::run_file::Setup;
use crate::wording::excerpt;

#[derive(Clone, Serialize, Deserialize)]
pub struct Config {
    pub name: String,
    pub factors: Tags,
    pub program: Program,
    pub setup: Setup,
    /// Whether its runs of another setup may be dropped, under or after an interrupted `--replace`.
    #[serde(default)]
    pub replaces: bool,
}

impl Config {
    /// Without a `name`, the config is named after its factors.
    pub fn new(
        name: Option<String>,
        factors: Tags,
        settings: &Settings,
        hashes: &mut HashCache,
    ) -> Result<Self> {
        let mut joined = factors::join(factors.iter().map(|(name, value)| (&**name, &**value)));
        let mut tags = settings.template.unmasked_tags(&factors);
        mask_recorded_run(&mut joined, &mut tags);
        let name = name.unwrap_or(if joined.is_empty() { DEFAULT_CONFIG.into() } else { joined });
        let program = Program::of(&settings.template.fixed_words(&factors), hashes)?;
        let setup = Setup {
            command_template: tags.remove(COMMAND_TEMPLATE_TAG).unwrap_or_default(),
            program_hash: program.hash(),
            profiler: settings.profiler.to_string(),
        };
        Ok(Self { name, factors, program, setup, replaces: false })
    }

    /// What an earlier command with this setup has yet to replace.
    pub fn replacement(&self, folder: &Folder) -> Option<Replacement> {
        Replacement::read(folder, &self.name).filter(|replacement| replacement.setup == self.setup)
    }

    /// Refuses to mix setups. `old` is the setup of this config's runs in `place`.
    pub fn check_same(&self, old: &Setup, place: impl Display) -> Result<()> {
        let new = &self.setup;
        let (what, cause) = if new == old {
            return Ok(());
        } else if new.command_template != old.command_template {
            let (old, new) = (&old.command_template, &new.command_template);
            ("command", format!("they ran `{old}`, and this is `{new}`"))
        } else if new.program_hash != old.program_hash {
            let (old, new) = (&old.program_hash, &new.program_hash);
            ("build of the program", format!("its hash was {old:.12}, and is now {new:.12}"))
        } else {
            ("profiler", format!("they had `{}`, and this is `{}`", old.profiler, new.profiler))
        };
        let another_name = match self.factors.is_empty() {
            true => "--config NAME",
            false => "a new factor, such as --param try=2,",
        };
        bail!(
            "the config {} has runs of another {what} in {place}\n  cause: {cause}\n  fix: add {another_name} to keep both, or --replace to drop the earlier runs",
            excerpt(&self.name)
        )
    }
}
