//! How much of a job's cores other processes use.
//! Slurm tasks that are not bound to cores count as each other's load.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::job_time::JobThread;
use super::machine::allowed_cpus;
use crate::readers::recorded::run_file::Usage;

/// The kernel counts in hundredths of a second, so a shorter time says little.
const MIN_WINDOW: Duration = Duration::from_millis(500);
/// An older reading says little about a short run.
const MAX_AGE: Duration = Duration::from_secs(5);
/// As a fraction of the cores.
const TOLERATED_LOAD: f64 = 0.25;
/// As a fraction of a run's elapsed time.
const NEGLIGIBLE_WAIT: f64 = 0.01;

#[derive(Clone, Copy)]
pub struct Reading {
    time: Instant,
    /// Seconds for each core. Only differences are meaningful.
    of_others: f64,
}

/// It belongs to the thread of one job, once that has its cores.
pub struct LoadMeter {
    cpus: Vec<usize>,
    /// The number of jobs in this process.
    jobs: usize,
    thread: JobThread,
    shares_core: bool,
    readings: VecDeque<Reading>,
}

/// For each of the sorted `cpus`. It includes the time that a virtual machine's host took. None if
/// the kernel does not count.
fn busy_seconds(cpus: &[usize]) -> Option<Vec<f64>> {
    let listing = std::fs::read_to_string("/proc/stat").ok()?;
    let busy_ticks = |line: &str| {
        let mut fields = line.split_whitespace();
        cpus.binary_search(&fields.next()?.strip_prefix("cpu")?.parse().ok()?).ok()?;
        let [user, nice, system, _idle, _waiting, interrupts, soft_interrupts, stolen] =
            fields.map(|ticks| ticks.parse().unwrap_or(0.0)).next_array::<8>()?;
        Some(user + nice + system + interrupts + soft_interrupts + stolen)
    };
    let ticks = listing.lines().filter_map(busy_ticks);
    let seconds = ticks.map(|ticks| ticks / procfs::ticks_per_second() as f64).collect_vec();
    (seconds.len() == cpus.len() && seconds.iter().any(|busy| *busy > 0.0)).then_some(seconds)
}

/// What one rank's CPUs did while it ran. A rank alone cannot tell its peers from other processes.
#[derive(Serialize, Deserialize)]
pub struct CoreUse {
    pub cpus: Vec<usize>,
    busy_seconds: Option<Vec<f64>>,
    /// The CPU time of the rank and of its recording.
    used_seconds: f64,
    elapsed: Duration,
}

impl CoreUse {
    pub fn during<T>(work: impl FnOnce() -> T) -> (Self, T) {
        let (cpus, thread, start) = (allowed_cpus(), JobThread::enter(), Instant::now());
        let (busy_before, used_before) = (busy_seconds(&cpus), thread.seconds(1));
        let value = work();
        let difference = |(before, after): (Vec<f64>, Vec<f64>)| {
            after.iter().zip(before).map(|(after, before)| after - before).collect()
        };
        let busy_seconds = busy_before.zip(busy_seconds(&cpus)).map(difference);
        let used_seconds = thread.seconds(1) - used_before;
        (Self { cpus, busy_seconds, used_seconds, elapsed: start.elapsed() }, value)
    }
}

/// The load of a run's busiest node, as `LoadMeter::of_run` gives it. Each node lists its ranks.
pub fn of_nodes(nodes: &[Vec<&CoreUse>], usage: Usage) -> Option<f64> {
    let of_node = |ranks: &Vec<&CoreUse>| {
        let elapsed =
            ranks.iter().map(|rank| rank.elapsed).max().filter(|time| *time >= MIN_WINDOW)?;
        let of_ranks =
            ranks.iter().map(|rank| Some(rank.cpus.iter().zip(rank.busy_seconds.clone()?)));
        let busy = of_ranks.collect::<Option<Vec<_>>>()?.into_iter().flatten().into_grouping_map();
        let busy = busy.max_by(|_, a, b| a.total_cmp(b));
        let used: f64 = ranks.iter().map(|rank| rank.used_seconds).sum();
        Some((busy.values().sum::<f64>() - used) / busy.len() as f64 / elapsed.as_secs_f64())
    };
    let loads = nodes.iter().map(of_node).collect::<Option<Vec<_>>>();
    rounded_load(loads.and_then(|loads| loads.into_iter().reduce(f64::max)), usage)
}

