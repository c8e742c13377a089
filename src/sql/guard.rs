//! Keeps users' SQL from changing any file.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use rusqlite::Connection;
use rusqlite::hooks::AuthAction::{Attach, Detach, Pragma, Savepoint, Transaction};
use rusqlite::hooks::AuthContext;
use rusqlite::hooks::Authorization::{Allow, Deny};

/// Pragmas whose argument says what to read, and sets nothing.
const READING_PRAGMAS: &[&str] = &[
    "table_info",
    "table_xinfo",
    "table_list",
    "index_list",
    "index_info",
    "integrity_check",
    "quick_check",
];

pub struct ReadOnlyGuard(Arc<AtomicBool>);

impl ReadOnlyGuard {
    pub fn install(connection: &mut Connection) -> Result<Self> {
        let is_on = Arc::new(AtomicBool::new(false));
        let guard = Self(Arc::clone(&is_on));
        // `query_only` stops writes; these are the ways to lift it, or to reach another file.
        connection.authorizer(Some(move |context: AuthContext<'_>| {
            let is_refused = match context.action {
                Attach { .. } | Detach { .. } | Transaction { .. } | Savepoint { .. } => true,
                Pragma { pragma_name, pragma_value: Some(_) } => {
                    !READING_PRAGMAS.contains(&&*pragma_name.to_lowercase())
                }
                _ => false,
            };
            if is_refused && is_on.load(Ordering::Relaxed) { Deny } else { Allow }
        }))?;
        Ok(guard)
    }

    pub fn read_only<T>(
        &self,
        connection: &Connection,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        connection.pragma_update(None, "query_only", true)?;
        self.0.store(true, Ordering::Relaxed);
        let outcome = work();
        self.0.store(false, Ordering::Relaxed);
        connection.pragma_update(None, "query_only", false)?;
        outcome
    }
}
