//! `--where`: a condition in which a run's names, tags and features are all columns.

use std::collections::HashSet;

use anyhow::{Result, anyhow, bail};
use itertools::Itertools;
use rusqlite::{Connection, params_from_iter};

use super::Options;
use super::fields::Kind;
use super::guard::ReadOnlyGuard;
use super::spelling::SAME_NUMBER;
use super::{elapsed, errors, quoted, spelling, wide_tables};
use crate::campaign::factors;
use crate::campaign::order::are_labels;
use crate::campaign::run::NAMES_OF_RUN;
use crate::store::select;
use crate::wording::unknown;

/// Offered beside a run's names, unless a tag or a feature has the name.
const FIGURES_OF_RUN: [&str; 5] = ["run_id", "cpu_time", "elapsed_time", "cpi", "samples"];

/// A name, and the SQL for its value on the run `r` and for that as it was written. Any `?` in them
/// stands for the name.
pub(super) struct Column {
    pub name: String,
    pub kind: Kind,
    pub value: String,
    pub text: String,
}

/// The configs that `--config` selects, or why there are none.
pub fn configs(connection: &Connection, typed: &str) -> Result<Result<HashSet<String>, String>> {
    let sql = "SELECT DISTINCT config FROM runs ORDER BY 1";
    let all: Vec<String> = select(connection, sql, [], |row| row.get(0))?;
    let selected = factors::select(typed, &all.iter().map(String::as_str).collect_vec());
    Ok(selected.map(|own| own.into_iter().map(str::to_owned).collect()))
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
    let chosen = config.as_ref().map(|own| configs(connection, own)).transpose()?;
    let chosen = chosen.map(Result::unwrap_or_default);
    let sql = "SELECT run_id, config FROM runs WHERE instance = coalesce(?, instance)";
    let runs = select(connection, sql, [instance], |row| <(i64, String)>::try_from(row))?;
    if let Some(typed) = config {
        let all = runs.iter().map(|own| own.1.as_str()).unique().collect_vec();
        notes.extend(factors::note_padding(typed, &all));
    }
    let is_chosen = |config: &String| chosen.as_ref().is_none_or(|own| own.contains(config));
    let mut ids: HashSet<i64> =
        runs.iter().filter(|own| is_chosen(&own.1)).map(|own| own.0).collect();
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
    fill(connection, &used, condition, notes)?;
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
    wide_tables::prepare(connection, guard, &sql, false, |prepared| {
        let mut statement = prepared.map_err(explain)?;
        statement.query_map([], |row| row.get(0)).and_then(Iterator::collect).map_err(explain)
    })
}

fn of_run(name: &str) -> Column {
    let value = format!("r.{name}");
    Column { name: name.to_owned(), kind: Kind::Run, text: value.clone(), value }
}

/// The run's names, then the tags, then the features.
pub(super) fn named_columns(connection: &Connection) -> Result<Vec<Column>> {
    let mut columns = Vec::from(NAMES_OF_RUN.map(of_run));
    // Format 1 does not have the features' spellings.
    let has_spellings = connection.prepare("SELECT text FROM _feature").is_ok();
    let of_feature =
        if has_spellings { "coalesce(text, value) FROM _feature" } else { "value FROM _feature" };
    for (kind, view, key, text) in [
        (Kind::Tag, "tags", "run_id", "text FROM tags"),
        (Kind::Feature, "features", "instance", of_feature),
    ] {
        let [value, text] = [&format!("value FROM {view}"), text]
            .map(|own| format!("(SELECT {own} WHERE {key} = r.{key} AND name = ?)"));
        let names =
            select(connection, &format!("SELECT DISTINCT name FROM {view}"), [], |row| row.get(0))?;
        columns.extend(names.into_iter().map(|name| Column {
            name,
            kind,
            value: value.clone(),
            text: text.clone(),
        }));
    }
    Ok(columns)
}

fn columns(connection: &Connection) -> Result<Vec<Column>> {
    let columns = named_columns(connection)?;
    let is_free =
        |name: &&str| !columns.iter().any(|column| column.name.eq_ignore_ascii_case(name));
    let elapsed = elapsed::of_run(connection)?;
    let figure = |name: &str| match name {
        "elapsed_time" => Column { value: elapsed.clone(), text: elapsed.clone(), ..of_run(name) },
        _ => of_run(name),
    };
    let figures = FIGURES_OF_RUN.into_iter().filter(is_free).map(figure).collect_vec();
    Ok(columns.into_iter().chain(figures).collect())
}

