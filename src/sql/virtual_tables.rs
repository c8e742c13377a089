//! Offers the engine's relations to SQL as table-valued functions.
//!
//! The engine reads through a connection of its own. The session holds a read lock meanwhile, so
//! both see the same data.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ffi::{CStr, CString, c_int};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use itertools::Itertools;
use rusqlite::vtab::{
    Context, Filters, IndexConstraintOp, IndexInfo, Module, VTab, VTabConnection, VTabCursor,
};
use rusqlite::{Connection, ffi};

use crate::analysis::{Analysis, Settings};
use crate::answer::{Cell, Row};
use crate::sql::tables::{Arguments, COMPUTED_TABLES, ComputedTable, Rows};
use crate::store::database::Database;

/// The engine of the current statement, started when SQL first reads a relation.
#[derive(Clone)]
pub struct Computed(Arc<Mutex<State>>);

struct State {
    database: Database,
    settings: Settings,
    analysis: Option<Analysis>,
    /// SQLite reads the inner table of a join once per outer row.
    pages: VecDeque<(PageKey, Page)>,
}

/// A relation's name, its arguments and the number of the page.
type PageKey = (&'static str, Vec<Cell>, usize);
type Page = Option<Arc<Vec<Row>>>;

const PAGES_KEPT: usize = 16;

impl State {
    fn analysis(&mut self) -> Result<&Analysis> {
        let analysis = self
            .analysis
            .take()
            .map_or_else(|| Analysis::new(self.database.open_for_reading()?, &self.settings), Ok)?;
        Ok(self.analysis.insert(analysis))
    }
}

impl Computed {
    pub fn register(connection: &Connection, database: &Database) -> Result<Self> {
        const MODULE: Module<Table> = Module::eponymous_only_module();
        let state = State {
            database: database.clone(),
            settings: Settings::default(),
            analysis: None,
            pages: VecDeque::new(),
        };
        let computed = Self(Arc::new(Mutex::new(state)));
        for table in COMPUTED_TABLES {
            connection.create_module(table.name, &MODULE, Some((computed.clone(), table)))?;
        }
        Ok(computed)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn start(&self, settings: Settings) {
        self.state().settings = settings;
    }

    pub fn was_used(&self) -> bool {
        self.state().analysis.is_some()
    }

    pub fn with_analysis<T>(&self, work: impl FnOnce(&Analysis) -> Result<T>) -> Result<T> {
        work(self.state().analysis()?)
    }

    /// Ends the statement, and gives the engine's notes.
    pub fn finish(&self) -> Vec<String> {
        let mut state = self.state();
        state.pages.clear();
        state.analysis.take().map(Analysis::into_notes).unwrap_or_default()
    }

    /// One page of a relation's rows, or `None` after the last.
    fn page(&self, table: &'static ComputedTable, values: &[Cell], number: usize) -> Result<Page> {
        let (mut state, arguments) = (self.state(), Arguments { table, values });
        let key = (table.name, values.to_vec(), number);
        if let Some((_, page)) = state.pages.iter().find(|(known, _)| *known == key) {
            return Ok(page.clone());
        }
        let page = match table.rows {
            Rows::Paged(rows) => rows(state.analysis()?, arguments, number)?.map(Arc::new),
            Rows::All(rows) if number == 0 => Some(Arc::new(rows(state.analysis()?, arguments)?)),
            Rows::All(_) => return Ok(None),
        };
        state.pages.truncate(PAGES_KEPT);
        state.pages.push_front((key, page.clone()));
        Ok(page)
    }
}

#[repr(C)]
struct Table {
    base: ffi::sqlite3_vtab,
    computed: Computed,
    table: &'static ComputedTable,
    width: usize,
}

// SAFETY: only `base` is not `Send`, and SQLite touches it from the connection's thread alone.
unsafe impl Send for Table {}

// SAFETY: the struct is `repr(C)` and starts with `sqlite3_vtab`.
unsafe impl VTab for Table {
    type Aux = (Computed, &'static ComputedTable);
    type Cursor<'t> = Cursor<'t>;

    fn connect(
        _: &mut VTabConnection,
        aux: Option<&Self::Aux>,
        _: &str,
        _: &str,
        _: &str,
        _: &[&str],
    ) -> rusqlite::Result<(Cow<'static, CStr>, Self)> {
        let (computed, table) = aux.cloned().expect("every module is registered with its relation");
        let arguments = (0..table.arguments.len())
            .map(|position| format!(", argument_{position} HIDDEN"))
            .join("");
        let declaration = CString::new(format!("CREATE TABLE x({}{arguments})", table.columns))?;
        Ok((
            declaration.into(),
            Self {
                base: ffi::sqlite3_vtab::default(),
                computed,
                table,
                width: table.columns.split(',').count(),
            },
        ))
    }

    /// The plan's number has a bit for each argument that is given.
    fn best_index(&self, info: &mut IndexInfo) -> rusqlite::Result<bool> {
        let mut given = std::collections::BTreeMap::new();
        for (index, constraint) in info.constraints().enumerate() {
            let argument = usize::try_from(constraint.column())
                .ok()
                .and_then(|column| column.checked_sub(self.width));
            if let Some(argument) = argument
                .filter(|_| constraint.operator() == IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_EQ)
            {
                if !constraint.is_usable() {
                    return Ok(false);
                }
                given.insert(argument, index);
            }
        }
        for (order, index) in (1..).zip(given.values()) {
            let mut usage = info.constraint_usage(*index);
            usage.set_argv_index(order);
            usage.set_omit(true);
        }
        info.set_idx_num(given.keys().map(|argument| 1 << argument).sum());
        // There is no index, so a relation belongs in the outer loop of a join, and the largest outermost.
        info.set_estimated_cost(if self.table.name == "instance_shares" { 1e12 } else { 1e6 });
        Ok(true)
    }

    fn open(&self) -> rusqlite::Result<Cursor<'_>> {
        Ok(Cursor {
            base: ffi::sqlite3_vtab_cursor::default(),
            table: self,
            arguments: Vec::new(),
            rows: None,
            page: 0,
            row: 0,
        })
    }
}

#[repr(C)]
struct Cursor<'t> {
    base: ffi::sqlite3_vtab_cursor,
    table: &'t Table,
    arguments: Vec<Cell>,
    rows: Page,
    page: usize,
    row: usize,
}

impl Cursor<'_> {
    /// Moves to the first row of `page`, or of the next page that has one.
    fn turn_to(&mut self, page: usize) -> rusqlite::Result<()> {
        for page in page.. {
            let rows = self.table.computed.page(self.table.table, &self.arguments, page);
            (self.rows, self.page, self.row) = (
                rows.map_err(|error| rusqlite::Error::ModuleError(format!("{error:#}")))?,
                page,
                0,
            );
            if self.rows.as_ref().is_none_or(|rows| !rows.is_empty()) {
                break;
            }
        }
        Ok(())
    }
}

