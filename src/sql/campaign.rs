//! The temporary table `campaign`: a row per run, with a typed column for each tag, feature and
//! whole-run metric.

use std::collections::HashMap;

use anyhow::{Result, anyhow};
use indexmap::IndexMap;
use itertools::Itertools;
use rusqlite::{Connection, params_from_iter};

use super::{elapsed, quoted};
use crate::answer::Cell;
use crate::campaign::factors;
use crate::campaign::order::are_labels;
use crate::input::limits::COLUMNS;
use crate::input::number::finite;
use crate::store::select;

const SOURCES: [(&str, &str); 3] = [
    (
        "tag",
        "SELECT name, run_id, text FROM tags JOIN runs USING (run_id)
         WHERE name <> 'exit_code' OR value IS NOT exit_code",
    ),
    ("feature", "SELECT name, run_id, value FROM runs JOIN features USING (instance)"),
    ("metric", "SELECT metric, run_id, value FROM run_metrics"),
];

struct Column {
    name: String,
    source: &'static str,
    /// By run id.
    values: HashMap<i64, Cell>,
}

impl Column {
    /// Tags are text, which is numeric unless they are labels such as `1.1` and `1.10`.
    fn affinity(&self) -> &'static str {
        let number = |cell: &Cell| match cell {
            Cell::Text(text) if self.source == "tag" => finite(text),
            other => other.number(),
        };
        let texts = self.values.values().filter_map(|cell| match cell {
            Cell::Text(text) => Some(text.as_str()),
            _ => None,
        });
        match self.source {
            _ if self.values.values().all(|own| number(own).is_none()) => "TEXT",
            "tag" if are_labels(texts) => "TEXT",
            "metric" => "REAL",
            _ => "NUMERIC",
        }
    }
}

/// Makes it from the views as they stand, with the columns that `sql` may read.
pub fn create(connection: &Connection, sql: &str) -> Result<()> {
    let sql = sql.to_lowercase().replace("(*)", "").replace("\"\"", "\"");
    let wants_all = sql.contains('*') || sql.contains("table_info") || sql.contains("natural");
    let mut columns: IndexMap<(&str, String), Column> = IndexMap::new();
    let mut add = |source: &'static str, name: &str, run: i64, value: Cell| {
        let key = name.to_lowercase();
        if wants_all || sql.contains(&key) {
            let new = || Column { name: name.to_owned(), source, values: HashMap::new() };
            columns.entry((source, key)).or_insert_with(new).values.insert(run, value);
        }
    };
    let configs = select(connection, "SELECT run_id, config FROM runs", [], |row| {
        <(i64, String)>::try_from(row)
    })?;
    for (run, config) in &configs {
        factors::of(config)
            .into_iter()
            .for_each(|(name, value)| add("tag", name, *run, value.into()));
    }
    for (source, rows) in SOURCES {
        select(connection, rows, [], |row| {
            add(source, row.get_ref(0)?.as_str()?, row.get(1)?, row.get(2)?);
            Ok(())
        })?;
    }
    COLUMNS.check(columns.len()).map_err(|_| {
        anyhow!("`campaign` would have more than {} columns\n  fix: name the ones you need in place of *", COLUMNS.max)
    })?;
    let own = select(connection, "SELECT name, type FROM pragma_table_info('runs')", [], |row| {
        <(String, String)>::try_from(row)
    })?;
    let uses = own.iter().map(|own| &own.0).chain(columns.keys().map(|own| &own.1)).counts();
    // A name that two sources have would be a guess, so each says which it is.
    let declared = columns.iter().map(|((source, key), column)| {
        let name =
            if uses[key] > 1 { format!("{} ({source})", column.name) } else { column.name.clone() };
        format!("{} {}", quoted(&name), column.affinity())
    });
    let declared =
        own.iter().map(|(name, kind)| format!("{name} {kind}")).chain(declared).join(", ");
    connection.execute_batch(&format!("CREATE TEMP TABLE campaign ({declared})"))?;
    let places = vec!["?"; own.len() + columns.len()].join(", ");
    let mut insert = connection.prepare(&format!("INSERT INTO temp.campaign VALUES ({places})"))?;
    let elapsed = elapsed::of_run(connection)?;
    let values =
        own.iter().map(|(name, _)| if name == "elapsed_time" { &elapsed } else { name }).join(", ");
    let runs = format!("SELECT {values} FROM runs AS r ORDER BY instance, config, repeat");
    let runs = select(connection, &runs, [], |row| {
        Ok((
            row.get::<_, i64>("run_id")?,
            (0..own.len()).map(|column| row.get(column)).try_collect()?,
        ))
    })?;
    for (run, cells) in runs {
        let (cells, more): (Vec<Cell>, _) =
            (cells, columns.values().map(|own| own.values.get(&run).unwrap_or(&Cell::Null)));
        insert.execute(params_from_iter(cells.iter().chain(more)))?;
    }
    Ok(())
}
