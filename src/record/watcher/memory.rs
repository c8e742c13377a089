//! Samples the memory of a run's processes together, on a thread that never delays the clock.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use nix::unistd::Pid;
use procfs::process::Process;
use procfs::{Current, LoadAverage};

use super::tree::Tree;

const INTERVAL: Duration = Duration::from_millis(200);
const INTERVAL_UNDER_A_LIMIT: Duration = Duration::from_millis(20);
/// A costly look is followed by a pause this many times as long, to leave the cores to the run.
const PAUSE_FACTOR: u32 = 100;

#[derive(Default)]
pub struct Memory {
    peak: AtomicU64,
    is_exceeded: AtomicBool,
}

impl Memory {
    /// Kills the tree when it passes `limit`. The thread ends with the watcher.
    pub fn watch(tree: Tree, program: Pid, limit: Option<u64>) -> std::io::Result<Arc<Self>> {
        let memory = Arc::<Self>::default();
        let (shared, mut sampler) = (Arc::clone(&memory), Sampler::new(tree, program));
        let limit_bytes = limit.unwrap_or(u64::MAX);
        std::thread::Builder::new().spawn(move || {
            while shared.peak() <= limit_bytes {
                std::thread::sleep(limit.map_or(INTERVAL, |_| INTERVAL_UNDER_A_LIMIT));
                shared.peak.fetch_max(sampler.bytes(shared.peak()), SeqCst);
            }
            shared.is_exceeded.store(true, SeqCst);
            tree.signal(Signal::SIGKILL);
        })?;
        Ok(memory)
    }

    pub fn peak(&self) -> u64 {
        self.peak.load(SeqCst)
    }

    pub fn is_exceeded(&self) -> bool {
        self.is_exceeded.load(SeqCst)
    }
}

/// How many processes the kernel has killed for lack of memory, under a cgroup's limit too.
pub fn kernel_kills() -> i64 {
    let counts = std::fs::read_to_string("/proc/vmstat").unwrap_or_default();
    counts.lines().find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok()).unwrap_or(0)
}

struct Sampler {
    tree: Tree,
    members: Vec<Pid>,
    /// The newest process on the machine when `members` were listed.
    newest: u32,
    next_listing: Instant,
    next_sharing: Instant,
}

fn then_pause<T>(until: &mut Instant, look: impl FnOnce() -> T) -> T {
    // The thread's own time, since it may wait long for a core that the run keeps busy.
    let spent = || {
        nix::time::ClockId::CLOCK_THREAD_CPUTIME_ID.now().map(Duration::from).unwrap_or_default()
    };
    let (before, value) = (spent(), look());
    *until = Instant::now() + spent().saturating_sub(before) * PAUSE_FACTOR;
    value
}

impl Sampler {
    fn new(tree: Tree, program: Pid) -> Self {
        let now = Instant::now();
        Self { tree, members: vec![program], newest: 0, next_listing: now, next_sharing: now }
    }

    /// At least this much is in use. It is exact only where it could exceed `peak`.
    fn bytes(&mut self, peak: u64) -> u64 {
        let newest = LoadAverage::current().map_or(self.newest + 1, |own| own.latest_pid);
        if newest != self.newest && Instant::now() >= self.next_listing {
            self.members = then_pause(&mut self.next_listing, || self.tree.members());
            self.newest = newest;
        }
        let processes = || self.members.iter().filter_map(|pid| Process::new(pid.as_raw()).ok());
        let resident =
            |process: Process| Some(process.statm().ok()?.resident * procfs::page_size());
        let sizes: Vec<u64> = processes().filter_map(resident).collect();
        let (largest, sum) = (sizes.iter().copied().max().unwrap_or(0), sizes.iter().sum::<u64>());
        if sum == largest || sum <= peak || Instant::now() < self.next_sharing {
            return largest;
        }
        // Pages that processes share count once. A child between `vfork` and `exec` shows all of
        // its parent's as its own, so a new peak is believed only if a second look confirms it.
        let proportional = || processes().filter_map(|own| proportional_size(&own)).sum::<u64>();
        let confirmed =
            || Some(proportional()).filter(|own| *own > peak).map(|own| own.min(proportional()));
        then_pause(&mut self.next_sharing, confirmed).unwrap_or(0).max(largest)
    }
}

fn proportional_size(process: &Process) -> Option<u64> {
    let rollup = process.smaps_rollup().ok()?.memory_map_rollup;
    rollup.iter().next()?.extension.map.get("Pss").copied()
}
