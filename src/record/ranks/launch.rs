//! Runs the launcher, without a profiler, and gathers what its ranks leave.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::messages::{ORDERS, Orders};
use super::{gathering, identity};
use crate::record::file_names::BOARD;
use crate::record::files::{cannot_write, write_json};
use crate::record::launchers::is_launcher;
use crate::record::machine;
use crate::record::measurement::Measurement;
use crate::record::profilers::{Collector, Profiler};
use crate::record::settings::Settings;
use crate::record::stop::Stop;
use crate::record::watcher::{Board, Duty, Task, WRAPPER};

/// The profiler is prepared on each rank's node, since this one may be a login node.
pub struct Launch {
    profiler: Profiler,
    settings: Settings,
    runs_at_once: usize,
    this_program: PathBuf,
}

/// What `{profile}` stands for in the run that is made in `work`.
pub fn wrapper_in(work: &Path) -> Result<PathBuf> {
    Ok(std::path::absolute(work)?.join(BOARD).join(WRAPPER))
}

impl Launch {
    pub fn new(profiler: &Profiler, settings: &Settings, runs_at_once: usize) -> Result<Self> {
        let this_program = std::env::current_exe().context("cannot find this program's file")?;
        Ok(Self {
            profiler: profiler.clone(),
            settings: settings.clone(),
            runs_at_once,
            this_program,
        })
    }

    /// Makes the board of a run in `work`, with the wrapper and its orders.
    fn set_up(&self, task: &Task, work: &Path) -> Result<Board> {
        let path = std::path::absolute(work)?.join(BOARD);
        let board = Board::create(path.clone()).map_err(|error| cannot_write(&path, error))?;
        let confinement = machine::host().zip(task.stays_on_cores.then(machine::allowed_cpus));
        let orders = Orders {
            profiler: self.profiler.clone(),
            limits: task.limits,
            ok_exit: self.settings.ok_exit.clone(),
            recorder: (machine::host(), std::process::id() as i32),
            sources: std::path::absolute(self.settings.folder.of_sources())?,
            runs_at_once: self.runs_at_once,
            inherited: identity::of_this_process(),
            confinement,
        };
        write_json(&path.join(ORDERS), &orders)?;
        let wrapper = path.join(WRAPPER);
        std::os::unix::fs::symlink(&self.this_program, &wrapper)
            .map_err(|error| cannot_write(&wrapper, error))?;
        Ok(board)
    }
}

impl Collector for Launch {
    fn measure(&self, task: Task, work: &Path, stop: &Stop) -> Result<Measurement> {
        let board = self.set_up(&task, work)?;
        let is_script =
            !task.program.starts_with(&board.path) && !is_launcher(&task.program.to_string_lossy());
        let duty = Some(Duty::Launcher { board: board.clone(), is_script });
        let launcher = Task { duty, ..task }.run(stop)?;
        let measurement = gathering::gather(&board, launcher, is_script, &self.settings);
        // A wrapper that is still alive takes this for the order to stop.
        drop(fs::remove_dir_all(&board.path));
        measurement
    }
}
