//! How much repeats vary, and what change they would let a comparison detect.

use anyhow::{Result, bail};
use itertools::Itertools;

use super::Analysis;
use super::measure::{Clock, Measure};
use crate::campaign::run::{Run, RunKey};
use crate::stats::describe::{mean, median, standard_deviation};
use crate::stats::estimate::Estimate;
use crate::wording::{count, excerpt, rough_percent};

/// The finished repeats of one instance and config.
pub struct Repeats<'a> {
    pub key: &'a RunKey,
    pub values: Vec<f64>,
    /// The standard deviation over the mean.
    pub cv: f64,
    /// Of the logarithm of one run, from its samples alone.
    sampling_variance: f64,
}

pub fn of_repeats<'a>(analysis: &'a Analysis, metric: Option<&str>) -> Result<Vec<Repeats<'a>>> {
    let all = analysis.runs.iter().collect_vec();
    let measure = Measure::choose(analysis, &all, metric, Clock::Elapsed)?.not_negative(&all)?;
    let (finished, unfinished): (Vec<&Run>, Vec<_>) = all.iter().partition(|run| run.is_finished());
    let (runs, unmeasured): (Vec<&Run>, Vec<&Run>) =
        finished.iter().partition(|run| measure.of(run).is_some());
    let repeats = |runs: &[&'a Run]| {
        let values = runs.iter().filter_map(|run| measure.of(run)).collect_vec();
        let sampling_variance =
            mean(&runs.iter().map(|run| measure.sampling_variance(run)).collect_vec());
        let cv = standard_deviation(&values) / mean(&values);
        Repeats { key: &runs[0].key, values, cv, sampling_variance }
    };
    let cells =
        runs.chunk_by(|a, b| a.key.instance == b.key.instance && a.key.config == b.key.config);
    let (repeated, single): (Vec<_>, Vec<_>) =
        cells.map(repeats).partition(|own| own.values.len() > 1);
    let (rows, zero): (Vec<_>, Vec<_>) = repeated.into_iter().partition(|own| own.cv.is_finite());
    let words = measure.words();
    let Some(noisiest) = rows.iter().max_by(|a, b| a.cv.total_cmp(&b.cv)) else {
        match () {
            () if !zero.is_empty() => {
                bail!("{words} is 0 in all repeats\n  fix: choose another --metric")
            }
            () if runs.is_empty() => bail!(
                "no finished run has {words}\n  fix: `hotspotdb status` shows the runs and their statuses"
            ),
            () => bail!(
                "no instance has two finished repeats with {words} under one config\n  fix: run each several times, and load them with {{repeat}} in --pattern"
            ),
        }
    };
    for (reason, runs) in [
        ("unfinished".to_owned(), unfinished.len()),
        (format!("without {words}"), unmeasured.len()),
        ("not repeated".to_owned(), single.len()),
        ("always 0".to_owned(), zero.iter().map(|own| own.values.len()).sum()),
    ] {
        if runs > 0 {
            analysis.note(format!("left out, {reason}: {}", count(runs, "run")));
        }
    }
    let usual = rough_percent(median(&mut rows.iter().map(|own| own.cv).collect_vec()));
    let (instance, most) = (excerpt(&noisiest.key.instance), rough_percent(noisiest.cv));
    analysis.conclude(match rows.len() {
        _ if noisiest.cv == 0.0 => format!("All repeats have the same {words}."),
        1 => format!("The repeats of {instance} vary by {most} in {words}."),
        _ => format!("Repeats vary by {usual} in {words} at the median, and by {most} at most, on {instance}."),
    });
    note_detectable(analysis, &rows);
    Ok(rows)
}

/// What `compare` would find between two configs with these instances, repeats and noise.
fn note_detectable(analysis: &Analysis, rows: &[Repeats<'_>]) {
    let of_mean = |variance: fn(&Repeats<'_>) -> f64| {
        mean(&rows.iter().map(|own| 2.0 * variance(own) / own.values.len() as f64).collect_vec())
    };
    let n = rows.iter().map(|own| &own.key.instance).dedup().count();
    let repeats = mean(&rows.iter().map(|own| own.values.len() as f64).collect_vec());
    let degrees = if n > 1 { n as f64 - 1.0 } else { 2.0 * (repeats - 1.0) };
    let change = Estimate::new(0.0, of_mean(|own| (own.cv * own.cv).ln_1p()) / n as f64, degrees)
        .with_variance_of_at_least(of_mean(|own| own.sampling_variance) / n as f64)
        .detectable(1.0);
    if change > 1e-9 {
        analysis.note(format!(
            "the smallest change that `compare` would detect on {}, four times in five, is about {}{}",
            count(n, "instance"),
            rough_percent(change.exp_m1()),
            if n > 1 { " if it is alike on all of them" } else { "" }
        ));
    }
}
