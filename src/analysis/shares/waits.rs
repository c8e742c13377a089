//! What a profile of wall time holds besides one thread's work, and what it lacks.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;

use crate::analysis::notes::Note;
use crate::analysis::source::Source;
use crate::campaign::run::Run;
use crate::profile::kind::ReportKind;
use crate::profile::metric::{QUEUED_TIME, THREAD};
use crate::profile::table::Scope;
use crate::readers::recorded::omits_waits;

/// Waiting is notable above this part of the elapsed time, and above the time that py-spy needs to attach.
const NOTABLE_PART: f64 = 0.2;
const NOTABLE_SECONDS: f64 = 0.2;
/// The threads besides each rank's longest may have this part of the time, and the run still counts as
/// having no threads.
const NEGLIGIBLE_THREADS: f64 = 0.05;

/// The runs whose profiles are py-spy's.
pub fn py_spy_runs(source: &Source) -> Result<HashSet<i64>> {
    let mut ids = source.snapshot.runs_with(&ReportKind::SPEEDSCOPE)?;
    ids.extend(source.snapshot.runs_with(&ReportKind::PY_SPY)?);
    Ok(ids)
}

/// The seconds in which a run's threads ran or were ready to, if its CPU time was measured.
pub fn runnable_time(source: &Source, run: &Run) -> Result<Option<f64>> {
    let queued = source.whole_run_values()?.get(QUEUED_TIME).and_then(|times| times.get(&run.id));
    Ok(run.cpu_time.map(|time| time + queued.unwrap_or(&0.0)))
}

/// Whether a notable part of a run's profile is from further threads of its ranks.
pub fn has_threads(source: &Source, run: &Run) -> Result<bool> {
    let profile = source.profile(run)?;
    let parts = profile.weight(Scope::Breakdown(THREAD)).map(|weight| weight.parts);
    let threads = parts.iter().flatten().flat_map(|series| series.items(THREAD));
    let longest_first = threads.map(|(_, time)| time).sorted_by(|a, b| b.total_cmp(a));
    Ok(longest_first.skip(run.ranks.max(1)).sum::<f64>() > NEGLIGIBLE_THREADS * run.weight)
}

/// Whether any of the `runs` that are weighed by wall time [`has_threads`].
pub fn any_has_threads<'r>(
    source: &Source,
    runs: impl IntoIterator<Item = &'r Run>,
) -> Result<bool> {
    let ids = source.snapshot.runs_with_breakdown(&[THREAD])?;
    let may_have = |run: &&Run| run.is_weighed_by_wall_time() && ids.contains(&run.id);
    let answers = runs.into_iter().filter(may_have).map(|run| has_threads(source, run));
    answers.process_results(|mut answers| answers.any(|has| has))
}

/// A run whose profiler was told to leave out waiting, and which waited for long.
#[derive(Debug, Clone)]
pub struct UnprofiledWait {
    pub run_id: i64,
    /// At least this much of the elapsed time is not in the profile.
    pub seconds: f64,
    elapsed_time: f64,
}

pub fn unprofiled(source: &Source, runs: &[&Run]) -> Result<Vec<UnprofiledWait>> {
    let mut waits = Vec::new();
    for run in runs.iter().filter(|run| run.has_wall_time() || !run.is_sampled()) {
        let profiler = source.conditions()?.profilers.get(&run.id);
        let elapsed_time = run.elapsed_time.filter(|_| profiler.is_some_and(|it| omits_waits(it)));
        let Some(elapsed_time) = elapsed_time else { continue };
        // Work that the profiler missed is not waiting.
        let busy = run.weight.max(runnable_time(source, run)?.unwrap_or(0.0));
        let seconds = elapsed_time - busy / run.ranks.max(1) as f64;
        if seconds > NOTABLE_SECONDS.max(NOTABLE_PART * elapsed_time) {
            waits.push(UnprofiledWait { run_id: run.id, seconds, elapsed_time });
        }
    }
    Ok(waits)
}

pub fn note(source: &Source, runs: &[&Run]) -> Result<Option<Note>> {
    let waits = unprofiled(source, runs)?;
    let seconds: f64 = waits.iter().map(|wait| wait.seconds).sum();
    let part = seconds / waits.iter().map(|wait| wait.elapsed_time).sum::<f64>();
    let note = Note::UnprofiledWaits { part, waiting: waits.len(), runs: runs.len() };
    Ok((!waits.is_empty()).then_some(note))
}
