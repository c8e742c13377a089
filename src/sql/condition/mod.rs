//! `--where`: a condition in which a run's names, tags, features and whole-run metrics are columns.

mod operands;
mod run_table;
mod translation;

use std::collections::HashSet;

use anyhow::{Result, anyhow, bail};
use itertools::Itertools;
use rusqlite::Connection;

use super::columns::{self, Column, Kind};
use super::guard::ReadOnlyGuard;
use super::options::Options;
use super::rows::tuples;
use super::tokens::Tokens;
use super::{elapsed, errors, unknown_names, wide_tables};
use crate::analysis::notes::Note;
use crate::analysis::refusal::Refusal;
use crate::campaign::factors;
use crate::store::{renames, select};
use crate::wording::unknown;
use run_table::ID_COLUMN;
pub use run_table::register;

/// Columns of `runs` that are offered too, unless a tag or a feature has the name.
const FIGURES_OF_RUN: [&str; 9] = [
    "run_id",
    "cpu_time",
    "elapsed_time",
    "cpi",
    "samples",
    "clockticks",
    "instructions",
    "exit_code",
    "peak_memory",
];

const REMAINDER_MATTERS: &str = "--where: a division of whole numbers changes which runs are selected\n  \
    cause: SQL drops the remainder, so 9 / 2 is 4 and not 4.5\n  \
    fix: write 1.0 * a / b for the exact quotient, or trunc(a / b) for its whole part";

#[derive(Default)]
pub struct Selection {
    /// None if nothing narrows the runs.
    pub run_ids: Option<HashSet<i64>>,
    /// Where the condition may not do what the user means.
    pub doubts: Vec<Note>,
    pub padded_value: Option<Note>,
    pub no_config: Option<Refusal>,
}

impl Selection {
    pub fn all_notes(&self) -> impl Iterator<Item = Note> {
        self.padded_value.iter().chain(&self.doubts).cloned()
    }

    /// The lines to add to the message that it is empty.
    pub fn causes(&self) -> String {
        self.all_notes().map(|note| format!("\n  cause: {note}")).collect()
    }
}

pub fn select_runs(
    connection: &Connection,
    guard: &ReadOnlyGuard,
    options: &Options,
) -> Result<Selection> {
    let (Options { instance, config, condition, .. }, mut selection) =
        (options, Selection::default());
    if !options.selects_runs() || options.run_ids.is_some() {
        return Ok(Selection { run_ids: options.run_ids.clone(), ..selection });
    }
    let sql = "SELECT run_id, config, instance = coalesce(?, instance) FROM runs ORDER BY config";
    let mut runs: Vec<(i64, String, bool)> = tuples(connection, sql, [instance])?;
    if let Some(typed) = config {
        let all = runs.iter().map(|(_, config, _)| config.as_str()).dedup().collect_vec();
        selection.padded_value = factors::padded_value(typed, &all).map(Note::PaddedValue);
        let chosen = renames(connection)?.configs.select(typed, &all);
        selection.no_config = chosen.clone().err().map(Refusal::NoConfig);
        let chosen: HashSet<_> = chosen.into_iter().flatten().map(str::to_owned).collect();
        runs.retain(|(_, config, _)| chosen.contains(config));
    }
    let mut run_ids: HashSet<i64> =
        runs.into_iter().filter_map(|(id, _, is_named)| is_named.then_some(id)).collect();
    if let Some(condition) = condition {
        let meeting = runs_meeting(connection, guard, condition, &mut selection)?;
        run_ids.retain(|id| meeting.contains(id));
    }
    Ok(Selection { run_ids: Some(run_ids), ..selection })
}

