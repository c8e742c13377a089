//! Whether a tag or a feature holds numbers or text. That is decided once, for the whole column.

use super::order::are_labels;
use crate::answer::Cell;
use crate::input::number::finite;

/// One value of a tag or a feature.
#[derive(Debug, Clone)]
pub struct Written {
    pub text: String,
    /// NULL if the text is not a number.
    pub number: Cell,
}

impl Written {
    pub fn new(text: String) -> Self {
        Self { number: number_in(&text), text }
    }
}

/// NULL if `text` is not a number.
pub fn number_in(text: &str) -> Cell {
    let real = |_| finite(text.trim()).map_or(Cell::Null, Cell::narrowest);
    text.trim().parse().map_or_else(real, Cell::Integer)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ColumnType {
    /// Mostly numbers. The other values are NULL wherever a number is needed.
    Numbers,
    /// Numbers whose spelling matters, such as the versions `1.1` and `1.10`.
    Labels,
    Text,
}

pub fn is_mostly_numbers(numbers: usize, values: usize) -> bool {
    2 * numbers > values
}

/// Whether `text` could be a commit hash: at least 7 hexadecimal digits.
pub fn is_long_hex(text: &str) -> bool {
    text.len() >= 7 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl ColumnType {
    /// For values that are stored as they were written, as tags and a run's names are.
    pub fn of<'v>(values: impl Iterator<Item = &'v Written> + Clone) -> Self {
        let numbers = values.clone().filter(|value| value.number != Cell::Null).count();
        let texts = || values.clone().map(|value| value.text.as_str());
        let are_hashes =
            texts().all(is_long_hex) && texts().any(|text| text.contains(char::is_alphabetic));
        match () {
            () if !is_mostly_numbers(numbers, values.clone().count()) || are_hashes => Self::Text,
            () if are_labels(texts()) => Self::Labels,
            () => Self::Numbers,
        }
    }

    /// The value in a typed column of a table.
    pub fn cell(self, value: &Written) -> Cell {
        match self {
            Self::Numbers => value.number.clone(),
            Self::Labels | Self::Text => value.text.as_str().into(),
        }
    }
}
