//! The processes that a run has started. An orphan becomes the watcher's child, so none escapes.

use itertools::Itertools;
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getpid};
use procfs::process::{Stat, all_processes};

use super::board::WRAPPER;
use crate::record::launchers::is_launcher;

/// The kernel keeps this much of the name of a process.
const NAME_BYTES: usize = 15;

fn all() -> impl Iterator<Item = Stat> {
    all_processes().into_iter().flatten().filter_map(|process| process.ok()?.stat().ok())
}

#[derive(Clone, Copy)]
pub struct Tree {
    /// The profiler and its children are not part of the run.
    pub profiler: Option<Pid>,
    /// Whether launchers and the wrappers of ranks are left out too, with all that they start.
    pub is_outside_ranks: bool,
}

impl Tree {
    /// Parents come first. It reads all of `/proc`, which takes milliseconds on a busy node.
    pub fn members(self) -> Vec<Pid> {
        let is_left_out = |stat: &Stat| {
            self.is_outside_ranks && (stat.comm == WRAPPER[..NAME_BYTES] || is_launcher(&stat.comm))
        };
        let kept = all().filter(|stat| !is_left_out(stat));
        let mut children = kept.map(|stat| (stat.ppid, Pid::from_raw(stat.pid))).into_group_map();
        let mut members = vec![getpid()];
        let mut searched = 0;
        while let Some(parent) = members.get(searched) {
            let of_parent = children.remove(&parent.as_raw()).into_iter().flatten();
            members.extend(of_parent.filter(|pid| Some(*pid) != self.profiler));
            searched += 1;
        }
        members.split_off(1)
    }

    /// Returns how many processes got the signal. Some may have ended meanwhile.
    pub fn signal(self, signal: Signal) -> usize {
        self.members().into_iter().filter(|pid| kill(*pid, signal).is_ok()).count()
    }
}

/// Ends what a watcher left when it was killed itself.
pub fn kill_session(watcher: i32) {
    const ATTEMPTS: usize = 100;
    for _ in 0..ATTEMPTS {
        let living = all().filter(|stat| stat.session == watcher && stat.state != 'Z');
        let killed = living.filter(|stat| kill(Pid::from_raw(stat.pid), Signal::SIGKILL).is_ok());
        if killed.count() == 0 {
            return;
        }
    }
}
