//! The time that a run's threads were ready and had no core. The kernel forgets a thread's counts
//! when the thread ends, so they are read as often as the threads are checked.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Clone, Default)]
pub struct Queued(Arc<Mutex<Counts>>);

/// In nanoseconds.
#[derive(Clone, Copy, Default)]
struct Times {
    running: u64,
    queued: u64,
}

#[derive(Default)]
struct Counts {
    latest: HashMap<i32, Times>,
    /// By thread, since the last check.
    in_period: HashMap<i32, Times>,
    running_by_thread: HashMap<i32, u64>,
    queued: u64,
    /// The sum over the periods of the longest time that one thread was ready. No sleep is in it.
    active: u64,
    /// The part of `active` that was spent waiting.
    delay: f64,
}

/// None if the kernel does not count, or if the thread has yet to run.
fn times(process: i32, thread: i32) -> Option<Times> {
    let text = std::fs::read_to_string(format!("/proc/{process}/task/{thread}/schedstat")).ok()?;
    let mut numbers = text.split_whitespace().map_while(|number| number.parse().ok());
    let (running, queued, turns) = (numbers.next()?, numbers.next()?, numbers.next()?);
    (turns > 0).then_some(Times { running, queued })
}

impl Counts {
    fn add(&mut self, thread: i32, now: Times) {
        // A lower count is that of a new thread with the same id.
        let is_same = |before: &Times| before.running <= now.running && before.queued <= now.queued;
        let before = self.latest.insert(thread, now).filter(is_same).unwrap_or_default();
        let in_period = self.in_period.entry(thread).or_default();
        in_period.running += now.running - before.running;
        in_period.queued += now.queued - before.queued;
    }

    /// Several threads wait at the same time, so their waits do not add up on the clock.
    fn end_period(&mut self) {
        let (mut ready, mut queued, mut active) = (0, 0, 0);
        for (thread, times) in self.in_period.drain() {
            *self.running_by_thread.entry(thread).or_default() += times.running;
            (ready, queued) = (ready + times.running + times.queued, queued + times.queued);
            active = active.max(times.running + times.queued);
        }
        (self.queued, self.active) = (self.queued + queued, self.active + active);
        self.delay += active as f64 * queued as f64 / ready.max(1) as f64;
    }

    /// Even on a quiet machine, the work takes as long as its busiest thread, and must fit the cores.
    fn delay(&self, cores: usize) -> u64 {
        let running = || self.running_by_thread.values().copied();
        let least = running().fold(running().sum::<u64>() / cores.max(1) as u64, u64::max);
        (self.delay as u64).min(self.active.saturating_sub(least))
    }
}

impl Queued {
    /// Leaves out what the process has waited so far, before it becomes the program.
    pub fn from_now(process: i32) -> Self {
        let latest = [(process, times(process, process).unwrap_or_default())].into();
        Self(Arc::new(Mutex::new(Counts { latest, ..Counts::default() })))
    }

    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn read(&self, process: i32, thread: i32) {
        let mut counts = self.counts();
        times(process, thread).inspect(|now| counts.add(thread, *now));
    }

    /// Call this after every thread has been read.
    pub fn end_period(&self) {
        self.counts().end_period();
    }

    /// The sum over the threads, and what that added to the elapsed time, in seconds.
    pub fn finish(&self, cores: usize) -> Option<(f64, f64)> {
        let mut counts = self.counts();
        counts.end_period();
        let seconds = |nanoseconds: u64| (nanoseconds / 1000) as f64 / 1e6;
        let is_counted = !counts.running_by_thread.is_empty();
        is_counted.then(|| (seconds(counts.queued), seconds(counts.delay(cores))))
    }
}

#[test]
fn the_delay_takes_nothing_from_sleep_or_from_the_busiest_thread() {
    // Each period has the running and the queued time of each thread so far.
    let delay = |periods: &[&[(u64, u64)]], cores| {
        let mut counts = Counts::default();
        for threads in periods {
            for (thread, &(running, queued)) in (0..).zip(*threads) {
                counts.add(thread, Times { running, queued });
            }
            counts.end_period();
        }
        counts.delay(cores)
    };
    assert_eq!(delay(&[&[(100, 300)]], 2), 300);
    // A sleep, and then two threads side by side.
    assert_eq!(delay(&[&[(0, 0)], &[(100, 150), (100, 150)]], 2), 150);
    // One thread after the other.
    assert_eq!(delay(&[&[(100, 50)], &[(100, 50), (100, 70)]], 2), 120);
    // Only a helper waits.
    assert_eq!(delay(&[&[(1000, 0), (100, 500)]], 2), 0);
    // Four threads on two cores would need 200 in any case.
    assert_eq!(delay(&[&[(100, 400); 4]], 2), 300);
}
