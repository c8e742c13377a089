//! The runs of two configs, paired by instance and by their other factors.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::sides::OtherFactors;
use crate::analysis::measure::Measure;
use crate::campaign::run::Run;
use crate::stats::estimate::Sample;
use crate::stats::moments::Moments;

/// An unfinished run counts as this many times its instance's worst run, as in the PAR2 score.
const PENALTY: f64 = 2.0;

/// The logarithms of one side's values, and the least variance of their mean.
#[derive(Clone, Copy)]
pub struct Logs {
    pub sample: Sample,
    pub sampling_variance: f64,
}

/// One config's runs of one instance.
#[derive(Default)]
pub struct Side<'a> {
    /// Those that finished with a positive value.
    pub measured: Vec<&'a Run>,
    /// Those that finished without one.
    pub unmeasured: usize,
    pub unfinished: Vec<&'a Run>,
}

pub struct Pair<'a> {
    pub instance: &'a str,
    /// The factors that both sides share, if those vary.
    pub others: &'a str,
    /// Both, as in `grid (memory=far)`.
    pub name: String,
    /// The base, then the new config.
    pub sides: [Side<'a>; 2],
    /// Of the measured runs, if both sides have some.
    pub finished: Option<[Logs; 2]>,
    /// The same with the unfinished runs too, if either side has a measured one.
    pub charged: Option<[Logs; 2]>,
}

impl Side<'_> {
    pub fn finished(&self) -> usize {
        self.measured.len() + self.unmeasured
    }

    pub fn runs(&self) -> usize {
        self.finished() + self.unfinished.len()
    }

    /// NaN without runs.
    fn finished_part(&self) -> f64 {
        self.finished() as f64 / self.runs() as f64
    }

    /// `charge` is the logarithm that each unfinished run counts as, if they count.
    fn logs(&self, measure: &Measure, charge: Option<f64>) -> Option<Logs> {
        let measured = self.measured.iter().filter_map(|run| measure.of(run)).map(f64::ln);
        let charges = self.unfinished.iter().filter_map(|_| charge);
        let sample = measured.chain(charges).collect::<Moments>().sample();
        let sampling: f64 = self.measured.iter().map(|run| measure.sampling_variance(run)).sum();
        (sample.n > 0.0).then(|| Logs { sample, sampling_variance: sampling / sample.n.powi(2) })
    }
}

impl<'a> Pair<'a> {
    fn new(
        (instance, others): (&'a str, &'a str),
        sides: [Side<'a>; 2],
        measure: &Measure,
    ) -> Self {
        let both =
            |charge| Some([sides[0].logs(measure, charge)?, sides[1].logs(measure, charge)?]);
        let measured = || sides.iter().flat_map(|side| &side.measured);
        // What an unfinished run had reached says nothing of a metric that is better when higher.
        let unfinished =
            sides.iter().flat_map(|side| &side.unfinished).filter(|_| !measure.is_better_higher);
        let values = measured().chain(unfinished).filter_map(|run| measure.of(run));
        let worst = values.map(|value| measure.direction() * value.ln()).reduce(f64::max);
        let charge = worst.map(|worst| measure.direction() * (worst + PENALTY.ln()));
        let (finished, charged) = (both(None), measured().next().and_then(|_| both(charge)));
        let name =
            if others.is_empty() { instance.to_owned() } else { format!("{instance} ({others})") };
        Self { instance, others, name, sides, finished, charged }
    }

    pub fn has_unfinished(&self) -> bool {
        self.sides.iter().any(|side| !side.unfinished.is_empty())
    }

    /// Whether `side` finished a smaller part of its runs than the other did.
    pub fn finishes_less_often(&self, side: usize) -> bool {
        self.sides[side].finished_part() < self.sides[1 - side].finished_part()
    }

    /// Whether `side` never finished, though the other did.
    pub fn never_finishes(&self, side: usize) -> bool {
        self.finishes_less_often(side) && self.sides[side].finished() == 0
    }
}

/// Every instance that either side has run, in order. A run that has yet to end is no run.
pub fn pair<'a>(
    runs: [&[&'a Run]; 2],
    measure: &Measure,
    others: &'a OtherFactors,
) -> Vec<Pair<'a>> {
    let vary = others.vary();
    let mut instances: BTreeMap<(&str, &str), [Side<'a>; 2]> = BTreeMap::new();
    for (side, runs) in runs.into_iter().enumerate() {
        for &run in runs {
            let own = &mut instances
                .entry((&run.key.instance, if vary { others.of(run) } else { "" }))
                .or_default()[side];
            match measure.of(run) {
                _ if run.is_pending() => {}
                _ if !run.is_finished() => own.unfinished.push(run),
                Some(value) if value > 0.0 => own.measured.push(run),
                _ => own.unmeasured += 1,
            }
        }
    }
    instances.into_iter().map(|(instance, sides)| Pair::new(instance, sides, measure)).collect()
}

/// Why `pair` lacks some of its runs, such as `timeout`, each with its side.
pub fn gaps(pair: &Pair<'_>, measure: &Measure) -> Vec<(String, usize)> {
    let mut gaps = Vec::new();
    for (position, side) in pair.sides.iter().enumerate() {
        let statuses = side.unfinished.iter().map(|run| run.status.clone()).unique();
        let lacks_run = (side.runs() == 0).then(|| "no run".to_owned());
        let lacks_value = (side.unmeasured > 0).then(|| format!("no {} above 0", measure.words()));
        let reasons = statuses.chain(lacks_run).chain(lacks_value);
        gaps.extend(reasons.map(|reason| (reason, position)));
    }
    gaps
}
