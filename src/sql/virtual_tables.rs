//! Offers the computed tables and the questions to SQLite as table-valued functions.
//!
//! The analysis reads through a connection of its own. The session holds a read lock meanwhile, so
//! both see the same data.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_int};
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, anyhow};
use itertools::Itertools;
use rusqlite::vtab::{
    Context, Filters, IndexConstraintOp, IndexInfo, Module, VTab, VTabConnection, VTabCursor,
};
use rusqlite::{Connection, ffi};

use super::question_tables::{self, Answers, COMMON_FLAGS, QuestionTable};
use super::scope::Scope;
use super::tables::COMPUTED_TABLES;
use super::tables::cache::{Found, TableCache};
use super::tables::index::Keys;
use super::tables::table::{ComputedTable, Declaration};
use crate::analysis::notes::{Note, Notes};
use crate::analysis::refusal::Refusal;
use crate::answer::conclusion::Conclusion;
use crate::answer::{Cell, Type};
use crate::explain::importance::facts;
use crate::store::database::Database;
use crate::store::quoted;

/// SQLite chooses a plan of this cost only if there is no other.
const LAST_RESORT_COST: f64 = 1e50;

/// What gives the rows of a virtual table.
#[derive(Clone, Copy)]
enum Provider {
    Computed(&'static dyn ComputedTable),
    Question(&'static QuestionTable),
}

impl Provider {
    fn declaration(self) -> Declaration {
        match self {
            Self::Computed(table) => table.declaration(),
            Self::Question(table) => table.declaration(),
        }
    }
}

#[derive(Clone)]
pub struct ComputedTables {
    database: Database,
    state: Arc<Mutex<State>>,
}

/// Of the current statement.
#[derive(Default)]
pub struct State {
    pub scope: Scope,
    /// From when the statement first reads a computed table.
    cache: Option<TableCache>,
    answers: Option<Answers>,
    /// SQLite passes on only the text of an error, so a refusal is kept here too.
    pub refusal: Option<Refusal>,
}

impl State {
    /// `None` if the statement read no computed table.
    pub fn take_notes(&mut self) -> Option<Notes> {
        self.cache.take().map(|cache| cache.shared.notes)
    }

    /// `None` if the statement read no question's table.
    pub fn take_question_notes(&mut self) -> Option<Vec<Note>> {
        self.answers.take()?.notes
    }
}

impl ComputedTables {
    pub fn register(connection: &Connection, database: &Database) -> Result<Self> {
        const MODULE: Module<VirtualTable> = Module::eponymous_only_module();
        let tables = Self { database: database.clone(), state: Arc::default() };
        let computed = COMPUTED_TABLES.iter().map(|table| Provider::Computed(*table));
        for table in computed.chain(question_tables::all().iter().map(Provider::Question)) {
            connection.create_module(
                table.declaration().name,
                &MODULE,
                Some((tables.clone(), table)),
            )?;
        }
        Ok(tables)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn start(&self, scope: Scope, answers: Answers) {
        *self.state() = State { scope, answers: Some(answers), ..State::default() };
    }

    /// The question's own conclusion, else that of the computed tables, with the facts that could
    /// change it.
    pub fn conclusion(
        &self,
        of_question: Option<Conclusion>,
    ) -> anyhow::Result<Option<Conclusion>> {
        let State { scope, cache, .. } = &mut *self.state();
        let Some(TableCache { shared, .. }) = cache else { return Ok(of_question) };
        let Some(conclusion) = of_question.or_else(|| shared.conclusion.clone()) else {
            return Ok(None);
        };
        let conclusion = match shared.urgent.clone() {
            Some(urgent) => urgent.before(conclusion),
            None => conclusion,
        };
        let notes = [shared.notes.so_far(), scope.file_notes(&self.database)?].concat();
        Ok(Some(conclusion.figures(facts(&notes))))
    }

    pub fn finish(&self) -> State {
        std::mem::take(&mut self.state())
    }

    fn page(
        &self,
        table: Provider,
        arguments: &[Cell],
        keys: &Keys,
        number: usize,
    ) -> rusqlite::Result<Option<Found>> {
        let State { scope, cache, answers, refusal } = &mut *self.state();
        let page = match (table, answers) {
            (Provider::Computed(table), _) => {
                scope.selection(&self.database).and_then(|selection| {
                    cache.get_or_insert_default().page(selection, table, arguments, keys, number)
                })
            }
            (Provider::Question(_), _) if number > 0 => Ok(None),
            (Provider::Question(table), Some(answers)) => {
                answers.rows(table, arguments).map(|rows| Some(Found::matching(rows, keys)))
            }
            (Provider::Question(_), None) => Err(anyhow!("only a query can read a question")),
        };
        page.map_err(|error| {
            *refusal = error.downcast_ref().cloned();
            rusqlite::Error::ModuleError(format!("{error:#}"))
        })
    }
}

#[repr(C)]
struct VirtualTable {
    base: ffi::sqlite3_vtab,
    tables: ComputedTables,
    table: Provider,
    declared: Declaration,
    /// The visible columns. A hidden one for each argument follows them.
    width: usize,
}

// SAFETY: only `base` is not `Send`, and SQLite touches it from the connection's thread alone.
unsafe impl Send for VirtualTable {}

impl VirtualTable {
    /// Whether to look rows up by a constraint on a visible column. A constant or a list needs only
    /// one scan of a table that is kept, and a scan keeps the order that the table promises.
    fn is_key(&self, info: &IndexInfo, constraint: usize, column: usize) -> rusqlite::Result<bool> {
        Ok(info.collation(constraint)?.eq_ignore_ascii_case("BINARY")
            && match self.declared.key_columns {
                Some(key_columns) => column < key_columns,
                None => {
                    !info.is_in_constraint(constraint)? && info.rhs_value(constraint)?.is_none()
                }
            })
    }
}

// SAFETY: the struct is `repr(C)` and starts with `sqlite3_vtab`.
unsafe impl VTab for VirtualTable {
    type Aux = (ComputedTables, Provider);
    type Cursor<'t> = Cursor<'t>;

    fn connect(
        _: &mut VTabConnection,
        aux: Option<&Self::Aux>,
        _: &str,
        _: &str,
        _: &str,
        _: &[&str],
    ) -> rusqlite::Result<(Cow<'static, CStr>, Self)> {
        let (tables, table) = aux.cloned().expect("every module is registered with its table");
        let (declared, base) = (table.declaration(), ffi::sqlite3_vtab::default());
        let all_columns = declared.columns.len() + declared.arguments.len();
        debug_assert!(all_columns < c_int::BITS as usize, "a plan's number needs a bit for each");
        let columns = declared
            .columns
            .iter()
            .map(|(name, kind)| format!("{} {}", quoted(name), affinity(*kind)));
        let hidden =
            declared.arguments.iter().map(|name| format!("{} HIDDEN", quoted(&flag(name))));
        let sql = CString::new(format!("CREATE TABLE x({})", columns.chain(hidden).format(", ")))?;
        Ok((sql.into(), Self { base, tables, table, declared, width: declared.columns.len() }))
    }

    /// The plan's number has a bit for each column, visible or hidden, whose value is given. If the
    /// statement uses an argument that the plan cannot give, it is the bitwise NOT of that argument's
    /// position, and so negative.
    fn best_index(&self, info: &mut IndexInfo) -> rusqlite::Result<bool> {
        use IndexConstraintOp::{
            SQLITE_INDEX_CONSTRAINT_EQ as EQUALS, SQLITE_INDEX_CONSTRAINT_IS as IS,
        };
        let mut given = BTreeMap::new();
        for (index, constraint) in info.constraints().enumerate() {
            let Ok(column) = usize::try_from(constraint.column()) else { continue };
            let is_wanted = match (column >= self.width, constraint.operator()) {
                (true, EQUALS | IS) => constraint.is_usable(),
                (false, EQUALS | IS) => {
                    constraint.is_usable() && self.is_key(info, index, column)?
                }
                _ => false,
            };
            if is_wanted {
                given.insert(column, index);
            }
        }
        for (order, (column, index)) in (1..).zip(&given) {
            let mut usage = info.constraint_usage(*index);
            usage.set_argv_index(order);
            usage.set_omit(*column >= self.width);
        }
        // A plan that lacks an argument would filter the table's default rows, which gives wrong numbers.
        // Its constraints are still claimed above. Otherwise SQLite would stop looking for other plans.
        let is_lacking = |column: usize| {
            info.col_used() & (1_u64 << column) != 0 && !given.contains_key(&column)
        };
        if let Some(argument) =
            (self.width..self.width + self.declared.arguments.len()).position(is_lacking)
        {
            info.set_idx_num(!(argument as c_int));
            info.set_estimated_cost(LAST_RESORT_COST);
            return Ok(true);
        }
        info.set_idx_num(given.keys().map(|column| 1 << column).sum());
        // The sizes of a typical campaign, where each key leaves a hundredth of the rows.
        let all: i64 = if self.declared.key_columns.is_some() { 1_000_000 } else { 1_000 };
        let rows =
            given.keys().filter(|column| **column < self.width).fold(all, |rows, _| rows / 100 + 1);
        info.set_estimated_rows(rows);
        info.set_estimated_cost(10.0 * rows as f64);
        Ok(true)
    }

    fn open(&self) -> rusqlite::Result<Cursor<'_>> {
        let (base, (arguments, keys, found, page, row)) = Default::default();
        Ok(Cursor { base, of: self, arguments, keys, found, page, row })
    }
}

#[repr(C)]
struct Cursor<'t> {
    base: ffi::sqlite3_vtab_cursor,
    of: &'t VirtualTable,
    arguments: Vec<Cell>,
    keys: Vec<(usize, Cell)>,
    /// The current page; `None` at the end.
    found: Option<Found>,
    page: usize,
    row: usize,
}

impl Cursor<'_> {
    fn current(&self) -> Option<&[Cell]> {
        let Found { page, positions } = self.found.as_ref()?;
        let position = match positions {
            Some(positions) => *positions.get(self.row)? as usize,
            None => self.row,
        };
        Some(page.rows.get(position)?)
    }

