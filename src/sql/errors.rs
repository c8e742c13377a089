//! SQLite's errors, with the nearest name where one is misspelt.

use anyhow::anyhow;
use rusqlite::{Error, ErrorCode};

use super::functions;
use super::schema;
use crate::wording::suggestion;

pub const READ_ONLY: &str = "a query can only read\n  fix: write one SELECT statement; `ingest`, `features` and `forget` change the database";

/// SQLite's own words, without the statement.
pub fn message(error: &Error) -> String {
    match error {
        Error::SqlInputError { msg, .. } | Error::SqliteFailure(_, Some(msg)) => msg.clone(),
        other => other.to_string(),
    }
}

/// The name in a message such as `no such column: h.cpu_tme`.
pub fn missing<'m>(message: &'m str, noun: &str) -> Option<&'m str> {
    let name =
        message.strip_prefix(&format!("no such {noun}: "))?.split(" - should this").next()?;
    Some(name.rsplit('.').next().unwrap_or(name).trim_matches('"'))
}

pub fn explain(error: Error, features: &[String]) -> anyhow::Error {
    use ErrorCode::*;
    match error.sqlite_error_code() {
        _ if error == Error::MultipleStatement => {
            let fix = "run one at a time, or use `hotspotdb shell`";
            return anyhow!("there is more than one statement\n  fix: {fix}");
        }
        Some(DatabaseBusy | DatabaseCorrupt | SystemIoFailure | DiskFull) => return error.into(),
        Some(ReadOnly | AuthorizationForStatementDenied) => return anyhow!(READ_ONLY),
        _ => {}
    }
    let message = message(&error);
    let nearest = |noun, names: Vec<String>| {
        missing(&message, noun)
            .map(|name| (name, suggestion(name, names.iter().filter(|known| *known != name))))
    };
    let misspelt = nearest("column", [schema::column_names(), features.to_vec()].concat())
        .or_else(|| nearest("table", schema::table_names()))
        .or_else(|| nearest("function", functions::names().map(str::to_owned).collect()));
    match misspelt {
        Some((name, _)) if features.iter().any(|feature| feature == name) => anyhow!(
            "{message}\n  fix: features are columns of `instances`, and with the tags of `campaign`, so join one of those"
        ),
        Some((_, nearest)) => anyhow!(
            "{message}{nearest}\n  fix: `hotspotdb schema` lists the views and their columns; text takes single quotes"
        ),
        None => anyhow!(message),
    }
}
