//! Runs canned questions and users' SQL, without ever changing the database.

mod blocks;
mod campaign;
pub mod catalogue;
mod condition;
mod elapsed;
mod errors;
pub mod export;
pub mod fields;
mod functions;
mod guard;
mod instances;
mod options;
mod pivot;
pub mod question;
pub mod schema;
mod session;
pub mod spelling;
mod statement;
mod status;
mod tables;
mod views;
mod virtual_tables;
mod wide_tables;

pub use crate::analysis::groups::By;
pub use options::Options;
pub use session::Session;

/// A user's name as an SQL identifier.
fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\"").replace('\0', ""))
}

/// The first whole statement of `text`, and what follows it.
pub fn split_statement(text: &str) -> Option<(&str, &str)> {
    let is_whole = |statement: &str| {
        // SAFETY: the pointer is to a NUL-terminated string that outlives the call.
        std::ffi::CString::new(statement)
            .is_ok_and(|sql| unsafe { rusqlite::ffi::sqlite3_complete(sql.as_ptr()) } != 0)
    };
    text.match_indices(';')
        .map(|(semicolon, _)| text.split_at(semicolon + 1))
        .find(|(statement, _)| is_whole(statement))
}
