//! The caller's side of a watcher: the task that it sends, and the outcome that it gets back.

use std::ffi::OsString;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};

use anyhow::{Context, Result, bail};
use itertools::chain;
use nix::libc;
use serde::{Deserialize, Serialize};

use super::board::{Board, Notice};
use super::held::Held;
use super::tree;
use crate::command_line::os_text;
use crate::readers::recorded::run_file::Usage;
use crate::record::stop::Stop;
use crate::record::{job_time, open_files};

/// The first argument of a watcher. It is not part of the public command line.
pub const ROLE: &str = "--internal-watcher";
/// In an attached profiler's arguments, the program's process id.
pub const PID: &str = "{pid}";
/// For a profiler's programs. The user's settings could reverse stacks, or fetch symbols for minutes.
pub const PROFILER_ENVIRONMENT: [(&str, &str); 3] =
    [("LC_ALL", "C"), ("PERF_CONFIG", "/dev/null"), ("DEBUGINFOD_URLS", "")];

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Task {
    #[serde(with = "os_text::path")]
    pub program: PathBuf,
    /// The program's name and arguments. They follow the other fields, which are one JSON argument.
    #[serde(skip)]
    pub words: Vec<OsString>,
    /// Set in the watcher, and so in all that it starts.
    #[serde(skip)]
    pub environment: Vec<(&'static str, &'static str)>,
    /// With `None`, the program inherits the watcher's standard output.
    #[serde(with = "os_text::optional_path")]
    pub stdout: Option<PathBuf>,
    #[serde(with = "os_text::path")]
    pub stderr: PathBuf,
    /// Open descriptors that become the program's standard streams, in place of those files.
    pub streams: Option<[i32; 3]>,
    pub limits: Limits,
    pub duty: Option<Duty>,
    /// Whether the run has only some of the machine's cores, and whether other jobs have the rest.
    pub has_part_of_cores: bool,
    pub stays_on_cores: bool,
    pub is_timed: bool,
    pub attached: Option<Attached>,
    /// Whether the program waits for the caller, as `held` says.
    pub is_held: bool,
    /// The soft and the hard limit that the program gets.
    pub open_files: Option<(u64, u64)>,
    /// Where a watcher that a profiler starts leaves its outcome.
    #[serde(with = "os_text::optional_path")]
    pub outcome_file: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Limits {
    pub seconds: Option<f64>,
    pub bytes: Option<u64>,
}

/// What a watcher is, in a run with `{profile}`.
#[derive(Clone, Serialize, Deserialize)]
pub enum Duty {
    /// Its limits are those of the whole run. A script may do work of its own around the launch.
    Launcher {
        board: Board,
        is_script: bool,
    },
    Rank(Board, u32),
}

/// A profiler that attaches to a process. It echoes its input once it samples, and ends when
/// its input closes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Attached {
    /// Packed, as `os_text` says.
    pub words: Vec<String>,
    #[serde(with = "os_text::path")]
    pub log: PathBuf,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum End {
    Exited(i32),
    Signalled(i32),
    Timeout,
    Memout,
    /// Stopped from outside, so the run says nothing about the program.
    Stopped,
    /// With the `errno` of `execv`.
    CannotStart(i32),
    ProfilerFailed,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Outcome {
    pub end: End,
    pub usage: Usage,
    /// How many processes were still running after the program had ended.
    pub leftovers: usize,
    /// How many threads were ready to run, if that was often more than the cores.
    pub crowding: Option<usize>,
    /// Whether the kernel killed it for lack of memory.
    pub was_killed_by_kernel: bool,
    /// Whether the run was stopped because it had been suspended.
    pub was_suspended: bool,
    /// A launcher in the run whose ranks are not its children.
    pub remote_launcher: Option<String>,
    /// The seconds for which such a launcher ran before its first rank, as while it waits for nodes.
    pub wait_for_ranks: f64,
    /// The peak memory of the largest single process, as the kernel counted it.
    pub largest_process: u64,
    /// For a script that starts ranks, the most memory that its other steps used while those ran.
    pub memory_beside_ranks: u64,
}

/// Waits for a child, and returns how it ended and what it used.
pub fn reap(child: i32) -> io::Result<(ExitStatus, libc::rusage)> {
    loop {
        let mut status = 0;
        // SAFETY: `rusage` is plain numbers, and both pointers are to locals.
        let (result, used) = unsafe {
            let mut used: libc::rusage = std::mem::zeroed();
            (libc::wait4(child, &mut status, 0, &mut used), used)
        };
        match io::Error::last_os_error() {
            _ if result == child => return Ok((ExitStatus::from_raw(status), used)),
            error if error.kind() != io::ErrorKind::Interrupted => return Err(error),
            _ => {}
        }
    }
}

impl Task {
    pub fn of(command: &Command, stdout: Option<PathBuf>, stderr: PathBuf) -> Self {
        let program = command.get_program();
        let words = chain([program], command.get_args()).map(OsString::from).collect();
        Self { program: program.into(), words, stdout, stderr, ..Self::default() }
    }

    /// The board, if this task is a launcher.
    pub(super) fn board_of_launcher(&self) -> Option<&Board> {
        match &self.duty {
            Some(Duty::Launcher { board, .. }) => Some(board),
            _ => None,
        }
    }

    /// Tells the ranks, if the run has any.
    pub(super) fn post(&self, notice: Notice) {
        if let Some(Duty::Rank(board, _) | Duty::Launcher { board, .. }) = &self.duty {
            board.post(notice);
        }
    }

    /// The arguments of the watcher.
    fn arguments(&self) -> Result<Vec<OsString>> {
        let task = Self { open_files: open_files::original_limits(), ..self.clone() };
        let start = [ROLE.into(), serde_json::to_string(&task)?.into()];
        Ok(start.into_iter().chain(self.words.iter().cloned()).collect())
    }

    /// Arguments that pass the task through `file`, for a profiler that would store its command line.
    pub fn arguments_through(&self, file: &Path) -> Result<[OsString; 2]> {
        let arguments = serde_json::to_vec(&self.arguments()?[1..])?;
        std::fs::write(file, arguments)
            .with_context(|| format!("cannot write {}", file.display()))?;
        Ok([ROLE.into(), file.into()])
    }

    pub fn run(&self, stop: &Stop) -> Result<Outcome> {
        self.run_reading(stop, drop).map(|(outcome, ())| outcome)
    }

    /// `read` gets the program's output, unless that goes to a file.
    pub fn run_reading<T>(
        &self,
        stop: &Stop,
        read: impl FnOnce(ChildStdout) -> T,
    ) -> Result<(Outcome, T)> {
        let mut watcher = self.spawn(stop, Stdio::piped())?;
        let value = read(watcher.stdout.take().expect("the output is piped"));
        Ok((wait_for(watcher, stop)?, value))
    }

    /// `follow` gets the program before it starts, unless the watcher fails earlier. The program's
    /// output must go to a file.
    pub fn run_held<T>(
        self,
        stop: &Stop,
        follow: impl FnOnce(Held) -> T,
    ) -> Result<(Outcome, Option<T>)> {
        let (socket, of_watcher) = UnixStream::pair()?;
        let watcher =
            Self { is_held: true, ..self }.spawn(stop, OwnedFd::from(of_watcher).into())?;
        let value = Held::receive(socket).map(follow);
        Ok((wait_for(watcher, stop)?, value))
    }

    fn spawn(&self, stop: &Stop, stdout: Stdio) -> Result<Child> {
        // This path holds even if hotspotdb is upgraded meanwhile.
        let mut command = Command::new("/proc/self/exe");
        command.arg0("hotspotdb").args(self.arguments()?).envs(self.environment.iter().copied());
        command.stdin(stop.pipe()?).stdout(stdout).stderr(Stdio::piped());
        command.spawn().context("cannot start a process")
    }
}

fn wait_for(mut watcher: Child, stop: &Stop) -> Result<Outcome> {
    let session = watcher.id() as i32;
    let mut stderr = Vec::new();
    watcher.stderr.take().expect("the errors are piped").read_to_end(&mut stderr)?;
    let (status, used) = reap(session)?;
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    job_time::add(seconds(used.ru_utime) + seconds(used.ru_stime));
    let messages = String::from_utf8_lossy(&stderr);
    if let Some(outcome) = Outcome::parse(&messages) {
        return outcome;
    }
    tree::kill_session(session);
    if !stop.is_requested() {
        bail!("the process that watches the run ended early ({status}) {messages}");
    }
    Ok(Outcome::without_a_run(End::Stopped))
}

impl Outcome {
    pub fn without_a_run(end: End) -> Self {
        Self {
            end,
            usage: Usage::default(),
            leftovers: 0,
            crowding: None,
            was_killed_by_kernel: false,
            was_suspended: false,
            remote_launcher: None,
            wait_for_ranks: 0.0,
            largest_process: 0,
            memory_beside_ranks: 0,
        }
    }

    /// What a watcher wrote, if it got that far.
    pub fn parse(text: &str) -> Option<Result<Self>> {
        let outcome: Result<Self, String> = serde_json::from_str(text.lines().last()?).ok()?;
        Some(outcome.map_err(anyhow::Error::msg))
    }
}
