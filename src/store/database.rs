//! Opens the database file: checks whose it is and its format, and waits for its locks.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Result, anyhow, bail};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction};

use super::db::select;
use super::schema::{APPLICATION_ID, CURRENT_FORMAT};
use super::schema_check;

#[derive(Debug, Clone)]
pub struct Database {
    pub path: PathBuf,
    pub lock_timeout: Duration,
    /// Tells the user that the file now has the current format.
    pub on_migration: fn(&Path),
}

impl Database {
    pub fn at(&self, path: PathBuf) -> Self {
        Self { path, ..*self }
    }

    pub fn open_for_reading(&self) -> Result<Connection> {
        if self.path.exists() {
            // Only a connection that may write can roll back what a killed writer left. SQLite
            // opens the file read-only where it must.
            let connection = self.connect(OpenFlags::empty())?;
            if self.checked_format(&connection)? > 0 {
                return Ok(connection);
            }
        }
        bail!(
            "there is no database at {}\n  fix: make one with `hotspotdb ingest FOLDER`, or name another with --db",
            self.path.display()
        )
    }

    /// The stems of the instances that have runs. Every format has them, so nothing is migrated.
    pub fn stems(&self) -> Result<HashSet<String>> {
        let sql = "SELECT DISTINCT stem FROM _run";
        Ok(select(&self.open_for_reading()?, sql, [], |row| row.get(0))?.into_iter().collect())
    }

    /// It keeps SQLite's default rollback journal, because WAL does not work across hosts. On Lustre,
    /// SQLite's locks need the mount option `flock`.
    pub(super) fn open_for_writing(&self) -> Result<Connection> {
        let connection = self.connect(OpenFlags::SQLITE_OPEN_CREATE)?;
        if self.checked_format(&connection)? == 0 {
            // A run's blocks are tens of kilobytes, and larger pages mean fewer system calls.
            connection.execute_batch("PRAGMA page_size = 16384")?;
        }
        // Readers are shut out from when the cache spills until the commit. SQLite turns these
        // kilobytes into a number of pages at once, so the page size must be set first.
        connection.execute_batch("PRAGMA cache_size = -49152")?;
        Ok(connection)
    }

    fn connect(&self, flags: OpenFlags) -> Result<Connection> {
        static CONFIGURE: std::sync::Once = std::sync::Once::new();
        // SAFETY: each option takes one int, and no connection is opened before this one.
        CONFIGURE.call_once(|| unsafe {
            // SQLite's count of its memory takes a mutex at every allocation.
            rusqlite::ffi::sqlite3_config(rusqlite::ffi::SQLITE_CONFIG_MEMSTATUS, 0);
            // The least number of pages that it sorts at once. Fewer fit the processor's cache.
            rusqlite::ffi::sqlite3_config(rusqlite::ffi::SQLITE_CONFIG_PMASZ, 32);
        });
        let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        // An absolute path is never taken for a URI or for `:memory:`.
        let connection = Connection::open_with_flags(std::path::absolute(&self.path)?, flags)?;
        connection.busy_timeout(self.lock_timeout)?;
        configure(&connection)?;
        Ok(connection)
    }

    /// The format of a file whose schema is as that format has it.
    fn checked_format(&self, connection: &Connection) -> Result<usize> {
        // Another process may be migrating the file, so both are read in one state.
        let reading = connection.unchecked_transaction()?;
        let format = self.format(&reading)?;
        if format > 0 {
            schema_check::check(&reading, format, &self.path)?;
        }
        Ok(format)
    }

    /// The file's format, which is 0 if it is empty.
    pub fn format(&self, connection: &Connection) -> Result<usize> {
        let header = || -> rusqlite::Result<_> {
            let _one_state = one_state(connection)?;
            let number = |sql| connection.query_row(sql, [], |row| row.get::<_, i64>(0));
            let objects = number("SELECT count(*) FROM main.sqlite_schema")?;
            let application = number("PRAGMA main.application_id")?;
            Ok((application, number("PRAGMA main.user_version")?, objects))
        };
        let path = self.path.display();
        match header() {
            Ok((0, 0, 0)) => Ok(0),
            Ok((APPLICATION_ID, version, _)) if version > CURRENT_FORMAT as i64 => bail!(
                "{path} has format {version}, from a newer hotspotdb; this one reads up to {CURRENT_FORMAT}\n  fix: upgrade hotspotdb"
            ),
            Ok((APPLICATION_ID, version @ 1.., _)) => Ok(version as usize),
            Err(error) if error.sqlite_error_code() != Some(ErrorCode::NotADatabase) => {
                Err(error.into())
            }
            _ => bail!(
                "{path} is not a hotspotdb database, and was left as it is\n  fix: name another file with --db"
            ),
        }
    }

    /// When the file was last written, in nanoseconds since 1970.
    pub(super) fn last_written(&self) -> Option<i64> {
        let modified = self.path.metadata().and_then(|file| file.modified()).ok()?;
        modified.duration_since(UNIX_EPOCH).ok()?.as_nanos().try_into().ok()
    }

    /// Waits for the write lock for as long as its holders keep committing.
    pub(super) fn begin_writing(&self, connection: &Connection) -> Result<()> {
        loop {
            let before = self.last_written();
            match connection.execute_batch("BEGIN IMMEDIATE") {
                Err(error)
                    if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                        && self.last_written() != before => {}
                outcome => return Ok(outcome?),
            }
        }
    }

    /// Says what a failure of SQLite means for the user. Other errors pass unchanged.
    pub fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        let code =
            error.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error_code);
        let (what, fix) = match code {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => (
                format!("stayed locked for {} s", self.lock_timeout.as_secs_f64()),
                "end the process that holds it (an open `sqlite3` or a pager, say) or raise --lock-timeout; \
                 on a network file system, give each job its own --db and `merge` them",
            ),
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => (
                "cannot be written or read".to_owned(),
                "check the free space and your quota, then run the same command again; what was committed is kept",
            ),
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen) => (
                "cannot be opened for this".to_owned(),
                "check that its folder exists and that you may write there, or name another file with --db",
            ),
            Some(ErrorCode::DatabaseCorrupt) => {
                ("is damaged".to_owned(), "load the reports into a new database")
            }
            _ => return error,
        };
        let cause = match error.downcast_ref() {
            Some(rusqlite::Error::SqliteFailure(failure, None)) => {
                rusqlite::ffi::code_to_str(failure.extended_code.get()).to_owned()
            }
            _ => error.to_string(),
        };
        anyhow!("{} {what}\n  cause: {cause}\n  fix: {fix}", self.path.display())
    }
}

/// Keeps the database in one state while the result lives, unless a transaction does that already.
pub(super) fn one_state(connection: &Connection) -> rusqlite::Result<Option<Transaction<'_>>> {
    connection.is_autocommit().then(|| connection.unchecked_transaction()).transpose()
}

/// For every connection, also one to a temporary copy.
pub(super) fn configure(connection: &Connection) -> Result<()> {
    connection.set_prepared_statement_cache_capacity(96);
    // Otherwise a misspelt "column" would be a string.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DDL, false)?;
    // hotspotdb has neither triggers nor foreign keys, so any are another program's.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_FKEY, false)?;
    Ok(())
}
