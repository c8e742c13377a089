//! `--where`: a condition in which a run's names, tags and features are all columns.

use std::collections::HashSet;

use anyhow::{Result, anyhow};
use itertools::Itertools;
use rusqlite::{Connection, params_from_iter};

use super::Options;
use super::guard::ReadOnlyGuard;
use super::{errors, instances, quoted};
use crate::store::select;
use crate::wording::unknown;

const NAMES_OF_RUN: [&str; 4] = ["instance", "config", "repeat", "status"];
/// Also offered, unless a tag or a feature has the name.
const FIGURES_OF_RUN: [&str; 5] = ["run_id", "cpu_time", "elapsed_time", "cpi", "samples"];

/// A name, and the SQL for its value on the run `r`. Any `?` in it stands for the name.
struct Column {
    name: String,
    value: String,
}

/// The ids of the selected runs, or `None` if nothing narrows them.
pub fn select_runs(
    connection: &Connection,
    guard: &ReadOnlyGuard,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Option<HashSet<i64>>> {
    let Options { instance, config, condition, .. } = options;
    if !options.selects_runs() {
        return Ok(None);
    }
    let sql = "SELECT run_id FROM runs WHERE instance = coalesce(?, instance) AND config = coalesce(?, config)";
    let mut ids: HashSet<i64> =
        select(connection, sql, (instance, config), |row| row.get(0))?.into_iter().collect();
    if let Some(condition) = condition {
        let meeting = runs_meeting(connection, guard, condition, notes)?;
        ids.retain(|id| meeting.contains(id));
    }
    Ok(Some(ids))
}

fn runs_meeting(
    connection: &Connection,
    guard: &ReadOnlyGuard,
    condition: &str,
    notes: &mut Vec<String>,
) -> Result<HashSet<i64>> {
    let all = columns(connection)?;
    let ambiguous: HashSet<String> =
        all.iter().map(|column| column.name.to_lowercase()).duplicates().collect();
    // Filling a column costs time, and only one whose name is in the text can be used.
    let text = condition.to_lowercase().replace("\"\"", "\"");
    let mentioned = all.iter().filter(|column| text.contains(&column.name.to_lowercase()));
    let used =
        mentioned.filter(|column| !ambiguous.contains(&column.name.to_lowercase())).collect_vec();
    fill(connection, &used, notes)?;
    let sql = format!("SELECT \" id\" FROM temp.run WHERE (\n{condition}\n)");

    let explain = |error: rusqlite::Error| {
        let message = errors::message(&error);
        match errors::missing(&message, "column") {
            Some(name) if ambiguous.contains(&name.to_lowercase()) => anyhow!(
                "--where: `{name}` is ambiguous: it names more than one of a tag, a feature and the run's own column\n  \
                 fix: say which, as in \"run_id IN (SELECT run_id FROM tags WHERE name = '{name}' AND value = 1)\""
            ),
            Some(name) => anyhow!(
                "--where: {}\n  fix: use the name of a feature or a tag; text takes single quotes",
                unknown("column", name, &all.iter().map(|column| &column.name).collect_vec())
            ),
            None => anyhow!(
                "--where: {}\n  fix: write an SQL condition, such as \"family = 'miter' AND threads >= 16\"",
                errors::explain(error, &[])
            ),
        }
    };
    instances::prepare(connection, guard, &sql, false, |prepared| {
        let mut statement = prepared.map_err(explain)?;
        statement.query_map([], |row| row.get(0)).and_then(Iterator::collect).map_err(explain)
    })
}

fn columns(connection: &Connection) -> Result<Vec<Column>> {
    let of_run = |name: &str| Column { name: name.to_owned(), value: format!("r.{name}") };
    let mut columns = Vec::from(NAMES_OF_RUN.map(of_run));
    for (view, key) in [("tags", "run_id"), ("features", "instance")] {
        let value = format!("(SELECT value FROM {view} WHERE {key} = r.{key} AND name = ?)");
        let names =
            select(connection, &format!("SELECT DISTINCT name FROM {view}"), [], |row| row.get(0))?;
        columns.extend(names.into_iter().map(|name| Column { name, value: value.clone() }));
    }
    let is_free =
        |name: &&str| !columns.iter().any(|column| column.name.eq_ignore_ascii_case(name));
    let figures = FIGURES_OF_RUN.into_iter().filter(is_free).map(of_run).collect_vec();
    Ok(columns.into_iter().chain(figures).collect())
}

/// NUMERIC columns make numbers compare as numbers, however either side is quoted.
fn fill(connection: &Connection, columns: &[&Column], notes: &mut Vec<String>) -> Result<()> {
    let mut declarations = String::new();
    for Column { name, .. } in columns {
        let has_text = NAMES_OF_RUN.contains(&name.as_str())
            && connection
                .prepare(&format!("SELECT 1 FROM runs WHERE {name} GLOB '*[^0-9.]*'"))?
                .exists([])?;
        declarations +=
            &format!(", {} {}", quoted(name), if has_text { "TEXT" } else { "NUMERIC" });
    }
    connection.execute_batch(&format!(
        "CREATE TEMP TABLE run (\" id\" INTEGER PRIMARY KEY{declarations})"
    ))?;
    let values = columns.iter().map(|column| format!(", {}", column.value)).join("");
    let names =
        columns.iter().filter(|column| column.value.contains('?')).map(|column| &column.name);
    connection.execute(
        &format!("INSERT INTO temp.run SELECT run_id{values} FROM runs AS r"),
        params_from_iter(names),
    )?;
    for Column { name, .. } in columns {
        let sql = format!(
            "SELECT count(*) FROM temp.run HAVING max(typeof({0}) = 'text') AND max(typeof({0}) IN ('integer', 'real'))",
            quoted(name)
        );
        if connection.prepare(&sql)?.exists([])? {
            notes.push(format!("`{name}` holds both numbers and text, and SQL takes any text to be greater than any number"));
        }
    }
    Ok(())
}
