//! Loads a plan's runs as they end, in batches, and keeps other recordings out of their configs.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use itertools::Itertools;

use super::plan::{Plan, Run};
use crate::campaign::inputs;
use crate::campaign::renames::Renames;
use crate::campaign::run::RunKey;
use crate::command_line::shown;
use crate::ingest::identity::{identity, path_of};
use crate::ingest::{self, Observer, Request};
use crate::profile::report::INPUT_HASH_TAG;
use crate::readers::recorded::run_file::{RunFile, Setup};
use crate::store::configs::LoadedConfig;
use crate::store::database::Database;
use crate::store::{Snapshot, Store};
use crate::wording::excerpt;

const MIN_PAUSE: Duration = Duration::from_secs(1);
/// The pause after a load is this many times as long as the load.
const PAUSE_FACTOR: u32 = 20;

pub struct Loader<'l> {
    plan: &'l Plan,
    database: &'l Database,
    /// Under their names in the folder. All other runs here have their names in the database.
    pending: Vec<RunKey>,
    renames: Renames,
    next_load: Instant,
    /// By config: stored runs with another setup, which are removed when the first new run loads.
    of_other_setups: HashMap<String, Vec<RunKey>>,
    /// Stored runs from another folder, each of which is removed when its new run loads.
    from_elsewhere: HashSet<RunKey>,
}

impl<'l> Loader<'l> {
    /// Refuses a plan that would mix with what the database holds. It only reads.
    pub fn new(plan: &'l Plan, database: &'l Database) -> Result<Self> {
        let mut loader = Self {
            plan,
            database,
            pending: Vec::new(),
            renames: Renames::default(),
            next_load: Instant::now(),
            of_other_setups: HashMap::new(),
            from_elsewhere: HashSet::new(),
        };
        if let Some(snapshot) = Snapshot::if_any(database)? {
            loader.renames = snapshot.renames()?;
            loader.protect_renamed_runs(&snapshot)?;
            loader.find_other_setups(&snapshot)?;
            loader.find_other_sources(&snapshot)?;
        }
        Ok(loader)
    }

    /// Runs may have been renamed to put them aside. So `--replace` reaches no config under its old name,
    /// and gives no renamed instance the runs of another input.
    fn protect_renamed_runs(&self, snapshot: &Snapshot) -> Result<()> {
        let (plan, Renames { instances, configs }) = (self.plan, &self.renames);
        for config in
            plan.configs.iter().filter(|config| config.replaces && configs.is_old(&config.name))
        {
            let new = configs.current(&config.name);
            if snapshot.report_paths()?.iter().any(|(run, _)| run.config == new) {
                return Err(config.refusal_to_replace(new));
            }
        }
        let is_renamed = |run: &&Run| instances.is_old(&plan.instances[run.instance].name);
        let replacing =
            plan.runs.iter().filter(|run| run.replaces).filter(is_renamed).collect_vec();
        if replacing.is_empty() {
            return Ok(());
        }
        let hashes = snapshot.tags_of_stored_runs(&[INPUT_HASH_TAG])?;
        for run in replacing {
            let (instance, key) = (&plan.instances[run.instance], self.stored_key(run));
            let stored_hash = hashes.get(&key).map(|tags| &tags[INPUT_HASH_TAG]);
            if stored_hash.is_some_and(|hash| inputs::differ(hash, &instance.input.hash())) {
                let (old, new) = (excerpt(&instance.name), excerpt(&key.instance));
                bail!(
                    "--replace would drop runs of the instance {new}, which this command does not name\n  cause: since a `rename`, the runs of {old} go to {new}, whose input was another\n  fix: give the new input another name to keep both; to drop those runs, first run `hotspotdb {}`",
                    shown(
                        &["rename", "--instance", &key.instance, &instance.name].map(String::from)
                    )
                );
            }
        }
        Ok(())
    }

