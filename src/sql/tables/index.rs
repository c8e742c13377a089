//! Finds the rows that may meet equality constraints, without a scan.
//!
//! SQLite checks each row again, so an index may give too many rows but never too few.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use foldhash::fast::FixedState;

use crate::answer::{Cell, Row};

/// Columns in ascending order, each with the value that it must have.
pub type Keys = [(usize, Cell)];

/// The positions of rows, by the hash of their keys.
type Index = HashMap<u64, Arc<[u32]>>;

pub struct IndexedRows {
    pub rows: Vec<Row>,
    /// By a mask of the key columns.
    indexes: Mutex<HashMap<u32, Index>>,
}

impl IndexedRows {
    pub fn new(rows: Vec<Row>) -> Arc<Self> {
        Arc::new(Self { rows, indexes: Mutex::default() })
    }

    /// The positions of the rows that may match, in ascending order.
    pub fn find(&self, keys: &Keys) -> Arc<[u32]> {
        let mask = keys.iter().map(|(column, _)| 1 << column).sum();
        let mut indexes = self.indexes.lock().unwrap_or_else(PoisonError::into_inner);
        let index = indexes.entry(mask).or_insert_with(|| {
            let mut index: HashMap<u64, Vec<u32>> = HashMap::default();
            for (position, row) in (0..).zip(&self.rows) {
                let hash = hash_of(keys.iter().map(|(column, _)| &row[*column]));
                index.entry(hash).or_default().push(position);
            }
            index.into_iter().map(|(hash, positions)| (hash, positions.into())).collect()
        });
        index.get(&hash_of(keys.iter().map(|(_, value)| value))).cloned().unwrap_or_default()
    }
}

/// SQL may convert either side of `=`, so 7, 7.0 and '007' hash alike. A REAL that is converted to
/// text keeps only 15 digits, so fractions are hashed in single precision.
fn hash_of<'c>(cells: impl Iterator<Item = &'c Cell>) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    for cell in cells {
        let number = match cell {
            Cell::Text(text) => text.trim().parse().ok().filter(|value: &f64| !value.is_nan()),
            other => other.number(),
        };
        match (number, cell) {
            (Some(whole), _) if whole.fract() == 0.0 => (whole as i64).hash(&mut hasher),
            (Some(real), _) => (real as f32).to_bits().hash(&mut hasher),
            (None, Cell::Text(text)) => text.hash(&mut hasher),
            (None, _) => {}
        }
    }
    hasher.finish()
}
