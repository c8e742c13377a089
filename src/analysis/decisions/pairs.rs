//! The runs of two configs, paired by instance and by their other factors.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;

use super::sides::OtherFactors;
use crate::analysis::selection::answers::{self, Check};
use crate::analysis::selection::measure::Measure;
use crate::analysis::selection::rules::{self, has_timed_out};
use crate::analysis::terms::{Difference, PairName, Reason};
use crate::campaign::run::Run;
use crate::stats::estimate::{Estimate, Sample, difference};
use crate::stats::moments::Moments;

/// Positions among the sides of a pair.
pub const BASE: usize = 0;
pub const NEW: usize = 1;

/// An unfinished run counts as this many times its instance's worst run, as in the PAR2 score.
pub const PENALTY: f64 = 2.0;
/// A single run may have stalled, so it shows only a change by at least this factor.
pub const LEAST_FROM_SINGLE_RUNS: f64 = 2.5;

/// The logarithms of one side's values.
#[derive(Clone, Copy)]
pub struct Logs {
    pub sample: Sample,
    /// The variance that sampling and rounding alone give their mean.
    pub least_variance: f64,
}

pub fn log_ratio([base, new]: [Logs; 2]) -> f64 {
    new.sample.mean - base.sample.mean
}

pub fn least_variance([base, new]: [Logs; 2]) -> f64 {
    base.least_variance + new.least_variance
}

/// One pair's logarithm of new over base, by Welch's test on its repeats.
pub fn welch(logs: [Logs; 2]) -> Estimate {
    difference(logs.map(|side| side.sample)).with_variance_of_at_least(least_variance(logs))
}

/// One config's runs of one instance.
#[derive(Default)]
pub struct Side<'r> {
    /// The runs that finished with a value that is not negative.
    pub measured: Vec<&'r Run>,
    /// How many finished without one.
    unmeasured: usize,
    pub unfinished: Vec<&'r Run>,
    /// The runs whose answers count. It is empty if no run has an answer.
    answering: Vec<&'r Run>,
    /// Why runs are in neither list.
    left_out: Vec<Reason>,
}

impl Side<'_> {
    pub fn finished(&self) -> usize {
        self.measured.len() + self.unmeasured
    }

    pub fn runs(&self) -> usize {
        self.finished() + self.unfinished.len()
    }

    pub fn is_unrun(&self) -> bool {
        self.runs() == 0 && self.left_out.is_empty()
    }

    /// The parts of its runs that did not finish, and that crashed. Both are NaN without runs.
    pub fn failure_rates(&self) -> [f64; 2] {
        let crashes = self.unfinished.iter().filter(|run| rules::has_crashed(run)).count();
        [self.unfinished.len(), crashes].map(|runs| runs as f64 / self.runs() as f64)
    }

    /// The values of the measured runs, in which a time of 0 is half a step.
    pub fn values(&self, measure: &Measure) -> impl Iterator<Item = f64> {
        self.measured.iter().filter_map(|run| measure.positive_or_zero(run))
    }

    /// Why it has no value although it finished, if that is so.
    pub fn why_no_value(&self) -> Option<&Reason> {
        self.left_out.iter().find(|reason| reason.is_of_value() && self.measured.is_empty())
    }

    /// `unfinished` gives the logarithm that an unfinished run counts as, if it counts.
    fn logs(&self, measure: &Measure, unfinished: impl Fn(&Run) -> Option<f64>) -> Option<Logs> {
        let measured = self.measured.iter().filter_map(|run| measure.positive(run)).map(f64::ln);
        let stand_ins = self.unfinished.iter().filter_map(|run| unfinished(run));
        let sample = measured.chain(stand_ins).collect::<Moments>().sample();
        let sampling: f64 = self.measured.iter().map(|run| measure.sampling_variance(run)).sum();
        let least_variance =
            sampling / sample.n.powi(2) + measure.rounding_variance(sample.mean.exp());
        (sample.n > 0.0).then_some(Logs { sample, least_variance })
    }
}

