//! The plans that a submission's jobs read. They hold the command with its secrets, so only the user
//! may read them, and they are removed when the jobs have ended.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::commands;
use crate::record::files::{cannot_write, read_json, write_json};
use crate::record::folder::Folder;
use crate::record::plan::Plan;
use crate::record::work_folder::WorkFolder;

pub const LOADER_PLAN: &str = "load.json";
/// By job id, the name of the job's plan.
const JOBS: &str = "arrays.json";
/// The name of the cluster that has the jobs.
const CLUSTER: &str = "cluster.json";

pub fn array_plan(number: usize) -> String {
    format!("array-{number}.json")
}

/// The folder of one submission.
pub struct PlanFiles {
    pub folder: PathBuf,
    pub jobs: HashMap<String, String>,
}

impl PlanFiles {
    pub fn create(folder: &Path) -> Result<Self> {
        let files = Self { folder: folder.to_owned(), jobs: HashMap::new() };
        write_json(&folder.join(JOBS), &files.jobs).map(|()| files)
    }

    pub fn open(folder: &Path) -> Result<Self> {
        Ok(Self { jobs: read_json(&folder.join(JOBS))?, folder: folder.to_owned() })
    }

    /// This user's submissions into `output` that still have plans.
    pub fn all(output: &Folder) -> Vec<Self> {
        let entries = output.of_slurm().read_dir().into_iter().flatten().flatten();
        let user = nix::unistd::getuid().as_raw();
        let ours = entries.filter(|entry| {
            entry.metadata().is_ok_and(|folder| folder.is_dir() && folder.uid() == user)
        });
        let opened = ours.filter_map(|entry| Self::open(&entry.path()).ok());
        opened.filter(|files| files.plans().next().is_some()).collect()
    }

    pub fn write_plan(&self, name: &str, plan: &Plan) -> Result<()> {
        let (path, text) = (self.folder.join(name), serde_json::to_vec(plan)?);
        let file = File::options().write(true).create_new(true).mode(0o600).open(&path);
        file.and_then(|mut file| file.write_all(&text)).map_err(|error| cannot_write(&path, error))
    }

    pub fn add_job(&mut self, job: &commands::Job, plan_name: &str) -> Result<()> {
        if self.jobs.is_empty() {
            let cluster = job.cluster.clone().or_else(commands::cluster_name);
            write_json(&self.folder.join(CLUSTER), &cluster)?;
        }
        self.jobs.insert(job.id.clone(), plan_name.to_owned());
        write_json(&self.folder.join(JOBS), &self.jobs)
    }

    /// A plan is written before its job is submitted, so `jobs` may not have it.
    fn plans(&self) -> impl Iterator<Item = PathBuf> {
        let of_arrays = (0..).map(|number| self.folder.join(array_plan(number)));
        let of_loader = Some(self.folder.join(LOADER_PLAN)).filter(|path| path.exists());
        of_arrays.take_while(|path| path.exists()).chain(of_loader)
    }

    /// Call this once all its jobs have ended. It also removes what killed tasks left. The logs stay.
    pub fn remove(&self, output: &Folder) {
        let plans: Vec<_> = self.plans().collect();
        plans.iter().rev().for_each(|path| drop(fs::remove_file(path)));
        let jobs: Vec<_> = self.jobs.keys().cloned().collect();
        WorkFolder::remove_abandoned(&output.of_unfinished(), &jobs);
    }
}

/// Removes the plans of submissions whose last job was cancelled, and so could not do that.
pub fn remove_ended(output: &Folder) -> Result<()> {
    if PlanFiles::all(output).is_empty() {
        return Ok(());
    }
    // A submission under way holds this lock.
    let _layout = output.lock_layout()?;
    // The plans stay unless Slurm confirms that the jobs have ended.
    let Ok(listed) = commands::listed_jobs() else { return Ok(()) };
    let this_cluster = commands::cluster_name();
    for files in PlanFiles::all(output) {
        let cluster: Option<String> = read_json(&files.folder.join(CLUSTER)).unwrap_or_default();
        let is_on_this_cluster = cluster.is_none() || cluster == this_cluster;
        if is_on_this_cluster && !files.jobs.keys().any(|job| listed.contains(job)) {
            files.remove(output);
        }
    }
    Ok(())
}
