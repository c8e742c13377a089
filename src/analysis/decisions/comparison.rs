//! One config against another, paired by instance. It needs only the runs and their measure.

use std::cell::LazyCell;
use std::collections::HashSet;

use anyhow::{Result, bail};
use indexmap::IndexMap;
use itertools::Itertools;

use super::log_ratios::{self, LogRatio};
use super::pairs::{self, BASE, Logs, NEW, Pair};
use super::sides::OtherFactors;
use super::zeros;
use crate::analysis::notes::{Note, Notes};
use crate::analysis::refusal::Refusal;
use crate::analysis::selection::answers::Check;
use crate::analysis::selection::machines::{self, Allowance, Models};
use crate::analysis::selection::measure::Measure;
use crate::analysis::selection::rules::has_timed_out;
use crate::analysis::terms::{ChangedAnswer, Gap, PairName, Reason};
use crate::analysis::total::{Finishing, Hindrance, Total};
use crate::campaign::run::Run;
use crate::stats::LEVEL;
use crate::stats::estimate::Estimate;

pub struct Comparison<'r> {
    /// Adjusted for the CPU models, where those differ.
    pub measure: Measure,
    pub pairs: Vec<Pair<'r>>,
    pub allowance: Allowance,
    pub total: Total,
    /// See [`Measure::counts_idle_time`].
    pub counts_idle_time: bool,
}

