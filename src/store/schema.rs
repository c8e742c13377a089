//! The tables and views of each format, as the scripts in `migrations/` make them.

use anyhow::Result;
use include_dir::{Dir, include_dir};
use itertools::Itertools;
use rusqlite::Connection;

/// The number of scripts under `migrations/`.
pub const CURRENT_FORMAT: usize = 3;
/// "HSDB".
pub(super) const APPLICATION_ID: i64 = 0x4853_4442;

static MIGRATIONS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/migrations");

/// Takes the tables and views from the format `from` to the format `to`.
pub(super) fn run_scripts(connection: &Connection, from: usize, to: usize) -> Result<()> {
    for script in MIGRATIONS.files().sorted_by_key(|file| file.path()).take(to).skip(from) {
        connection.execute_batch(script.contents_utf8().unwrap_or_default())?;
    }
    Ok(())
}

pub(super) fn drop_format_1_content(connection: &Connection) -> Result<()> {
    Ok(connection.execute_batch("DROP TABLE _report_content")?)
}
