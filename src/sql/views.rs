//! Temporary views that stand in for the stored ones during a statement.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;
use rusqlite::Connection;

use super::schema;
use crate::store::database::CURRENT_FORMAT;

/// The same rows as the stored views give, decoded in Rust.
const FASTER: [(&str, &str); 2] = [
    ("hotspots", include_str!("../../queries/views/hotspots.sql")),
    ("metrics", include_str!("../../queries/views/metrics.sql")),
];
/// Besides `ranking`, format 1 lacks one view and two columns.
const FOR_FORMAT_1: [(&str, &str); 2] = [
    ("warnings", "SELECT *, NULL AS run_id FROM main.problems WHERE false"),
    ("runs", "SELECT *, NULL AS exit_code, NULL AS peak_memory FROM main.runs"),
];

/// It reads whatever stands in for `runs` and `hotspots`.
const RANKING: &str = include_str!("../../queries/views/ranking.sql");

/// Whether `sql` names a view of the reports' numbers. `metrics` is also found in `run_metrics`.
pub fn may_read_numbers(sql: &str) -> bool {
    let sql = sql.to_lowercase();
    ["runs", "hotspots", "metrics", "breakdowns", "campaign", "ranking"]
        .iter()
        .any(|view| sql.contains(view))
}

/// Makes the stand-ins that `sql` may read. With `run_ids`, they hide the other runs and the
/// features of their instances. `main.VIEW` is always the stored view.
pub fn stand_in(
    connection: &Connection,
    sql: &str,
    format: usize,
    run_ids: Option<&HashSet<i64>>,
) -> Result<()> {
    let sql = sql.to_lowercase();
    let replacements = if format == CURRENT_FORMAT { FASTER } else { FOR_FORMAT_1 };
    let replacement = |view: &str| {
        let is_read = sql.contains(view)
            || view == "runs" && sql.contains("campaign")
            || view == "hotspots" && sql.contains("ranking");
        replacements.iter().find(|(name, _)| *name == view && is_read).map(|own| own.1)
    };
    let create = |view: &str, select: &str| {
        connection.execute_batch(&format!("CREATE TEMP VIEW {view} AS {select}"))
    };
    if sql.contains("ranking") {
        create("ranking", RANKING)?;
    }
    let Some(run_ids) = run_ids else {
        for (view, _) in replacements {
            replacement(view).map_or(Ok(()), |select| create(view, select))?;
        }
        return Ok(());
    };
    connection.execute_batch("CREATE TEMP TABLE _selected (id INTEGER PRIMARY KEY)")?;
    let mut insert = connection.prepare("INSERT INTO _selected VALUES (?)")?;
    run_ids.iter().sorted().try_for_each(|id| insert.execute([id]).map(drop))?;
    for column in schema::view_columns().iter().filter(|own| own.column == "run_id") {
        let view = &column.view;
        let source =
            replacement(view).map_or_else(|| format!("main.{view}"), |own| format!("({own})"));
        create(view, &format!("SELECT * FROM {source} WHERE run_id IN _selected"))?;
    }
    Ok(create(
        "features",
        "SELECT * FROM main.features WHERE instance IN (SELECT instance FROM temp.runs)",
    )?)
}
