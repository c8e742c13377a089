//! Opens the database file: checks whose it is, migrates it, and waits for its locks.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use include_dir::{Dir, include_dir};
use itertools::Itertools;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

static MIGRATIONS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/migrations");
/// "HSDB".
const APPLICATION_ID: i32 = 0x4853_4442;

#[derive(Debug, Clone)]
pub struct Database {
    pub path: PathBuf,
    pub lock_timeout: Duration,
}

impl Database {
    pub fn at(&self, path: PathBuf) -> Self {
        Self { path, ..*self }
    }

    pub fn open_for_reading(&self) -> Result<Connection> {
        let missing = || {
            anyhow!(
                "there is no database at {}\n  fix: make one with `hotspotdb ingest FOLDER`, or name another with --db",
                self.path.display()
            )
        };
        if !self.path.exists() {
            return Err(missing());
        }
        // Only a connection that may write can roll back what a killed writer left. SQLite opens
        // the file read-only where it must.
        let connection = self.connect(OpenFlags::empty())?;
        match self.version(&connection)? {
            0 => return Err(missing()),
            version if version < latest_version() => self.migrate(&connection)?,
            _ => {}
        }
        Ok(connection)
    }

    pub fn open_for_writing(&self) -> Result<Connection> {
        let connection = self.connect(OpenFlags::SQLITE_OPEN_CREATE)?;
        if self.version(&connection)? < latest_version() {
            // A run's vectors are a few kilobytes each, which would leave small pages half empty.
            connection.execute_batch("PRAGMA page_size = 16384")?;
            self.migrate(&connection)?;
        }
        // Readers are shut out from when the cache spills until the commit.
        connection.execute_batch("PRAGMA cache_size = -49152")?;
        Ok(connection)
    }

    fn connect(&self, flags: OpenFlags) -> Result<Connection> {
        let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        // An absolute path is never taken for a URI or for `:memory:`.
        let connection = Connection::open_with_flags(std::path::absolute(&self.path)?, flags)?;
        connection.busy_timeout(self.lock_timeout)?;
        connection.set_prepared_statement_cache_capacity(64);
        // Otherwise a misspelt "column" would be a string.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DDL, false)?;
        Ok(connection)
    }

    /// The format version, which is 0 for an empty file.
    fn version(&self, connection: &Connection) -> Result<usize> {
        let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                   FROM pragma_application_id, pragma_user_version";
        let path = self.path.display();
        let foreign = || {
            anyhow!(
                "{path} is not a hotspotdb database, and was left as it is\n  fix: name another file with --db"
            )
        };
        match connection.query_row(sql, [], |row| <(i32, i64, i64)>::try_from(row)) {
            Ok((0, 0, 0)) => Ok(0),
            Ok((APPLICATION_ID, version @ 1.., _)) if version as usize <= latest_version() => {
                Ok(version as usize)
            }
            Ok((APPLICATION_ID, version @ 1.., _)) => bail!(
                "{path} has format {version}, from a newer hotspotdb; this one reads up to {}\n  fix: upgrade hotspotdb",
                latest_version()
            ),
            Ok(_) => Err(foreign()),
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::NotADatabase) => {
                Err(foreign())
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Processes race to do this, so the version is read again under the lock.
    fn migrate(&self, connection: &Connection) -> Result<()> {
        self.begin_writing(connection)?;
        for migration in
            MIGRATIONS.files().sorted_by_key(|file| file.path()).skip(self.version(connection)?)
        {
            connection.execute_batch(migration.contents_utf8().unwrap_or_default())?;
        }
        connection.pragma_update(None, "application_id", APPLICATION_ID)?;
        connection.pragma_update(None, "user_version", latest_version())?;
        Ok(connection.execute_batch("COMMIT")?)
    }

    /// Waits for the write lock for as long as its holders keep committing.
    pub(super) fn begin_writing(&self, connection: &Connection) -> Result<()> {
        let modified = || self.path.metadata().and_then(|file| file.modified()).ok();
        loop {
            let before = modified();
            match connection.execute_batch("BEGIN IMMEDIATE") {
                Err(error)
                    if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                        && modified() != before => {}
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
        anyhow!("{} {what}\n  cause: {error}\n  fix: {fix}", self.path.display())
    }
}

fn latest_version() -> usize {
    MIGRATIONS.files().count()
}
