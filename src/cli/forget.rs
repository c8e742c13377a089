//! `hotspotdb forget`

use anyhow::{Result, bail};
use clap::Args;

use super::console;
use super::errors::usage_error;
use super::flags::{Selection, TextOutput};
use crate::analysis::notes::Note;
use crate::answer::Style::Plain;
use crate::answer::{Answer, Columns, Style};
use crate::campaign::run::RunKey;
use crate::columns;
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
    /// Only list the runs that would be removed
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    output: TextOutput,
}

impl Forget {
    pub fn run(self, database: &Database) -> Result<()> {
        let options = Options { instance: self.instance, ..self.selection.options() };
        if !options.selects_runs() {
            let message = "say which runs to forget, with --instance, --config or --where";
            return Err(usage_error(message));
        }
        // A mistaken command must not migrate the file.
        let (runs, notes) = selected_runs(database, &options)?;
        console::notes(&notes);
        if self.dry_run {
            let notes = vec![format!("{} would be removed", count(runs.len(), "run"))];
            let columns: Columns<RunKey, Style> = columns! { |run|
                instance: Plain = run.instance,
                config: Plain = run.config,
                repeat: Plain = run.repeat,
            };
            return console::print(self.output.format, Answer { notes, ..columns.answer(runs) });
        }
        let mut store = Store::open(database)?;
        store.commit()?;
        // With the write lock held, the runs selected are still the runs removed.
        store.begin()?;
        let (runs, _) = selected_runs(database, &options)?;
        let reports = count(store.forget(&runs)?, "report");
        let (removed, names) = (count(runs.len(), "run"), list(&runs, 5));
        console::say(&format!("removed {removed} with {reports}: {names}"));
        Ok(())
    }
}

/// The runs, and the notes on their selection.
fn selected_runs(database: &Database, options: &Options) -> Result<(Vec<RunKey>, Vec<Note>)> {
    let (runs, selection) = Session::open(database)?.selected_runs(options)?;
    if let Some(doubt) = selection.doubts.first() {
        bail!("nothing was removed, since {doubt}");
    } else if runs.is_empty() {
        bail!(
            "no run matches, so nothing was removed{}\n  fix: `hotspotdb query 'SELECT * FROM runs'` lists them",
            selection.causes()
        );
    }
    Ok((runs, selection.all_notes().collect()))
}
