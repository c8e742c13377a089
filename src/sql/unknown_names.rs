//! Explains a table, a column or a function that does not exist, with the nearest names.

use anyhow::anyhow;
use itertools::{Itertools, chain};
use rusqlite::{Connection, Error};

use super::outline::{self, Outline};
use super::schema::{self, WIDE_TABLES};
use super::{errors, functions, question_tables};
use crate::store::select;
use crate::wording::{list, suggestions};

const SEE_SCHEMA: &str = "`hotspotdb schema` lists the tables and their columns";

/// For an error in preparing `sql`.
pub fn explain(connection: &Connection, sql: &str, error: Error) -> anyhow::Error {
    let message = errors::message(&error);
    let (nearest, fix) = if let Some(name) = errors::missing(&message, "column") {
        column(connection, name, &outline::of(sql))
    } else if let Some(name) = errors::missing(&message, "table") {
        let added =
            names(connection, "SELECT name FROM pragma_table_list WHERE name NOT GLOB '_*'");
        let known = chain!(schema::table_names(), outline::of(sql).ctes, added);
        (suggestions(name, known), SEE_SCHEMA.to_owned())
    } else if let Some(name) = errors::missing(&message, "function") {
        let is_table = schema::table_names().iter().any(|table| table.eq_ignore_ascii_case(name));
        let fix = match is_table {
            true => format!("`{name}` is a table, so put it after FROM or JOIN"),
            false => "use a function of SQLite, or one such as median, geomean, corr, pow or ln"
                .to_owned(),
        };
        let built_in = names(connection, "SELECT name FROM pragma_function_list");
        (suggestions(name, chain(functions::names().map(str::to_owned), built_in)), fix)
    } else {
        return errors::explain(error);
    };
    anyhow!("{message}{nearest}\n  fix: {fix}")
}

fn names(connection: &Connection, sql: &str) -> Vec<String> {
    select(connection, sql, [], |row| row.get(0)).unwrap_or_default()
}

/// The suggestion and the fix. The columns of the tables that the statement reads come first.
fn column(connection: &Connection, name: &str, outline: &Outline) -> (String, String) {
    let features = names(connection, "SELECT DISTINCT name FROM main.features");
    let of_runs =
        names(connection, "SELECT name FROM main.tags UNION SELECT metric FROM main.run_metrics");
    let columns_of = |table: &String| match (table.as_str(), schema::columns_of(table)) {
        ("instances", fixed) => [fixed, features.clone()].concat(),
        ("campaign", fixed) => [fixed, features.clone(), of_runs.clone()].concat(),
        (_, fixed) if fixed.is_empty() => {
            let sql = "SELECT name FROM pragma_table_info(?)";
            select(connection, sql, [table], |row| row.get(0)).unwrap_or_default()
        }
        (_, fixed) => fixed,
    };
    let has = |columns: &[String]| columns.iter().any(|column| column.eq_ignore_ascii_case(name));
    let read = outline.tables.iter().unique().flat_map(columns_of).unique().collect_vec();
    let is_read = has(&read);
    let in_reach = chain(&read, &outline.aliases).filter(|known| !known.eq_ignore_ascii_case(name));
    let mut nearest = suggestions(name, in_reach);
    let mut owners = if is_read { outline.tables.clone() } else { schema::table_names() };
    owners.retain(|table| has(&columns_of(table)));
    let has_flag = |table: &&String| {
        let mut questions = question_tables::all().iter().map(|question| question.declaration());
        questions.any(|question| question.name == *table && question.arguments.contains(&name))
    };
    let fix = if name.starts_with("--") {
        "set a flag in the SELECT that reads its table. Only questions have [--config], [--where], [--by] and [--inclusive]; \
         for other tables, give those flags on the command line".to_owned()
    } else if let Some(table) = outline.tables.iter().find(has_flag).filter(|_| !is_read) {
        format!("it is a flag of `{table}`, so set it as in WHERE [--{name}] = 'VALUE'")
    } else if is_read {
        format!(
            "it is a column of {}; check the name before its dot, and that each subquery selects it",
            quoted(&owners)
        )
    } else if owners.iter().all(|table| WIDE_TABLES.contains(&&**table)) && !owners.is_empty() {
        "features are columns of `instances`, and with the tags and whole-run metrics of `campaign`, so join one of those".to_owned()
    } else if !owners.is_empty() {
        format!("it is a column of {}, which this statement does not read", quoted(&owners))
    } else {
        if nearest.is_empty() {
            nearest = suggestions(name, chain(features, of_runs));
        }
        match &read[..] {
            [] => format!("{SEE_SCHEMA}; text takes single quotes"),
            _ => format!("the columns are {}; text takes single quotes", list(&read, 20)),
        }
    };
    (nearest, fix)
}

fn quoted(tables: &[String]) -> String {
    list(tables.iter().unique().map(|table| format!("`{table}`")), 4)
}
