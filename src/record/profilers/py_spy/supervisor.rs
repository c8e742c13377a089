//! The process that starts a run's watcher, and attaches a py-spy to each outermost Python process.
//!
//! py-spy is not asked to start the program. It would give up unless Python runs within a second, and
//! kill the program then, and also when the first Python process of a script ends.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use nix::sys::prctl;
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{self, ForkResult, Pid};
use procfs::process::Process;

use crate::record::file_names::py_spy_recording;
use crate::record::watcher::Tree;

/// Its first argument. It is not part of the public command line.
pub const ROLE: &str = "--internal-py-spy";
/// py-spy fails on an interpreter that is still starting, and on one that it does not know.
const MAX_ATTEMPTS: usize = 5;

/// Parents come first.
fn descendants() -> Vec<Pid> {
    Tree { profiler: None, is_outside_ranks: false }.members()
}

/// py-spy finds an interpreter by these names too. It maps that file itself, but not as code.
fn is_python(process: &Pid) -> bool {
    let maps = std::fs::read(format!("/proc/{process}/maps")).unwrap_or_default();
    regex::bytes::regex!(r"(?m-u)^\S+ ..x. .*/(lib)?python[^/\n]*$").is_match(&maps)
}

/// The search for Python is frequent at first, so that little of a short run is missed.
fn pause(start: Instant) {
    let bounds = [5, 100].map(Duration::from_millis);
    std::thread::sleep((start.elapsed() / 10).clamp(bounds[0], bounds[1]));
}

/// Starts the watcher. Returns `None` if that ends before the run has a Python process.
fn first_python(watcher_arguments: [&OsString; 2]) -> Result<Option<Pid>> {
    let watcher = Command::new("/proc/self/exe").arg0("hotspotdb").args(watcher_arguments).spawn();
    let (mut watcher, start) = (watcher.context("cannot start a process")?, Instant::now());
    while watcher.try_wait()?.is_none() {
        if let Some(python) = descendants().into_iter().find(is_python) {
            return Ok(Some(python));
        }
        pause(start);
    }
    Ok(None)
}

/// Attaches to further Python processes until the run and every py-spy have ended. `samplers` has the
/// running py-spy of each process that one follows.
fn follow(mut samplers: HashMap<Pid, Pid>, py_spy: impl Fn(Pid, usize) -> Command) -> Result<()> {
    let (mut attempts, mut recordings, start) = (HashMap::new(), 1, Instant::now());
    while let Ok(status) = waitpid(None, Some(WaitPidFlag::WNOHANG)) {
        if status != WaitStatus::StillAlive {
            samplers.retain(|_, sampler| Some(*sampler) != status.pid());
            continue;
        }
        for process in descendants() {
            let Ok(stat) = Process::new(process.as_raw()).and_then(|found| found.stat()) else {
                continue;
            };
            let known = samplers.get(&process).or(samplers.get(&Pid::from_raw(stat.ppid)));
            if let Some(&sampler) = known {
                samplers.insert(process, sampler);
            } else if is_python(&process)
                && let count @ ..MAX_ATTEMPTS = *attempts.entry(process).or_insert(0)
            {
                attempts.insert(process, count + 1);
                recordings += 1;
                let sampler = py_spy(process, recordings).spawn().context("cannot start py-spy")?;
                samplers.insert(process, Pid::from_raw(sampler.id() as i32));
            }
        }
        pause(start);
    }
    Ok(())
}

/// `arguments` are the folder for the recordings, the watcher's two arguments, and py-spy's command.
pub fn supervise(arguments: &[OsString]) -> Result<ExitCode> {
    let [work, role, task, program, flags @ ..] = arguments else { bail!("arguments are missing") };
    let py_spy = |python: Pid, number| {
        let mut command = Command::new(program);
        command.args(flags).args(["--pid", &python.to_string()]).env("RUST_BACKTRACE", "0");
        command.arg("--output").arg(Path::new(work).join(py_spy_recording(number)));
        command
    };
    prctl::set_child_subreaper(true)?;
    let (mut from_child, mut to_parent) = io::pipe()?;
    // Many systems let a process trace only its descendants, so the watcher's parent becomes the first
    // py-spy. When that ends, this process adopts the watcher.
    // SAFETY: with one thread, the copy may do whatever this process may.
    let ForkResult::Parent { child } = (unsafe { unistd::fork() })? else {
        let Some(python) = first_python([role, task])? else { return Ok(ExitCode::SUCCESS) };
        to_parent.write_all(&python.as_raw().to_ne_bytes())?;
        return Err(py_spy(python, 1).exec()).context("cannot start py-spy");
    };
    drop(to_parent);
    let mut python = [0; 4];
    let first =
        from_child.read_exact(&mut python).map(|()| Pid::from_raw(i32::from_ne_bytes(python)));
    follow(first.into_iter().map(|python| (python, child)).collect(), py_spy)?;
    Ok(ExitCode::SUCCESS)
}
