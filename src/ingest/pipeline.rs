//! Reads reports on several threads, and hands them to the one thread that writes, in order.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::candidate::{Candidate, Parsed};
use crate::store::Store;

/// The most work that a kill can undo, and about the longest that others wait for the lock.
const COMMIT_EVERY: Duration = Duration::from_secs(1);
/// From this time after a commit, or with this much left to read, the next commit is prepared. Its pages
/// then reach the disk while the cores still have work.
const PREPARE_COMMIT_AFTER: Duration = Duration::from_millis(600);
const PREPARE_COMMIT_WITH_BYTES_LEFT: u64 = 2 * READ_AHEAD_BYTES;
/// One writer keeps up with about this many readers.
const MAX_THREADS: usize = 4;
/// Small files travel in batches of this size, because waking a thread costs as much as reading one.
const BATCH_BYTES: u64 = 512 << 10;
/// How much is read before it is written, which bounds memory.
const READ_AHEAD_BYTES: u64 = 32 << 20;
/// Small reports are still in the processor's cache when the writer takes them, if they are this few.
const READ_AHEAD_FILES: usize = 400;

type Batch<'c> = &'c [&'c Candidate];

/// An estimate of the bytes of text to read, plus a constant for the fixed cost of a file.
fn cost(candidate: &Candidate) -> u64 {
    match candidate.folder_reader {
        Some(_) => READ_AHEAD_BYTES,
        None if candidate.identity.ends_with(".gz") => 10 * candidate.bytes + 8_000,
        None => candidate.bytes + 8_000,
    }
}

/// Lowers this thread's priority. With few cores, the writer then gets a whole core, and the readers
/// catch up while it waits for the disk. Only Linux has a priority for each thread.
fn give_way_to_writer() {
    // SAFETY: the call takes no pointer. If it fails, the load is only a little slower.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::nice(5);
    }
}

/// Calls `write` with each of `candidates`, which are in order of run, and commits as it goes. It
/// stops early if `write` returns false.
pub fn read_and_write(
    store: &mut Store,
    candidates: &[&Candidate],
    mut write: impl FnMut(&mut Store, &Candidate, Parsed) -> Result<bool>,
) -> Result<()> {
    let (jobs, unstarted) = crossbeam_channel::unbounded::<(Batch<'_>, Sender<Vec<Parsed>>)>();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    // With more threads, the writer would fall behind, and the cores would stand idle whenever it commits.
    let threads = cores.clamp(2, MAX_THREADS).min(candidates.len());
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                give_way_to_writer();
                for (batch, results) in &unstarted {
                    // The writer may have stopped.
                    drop(results.send(batch.iter().map(|candidate| candidate.parse()).collect()));
                }
            });
        }
        let waiting_bytes = candidates.iter().map(|candidate| cost(candidate)).sum();
        let mut queue =
            Queue { waiting: candidates, waiting_bytes, jobs, started: VecDeque::new(), threads };
        let outcome = write_all(store, &mut queue, &mut write);
        // Stopping early must not wait for reports that nobody will write.
        unstarted.try_iter().for_each(drop);
        outcome
    })
}

struct Queue<'c> {
    waiting: Batch<'c>,
    waiting_bytes: u64,
    jobs: Sender<(Batch<'c>, Sender<Vec<Parsed>>)>,
    /// Each batch with its cost, and where its results will come.
    started: VecDeque<(Batch<'c>, u64, Receiver<Vec<Parsed>>)>,
    threads: usize,
}

impl<'c> Queue<'c> {
    fn next(&mut self) -> Option<(Batch<'c>, Receiver<Vec<Parsed>>)> {
        let mut ahead: u64 = self.started.iter().map(|(_, bytes, _)| bytes).sum();
        let mut files: usize = self.started.iter().map(|(batch, _, _)| batch.len()).sum();
        while !self.waiting.is_empty()
            && ((ahead < READ_AHEAD_BYTES && files < READ_AHEAD_FILES)
                || self.started.len() <= self.threads)
        {
            let (mut count, mut bytes) = (0, 0);
            while count < self.waiting.len() && bytes < BATCH_BYTES {
                (count, bytes) = (count + 1, bytes + cost(self.waiting[count]));
            }
            let batch = self.waiting.split_off(..count)?;
            self.waiting_bytes -= bytes;
            let (sender, results) = crossbeam_channel::bounded(1);
            self.jobs.send((batch, sender)).ok()?;
            self.started.push_back((batch, bytes, results));
            (ahead, files) = (ahead + bytes, files + count);
        }
        self.started.pop_front().map(|(batch, _, results)| (batch, results))
    }
}

fn write_all(
    store: &mut Store,
    queue: &mut Queue<'_>,
    write: &mut dyn FnMut(&mut Store, &Candidate, Parsed) -> Result<bool>,
) -> Result<()> {
    let (mut last_commit, mut current_run) = (Instant::now(), None);
    while let Some((batch, results)) = queue.next() {
        let parsed = loop {
            match results.recv_timeout(COMMIT_EVERY / 2) {
                Ok(parsed) => break parsed,
                // A slow file must not keep the lock from others.
                Err(RecvTimeoutError::Timeout) => store.commit()?,
                Err(RecvTimeoutError::Disconnected) => bail!("a reading thread failed"),
            }
        };
        for (candidate, parsed) in batch.iter().zip(parsed) {
            let run = &candidate.run_part.run;
            let starts_run = current_run.replace(run) != Some(run);
            // A run of many parts is derived again at every commit, so commits prefer to fall between runs.
            if last_commit.elapsed() > COMMIT_EVERY * if starts_run { 1 } else { 4 } {
                store.commit()?;
                last_commit = Instant::now();
            } else if starts_run {
                store.derive_changed_runs()?;
            }
            if !write(store, candidate, parsed)? {
                return Ok(());
            }
        }
        if last_commit.elapsed() > PREPARE_COMMIT_AFTER
            || queue.waiting_bytes < PREPARE_COMMIT_WITH_BYTES_LEFT
        {
            store.prepare_commit()?;
        }
    }
    Ok(())
}
