//! The runs of two configs, paired by instance and by their other factors.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::sides::OtherFactors;
use crate::analysis::selection::measure::Measure;
use crate::analysis::selection::rules;
use crate::analysis::terms::{GapCause, PairName, Reason};
use crate::campaign::run::Run;
use crate::stats::estimate::{Estimate, Sample, difference};
use crate::stats::moments::Moments;

/// Positions among the sides of a pair.
pub const BASE: usize = 0;
pub const NEW: usize = 1;

/// An unfinished run counts as this many times its instance's worst run, as in the PAR2 score.
const PENALTY: f64 = 2.0;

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
    /// The runs that finished with a positive value.
    pub measured: Vec<&'r Run>,
    /// How many finished without one.
    unmeasured: usize,
    pub unfinished: Vec<&'r Run>,
}

impl Side<'_> {
    pub fn finished(&self) -> usize {
        self.measured.len() + self.unmeasured
    }

    pub fn runs(&self) -> usize {
        self.finished() + self.unfinished.len()
    }

    /// NaN without runs.
    fn finished_fraction(&self) -> f64 {
        self.finished() as f64 / self.runs() as f64
    }

    /// `penalty` is the logarithm that each unfinished run counts as, if they count.
    fn logs(&self, measure: &Measure, penalty: Option<f64>) -> Option<Logs> {
        let measured = self.measured.iter().filter_map(|run| measure.of(run)).map(f64::ln);
        let penalties = self.unfinished.iter().filter_map(|_| penalty);
        let sample = measured.chain(penalties).collect::<Moments>().sample();
        let sampling: f64 = self.measured.iter().map(|run| measure.sampling_variance(run)).sum();
        let least_variance =
            sampling / sample.n.powi(2) + measure.rounding_variance(sample.mean.exp());
        (sample.n > 0.0).then_some(Logs { sample, least_variance })
    }
}

pub struct Pair<'r> {
    pub name: PairName,
    pub sides: [Side<'r>; 2],
    /// Of the measured runs, if both sides have some.
    pub finished: Option<[Logs; 2]>,
    /// The same with the unfinished runs too, if either side has a measured one.
    pub penalised: Option<[Logs; 2]>,
}

impl<'r> Pair<'r> {
    fn new(name: PairName, sides: [Side<'r>; 2], measure: &Measure) -> Self {
        let both = |penalty| {
            Some([sides[BASE].logs(measure, penalty)?, sides[NEW].logs(measure, penalty)?])
        };
        let measured = || sides.iter().flat_map(|side| &side.measured);
        // What an unfinished run had reached says nothing of a metric that is better when higher.
        let unfinished =
            sides.iter().flat_map(|side| &side.unfinished).filter(|_| !measure.is_better_higher);
        let values = measured().chain(unfinished).filter_map(|run| measure.of(run));
        let worst = values.map(|value| measure.direction() * value.ln()).reduce(f64::max);
        let penalty = worst.map(|worst| measure.direction() * (worst + PENALTY.ln()));
        let (finished, penalised) = (both(None), measured().next().and_then(|_| both(penalty)));
        Self { name, sides, finished, penalised }
    }

    pub fn has_unfinished(&self) -> bool {
        self.sides.iter().any(|side| !side.unfinished.is_empty())
    }

    /// Whether `side` finished a smaller fraction of its runs than the other side did.
    pub fn finishes_less_often(&self, side: usize) -> bool {
        self.sides[side].finished_fraction() < self.sides[1 - side].finished_fraction()
    }

    /// Whether `side` never finished, though the other side did.
    pub fn never_finishes(&self, side: usize) -> bool {
        self.finishes_less_often(side) && self.sides[side].finished() == 0
    }

    /// Why it lacks some of its runs, each cause with its side.
    pub fn gaps(&self) -> impl Iterator<Item = (GapCause, usize)> {
        self.sides.iter().enumerate().flat_map(|(position, side)| {
            let statuses =
                side.unfinished.iter().map(|run| GapCause::Status(run.status.clone())).unique();
            let no_run = (side.runs() == 0).then_some(GapCause::NoRun);
            let no_value = (side.unmeasured > 0).then_some(GapCause::NoPositiveValue);
            statuses.chain(no_run).chain(no_value).map(move |cause| (cause, position))
        })
    }
}

/// A pair for every instance that either side has, in order.
pub fn pair<'r>(runs: [&[&'r Run]; 2], measure: &Measure, others: &OtherFactors) -> Vec<Pair<'r>> {
    let vary = others.vary();
    let key =
        |run: &'r Run| (&run.key.instance, if vary { others.of(&run.key.config) } else { "" });
    let mut pairs: BTreeMap<_, [Side<'r>; 2]> = BTreeMap::new();
    for (position, runs) in runs.into_iter().enumerate() {
        let counted = rules::comparable(runs, measure);
        for run in counted.runs {
            pairs.entry(key(run)).or_default()[position].measured.push(run);
        }
        for (run, reason) in counted.left_out {
            let side = &mut pairs.entry(key(run)).or_default()[position];
            match reason {
                Reason::Pending => {}
                Reason::Unfinished => side.unfinished.push(run),
                _ => side.unmeasured += 1,
            }
        }
    }
    let pairs = pairs.into_iter().map(|((instance, others), sides)| {
        let other_factors = (!others.is_empty()).then(|| others.to_owned());
        Pair::new(PairName { instance: instance.clone(), other_factors }, sides, measure)
    });
    pairs.collect()
}
