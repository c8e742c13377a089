//! `hotspotdb report`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::flags::{Grouping, Selection};
use super::new_file::NewFile;
use super::{console, usage_error};
use crate::page::{self, PageData};
use crate::sql::Session;
use crate::store::database::Database;

/// Write one HTML page about the campaign, which works offline
#[derive(Args)]
#[command(after_help = "Example:\n  hotspotdb report --output campaign.html --config default")]
pub struct Report {
    /// The page to write
    #[arg(short, long, value_name = "FILE.html")]
    output: PathBuf,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    grouping: Grouping,
}

impl Report {
    pub fn run(self, database: &Database) -> Result<()> {
        let session = Session::open(database)?;
        if self.output.canonicalize().ok() == Some(database.path.canonicalize()?) {
            return Err(usage_error("--output names the database itself"));
        }
        let page = page::render(&PageData::collect(
            &session,
            &self.grouping.apply(self.selection.options()),
        )?)?;
        NewFile::write(&self.output, |mut file| Ok(file.write_all(page.as_bytes())?))?
            .put_in_place()?;
        console::say(&format!("wrote {}", self.output.display()));
        Ok(())
    }
}
