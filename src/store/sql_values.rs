//! Converts between Rust's values and SQLite's.

use rusqlite::ToSql;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::answer::Cell;

impl ToSql for Cell {
    fn to_sql(&self, target: Assign<'_>) -> rusqlite::Result<()> {
        match self {
            Self::Null => target.assign_null(),
            Self::Integer(value) => value.to_sql(target),
            Self::Real(value) => value.to_sql(target),
            Self::Text(text) => text.to_sql(target),
        }
    }
}

impl FromSql for Cell {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Ok(match value {
            ValueRef::Null => Self::Null,
            ValueRef::Integer(value) => Self::Integer(value),
            ValueRef::Real(value) => Self::Real(value),
            ValueRef::Text(text) => Self::Text(
                value
                    .as_str()
                    .map_or_else(|_| String::from_utf8_lossy(text).into_owned(), str::to_owned),
            ),
            ValueRef::Blob(bytes) => {
                Self::Text(itertools::join(bytes.iter().map(|byte| format!("{byte:02X}")), ""))
            }
        })
    }
}

/// A value as a column of JSON.
pub struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, target: Assign<'_>) -> rusqlite::Result<()> {
        let json = serde_json::to_string(&self.0)
            .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
        json.to_sql(target)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}
