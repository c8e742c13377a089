//! Checks the memory and the busy threads of a run's processes, on a thread that never delays the clock.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use nix::time::ClockId;
use nix::unistd::Pid;
use procfs::process::{Process, Stat};
use procfs::{Current, LoadAverage};

use super::board::{Board, Entry, Notice, polling_interval};
use super::cores;
use super::memory::{proportional_size, resident_size};
use super::queued::Queued;
use super::task::{Duty, Task};
use super::tree::Tree;
use crate::record::launchers;
use crate::record::machine::allowed_cpus;

const SHORTEST_INTERVAL: Duration = Duration::from_millis(20);
const LONGEST_INTERVAL: Duration = Duration::from_millis(200);
/// A costly check is followed by a pause this many times as long, to leave the cores to the run.
const PAUSE_FACTOR: u32 = 100;

/// A rank tells the others its memory when that has grown by one part in this many.
const MEMORY_STEP: u64 = 100;

/// A run has too few cores if at least this fraction of the checks finds more ready threads.
const CROWDED_FRACTION: f64 = 0.25;

#[derive(Default, Clone)]
pub struct Observations {
    pub remote_launcher: Option<String>,
    /// For a launcher, of the processes outside the ranks.
    pub peak_memory: u64,
    /// The same, while ranks were running.
    pub memory_beside_ranks: u64,
    thread_checks: u32,
    /// The checks at which more threads were ready to run than there are cores.
    crowded_checks: u32,
    most_threads: usize,
}

/// Kills the tree when it passes the memory limit. The thread ends with the watcher.
pub fn start(
    tree: Tree,
    program: Pid,
    task: Task,
    queued: Queued,
) -> std::io::Result<Arc<Mutex<Observations>>> {
    let observations = Arc::<Mutex<Observations>>::default();
    let (shared, members) = (Arc::clone(&observations), vec![program]);
    let [listing, proportional, threads] = [Throttle { next_check: Instant::now() }; 3];
    let (outside_ranks, newest) = (task.board_of_launcher().map(|_| Vec::new()), 0);
    let mut monitor =
        Monitor { tree, members, outside_ranks, newest, listing, proportional, threads };
    std::thread::Builder::new().spawn(move || {
        let (mut seen, mut pause) = (Observations::default(), SHORTEST_INTERVAL);
        let (limit, mut published) = (task.limits.bytes, 0);
        while limit.is_none_or(|bytes| seen.peak_memory <= bytes) {
            std::thread::sleep(pause);
            pause = limit.map_or((2 * pause).min(LONGEST_INTERVAL), |_| SHORTEST_INTERVAL);
            let shared_limit = task.board_of_launcher().zip(limit);
            let bytes = monitor.bytes(if shared_limit.is_some() { 0 } else { seen.peak_memory });
            seen.peak_memory = seen.peak_memory.max(bytes);
            if monitor.has_running_ranks() {
                seen.memory_beside_ranks = seen.memory_beside_ranks.max(bytes);
            }
            if let Some((board, limit)) = shared_limit {
                pause = check_with_ranks(board, bytes, limit);
            }
            if let Some(threads) = monitor.threads(&queued) {
                seen.add(&threads);
                if task.stays_on_cores {
                    cores::bring_back(threads.iter().map(|thread| Pid::from_raw(thread.pid)));
                }
            }
            *shared.lock().unwrap_or_else(PoisonError::into_inner) = seen.clone();
            if let Some(Duty::Rank(board, rank)) = &task.duty
                && limit.is_some()
                && seen.peak_memory > published + published / MEMORY_STEP
            {
                published = seen.peak_memory;
                drop(board.write(*rank, Entry::Memory, &published));
            }
        }
        task.post(Notice::Memout);
        // Ranks end on the notice, and keep their profiles.
        Tree { is_outside_ranks: monitor.outside_ranks.is_some(), ..tree }.signal(Signal::SIGKILL);
    })?;
    Ok(observations)
}

/// Posts a memout if all ranks pass the limit, or those that still run do so together with the
/// `outside_bytes` of the other processes. Returns the time until the next check.
fn check_with_ranks(board: &Board, outside_bytes: u64, limit: u64) -> Duration {
    let listing = board.listing();
    let ended: HashSet<_> = listing.ranks_with(Entry::Ended).collect();
    let (mut of_ranks, mut in_use) = (0, outside_bytes);
    for rank in listing.ranks_with(Entry::Memory) {
        let bytes: u64 = board.read(rank, Entry::Memory).unwrap_or(0);
        of_ranks += bytes;
        in_use += if ended.contains(&rank) { 0 } else { bytes };
    }
    if of_ranks.max(in_use) > limit {
        board.post(Notice::Memout);
    }
    polling_interval(listing.count(Entry::Started))
}

