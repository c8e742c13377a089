//! `hotspotdb features`

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::Args;

use super::{console, ingest_notes};
use crate::campaign::keys::stem;
use crate::ingest::tables;
use crate::sheets;
use crate::store::Store;
use crate::store::database::Database;

/// Load a table of instance features, before or after their runs
#[derive(Args)]
#[command(after_help = "Example:\n  hotspotdb features sizes.csv --key file")]
pub struct Features {
    /// CSV with any common separator, JSON or JSON Lines; it adds to and updates earlier tables
    ///
    /// Of an .xlsx or .ods workbook, the first sheet that has the key's heading is read.
    ///
    /// Empty cells, NA, N/A, NaN, null, - and ? are missing. A column is numeric if more than half
    /// of its values are numbers. Any text in such a column is NULL in numeric comparisons.
    file: PathBuf,
    /// The column that names the instance [default: `instance`, else the first]
    ///
    /// A key matches an instance exactly, or else without its folders and extensions, so
    /// sets/a.cnf.xz is `a`.
    #[arg(long, value_name = "COLUMN")]
    key: Option<String>,
}

impl Features {
    pub fn run(self, database: &Database) -> Result<()> {
        // A table that is refused must not make or migrate a database.
        let stems = database.stems().unwrap_or_default();
        let is_instance = |key: &str| stems.contains(stem(key));
        let sheet = sheets::read_features(&self.file, self.key.as_deref(), &is_instance)
            .map_err(|error| anyhow!(error.in_file(&self.file)))?;
        for note in tables::add_features(&mut Store::open(database)?, &self.file, &sheet)? {
            console::note(&ingest_notes::text(&note));
        }
        Ok(())
    }
}