    /// Moves to the first row of `page`, or of the next page that has one.
    fn turn_to(&mut self, page: usize) -> rusqlite::Result<()> {
        for page in page.. {
            self.found = self.of.tables.page(self.of.table, &self.arguments, &self.keys, page)?;
            (self.page, self.row) = (page, 0);
            if self.found.is_none() || self.current().is_some() {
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
        if let Ok(argument) = usize::try_from(!plan) {
            return Err(lacking_argument(&self.of.declared, argument));
        }
        self.arguments = vec![Cell::Null; self.of.declared.arguments.len()];
        self.keys.clear();
        self.found = None;
        let given =
            (0..self.of.width + self.arguments.len()).filter(|column| plan & (1 << column) != 0);
        for (order, column) in given.enumerate() {
            match column.checked_sub(self.of.width) {
                Some(argument) => {
                    self.arguments[argument] = values.get(order)?;
                    // As in any condition, NULL matches nothing. For other arguments it means the default.
                    if self.arguments[argument] == Cell::Null
                        && COMMON_FLAGS.contains(&self.of.declared.arguments[argument])
                    {
                        return Ok(());
                    }
                }
                None => self.keys.push((column, values.get(order)?)),
            }
        }
        self.turn_to(0)
    }

    fn next(&mut self) -> rusqlite::Result<()> {
        self.row += 1;
        if self.current().is_some() { Ok(()) } else { self.turn_to(self.page + 1) }
    }

    fn eof(&self) -> bool {
        self.found.is_none()
    }

    fn column(&self, context: &mut Context, column: c_int) -> rusqlite::Result<()> {
        let cells = self.current().unwrap_or_default();
        context.set_result(
            cells.iter().chain(&self.arguments).nth(column as usize).unwrap_or(&Cell::Null),
        )
    }

    /// SQLite joins the lookups of an OR by rowid, so it must not depend on how the row was found.
    fn rowid(&self) -> rusqlite::Result<i64> {
        let cells = self.current().unwrap_or_default();
        Ok(foldhash::quality::FixedState::default().hash_one((cells, &self.arguments)) as i64)
    }
}

/// The name of an argument's hidden column.
fn flag(argument: &str) -> String {
    format!("--{}", argument.trim_start_matches('-'))
}

fn lacking_argument(declared: &Declaration, position: usize) -> rusqlite::Error {
    let (table, flag) = (declared.name, flag(declared.arguments[position]));
    rusqlite::Error::ModuleError(format!(
        "the statement uses [{flag}] of `{table}`, but does not set it\n  \
         cause: a flag is an input of the table, so only = or IN can set it, and the condition must hold for all its rows\n  \
         fix: set it in a subquery, as in (SELECT * FROM {table} WHERE [{flag}] = 'VALUE'). \
         If the value is a column of another table, write it as TABLE.COLUMN"
    ))
}

/// With its type declared, a column compares as those of the stored views do, as in `repeat = 1`.
fn affinity(kind: Type) -> &'static str {
    match kind {
        Type::Integer => "INTEGER",
        Type::Real => "REAL",
        Type::Text => "TEXT",
        Type::Any => "",
    }
}
