//! What each instance costs each config, when an unfinished run costs twice the time limit (PAR2).

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, bail};
use itertools::Itertools;

use super::races::{self, Race};
use crate::analysis::notes::{Note, Noted, Notes, strings};
use crate::analysis::refusal::Refusal;
use crate::analysis::selection::measure::Measure;
use crate::analysis::selection::repeats::repeats;
use crate::analysis::selection::rules::has_timed_out;
use crate::analysis::selection::{Selection, answers, clock, machines};
use crate::analysis::terms::{Disagreement, MeasureName, Reason, Unscored};
use crate::analysis::total::Hindrance;
use crate::campaign::outcome::Outcome;
use crate::campaign::run::Run;
use crate::stats::LEVEL;
use crate::stats::describe::mean;
use crate::stats::moments::Moments;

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
    /// None if every run is solved and none had a limit.
    pub limit: Option<f64>,
    /// Otherwise a lower score is not known to be better.
    pub is_directed: bool,
    /// All that any config has.
    pub all_instances: usize,
    /// The configs that a race dropped, and the others. Both are in order of score.
    pub dropped: Vec<String>,
    pub left_in_race: Vec<String>,
    /// The races of these configs, which have a score of their own.
    pub races: Vec<Race>,
    pub best: Standing,
    pub second: Option<Standing>,
    /// The configs after the best, up to the last one that is not shown to be behind it.
    pub tied: Vec<String>,
    /// How many instances would tell all of those from the best, if any number would.
    pub instances_to_settle: Option<f64>,
    /// Why more instances would not, if the machine is the reason.
    pub hindrance: Option<Hindrance>,
    /// On the scored instances. If there are any, a wrong answer may count as solved.
    pub disagreements: Vec<Disagreement>,
    /// The instances that the best does not solve, and that have no score because a solved run lacks a value.
    pub unscored_failures: Vec<String>,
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
    let mut notes = Notes::default();
    let (measure, counted) = clock::of_selection(selection, metric, &mut notes)?;
    let runs = counted.with_fair_limits(&measure.conditions, timeout).noted(&mut notes);
    let measure = measure.require_not_negative(&runs)?;
    if measure.is_named_like_an_output() {
        bail!(Refusal::NotACost(measure.display_name()));
    }
    if metric.is_none() && timeout.is_some() && !measure.is_time() {
        bail!(Refusal::NoTimeToLimit(measure.display_name()));
    }
    require_explained_exits(&runs)?;
    let limit = match timeout {
        Some(seconds) => Limit { seconds, applies_to_measure: true },
        None => stored_limit(&measure, &runs)?,
    };
    let is_solved = |run: &Run| {
        run.is_finished() && !(limit.applies_to_measure && measure.of(run) > Some(limit.seconds))
    };
    notes.push_count(
        runs.iter().filter(|run| run.is_finished() && !is_solved(run)).count(),
        Note::OverLimit,
    );
    let had_less_time = |run: &&&Run| {
        let stored = measure.conditions.time_limits.get(&run.id);
        has_timed_out(run) && stored.is_some_and(|stored| *stored < limit.seconds)
    };
    if measure.is_elapsed {
        notes.push_count(runs.iter().filter(had_less_time).count(), Note::StoppedBeforeLimit);
    }
    notes.push_count(answers::unanswered(&runs, &measure.conditions), Note::Unanswered);
    let adjusted = machines::across_configs(measure.clone(), &runs, &mut notes)?;
    let scores = score_runs(&runs, &adjusted, (limit.seconds, &is_solved), &mut notes)?;
    Ok(notes.with(Scores { races: races::stored(selection)?, ..scores }))
}

/// Many solvers give their answer as an exit code, which must not pass for a failure.
fn require_explained_exits(runs: &[&Run]) -> Result<()> {
    let by_config = runs.iter().into_group_map_by(|run| &run.key.config);
    let is_mostly_unexplained = |runs: &[&&Run]| {
        let ended = runs.iter().filter(|run| run.is_finished() || run.outcome == Outcome::Failed);
        2 * ended.clone().filter(|run| run.has_unexplained_exit).count() > ended.count()
    };
    let configs = by_config.iter().filter(|(_, runs)| is_mostly_unexplained(runs));
    match strings(configs.map(|(config, _)| config).sorted()) {
        configs if configs.is_empty() => Ok(()),
        configs => bail!(Refusal::UnexplainedExits(configs)),
    }
}

