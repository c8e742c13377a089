//! Many rows held by column, for exports too large to go cell by cell.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::{Cell, Type};

/// The code of NULL in a text column.
pub const NO_TEXT: u32 = u32::MAX;

pub enum BatchColumn {
    Integers(Vec<Option<i64>>),
    /// NaN is NULL.
    Reals(Vec<f64>),
    /// Each code is a position in the dictionary.
    Texts {
        codes: Vec<u32>,
        dictionary: IndexSet<String, RandomState>,
    },
}

pub type Batch = Vec<BatchColumn>;

impl BatchColumn {
    pub fn new(kind: Type) -> Self {
        match kind {
            Type::Integer => Self::Integers(Vec::new()),
            Type::Real => Self::Reals(Vec::new()),
            Type::Text | Type::Any => {
                Self::Texts { codes: Vec::new(), dictionary: IndexSet::default() }
            }
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Integers(values) => values.len(),
            Self::Reals(values) => values.len(),
            Self::Texts { codes, .. } => codes.len(),
        }
    }

    /// Adds `count` rows with the same cell.
    pub fn repeat(&mut self, cell: &Cell, count: usize) {
        let length = self.len() + count;
        match (&mut *self, cell) {
            (Self::Integers(values), Cell::Integer(value)) => values.resize(length, Some(*value)),
            (Self::Integers(values), _) => {
                values.resize(length, cell.number().map(|number| number as i64))
            }
            (Self::Reals(values), _) => values.resize(length, cell.number().unwrap_or(f64::NAN)),
            (Self::Texts { codes, .. }, Cell::Null) => codes.resize(length, NO_TEXT),
            (Self::Texts { .. }, _) => self.repeat_text(&cell.to_string(), count),
        }
    }

    /// Adds `count` rows with the same text. In a column of numbers they are NULL.
    pub fn repeat_text(&mut self, text: &str, count: usize) {
        let code = self.code_of(text);
        match self {
            Self::Texts { codes, .. } => codes.resize(codes.len() + count, code),
            _ => self.repeat(&Cell::Null, count),
        }
    }

    /// The code of `text` in a text column.
    pub fn code_of(&mut self, text: &str) -> u32 {
        let Self::Texts { dictionary, .. } = self else { return NO_TEXT };
        let known = dictionary.get_index_of(text);
        known.unwrap_or_else(|| dictionary.insert_full(text.to_owned()).0) as u32
    }

    pub fn extend_codes(&mut self, more: impl Iterator<Item = u32>) {
        if let Self::Texts { codes, .. } = self {
            codes.extend(more);
        }
    }

    pub fn extend_reals(&mut self, more: impl Iterator<Item = f64>) {
        if let Self::Reals(values) = self {
            values.extend(more);
        }
    }
}
