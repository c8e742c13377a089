//! The process that starts a run's watcher, and attaches py-spy whenever the run has a Python process.
//!
//! py-spy is not asked to start the program. It would give up unless Python runs within a second, and
//! kill the program then, and also when the first Python process of a script ends.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use nix::sys::prctl;
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{self, ForkResult, Pid};

use crate::record::file_names::py_spy_recording;
use crate::record::watcher::Tree;

/// Its first argument. It is not part of the public command line.
pub const ROLE: &str = "--internal-py-spy";
/// The pause between searches for Python is a tenth of the search so far, within these bounds.
const PAUSES: [Duration; 2] = [Duration::from_millis(5), Duration::from_millis(200)];
/// After this many attempts in a row without a recording, py-spy cannot read this Python.
const MAX_FAILURES: usize = 3;

/// py-spy finds an interpreter by these names too.
fn is_python(process: &Pid) -> bool {
    let maps = std::fs::read(format!("/proc/{process}/maps")).unwrap_or_default();
    regex::bytes::regex!(r"(?m-u)/(lib)?python[^/\n]*$").is_match(&maps)
}

/// Returns false if the `watcher`, a child of this process, ends first.
fn wait_for_python(watcher: Pid) -> bool {
    let start = Instant::now();
    while waitpid(watcher, Some(WaitPidFlag::WNOHANG)) == Ok(WaitStatus::StillAlive) {
        if (Tree { profiler: None }).members().iter().any(is_python) {
            return true;
        }
        std::thread::sleep((start.elapsed() / 10).clamp(PAUSES[0], PAUSES[1]));
    }
    false
}

/// `arguments` are the folder for the recordings, the watcher's two arguments, and py-spy's command.
pub fn supervise(arguments: &[OsString]) -> Result<ExitCode> {
    let [work, role, task, program, flags @ ..] = arguments else { bail!("arguments are missing") };
    let recording = |number| Path::new(work).join(py_spy_recording(number));
    let py_spy = |watcher: Pid, number| {
        let mut command = Command::new(program);
        command
            .args(flags)
            .args(["--pid", &watcher.to_string(), "--output"])
            .arg(recording(number));
        command.env("RUST_BACKTRACE", "0");
        command
    };
    prctl::set_child_subreaper(true)?;
    // Many systems let a process trace only its descendants. So the watcher's parent becomes the first py-spy.
    // SAFETY: with one thread, the copy may do whatever this process may.
    let ForkResult::Parent { child } = (unsafe { unistd::fork() })? else {
        let watcher = Command::new("/proc/self/exe").arg0("hotspotdb").args([role, task]).spawn();
        let watcher = Pid::from_raw(watcher.context("cannot start a process")?.id() as i32);
        if wait_for_python(watcher) {
            return Err(py_spy(watcher, 1).exec()).context("cannot start py-spy");
        }
        return Ok(ExitCode::SUCCESS);
    };
    waitpid(child, None)?;
    // If the run goes on, its watcher is now the only child of this process.
    let Some(&watcher) = (Tree { profiler: None }).members().first() else {
        return Ok(ExitCode::SUCCESS);
    };
    let (mut number, mut failures) = (1, 0);
    loop {
        failures = if recording(number).exists() { 0 } else { failures + 1 };
        number += usize::from(failures == 0);
        if failures >= MAX_FAILURES || !wait_for_python(watcher) {
            break;
        }
        py_spy(watcher, number).status().context("cannot start py-spy")?;
    }
    while waitpid(None, None).is_ok() {}
    Ok(ExitCode::SUCCESS)
}
