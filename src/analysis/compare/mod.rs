//! One config against another, paired by instance.

pub mod functions;
pub mod instances;
pub mod pairs;
pub mod sentence;
pub mod sides;
mod subject;
mod times;

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::Analysis;
use super::measure::Measure;
use crate::campaign::run::Run;
use crate::stats::LEVEL;
use crate::stats::estimate::{Estimate, difference};
use crate::stats::moments::Moments;
use crate::wording::{count, list};
use pairs::{Logs, Pair};
use sides::OtherFactors;
pub use subject::{Request, Subject, by_function, by_instance};

/// What the new config is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Faster,
    Slower,
    /// The finished pairs say one thing, and counting the unfinished runs reverses it.
    Mixed,
}

impl Verdict {
    /// Of a change that is slower where `cost` is above 0, if its test's `q` counts.
    pub fn of(cost: f64, q: f64) -> Option<Self> {
        (q < LEVEL).then_some(if cost > 0.0 { Self::Slower } else { Self::Faster })
    }

    pub fn name(self) -> &'static str {
        ["faster", "slower", "mixed"][self as usize]
    }
}

pub struct Comparison<'a> {
    pub configs: [String; 2],
    pub measure: &'a Measure,
    pub pairs: Vec<Pair<'a>>,
    /// The mean logarithm of new over base on the finished pairs, and with unfinished runs charged.
    pub finished: Estimate,
    pub charged: Estimate,
    /// The finished pairs.
    pub n: usize,
    /// What a sentence calls a pair.
    pub noun: &'static str,
}

/// One pair's logarithm of new over base, by Welch's test on its repeats.
fn of_one_pair(logs: [Logs; 2], measure: &Measure) -> Estimate {
    difference(logs.map(|own| own.sample)).with_variance_of_at_least(least_variance(logs, measure))
}

fn least_variance(logs: [Logs; 2], measure: &Measure) -> f64 {
    let own = |own: &Logs| own.sampling_variance + measure.rounding_variance(own.sample.mean.exp());
    logs.iter().map(own).sum()
}

fn log_ratio([base, new]: [Logs; 2]) -> f64 {
    new.sample.mean - base.sample.mean
}

/// The paired t interval of what `adjust` makes of the log ratios. It is no narrower than sampling,
/// rounding and the repeats' own noise allow.
fn of_pairs(pairs: &[[Logs; 2]], measure: &Measure, adjust: impl Fn(f64) -> f64) -> Estimate {
    if let [only] = pairs {
        return of_one_pair(*only, measure);
    }
    let noise = |own: &Logs| {
        let known = own.sampling_variance + measure.rounding_variance(own.sample.mean.exp());
        known.max(own.sample.variance() / own.sample.n)
    };
    let least = pairs.iter().flatten().map(noise).sum::<f64>() / (pairs.len() as f64).powi(2);
    let ratios: Moments = pairs.iter().copied().map(log_ratio).map(adjust).collect();
    ratios.mean().with_variance_of_at_least(least)
}

