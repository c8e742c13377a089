//! `hotspotdb rebuild`

use anyhow::Result;
use clap::Args;
use itertools::Itertools;

use super::console;
use super::ingest_notes::why_kept;
use super::progress::Progress;
use crate::ingest::rebuild::{Rebuilt, rebuild};
use crate::store::database::Database;
use crate::wording::{count, list};

/// Apply this release's readers and rules to what is stored
#[derive(Args)]
#[command(
    long_about = "Apply this release's readers and rules to what is stored.\n\n\
        Every report whose file is still there and unchanged is read again, and stays in its run. \
        The others are kept as they are. All runs are then derived again.",
    after_help = "Example:\n  hotspotdb rebuild"
)]
pub struct Rebuild {}

impl Rebuild {
    pub fn run(self, database: &Database) -> Result<()> {
        let mut progress = Progress::new(false);
        let Rebuilt { runs, read, corrected, kept } =
            rebuild(database, &mut |event| progress.observe(event))?;
        progress.finish();
        let by_reason = kept.iter().map(|(path, reason)| (why_kept(reason), path)).into_group_map();
        for (reason, paths) in by_reason.into_iter().sorted() {
            let (reports, paths) = (count(paths.len(), "report"), list(paths, 3));
            console::note(&format!("kept {reports} as stored, because {reason}: {paths}"));
        }
        console::say(&format!(
            "rebuilt {}: {} read again, {corrected} of them corrected; {} could not be read again",
            count(runs, "run"),
            count(read, "report"),
            kept.len()
        ));
        progress.check_no_failures()
    }
}
