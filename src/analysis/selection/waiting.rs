//! Takes the time that runs waited for a core off their clocks.

use anyhow::Result;

use super::measure::Measure;
use crate::analysis::notes::{Note, Notes};
use crate::analysis::source::Source;
use crate::campaign::run::Run;
use crate::profile::metric::QUEUE_DELAY;

/// A smaller part of the elapsed time is the scheduler's usual delay.
const NEGLIGIBLE: f64 = 0.02;

/// Gives what other programs added to a run's elapsed time. On a machine that is known to have been
/// quiet, only the program's own threads were in its way.
fn delays(source: &Source) -> Result<impl Fn(&Run, f64) -> Option<f64>> {
    let (delays, conditions) = (source.whole_run_values()?.get(QUEUE_DELAY), source.conditions()?);
    Ok(move |run: &Run, elapsed: f64| {
        let is_quiet = conditions.other_loads.get(&run.id) == Some(&0.0);
        let delay = *delays?.get(&run.id).filter(|_| !is_quiet)?;
        // Even on a quiet machine, ranks that outnumber the cores would wait for each other.
        let cpus = conditions.allowed_cpus.get(&run.id).filter(|cpus| **cpus > 0.0);
        let least = run.cpu_time.zip(cpus).map_or(0.0, |(time, cpus)| time / cpus);
        Some(delay.min(elapsed - least))
            .filter(|delay| (NEGLIGIBLE..1.0).contains(&(delay / elapsed)))
    })
}

pub fn off_elapsed_time(
    source: &Source,
    elapsed: Measure,
    runs: &[&Run],
    notes: &mut Notes,
) -> Result<Measure> {
    let delay = delays(source)?;
    let times = runs.iter().filter_map(|run| Some((*run, elapsed.of(run)?)));
    let corrected = times.clone().filter_map(|(run, time)| delay(run, time)).count();
    if corrected == 0 {
        return Ok(elapsed);
    }
    notes.push(Note::WaitingTakenOff(corrected));
    let values = times.map(|(run, time)| (run.id, time - delay(run, time).unwrap_or(0.0)));
    Ok(elapsed.with_values(values.collect()))
}

/// Wall time that is longer than the run is of several threads, which each lose the same part.
pub fn off_wall_time(source: &Source, wall_time: Measure, runs: &[&Run]) -> Result<Measure> {
    let delay = delays(source)?;
    let corrected = |run: &Run, time: f64| {
        let elapsed = run.elapsed_time?;
        Some(time * (1.0 - delay(run, elapsed)? / time.min(elapsed))).filter(|time| *time > 0.0)
    };
    let times = runs.iter().filter_map(|run| Some((*run, wall_time.of(run)?)));
    let values = times.map(|(run, time)| (run.id, corrected(run, time).unwrap_or(time)));
    Ok(wall_time.with_values(values.collect()))
}
