//! What each instance costs each config, when an unfinished run costs twice the time limit (PAR2).

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::analysis::notes::{Note, Noted, Notes, strings};
use crate::analysis::refusal::Refusal;
use crate::analysis::selection::instances::repeats;
use crate::analysis::selection::measure::Measure;
use crate::analysis::selection::{Selection, clock, rules};
use crate::analysis::source::Source;
use crate::analysis::terms::{MeasureName, Unscored};
use crate::campaign::run::Run;
use crate::stats::LEVEL;
use crate::stats::describe::mean;
use crate::stats::moments::Moments;

/// The tag that holds a run's time limit.
const TIMEOUT_TAG: &str = "timeout";

/// The means over the repeats of one instance and config.
pub struct Cost {
    pub config: String,
    pub instance: String,
    pub solved: f64,
    pub par2: f64,
}

pub struct Scores {
    /// In order of config, on the instances that all configs have.
    pub costs: Vec<Cost>,
    pub measure: MeasureName,
    /// The finished runs that cost more than a timeout does.
    pub costlier_than_timeout: usize,
    pub best: Standing,
    pub second: Option<Standing>,
    /// The configs that are not shown to be behind the best, in order.
    pub tied: Vec<String>,
    /// How many instances would tell the first of those from the best, if any number would.
    pub instances_to_settle: Option<f64>,
}

pub struct Standing {
    pub config: String,
    pub solved: f64,
    pub instances: usize,
    pub par2: f64,
}

pub fn score(
    selection: &Selection,
    metric: Option<&str>,
    timeout: Option<f64>,
) -> Result<Noted<Scores>> {
    let (runs, mut notes) = (rules::ended(&selection.all_runs()).runs, Notes::default());
    let measure =
        clock::for_whole_runs(selection, &runs, metric, &mut notes)?.require_not_negative(&runs)?;
    if measure.is_named_like_an_output() {
        bail!(Refusal::NotACost(measure.display_name()));
    }
    let timeout = timeout.map_or_else(|| stored_timeout(&selection.source, &runs), Ok)?;
    let scores = score_runs(&runs, &measure, timeout, &mut notes)?;
    Ok(notes.with(scores))
}

/// The limit that the runs were given. Only unfinished runs need one.
fn stored_timeout(source: &Source, runs: &[&Run]) -> Result<f64> {
    let stored = source.whole_run_values()?.get(TIMEOUT_TAG);
    let limits = runs.iter().filter_map(|run| stored?.get(&run.id).copied());
    let limits = limits.sorted_by(f64::total_cmp).dedup().collect_vec();
    match (&limits[..], rules::finished(runs).left_out.len()) {
        (&[limit], _) if limit > 0.0 => Ok(limit),
        (_, 0) => Ok(f64::NAN),
        (_, unfinished) => bail!(Refusal::UnknownTimeLimit { unfinished, limits }),
    }
}

fn score_runs(runs: &[&Run], measure: &Measure, timeout: f64, notes: &mut Notes) -> Result<Scores> {
    let costs = costs(runs, measure, timeout, notes)?;
    let finished_over = |limit: f64| {
        runs.iter().filter(|run| measure.of_finished(run).is_some_and(|time| time > limit)).count()
    };
    notes.push_count(finished_over(timeout), Note::SolvedOverLimit);
    let standing = |costs: &[Cost]| Standing {
        config: costs[0].config.clone(),
        solved: costs.iter().map(|cost| cost.solved).sum(),
        instances: costs.len(),
        par2: mean(&costs.iter().map(|cost| cost.par2).collect_vec()),
    };
    let by_config = costs.chunk_by(|a, b| a.config == b.config);
    let ranked =
        by_config.sorted_by(|a, b| standing(a).par2.total_cmp(&standing(b).par2)).collect_vec();
    let (best, others) = (ranked[0], &ranked[1..]);
    let lead = |other: &[Cost]| {
        other.iter().zip(best).map(|(a, b)| a.par2 - b.par2).collect::<Moments>().mean()
    };
    // Any config could have come first, so the level is shared among them.
    let is_behind = |other: &[Cost]| lead(other).p() < LEVEL / others.len() as f64;
    let tied = others.iter().filter(|other| !is_behind(other)).collect_vec();
    let times =
        tied.first().map(|nearest| lead(nearest)).and_then(|lead| lead.times_to_detect(lead.value));
    Ok(Scores {
        measure: measure.display_name(),
        costlier_than_timeout: finished_over(2.0 * timeout),
        best: standing(best),
        second: others.first().map(|second| standing(second)),
        tied: strings(tied.iter().map(|costs| &costs[0].config)),
        instances_to_settle: times.map(|times| (times * best.len() as f64).ceil()),
        costs,
    })
}

fn costs(runs: &[&Run], measure: &Measure, timeout: f64, notes: &mut Notes) -> Result<Vec<Cost>> {
    let cost = |repeats: &[&Run]| {
        let par2 =
            |run: &&Run| if run.is_finished() { measure.of(run) } else { Some(2.0 * timeout) };
        Some(Cost {
            config: repeats[0].key.config.clone(),
            instance: repeats[0].key.instance.clone(),
            solved: mean(&repeats.iter().map(|run| f64::from(run.is_finished())).collect_vec()),
            par2: mean(&repeats.iter().map(par2).collect::<Option<Vec<_>>>()?),
        })
    };
    let configs = runs.iter().map(|run| &run.key.config).unique().count();
    let (mut costs, mut not_run, mut unmeasured) = (Vec::new(), Vec::new(), Vec::new());
    for runs in runs.chunk_by(|a, b| a.key.instance == b.key.instance) {
        match repeats(runs).map(cost).collect::<Option<Vec<_>>>() {
            _ if repeats(runs).count() < configs => not_run.push(runs[0].key.instance.clone()),
            None => unmeasured.push(runs[0].key.instance.clone()),
            Some(by_config) => costs.extend(by_config),
        }
    }
    let not_run = (!not_run.is_empty()).then_some(Unscored::NotRun(not_run));
    let unmeasured =
        (!unmeasured.is_empty()).then(|| Unscored::NoValue(measure.display_name(), unmeasured));
    let unscored = not_run.into_iter().chain(unmeasured);
    if costs.is_empty() {
        bail!(Refusal::NothingToScore(unscored.collect()));
    }
    notes.extend(unscored.map(Note::Unscored));
    costs.sort_by(|a, b| a.config.cmp(&b.config));
    Ok(costs)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::runs;

    #[test]
    fn a_timeout_costs_twice_the_limit_on_the_instances_that_all_configs_have() {
        let runs = runs(&[
            ("a", "bold", "ok", 1.0),
            ("b", "bold", "timeout", 10.0),
            ("c", "bold", "ok", 1.0),
            ("a", "safe", "ok", 4.0),
            ("b", "safe", "ok", 8.0),
        ]);
        let (runs, mut notes) = (runs.iter().collect_vec(), Notes::default());
        let scores = score_runs(&runs, &Measure::of_profiles(&runs), 10.0, &mut notes).unwrap();
        assert_eq!((&*scores.best.config, scores.best.par2), ("safe", 6.0));
        // (1 + 2 * 10) / 2
        assert_eq!(scores.second.map(|second| (second.solved, second.par2)), Some((1.0, 10.5)));
        assert_eq!(scores.tied, ["bold"]);
        assert!(
            matches!(&notes.into_list()[..], [Note::Unscored(Unscored::NotRun(names))] if names == &["c"])
        );
    }
}
