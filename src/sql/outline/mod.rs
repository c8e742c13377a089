//! What a statement reads and computes, from its syntax tree.
//!
//! It follows each column through aliases, joins, subqueries and CTEs.

mod aggregates;
mod roles;
mod sources;
mod views;
mod walk;

use anyhow::Result;
use itertools::Itertools;
use rusqlite::Connection;

use super::syntax::with_select;
use super::tokens::Tokens;
use crate::analysis::notes::Note;
use crate::store::select;
use aggregates::Biased;
use roles::Key;
pub use walk::Outline;

/// Empty unless `sql` is a SELECT.
pub fn of(sql: &str) -> Outline {
    with_select(sql, walk::outline).unwrap_or_default()
}

/// The notes on statistics such as `avg(share)` and `avg(cpi)` over `hotspots`.
pub fn notes_on_statistics(
    connection: &Connection,
    sql: &str,
    tokens: &Tokens,
) -> Result<Vec<Note>> {
    if !tokens.has_name("cpi") && !roles::is_sparse_table(|table| tokens.has_table(table)) {
        return Ok(Vec::new());
    }
    let outline = of(sql);
    let mut biased = Vec::new();
    for statistic in outline.biased {
        if has_several_runs_in_a_group(connection, &statistic)? {
            biased.push(statistic);
        }
    }
    let note = |first: &Biased| {
        let alike = biased.iter().filter(|other| other.amount.table == first.amount.table);
        Note::AbsentRows {
            statistics: alike.map(|other| other.statistic.clone()).unique().collect(),
            table: first.amount.table,
            absent_from: match first.amount.grain {
                Key::Instance => "instances",
                Key::Config => "configs",
                Key::Run | Key::Repeat => "runs",
            },
        }
    };
    let on_absent_rows = biased.iter().unique_by(|statistic| statistic.amount.table).map(note);
    Ok(on_absent_rows.chain(outline.averages_cpi.then_some(Note::MeanOfCpi)).collect())
}

/// `GROUP BY instance, function` is right where each instance has one run.
fn has_several_runs_in_a_group(connection: &Connection, statistic: &Biased) -> Result<bool> {
    let keys: String = statistic.keys.iter().map(|key| format!(", {}", key.column())).collect();
    let grain = statistic.amount.grain.column();
    let sql = format!(
        "SELECT 1 FROM runs GROUP BY NULL{keys} HAVING count(DISTINCT {grain}) > 1 LIMIT 1"
    );
    Ok(!select(connection, &sql, [], |_| Ok(()))?.is_empty())
}
