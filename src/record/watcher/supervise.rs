//! What a watcher does: starts the program, waits for its end or a limit, and ends the rest.

use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use nix::libc;
use nix::poll::{PollFd, PollFlags, ppoll};
use nix::sys::prctl;
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::unistd::{self, Pid};

use super::attached::attach;
use super::board::{Board, Entry, Notice, polling_interval};
use super::child::Waiting;
use super::coordinator::Coordinator;
use super::monitor::Observations;
use super::queued::Queued;
use super::task::{Duty, End, Outcome, Task, reap};
use super::tree::Tree;
use super::{cores, held, memory, monitor};
use crate::readers::recorded::run_file::Usage;
use crate::record::machine::allowed_cpus;
use crate::record::open_files;

/// The time between SIGTERM and SIGKILL, for a solver to print its best answer.
const GRACE: Duration = Duration::from_secs(1);
/// The time for other processes to end after the program, as those of a pipeline do.
const GRACE_OF_LEFTOVERS: Duration = Duration::from_millis(100);
const GRACE_OF_LOCAL_RANKS: Duration = Duration::from_secs(20);
/// A process that waits for a dead file server cannot be killed.
const MAX_WAIT_AFTER_KILL: Duration = Duration::from_secs(30);
const TICK: Duration = Duration::from_millis(10);

pub fn run(task: &Task) -> Result<Outcome> {
    let is_outermost = task.outcome_file.is_none();
    if is_outermost {
        // A session of its own keeps Ctrl-C, and a kill of the caller's group, from the run.
        unistd::setsid()?;
    }
    task.open_files.map(open_files::set_limits).transpose()?;
    prctl::set_child_subreaper(true)?;
    let mut handled =
        SigSet::from_iter([Signal::SIGCHLD, Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP]);
    // SIGCONT shows that the clock ran on while the run was suspended.
    handled.extend(task.is_timed.then_some(Signal::SIGCONT));
    handled.thread_block()?;
    let signals = SignalFd::with_flags(&handled, SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK)?;
    if task.has_part_of_cores {
        // SAFETY: the watcher has started no thread yet.
        unsafe { cores::switch_off_binding(&task.words) };
    }
    let program = Waiting::fork(task)?;
    // `kill 0` in a script then ends the run alone.
    unistd::setpgid(program.pid, program.pid)?;
    let profiler =
        task.attached.as_ref().map_or(Ok(None), |attached| attach(attached, program.pid))?;
    if task.attached.is_some() && profiler.is_none() {
        return Ok(Outcome::without_a_run(End::ProfilerFailed));
    }
    if task.is_held && held::wait_for_caller(program.pid).is_err() {
        return Ok(Outcome::without_a_run(End::Stopped));
    }
    program.wait_until_ready();
    let mut watch = Watch {
        signals,
        listens_to_caller: is_outermost,
        tree: Tree {
            profiler: profiler.as_ref().map(|child| Pid::from_raw(child.id() as i32)),
            is_outside_ranks: false,
        },
        program: program.pid,
        ended: None,
        profiler_status: None,
        has_children: true,
        is_stopped: false,
        was_suspended: false,
        usage: Usage::default(),
        queued: Queued::from_now(program.pid.as_raw()),
    };
    let mut outcome = watch.measure(program, task)?;
    if let Some(mut profiler) = profiler {
        profiler.stdin = None;
        watch.wait(None, |watch| watch.profiler_status.is_some())?;
        // perf ends by the signal with which it has ended its own child.
        let is_fine = |exit: ExitStatus| exit.success() || exit.signal() == Some(libc::SIGTERM);
        if !watch.profiler_status.is_some_and(is_fine) && outcome.end != End::Stopped {
            outcome.end = End::ProfilerFailed;
        }
    }
    Ok(outcome)
}

struct Watch {
    signals: SignalFd,
    listens_to_caller: bool,
    tree: Tree,
    program: Pid,
    ended: Option<(Instant, ExitStatus)>,
    profiler_status: Option<ExitStatus>,
    has_children: bool,
    is_stopped: bool,
    was_suspended: bool,
    usage: Usage,
    queued: Queued,
}

