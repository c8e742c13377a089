//! Where a series of a sweep answers differently from its start, or no longer finishes.

use std::collections::HashSet;

use itertools::Itertools;

use crate::analysis::decisions::breakage::{USUAL_LIMIT, broken_pairs};
use crate::analysis::decisions::comparison::Comparison;
use crate::analysis::decisions::sides::OtherFactors;
use crate::analysis::selection::answers::{self, Check};
use crate::analysis::selection::axes::Axis;
use crate::analysis::selection::measure::Measure;
use crate::analysis::terms::{ChangedAnswer, PairName};
use crate::campaign::run::Run;

/// Each list has a series at most once, with the smallest value of the tag that has the fault.
#[derive(Default)]
pub struct Faults {
    pub tag: String,
    pub changed_answers: Vec<(f64, ChangedAnswer)>,
    pub failures: Vec<(f64, PairName)>,
    /// The ids of the runs at every value where a series answers differently from its start.
    pub runs_with_other_answers: HashSet<i64>,
}

/// The runs of one series at one value.
type Step<'r> = (f64, Vec<&'r Run>);

/// By the rules of `compare`. Each of `runs` has a number for `tag`.
pub fn find(runs: &[&Run], tag: &Axis, others: &OtherFactors, measure: &Measure) -> Faults {
    let mut faults = Faults { tag: tag.name.clone(), ..Faults::default() };
    let conditions = &measure.conditions;
    if !conditions.answers.is_empty() {
        let answering = runs.iter().copied().filter(|run| answers::has_ended_well(run));
        for series in series_of(answering, tag, others) {
            let (base, mut first_change) = (&series[0].1, None);
            for (value, runs) in &series[1..] {
                if let Check::Changed(answers) = answers::check([base, runs], conditions) {
                    faults.runs_with_other_answers.extend(runs.iter().map(|run| run.id));
                    first_change.get_or_insert((*value, answers));
                }
            }
            faults.changed_answers.extend(first_change.map(|(value, answers)| {
                let pair = name_of(base[0], others);
                let expected = conditions.expected_answers.get(&pair.instance).cloned();
                (value, ChangedAnswer { pair, answers, expected })
            }));
        }
    }
    // A wrong answer counts as a failure, but is already named.
    let unnamed = runs
        .iter()
        .copied()
        .filter(|run| !(run.has_wrong_answer && faults.runs_with_other_answers.contains(&run.id)));
    if unnamed.clone().any(|run| !run.is_finished()) {
        faults.failures = failures(&series_of(unnamed, tag, others), others, measure);
    }
    faults
}

fn name_of(run: &Run, others: &OtherFactors) -> PairName {
    let other_factors = Some(others.of(&run.key.config)).filter(|factors| !factors.is_empty());
    PairName { instance: run.key.instance.clone(), other_factors: other_factors.map(str::to_owned) }
}

/// In order of name, each with its steps in order of value.
fn series_of<'r>(
    runs: impl Iterator<Item = &'r Run>,
    tag: &Axis,
    others: &OtherFactors,
) -> Vec<Vec<Step<'r>>> {
    let value = |run: &Run| tag.number(run).unwrap_or(f64::NAN);
    let by_name = runs.into_group_map_by(|run| (&run.key.instance, others.of(&run.key.config)));
    let steps = |mut runs: Vec<&'r Run>| {
        runs.sort_by(|a, b| value(a).total_cmp(&value(b)));
        let by_value = runs.chunk_by(|a, b| value(a) == value(b));
        by_value.map(|runs| (value(runs[0]), runs.to_vec())).collect()
    };
    by_name.into_iter().sorted_by_key(|(name, _)| *name).map(|(_, runs)| steps(runs)).collect()
}

/// Sets each value at which some run did not finish against the starts of the series that have it.
fn failures(
    all_series: &[Vec<Step<'_>>],
    others: &OtherFactors,
    measure: &Measure,
) -> Vec<(f64, PairName)> {
    let later = all_series.iter().flat_map(|series| &series[1..]);
    let suspects = later.filter(|(_, runs)| runs.iter().any(|run| !run.is_finished()));
    let values = suspects.map(|(value, _)| *value).sorted_by(f64::total_cmp).dedup();
    let broken_at = |value: f64| {
        let mut sides = [Vec::new(), Vec::new()];
        for series in all_series {
            if let Some((_, runs)) = series[1..].iter().find(|(other, _)| *other == value) {
                sides[0].extend(&series[0].1);
                sides[1].extend(runs);
            }
        }
        sides.iter_mut().for_each(|runs: &mut Vec<&Run>| runs.sort_by_key(|run| &run.key));
        let comparison =
            Comparison::new(Default::default(), [&sides[0], &sides[1]], measure, others);
        broken_pairs(&comparison, USUAL_LIMIT.ln_1p()).into_iter().map(move |pair| (value, pair))
    };
    values.flat_map(broken_at).unique_by(|(_, pair)| pair.clone()).collect()
}
