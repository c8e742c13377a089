//! Which runs answer differently from the others of their instance, so that their time is no gain.

use anyhow::Result;
use itertools::Itertools;

use super::Selection;
use super::repeats::repeats;
use super::rules;
use crate::analysis::notes::{Note, Notes};
use crate::analysis::source::conditions::Conditions;
use crate::analysis::terms::Disagreement;
use crate::campaign::answers::are_same;
use crate::campaign::run::Run;
use crate::profile::report::ANSWER_TAG;

/// What the answers of one instance's runs under two configs show.
#[derive(Debug, Clone, PartialEq)]
pub enum Check {
    Unchanged,
    /// With the answer of the base, and the new answer that differs.
    Changed([Option<String>; 2]),
    /// The base's own repeats give different answers, so another answer shows nothing.
    BaseVaries,
}

/// What a run printed before it was stopped or crashed is no answer.
pub fn has_ended_well(run: &Run) -> bool {
    run.is_finished() || run.has_wrong_answer
}

fn answer<'c>(run: &Run, conditions: &'c Conditions) -> Option<&'c str> {
    conditions.answers.get(&run.id).map(String::as_str)
}

/// Each side has the runs of one instance that ended well.
pub fn check([base, new]: [&[&Run]; 2], conditions: &Conditions) -> Check {
    let answer = |run: &&Run| answer(run, conditions);
    let is_wrong = |run: &&&Run| run.has_wrong_answer;
    let usual = base.iter().find_map(answer);
    let changed_to =
        |run: &&Run| Check::Changed([usual, answer(run)].map(|text| text.map(str::to_owned)));
    let is_base_wrong = base.iter().any(|run| run.has_wrong_answer);
    if let Some(wrong) = new.iter().find(is_wrong).filter(|_| !is_base_wrong) {
        return changed_to(wrong);
    }
    let Some(usual) = usual else { return Check::Unchanged };
    if base.iter().filter_map(answer).any(|other| !are_same(usual, other)) {
        return Check::BaseVaries;
    }
    let always_answers = base.iter().all(|run| answer(run).is_some());
    let differs = |run: &&&Run| match answer(run) {
        // Correcting a wrong answer is no fault.
        _ if is_base_wrong && !run.has_wrong_answer => false,
        // Answers that are both near enough to the expected one may be further from each other.
        Some(_)
            if !is_base_wrong && conditions.expected_answers.contains_key(&run.key.instance) =>
        {
            false
        }
        Some(other) => !are_same(usual, other),
        None => always_answers,
    };
    match new.iter().find(differs) {
        Some(run) => changed_to(run),
        None if always_answers => Check::Unchanged,
        None => Check::BaseVaries,
    }
}

/// The distinct answers of some runs, each with the first run that gives it.
fn distinct<'c, 'r>(
    runs: &[&'r Run],
    conditions: &'c Conditions,
) -> Vec<(Option<&'c str>, &'r Run)> {
    let mut found = Vec::new();
    for &run in runs {
        // Every right answer stands for the expected one.
        let expected =
            conditions.expected_answers.get(&run.key.instance).filter(|_| run.is_finished());
        let given = answer(run, conditions).map(|given| expected.map_or(given, String::as_str));
        if !is_among(given, &found) {
            found.push((given, run));
        }
    }
    found
}

/// The answer of each finished run of one instance, with one spelling for those that are the same.
pub fn in_one_spelling<'c>(runs: &[&Run], conditions: &'c Conditions) -> Vec<(i64, &'c str)> {
    let finished = runs.iter().copied().filter(|run| run.is_finished()).collect_vec();
    let known = distinct(&finished, conditions);
    let spelled = |run: &&Run| {
        let answer = distinct(&[run], conditions)[0].0?;
        let mut spellings = known.iter().filter_map(|(answer, _)| *answer);
        Some((run.id, spellings.find(|other| are_same(answer, other))?))
    };
    finished.iter().filter_map(spelled).collect()
}

fn is_among(answer: Option<&str>, known: &[(Option<&str>, &Run)]) -> bool {
    known.iter().any(|(other, _)| match answer.zip(*other) {
        Some((a, b)) => are_same(a, b),
        None => answer == *other,
    })
}

/// For the runs of one instance: whether a config gives an answer that another config never gives.
fn disagreement(runs: &[&Run], conditions: &Conditions) -> Option<Disagreement> {
    let all = distinct(runs, conditions);
    let lacks_one = |of_config: &[&Run]| {
        let of_config = distinct(of_config, conditions);
        all.iter().any(|(answer, _)| !is_among(*answer, &of_config))
    };
    (all.len() > 1 && repeats(runs).any(lacks_one)).then(|| Disagreement {
        instance: runs[0].key.instance.clone(),
        answers: all
            .iter()
            .map(|(answer, run)| (answer.map(str::to_owned), run.key.config.clone()))
            .collect(),
    })
}

/// Among the finished `runs`, which are in order of instance and config.
pub fn disagreements(runs: &[&Run], conditions: &Conditions) -> Vec<Disagreement> {
    if conditions.answers.is_empty() {
        return Vec::new();
    }
    let finished = runs.iter().copied().filter(|run| run.is_finished()).collect_vec();
    let instances = finished.chunk_by(|a, b| a.key.instance == b.key.instance);
    instances.filter_map(|runs| disagreement(runs, conditions)).collect()
}

/// For the questions that set several configs side by side, and have no base to judge them by.
pub fn note_disagreements(runs: &[&Run], conditions: &Conditions, notes: &mut Notes) {
    notes.push_list(disagreements(runs, conditions), Note::ConfigsDisagree);
}

/// How many of the finished `runs` give no answer, though one is expected.
pub fn unanswered(runs: &[&Run], conditions: &Conditions) -> usize {
    let is_expected = |run: &Run| conditions.expected_answers.contains_key(&run.key.instance);
    let silent = runs.iter().filter(|run| run.is_finished() && answer(run, conditions).is_none());
    silent.filter(|run| is_expected(run)).count()
}

/// The answers of one instance, from the runs that ended well.
pub struct InstanceAnswers {
    pub instance: String,
    pub disagreement: Option<Disagreement>,
    pub do_repeats_disagree: bool,
    pub unanswered: usize,
}

/// Empty if the database has neither answers nor expected answers.
pub fn by_instance(selection: &Selection) -> Result<Vec<InstanceAnswers>> {
    let snapshot = &selection.source.snapshot;
    if snapshot.tag(ANSWER_TAG)?.is_empty() && snapshot.expected_answers()?.is_empty() {
        return Ok(Vec::new());
    }
    let conditions = selection.source.conditions()?;
    let mut runs = rules::for_measures(&selection.all_runs(), conditions).runs;
    runs.retain(|run| has_ended_well(run));
    let of_instance = |runs: &[&Run]| InstanceAnswers {
        instance: runs[0].key.instance.clone(),
        disagreement: disagreement(runs, conditions),
        do_repeats_disagree: repeats(runs).any(|runs| distinct(runs, conditions).len() > 1),
        unanswered: unanswered(runs, conditions),
    };
    Ok(runs.chunk_by(|a, b| a.key.instance == b.key.instance).map(of_instance).collect())
}
