//! Numbers what the rows of a run's tables are about, so that rows about the same thing can be pooled.

use std::hash::Hash;

use anyhow::{Result, anyhow};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use itertools::Itertools;

use crate::campaign::pool::pool;
use crate::input::limits::RUN_ROWS;
use crate::profile::series::Series;
use crate::profile::table::Table;

/// An item is a function's id, or the name of a breakdown's item and perhaps a function's id.
pub struct RowItems<'p, Item> {
    item_of_row: &'p dyn Fn(&'p Table, usize) -> Item,
    /// An item's position here is its number.
    pub distinct: IndexSet<Item, RandomState>,
    /// By table id, the number of each row's item.
    numbers: HashMap<i64, Vec<u32>>,
}

impl<'p, Item: Hash + Eq> RowItems<'p, Item> {
    pub fn new(item_of_row: &'p dyn Fn(&'p Table, usize) -> Item) -> Self {
        Self { item_of_row, distinct: IndexSet::default(), numbers: HashMap::default() }
    }

    pub fn add(&mut self, table: &'p Table) -> Result<()> {
        self.numbers.entry(table.id).or_insert_with(|| {
            self.distinct.reserve(table.rows.min(1 << 16) as usize);
            let number = |row| self.distinct.insert_full((self.item_of_row)(table, row)).0 as u32;
            (0..table.rows as usize).map(number).collect()
        });
        RUN_ROWS.check(self.distinct.len()).map_err(|error| anyhow!("a run has {error}"))
    }

    /// The item of each row of a table that was added.
    pub fn numbers(&self, table: &Table) -> &[u32] {
        &self.numbers[&table.id]
    }

    /// The pooled value of `parts` for each of the `wanted` items.
    pub fn pool(&self, parts: &[Series<'_>], wanted: &[u32]) -> Vec<f64> {
        // The other items share one slot at the end, which is dropped.
        let mut slots = vec![wanted.len(); self.distinct.len()];
        wanted.iter().enumerate().for_each(|(slot, &number)| slots[number as usize] = slot);
        let numbers = parts.iter().map(|series| self.numbers(series.table)).collect_vec();
        let slot_of = |part: usize, row: usize| slots[numbers[part][row] as usize];
        let mut values = pool(parts, wanted.len() + 1, slot_of);
        values.pop();
        values
    }
}
