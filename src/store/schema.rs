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

pub(super) fn run_scripts(
    connection: &Connection,
    from_format: usize,
    to_format: usize,
) -> Result<()> {
    let scripts = MIGRATIONS.files().sorted_by_key(|file| file.path());
    for script in scripts.take(to_format).skip(from_format) {
        connection.execute_batch(script.contents_utf8().unwrap_or_default())?;
    }
    Ok(())
}

/// Gives an empty database the tables and views that a file of `format` has.
pub(super) fn create_schema(connection: &Connection, format: usize) -> Result<()> {
    run_scripts(connection, 0, format)?;
    if format >= 2 { drop_format_1_content(connection) } else { Ok(()) }
}

pub(super) fn drop_format_1_content(connection: &Connection) -> Result<()> {
    Ok(connection.execute_batch("DROP TABLE _report_content")?)
}
