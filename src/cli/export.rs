//! `hotspotdb export`

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, Subcommand};

use super::console;
use super::flags::{Grouping, Selection};
use super::new_file::NewFile;
use crate::analysis::notes::Noted;
use crate::analysis::selection::{files, instances};
use crate::analysis::stacks::folded;
use crate::campaign::run::RunKey;
use crate::explain;
use crate::output::parquet;
use crate::sql::Session;
use crate::sql::export::{self, ExportedView, exported_id};
use crate::store::Snapshot;
use crate::store::database::Database;

/// Write the data for other tools
#[derive(Args)]
#[command(after_help = "Example:\n  hotspotdb export parquet dataset/")]
pub struct Export {
    #[command(subcommand)]
    target: Target,
}

#[derive(Subcommand)]
enum Target {
    /// Write every view but `ranking` as DIR/VIEW/*.parquet; several databases may share one DIR
    ///
    /// Each database writes its own file, and replaces it when exported again. `run_id` is a hash
    /// of the run's names. A run that another file already holds is refused, so merge first if a
    /// run's parts are in several shards.
    ///
    /// `features` and `tags` have `value` as text. Compare and compute with their further column
    /// `number`, which has the value if it is a number.
    ///
    /// It works on a copy of the database in SQLITE_TMPDIR or TMPDIR, so loads can go on meanwhile.
    #[command(after_help = "Example:\n  hotspotdb --db shard-1.db export parquet dataset/")]
    Parquet {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Print the selected runs' stacks merged, with instances weighing the same, for flame graphs
    #[command(
        after_help = "Example:\n  hotspotdb export folded --config default | inferno-flamegraph > flame.svg"
    )]
    Folded {
        #[command(flatten)]
        selection: Selection,
        #[command(flatten)]
        grouping: Grouping,
    },
}

impl Export {
    pub fn run(self, database: &Database) -> Result<()> {
        match self.target {
            Target::Parquet { folder } => write_parquet(database, &folder),
            Target::Folded { selection, grouping } => {
                let options = grouping.apply(selection.options());
                let Noted { value: selection, mut notes } =
                    Session::open(database)?.select(&options, Snapshot::of_copy)?;
                let instances =
                    notes.take(instances::with(&selection, instances::Content::Stacks)?);
                let stacks = folded::merge(&selection.source, &instances)?;
                console::with_output(|out| stacks.each_line(|line| Ok(writeln!(out, "{line}")?)))?;
                notes.extend(files::notes(&selection)?);
                console::notes(&explain::notes::shown(notes));
                Ok(())
            }
        }
    }
}

fn write_parquet(database: &Database, folder: &Path) -> Result<()> {
    let export = export::Export::start(database)?;
    let name = format!("{}.parquet", export.name);
    let runs = export.runs.iter().map(|run| (exported_id(&run.key), &run.key)).collect();
    refuse_duplicates(&folder.join("runs"), &name, &runs)?;
    // No file is replaced until all are written, so that the views stay of one state.
    let mut files = Vec::new();
    for view in ExportedView::all() {
        let view_folder = folder.join(&view.name);
        std::fs::create_dir_all(&view_folder)
            .with_context(|| format!("cannot write {}", view_folder.display()))?;
        let write = |file| parquet::write(file, &view.columns, |sink| export.read(&view, sink));
        files.push(NewFile::write(&view_folder.join(&name), write)?);
    }
    files.into_iter().try_for_each(NewFile::put_in_place)?;
    console::say(&format!("wrote {}", folder.join("*").join(name).display()));
    Ok(())
}

/// A run in two files of one data set would be counted twice.
fn refuse_duplicates(folder: &Path, file_name: &str, runs: &HashMap<i64, &RunKey>) -> Result<()> {
    for path in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name == file_name || name.starts_with('.') || !name.ends_with(".parquet") {
            continue;
        }
        let ids = parquet::first_column(&path)
            .with_context(|| format!("cannot read {}", path.display()))?;
        if let Some(run) = ids.iter().find_map(|id| runs.get(id)) {
            bail!(
                "{} already holds {run}, from another database\n  fix: export to an empty folder, or `merge` the databases and export the result; \
                 if this database was only moved or copied, delete the files named {name}",
                path.display()
            );
        }
    }
    Ok(())
}
