//! Makes `instances` and `campaign` for the statements that read them, since most do not.

use anyhow::Result;
use rusqlite::{Connection, Statement};

use super::guard::ReadOnlyGuard;
use super::schema::WIDE_TABLES;
use super::tokens::Tokens;
use super::{campaign, errors};
use crate::analysis::notes::Note;

/// Prepares a user's `sql` and gives the outcome to `work`, both under the guard. The notes are on the
/// tables that it read.
pub fn prepare<T>(
    connection: &Connection,
    guard: &ReadOnlyGuard,
    sql: &str,
    is_narrowed: bool,
    mut work: impl FnMut(rusqlite::Result<Statement<'_>>) -> Result<T>,
) -> Result<(T, Vec<Note>)> {
    let (tokens, mut notes) = (Tokens::of(sql), Vec::new());
    // `PRAGMA table_info` gives no error for a table that does not exist.
    let is_described = |name: &&str| tokens.describes_a_table() && tokens.has_table(name);
    let (mut wanted, mut made): (Vec<_>, _) =
        (WIDE_TABLES.into_iter().filter(is_described).collect(), Vec::new());
    let value = loop {
        for name in wanted.drain(..) {
            notes.extend(match name {
                "instances" => campaign::create_instances(connection, &tokens, is_narrowed)?,
                _ => campaign::create_campaign(connection, &tokens)?,
            });
            made.push(name);
        }
        let lacking = |error: &rusqlite::Error| {
            let message = errors::message(error);
            let missing = errors::missing(&message, "table")?;
            WIDE_TABLES
                .into_iter()
                .find(|name| missing.eq_ignore_ascii_case(name) && !made.contains(name))
        };
        let done = guard.read_only(connection, || match connection.prepare(sql) {
            Err(error) if let Some(name) = lacking(&error) => Ok(Err(name)),
            prepared => work(prepared).map(Ok),
        })?;
        match done {
            Ok(value) => break value,
            Err(name) => wanted.push(name),
        }
    };
    made.iter()
        .try_for_each(|name| connection.execute_batch(&format!("DROP TABLE temp.{name}")))?;
    Ok((value, notes))
}