struct Limit {
    /// NaN if it is not known, and no run needs it.
    seconds: f64,
    /// A stored limit is on elapsed time, which several threads may exceed in CPU time.
    applies_to_measure: bool,
}

/// The limit that the runs were given. Only unfinished runs need one.
fn stored_limit(measure: &Measure, runs: &[&Run]) -> Result<Limit> {
    let limits = runs.iter().filter_map(|run| measure.conditions.time_limits.get(&run.id).copied());
    let limits = limits.sorted_by(f64::total_cmp).dedup().collect_vec();
    let longest = runs.iter().filter_map(|run| measure.of_finished(run)).fold(0.0, f64::max);
    match (&limits[..], runs.iter().filter(|run| !run.is_finished()).count()) {
        (&[seconds], _) if seconds > 0.0 && measure.is_elapsed => {
            Ok(Limit { seconds, applies_to_measure: true })
        }
        (_, 0) => Ok(Limit { seconds: f64::NAN, applies_to_measure: false }),
        // Otherwise failing would cost less than finishing.
        (&[seconds], _) if measure.is_time() && longest < 2.0 * seconds => {
            Ok(Limit { seconds, applies_to_measure: false })
        }
        (&[_], _) => bail!(Refusal::LimitInOtherUnit(measure.display_name())),
        (_, unfinished) => bail!(Refusal::UnknownTimeLimit { unfinished, limits }),
    }
}

/// The time limit, and whether a run counts as solved.
type Scoring<'s> = (f64, &'s dyn Fn(&Run) -> bool);

fn score_runs(
    runs: &[&Run],
    measure: &Measure,
    scoring: Scoring<'_>,
    notes: &mut Notes,
) -> Result<Scores> {
    let Costs { costs, other_costs, unmeasured } = costs(runs, measure, scoring, notes)?;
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
    let by_config = runs.iter().copied().into_group_map_by(|run| &run.key.config);
    let drift = |other: &[Cost]| {
        machines::drift(measure, &[best, other].map(|costs| by_config[&costs[0].config].clone()))
    };
    let plain_lead = |other: &[Cost]| {
        other.iter().zip(best).map(|(a, b)| a.par2 - b.par2).collect::<Moments>().mean()
    };
    // A slower machine adds to the times of solved instances, in proportion to them.
    let time = best.iter().filter(|cost| cost.solved == 1.0).map(|cost| cost.par2).sum::<f64>()
        / best.len() as f64;
    let lead = |other: &[Cost]| {
        let variance = drift(other).map_or(0.0, |(variance, _)| variance * time * time);
        plain_lead(other).with_known_variance(variance)
    };
    // Any config could have come first, so the level is shared among them.
    let level = LEVEL / others.len() as f64;
    // Two configs may share further instances, as after a race. The lead must hold with those too.
    let further: HashMap<_, _> =
        other_costs.iter().map(|cost| ((&cost.config, &cost.instance), cost.par2)).collect();
    let further_of_best =
        other_costs.iter().filter(|cost| cost.config == best[0].config).collect_vec();
    let holds_on_all = |other: &[Cost]| {
        let further_leads = further_of_best
            .iter()
            .filter_map(|cost| Some(further.get(&(&other[0].config, &cost.instance))? - cost.par2));
        let leads = other.iter().zip(best).map(|(a, b)| a.par2 - b.par2).chain(further_leads);
        leads.collect::<Moments>().mean().p_above(0.0) < level
    };
    let is_open = |other: &&[Cost]| !(lead(other).p() < level && holds_on_all(other));
    let tied = &others[..others.iter().rposition(is_open).map_or(0, |last| last + 1)];
    let open = || tied.iter().copied().filter(is_open);
    let times = open().map(lead).map(|lead| lead.times_to_detect(lead.value));
    let times = times.reduce(|a, b| Some(a?.max(b?))).flatten();
    let hindered = open().next().filter(|nearest| plain_lead(nearest).p() < level);
    let configs = ranked.iter().map(|costs| costs[0].config.clone());
    let (dropped, left_in_race) = configs.partition(|config| by_config[config][0].is_dropped);
    let mut disagreements = answers::disagreements(runs, &measure.conditions);
    disagreements
        .retain(|found| best.binary_search_by_key(&&found.instance, |cost| &cost.instance).is_ok());
    let is_solved = scoring.1;
    let unscored_failures = unmeasured
        .iter()
        .filter(|runs| runs.iter().any(|run| run.key.config == best[0].config && !is_solved(run)));
    Ok(Scores {
        unscored_failures: strings(unscored_failures.map(|runs| &runs[0].key.instance)),
        disagreements,
        hindrance: hindered.and_then(drift).map(|(_, cause)| cause),
        measure: measure.display_name(),
        limit: Some(scoring.0).filter(|limit| limit.is_finite()),
        is_directed: measure.is_directed(),
        all_instances: runs.iter().map(|run| &run.key.instance).dedup().count(),
        dropped,
        left_in_race,
        races: Vec::new(),
        best: standing(best),
        second: others.first().map(|second| standing(second)),
        tied: strings(tied.iter().map(|costs| &costs[0].config)),
        instances_to_settle: times.map(|times| (times * best.len() as f64).ceil()),
        costs,
    })
}