/// The estimate that a verdict rests on. Charges widen an interval, which must not hide a change
/// where the unfinished runs all speak for it too.
fn decisive(
    finished: Estimate,
    charged: Estimate,
    pairs: &[Pair<'_>],
    measure: &Measure,
) -> Estimate {
    let winner = usize::from(measure.direction() * finished.value < 0.0);
    let agree = finished.value * charged.value > 0.0
        && !pairs.iter().any(|pair| pair.finishes_less_often(winner));
    if agree && finished.p() < charged.p() { finished } else { charged }
}

impl<'a> Comparison<'a> {
    pub fn new(
        configs: [String; 2],
        runs: [&[&'a Run]; 2],
        measure: &'a Measure,
        others: &'a OtherFactors,
    ) -> Self {
        let pairs = pairs::pair(runs, measure, others);
        let finished = pairs.iter().filter_map(|pair| pair.finished).collect_vec();
        let charged = pairs.iter().filter_map(|pair| pair.charged).collect_vec();
        let n = finished.len();
        let [finished, charged] = [finished, charged].map(|own| of_pairs(&own, measure, |x| x));
        let noun = if others.vary() { "pair" } else { "instance" };
        Self { configs, measure, pairs, finished, charged, n, noun }
    }

    pub fn finished_pairs(&self) -> impl Iterator<Item = &Pair<'a>> + Clone {
        self.pairs.iter().filter(|pair| pair.finished.is_some())
    }

    /// The finished pairs' mean cost with no gain counted past `most`. It is at least the true cost,
    /// and a few large gains cannot widen its interval.
    pub fn cost_with_gains_of_at_most(&self, most: f64) -> Estimate {
        let pairs = self.pairs.iter().filter_map(|pair| pair.finished).collect_vec();
        let direction = self.measure.direction();
        of_pairs(&pairs, self.measure, |own| direction * (direction * own).max(-most))
            .scaled(direction)
    }

    /// The p that decides the verdict.
    pub fn p(&self) -> f64 {
        match self.is_mixed() {
            true => self.finished.p(),
            false => decisive(self.finished, self.charged, &self.pairs, self.measure).p(),
        }
    }

    fn is_mixed(&self) -> bool {
        self.finished.p() < LEVEL && self.finished.value * self.charged.value < 0.0
    }

    /// `q` is [`Self::p`], adjusted for any other comparisons.
    pub fn verdict_at(&self, q: f64) -> Option<Verdict> {
        let verdict = Verdict::of(self.measure.direction() * self.charged.value, q);
        verdict.map(|own| if self.is_mixed() { Verdict::Mixed } else { own })
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.verdict_at(self.p())
    }

    /// Over the finished pairs, under the base and the new config.
    pub fn sums(&self, analysis: &Analysis) -> Result<[f64; 2]> {
        if !self.measure.adds() {
            let name = &self.measure.name;
            analysis
                .note(format!("{name} does not add, so `base` and `new` are its weighted means"));
        }
        let sum = |side: usize| {
            let runs = self.finished_pairs().map(|pair| &*pair.sides[side].measured);
            self.measure.combined(analysis, &runs.collect_vec())
        };
        Ok([sum(0)?, sum(1)?])
    }

    /// Fails unless some instance has a ratio.
    pub fn check_paired(&self) -> Result<()> {
        if self.n > 0 {
            return Ok(());
        }
        let gaps = self.gaps().into_iter();
        let gaps = gaps.map(|(reason, instances)| format!("{reason} for {}", list(instances, 3)));
        bail!(
            "no instance has a finished run with a positive {} in both configs\n  cause: {}\n  fix: `hotspotdb status` shows the runs and their statuses; a finished run has the status `ok`",
            self.measure.words(),
            gaps.format("; ")
        )
    }

    /// The instances that lack runs or values, by reason.
    fn gaps(&self) -> BTreeMap<String, Vec<&str>> {
        let mut reasons: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        for pair in &self.pairs {
            for (reason, side) in pairs::gaps(pair, self.measure) {
                let reason = format!("{reason} under `{}`", self.configs[side]);
                reasons.entry(reason).or_default().push(&pair.name);
            }
        }
        reasons
    }

    pub fn note_left_out(&self, analysis: &Analysis) {
        let finished = [0, 1]
            .map(|side| self.pairs.iter().filter(|pair| pair.sides[side].finished() > 0).count());
        if finished != [self.pairs.len(); 2] {
            analysis.note(format!(
                "of {}, `{}` finished {} and `{}` finished {}",
                count(self.pairs.len(), self.noun),
                self.configs[0],
                finished[0],
                self.configs[1],
                finished[1]
            ));
        }
        for (reason, instances) in self.gaps() {
            analysis
                .note(format!("runs left out of the ratio, {reason}: {}", list(instances, 200)));
        }
    }
}
