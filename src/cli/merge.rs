//! `hotspotdb merge`

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use itertools::Itertools;

use super::console;
use crate::store::database::Database;
use crate::store::{Merged, Store};
use crate::wording::count;

const CONFLICTS_SHOWN: usize = 20;

/// Add other databases to this one, all or nothing
#[derive(Args)]
#[command(after_help = "Example:\n  hotspotdb merge shards/*.db")]
pub struct Merge {
    /// The databases to add; merging one twice does no harm
    ///
    /// Their features, run tables, renames and exclusions are merged too. They conflict if they
    /// have different numbers for one report, or different values of a feature, status or tag. So
    /// after you run a shard again, merge into a new database.
    #[arg(required = true, value_name = "DB")]
    shards: Vec<PathBuf>,
}

impl Merge {
    pub fn run(self, database: &Database) -> Result<()> {
        // `merge *.db` names the target too.
        let target = database.path.canonicalize().ok();
        let is_other = |shard: &PathBuf| target.is_none() || shard.canonicalize().ok() != target;
        let shards =
            self.shards.into_iter().filter(is_other).map(|path| database.at(path)).collect_vec();
        for shard in &shards {
            shard.open_for_reading().map_err(|error| shard.explain(error))?;
        }
        let mut store = Store::open(database)?;
        let mut merged = Merged::new(database);
        for shard in &shards {
            store.merge(shard, &mut merged)?;
            if !merged.mixed_builds.is_empty() {
                bail!(
                    "{} would mix builds of the program, so nothing was changed:\n    {}\n  \
                     fix: give each build a config of its own, with `ingest FOLDER --config NAME` in its database; or `forget` the runs of one build",
                    shard.path.display(),
                    merged.mixed_builds.iter().take(CONFLICTS_SHOWN).join("\n    ")
                );
            }
            if !merged.conflicts.is_empty() {
                bail!(
                    "{} has {} with what is merged before it, so nothing was changed:\n    {}\n  \
                     fix: `forget` the wrong run in one of the databases, or load it under another --repeat; load corrected tags and tables into both",
                    shard.path.display(),
                    count(merged.conflicts.len(), "conflict"),
                    merged.conflicts.iter().take(CONFLICTS_SHOWN).join("\n    ")
                );
            }
        }
        store.commit()?;
        if let warnings @ 1.. = store.take_new_warnings().len() {
            let warnings = count(warnings, "warning");
            console::note(&format!("the merged reports have {warnings}; see `hotspotdb status`"));
        }
        let Merged { added, unchanged, .. } = merged;
        let (databases, reports) = (count(shards.len(), "database"), count(added, "report"));
        console::say(&format!("merged {databases}: {reports} added, {unchanged} unchanged"));
        Ok(())
    }
}
