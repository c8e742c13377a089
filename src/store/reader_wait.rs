//! A transaction's wait for readers to leave, which ends at the lock timeout or at a signal.
//!
//! SQLite also waits for them whenever its cache is full. It ignores that such a wait has failed, and
//! would start another in every statement.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rusqlite::{Connection, ffi};

use crate::shutdown;

const LONGEST_PAUSE: Duration = Duration::from_millis(50);

#[derive(Default)]
pub(super) struct ReaderWait {
    has_failed: Arc<AtomicBool>,
}

impl ReaderWait {
    /// Replaces the busy timeout of `connection`, which has just begun to write. Once the readers have left,
    /// the transaction keeps them out. So one timeout serves for all its waits.
    pub fn limit(connection: &mut Connection, timeout: Duration) -> Result<Self> {
        let (wait, mut started) = (Self::default(), None);
        let has_failed = Arc::clone(&wait.has_failed);
        connection.busy_handler(Some(move |_| {
            let waited = started.get_or_insert_with(Instant::now).elapsed();
            if waited >= timeout || shutdown::is_pending() {
                has_failed.store(true, Ordering::Relaxed);
                return false;
            }
            std::thread::sleep(waited.clamp(Duration::from_millis(1), LONGEST_PAUSE));
            true
        }))?;
        Ok(wait)
    }

    /// Gives an error if the wait has timed out. Further writes would only fill the memory.
    pub fn check(&self) -> Result<()> {
        if self.has_failed.load(Ordering::Relaxed) {
            bail!(rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_BUSY), None));
        }
        Ok(())
    }
}
