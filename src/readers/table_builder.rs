//! A table while its rows are being read.

use indexmap::{IndexMap, IndexSet};

use crate::input::error::{InputError, Result};
use crate::input::limits::{CELLS, COLUMNS, NAME_BYTES, ROWS};
use crate::profile::kind::ReportKind;
use crate::profile::metric::Unit;
use crate::profile::table::{Calls, Column, Key, ROOT, Table};
use crate::profile::values::sum;

#[derive(Default)]
pub struct TableBuilder {
    kind: ReportKind,
    rows: usize,
    /// The size of the columns' names and of every row's items.
    name_bytes: usize,
    pub symbols: Option<Vec<u32>>,
    keys: Vec<KeyBuilder>,
    pub columns: IndexMap<String, ColumnBuilder, foldhash::fast::RandomState>,
    // These four are copied to `Table`, which describes them.
    pub sampled: Option<String>,
    pub samples: Option<f64>,
    pub truncated: bool,
    pub calls: Calls,
}

struct KeyBuilder {
    kind: &'static str,
    items: IndexSet<String, foldhash::fast::RandomState>,
    item_of_row: Vec<u32>,
}

pub struct ColumnBuilder {
    pub unit: Unit,
    /// May be shorter than the table; the rest is empty.
    pub values: Vec<f64>,
    pub total: Option<f64>,
    /// The value of the rows that the report leaves out.
    pub remainder: Option<f64>,
}

impl TableBuilder {
    pub fn new(kind: ReportKind, by_function: bool, key_kinds: &[&'static str]) -> Self {
        let key = |&kind| KeyBuilder { kind, items: IndexSet::default(), item_of_row: Vec::new() };
        let keys = key_kinds.iter().map(key).collect();
        Self { kind, symbols: by_function.then(Vec::new), keys, ..Self::default() }
    }

    /// A table whose rows are functions, without further keys.
    pub fn by_function(kind: ReportKind) -> Self {
        Self::new(kind, true, &[])
    }

    /// A table whose one row, row 0, is the whole run.
    pub fn whole_run(kind: ReportKind) -> Self {
        Self { rows: 1, ..Self::new(kind, false, &[]) }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn key_kinds(&self) -> Vec<&'static str> {
        self.keys.iter().map(|key| key.kind).collect()
    }

    /// Appends a row with one item for each key, and returns its number.
    pub fn push_row(&mut self, symbol: Option<u32>, items: &[String]) -> Result<usize> {
        ROWS.check(self.rows + 1)?;
        CELLS.check((self.rows + 1) * self.columns.len())?;
        if let Some(symbols) = &mut self.symbols {
            symbols.extend(symbol);
        }
        for (key, item) in self.keys.iter_mut().zip(items) {
            let known = key.items.get_index_of(item);
            let number = known.unwrap_or_else(|| key.items.insert_full(item.clone()).0);
            key.item_of_row.push(number as u32);
            self.name_bytes += item.len();
            NAME_BYTES.check(self.name_bytes)?;
        }
        self.rows += 1;
        Ok(self.rows - 1)
    }

    pub fn push_function(&mut self, symbol: u32) -> Result<usize> {
        self.push_row(Some(symbol), &[])
    }

    pub fn reserve(&mut self, rows: usize) {
        self.symbols.iter_mut().for_each(|symbols| symbols.reserve(rows));
        self.columns.values_mut().for_each(|column| column.values.reserve(rows));
    }

    /// In a table with one key and one row per item, the row of `item`.
    pub fn row_of_item(&mut self, item: &str) -> Result<usize> {
        match self.keys[0].items.get_index_of(item) {
            Some(row) => Ok(row),
            None => self.push_row(None, &[item.to_owned()]),
        }
    }

    /// The number of the column `name`, which is added if it is new.
    pub fn column(&mut self, name: &str, unit: Unit) -> Result<usize> {
        if let Some(column) = self.columns.get_index_of(name) {
            return Ok(column);
        }
        self.name_bytes += name.len();
        NAME_BYTES.check(self.name_bytes)?;
        COLUMNS.check(self.columns.len() + 1)?;
        CELLS.check(self.rows * (self.columns.len() + 1))?;
        let column = ColumnBuilder { unit, values: Vec::new(), total: None, remainder: None };
        self.columns.insert(name.to_owned(), column);
        Ok(self.columns.len() - 1)
    }

    /// Adds `value` to a cell. Adding NaN changes nothing.
    pub fn add(&mut self, row: usize, column: usize, value: f64) {
        let values = &mut self.columns[column].values;
        if row >= values.len() {
            values.resize(row, f64::NAN);
            values.push(value);
        } else if values[row].is_nan() {
            values[row] = value;
        } else if !value.is_nan() {
            values[row] += value;
        }
    }

    /// Adds `value` to a cell of the column `name`, which is created if it is new.
    pub fn add_named(&mut self, row: usize, name: &str, unit: Unit, value: f64) -> Result<()> {
        self.column(name, unit).map(|column| self.add(row, column, value))
    }

    /// Adds one value to each cell of a row, in the order of the columns.
    pub fn add_row(&mut self, row: usize, values: impl IntoIterator<Item = f64>) {
        values.into_iter().enumerate().for_each(|(column, value)| self.add(row, column, value));
    }

    /// Makes the rows a call tree, unless no row has a parent.
    pub fn set_parents(&mut self, parents: Vec<u32>) {
        if parents.iter().any(|&parent| parent != ROOT) {
            self.calls = Calls::Tree(parents);
        }
    }

    pub fn value(&self, row: usize, column: usize) -> f64 {
        self.columns[column].values.get(row).copied().unwrap_or(f64::NAN)
    }

    /// Divides a column. Call this last, so that whole numbers are summed without rounding.
    pub fn divide(&mut self, column: usize, divisor: f64) {
        let column = &mut self.columns[column];
        column.values.iter_mut().chain(&mut column.total).for_each(|value| *value /= divisor);
    }

    pub fn finish(self) -> Result<Table> {
        let mut columns = Vec::with_capacity(self.columns.len());
        let is_huge = |value: &f64| value.abs() > 1e30;
        for (name, ColumnBuilder { unit, mut values, total, remainder }) in self.columns {
            let remainder = remainder.filter(|_| unit.adds());
            let total = remainder.map(|remainder| sum(&[sum(&values), remainder])).or(total);
            // Unlike `any`, a fold without an early exit is vectorised.
            let has_huge_value = values.iter().fold(false, |found, value| found | is_huge(value));
            if has_huge_value || total.as_ref().is_some_and(is_huge) {
                let what = format!("`{name}` holds a value too large to be a measurement");
                return Err(InputError::damaged(what));
            }
            values.resize(self.rows, f64::NAN);
            columns.push(Column::new(name, unit, values.into(), total));
        }

        columns.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        let key = |key: KeyBuilder| Key {
            kind: key.kind.into(),
            items: key.items.into_iter().collect(),
            item_of_row: key.item_of_row,
        };
        let mut keys: Vec<Key> = self.keys.into_iter().map(key).collect();
        keys.sort_by(|a, b| a.kind.cmp(&b.kind));
        let Self { kind, symbols, sampled, samples, truncated, calls, .. } = self;
        let rows = self.rows as u32;
        Ok(Table { id: 0, kind, rows, symbols, keys, columns, sampled, truncated, samples, calls })
    }
}
