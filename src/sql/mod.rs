//! Runs canned questions and users' SQL, without ever changing the database.

mod campaign;
pub mod catalogue;
pub mod columns;
mod conclusions;
mod condition;
mod elapsed;
mod errors;
pub mod export;
pub mod fields;
mod functions;
mod guard;
pub mod metric_expression;
mod metric_values;
mod naming;
mod options;
mod outline;
mod pivot;
pub mod question;
mod question_tables;
mod rows;
pub mod schema;
mod scope;
mod session;
mod statement;
mod status;
mod syntax;
mod tables;
pub mod tokens;
mod unknown_names;
mod views;
mod virtual_tables;
mod wide_tables;

pub use crate::analysis::source::groups::By;
pub use options::Options;
pub use session::Session;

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
