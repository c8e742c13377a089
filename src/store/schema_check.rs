//! Makes sure that only hotspotdb's own SQL runs in a database that others may have changed.
//!
//! Triggers are switched off on every connection. A table or a view that was added stays, and runs
//! only where the user's own SQL names it.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail};
use itertools::Itertools;
use rusqlite::Connection;
use xxhash_rust::xxh3::xxh3_64;

use super::db::{quoted, select};
use super::schema::{CURRENT_FORMAT, drop_format_1_content, run_scripts};

/// Of a current file that nobody has changed. It spares building the schema to compare with.
const UNCHANGED_SCHEMA_HASH: u64 = 6_502_886_825_112_867_964;

struct SchemaObject {
    kind: String,
    table: String,
    sql: String,
}

impl SchemaObject {
    /// The statement without its layout, for comparisons.
    fn words(&self) -> String {
        self.sql.split_whitespace().join(" ")
    }
}

/// By name in lower case.
type Schema = BTreeMap<String, SchemaObject>;

fn read(connection: &Connection) -> Result<Schema> {
    let sql = r"SELECT lower(name), type, lower(tbl_name), ifnull(sql, '') FROM main.sqlite_schema
                WHERE type <> 'trigger' AND name NOT LIKE 'sqlite\_%' ESCAPE '\'";
    let objects = select(connection, sql, [], |row| {
        Ok((row.get(0)?, SchemaObject { kind: row.get(1)?, table: row.get(2)?, sql: row.get(3)? }))
    })?;
    Ok(objects.into_iter().collect())
}

fn hash(schema: &Schema) -> u64 {
    xxh3_64(schema.values().map(SchemaObject::words).join("\n").as_bytes())
}

fn expected(format: usize) -> Result<Schema> {
    let connection = Connection::open_in_memory()?;
    run_scripts(&connection, 0, format)?;
    if format >= 2 {
        drop_format_1_content(&connection)?;
    }
    read(&connection)
}

/// Fails if the schema of the file at `path` is not as its `format` has it.
pub fn check(connection: &Connection, format: usize, path: &Path) -> Result<()> {
    let mut found = read(connection)?;
    if format == CURRENT_FORMAT && hash(&found) == UNCHANGED_SCHEMA_HASH {
        return Ok(());
    }
    let expected = expected(format)?;
    let fault = |kind: &str, cause: String, mending_sql: String| {
        let fix = match kind {
            "table" => "undo that change, or load the reports into a new database".to_owned(),
            _ => format!("run this on it, as with `sqlite3`:\n{mending_sql};"),
        };
        bail!(
            "{} was changed by another program, so its answers cannot be trusted\n  cause: {cause}\n  fix: {fix}",
            path.display()
        )
    };
    for (name, wanted @ SchemaObject { kind, sql, .. }) in &expected {
        let Some(object) = found.remove(name) else {
            return fault(kind, format!("its {kind} `{name}` is missing"), sql.clone());
        };
        if (&object.kind, &object.table, object.words()) != (kind, &wanted.table, wanted.words()) {
            let sql = format!("DROP {} {name}; {sql}", object.kind.to_uppercase());
            return fault(kind, format!("its {kind} `{name}` was changed"), sql);
        }
    }
    for (name, SchemaObject { kind, table, .. }) in &found {
        let indexes_ours = kind == "index" && expected.contains_key(table);
        let harm = if indexes_ours && !is_plain_index(connection, table, name)? {
            "could refuse or remove reports"
        } else if kind != "index" && is_function_name(connection, name)? {
            "hides a function of SQLite's"
        } else {
            continue;
        };
        let sql = format!("DROP {} {}", kind.to_uppercase(), quoted(name));
        return fault(kind, format!("the {kind} `{name}` was added, and {harm}"), sql);
    }
    Ok(())
}

/// Such an index only makes queries faster.
fn is_plain_index(connection: &Connection, table: &str, index: &str) -> Result<bool> {
    const EXPRESSION: i64 = -2;
    let mut is_plain = true;
    connection.pragma(Some("main"), "index_list", table, |row| {
        let is_this = row.get::<_, String>("name")?.eq_ignore_ascii_case(index);
        is_plain &= !(is_this && (row.get("unique")? || row.get("partial")?));
        Ok(())
    })?;
    connection.pragma(Some("main"), "index_xinfo", index, |row| {
        is_plain &= row.get::<_, i64>("cid")? != EXPRESSION;
        Ok(())
    })?;
    Ok(is_plain)
}

/// Whether SQLite offers a function of this name as a table.
fn is_function_name(connection: &Connection, name: &str) -> Result<bool> {
    let pragmas = select(connection, "PRAGMA pragma_list", [], |row| row.get::<_, String>(0))?;
    let is_pragma = |rest: &str| pragmas.iter().any(|pragma| pragma == rest);
    Ok(["json_each", "json_tree"].contains(&name)
        || name.strip_prefix("pragma_").is_some_and(is_pragma))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_that_of_the_migrations() {
        assert_eq!(hash(&expected(CURRENT_FORMAT).unwrap()), UNCHANGED_SCHEMA_HASH);
    }
}
