//! A thread that asks questions in a session of its own.

use std::thread::{Builder, Scope, ScopedJoinHandle};

use anyhow::{Result, anyhow};

use crate::sql::Session;
use crate::store::database::Database;

/// As the main thread has, on which questions run otherwise.
const STACK_BYTES: usize = 8 << 20;

pub struct Worker<'scope, T>(ScopedJoinHandle<'scope, Result<T>>);

impl<'scope, T: Send + 'scope> Worker<'scope, T> {
    /// The caller's lock must keep writers out, so that all sessions read the same data.
    pub fn start(
        scope: &'scope Scope<'scope, '_>,
        database: &'scope Database,
        work: impl FnOnce(&Session) -> Result<T> + Send + 'scope,
    ) -> Result<Self> {
        let in_session = move || {
            let session = Session::open(database)?;
            let _lock = session.lock()?;
            work(&session)
        };
        Ok(Self(Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, in_session)?))
    }

    pub fn finish(self) -> Result<T> {
        self.0.join().map_err(|_| anyhow!("a question of the page ended abruptly"))?
    }
}
