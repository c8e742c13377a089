//! The output folder, `CONFIG/INSTANCE/REPEAT`. A run is made elsewhere, and renamed into place.
//! The other files and folders there have hidden names, which `ingest` skips.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};
use xxhash_rust::xxh3::xxh3_64;

use super::file_names;
use super::files::{cannot_write, not_ours};
use super::run_folder::RunFolder;
use super::work_folder::WorkFolder;
use crate::campaign::run::RunKey;
use crate::command_line::os_text;
use crate::readers::recorded::is_folder_data;
use crate::readers::recorded::layout::SOURCES;
use crate::readers::recorded::layout::folder_name;
use crate::readers::recorded::ranks::folder_of_rank;
use crate::readers::recorded::run_file::{self, RunFile, Setup};
use crate::readers::{self, is_unfinished};

/// A shorter run is quicker to repeat after a power cut than to sync.
const SYNCED_FROM_SECONDS: f64 = 1.0;

#[derive(Clone, Serialize, Deserialize)]
pub struct Folder {
    #[serde(with = "os_text::path")]
    pub path: PathBuf,
}

/// One byte of the lock file. The kernel frees it when this is dropped or its process dies.
pub type Lock = File;

fn subfolders(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let visible = entries.filter(|entry| !is_unfinished(&entry.file_name().to_string_lossy()));
    visible.map(|entry| entry.path())
}

fn run_folders(config_folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    subfolders(config_folder).flat_map(|instance| subfolders(&instance))
}

impl Folder {
    fn of_config(&self, config: &str) -> PathBuf {
        self.path.join(folder_name(config))
    }

    pub fn of_run(&self, run: &RunKey) -> PathBuf {
        self.of_config(&run.config).join(folder_name(&run.instance)).join(&run.repeat)
    }

    pub fn of_slurm(&self) -> PathBuf {
        self.path.join(".slurm")
    }

    pub fn of_sources(&self) -> PathBuf {
        self.path.join(SOURCES)
    }

    pub fn of_replaced(&self) -> PathBuf {
        self.path.join(".replaced")
    }

    pub fn of_unfinished(&self) -> PathBuf {
        self.path.join(".unfinished")
    }

    pub fn of_replacement(&self, config: &str) -> PathBuf {
        self.path.join(".replacing").join(folder_name(config) + ".json")
    }

    /// Leaves out copies that the user has made under other names.
    pub fn runs_of(&self, config: &str) -> impl Iterator<Item = RunFile> {
        run_folders(&self.of_config(config)).filter_map(|path| {
            RunFile::read(&path).ok().filter(|file| self.of_run(&file.key()) == path)
        })
    }

    /// The setup of a config's runs, from one whose hash covers the whole build if there is one.
    pub fn setup_of(&self, config: &str) -> Option<Setup> {
        self.runs_of(config).map(|file| file.setup).find_or_first(|setup| !setup.is_partial())
    }

    /// Refuses to replace the runs in a folder that has other files and no run.
    pub fn check_replaceable(&self, config: &str) -> Result<()> {
        let path = self.of_config(config);
        if run_folders(&path).any(|run| RunFolder::find(&run).is_some()) {
            return Ok(());
        }
        let mut entries = WalkDir::new(&path).into_iter().flatten().map(DirEntry::into_path);
        let Some(file) = entries.find(|entry| !entry.is_dir()) else { return Ok(()) };
        Err(not_ours(&path, &format!("it holds {}, and no run to replace", file.display())))
    }

    /// Refuses a new execution of `run` if it would overwrite someone else's file, or load with it.
    pub fn check_vacancy(&self, run: &RunKey, setup: &Setup, keeps_raw: bool) -> Result<()> {
        let path = self.of_run(run);
        let is_needed = |name: &str| {
            file_names::is_of_run(setup.profiler_name(), name)
                && (keeps_raw || !file_names::RAW.contains(&name))
        };
        let Some(earlier) = RunFolder::find_replaceable(&path, is_needed)? else { return Ok(()) };
        let is_loaded_with_run = |name: &String| {
            let file = path.join(name);
            !name.contains('/')
                && !is_unfinished(name)
                && !is_folder_data(name)
                && file.is_file()
                && readers::reader_of(&file).is_some()
        };
        let cause = "it is a report of the earlier execution, and would count as one of the new";
        let report = earlier.foreign_entries().into_iter().find(is_loaded_with_run);
        report.map_or(Ok(()), |name| Err(not_ours(&path.join(name), cause)))
    }

    pub fn one_run_per_config(&self) -> impl Iterator<Item = RunFile> {
        let first_run =
            |config: PathBuf| run_folders(&config).find_map(|run| RunFile::read(&run).ok());
        subfolders(&self.path).filter_map(first_run)
    }

