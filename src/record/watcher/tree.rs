//! The processes that a run has started. An orphan becomes the watcher's child, so none escapes.

use itertools::Itertools;
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getpid};
use procfs::process::{Stat, all_processes};

fn all() -> impl Iterator<Item = Stat> {
    all_processes().into_iter().flatten().filter_map(|process| process.ok()?.stat().ok())
}

#[derive(Clone, Copy)]
pub struct Tree {
    /// It and its children are no part of the run.
    pub profiler: Option<Pid>,
}

impl Tree {
    /// Parents come first. It reads all of `/proc`, which takes milliseconds on a busy node.
    pub fn members(self) -> Vec<Pid> {
        let mut children = all().map(|own| (own.ppid, Pid::from_raw(own.pid))).into_group_map();
        let mut members = vec![getpid()];
        let mut searched = 0;
        while let Some(parent) = members.get(searched) {
            let own = children.remove(&parent.as_raw()).into_iter().flatten();
            members.extend(own.filter(|pid| Some(*pid) != self.profiler));
            searched += 1;
        }
        members.split_off(1)
    }

    /// Says how many got it. One that has ended meanwhile is no failure.
    pub fn signal(self, signal: Signal) -> usize {
        self.members().into_iter().filter(|pid| kill(*pid, signal).is_ok()).count()
    }
}

/// Ends what a watcher left when it was killed itself.
pub fn kill_session(watcher: i32) {
    const ATTEMPTS: usize = 100;
    for _ in 0..ATTEMPTS {
        let living = all().filter(|own| own.session == watcher && own.state != 'Z');
        if living.filter(|own| kill(Pid::from_raw(own.pid), Signal::SIGKILL).is_ok()).count() == 0 {
            return;
        }
    }
}