/// The p-value that a verdict rests on. Penalties widen an interval, which must not hide a change
/// if the unfinished runs all point the same way as the finished ones.
pub fn decisive_p(
    finished: Estimate,
    penalised: Estimate,
    pairs: &[Pair<'_>],
    direction: f64,
) -> f64 {
    let winner = if direction * finished.value < 0.0 { NEW } else { BASE };
    let agree = finished.value * penalised.value > 0.0
        && !pairs.iter().any(|pair| pair.finishes_less_often(winner));
    if agree && finished.p() < penalised.p() { finished.p() } else { penalised.p() }
}

fn finishing(pairs: &[Pair<'_>]) -> Finishing {
    let never = |side| pairs.iter().filter(|pair| pair.never_finishes(side)).count();
    let less_often =
        |side| pairs.iter().filter(|pair| pair.finishes_less_often(side)).count() - never(side);
    Finishing {
        no_longer: never(NEW),
        less_often: less_often(NEW),
        newly: never(BASE),
        more_often: less_often(BASE),
    }
}

fn changed_answers(pairs: &[Pair<'_>], measure: &Measure) -> Vec<ChangedAnswer> {
    let changed = |pair: &Pair<'_>| {
        let Check::Changed(answers) = &pair.answers else { return None };
        let expected = measure.conditions.expected_answers.get(&pair.name.instance).cloned();
        Some(ChangedAnswer { pair: pair.name.clone(), answers: answers.clone(), expected })
    };
    pairs.iter().filter_map(changed).collect()
}

fn without_value(pairs: &[Pair<'_>]) -> Vec<(Reason, Vec<PairName>)> {
    let named =
        pairs.iter().filter_map(|pair| Some((pair.why_no_value()?.clone(), pair.name.clone())));
    named.into_group_map().into_iter().sorted_by(|(a, _), (b, _)| a.cmp(b)).collect()
}

/// By the runs of the pairs that have a ratio.
fn allow_for_machines(
    pairs: &[Pair<'_>],
    measure: &Measure,
    others: &OtherFactors,
) -> (Allowance, Measure) {
    let paired =
        pairs.iter().filter(|pair| pair.sides.iter().all(|side| !side.measured.is_empty()));
    let sides = [BASE, NEW].map(|side| {
        paired.clone().flat_map(|pair| &pair.sides[side].measured).copied().collect_vec()
    });
    let new_ids = LazyCell::new(|| sides[NEW].iter().map(|run| run.id).collect::<HashSet<_>>());
    let all_sides = pairs.iter().flat_map(|pair| &pair.sides);
    let runs = all_sides
        .flat_map(|side| side.measured.iter().chain(&side.unfinished))
        .copied()
        .collect_vec();
    let models = Models::of(measure, &runs, |run| {
        ((&run.key.instance, others.shared_by(run)), new_ids.contains(&run.id))
    });
    Allowance::new(measure, models, &sides)
}

impl<'r> Comparison<'r> {
    pub fn new(
        configs: [String; 2],
        runs: [&[&'r Run]; 2],
        measure: &Measure,
        others: &OtherFactors,
    ) -> Self {
        let (mut pairs, direction) = (pairs::pair(runs, measure, others), measure.direction());
        let (allowance, measure) = allow_for_machines(&pairs, measure, others);
        pairs.iter_mut().for_each(|pair| pair.measure(&measure));
        let ratios = log_ratios::of_finished(&pairs, &measure);
        let with_penalties =
            pairs.iter().zip(&ratios).filter_map(|(pair, ratio)| match pair.has_unfinished() {
                true => Some(LogRatio::new(pair, pair.penalised?)),
                false => *ratio,
            });
        let penalised = allowance.apply(log_ratios::mean(with_penalties));
        let finished = allowance.apply(log_ratios::mean(ratios.into_iter().flatten()));
        let is_mixed = finished.p() < LEVEL && finished.value * penalised.value < 0.0;
        let finished_pairs = || pairs.iter().filter(|pair| pair.finished.is_some());
        let difference =
            pairs.iter().find_map(Pair::difference).filter(|_| finished_pairs().next().is_none());
        let (zero_changes, without_value) =
            (zeros::changes(&pairs, &measure), without_value(&pairs));
        let is_unlike = |pair: &Pair<'_>| pair.finished.is_none() && pair.difference().is_some();
        let took_turns = machines::took_turns(&measure, runs);
        let total = Total {
            configs,
            measure: measure.display_name(),
            is_time: measure.is_time(),
            direction,
            is_directed: measure.is_directed(),
            finished,
            penalised,
            p: if is_mixed {
                finished.p()
            } else {
                decisive_p(finished, penalised, &pairs, direction)
            },
            is_mixed,
            pairs: pairs.len(),
            finished_pairs: finished_pairs().count(),
            lacks_only_unfinished: zero_changes.is_empty()
                && without_value.is_empty()
                && !pairs.iter().any(is_unlike),
            zero_changes,
            without_value,
            broken: Vec::new(),
            finished_by_side: [BASE, NEW]
                .map(|side| pairs.iter().filter(|pair| pair.sides[side].finished() > 0).count()),
            unrun_by_side: [BASE, NEW]
                .map(|side| pairs.iter().filter(|pair| pair.sides[side].is_unrun()).count()),
            only_finished_pair: finished_pairs().exactly_one().ok().map(|pair| pair.name.clone()),
            has_other_factors: others.vary,
            has_repeats: finished_pairs()
                .flat_map(|pair| &pair.sides)
                .any(|side| side.measured.len() > 1),
            has_timeouts: runs.iter().flat_map(|runs| *runs).any(|run| has_timed_out(run)),
            took_turns: took_turns == Some(true),
            is_of_batches: took_turns == Some(false) && measure.depends_on_machine(&runs.concat()),
            finishing: finishing(&pairs),
            changed_answers: changed_answers(&pairs, &measure),
            hindrance: difference.map(Hindrance::Unlike).or(allowance.hindrance_of(&finished)),
            other_clock: None,
            is_overruled: false,
        };
        let counts_idle_time = measure.counts_idle_time(&runs.concat());
        Self { measure, pairs, allowance, total, counts_idle_time }
    }

    /// Lets the verdict heed the same comparison by the `other` clock, if most pairs have that.
    pub fn heed(&mut self, other: &Self) {
        if 2 * other.total.finished_pairs > self.total.finished_pairs {
            let do_differ = self.total.verdict() != other.total.verdict();
            let is_overruled = do_differ && other.counts_idle_time;
            self.total.is_overruled = do_differ && self.counts_idle_time;
            self.total.other_clock = Some(Box::new(Total { is_overruled, ..other.total.clone() }));
        }
    }

    pub fn finished_pairs(&self) -> impl Iterator<Item = &Pair<'r>> {
        self.pairs.iter().filter(|pair| pair.finished.is_some())
    }

    /// Without the pairs that are always 0, which say nothing of the noise on the others.
    pub fn finished_logs(&self) -> Vec<[Logs; 2]> {
        self.pairs.iter().filter(|pair| !pair.is_zero()).filter_map(|pair| pair.finished).collect()
    }

    /// The finished pairs' mean cost with every gain capped at `cap`. It is at least the true cost,
    /// and a few large gains cannot widen its interval.
    pub fn cost_with_capped_gains(&self, cap: f64) -> Estimate {
        let direction = self.total.direction;
        let ratios = log_ratios::of_finished(&self.pairs, &self.measure).into_iter().flatten();
        let capped =
            ratios.update(|ratio| ratio.value = direction * (direction * ratio.value).max(-cap));
        self.allowance.apply(log_ratios::mean(capped)).scaled(direction)
    }

    /// Refuses unless some pair has values, an answer changed, or it is known why the sides are unlike.
    pub fn require_finished_pair(&self) -> Result<()> {
        let Total { hindrance, changed_answers, .. } = &self.total;
        if self.total.measured_pairs() == 0 && hindrance.is_none() && changed_answers.is_empty() {
            bail!(Refusal::NoPairs(self.total.measure.clone(), self.gaps()));
        }
        Ok(())
    }

    fn gaps(&self) -> Vec<Gap> {
        let mut by_cause = IndexMap::<_, Vec<_>>::new();
        for pair in &self.pairs {
            pair.gaps().for_each(|gap| by_cause.entry(gap).or_default().push(pair.name.clone()));
        }
        let gaps = by_cause.into_iter();
        gaps.map(|((cause, side), pairs)| Gap {
            cause,
            config: self.total.configs[side].clone(),
            pairs,
        })
        .collect()
    }

    pub fn note_left_out(&self, notes: &mut Notes) {
        if self.total.finished_by_side != [self.total.pairs; 2] {
            notes.push(Note::FinishedPairs(Box::new(self.total.clone())));
        }
        let by_cause = self.gaps().into_iter().into_group_map_by(|gap| gap.cause.clone());
        let by_cause = by_cause.into_iter().sorted_by(|(a, _), (b, _)| a.cmp(b));
        notes.extend(by_cause.map(|(_, gaps)| Note::LeftOutOfRatio(gaps)));
        notes.push_list(self.allowance.adjusted_models.clone(), Note::AdjustedForProcessors);
        self.note_varying_answers(notes);
    }

    pub fn note_varying_answers(&self, notes: &mut Notes) {
        let varying = self.pairs.iter().filter(|pair| pair.answers == Check::BaseVaries);
        notes.push_list(varying.map(|pair| pair.name.clone()).collect(), |pairs| {
            Note::AnswersVary { base: self.total.configs[BASE].clone(), pairs }
        });
    }
}

/// Compares the configs `old` and `new` of these runs by CPU time.
#[cfg(test)]
pub fn with_comparison<T>(
    rows: &[(&str, &str, &str, f64)],
    read: impl FnOnce(&Comparison<'_>) -> T,
) -> T {
    let runs = crate::analysis::testing::runs(rows);
    let measure = Measure::of_profiles(&runs.iter().collect_vec());
    let (old, new): (Vec<_>, Vec<_>) = runs.iter().partition(|run| run.key.config == "old");
    let configs = ["old", "new"].map(str::to_owned);
    read(&Comparison::new(configs, [&old, &new], &measure, &OtherFactors::default()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::assert_close;
    use crate::analysis::total::Verdict;

    fn total(rows: &[(&str, &str, &str, f64)]) -> Total {
        with_comparison(rows, |comparison| comparison.total.clone())
    }

    #[test]
    fn the_total_is_the_geometric_mean_of_the_ratios() {
        let total = total(&[
            ("a", "old", "ok", 1.0),
            ("a", "new", "ok", 2.0),
            ("b", "old", "ok", 100.0),
            ("b", "new", "ok", 800.0),
            ("c", "old", "ok", 5.0),
        ]);
        // sqrt(2 * 8), which two instances cannot tell from noise.
        assert_close(total.finished.value.exp(), 4.0);
        assert_eq!((total.pairs, total.finished_pairs, total.verdict()), (3, 2, None));
    }

    #[test]
    fn timeouts_that_reverse_a_gain_make_the_verdict_mixed() {
        let total = total(&[
            ("a", "old", "ok", 10.0),
            ("a", "new", "ok", 5.0),
            ("b", "old", "ok", 20.0),
            ("b", "new", "ok", 10.0),
            ("c", "old", "ok", 1.0),
            ("c", "new", "timeout", 16.0),
        ]);
        assert_close(total.finished.value.exp(), 0.5);
        // The timeout counts as 2 * 16 seconds: cbrt(0.5 * 0.5 * 32).
        assert_close(total.penalised.value.exp(), 2.0);
        assert_eq!((total.verdict(), total.finishing.no_longer), (Some(Verdict::Mixed), 1));
    }
}
