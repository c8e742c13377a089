//! Reads reports on several threads and hands them over in order.

use std::collections::VecDeque;
use std::path::Path;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use crate::input::error::InputError;
use crate::profile::report::{EncodedReport, Report};
use crate::readers;

pub type Parsed = Result<Option<EncodedReport>, InputError>;
type Job<'p> = (&'p Path, Sender<Parsed>);

/// One writer keeps up with about this many readers.
const MAX_THREADS: usize = 4;
/// Reports read but not yet written, which bounds memory.
const READ_AHEAD: usize = 64;

pub struct Pipeline<'p> {
    waiting: std::vec::IntoIter<&'p Path>,
    jobs: Sender<Job<'p>>,
    unstarted: Receiver<Job<'p>>,
    results: VecDeque<Receiver<Parsed>>,
    /// Whether the writer reads a file itself when it has nothing to write.
    writer_helps: bool,
}

pub fn parse(path: &Path) -> Parsed {
    Ok(readers::read(path)?.map(Report::seal))
}

fn work((path, result): Job<'_>) {
    // The writer may have stopped.
    drop(result.send(parse(path)));
}

/// Runs `consume` while `paths` are being read. If they `are_small`, one core is left to the writer,
/// which is faster than taking turns on it; a large file would keep it from committing.
pub fn read_all<'p, T>(
    paths: Vec<&'p Path>,
    are_small: bool,
    consume: impl FnOnce(Pipeline<'p>) -> T,
) -> T {
    let (jobs, unstarted) = crossbeam_channel::unbounded::<Job<'p>>();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = (cores - usize::from(are_small)).clamp(1, MAX_THREADS).min(paths.len());
    std::thread::scope(|scope| {
        for _ in 0..threads {
            let jobs = unstarted.clone();
            scope.spawn(move || jobs.iter().for_each(work));
        }
        consume(Pipeline {
            waiting: paths.into_iter(),
            jobs,
            unstarted,
            results: VecDeque::new(),
            writer_helps: are_small,
        })
    })
}

impl Pipeline<'_> {
    /// The next path's report, or `None` if it is not ready within `patience`.
    pub fn next(&mut self, patience: Duration) -> Option<Parsed> {
        for path in self.waiting.by_ref().take(READ_AHEAD - self.results.len()) {
            let (sender, result) = crossbeam_channel::bounded(1);
            self.jobs.send((path, sender)).ok()?;
            self.results.push_back(result);
        }
        if self.writer_helps
            && self.results.front()?.is_empty()
            && self.results.len() > self.unstarted.len()
        {
            self.unstarted.try_recv().into_iter().for_each(work);
        }
        let parsed = match self.results.front()?.recv_timeout(patience) {
            Ok(parsed) => parsed,
            Err(RecvTimeoutError::Timeout) => return None,
            Err(RecvTimeoutError::Disconnected) => panic!("a reader thread failed"),
        };
        self.results.pop_front();
        Some(parsed)
    }
}

/// Stopping early must not wait for reports that nobody will write.
impl Drop for Pipeline<'_> {
    fn drop(&mut self) {
        self.unstarted.try_iter().for_each(drop);
    }
}
