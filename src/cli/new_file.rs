//! Writes a file whole or not at all, so that a failure leaves the earlier one as it was.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use tempfile::NamedTempFile;

use crate::command_line::os_text::{pack, unpack};
use crate::shutdown::removed_on_signal;

/// A file that is written, but not yet in its place.
pub struct NewFile {
    path: PathBuf,
    /// `None` for a device or a pipe, which has been written directly.
    temporary: Option<NamedTempFile>,
}

const SQLITE_HEADER: &[u8; 16] = b"SQLite format 3\0";

/// No output replaces a database, or the journal that it may need after a crash.
pub fn refuse_database(path: &Path) -> Result<()> {
    let is_database = |path: &Path| {
        let mut header = [0; SQLITE_HEADER.len()];
        path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
            && header == *SQLITE_HEADER
    };
    let name = pack(path);
    let mut of_journal =
        ["-journal", "-wal", "-shm"].iter().filter_map(|ending| name.strip_suffix(ending));
    if is_database(path) || of_journal.any(|database| is_database(Path::new(&unpack(database)))) {
        bail!(
            "{} belongs to a database, and was left as it is\n  fix: name another file, or delete this one first",
            path.display()
        );
    }
    Ok(())
}

impl NewFile {
    pub fn write(path: &Path, write: impl FnOnce(File) -> Result<()>) -> Result<Self> {
        refuse_database(path)?;
        Self::try_write(path, write).with_context(|| format!("cannot write {}", path.display()))
    }

    fn try_write(path: &Path, write: impl FnOnce(File) -> Result<()>) -> Result<Self> {
        let earlier = path.metadata().ok();
        if earlier.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            write(File::create(path)?)?;
            return Ok(Self { path: path.to_owned(), temporary: None });
        }
        // A link stays a link.
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(&path);
        // Readers of a data set ignore hidden files, such as this one.
        let temporary = removed_on_signal(|| {
            tempfile::Builder::new().make_in(folder, |name| File::create_new(name))
        })?;
        earlier.map_or(Ok(()), |old| temporary.as_file().set_permissions(old.permissions()))?;
        write(temporary.as_file().try_clone()?)?;
        // A network file system may report a full disk only now.
        temporary.as_file().sync_all()?;
        Ok(Self { path, temporary: Some(temporary) })
    }

    pub fn put_in_place(self) -> Result<()> {
        let moved = self.temporary.map(|file| file.persist(&self.path)).transpose();
        moved.map(drop).with_context(|| format!("cannot write {}", self.path.display()))
    }
}
