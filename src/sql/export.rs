//! The views as they are exported, with run ids that are the same in every database.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use super::question::Question;
use super::session::Sink;
use super::{Options, Session, schema};
use crate::answer::{Cell, Type};
use crate::campaign::run::RunKey;
use crate::store::{run_key, select};

/// Each run's exported id and names, by its id in this database.
pub type ExportedRuns = HashMap<i64, (i64, RunKey)>;

pub struct ExportedView {
    pub name: String,
    pub columns: Vec<(String, Type)>,
    sql: String,
}

impl ExportedView {
    /// A column that holds numbers or text is exported as text, with a further column `number`.
    pub fn all() -> Vec<Self> {
        let described = schema::view_columns();
        let view = |described: &[schema::ViewColumn]| {
            let mut columns =
                described.iter().map(|column| (column.column.clone(), column.r#type)).collect_vec();
            let mut expressions = columns.iter().map(|(name, _)| name).join(", ");
            if let Some((name, _)) = columns.iter().find(|(_, kind)| *kind == Type::Any) {
                expressions += &format!(", iif(typeof({name}) = 'text', NULL, {name})");
                columns.push(("number".into(), Type::Real));
            }
            let name = described[0].view.clone();
            Self { sql: format!("SELECT {expressions} FROM {name}"), name, columns }
        };
        described.chunk_by(|a, b| a.view == b.view).map(view).collect()
    }
}

impl Session {
    /// The same for every export of this file, and different for any other, even a copy.
    pub fn export_name(&self, path: &Path) -> Result<String> {
        let token: String =
            self.connection().query_row("SELECT token FROM _identity", [], |row| row.get(0))?;
        Ok(format!(
            "{:016x}",
            xxh3_64(format!("{token}{}", path.canonicalize()?.display()).as_bytes())
        ))
    }

    pub fn exported_runs(&self) -> Result<ExportedRuns> {
        let runs =
            select(self.connection(), "SELECT instance, config, repeat, id FROM _run", [], |row| {
                let run = run_key(row, 0)?;
                let hash =
                    xxh3_64([&*run.instance, &*run.config, &*run.repeat].join("\0").as_bytes());
                Ok((row.get(3)?, ((hash >> 1) as i64, run)))
            });
        Ok(runs?.into_iter().collect())
    }

    pub fn export(&self, view: &ExportedView, runs: &ExportedRuns, sink: Sink<'_>) -> Result<()> {
        let has_run_id = view.columns[0].0 == "run_id";
        let renumber = |mut row: Vec<Cell>| {
            if let (true, Cell::Integer(id)) = (has_run_id, &mut row[0]) {
                *id = runs[id].0;
            }
            row
        };
        self.ask(
            &Question::parse(&view.name, &view.sql)?,
            &Options::default(),
            &mut |headings, rows| sink(headings, &mut rows.map_ok(renumber)),
        )?;
        Ok(())
    }
}