struct Costs<'r> {
    /// On the instances that all configs have.
    costs: Vec<Cost>,
    /// On the other instances.
    other_costs: Vec<Cost>,
    /// The runs of each instance that has a solved run without a value.
    unmeasured: Vec<&'r [&'r Run]>,
}

fn costs<'r>(
    runs: &'r [&'r Run],
    measure: &Measure,
    (timeout, is_solved): Scoring<'_>,
    notes: &mut Notes,
) -> Result<Costs<'r>> {
    let cost = |repeats: &[&Run]| {
        let par2 = |run: &&Run| if is_solved(run) { measure.of(run) } else { Some(2.0 * timeout) };
        Some(Cost {
            config: repeats[0].key.config.clone(),
            instance: repeats[0].key.instance.clone(),
            solved: mean(&repeats.iter().map(|run| f64::from(is_solved(run))).collect_vec()),
            par2: mean(&repeats.iter().map(par2).collect::<Option<Vec<_>>>()?),
        })
    };
    let configs = runs.iter().map(|run| &run.key.config).unique().count();
    let (mut costs, mut other_costs, mut not_run) = (Vec::new(), Vec::new(), Vec::new());
    let (mut unmeasured, mut by_reason) = (Vec::new(), BTreeMap::<Reason, Vec<String>>::new());
    for runs in runs.chunk_by(|a, b| a.key.instance == b.key.instance) {
        let (instance, by_config) = (&runs[0].key.instance, repeats(runs).filter_map(cost));
        let without_value = runs.iter().find(|run| is_solved(run) && measure.of(run).is_none());
        unmeasured.extend(without_value.map(|_| runs));
        match without_value {
            _ if repeats(runs).count() < configs => {
                not_run.push(instance.clone());
                other_costs.extend(by_config);
            }
            Some(run) => {
                by_reason.entry(measure.why_no_value(run)).or_default().push(instance.clone())
            }
            None => costs.extend(by_config),
        }
    }
    let not_run = (!not_run.is_empty()).then_some(Unscored::NotRun(not_run));
    let no_values = by_reason.into_iter().map(|(why, names)| Unscored::NoValue(why, names));
    let unscored = not_run.into_iter().chain(no_values);
    if costs.is_empty() {
        bail!(Refusal::NothingToScore(unscored.collect()));
    }
    notes.extend(unscored.map(Note::Unscored));
    costs.sort_by(|a, b| a.config.cmp(&b.config));
    Ok(Costs { costs, other_costs, unmeasured })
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
        let scores =
            score_runs(&runs, &Measure::of_profiles(&runs), (10.0, &Run::is_finished), &mut notes)
                .unwrap();
        assert_eq!((&*scores.best.config, scores.best.par2), ("safe", 6.0));
        // (1 + 2 * 10) / 2
        assert_eq!(scores.second.map(|second| (second.solved, second.par2)), Some((1.0, 10.5)));
        assert_eq!(scores.tied, ["bold"]);
        assert!(
            matches!(&notes.into_list()[..], [Note::Unscored(Unscored::NotRun(names))] if names == &["c"])
        );
    }
}
