//! The output folder, `CONFIG/INSTANCE/REPEAT`. A run is written aside, and renamed into place.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use xxhash_rust::xxh3::xxh3_64;

use crate::campaign::run::RunKey;
use crate::ingest::discovery::is_unfinished;
use crate::readers::recorded::run_file::{self, RunFile};

/// `ingest` skips these, as it does all hidden names.
const LOCKS: &str = ".lock";
const UNFINISHED: &str = ".unfinished";
const REPLACED: &str = ".replaced";
const SLURM: &str = ".slurm";

/// File systems allow 255.
const MAX_NAME_BYTES: usize = 200;
/// A shorter run is quicker to repeat after a power cut than to sync.
const SYNCED_FROM_SECONDS: f64 = 1.0;

#[derive(Clone, Serialize, Deserialize)]
pub struct Folder {
    pub path: PathBuf,
}

/// One byte of the lock file. The kernel frees it when this is dropped or its process dies.
pub struct Lock {
    byte: i64,
    _file: File,
}

/// A name that is one folder, and that `ingest` does not skip.
fn folder_name(name: &str) -> String {
    let escaped = |own: char| match own.is_ascii_control() || "%/\\".contains(own) {
        true => format!("%{:02X}", own as u8),
        false => own.to_string(),
    };
    let mut text: String = name.chars().map(escaped).collect();
    if is_unfinished(&text) {
        text = text.replace('.', "%2E").replace('~', "%7E");
    }
    if text.len() > MAX_NAME_BYTES {
        text.truncate(text.floor_char_boundary(MAX_NAME_BYTES - 20));
        text += &format!("%-{:016x}", xxh3_64(name.as_bytes()));
    }
    text
}

fn subfolders(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.filter(|own| !is_unfinished(&own.file_name().to_string_lossy())).map(|own| own.path())
}

fn any_run_of_instance(folder: &Path) -> Option<RunFile> {
    subfolders(folder).find_map(|run| RunFile::read(&run).ok())
}

pub fn cannot_write(path: &Path, error: std::io::Error) -> anyhow::Error {
    anyhow!(
        "cannot write {}\n  cause: {error}\n  fix: make room or choose another --output; the same command then runs what is missing",
        path.display()
    )
}

/// Replaces the file of that name at one stroke.
pub fn write_run_file(folder: &Path, file: &RunFile) -> Result<()> {
    let (path, aside) =
        (folder.join(run_file::NAME), folder.join(format!(".{}", std::process::id())));
    let text = serde_json::to_string_pretty(file)? + "\n";
    let written = fs::write(&aside, text).and_then(|()| fs::rename(&aside, &path));
    written.map_err(|error| cannot_write(&path, error))
}

impl Folder {
    fn of_config(&self, config: &str) -> PathBuf {
        self.path.join(folder_name(config))
    }

    pub fn of_run(&self, run: &RunKey) -> PathBuf {
        self.of_config(&run.config).join(folder_name(&run.instance)).join(&run.repeat)
    }

    pub fn of_slurm(&self) -> PathBuf {
        self.path.join(SLURM)
    }

    pub fn of_replaced(&self) -> PathBuf {
        self.path.join(REPLACED)
    }

    pub fn any_run_of(&self, config: &str) -> Option<RunFile> {
        subfolders(&self.of_config(config)).find_map(|instance| any_run_of_instance(&instance))
    }

    pub fn a_run_of_each_config_and_instance(&self) -> impl Iterator<Item = RunFile> {
        let instances = subfolders(&self.path).flat_map(|config| subfolders(&config));
        instances.filter_map(|instance| any_run_of_instance(&instance))
    }

    /// Makes the folder, and removes what killed commands left in it.
    pub fn prepare(&self) -> Result<()> {
        let unfinished = self.path.join(UNFINISHED);
        fs::create_dir_all(&unfinished).map_err(|error| cannot_write(&self.path, error))?;
        for left in unfinished.read_dir()?.flatten() {
            let name = left.file_name();
            let byte = name.to_str().and_then(|own| own.split('.').next()?.parse().ok());
            // Without locks, a run under way cannot be told from a dead one.
            if let Some(byte) = byte
                && let (_held, Ok(())) = self.lock_byte(byte, false)?
            {
                drop(fs::remove_dir_all(left.path()));
            }
        }
        Ok(())
    }

