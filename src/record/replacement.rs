//! What `--replace` has yet to replace in one config. It is kept in the output folder, so that the
//! same command goes on without that flag after an interruption.

use std::collections::BTreeMap;
use std::fs;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::files::{cannot_write, not_ours, read_json, write_json};
use super::folder::Folder;
use crate::campaign::run::RunKey;
use crate::readers::recorded::run_file::{RunFile, Setup};

#[derive(Serialize, Deserialize)]
pub struct Replacement {
    config: String,
    /// The setup of the new runs.
    pub setup: Setup,
    /// By instance and repeat: the start time of the result to replace, if there was one.
    outdated: BTreeMap<String, BTreeMap<String, Option<String>>>,
}

impl Replacement {
    pub fn new(config: &str, setup: &Setup) -> Self {
        Self { config: config.to_owned(), setup: setup.clone(), outdated: BTreeMap::new() }
    }

    pub fn read(folder: &Folder, config: &str) -> Option<Self> {
        read_json(&folder.of_replacement(config)).ok()
    }

    pub fn add(&mut self, run: RunKey, started: Option<String>) {
        self.outdated.entry(run.instance).or_default().insert(run.repeat, started);
    }

    /// `started` is the start time of the run's current result, if it has one.
    pub fn is_waiting_for(&self, run: &RunKey, started: Option<&str>) -> bool {
        let outdated =
            self.outdated.get(&run.instance).and_then(|repeats| repeats.get(&run.repeat));
        outdated.is_some_and(|outdated| started.is_none() || outdated.as_deref() == started)
    }

    pub fn write(&self, folder: &Folder) -> Result<()> {
        let path = folder.of_replacement(&self.config);
        if path.exists() && Self::read(folder, &self.config).is_none() {
            return Err(not_ours(&path, "--replace needs that name"));
        }
        let parent = path.parent().unwrap_or(&path);
        fs::create_dir_all(parent).map_err(|error| cannot_write(parent, error))?;
        write_json(&path, self)
    }

    pub fn is_done(&self, folder: &Folder) -> bool {
        let is_replaced = |instance: &str, repeat: &str| {
            let config = self.config.clone();
            let run = RunKey { instance: instance.into(), config, repeat: repeat.into() };
            let started = RunFile::read(&folder.of_run(&run)).ok().map(|file| file.started);
            !self.is_waiting_for(&run, started.as_deref())
        };
        self.outdated
            .iter()
            .all(|(name, repeats)| repeats.keys().all(|repeat| is_replaced(name, repeat)))
    }

    pub fn remove(self, folder: &Folder) {
        let path = folder.of_replacement(&self.config);
        drop(fs::remove_file(&path).and_then(|()| fs::remove_dir(path.parent().unwrap_or(&path))));
    }
}