/// For values with a 0 among them, which has no logarithm: the logarithm of each side's mean stands in.
/// If all are 0, the ratio is 1. If only one side's are, there is no ratio.
fn logs_of_means(sides: [Sample; 2], measure: &Measure) -> Option<[Logs; 2]> {
    let logs = |sample: Sample| match sample.mean {
        0.0 => Logs { sample, least_variance: 0.0 },
        mean => Logs {
            sample: Sample { mean: mean.ln(), ..sample.scaled(1.0 / mean) },
            least_variance: measure.rounding_variance(mean),
        },
    };
    let [base, new] = sides;
    (base.n.min(new.n) > 0.0 && (base.mean == 0.0) == (new.mean == 0.0)).then(|| sides.map(logs))
}

pub struct Pair<'r> {
    pub name: PairName,
    pub sides: [Side<'r>; 2],
    pub answers: Check,
    /// The mean of each side, if both have measured runs and one of those is exactly 0.
    pub means_with_zero: Option<[f64; 2]>,
    /// Of the measured runs, if they give a ratio.
    pub finished: Option<[Logs; 2]>,
    /// The same with the unfinished runs too, if either side has a measured one.
    pub penalised: Option<[Logs; 2]>,
}

impl<'r> Pair<'r> {
    /// Fills `means_with_zero`, `finished` and `penalised`.
    pub fn measure(&mut self, measure: &Measure) {
        let measured = || self.sides.iter().flat_map(|side| &side.measured);
        let has_zero = measured().any(|run| measure.is_zero(run));
        let samples = |penalty: Option<f64>| {
            self.sides.each_ref().map(|side| {
                let stand_ins = side.unfinished.iter().filter_map(|_| penalty.map(f64::exp));
                side.values(measure).chain(stand_ins).collect::<Moments>().sample()
            })
        };
        let both = |penalty: Option<f64>| {
            if has_zero {
                return logs_of_means(samples(penalty), measure);
            }
            let [base, new] = self.sides.each_ref().map(|side| side.logs(measure, |_| penalty));
            Some([base?, new?])
        };
        let finished = both(None);
        let has_both = self.sides.iter().all(|side| !side.measured.is_empty());
        self.means_with_zero = (has_zero && has_both).then(|| samples(None).map(|side| side.mean));
        // Without a direction, no value is known to be a penalty.
        if !self.has_unfinished() || !measure.is_directed() {
            (self.finished, self.penalised) = (finished, finished);
            return;
        }
        // What an unfinished run had reached says nothing of a metric that is better when higher.
        let unfinished = self
            .sides
            .iter()
            .flat_map(|side| &side.unfinished)
            .filter(|_| !measure.is_better_higher);
        let values = measured()
            .chain(unfinished)
            .filter_map(|run| measure.positive(run).or(measure.lower_bound(run)));
        let worst = values.map(|value| measure.direction() * value.ln()).reduce(f64::max);
        let penalty = worst.map(|worst| measure.direction() * (worst + PENALTY.ln()));
        let penalised = measured().next().and_then(|_| both(penalty));
        (self.finished, self.penalised) = (finished, penalised.or(finished));
    }

    /// The logarithms with the new side's timeouts at their lower bounds, if it has any and the base
    /// has none. `longest` stands in for a bound that is not known.
    pub fn with_lower_bounds(&self, measure: &Measure, longest: Option<f64>) -> Option<[Logs; 2]> {
        let [base, new] = &self.sides;
        let times_out = |side: &Side<'_>| side.unfinished.iter().any(|run| has_timed_out(run));
        let usual = new.logs(measure, |_| None).map_or(f64::MIN, |logs| logs.sample.mean);
        let bound = |run: &Run| {
            let bound = measure.lower_bound(run).or(longest.filter(|_| has_timed_out(run)))?;
            Some(bound.ln().max(usual))
        };
        let logs = [base.logs(measure, |_| None)?, new.logs(measure, bound)?];
        (measure.is_cost && times_out(new) && !times_out(base)).then_some(logs)
    }

    /// Whether every measured run of both sides is exactly 0.
    pub fn is_zero(&self) -> bool {
        self.means_with_zero == Some([0.0; 2])
    }