impl LoadMeter {
    /// `shared_core` lists the hardware threads of the job's core, if another job runs there too.
    /// The load is then that of the whole core.
    pub fn new(jobs: usize, shared_core: Option<Vec<usize>>) -> Self {
        let (shares_core, cpus) = (shared_core.is_some(), shared_core.unwrap_or_else(allowed_cpus));
        let (thread, readings) = (JobThread::enter(), VecDeque::new());
        let mut meter = Self { cpus, jobs, thread, shares_core, readings };
        meter.read();
        meter
    }

    /// Call this only while the job has no watcher, whose time is known once it has ended.
    pub fn read(&mut self) -> Option<Reading> {
        let ours = self.thread.seconds(self.jobs);
        let of_others =
            (busy_seconds(&self.cpus)?.iter().sum::<f64>() - ours) / self.cpus.len() as f64;
        let reading = Reading { time: Instant::now(), of_others };
        while self.readings.pop_front_if(|old| reading.time - old.time > MAX_AGE).is_some() {}
        self.readings.push_back(reading);
        Some(reading)
    }

    /// The load of the run between two readings: 0 if it is small, and None if it is not known.
    /// 0 says that only its own threads made the run wait, so a job on a shared core never has it.
    pub fn of_run(&mut self, run: Option<(Reading, Reading)>, usage: Usage) -> Option<f64> {
        let now = self.read();
        let window = run.zip(now).and_then(|(run, now)| window(run, now, &self.readings));
        stored_load(window, usage).filter(|load| *load > 0.0 || !self.shares_core)
    }
}

/// The time around a short run stands in for the run.
fn window(
    (start, end): (Reading, Reading),
    now: Reading,
    readings: &VecDeque<Reading>,
) -> Option<(Reading, Reading)> {
    if end.time - start.time >= MIN_WINDOW {
        return Some((start, end));
    }
    let earlier = readings.iter().rev().copied().filter(|old| old.time < start.time);
    let first = [start].into_iter().chain(earlier).find(|old| now.time - old.time >= MIN_WINDOW)?;
    Some((first, now))
}

fn stored_load(window: Option<(Reading, Reading)>, usage: Usage) -> Option<f64> {
    let load = |(start, end): (Reading, Reading)| {
        (end.of_others - start.of_others) / (end.time - start.time).as_secs_f64()
    };
    rounded_load(window.map(load), usage)
}

fn rounded_load(measured: Option<f64>, usage: Usage) -> Option<f64> {
    let Some(load) = measured else {
        return (usage.queued_time? <= NEGLIGIBLE_WAIT * usage.elapsed_time).then_some(0.0);
    };
    Some(if load < TOLERATED_LOAD { 0.0 } else { (load.min(1.0) * 100.0).round() / 100.0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_load_is_small_or_rounded_or_unknown() {
        let zero = Instant::now();
        let load = |readings: &[(f64, f64)], queued_time| {
            let at = |&(time, of_others): &(f64, f64)| Reading {
                time: zero + Duration::from_secs_f64(time),
                of_others,
            };
            let readings: VecDeque<_> = readings.iter().map(at).collect();
            let (end, start) = readings.iter().rev().copied().next_tuple().unwrap();
            let usage = Usage { elapsed_time: 0.1, queued_time, ..Usage::default() };
            stored_load(window((start, end), end, &readings), usage)
        };
        assert_eq!(load(&[(0.0, 0.0), (1.0, 1.0), (4.0, 1.3)], None), Some(0.0));
        assert_eq!(load(&[(0.0, 0.0), (3.0, 2.0)], None), Some(0.67));
        assert_eq!(load(&[(0.0, 0.0), (1.0, 1.1)], None), Some(1.0));
        assert_eq!(load(&[(0.0, 0.0), (2.0, 0.0), (2.9, 0.5), (3.0, 0.5)], None), Some(0.5));
        for (queued_time, expected) in [(None, None), (Some(0.05), None), (Some(0.0), Some(0.0))] {
            assert_eq!(load(&[(0.0, 0.0), (0.1, 0.1)], queued_time), expected);
        }
    }
}
