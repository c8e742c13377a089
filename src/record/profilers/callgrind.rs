//! Records with Valgrind's callgrind, whose counts do not depend on the machine's load.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Result, bail};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::collector::Collector;
use super::reporter::{Reporter, cause_in};
use crate::command_line::os_text::{pack, unpack};
use crate::profile::report::Report;
use crate::readers::callgrind::Dumps;
use crate::readers::recorded::{CALLGRIND_DUMP, CALLGRIND_LOG, Legible, output};
use crate::record::files::names_in;
use crate::record::measurement::Measurement;
use crate::record::stop::Stop;
use crate::record::watcher::{End, Outcome, Task};

const CACHE_EVENTS: [&str; 8] = ["Dr", "Dw", "I1mr", "D1mr", "D1mw", "ILmr", "DLmr", "DLmw"];
/// A child starts with a copy of its parent's counts, and `exec` drops them. A dump saves them and
/// sets them to 0. This misses a program that bypasses the C library, as Go programs do.
const DUMP_BEFORE: [&str; 8] =
    ["fork", "vfork", "posix_spawn", "posix_spawnp", "system", "popen", "execve", "execveat"];
/// Valgrind takes many times as long to start after an `exec`.
const RENAMING_INTERVAL: Duration = Duration::from_millis(10);
const BRANCH_EVENTS: [&str; 4] = ["Bc", "Bcm", "Bi", "Bim"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Options {
    /// Valgrind's flags for the simulations that give the events.
    pub simulations: BTreeSet<String>,
}

impl Options {
    pub fn of(events: Option<&str>) -> Result<Self, String> {
        let mut simulations = BTreeSet::new();
        for event in events.into_iter().flat_map(|list| list.split(',')) {
            let among = |known: &[&str]| known.iter().any(|name| name.eq_ignore_ascii_case(event));
            if among(&CACHE_EVENTS) {
                simulations.insert("--cache-sim=yes".to_owned());
            } else if among(&BRANCH_EVENTS) {
                simulations.insert("--branch-sim=yes".to_owned());
            } else if !among(&["Ir", "instructions"]) {
                let known = CACHE_EVENTS.iter().chain(&BRANCH_EVENTS).join(", ");
                return Err(format!("callgrind has no event `{event}`, but Ir, {known}"));
            }
        }
        Ok(Self { simulations })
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
    for name in names_in(work)?.into_iter().filter(|name| name.starts_with(prefix)).sorted() {
        let path = work.join(&name);
        if path.metadata()?.len() > 0 { names.push(name) } else { fs::remove_file(path)? }
    }
    Ok(names)
}

/// After an `exec`, callgrind numbers the process's dumps from 1 again, and would overwrite `PID.1`.
fn rename_dumps(work: &Path, renamed: &mut usize) {
    for name in names_in(work).unwrap_or_default() {
        if name.strip_prefix(CALLGRIND_DUMP).is_some_and(|ids| ids.matches('.').count() == 1) {
            *renamed += 1;
            // A dump that keeps its name is read all the same.
            drop(fs::rename(work.join(&name), work.join(format!("{name}.{renamed}"))));
        }
    }
}

fn cause_in_logs(work: &Path) -> Result<String> {
    let logs = non_empty_files(work, CALLGRIND_LOG)?;
    Ok(cause_in(&logs.iter().map(|name| output::ending(&work.join(name))).join("\n")))
}

impl Collector for Callgrind {
    fn measure(&self, task: Task, work: &Path, stop: &Stop) -> Result<Measurement> {
        let folder = pack(work).replace('%', "%%");
        let fixed =
            ["valgrind", "--tool=callgrind", "--quiet", "--vgdb=no", "--trace-children=yes"];
        let mut flags = fixed.map(String::from).to_vec();
        // A user's `.valgrindrc` or `VALGRIND_OPTS` could switch the counting off.
        flags.push("--command-line-only=yes".to_owned());
        flags.push(format!("--callgrind-out-file={folder}/{CALLGRIND_DUMP}%p"));
        flags.push(format!("--log-file={folder}/{CALLGRIND_LOG}%p"));
        for function in DUMP_BEFORE {
            flags.extend(["", "@*"].map(|version| format!("--dump-before={function}{version}")));
        }
        flags.extend(self.options.simulations.clone());
        flags.push("--".to_owned());
        let stderr = task.stderr.clone();
        let words = flags.iter().map(|flag| unpack(flag)).chain(task.words.clone()).collect();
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
        let has_exited = matches!(outcome.end, End::Exited(_));
        if has_exited && non_empty_files(work, CALLGRIND_DUMP)?.is_empty() {
            let (errors, logged) = (output::ending(&stderr), cause_in_logs(work)?);
            let cause = if errors.starts_with("valgrind:") { cause_in(&errors) } else { logged };
            bail!(
                "callgrind gave no profile\n  cause: {cause}\n  fix: check that the disk has room, and that `valgrind --tool=callgrind PROGRAM` works"
            );
        }
        Ok(outcome.into())
    }

    fn report(&self, reporter: &mut Reporter<'_>, outcome: &Outcome) -> Result<()> {
        // Every process gets a log when it starts, and its last dump only when it ends.
        let names = names_in(reporter.work)?;
        let processes = names.iter().filter_map(|name| name.strip_prefix(CALLGRIND_LOG));
        let last_dumps = processes.map(|id| format!("{CALLGRIND_DUMP}{id}")).collect_vec();
        let (work, logged) = (reporter.work, cause_in_logs(reporter.work)?);
        let is_whole = |name: &String| {
            let (dump, mut report) = (File::open(work.join(name)), Report::default());
            dump.is_ok_and(|file| Dumps::default().add(Legible::new(file), &mut report).is_ok())
                && report.warnings.is_empty()
        };
        let dumps = non_empty_files(work, CALLGRIND_DUMP)?;
        reporter.reports = dumps.iter().filter(|name| is_whole(name)).cloned().collect();
        let lacks_last_dump = last_dumps.iter().any(|name| !dumps.contains(name));
        if dumps.is_empty() || lacks_last_dump || reporter.reports.len() < dumps.len() {
            let cause = "it was killed before callgrind could write its counts";
            let fix = "raise the limits, and add --retry";
            reporter.warn("the profile lacks a process", cause, fix);
        }
        if outcome.end == End::Signalled(nix::libc::SIGILL) {
            let fix = "build it without AVX-512, as with -march=x86-64-v3";
            reporter.warn("Valgrind may not know an instruction of this program", &logged, fix);
        }
        Ok(())
    }
}
