//! Starts the program in two steps, so that a profiler can attach and the clock can start between.

use std::ffi::CString;
use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use nix::errno::Errno;
use nix::sys::prctl;
use nix::sys::signal::{SigSet, Signal};
use nix::unistd::{self, ForkResult, Pid};
use procfs::process::Process;

use super::task::Task;

/// A process that waits to become the program.
pub struct Waiting {
    pub pid: Pid,
    go: PipeWriter,
    /// Closes when the program starts.
    failure: PipeReader,
}

pub fn create(path: &Path) -> Result<File> {
    File::create(path).with_context(|| format!("cannot write {}", path.display()))
}

/// Makes a new process die with the watcher, and gives every signal its default action. An ignored
/// or blocked signal would be inherited, so a run would depend on how `record` was started.
pub fn prepare() -> nix::Result<()> {
    prctl::set_pdeathsig(Signal::SIGKILL)?;
    for signal in 1..=libc::SIGRTMAX() {
        // SAFETY: no handler is installed. It fails only for signals that a program cannot set.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    SigSet::empty().thread_set_mask()
}

impl Waiting {
    /// The watcher must have only one thread so far.
    pub fn fork(task: &Task) -> Result<Self> {
        let program = CString::new(task.program.as_os_str().as_bytes())?;
        let words = task.words.iter().map(|word| CString::new(word.as_bytes()));
        let words: Vec<CString> = words.collect::<Result<_, _>>()?;
        let (stdin, stderr) = (File::open("/dev/null")?, create(&task.stderr)?);
        let stdout = task.stdout.as_deref().map(create).transpose()?;
        let ((mut wait, go), (failure, mut report)) = (io::pipe()?, io::pipe()?);
        // SAFETY: with one thread, the copy may do whatever this process may.
        match unsafe { unistd::fork() }? {
            ForkResult::Parent { child } => Ok(Self { pid: child, go, failure }),
            ForkResult::Child => {
                drop(go);
                let mut start = || {
                    prepare()?;
                    unistd::dup2_stdin(&stdin)?;
                    stdout.as_ref().map(unistd::dup2_stdout).transpose()?;
                    unistd::dup2_stderr(&stderr)?;
                    for (standard, &stream) in (0..).zip(task.streams.iter().flatten()) {
                        // SAFETY: the caller left this descriptor open for the program alone.
                        Errno::result(unsafe { libc::dup2(stream, standard) })?;
                        unistd::close(stream)?;
                    }
                    wait.read_exact(&mut [0]).map_err(|_| Errno::ECANCELED)?;
                    // Unlike `execvp`, this never falls back on a shell.
                    unistd::execv(&program, &words)
                };
                let Err(errno) = start();
                drop(report.write_all(&(errno as i32).to_ne_bytes()));
                // SAFETY: it ends the copy without running the watcher's destructors.
                unsafe { libc::_exit(127) }
            }
        }
    }

    /// Returns when the process is ready to start. Its wait for a core until then is no part of the run.
    pub fn wait_until_ready(&self) {
        const PAUSE: Duration = Duration::from_micros(50);
        const MAX_PAUSES: usize = 10_000;
        let stat = || Process::new(self.pid.as_raw())?.stat();
        for _ in (0..MAX_PAUSES).take_while(|_| stat().is_ok_and(|stat| stat.state == 'R')) {
            std::thread::sleep(PAUSE);
        }
    }

    /// Returns the `errno` if the program cannot start.
    pub fn start(mut self) -> Option<i32> {
        drop(self.go.write_all(b"x"));
        let mut errno = [0; 4];
        self.failure.read_exact(&mut errno).ok().map(|()| i32::from_ne_bytes(errno))
    }
}
