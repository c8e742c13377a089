//! Makes sure that only hotspotdb's own SQL runs in a database that others may have changed.
//!
//! Triggers are switched off on every connection. A table or a view that was added stays, and runs
//! only where the user's own SQL names it.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use rusqlite::Connection;
use xxhash_rust::xxh3::xxh3_64;

use super::schema::{CURRENT_FORMAT, create_schema};
use super::statements::{quoted, select};

/// Of a current file that nobody has changed. It spares building the schema to compare with.
const UNCHANGED_SCHEMA_HASH: u64 = 8_459_476_467_203_186_357;

#[derive(PartialEq)]
struct SchemaObject {
    kind: String,
    table: String,
    sql: String,
}

/// By name in lower case.
type Schema = BTreeMap<String, SchemaObject>;

fn read(connection: &Connection) -> Result<Schema> {
    let sql = r"SELECT lower(name), type, lower(tbl_name), sql FROM main.sqlite_schema
                WHERE type <> 'trigger' AND name NOT LIKE 'sqlite\_%' ESCAPE '\'";
    let objects = select(connection, sql, [], |row| {
        let sql = row.get::<_, Option<String>>(3)?.unwrap_or_default().split_whitespace().join(" ");
        Ok((row.get(0)?, SchemaObject { kind: row.get(1)?, table: row.get(2)?, sql }))
    })?;
    Ok(objects.into_iter().collect())
}

fn hash(schema: &Schema) -> u64 {
    xxh3_64(schema.values().map(|object| &object.sql).join("\n").as_bytes())
}

fn expected(format: usize) -> Result<Schema> {
    let connection = Connection::open_in_memory()?;
    create_schema(&connection, format)?;
    read(&connection)
}

/// Why a file cannot be used, with the SQL that mends it where there is any.
pub struct SchemaFault {
    pub cause: String,
    pub mending_sql: Option<String>,
}

pub fn find_fault(connection: &Connection, format: usize) -> Result<Option<SchemaFault>> {
    let mut found = read(connection)?;
    if format == CURRENT_FORMAT && hash(&found) == UNCHANGED_SCHEMA_HASH {
        return Ok(None);
    }
    let expected = expected(format)?;
    for (name, wanted) in &expected {
        let SchemaObject { kind, .. } = wanted;
        let (what, drop_first) = match found.remove(name) {
            Some(object) if object == *wanted => continue,
            Some(object) => {
                ("was changed", format!("DROP {} {name}; ", object.kind.to_uppercase()))
            }
            None => ("is missing", String::new()),
        };
        let mending_sql = (kind != "table")
            .then(|| Ok::<_, anyhow::Error>(drop_first + &creation_of(name, format)?));
        return Ok(Some(SchemaFault {
            cause: format!("its {kind} `{name}` {what}"),
            mending_sql: mending_sql.transpose()?,
        }));
    }
    for (name, SchemaObject { kind, table, .. }) in &found {
        let harm = match kind.as_str() {
            "index"
                if expected.contains_key(table) && !is_plain_index(connection, table, name)? =>
            {
                "could refuse or remove reports"
            }
            "table" | "view" if is_function_name(connection, name)? => {
                "hides a function of SQLite's"
            }
            _ => continue,
        };
        return Ok(Some(SchemaFault {
            cause: format!("the {kind} `{name}` was added, and {harm}"),
            mending_sql: (kind != "table")
                .then(|| format!("DROP {} {}", kind.to_uppercase(), quoted(name))),
        }));
    }
    Ok(None)
}

/// The statement as the migrations have it, since its comments end at the ends of lines.
fn creation_of(name: &str, format: usize) -> Result<String> {
    let connection = Connection::open_in_memory()?;
    create_schema(&connection, format)?;
    Ok(connection
        .query_row("SELECT sql FROM sqlite_schema WHERE name = ?", [name], |row| row.get(0))?)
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
