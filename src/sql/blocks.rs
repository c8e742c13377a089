//! Decodes blocks for SQL in Rust, which is several times faster than the stored views' core SQL.
//!
//! `_cells(notation, step, divisor, width, cells)` gives a block's values as an array of f64, and
//! the table `_zip(items, a, b, c, d)` a row for each item with its element of each array.

use std::borrow::Cow;
use std::ffi::{CStr, c_int};

use rusqlite::functions::FunctionFlags;
use rusqlite::vtab::{
    Context, Filters, IndexConstraintOp, IndexInfo, Module, VTab, VTabConnection, VTabCursor,
};
use rusqlite::{Connection, Error, Result, ffi};

use crate::store::view_blocks::{decode_block, decode_items};

/// The visible columns: the item, and the four values. The arguments follow in the same order.
const WIDTH: usize = 5;

pub const TABLE: &str = "_zip";

pub fn register(connection: &Connection) -> Result<()> {
    const MODULE: Module<Zip> = Module::eponymous_only_module();
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    connection.create_scalar_function("_cells", 5, flags, |call| {
        let Some(notation) = call.get(0)? else { return Ok(None) };
        let values = decode_block(notation, call.get(1)?, call.get(2)?, call.get(3)?, call.get(4)?);
        let values = values.map_err(|error| Error::UserFunctionError(error.into()))?;
        Ok(Some(values.into_iter().flat_map(f64::to_ne_bytes).collect::<Vec<u8>>()))
    })?;
    connection.create_module(TABLE, &MODULE, None)
}

#[repr(C)]
struct Zip(ffi::sqlite3_vtab);

// SAFETY: SQLite touches the struct from the connection's thread alone.
unsafe impl Send for Zip {}

// SAFETY: the struct is `repr(C)` and starts with `sqlite3_vtab`.
unsafe impl VTab for Zip {
    type Aux = ();
    type Cursor<'t> = Cursor;

    fn connect(
        _: &mut VTabConnection,
        _: Option<&()>,
        _: &str,
        _: &str,
        _: &str,
        _: &[&str],
    ) -> Result<(Cow<'static, CStr>, Self)> {
        let declaration = c"CREATE TABLE x(item INTEGER, a REAL, b REAL, c REAL, d REAL,
            items HIDDEN, a_array HIDDEN, b_array HIDDEN, c_array HIDDEN, d_array HIDDEN)";
        Ok((declaration.into(), Self(ffi::sqlite3_vtab::default())))
    }

    fn best_index(&self, info: &mut IndexInfo) -> Result<bool> {
        let mut given = 0;
        for (constraint, mut usage) in info.constraints_and_usages() {
            let is_equality =
                constraint.operator() == IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_EQ;
            if constraint.column() >= WIDTH as c_int && is_equality && constraint.is_usable() {
                usage.set_argv_index(constraint.column() + 1 - WIDTH as c_int);
                usage.set_omit(true);
                given += 1;
            }
        }
        info.set_estimated_cost(100.0);
        Ok(given == WIDTH)
    }

    fn open(&self) -> Result<Cursor> {
        Ok(Cursor::default())
    }
}

#[repr(C)]
#[derive(Default)]
struct Cursor {
    base: ffi::sqlite3_vtab_cursor,
    items: Vec<u32>,
    arrays: [Option<Vec<u8>>; WIDTH - 1],
    row: usize,
}

// SAFETY: the struct is `repr(C)` and starts with `sqlite3_vtab_cursor`.
unsafe impl VTabCursor for Cursor {
    fn filter(&mut self, _: c_int, _: Option<&CStr>, values: &Filters<'_>) -> Result<()> {
        self.items = decode_items(&values.get::<String>(0)?)
            .map_err(|error| Error::ModuleError(error.to_string()))?;
        for (position, array) in (1..).zip(&mut self.arrays) {
            *array = values.get(position)?;
        }
        self.row = 0;
        Ok(())
    }

    fn next(&mut self) -> Result<()> {
        self.row += 1;
        Ok(())
    }

    fn eof(&self) -> bool {
        self.row >= self.items.len()
    }

    fn column(&self, context: &mut Context, column: c_int) -> Result<()> {
        let Some(array) = (column as usize).checked_sub(1) else {
            return context.set_result(self.items[self.row]);
        };
        let array = self.arrays.get(array).and_then(Option::as_ref);
        let value = array.and_then(|bytes| bytes.as_chunks().0.get(self.row));
        context.set_result(value.map(|bytes| f64::from_ne_bytes(*bytes)))
    }

    fn rowid(&self) -> Result<i64> {
        Ok(self.row as i64)
    }
}
