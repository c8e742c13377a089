//! `hotspotdb forget`

use anyhow::{Result, bail};
use clap::Args;

use super::flags::Selection;
use super::{console, usage_error};
use crate::sql::spelling::SAME_NUMBER;
use crate::sql::{Options, Session};
use crate::store::Store;
use crate::store::database::Database;
use crate::wording::{count, list};

/// Remove runs; their reports can be loaded again
#[derive(Args)]
#[command(after_help = "Example:\n  hotspotdb forget --config debug --where \"status = 'failed'\"")]
pub struct Forget {
    /// Only the runs of this instance
    #[arg(long)]
    instance: Option<String>,
    #[command(flatten)]
    selection: Selection,
}

impl Forget {
    pub fn run(self, database: &Database) -> Result<()> {
        let options = Options { instance: self.instance, ..self.selection.options() };
        if !options.selects_runs() {
            return Err(usage_error(
                "say which runs to forget, with --instance, --config or --where",
            ));
        }
        let session = Session::open(database)?;
        let selected = |notes: &mut Vec<String>| match session.selected_runs(&options, notes)? {
            runs if runs.is_empty() => bail!(
                "no run matches, so nothing was removed\n  fix: `hotspotdb query 'SELECT * FROM runs'` lists them"
            ),
            runs => Ok(runs),
        };
        // A mistaken command must not migrate the file.
        let mut notes = Vec::new();
        selected(&mut notes)?;
        if let Some(doubt) = notes.iter().find(|note| note.contains(SAME_NUMBER)) {
            bail!("nothing was removed, since {doubt}");
        }
        console::notes(&notes);
        let mut store = Store::open(database)?;
        store.commit()?;
        // With the write lock held, the runs selected are still the runs removed.
        store.begin()?;
        let runs = selected(&mut Vec::new())?;
        let reports = store.forget(&runs)?;
        console::say(&format!(
            "removed {} with {}: {}",
            count(runs.len(), "run"),
            count(reports, "report"),
            list(&runs, 5)
        ));
        Ok(())
    }
}
