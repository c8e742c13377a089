//! The stored views as they are exported, with run ids that are the same in every database.

use anyhow::Result;
use foldhash::HashMap;
use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use super::schema::{self, ViewColumn};
use crate::answer::batch::{Batch, BatchColumn};
use crate::answer::{Cell, Type};
use crate::campaign::run::{Run, RunKey};
use crate::store::database::Database;
use crate::store::{Snapshot, metric_blocks};

const BATCH_ROWS: usize = 250_000;

pub struct ExportedView {
    pub name: String,
    pub columns: Vec<(String, Type)>,
    sql: String,
}

impl ExportedView {
    /// A column that holds numbers or text is exported as text, with a further column `number`.
    /// `ranking` is left out, since the means of several databases in one folder would not be that of all.
    pub fn all() -> Vec<Self> {
        let view = |described: &[ViewColumn]| {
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
        let described = schema::view_columns();
        let views = described.chunk_by(|a, b| a.view == b.view);
        views.filter(|columns| columns[0].view != "ranking").map(view).collect()
    }
}

pub fn exported_id(run: &RunKey) -> i64 {
    (xxh3_64([&*run.instance, &*run.config, &*run.repeat].join("\0").as_bytes()) >> 1) as i64
}

/// One state of a database, which keeps no writer waiting.
pub struct Export {
    snapshot: Snapshot,
    pub runs: Vec<Run>,
    /// The same for every export of this file, and different for any other, even a copy.
    pub name: String,
}

type BatchSink<'s> = &'s mut dyn FnMut(Batch) -> Result<()>;

impl Export {
    pub fn start(database: &Database) -> Result<Self> {
        let snapshot = Snapshot::of_copy(database)?;
        let token: String =
            snapshot.connection().query_row("SELECT token FROM _identity", [], |row| row.get(0))?;
        let name =
            xxh3_64(format!("{token}{}", database.path.canonicalize()?.display()).as_bytes());
        Ok(Self { runs: snapshot.runs()?, snapshot, name: format!("{name:016x}") })
    }

    pub fn read(&self, view: &ExportedView, sink: BatchSink<'_>) -> Result<()> {
        let mut batches =
            Batches { view, batch: Vec::new(), function_codes: Default::default(), sink };
        batches.flush()?;
        match view.name.as_str() {
            "metrics" => {
                self.runs.iter().try_for_each(|run| self.read_metrics(run, &mut batches))?
            }
            _ => self.read_by_sql(&mut batches)?,
        }
        batches.flush()
    }

    fn read_by_sql(&self, batches: &mut Batches<'_>) -> Result<()> {
        let ids: HashMap<i64, i64> =
            self.runs.iter().map(|run| (run.id, exported_id(&run.key))).collect();
        let run_id = batches.view.columns.iter().position(|(name, _)| name == "run_id");
        let mut statement = self.snapshot.connection().prepare(&batches.view.sql)?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            for (position, column) in batches.batch.iter_mut().enumerate() {
                if let Ok(text) = row.get_ref(position)?.as_str() {
                    column.repeat_text(text, 1);
                    continue;
                }
                let cell = match row.get(position)? {
                    Cell::Integer(id) if Some(position) == run_id => {
                        ids.get(&id).map_or(Cell::Null, |id| Cell::Integer(*id))
                    }
                    cell => cell,
                };
                column.repeat(&cell, 1);
            }
            batches.flush_if_full()?;
        }
        Ok(())
    }

    fn read_metrics(&self, run: &Run, batches: &mut Batches<'_>) -> Result<()> {
        let RunKey { instance, config, repeat } = &run.key;
        let mut values = Vec::new();
        metric_blocks::read(self.snapshot.connection(), run.id, None, &mut values)?;
        for cells in values.chunk_by(|a, b| a.metric_id == b.metric_id) {
            batches.column("run_id").repeat(&Cell::Integer(exported_id(&run.key)), cells.len());
            let metric = &self.snapshot.metric_name(cells[0].metric_id)?;
            for (name, text) in
                [("instance", instance), ("config", config), ("repeat", repeat), ("metric", metric)]
            {
                batches.column(name).repeat_text(text, cells.len());
            }
            batches.add_functions(&self.snapshot, cells.iter().map(|cell| cell.function_id))?;
            batches.column("value").extend_reals(cells.iter().map(|cell| cell.value));
            batches.flush_if_full()?;
        }
        Ok(())
    }
}

/// Gathers a view's rows, and hands them on a batch at a time.
struct Batches<'b> {
    view: &'b ExportedView,
    batch: Batch,
    /// By function id: the codes of its name and its module in this batch.
    function_codes: HashMap<u32, [u32; 2]>,
    sink: BatchSink<'b>,
}

impl Batches<'_> {
    fn column(&mut self, name: &str) -> &mut BatchColumn {
        let position = self.view.columns.iter().position(|(known, _)| known == name);
        &mut self.batch[position.expect("the tests export every view")]
    }

    /// Fills the columns `function` and `module`.
    fn add_functions(&mut self, snapshot: &Snapshot, ids: impl Iterator<Item = u32>) -> Result<()> {
        let mut codes = Vec::new();
        for id in ids {
            codes.push(match self.function_codes.get(&id) {
                Some(known) => *known,
                None => {
                    let (name, module) = snapshot.function(id)?;
                    let new = [
                        self.column("function").code_of(&name),
                        self.column("module").code_of(&module),
                    ];
                    *self.function_codes.entry(id).or_insert(new)
                }
            });
        }
        self.column("function").extend_codes(codes.iter().map(|[function, _]| *function));
        self.column("module").extend_codes(codes.iter().map(|[_, module]| *module));
        Ok(())
    }

    fn flush_if_full(&mut self) -> Result<()> {
        if self.batch[0].len() < BATCH_ROWS { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<()> {
        let empty = self.view.columns.iter().map(|(_, kind)| BatchColumn::new(*kind)).collect();
        let batch = std::mem::replace(&mut self.batch, empty);
        self.function_codes.clear();
        if batch.first().is_some_and(|column| column.len() > 0) {
            (self.sink)(batch)
        } else {
            Ok(())
        }
    }
}
