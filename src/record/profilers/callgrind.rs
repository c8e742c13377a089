//! Records with Valgrind's callgrind, whose counts do not depend on the machine's load.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Result, bail};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::collector::{Collector, Reports};
use super::reporter::cause_in;
use crate::profile::report::Report;
use crate::readers::callgrind::Dumps;
use crate::readers::recorded::{CALLGRIND_DUMP, CALLGRIND_LOG, output};
use crate::record::stop::Stop;
use crate::record::watcher::{End, Outcome, Task};

const CACHE_EVENTS: [&str; 8] = ["Dr", "Dw", "I1mr", "D1mr", "D1mw", "ILmr", "DLmr", "DLmw"];
/// A child starts with a copy of its parent's counts, and `exec` drops them. A dump saves them and
/// sets them to 0.
const DUMP_BEFORE: [&str; 8] =
    ["fork", "vfork", "posix_spawn", "posix_spawnp", "system", "popen", "execve", "execveat"];
/// Valgrind takes many times as long to start after an `exec`.
const RENAMING_INTERVAL: Duration = Duration::from_millis(10);
const BRANCH_EVENTS: [&str; 4] = ["Bc", "Bcm", "Bi", "Bim"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Options {
    /// Valgrind's flags for the simulations that give the events.
    simulations: Vec<String>,
}

impl Options {
    pub fn of(events: Option<&str>) -> Result<Self, String> {
        let simulation = |event: &str| {
            let among = |known: &[&str]| known.iter().any(|name| name.eq_ignore_ascii_case(event));
            match () {
                () if among(&["Ir", "instructions"]) => Ok(None),
                () if among(&CACHE_EVENTS) => Ok(Some("--cache-sim=yes".to_owned())),
                () if among(&BRANCH_EVENTS) => Ok(Some("--branch-sim=yes".to_owned())),
                () => Err(format!(
                    "callgrind has no event `{event}`, but Ir, {}",
                    CACHE_EVENTS.iter().chain(&BRANCH_EVENTS).join(", ")
                )),
            }
        };
        let simulations: Vec<_> =
            events.into_iter().flat_map(|list| list.split(',')).map(simulation).try_collect()?;
        Ok(Self { simulations: simulations.into_iter().flatten().sorted().dedup().collect() })
    }

    pub fn flags(&self) -> Vec<String> {
        self.simulations.clone()
    }
}

pub struct Callgrind {
    program: PathBuf,
    options: Options,
}

impl Callgrind {
    pub fn prepare(options: &Options) -> Result<Self> {
        let Ok(program) = which::which("valgrind") else {
            bail!(
                "valgrind is not on the PATH\n  fix: `apt install valgrind`, `dnf install valgrind` or `module load valgrind`\n  otherwise: `--profiler perf` uses perf, and `--profiler none` measures times and memory alone"
            );
        };
        Ok(Self { program, options: options.clone() })
    }
}

/// The sorted names of the files in `work` that start with `prefix`. Empty files are deleted.
fn non_empty_files(work: &Path, prefix: &str) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in work.read_dir()? {
        let (path, name) =
            entry.map(|entry| (entry.path(), entry.file_name().to_string_lossy().into_owned()))?;
        if name.starts_with(prefix) {
            if path.metadata()?.len() > 0 { names.push(name) } else { std::fs::remove_file(path)? }
        }
    }
    Ok(names.into_iter().sorted().collect())
}

/// After an `exec`, callgrind numbers the process's dumps from 1 again, and would overwrite `PID.1`.
fn rename_dumps(work: &Path, renamed: &mut usize) {
    for entry in work.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.strip_prefix(CALLGRIND_DUMP).is_some_and(|ids| ids.matches('.').count() == 1) {
            *renamed += 1;
            // A dump that keeps its name is read all the same.
            drop(std::fs::rename(entry.path(), work.join(format!("{name}.{renamed}"))));
        }
    }
}

fn cause_in_logs(work: &Path) -> Result<String> {
    let logs = non_empty_files(work, CALLGRIND_LOG)?;
    Ok(cause_in(&logs.iter().map(|name| output::ending(&work.join(name))).join("\n")))
}

impl Collector for Callgrind {
    fn measure(&self, task: Task, work: &Path, stop: &Stop) -> Result<Outcome> {
        let folder = work.display().to_string().replace('%', "%%");
        let fixed =
            ["valgrind", "--tool=callgrind", "--quiet", "--vgdb=no", "--trace-children=yes"];
        let mut flags = fixed.map(String::from).to_vec();
        flags.push(format!("--callgrind-out-file={folder}/{CALLGRIND_DUMP}%p"));
        flags.push(format!("--log-file={folder}/{CALLGRIND_LOG}%p"));
        for function in DUMP_BEFORE {
            flags.extend(["", "@*"].map(|version| format!("--dump-before={function}{version}")));
        }
        flags.extend(self.options.flags());
        flags.push("--".to_owned());
        let stderr = task.stderr.clone();
        let words = flags.into_iter().map(OsString::from).chain(task.words.clone()).collect();
        let task = Task { program: self.program.clone(), words, ..task };
        let outcome = std::thread::scope(|scope| {
            let (_running, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                let mut renamed = 0;
                while ended.recv_timeout(RENAMING_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    rename_dumps(work, &mut renamed);
                }
            });
            task.run(stop)
        })?;
        // However a program exits, callgrind writes a dump.
        if matches!(outcome.end, End::Exited(_))
            && non_empty_files(work, CALLGRIND_DUMP)?.is_empty()
        {
            let (errors, logged) = (output::ending(&stderr), cause_in_logs(work)?);
            let cause = if errors.starts_with("valgrind:") { cause_in(&errors) } else { logged };
            bail!(
                "callgrind gave no profile\n  cause: {cause}\n  fix: check that the disk has room, and that `valgrind --tool=callgrind PROGRAM` works"
            );
        }
        Ok(outcome)
    }

    fn report(&self, work: &Path, outcome: &Outcome, _: &Stop) -> Result<Option<Reports>> {
        let (mut reports, logged) = (Reports::default(), cause_in_logs(work)?);
        let is_whole = |name: &String| {
            let (dump, mut report) = (std::fs::File::open(work.join(name)), Report::default());
            dump.is_ok_and(|file| Dumps::default().add(file, &mut report).is_ok())
                && report.warnings.is_empty()
        };
        let (whole, cut): (Vec<_>, Vec<_>) =
            non_empty_files(work, CALLGRIND_DUMP)?.into_iter().partition(is_whole);
        if !cut.is_empty() || whole.is_empty() {
            reports.warn(
                "the profile lacks a process",
                "it was killed before callgrind could write its counts",
                "raise the limits, and add --retry",
            );
        }
        if outcome.end == End::Signalled(nix::libc::SIGILL) {
            reports.warn(
                "Valgrind may not know an instruction of this program",
                &logged,
                "build it without AVX-512, as with -march=x86-64-v3",
            );
        }
        Ok(Some(Reports { names: whole, ..reports }))
    }

    fn keeps_times(&self) -> bool {
        false
    }
}
