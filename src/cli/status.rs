//! `hotspotdb status`

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::Args;

use super::console;
use super::flags::{Output, RunColumns};
use crate::sql::Session;
use crate::store::database::Database;
use crate::{readers, sheets};

/// Show what is loaded and what went wrong, or which planned runs are not done
#[derive(Args)]
#[command(
    after_help = "Examples:\n  hotspotdb status\n  hotspotdb status --runs plan.csv --format csv > again.csv"
)]
pub struct Status {
    /// A table of planned runs; lists those that are missing, failed or timed out
    #[arg(long, value_name = "FILE")]
    runs: Option<PathBuf>,
    #[command(flatten)]
    run_columns: RunColumns,
    #[command(flatten)]
    output: Output,
}

impl Status {
    pub fn run(self, database: &Database) -> Result<()> {
        let session = Session::open(database)?;
        let answer = match self.runs {
            Some(path) => {
                let table = sheets::read_run_table(&path, &self.run_columns.into());
                session.unfinished(table.map_err(|error| anyhow!(error.in_file(&path)))?.rows)?
            }
            None => session.status(count_outdated(&session)?)?,
        };
        console::print(self.output.format, answer)
    }
}

/// The reports that a newer reader would read again.
fn count_outdated(session: &Session) -> Result<usize> {
    let mut versions = session.snapshot()?.reader_versions()?;
    versions.retain(|(versions, _)| readers::are_outdated(versions));
    Ok(versions.iter().map(|(_, reports)| reports).sum())
}