fn runs_meeting(
    connection: &Connection,
    guard: &ReadOnlyGuard,
    condition: &str,
    selection: &mut Selection,
) -> Result<HashSet<i64>> {
    let (tokens, names) = (Tokens::of(condition), all_names(connection)?);
    let ambiguous: HashSet<String> =
        names.iter().map(|(name, _)| name.to_ascii_lowercase()).duplicates().collect();
    let used = names.iter().filter(|(name, _)| {
        tokens.has_name(name) && !ambiguous.contains(&name.to_ascii_lowercase())
    });
    let columns: Vec<Column> =
        used.map(|(name, kind)| read_column(connection, name, *kind)).try_collect()?;
    let run_ids = select(connection, "SELECT run_id FROM runs", [], |row| row.get(0))?;
    run_table::create(connection, &columns, &run_ids)?;

    let not_a_condition = |cause: anyhow::Error| {
        anyhow!(
            "--where: {cause}\n  fix: write an SQL condition, such as \"family = 'miter' AND threads >= 16\""
        )
    };
    let explain = |error: rusqlite::Error| match errors::missing(&errors::message(&error), "column")
    {
        Some(name) if ambiguous.contains(&name.to_ascii_lowercase()) => anyhow!(
            "--where: `{name}` is ambiguous: it names more than one of a tag, a feature and the run's own column\n  \
             fix: say which, as in \"run_id IN (SELECT run_id FROM tags WHERE name = '{name}' AND value = 1)\""
        ),
        Some(name) => anyhow!(
            "--where: {}\n  fix: use the name of a feature, a tag or a whole-run metric; text takes single quotes",
            unknown("column", name, &names.iter().map(|(name, _)| name).collect_vec())
        ),
        None => not_a_condition(unknown_names::explain(connection, "", error)),
    };
    let statement =
        |condition: &str| format!("SELECT {ID_COLUMN} FROM temp.run WHERE (\n{condition}\n)");
    let run = |condition: &str| -> Result<HashSet<i64>> {
        let mut statement = connection.prepare(&statement(condition)).map_err(explain)?;
        statement.query_map([], |row| row.get(0)).and_then(Iterator::collect).map_err(explain)
    };
    // SQLite checks the condition as the user wrote it, so that its messages are about that.
    let (meeting, notes) =
        wide_tables::prepare(connection, guard, &statement(condition), false, |checked| {
            checked.map_err(explain)?;
            let translated =
                translation::translate(condition, &columns).map_err(not_a_condition)?;
            for (position, is_ordered) in translated.numeric_uses {
                selection.doubts.extend(columns[position].doubt_as_numbers(is_ordered));
            }
            let (meeting, exact) = (run(&translated.sql)?, &translated.with_exact_division);
            // With `random()`, the two results would differ in any case.
            if *exact != translated.sql && !tokens.has_name("random") && run(exact)? != meeting {
                bail!(REMAINDER_MATTERS);
            }
            Ok(meeting)
        })?;
    selection.doubts.extend(notes);
    Ok(meeting)
}

/// A figure or a metric gives way to a tag or a feature of its name.
fn all_names(connection: &Connection) -> Result<Vec<(String, Kind)>> {
    let mut names = columns::names(connection)?;
    let mut taken: HashSet<String> =
        names.iter().map(|(name, _)| name.to_ascii_lowercase()).collect();
    let metrics =
        select(connection, "SELECT DISTINCT metric FROM run_metrics", [], |row| row.get(0))?;
    let measured = FIGURES_OF_RUN.map(str::to_owned).into_iter().chain(metrics);
    let free = measured.filter(|name| taken.insert(name.to_ascii_lowercase()));
    names.extend(free.map(|name| (name, Kind::Metric)));
    Ok(names)
}

fn read_column(connection: &Connection, name: &str, kind: Kind) -> Result<Column> {
    if kind != Kind::Metric {
        return Column::read(connection, name, kind);
    }
    let values = if FIGURES_OF_RUN.contains(&name) {
        let figure =
            if name == "elapsed_time" { elapsed::of_run(connection)? } else { name.to_owned() };
        tuples(connection, &format!("SELECT run_id, {figure} FROM runs AS r"), [])?
    } else {
        tuples(connection, "SELECT run_id, value FROM run_metrics WHERE metric = ?", [name])?
    };
    Ok(Column::of_metric(name, values))
}