    pub fn one_run_per_config_and_instance(&self) -> impl Iterator<Item = RunFile> {
        let instances = subfolders(&self.path).flat_map(|config| subfolders(&config));
        instances
            .filter_map(|instance| subfolders(&instance).find_map(|run| RunFile::read(&run).ok()))
    }

    /// Makes the folder, and removes what killed commands left in it.
    pub fn prepare(&self) -> Result<()> {
        let unfinished = self.of_unfinished();
        fs::create_dir_all(&unfinished).map_err(|error| cannot_write(&self.path, error))?;
        WorkFolder::remove_abandoned(&unfinished, &[]);
        Ok(())
    }

    /// Moves the runs out of folders whose names hold a secret, as those of earlier releases may.
    pub fn mask_config_folders(&self) -> Result<()> {
        for config_folder in subfolders(&self.path) {
            let first = run_folders(&config_folder).find_map(|path| RunFile::read(&path).ok());
            let unmasked = first.and_then(|file| file.unmasked_config);
            if unmasked.is_none_or(|config| self.of_config(&config) != config_folder) {
                continue;
            }
            let _layout = self.lock_layout()?;
            for path in run_folders(&config_folder).collect_vec() {
                let target = RunFile::read(&path).ok().map(|file| self.of_run(&file.key()));
                let vacant = target.filter(|target| !target.exists());
                if let Some((run, target)) = RunFolder::find(&path).zip(vacant) {
                    run.move_to(&target)?;
                    remove_empty_parent(&path);
                }
            }
            drop(fs::remove_dir(config_folder));
        }
        Ok(())
    }

    fn lock_byte(&self, byte: i64, waits: bool) -> Result<(Lock, nix::Result<()>)> {
        let path = self.path.join(".lock");
        let file = File::options().create(true).append(true).open(&path);
        let file = file.map_err(|error| cannot_write(&path, error))?;
        let (l_type, l_whence) = (libc::F_WRLCK as _, libc::SEEK_SET as _);
        let range = libc::flock { l_type, l_whence, l_start: byte as _, l_len: 1, l_pid: 0 };
        let request =
            if waits { FcntlArg::F_OFD_SETLKW(&range) } else { FcntlArg::F_OFD_SETLK(&range) };
        let outcome = fcntl(&file, request).map(drop);
        Ok((file, outcome))
    }

    /// `None` if another process has locked the run. On a file system without locks both processes
    /// may make the run, and the later result replaces the earlier one.
    pub fn try_lock(&self, run: &RunKey) -> Result<Option<Lock>> {
        let name = [&*run.config, &run.instance, &run.repeat].join("\0");
        let (lock, outcome) = self.lock_byte((xxh3_64(name.as_bytes()) >> 2) as i64 + 1, false)?;
        Ok((!matches!(outcome, Err(Errno::EAGAIN | Errno::EACCES))).then_some(lock))
    }

    /// Held while a config's setup is compared and a run is put in place.
    pub fn lock_layout(&self) -> Result<Lock> {
        Ok(self.lock_byte(0, true)?.0)
    }

    /// Moves a config's runs to `.replaced`, where they stay until the config is replaced again.
    pub fn retire(&self, config: &str, setup: &Setup) -> Result<()> {
        let retired = Self { path: self.of_replaced() };
        // Retired runs with this setup are from an earlier attempt, which was interrupted.
        for file in
            retired.runs_of(config).filter(|file| !file.setup.agrees_with(setup)).collect_vec()
        {
            let path = retired.of_run(&file.key());
            RunFolder::find(&path).map_or(Ok(()), RunFolder::remove)?;
            remove_empty_parent(&path);
        }
        for run in self.runs_of(config).map(|file| file.key()).collect_vec() {
            let (path, target) = (self.of_run(&run), retired.of_run(&run));
            RunFolder::find(&path).map_or(Ok(()), |folder| folder.move_to(&target))?;
            remove_empty_parent(&path);
        }
        Ok(())
    }

    pub fn sync(work: &Path, file: &RunFile) -> Result<()> {
        if file.usage.is_some_and(|usage| usage.elapsed_time < SYNCED_FROM_SECONDS) {
            return Ok(());
        }
        let names = file.reports.iter().map(String::as_str).chain([run_file::NAME]);
        let of_ranks = file.ranks.iter().flat_map(|rank| {
            rank.reports.iter().map(|name| folder_of_rank(work, rank.number).join(name))
        });
        names.map(|name| work.join(name)).chain(of_ranks).try_for_each(|path| {
            let synced = File::open(&path).and_then(|opened| opened.sync_all());
            synced.map_err(|error| cannot_write(&path, error))
        })
    }
}

fn remove_empty_parent(run_folder: &Path) {
    run_folder.parent().inspect(|instance| drop(fs::remove_dir(instance)));
}