    fn lock_byte(&self, byte: i64, waits: bool) -> Result<(Lock, nix::Result<()>)> {
        let path = self.path.join(LOCKS);
        let file = File::options().create(true).append(true).open(&path);
        let file = file.map_err(|error| cannot_write(&path, error))?;
        let (l_type, l_whence) = (libc::F_WRLCK as _, libc::SEEK_SET as _);
        let range = libc::flock { l_type, l_whence, l_start: byte as _, l_len: 1, l_pid: 0 };
        let request =
            if waits { FcntlArg::F_OFD_SETLKW(&range) } else { FcntlArg::F_OFD_SETLK(&range) };
        let outcome = fcntl(&file, request).map(drop);
        Ok((Lock { byte, _file: file }, outcome))
    }

    /// None if another process has the run. On a file system without locks both may run it, and
    /// the later one's takes the place of the other.
    pub fn try_lock(&self, run: &RunKey) -> Result<Option<Lock>> {
        let name = [&*run.config, &run.instance, &run.repeat].join("\0");
        let (lock, outcome) = self.lock_byte((xxh3_64(name.as_bytes()) >> 2) as i64 + 1, false)?;
        Ok((!matches!(outcome, Err(Errno::EAGAIN | Errno::EACCES))).then_some(lock))
    }

    /// Held while a config's setup is compared and a run is put in place.
    pub fn lock_layout(&self) -> Result<Lock> {
        Ok(self.lock_byte(0, true)?.0)
    }

    /// Where the run of `lock` is written. It is deleted when dropped.
    pub fn work_folder(&self, lock: &Lock) -> Result<TempDir> {
        let (parent, prefix) = (self.path.join(UNFINISHED), format!("{}.", lock.byte));
        let made = tempfile::Builder::new().prefix(&prefix).tempdir_in(&parent);
        made.map_err(|error| cannot_write(&parent, error))
    }

    /// Moves a config's runs out of sight, where they stay until it is replaced again.
    pub fn retire(&self, config: &str) -> Result<()> {
        let retired = self.of_replaced().join(folder_name(config));
        drop(fs::remove_dir_all(&retired));
        let moved = fs::create_dir_all(self.of_replaced())
            .and_then(|()| fs::rename(self.of_config(config), &retired));
        moved.map_err(|error| cannot_write(&retired, error))
    }

    pub fn sync(work: &Path, file: &RunFile) -> Result<()> {
        if file.usage.is_some_and(|usage| usage.elapsed_time < SYNCED_FROM_SECONDS) {
            return Ok(());
        }
        let names = file.reports.iter().map(String::as_str).chain([run_file::NAME]);
        let sync = |path: PathBuf| {
            File::open(&path)
                .and_then(|own| own.sync_all())
                .map_err(|error| cannot_write(&path, error))
        };
        names.map(|name| work.join(name)).try_for_each(sync)
    }

    /// An earlier run of that name is deleted.
    pub fn publish(&self, mut work: TempDir, run: &RunKey, lock: &Lock) -> Result<()> {
        let path = self.of_run(run);
        let parent = path.parent().context("a run's folder has a parent")?;
        fs::create_dir_all(parent).map_err(|error| cannot_write(parent, error))?;
        let mut moved = fs::rename(work.path(), &path);
        if moved.as_ref().is_err_and(|error| {
            matches!(error.kind(), ErrorKind::DirectoryNotEmpty | ErrorKind::AlreadyExists)
        }) {
            let earlier = self.work_folder(lock)?;
            moved = fs::rename(&path, earlier.path()).and_then(|()| fs::rename(work.path(), &path));
        }
        work.disable_cleanup(moved.is_ok());
        moved.map_err(|error| cannot_write(&path, error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_is_one_folder_that_ingest_searches() {
        for (name, folder) in [
            ("grid-1.5 größe", "grid-1.5 größe"),
            ("easy/a%2F", "easy%2Fa%252F"),
            ("..", "%2E%2E"),
            ("mode=x.tmp", "mode=x%2Etmp"),
            ("a\n~", "a%0A%7E"),
        ] {
            assert_eq!(folder_name(name), folder);
        }
        let [a, b] = ["a", "b"].map(|end| folder_name(&("é".repeat(300) + end)));
        assert!(a != b && a.len() <= MAX_NAME_BYTES);
    }
}