impl Observations {
    fn add(&mut self, threads: &[Stat]) {
        let ready = threads.iter().filter(|thread| thread.state == 'R').count();
        self.thread_checks += 1;
        self.crowded_checks += u32::from(ready > allowed_cpus().len());
        self.most_threads = self.most_threads.max(ready);
        self.remote_launcher =
            self.remote_launcher.take().or_else(|| launchers::running_among(threads));
    }

    /// How many threads were ready to run, if they often had to share cores.
    pub fn crowding(&self) -> Option<usize> {
        let threshold = (CROWDED_FRACTION * f64::from(self.thread_checks)).max(2.0);
        (f64::from(self.crowded_checks) >= threshold).then_some(self.most_threads)
    }
}

struct Monitor {
    tree: Tree,
    members: Vec<Pid>,
    /// For a launcher, the members whose memory it measures.
    outside_ranks: Option<Vec<Pid>>,
    /// The newest process on the machine when `members` were listed.
    newest: u32,
    listing: Throttle,
    proportional: Throttle,
    threads: Throttle,
}

#[derive(Clone, Copy)]
struct Throttle {
    next_check: Instant,
}

impl Throttle {
    /// None if it is too soon for another check.
    fn run<T>(&mut self, check: impl FnOnce() -> T) -> Option<T> {
        // The thread's own time, since it may wait long for a core that the run keeps busy.
        let spent =
            || ClockId::CLOCK_THREAD_CPUTIME_ID.now().map(Duration::from).unwrap_or_default();
        let (before, value) = (Instant::now() >= self.next_check).then(|| (spent(), check()))?;
        self.next_check = Instant::now() + spent().saturating_sub(before) * PAUSE_FACTOR;
        Some(value)
    }
}

fn processes(members: &[Pid]) -> impl Iterator<Item = Process> {
    members.iter().filter_map(|pid| Process::new(pid.as_raw()).ok())
}

impl Monitor {
    fn has_running_ranks(&self) -> bool {
        self.outside_ranks.as_ref().is_some_and(|outside| outside.len() < self.members.len())
    }

    /// Also reads how long each thread has waited.
    fn threads(&mut self, queued: &Queued) -> Option<Vec<Stat>> {
        let threads = processes(&self.members).flat_map(|process| process.tasks()).flatten();
        let threads = threads.flatten().inspect(|thread| queued.read(thread.pid, thread.tid));
        let stats = self.threads.run(|| threads.filter_map(|thread| thread.stat().ok()).collect());
        stats.inspect(|_| queued.end_period())
    }

    /// A lower bound of the memory in use. It is exact only where it could exceed `peak`.
    fn bytes(&mut self, peak: u64) -> u64 {
        let newest = LoadAverage::current().map_or(self.newest + 1, |load| load.latest_pid);
        if newest != self.newest {
            self.listing.run(|| {
                (self.members, self.newest) = (self.tree.members(), newest);
                if let Some(members) = &mut self.outside_ranks {
                    *members = Tree { is_outside_ranks: true, ..self.tree }.members();
                }
            });
        }
        let measured = self.outside_ranks.as_ref().unwrap_or(&self.members);
        let sizes_by = |size: fn(&Process) -> Option<u64>| {
            processes(measured).filter_map(move |process| size(&process))
        };
        let sizes: Vec<u64> = sizes_by(resident_size).collect();
        let (largest, sum) = (sizes.iter().copied().max().unwrap_or(0), sizes.iter().sum::<u64>());
        if sum == largest || sum <= peak {
            return largest;
        }
        // Pages that processes share count once. A child between `vfork` and `exec` shows all of
        // its parent's pages, so a new peak counts only if a second check confirms it.
        let proportional = || sizes_by(proportional_size).sum::<u64>();
        let confirmed =
            || Some(proportional()).filter(|sum| *sum > peak).map(|sum| sum.min(proportional()));
        self.proportional.run(confirmed).flatten().unwrap_or(0).max(largest)
    }
}
