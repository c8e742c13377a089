//! Where comparing a column as numbers may not do what the user means.

use std::fmt;

use itertools::Itertools;

use crate::answer::Cell;
use crate::campaign::column_type::ColumnType;
use crate::campaign::order::are_labels;
use crate::sql::columns::{Column, Kind, WordsAmongNumbers};

pub enum Doubt {
    SameNumber {
        name: String,
        spellings: [String; 2],
    },
    OrderOfVersions {
        name: String,
    },
    TextAsNumber {
        name: String,
    },
    /// A subquery reads a typed table, in which words among numbers are NULL.
    WordsInTypedTable(WordsAmongNumbers),
}

impl Doubt {
    /// For a column that is used as numbers. `is_ordered` tells that their order matters.
    pub fn about(column: &Column, is_ordered: bool) -> Option<Self> {
        let name = column.name.clone();
        if column.column_type == ColumnType::Text {
            return Some(Self::TextAsNumber { name });
        } else if column.kind == Kind::Metric {
            return None;
        }
        let numbers = column.values.values().filter(|value| value.number != Cell::Null);
        let spellings = numbers
            .map(|value| (value.number.to_string(), &value.text))
            .sorted()
            .dedup()
            .collect_vec();
        if let Some((first, second)) = spellings.iter().tuple_windows().find(|(a, b)| a.0 == b.0) {
            return Some(Self::SameNumber { name, spellings: [first.1.clone(), second.1.clone()] });
        }
        (is_ordered && are_labels(spellings.iter().map(|(_, text)| text.as_str())))
            .then_some(Self::OrderOfVersions { name })
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WordsInTypedTable(words) => words.fmt(formatter),
            Self::SameNumber { name, spellings: [first, second] } => write!(
                formatter,
                "`{name}` has both {first} and {second}, which are the same number; to choose, quote the values, as in {name} = '{second}'"
            ),
            Self::OrderOfVersions { name } => write!(
                formatter,
                "`{name}` looks like a version, but is compared as a number, by which 3.10 is below 3.9; list the values in quotes, as in {name} IN ('3.10', '3.11'), or write CAST({name} AS REAL) if they are numbers"
            ),
            Self::TextAsNumber { name } => write!(
                formatter,
                "`{name}` is text, since at most half of its values are numbers, and text is NULL in a numeric comparison; quote the value, or write CAST({name} AS REAL) for those that are numbers"
            ),
        }
    }
}
