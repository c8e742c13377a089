//! The private folder in which a run is made, and the removal of those that killed commands left.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use procfs::ProcError;
use procfs::process::{Process, Stat};
use serde::{Deserialize, Serialize};

use super::files::{cannot_write, read_json};
use super::machine::host;
use super::run_folder::RunFolder;
use crate::readers::recorded::FILE_LIST;
use crate::temporary::private_folders;

const OWNER: &str = "owner.json";
/// This subfolder has the usual permissions, since it becomes the run's folder.
const RUN: &str = "run";

/// What `record` wrote in it is deleted when this is dropped.
pub struct WorkFolder {
    root: PathBuf,
}

/// The process that works in a folder. A lock would not do: on some cluster file systems, a node
/// is granted one that another node holds.
#[derive(Serialize, Deserialize)]
struct Owner {
    host: String,
    /// Process ids mean something only within one boot of one machine, and one container.
    boot_and_namespace: Option<(String, PathBuf)>,
    process: i32,
    /// The start time in ticks since the boot. It is needed because process ids are reused.
    started: u64,
    slurm_array: Option<String>,
}

fn boot_and_namespace() -> Option<(String, PathBuf)> {
    procfs::sys::kernel::random::boot_id().ok().zip(fs::read_link("/proc/self/ns/pid").ok())
}

impl Owner {
    fn this_process(slurm_array: Option<String>) -> Result<Self> {
        let Stat { pid: process, starttime: started, .. } = Process::myself()?.stat()?;
        let (host, boot_and_namespace) = (host().unwrap_or_default(), boot_and_namespace());
        Ok(Self { host, boot_and_namespace, process, started, slurm_array })
    }

    /// False wherever this process cannot tell.
    fn has_ended(&self) -> bool {
        let is_here = self.host == host().unwrap_or_default()
            && self.boot_and_namespace.is_some()
            && self.boot_and_namespace == boot_and_namespace();
        is_here
            && match Process::new(self.process).and_then(|process| process.stat()) {
                Ok(stat) => stat.starttime != self.started || stat.state == 'Z',
                Err(error) => matches!(error, ProcError::NotFound(_)),
            }
    }
}

impl WorkFolder {
    /// `slurm_array` is the job array that this process is a task of.
    pub fn new(parent: &Path, slurm_array: Option<String>) -> Result<Self> {
        let owner = serde_json::to_vec(&Owner::this_process(slurm_array)?)?;
        let made = || {
            let folder = Self { root: private_folders().prefix("").tempdir_in(parent)?.keep() };
            fs::write(folder.root.join(OWNER), owner)?;
            fs::create_dir(folder.path()).map(|()| folder)
        };
        made().map_err(|error| cannot_write(parent, error))
    }

    pub fn path(&self) -> PathBuf {
        self.root.join(RUN)
    }

    /// Removes the folders in `parent` whose processes have ended, or were tasks of `ended_arrays`.
    pub fn remove_abandoned(parent: &Path, ended_arrays: &[String]) {
        for root in parent.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
            let is_abandoned = |owner: Owner| {
                owner.has_ended()
                    || owner.slurm_array.is_some_and(|array| ended_arrays.contains(&array))
            };
            if !root.is_symlink() && read_json(&root.join(OWNER)).is_ok_and(is_abandoned) {
                drop(Self { root });
            }
        }
    }
}

impl Drop for WorkFolder {
    /// A folder that cannot be removed now keeps its owner file, so that a later command tries again.
    fn drop(&mut self) {
        if RunFolder::unfinished(&self.path()).remove_files().is_ok() {
            drop(fs::remove_file(self.path().join(FILE_LIST)));
            drop(fs::remove_dir(self.path()));
        }
        if !self.path().exists() {
            drop(fs::remove_file(self.root.join(OWNER)));
            drop(fs::remove_dir(&self.root));
        }
    }
}
