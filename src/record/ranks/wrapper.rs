//! The process that a launcher starts for one rank. It records the program that follows it, which
//! gets its environment and its streams, and exits as that program did.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::path::Path;
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::libc::{SIGKILL, SIGTERM};
use nix::sys::prctl;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::{SigSet, Signal, kill};
use nix::sys::time::TimeValLike;
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{self, ForkResult, Pid};
use procfs::process::Process;

use super::identity::{self, Identity};
use super::messages::{ORDERS, Orders, RankResult};
use crate::command_line::os_text::pack;
use crate::readers::recorded::ranks::folder_of_rank;
use crate::record::files::{cannot_write, read_json};
use crate::record::measurement::Measurement;
use crate::record::other_load::CoreUse;
use crate::record::profilers::{Profiler, Reporter};
use crate::record::stop::Stop;
use crate::record::watcher::{Board, Duty, End, Entry, Notice, Task, WRAPPER, polling_interval};
use crate::record::{launchers, machine, program, results};

/// As `env` and `timeout` do when they fail themselves.
const CANNOT_RECORD: u8 = 125;

/// If this process was started as a wrapper, does that work. It must have only one thread.
pub fn main(arguments: &[OsString]) -> Option<Result<ExitCode>> {
    let (link, command) = arguments.split_first()?;
    let link = Path::new(link);
    let board = Board { path: link.parent().filter(|_| link.ends_with(WRAPPER))?.to_owned() };
    Some(split(|stop| {
        record(&board, command, stop).or_else(|error| {
            board.post_error(&format!("{error:#}")).map_err(|_| error).map(|()| CANNOT_RECORD)
        })
    }))
}

/// A launcher may kill its ranks without warning, as after `MPI_Abort`. So `work` runs in a process of
/// its own, which is then told to stop and still writes the profile.
fn split(work: impl FnOnce(&Stop) -> Result<u8>) -> Result<ExitCode> {
    let awaited =
        SigSet::from_iter([Signal::SIGCHLD, Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP]);
    let front = Pid::this();
    awaited.thread_block()?;
    // SAFETY: with one thread, the copy may do whatever this process may.
    let ForkResult::Parent { child } = (unsafe { unistd::fork() })? else {
        let stop = Stop::on_signals()?;
        unistd::setsid()?;
        prctl::set_pdeathsig(Signal::SIGTERM)?;
        awaited.thread_unblock()?;
        if Pid::parent() != front {
            stop.request();
        }
        return work(&stop).map(ExitCode::from);
    };
    loop {
        if awaited.wait()? != Signal::SIGCHLD {
            kill(child, Signal::SIGTERM)?;
        }
        match waitpid(child, Some(WaitPidFlag::WNOHANG))? {
            WaitStatus::Exited(_, code) => return Ok(ExitCode::from(code as u8)),
            WaitStatus::Signaled(_, signal, _) => return Ok(ExitCode::from(128 + signal as u8)),
            _ => {}
        }
    }
}

/// Returns the exit code.
fn record(board: &Board, command: &[OsString], stop: &Stop) -> Result<u8> {
    let orders: Orders = read_json(&board.path.join(ORDERS))?;
    let identity = Identity::of(&identity::of_this_process(), &orders.inherited);
    let rank = identity.rank;
    match board.start(rank, identity.all_ranks) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => bail!(
            "{{profile}} was started twice as rank {rank}\n  cause: the command has several launches, or its launcher sets none of SLURM_PROCID, PMI_RANK, PMIX_RANK and OMPI_COMM_WORLD_RANK\n  fix: use {{profile}} in one launch; to record several steps, put it before a script that runs them"
        ),
        started => started.map_err(|error| cannot_write(&board.path, error))?,
    }
    let interval = polling_interval(identity.all_ranks.unwrap_or(1) as usize);
    let host = machine::host().unwrap_or_default();
    let result = until_told(board, &orders, interval, stop, || {
        profile(board, &orders, &identity, command, stop)
    })
    .with_context(|| format!("rank {rank} on {host}"))?;
    let code = match result.outcome.end {
        End::Exited(code) => code,
        End::Signalled(signal) => 128 + signal,
        End::Memout => 128 + SIGKILL,
        _ => 128 + SIGTERM,
    };
    let is_ok_code =
        matches!(result.outcome.end, End::Exited(1..)) && orders.ok_exit.contains(&(code as u8));
    if is_ok_code {
        board.write(rank, Entry::OkCode, &code)?;
    }
    board.write(rank, Entry::Result, &result)?;
    let is_held = || board.notices().is_some_and(|notices| !notices.contains(&Notice::Release));
    while code != 0 && stop.signal().is_none() && is_held() {
        std::thread::sleep(interval);
    }
    Ok(if code == 0 || is_ok_code { code_of_success(board, &identity) } else { code as u8 })
}

/// A launcher may take a code of `--ok-exit` for a failure, and end the ranks that still work. So only
/// the last ranks to end pass such a code on, for a script that tests it.
fn code_of_success(board: &Board, identity: &Identity) -> u8 {
    let listing = board.listing();
    let ranks = listing.count(Entry::Started).max(identity.all_ranks.unwrap_or(0) as usize);
    let first = listing.ranks_with(Entry::OkCode).min();
    let passed_on = first.filter(|_| listing.count(Entry::Result) >= ranks);
    passed_on.and_then(|rank| board.read(rank, Entry::OkCode)).unwrap_or(0)
}

