//! The stored views as they are exported, with run ids that are the same in every database.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use super::schema::{self, ViewColumn};
use crate::analysis::ratio;
use crate::answer::batch::{Batch, BatchColumn};
use crate::answer::{Cell, Type};
use crate::campaign::run::{Run, RunKey};
use crate::store::Snapshot;
use crate::store::database::Database;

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
                described.iter().map(|own| (own.column.clone(), own.r#type)).collect_vec();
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
        views.filter(|own| own[0].view != "ranking").map(view).collect()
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
        let mut rows =
            Batches { view, batch: Vec::new(), function_codes: Default::default(), sink };
        rows.flush()?;
        match view.name.as_str() {
            "hotspots" => {
                self.runs.iter().try_for_each(|run| self.read_hotspots(run, &mut rows))?
            }
            "metrics" => self.runs.iter().try_for_each(|run| self.read_metrics(run, &mut rows))?,
            _ => self.read_by_sql(&mut rows)?,
        }
        rows.flush()
    }

    fn read_by_sql(&self, batches: &mut Batches<'_>) -> Result<()> {
        let ids: HashMap<i64, i64> =
            self.runs.iter().map(|run| (run.id, exported_id(&run.key))).collect();
        let run_id = batches.view.columns.iter().position(|(name, _)| name == "run_id");
        let mut statement = self.snapshot.connection().prepare(&batches.view.sql)?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            for (position, column) in batches.batch.iter_mut().enumerate() {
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

    fn read_hotspots(&self, run: &Run, rows: &mut Batches<'_>) -> Result<()> {
        self.snapshot.each_hotspot_block(run.id, |function_ids, columns| {
            rows.add_functions(&self.snapshot, run, function_ids)?;
            let [time, clockticks, instructions, weight] =
                columns.map(|values| values.unwrap_or_else(|| vec![f64::NAN; function_ids.len()]));
            rows.column("share").extend_reals(weight.into_iter().map(|own| ratio(own, run.weight)));
            rows.column("cpi")
                .extend_reals(clockticks.iter().zip(&instructions).map(|(a, b)| ratio(*a, *b)));
            for (name, values) in
                [("cpu_time", time), ("clockticks", clockticks), ("instructions", instructions)]
            {
                rows.column(name).extend_reals(values.into_iter());
            }
            rows.flush_if_full()
        })
    }

    fn read_metrics(&self, run: &Run, rows: &mut Batches<'_>) -> Result<()> {
        self.snapshot.each_metric_block(run.id, |metric, function_ids, values| {
            let (function_ids, values): (Vec<u32>, Vec<f64>) = function_ids
                .iter()
                .zip(values)
                .filter(|(_, value)| **value != 0.0)
                .map(|(a, b)| (*a, *b))
                .unzip();
            rows.add_functions(&self.snapshot, run, &function_ids)?;
            rows.column("metric").repeat(&metric.into(), values.len());
            rows.column("value").extend_reals(values.into_iter());
            rows.flush_if_full()
        })
    }
}

/// Gathers a view's rows, and hands them on a batch at a time.
struct Batches<'b> {
    view: &'b ExportedView,
    batch: Batch,
    /// By function id: the codes of its name and its module in this batch.
    function_codes: foldhash::HashMap<u32, [u32; 2]>,
    sink: BatchSink<'b>,
}

impl Batches<'_> {
    fn column(&mut self, name: &str) -> &mut BatchColumn {
        let position = self.view.columns.iter().position(|(known, _)| known == name);
        &mut self.batch[position.expect("the tests export every view")]
    }

    /// Fills the columns that name the run and the functions.
    fn add_functions(
        &mut self,
        snapshot: &Snapshot,
        run: &Run,
        function_ids: &[u32],
    ) -> Result<()> {
        let RunKey { instance, config, repeat } = &run.key;
        self.column("run_id").repeat(&Cell::Integer(exported_id(&run.key)), function_ids.len());
        for (name, text) in [("instance", instance), ("config", config), ("repeat", repeat)] {
            self.column(name).repeat(&text.as_str().into(), function_ids.len());
        }
        let mut codes = Vec::with_capacity(function_ids.len());
        for id in function_ids {
            codes.push(match self.function_codes.get(id) {
                Some(known) => *known,
                None => {
                    let (name, module) = snapshot.function(*id)?;
                    let new = [
                        self.column("function").code_of(&name),
                        self.column("module").code_of(&module),
                    ];
                    *self.function_codes.entry(*id).or_insert(new)
                }
            });
        }
        self.column("function").extend_codes(codes.iter().map(|own| own[0]));
        self.column("module").extend_codes(codes.iter().map(|own| own[1]));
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
