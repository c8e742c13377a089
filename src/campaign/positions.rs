//! Lines up the rows of a run's tables, so that each function or item has one position.

use std::hash::Hash;

use indexmap::IndexSet;

use super::pool::pool;
use crate::profile::table::{Series, Table};

/// Numbers the distinct keys of a run in the order that its tables give them.
pub struct Positions<K> {
    pub keys: IndexSet<K, foldhash::fast::RandomState>,
    /// By the address of the table.
    of_rows: foldhash::HashMap<*const Table, Vec<u32>>,
}

impl<K: Hash + Eq> Positions<K> {
    pub fn new() -> Self {
        Self { keys: IndexSet::default(), of_rows: Default::default() }
    }

    /// The value of `parts` at each position known so far.
    pub fn pool(&mut self, parts: &[Series<'_>], key: impl Fn(&Table, usize) -> K) -> Vec<f64> {
        for table in parts.iter().map(|series| series.table) {
            let position = |row| self.keys.insert_full(key(table, row)).0 as u32;
            self.of_rows
                .entry(table)
                .or_insert_with(|| (0..table.rows as usize).map(position).collect());
        }
        let of_parts: Vec<&Vec<u32>> =
            parts.iter().map(|series| &self.of_rows[&std::ptr::from_ref(series.table)]).collect();
        pool(parts, self.keys.len(), |part, row| of_parts[part][row] as usize)
    }
}