/// Gives each column the type that `condition` needs of it. In a NUMERIC one, numbers compare as
/// numbers. In a TEXT one they are in the same order, but equal only if they are written alike.
fn fill(
    connection: &Connection,
    columns: &[&Column],
    condition: &str,
    notes: &mut Vec<String>,
) -> Result<()> {
    let (mut declarations, mut values, mut numeric) = (String::new(), String::new(), Vec::new());
    for column @ Column { name, value, text, .. } in columns.iter().copied() {
        let has_text = NAMES_OF_RUN.contains(&name.as_str())
            && connection
                .prepare(&format!("SELECT 1 FROM runs WHERE {name} GLOB '*[^0-9.]*'"))?
                .exists([])?;
        let is_figure = FIGURES_OF_RUN.contains(&name.as_str()) && value == text;
        let numbers = spelling::numbers_beside(condition, name);
        if has_text && numbers.is_empty()
            || !is_figure && spelling::is_used_as_text(condition, name)
        {
            if let Some(number) = numbers.into_iter().find(|own| spelling::is_respelt(own)) {
                bail!(
                    "--where: `{name}` is compared both with text and with the number {number}\n  fix: quote it, as in '{number}'"
                );
            }
            declarations += &format!(", {} TEXT COLLATE {}", quoted(name), spelling::COLLATION);
            values += &format!(", {text}");
        } else {
            declarations += &format!(", {} NUMERIC", quoted(name));
            values += &format!(", {value}");
            numeric.extend((!is_figure).then_some(column));
        }
    }
    connection.execute_batch(&format!(
        "CREATE TEMP TABLE run (\" id\" INTEGER PRIMARY KEY{declarations})"
    ))?;
    let names =
        columns.iter().filter(|column| column.value.contains('?')).map(|column| &column.name);
    connection.execute(
        &format!("INSERT INTO temp.run SELECT run_id{values} FROM runs AS r"),
        params_from_iter(names),
    )?;
    let has_order = condition.replace("<>", "").contains(['<', '>']);
    numeric.into_iter().try_for_each(|column| note_surprises(connection, column, has_order, notes))
}

/// Says where comparing a column as numbers may not do what is meant.
fn note_surprises(
    connection: &Connection,
    Column { name, text, .. }: &Column,
    has_order: bool,
    notes: &mut Vec<String>,
) -> Result<()> {
    let sql = format!(
        "SELECT count(*) FROM temp.run HAVING max(typeof({0}) = 'text') AND max(typeof({0}) IN ('integer', 'real'))",
        quoted(name)
    );
    if has_order && connection.prepare(&sql)?.exists([])? {
        notes.push(format!("`{name}` holds both numbers and text, and SQL takes any text to be greater than any number"));
    }
    let sql = format!(
"SELECT min(text), max(text) FROM (SELECT CAST({text} AS TEXT) AS text, t.{} AS value FROM runs AS r JOIN temp.run AS t ON t.\" id\" = r.run_id)
         GROUP BY value HAVING count(DISTINCT text) > 1 LIMIT 1", quoted(name));
    let alike =
        select(connection, &sql, params_from_iter(text.contains('?').then_some(name)), |row| {
            <(String, String)>::try_from(row)
        })?;
    if has_order && alike.is_empty() {
        let sql = format!("SELECT DISTINCT CAST({text} AS TEXT) FROM runs AS r");
        let names = params_from_iter(text.contains('?').then_some(name));
        let texts: Vec<Option<String>> = select(connection, &sql, names, |row| row.get(0))?;
        if are_labels(texts.iter().flatten().map(String::as_str)) {
            notes.push(format!("`{name}` looks like a version, but is compared as a number, by which 3.10 is below 3.9; list the values in quotes, as in {name} IN ('3.10', '3.11')"));
        }
    }
    notes.extend(alike.iter().map(|(a, b)| format!("`{name}` has both {a} and {b}, {SAME_NUMBER}; to choose, quote the values, as in {name} = '{b}'")));
    Ok(())
}