impl Watch {
    fn measure(&mut self, program: Waiting, task: &Task) -> Result<Outcome> {
        let observations =
            monitor::start(self.tree, self.program, task.clone(), self.queued.clone())?;
        let kernel_kills = memory::kernel_kills();
        let start = Instant::now();
        if let Some(errno) = program.start() {
            return Ok(Outcome::without_a_run(End::CannotStart(errno)));
        }
        let wait_for_ranks = self.wait_for_program(task, start, &observations)?.as_secs_f64();
        let (has_ended, is_stopped, was_suspended) =
            (self.ended.is_some(), self.is_stopped, self.was_suspended);
        // A shell or Open MPI passes its child's SIGKILL on as 137, and MPICH as 9.
        let was_killed = |status: ExitStatus| {
            let by_code = status.code().is_some_and(|code| code % 128 == libc::SIGKILL);
            by_code || status.signal() == Some(libc::SIGKILL)
        };
        let was_killed_by_kernel = self.ended.is_some_and(|(_, status)| was_killed(status))
            && memory::kernel_kills() > kernel_kills;
        if let Some(Duty::Rank(board, rank)) = &task.duty {
            let notice = match self.ended {
                _ if was_killed_by_kernel => Some(Notice::Memout),
                Some((_, status)) => (!status.success()).then_some(Notice::UnusualEnd),
                None if is_stopped => Some(Notice::UnusualEnd),
                None => Some(Notice::Timeout),
            };
            let was_undisturbed = board.notices().is_some_and(|notices| notices.is_empty());
            board.write(*rank, Entry::Ended, &was_undisturbed)?;
            notice.into_iter().for_each(|notice| board.post(notice));
        }
        if !has_ended {
            self.tree.signal(Signal::SIGTERM);
        }
        if let Some(board) = task.board_of_launcher() {
            self.wait_for_results(board)?;
        }
        let leftovers = self.end_all(if has_ended { GRACE_OF_LEFTOVERS } else { GRACE })?;
        let (end_time, status) = self.ended.unwrap_or((Instant::now(), ExitStatus::default()));
        self.usage.elapsed_time = (end_time - start).as_micros() as f64 / 1e6;
        (self.usage.queued_time, self.usage.queue_delay) =
            self.queued.finish(allowed_cpus().len()).unzip();
        let observations = observations.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let largest_process = self.usage.peak_memory;
        self.usage.peak_memory = match task.board_of_launcher() {
            // The largest process may be a rank or its wrapper.
            Some(_) => observations.peak_memory,
            None => observations.peak_memory.max(largest_process),
        };
        let is_past_limit = task.limits.bytes.is_some_and(|limit| self.usage.peak_memory > limit);
        let end = match status.code() {
            _ if is_stopped => End::Stopped,
            _ if !has_ended => End::Timeout,
            _ if is_past_limit || was_killed_by_kernel => End::Memout,
            Some(code) => End::Exited(code),
            None => End::Signalled(status.signal().unwrap_or_default()),
        };
        let leftovers = if matches!(end, End::Exited(_)) { leftovers } else { 0 };
        if end == End::Memout {
            task.post(Notice::Memout);
        }
        let (crowding, remote_launcher) = (observations.crowding(), observations.remote_launcher);
        Ok(Outcome {
            end,
            usage: self.usage,
            leftovers,
            crowding,
            was_killed_by_kernel,
            was_suspended,
            remote_launcher,
            wait_for_ranks,
            largest_process,
            memory_beside_ranks: observations.memory_beside_ranks,
        })
    }

    /// Returns when it has ended, must be stopped, or is at its time limit. Gives a launcher's wait for
    /// its first rank.
    fn wait_for_program(
        &mut self,
        task: &Task,
        start: Instant,
        observations: &Mutex<Observations>,
    ) -> Result<Duration> {
        let is_over = |watch: &Self| watch.ended.is_some() || watch.is_stopped;
        if let Some(Duty::Launcher { board, is_script }) = &task.duty {
            let mut coordinator = Coordinator::new(board, task.limits, *is_script);
            let has_remote_launcher =
                || observations.lock().is_ok_and(|seen| seen.remote_launcher.is_some());
            while !self.wait(Some(coordinator.interval()), is_over)?
                && coordinator.check(has_remote_launcher())
            {}
            return Ok(coordinator.wait_for_ranks);
        }
        let limit = task.limits.seconds.and_then(|limit| Duration::try_from_secs_f64(limit).ok());
        self.wait(limit.map(|limit| limit.saturating_sub(start.elapsed())), is_over)?;
        Ok(Duration::ZERO)
    }