// SAFETY: the struct is `repr(C)` and starts with `sqlite3_vtab_cursor`.
unsafe impl VTabCursor for Cursor<'_> {
    fn filter(
        &mut self,
        plan: c_int,
        _: Option<&CStr>,
        values: &Filters<'_>,
    ) -> rusqlite::Result<()> {
        self.arguments = vec![Cell::Null; self.table.table.arguments.len()];
        for (order, argument) in
            (0..self.arguments.len()).filter(|argument| plan & (1 << argument) != 0).enumerate()
        {
            self.arguments[argument] = values.get(order)?;
        }
        self.turn_to(0)
    }

    fn next(&mut self) -> rusqlite::Result<()> {
        self.row += 1;
        if self.rows.as_ref().is_some_and(|rows| self.row < rows.len()) {
            Ok(())
        } else {
            self.turn_to(self.page + 1)
        }
    }

    fn eof(&self) -> bool {
        self.rows.is_none()
    }

    fn column(&self, context: &mut Context, column: c_int) -> rusqlite::Result<()> {
        let cells = self.rows.iter().flat_map(|rows| &rows[self.row]);
        context.set_result(cells.chain(&self.arguments).nth(column as usize).unwrap_or(&Cell::Null))
    }

    fn rowid(&self) -> rusqlite::Result<i64> {
        Ok(((self.page as i64) << 32) + self.row as i64)
    }
}
