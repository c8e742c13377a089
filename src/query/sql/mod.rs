//! What a session adds to SQLite, and what it takes away.

pub mod errors;
pub mod functions;
pub mod guard;
pub mod instances;
pub mod scope;
pub mod statement;
pub mod virtual_tables;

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