    /// The ranks that a launcher has killed may still be writing their profiles.
    fn wait_for_results(&mut self, board: &Board) -> Result<()> {
        let start = Instant::now();
        loop {
            let listing = board.listing();
            let patience = if self.has_children { GRACE_OF_LOCAL_RANKS } else { GRACE };
            let (started, has_error) = (listing.count(Entry::Started), board.error().is_some());
            if listing.count(Entry::Result) >= started || has_error || start.elapsed() > patience {
                return Ok(());
            }
            self.wait(Some(polling_interval(started)), |_| false)?;
        }
    }

    /// Kills what is left after `grace`, and returns how many processes that was.
    fn end_all(&mut self, grace: Duration) -> Result<usize> {
        let is_empty = |watch: &Self| {
            let has_profiler = watch.tree.profiler.is_some() && watch.profiler_status.is_none();
            !watch.has_children
                || has_profiler && watch.ended.is_some() && watch.tree.members().is_empty()
        };
        if self.wait(Some(grace), is_empty)? {
            return Ok(0);
        }
        let (killed, start) = (self.tree.signal(Signal::SIGKILL), Instant::now());
        // A process may have forked just before it was killed.
        while !self.wait(Some(TICK), is_empty)? && start.elapsed() < MAX_WAIT_AFTER_KILL {
            self.tree.signal(Signal::SIGKILL);
        }
        Ok(killed)
    }

    /// Returns whether `is_done` became true in time.
    fn wait(&mut self, time: Option<Duration>, is_done: impl Fn(&Self) -> bool) -> Result<bool> {
        let (start, stdin) = (Instant::now(), std::io::stdin());
        loop {
            while let Some(signal) = self.signals.read_signal()? {
                self.is_stopped |= signal.ssi_signo != Signal::SIGCHLD as u32;
                self.was_suspended |= signal.ssi_signo == Signal::SIGCONT as u32;
            }
            self.reap();
            let left = time.map(|time| time.saturating_sub(start.elapsed()));
            match is_done(self) {
                false if left != Some(Duration::ZERO) => {}
                is_done => return Ok(is_done),
            }
            let mut sources = [self.signals.as_fd(), stdin.as_fd()]
                .map(|source| PollFd::new(source, PollFlags::POLLIN));
            let count = if self.listens_to_caller && !self.is_stopped { 2 } else { 1 };
            match ppoll(&mut sources[..count], left.map(Into::into), None) {
                Ok(_) | Err(nix::Error::EINTR) => self.is_stopped |= sources[1].any() == Some(true),
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// A child's usage includes that of the children which it has waited for.
    fn reap(&mut self) {
        loop {
            // SAFETY: `siginfo_t` is plain numbers, and the pointer is to a local.
            let (result, pid) = unsafe {
                let mut ended: libc::siginfo_t = std::mem::zeroed();
                let flags = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
                (libc::waitid(libc::P_ALL, 0, &mut ended, flags), ended.si_pid())
            };
            self.has_children = result == 0;
            if pid == 0 {
                return;
            }
            let (time, is_profiler) =
                (Instant::now(), Some(Pid::from_raw(pid)) == self.tree.profiler);
            // Until it is reaped, a process still shows its counts.
            if !is_profiler {
                self.queued.read(pid, pid);
            }
            let Ok((status, used)) = reap(pid) else { return };
            if is_profiler {
                self.profiler_status = Some(status);
                continue;
            } else if pid == self.program.as_raw() {
                self.ended = Some((time, status));
            }
            let add = |sum: f64, time: libc::timeval| {
                ((sum + time.tv_sec as f64) * 1e6 + time.tv_usec as f64).round() / 1e6
            };
            self.usage.user_time = add(self.usage.user_time, used.ru_utime);
            self.usage.system_time = add(self.usage.system_time, used.ru_stime);
            self.usage.peak_memory = self.usage.peak_memory.max(used.ru_maxrss as u64 * 1024);
        }
    }
}
