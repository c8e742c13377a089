//! Sends a large transaction's pages to the disk while it goes on, so that its commit waits for less.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::thread::{Builder, JoinHandle};

use anyhow::{Result, bail};
use rusqlite::ffi;

use super::db::Db;

/// Pages are sent early only if there are this many new ones, which is 8 MB.
const FEWEST_PAGES: i64 = 500;

#[derive(Default)]
pub(super) struct EarlySync {
    /// The size of the database when the transaction began, or when its pages were last sent.
    sent_pages: i64,
    running: Option<JoinHandle<io::Result<()>>>,
}

impl EarlySync {
    pub fn begin_transaction(&mut self, db: &Db) -> Result<()> {
        self.sent_pages = db.value("PRAGMA page_count", [])?;
        Ok(())
    }

    /// Writes the changed pages to the file at `path`, and syncs that on another thread.
    pub fn send_pages(&mut self, db: &Db, path: &Path) -> Result<()> {
        let is_running = self.running.as_ref().is_some_and(|sync| !sync.is_finished());
        if is_running || db.connection.is_autocommit() {
            return Ok(());
        }
        let pages: i64 = db.value("PRAGMA page_count", [])?;
        if pages - self.sent_pages >= FEWEST_PAGES {
            self.finish()?;
            db.connection.cache_flush()?;
            self.sent_pages = pages;
            // Without a handle or a thread, the commit only takes longer.
            self.running =
                handle(path).and_then(|file| Builder::new().spawn(|| file.sync_data()).ok());
        }
        Ok(())
    }

    /// Must come before the commit. Some systems report a failed write only once, so SQLite's own sync
    /// may not see it.
    pub fn finish(&mut self) -> Result<()> {
        if let Some(Err(cause)) =
            self.running.take().map(|sync| sync.join().expect("syncing does not panic"))
        {
            let code = ffi::Error::new(ffi::SQLITE_IOERR_FSYNC);
            bail!(rusqlite::Error::SqliteFailure(code, Some(cause.to_string())));
        }
        Ok(())
    }
}

/// Closing any handle of a file drops all the locks that the process has on it, also SQLite's. So these
/// are never closed.
fn handle(path: &Path) -> Option<&'static File> {
    static HANDLES: Mutex<Vec<(PathBuf, &File)>> = Mutex::new(Vec::new());
    let mut handles = HANDLES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, file)) = handles.iter().find(|(known, _)| known == path) {
        return Some(file);
    }
    let file = Box::leak(Box::new(File::options().write(true).open(path).ok()?));
    handles.push((path.to_owned(), file));
    Some(file)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use rusqlite::Connection;

    use super::*;

    /// A database in a transaction that has added about `pages`, of 512 bytes, and has sent them.
    fn sent(path: &Path, pages: i64) -> (Db, EarlySync) {
        let (db, mut sync) = (Db::new(Connection::open(path).unwrap()), EarlySync::default());
        db.connection.execute_batch("PRAGMA page_size = 512; CREATE TABLE t (x); BEGIN").unwrap();
        sync.begin_transaction(&db).unwrap();
        db.execute("INSERT INTO t VALUES (zeroblob(?))", [512 * pages]).unwrap();
        sync.send_pages(&db, path).unwrap();
        (db, sync)
    }

    fn count_rows(path: &Path) -> rusqlite::Result<i64> {
        let reader = Connection::open(path)?;
        reader.busy_timeout(Duration::ZERO)?;
        reader.query_row("SELECT count(*) FROM t", [], |row| row.get(0))
    }

    #[test]
    fn a_small_transaction_does_not_shut_readers_out() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("small.db");
        let _writer = sent(&path, FEWEST_PAGES / 2);
        assert_eq!(count_rows(&path).unwrap(), 0);
    }

    #[test]
    fn pages_that_were_sent_early_count_only_if_they_are_committed() {
        let folder = tempfile::tempdir().unwrap();
        for (ending, rows) in [("COMMIT", 1), ("ROLLBACK", 0)] {
            let path = folder.path().join(ending);
            let (db, mut sync) = sent(&path, 2 * FEWEST_PAGES);
            assert!(path.metadata().unwrap().len() as i64 > 512 * FEWEST_PAGES);
            sync.finish().unwrap();
            db.connection.execute_batch(ending).unwrap();
            assert_eq!(count_rows(&path).unwrap(), rows);
        }
    }

    #[test]
    fn a_failed_sync_is_an_error_of_the_disk() {
        let failure = std::thread::spawn(|| Err(io::ErrorKind::StorageFull.into()));
        let error = EarlySync { sent_pages: 0, running: Some(failure) }.finish().unwrap_err();
        let code = error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code);
        assert_eq!(code, Some(rusqlite::ErrorCode::SystemIoFailure));
    }
}
