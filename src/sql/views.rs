//! Temporary views that stand in for the stored ones during a statement.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;
use rusqlite::Connection;

use super::schema;
use super::tokens::Tokens;

/// The same rows as the stored views give, decoded in Rust.
const FASTER: [(&str, &str); 2] = [
    ("hotspots", include_str!("../../queries/views/hotspots.sql")),
    ("metrics", include_str!("../../queries/views/metrics.sql")),
];

/// It reads whatever stands in for `runs` and `hotspots`.
const RANKING: &str = include_str!("../../queries/views/ranking.sql");

/// Whether `sql` names a view of the reports' numbers.
pub fn may_read_numbers(sql: &Tokens) -> bool {
    ["runs", "hotspots", "metrics", "run_metrics", "breakdowns", "campaign", "ranking"]
        .iter()
        .any(|view| sql.has_table(view))
}

/// Makes the stand-ins that `sql` may read. With `run_ids`, they hide the other runs and the
/// features of their instances. `main.VIEW` is always the stored view.
pub fn stand_in(
    connection: &Connection,
    sql: &Tokens,
    run_ids: Option<&HashSet<i64>>,
) -> Result<()> {
    let replacement = |view: &str| {
        let is_read = sql.has_table(view) || view == "hotspots" && sql.has_table("ranking");
        FASTER.iter().find(|(name, _)| *name == view && is_read).map(|(_, select)| *select)
    };
    let create = |view: &str, select: &str| {
        connection.execute_batch(&format!("CREATE TEMP VIEW {view} AS {select}"))
    };
    if sql.has_table("ranking") {
        create("ranking", RANKING)?;
    }
    let Some(run_ids) = run_ids else {
        for (view, _) in FASTER {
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