    /// Why a side has no value, if both sides finished.
    pub fn why_no_value(&self) -> Option<&Reason> {
        let reason = self.sides.iter().find_map(Side::why_no_value);
        reason.filter(|_| self.sides.iter().all(|side| side.finished() > 0))
    }

    pub fn has_changed_answer(&self) -> bool {
        matches!(self.answers, Check::Changed(_))
    }

    pub fn has_unfinished(&self) -> bool {
        self.sides.iter().any(|side| !side.unfinished.is_empty())
    }

    /// Whether `side` finished a smaller fraction of its runs than the other side did.
    pub fn finishes_less_often(&self, side: usize) -> bool {
        self.sides[side].failure_rates()[0] > self.sides[1 - side].failure_rates()[0]
    }

    /// The same, or it finished as often and crashed where the other side timed out.
    pub fn ends_worse(&self, side: usize) -> bool {
        self.sides[side].failure_rates() > self.sides[1 - side].failure_rates()
    }

    /// Whether `side` never finished, though the other side did.
    pub fn never_finishes(&self, side: usize) -> bool {
        self.finishes_less_often(side) && self.sides[side].finished() == 0
    }

    /// Why some of its runs cannot be set against the others, if that is so.
    pub fn difference(&self) -> Option<Difference> {
        self.sides.iter().flat_map(|side| &side.left_out).find_map(|reason| match reason {
            Reason::Unlike(difference) => Some(*difference),
            _ => None,
        })
    }

    /// Why it lacks some of its runs, each cause with its side. `None` is no run at all.
    pub fn gaps(&self) -> impl Iterator<Item = (Option<Reason>, usize)> {
        self.sides.iter().enumerate().flat_map(|(position, side)| {
            let statuses = side.unfinished.iter().map(|run| Reason::Status(run.status.clone()));
            let reasons = statuses.chain(side.left_out.iter().cloned()).unique().map(Some);
            let no_run = (side.runs() == 0 && side.left_out.is_empty()).then_some(None);
            reasons.chain(no_run).map(move |cause| (cause, position))
        })
    }
}

/// A pair for every instance that either side has, in order. They are yet to be measured.
pub fn pair<'r>(runs: [&[&'r Run]; 2], measure: &Measure, others: &OtherFactors) -> Vec<Pair<'r>> {
    let both = runs[BASE].iter().merge_by(runs[NEW], |a, b| a.key <= b.key).copied().collect_vec();
    let counted = rules::for_measures(&both, &measure.conditions)
        .with_equal_ranks(&measure.conditions, |run| others.shared_by(run))
        .with_fair_limits(&measure.conditions, None)
        .with_positive_value_or_zero(measure);
    let reasons: HashMap<i64, Reason> =
        counted.left_out.into_iter().map(|(run, reason)| (run.id, reason)).collect();
    let has_answers = !measure.conditions.answers.is_empty();
    let mut pairs: BTreeMap<_, [Side<'r>; 2]> = BTreeMap::new();
    for (position, runs) in runs.into_iter().enumerate() {
        for &run in runs {
            let side =
                &mut pairs.entry((&run.key.instance, others.shared_by(run))).or_default()[position];
            let reason = reasons.get(&run.id);
            let is_unmeasured = reason.is_some_and(Reason::is_of_value);
            if has_answers && answers::has_ended_well(run) && (reason.is_none() || is_unmeasured) {
                side.answering.push(run);
            }
            match reason {
                None if run.is_finished() => side.measured.push(run),
                None => side.unfinished.push(run),
                Some(reason) => {
                    side.unmeasured += usize::from(is_unmeasured);
                    side.left_out.push(reason.clone());
                }
            }
        }
    }
    let pairs = pairs.into_iter().map(|((instance, others), sides)| {
        let other_factors = (!others.is_empty()).then(|| others.to_owned());
        let name = PairName { instance: instance.clone(), other_factors };
        let answers =
            answers::check(sides.each_ref().map(|side| &side.answering[..]), &measure.conditions);
        Pair { name, sides, answers, means_with_zero: None, finished: None, penalised: None }
    });
    pairs.collect()
}
