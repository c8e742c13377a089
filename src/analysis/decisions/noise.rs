//! How much repeats vary, and what change they would let a comparison detect.

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::analysis::notes::{Note, Noted, Notes};
use crate::analysis::refusal::Refusal;
use crate::analysis::selection::instances::repeats;
use crate::analysis::selection::measure::Measure;
use crate::analysis::selection::{Selection, clock, rules};
use crate::analysis::terms::{MeasureName, Reason};
use crate::campaign::run::Run;
use crate::stats::describe::{mean, median, standard_deviation};
use crate::stats::estimate::Estimate;

/// The finished repeats of one instance and config.
#[derive(Clone)]
pub struct Repeats {
    pub instance: String,
    pub config: String,
    pub values: Vec<f64>,
    /// The standard deviation over the mean.
    pub cv: f64,
    /// Of the logarithm of one run, from its samples alone.
    sampling_variance: f64,
}

pub struct Noise {
    pub repeats: Vec<Repeats>,
    pub measure: MeasureName,
    pub median_cv: f64,
    pub noisiest: Repeats,
}

pub fn of_repeats(selection: &Selection, metric: Option<&str>) -> Result<Noted<Noise>> {
    let (runs, mut notes) = (selection.all_runs(), Notes::default());
    let measure =
        clock::for_whole_runs(selection, &runs, metric, &mut notes)?.require_not_negative(&runs)?;
    let noise = of_runs(&runs, &measure, &mut notes)?;
    Ok(notes.with(noise))
}

fn of_runs(runs: &[&Run], measure: &Measure, notes: &mut Notes) -> Result<Noise> {
    let (counted, name) = (rules::measured(runs, measure), measure.display_name());
    let all = repeats(&counted.runs).map(|runs| {
        let values = runs.iter().filter_map(|run| measure.of(run)).collect_vec();
        Repeats {
            instance: runs[0].key.instance.clone(),
            config: runs[0].key.config.clone(),
            cv: standard_deviation(&values) / mean(&values),
            sampling_variance: mean(
                &runs.iter().map(|run| measure.sampling_variance(run)).collect_vec(),
            ),
            values,
        }
    });
    let (repeated, single): (Vec<_>, Vec<_>) = all.partition(|repeats| repeats.values.len() > 1);
    let (usable, zero): (Vec<_>, Vec<_>) =
        repeated.into_iter().partition(|repeats| repeats.cv.is_finite());
    let Some(noisiest) = usable.iter().max_by(|a, b| a.cv.total_cmp(&b.cv)).cloned() else {
        bail!(match (zero.is_empty(), counted.runs.is_empty()) {
            (false, _) => Refusal::AlwaysZero(name),
            (true, true) => Refusal::NoFinishedValues(name),
            (true, false) => Refusal::NoRepeats(name),
        });
    };
    notes.push_count(counted.left_out_for(Reason::Unfinished), Note::UnfinishedRepeats);
    notes.push_count(counted.left_out_for(Reason::NoValue), |runs| {
        Note::UnmeasuredRepeats(name.clone(), runs)
    });
    notes.push_count(single.len(), Note::UnrepeatedRuns);
    notes.push_count(zero.iter().map(|repeats| repeats.values.len()).sum(), Note::ZeroRepeats);
    notes.extend(detectable_change(&usable));
    let median_cv = median(&mut usable.iter().map(|repeats| repeats.cv).collect_vec());
    Ok(Noise { repeats: usable, measure: name, median_cv, noisiest })
}

/// What `compare` would find between two configs with these instances, repeats and noise.
fn detectable_change(all: &[Repeats]) -> Option<Note> {
    let instances = all.iter().map(|repeats| &repeats.instance).dedup().count();
    let variance_of_mean = |of_one_run: fn(&Repeats) -> f64| {
        let of_ratios =
            all.iter().map(|repeats| 2.0 * of_one_run(repeats) / repeats.values.len() as f64);
        mean(&of_ratios.collect_vec()) / instances as f64
    };
    let runs = mean(&all.iter().map(|repeats| repeats.values.len() as f64).collect_vec());
    let degrees = if instances > 1 { instances as f64 - 1.0 } else { 2.0 * (runs - 1.0) };
    let log_change =
        Estimate::new(0.0, variance_of_mean(|repeats| (repeats.cv * repeats.cv).ln_1p()), degrees)
            .with_variance_of_at_least(variance_of_mean(|repeats| repeats.sampling_variance))
            .detectable(1.0);
    (log_change > 1e-9).then(|| Note::DetectableChange { instances, change: log_change.exp_m1() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{assert_close, runs};

    #[test]
    fn only_finished_repeats_show_noise() {
        let runs = runs(&[
            ("a", "x", "ok", 9.0),
            ("a", "x", "ok", 10.0),
            ("a", "x", "ok", 11.0),
            ("a", "x", "failed", 0.1),
            ("b", "x", "ok", 5.0),
        ]);
        let (runs, mut notes) = (runs.iter().collect_vec(), Notes::default());
        let noise = of_runs(&runs, &Measure::of_profiles(&runs), &mut notes).unwrap();
        assert_close(noise.median_cv, 0.1);
        assert!(matches!(
            notes.into_list()[..],
            [Note::UnfinishedRepeats(1), Note::UnrepeatedRuns(1), _]
        ));
    }
}
