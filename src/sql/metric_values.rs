//! The table `_metric_values(run_id, metric_id, function_id, value)`, which must be given a run.
//!
//! It decodes blocks several times faster than the core SQL of the stored view `metrics`. It can also
//! look up one metric of one function, so a join is fast whichever side SQLite starts from.

use std::borrow::Cow;
use std::ffi::{CStr, c_int};
use std::ops::Range;

use foldhash::HashMap;
use rusqlite::types::ValueRef;
use rusqlite::vtab::{
    Context, Filters, IndexConstraintOp, IndexInfo, Module, VTab, VTabConnection, VTabCursor,
};
use rusqlite::{Connection, Error, Result, ffi};

use crate::input::number::finite;
use crate::store::metric_blocks::{self, MetricValue};

pub const TABLE: &str = "_metric_values";
/// The columns before `value`. A plan's number has a bit for each one that is given.
const KEY_COLUMNS: usize = 3;
/// About 16 MB for each use of the table in a statement.
const MAX_KEPT_VALUES: usize = 1_000_000;

pub fn register(connection: &Connection) -> Result<()> {
    const MODULE: Module<MetricValues> = Module::eponymous_only_module();
    connection.create_module(TABLE, &MODULE, None)
}

#[repr(C)]
struct MetricValues {
    base: ffi::sqlite3_vtab,
    database: *mut ffi::sqlite3,
}

// SAFETY: SQLite touches the struct from the connection's thread alone.
unsafe impl Send for MetricValues {}

// SAFETY: the struct is `repr(C)` and starts with `sqlite3_vtab`.
unsafe impl VTab for MetricValues {
    type Aux = ();
    type Cursor<'t> = Cursor;

    fn connect(
        connection: &mut VTabConnection,
        _: Option<&()>,
        _: &str,
        _: &str,
        _: &str,
        _: &[&str],
    ) -> Result<(Cow<'static, CStr>, Self)> {
        let declaration =
            c"CREATE TABLE x(run_id INTEGER, metric_id INTEGER, function_id INTEGER, value REAL)";
        // SAFETY: only cursors use the handle, and SQLite closes them before the connection.
        let database = unsafe { connection.handle() };
        Ok((declaration.into(), Self { base: ffi::sqlite3_vtab::default(), database }))
    }

    fn best_index(&self, info: &mut IndexInfo) -> Result<bool> {
        let mut constraint_of = [None; KEY_COLUMNS];
        for (position, constraint) in info.constraints().enumerate() {
            let is_given = constraint.operator() == IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_EQ
                && constraint.is_usable();
            if let Some(slot) =
                constraint_of.get_mut(constraint.column() as usize).filter(|_| is_given)
            {
                *slot = Some(position);
            }
        }
        for (argument, position) in (1..).zip(constraint_of.into_iter().flatten()) {
            info.constraint_usage(position).set_argv_index(argument);
        }
        let [has_run, has_metric, has_function] = constraint_of.map(|position| position.is_some());
        info.set_idx_num(c_int::from(has_metric) << 1 | c_int::from(has_function) << 2 | 1);
        // The sizes that the stored statistics give a run.
        let rows = if has_metric { 1 } else { 32 } * if has_function { 1 } else { 30_000 };
        info.set_estimated_rows(rows);
        info.set_estimated_cost(rows as f64 + 30.0);
        Ok(has_run)
    }

    fn open(&self) -> Result<Cursor> {
        Ok(Cursor {
            base: ffi::sqlite3_vtab_cursor::default(),
            // SAFETY: the handle is open, and dropping this does not close it.
            connection: unsafe { Connection::from_handle(self.database) }?,
            kept: HashMap::default(),
            decoded: Vec::new(),
            run_id: 0,
            rows: 0..0,
        })
    }
}

#[repr(C)]
struct Cursor {
    base: ffi::sqlite3_vtab_cursor,
    connection: Connection,
    /// Parts of `decoded`.
    kept: HashMap<Request, Range<usize>>,
    decoded: Vec<MetricValue>,
    run_id: i64,
    /// The part of `decoded` that is still to come.
    rows: Range<usize>,
}

/// Some values of a run.
#[derive(PartialEq, Eq, Hash)]
struct Request {
    run_id: i64,
    /// None is every metric.
    metric_id: Option<i64>,
    is_sorted_by_function: bool,
}

impl Cursor {
    fn decode(&mut self, request: Request) -> anyhow::Result<Range<usize>> {
        if let Some(known) = self.kept.get(&request) {
            return Ok(known.clone());
        } else if self.decoded.len() > MAX_KEPT_VALUES {
            self.kept.clear();
            self.decoded.clear();
        }
        let start = self.decoded.len();
        metric_blocks::read(
            &self.connection,
            request.run_id,
            request.metric_id,
            &mut self.decoded,
        )?;
        if request.is_sorted_by_function {
            self.decoded[start..].sort_unstable_by_key(|cell| cell.function_id);
        }
        Ok(self.kept.entry(request).or_insert(start..self.decoded.len()).clone())
    }
}

// SAFETY: the struct is `repr(C)` and starts with `sqlite3_vtab_cursor`.
unsafe impl VTabCursor for Cursor {
    fn filter(&mut self, plan: c_int, _: Option<&CStr>, arguments: &Filters<'_>) -> Result<()> {
        // SQLite may pass on a user's value for an id, such as '7' or 7.0. It checks each row again.
        let as_id = |value| match value {
            ValueRef::Integer(id) => id,
            ValueRef::Real(id) => id as i64,
            other => other.as_str().ok().and_then(|text| finite(text.trim())).unwrap_or(0.0) as i64,
        };
        let mut arguments = arguments.iter().map(as_id);
        let [run_id, metric_id, function_id] = std::array::from_fn(|column| {
            (plan & 1 << column != 0).then(|| arguments.next()).flatten()
        });
        self.run_id = run_id.unwrap_or_default();
        let request = Request {
            run_id: self.run_id,
            metric_id,
            is_sorted_by_function: function_id.is_some(),
        };
        self.rows = self.decode(request).map_err(|error| Error::ModuleError(error.to_string()))?;
        if let Some(id) = function_id {
            let cells = &self.decoded[self.rows.clone()];
            let position = |id| {
                self.rows.start + cells.partition_point(|cell| i64::from(cell.function_id) < id)
            };
            self.rows = position(id)..position(id + 1);
        }
        Ok(())
    }

    fn next(&mut self) -> Result<()> {
        self.rows.next();
        Ok(())
    }

    fn eof(&self) -> bool {
        self.rows.is_empty()
    }

    fn column(&self, context: &mut Context, column: c_int) -> Result<()> {
        let MetricValue { metric_id, function_id, value } = self.decoded[self.rows.start];
        match column {
            0 => context.set_result(self.run_id),
            1 => context.set_result(metric_id),
            2 => context.set_result(function_id),
            _ => context.set_result(value),
        }
    }

    /// SQLite joins the lookups of an OR by rowid, so it must not depend on how the row was found.
    fn rowid(&self) -> Result<i64> {
        let MetricValue { metric_id, function_id, .. } = self.decoded[self.rows.start];
        Ok(i64::from(metric_id) << 32 | i64::from(function_id))
    }
}