fn descends_from((host, ancestor): &(Option<String>, i32)) -> bool {
    let parent = |pid: &i32| Some(Process::new(*pid).ok()?.stat().ok()?.ppid);
    let mut ancestors = std::iter::successors(Some(Pid::this().as_raw()), parent);
    *host == machine::host() && ancestors.any(|pid| pid == *ancestor)
}

/// The CPU time of this process and the children that it has waited for, and their largest peak memory.
fn used_so_far() -> (f64, u64) {
    let usages = [UsageWho::RUSAGE_SELF, UsageWho::RUSAGE_CHILDREN].into_iter().flat_map(getrusage);
    usages.fold((0.0, 0), |(seconds, bytes), used| {
        let microseconds = (used.user_time() + used.system_time()).num_microseconds();
        (seconds + microseconds as f64 / 1e6, bytes.max(used.max_rss() as u64 * 1024))
    })
}

/// Requests `stop` during `work` if the run is past a limit, or has been given up.
fn until_told<T>(
    board: &Board,
    orders: &Orders,
    interval: Duration,
    stop: &Stop,
    work: impl FnOnce() -> T,
) -> T {
    // VTune and py-spy keep a profile only if the rank's own time limit ends the program.
    let can_stop_early = !matches!(orders.profiler, Profiler::VTune(_) | Profiler::PySpy(_));
    let is_over = move |notice: &Notice| match notice {
        Notice::Overdue => can_stop_early,
        other => matches!(other, Notice::Memout | Notice::Error),
    };
    std::thread::scope(|scope| {
        let (_running, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            while ended.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                if board.notices().is_none_or(|notices| notices.iter().any(is_over)) {
                    return stop.request();
                }
            }
        });
        work()
    })
}

fn profile(
    board: &Board,
    orders: &Orders,
    identity: &Identity,
    command: &[OsString],
    stop: &Stop,
) -> Result<RankResult> {
    let (start, is_under_launcher) = (Instant::now(), descends_from(&orders.recorder));
    if let Some((_, cpus)) =
        orders.confinement.as_ref().filter(|(host, _)| Some(host) == machine::host().as_ref())
        && !machine::allowed_cpus().iter().all(|cpu| cpus.contains(cpu))
    {
        // Under Slurm the rank may have been given other CPUs, and cannot leave them.
        let _ = machine::pin_this_thread(cpus);
    }
    let name = pack(command.first().context("no program follows {profile}")?);
    let work = folder_of_rank(board.path.parent().unwrap_or(&board.path), identity.rank);
    std::fs::create_dir_all(&work).map_err(|error| cannot_write(&work, error))?;
    let on_this_node = orders.runs_at_once * identity.ranks_per_node.unwrap_or(1).max(1) as usize;
    let collector = orders.profiler.prepare(on_this_node, stop)?;
    let task = Task {
        program: program::find(&name)?,
        words: command.to_vec(),
        stderr: "/dev/null".into(),
        streams: Some(inheritable_streams()?),
        limits: orders.limits,
        duty: Some(Duty::Rank(board.clone(), identity.rank)),
        ..Task::default()
    };
    let (cores, measured) = CoreUse::during(|| collector.measure(task, &work, stop));
    let Measurement { outcome, profile, warnings, .. } = measured?;
    if let End::CannotStart(errno) = outcome.end {
        return Err(program::cannot_start(&name, Errno::from_raw(errno)));
    } else if let Some(launcher) = &outcome.remote_launcher {
        return Err(launchers::refusal(launcher));
    }
    let was_undisturbed = board.read(identity.rank, Entry::Ended).unwrap_or(false);
    // The reports are written even though the rank was stopped.
    let for_reports = Stop::unsignalled()?;
    let keeps_raw = orders.profiler.keeps_raw();
    let mut reporter = Reporter::new(&work, orders.sources.clone(), keeps_raw, &for_reports);
    reporter.warnings.extend(results::leftovers(&outcome).into_iter().chain(warnings));
    profile.iter().try_for_each(|profile| reporter.save_samples(profile))?;
    collector.report(&mut reporter, &outcome)?;
    reporter.remove_temporary_files();
    let warnings = reporter.warnings.iter().map(ToString::to_string).collect();
    let (machine, reports) = (machine::tags(), reporter.reports);
    let (cpu_time, largest_process) = used_so_far();
    Ok(RankResult {
        outcome,
        was_undisturbed,
        wrapper_time: start.elapsed(),
        cpu_time_under_launcher: if is_under_launcher { cpu_time } else { 0.0 },
        largest_process,
        machine,
        cores,
        reports,
        warnings,
    })
}

/// Copies of the standard streams that stay open across `exec`.
fn inheritable_streams() -> Result<[i32; 3]> {
    let copy = |stream: &dyn AsFd| fcntl(stream.as_fd(), FcntlArg::F_DUPFD(3));
    Ok([copy(&io::stdin())?, copy(&io::stdout())?, copy(&io::stderr())?])
}