    fn find_other_setups(&mut self, snapshot: &Snapshot) -> Result<()> {
        let names = &self.renames.configs;
        let configs: HashMap<_, _> =
            self.plan.configs.iter().map(|config| (names.current(&config.name), config)).collect();
        if configs.len() < self.plan.configs.len() {
            bail!(
                "two of these configs are one in {}, since an earlier `rename`\n  fix: leave out the old name, or `rename` it back",
                self.database.path.display()
            );
        }
        let mut with_partial_hash = Vec::new();
        for (run, setup_tags) in snapshot.tags_of_stored_runs(&Setup::TAGS)? {
            let config = configs.get(&*run.config);
            let Some((config, setup)) = config.zip(Setup::among(&setup_tags)) else { continue };
            match config.check_same(&setup, self.database.path.display()) {
                Err(_) if config.replaces => {
                    self.of_other_setups.entry(run.config.clone()).or_default().push(run)
                }
                Ok(()) if setup.is_partial() => with_partial_hash.push(run),
                checked => checked?,
            }
        }
        // They are of the same build as the other runs of their config.
        for key in with_partial_hash {
            self.of_other_setups.entry(key.config.clone()).and_modify(|runs| runs.push(key));
        }
        Ok(())
    }

    fn find_other_sources(&mut self, snapshot: &Snapshot) -> Result<()> {
        let due: HashMap<_, _> = self.plan.due().map(|run| (self.stored_key(run), run)).collect();
        for (key, path) in snapshot.report_paths()? {
            let Some(run) = due.get(&key) else { continue };
            let folder = identity(&self.plan.settings.folder.of_run(&self.plan.key(run)));
            if path == folder {
                continue;
            }
            // It is a report of the execution that is about to be replaced.
            let was_beside_run = Path::new(&path).starts_with(folder);
            // The folder was moved or copied here, with this run in it.
            let source = path_of(&path);
            let is_same_execution = |file: RunFile| Some(file.started) == run.earlier;
            let was_moved_here = run.earlier.is_some()
                && (!source.exists() || RunFile::read(&source).is_ok_and(is_same_execution));
            if !run.replaces && !was_moved_here && !was_beside_run {
                bail!(
                    "{} already has the run {key}\n  cause: it was loaded from {path}\n  fix: add --config NAME to keep both, --replace to drop it, or --db FILE for another database",
                    self.database.path.display()
                );
            }
            self.from_elsewhere.insert(key);
        }
        Ok(())
    }

    fn stored_key(&self, run: &Run) -> RunKey {
        self.renames.current(&self.plan.key(run))
    }

    /// How many stored runs `--replace` drops without making them again.
    pub fn dropped_runs(&self) -> usize {
        let planned: HashSet<_> = self.plan.runs.iter().map(|run| self.stored_key(run)).collect();
        self.of_other_setups.values().flatten().filter(|key| !planned.contains(key)).count()
    }

    pub fn add(&mut self, run: &Run) {
        self.pending.push(self.plan.key(run));
    }

    pub fn is_due(&self) -> bool {
        !self.pending.is_empty() && Instant::now() >= self.next_load
    }

    /// After an error, the runs are still pending.
    pub fn load(&mut self, observe: Observer<'_>) -> Result<()> {
        let start = Instant::now();
        let outcome = self.load_pending(observe);
        self.next_load = Instant::now() + MIN_PAUSE.max(start.elapsed() * PAUSE_FACTOR);
        outcome.map_err(|error| self.database.explain(error))
    }

    fn load_pending(&mut self, observe: Observer<'_>) -> Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        let stored_keys = self.pending.iter().map(|key| self.renames.current(key)).collect_vec();
        let configs: HashSet<&String> = stored_keys.iter().map(|key| &key.config).collect();
        let of_configs =
            configs.iter().filter_map(|name| self.of_other_setups.get(*name)).flatten();
        let replaced = stored_keys.iter().filter(|key| self.from_elsewhere.contains(key));
        let outdated = of_configs.chain(replaced).cloned().collect_vec();
        let mut store = Store::open(self.database)?;
        if !outdated.is_empty() {
            store.forget(&outdated)?;
        }
        // The order in which the user typed them, so that the first is the base of a comparison.
        let names = self.plan.configs.iter().map(|config| config.name.clone());
        let planned = names.map(|name| LoadedConfig { name, is_placed_by_name: false });
        store.add_configs(&planned.collect_vec())?;
        store.commit()?;
        drop(store);
        self.of_other_setups.retain(|config, _| !configs.contains(config));
        stored_keys.iter().for_each(|key| drop(self.from_elsewhere.take(key)));

        let folder = &self.plan.settings.folder;
        let paths = self.pending.iter().map(|key| folder.of_run(key)).collect();
        ingest::ingest(self.database, &Request { paths, ..Request::default() }, observe)?;
        self.pending.clear();
        Ok(())
    }
}
