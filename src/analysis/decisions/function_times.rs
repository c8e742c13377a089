//! Reads each function's times, or counts of an event, on both sides of a pair.

use anyhow::Result;

use super::moved_code::{self, Corrections};
use super::pairs::{BASE, NEW, Pair};
use crate::analysis::selection::measure::Measure;
use crate::analysis::selection::rules;
use crate::analysis::shares::observations::Observations;
use crate::analysis::source::{Source, weights};
use crate::analysis::sparse::SparseMap;
use crate::campaign::run::Run;
use crate::campaign::run_profile::{Weight, total};
use crate::campaign::totals::samples;
use crate::profile::table::Scope;
use crate::stats::estimate::Sample;

/// One function over the repeats of one side of a pair.
#[derive(Default, Clone, Copy)]
pub struct Times {
    /// The runs in which its time is known: a truncated report may have left it out.
    pub known_runs: f64,
    pub observations: Observations,
    sum: f64,
    sum_of_squares: f64,
    log_sum: f64,
    log_sum_of_squares: f64,
    pub samples: f64,
    pub inverse_samples: f64,
}

impl Times {
    pub fn add(&mut self, time: f64, samples: f64) {
        let log = time.ln();
        self.observations.add(samples);
        self.sum += time;
        self.sum_of_squares += time * time;
        self.log_sum += log;
        self.log_sum_of_squares += log * log;
        self.samples += samples;
        self.inverse_samples += 1.0 / samples.max(1.0);
    }

    pub fn mean(&self) -> f64 {
        self.sum / self.known_runs
    }

    pub fn sample(&self) -> Sample {
        Sample::from_sums(self.known_runs, self.sum, self.sum_of_squares)
    }

    /// With a zero among the repeats, the logarithm of their mean stands in.
    pub fn logs(&self) -> Sample {
        match f64::from(self.observations.runs) == self.known_runs {
            true => Sample::from_sums(self.known_runs, self.log_sum, self.log_sum_of_squares),
            false => self.relative_to_mean(),
        }
    }

    pub fn relative_to_mean(&self) -> Sample {
        let sample = self.sample();
        Sample { mean: sample.mean.ln(), ..sample.scaled(1.0 / sample.mean) }
    }
}

/// What the functions of one run add up to: in their weights, in the measure, and in samples.
struct RunTotal {
    weight: f64,
    value: f64,
    samples: f64,
    truncated: bool,
}

/// Reads the sides of one pair after another.
#[derive(Default)]
pub struct PairReader {
    weights: SparseMap<f64>,
    sides: [SparseMap<Times>; 2],
    untruncated_runs: [f64; 2],
    /// What the functions of each run add up to.
    totals: [Vec<f64>; 2],
}

impl PairReader {
    /// Fills `weights` with the functions' parts of a run, unless it has none that can be compared.
    fn read_run(
        &mut self,
        source: &Source,
        run: &Run,
        measure: &Measure,
    ) -> Result<Option<RunTotal>> {
        if run.hides_inlined_code {
            return Ok(None);
        } else if measure.is_of_profiles() {
            let Run { weight, samples, truncated, .. } = *run;
            if measure.samples(run) == Some(0.0) {
                self.weights.clear();
                return Ok(Some(RunTotal { weight, value: 0.0, samples, truncated }));
            } else if !rules::has_shares(run, source.inclusive)
                || run.weight_metric != measure.name
                    && run.cpu_time.is_some()
                    && !run.is_timed()
                    && !run.is_weighed_like_time()
            {
                return Ok(None);
            }
            weights::read_run(source, run, &mut self.weights)?;
            // The measure differs from the run's CPU time where it is adjusted for the processor.
            let stored = run.cpu_time.filter(|_| run.is_timed()).unwrap_or(weight);
            let value = measure.of(run).map_or(weight, |value| weight * (value / stored));
            return Ok(Some(RunTotal { weight, value, samples, truncated }));
        }
        let profile = source.metric_profile(run)?;
        let parts = profile.series(Scope::Functions, measure.selector());
        let Some(parts) = parts.filter(|parts| total(parts) > 0.0) else { return Ok(None) };
        self.weights.clear();
        weights::add_series(source, &parts, &mut self.weights)?;
        let (weight, truncated) =
            (total(&parts), parts.iter().any(|series| series.table.truncated));
        let samples = samples(&Weight { metric: &measure.name, parts });
        Ok(Some(RunTotal { weight, value: measure.of(run).unwrap_or(weight), samples, truncated }))
    }

    /// Says whether every run of the pair has the measure per function.
    pub fn read(&mut self, source: &Source, pair: &Pair<'_>, measure: &Measure) -> Result<bool> {
        for side in [BASE, NEW] {
            self.sides[side].clear();
            self.totals[side].clear();
            self.untruncated_runs[side] = 0.0;
            for run in &pair.sides[side].measured {
                let Some(total) = self.read_run(source, run, measure)? else { return Ok(false) };
                self.totals[side].push(total.value);
                self.untruncated_runs[side] += f64::from(!total.truncated);
                let (to_time, to_samples) =
                    (total.value / total.weight, total.samples / total.weight);
                for (group, weight) in self.weights.iter().filter(|(_, weight)| **weight > 0.0) {
                    let times = self.sides[side].entry(group);
                    times.known_runs += f64::from(total.truncated);
                    times.add(weight * to_time, weight * to_samples);
                }
            }
        }
        Ok(true)
    }

    /// What inlining has moved between the functions of the pair that was read, if its runs tell.
    pub fn corrections(
        &self,
        source: &Source,
        pair: &Pair<'_>,
        measure: &Measure,
    ) -> Result<Option<Corrections>> {
        moved_code::corrections(source, pair, measure, &self.totals)
    }

    /// Each function that either side has, unless its time is unknown on the other side.
    pub fn functions(&self) -> impl Iterator<Item = (u32, [Times; 2])> {
        let [base, new] = &self.sides;
        let only_new = new.iter().filter(|(group, _)| base.get(*group).is_none());
        let times = |group, side: usize| {
            let mut times = self.sides[side].get(group).copied().unwrap_or_default();
            times.known_runs += self.untruncated_runs[side];
            times
        };
        let all = base
            .iter()
            .chain(only_new)
            .map(move |(group, _)| (group, [times(group, BASE), times(group, NEW)]));
        all.filter(|(_, sides)| sides.iter().all(|times| times.known_runs > 0.0))
    }
}
