//! What the watcher of a launcher does for the ranks. Each has a watcher of its own, which keeps the
//! time limit. This one lets no rank exit before the profiles are written.

use std::time::{Duration, Instant};

use super::board::{Board, Entry, Notice, polling_interval};
use super::task::Limits;

/// Ranks that leave MPI together end within this time.
const SPREAD_OF_ENDS: Duration = Duration::from_millis(100);
/// The time for all ranks to write their reports, which is long with VTune.
const PATIENCE: Duration = Duration::from_secs(300);
/// The time for a launcher to start all ranks, or to clean up.
const LAUNCHER_SLACK: Duration = Duration::from_secs(10);

pub struct Coordinator<'c> {
    board: &'c Board,
    limits: Limits,
    is_script: bool,
    last_check: Instant,
    /// The time so far, less `wait_for_ranks` and that in which the ranks only wrote their reports.
    spent: Duration,
    pub wait_for_ranks: Duration,
    /// How many ranks have started, have ended, and have a result.
    counts: [usize; 3],
    last_change: Instant,
    first_unusual_end: Option<Instant>,
    first_limit: Option<Instant>,
}

impl<'c> Coordinator<'c> {
    pub fn new(board: &'c Board, limits: Limits, is_script: bool) -> Self {
        let last_change = Instant::now();
        Self {
            board,
            limits,
            is_script,
            last_check: last_change,
            spent: Duration::ZERO,
            wait_for_ranks: Duration::ZERO,
            counts: [0; 3],
            last_change,
            first_unusual_end: None,
            first_limit: None,
        }
    }

    pub fn interval(&self) -> Duration {
        polling_interval(self.counts[0])
    }

    /// Returns whether the launcher may go on. `has_remote_launcher` once one has been seen.
    pub fn check(&mut self, has_remote_launcher: bool) -> bool {
        let (listing, notices) = (self.board.listing(), self.board.notices().unwrap_or_default());
        let counts @ [started, ended, with_result] =
            [Entry::Started, Entry::Ended, Entry::Result].map(|entry| listing.count(entry));
        let step = std::mem::replace(&mut self.last_check, Instant::now()).elapsed();
        if has_remote_launcher && self.counts[0] == 0 {
            self.wait_for_ranks += step;
        } else if ended < started || with_result >= started {
            self.spent += step;
        }
        if counts != self.counts {
            (self.counts, self.last_change) = (counts, Instant::now());
        }
        let (is_idle, unchanged_for) = (with_result >= started, self.last_change.elapsed());
        let since = |first: &mut Option<Instant>| first.get_or_insert_with(Instant::now).elapsed();
        if notices.contains(&Notice::Error) {
            return false;
        } else if notices.iter().any(Notice::is_limit) {
            if is_idle {
                self.board.post(Notice::Release);
            }
            // By now, a rank that has not ended was killed with its wrapper.
            let is_over = with_result >= ended && unchanged_for > LAUNCHER_SLACK;
            return since(&mut self.first_limit) < PATIENCE && !is_over;
        } else if notices.contains(&Notice::UnusualEnd) && !notices.contains(&Notice::Release) {
            // Whether the other ranks go on is for the launcher to decide.
            let waited = since(&mut self.first_unusual_end);
            let is_none_writing = waited > SPREAD_OF_ENDS && with_result >= ended;
            if is_idle || is_none_writing || waited > PATIENCE {
                self.board.post(Notice::Release);
            }
        }
        if self.is_script
            && self.limits.seconds.is_some_and(|limit| self.spent.as_secs_f64() > limit)
        {
            if is_idle {
                return false;
            }
            self.board.post(Notice::Overdue);
        }
        let slack = if is_idle { LAUNCHER_SLACK } else { PATIENCE };
        self.limits
            .seconds
            .is_none_or(|limit| unchanged_for.saturating_sub(slack).as_secs_f64() < limit)
    }
}
