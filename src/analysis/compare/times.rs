//! Each function's times, or counts of an event, on both sides of a pair.

use anyhow::Result;

use super::pairs::Pair;
use crate::analysis::Analysis;
use crate::analysis::measure::Measure;
use crate::analysis::sampling::Sightings;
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
    pub known: f64,
    pub sightings: Sightings,
    /// The sums of its times and their squares, and of their logarithms and their squares.
    pub sums: [f64; 2],
    pub log_sums: [f64; 2],
    pub samples: f64,
    pub inverse_samples: f64,
}

impl Times {
    pub fn sample(&self) -> Sample {
        Sample::from_sums(self.known, self.sums[0], self.sums[1])
    }

    /// With a zero among the repeats, the logarithm of their mean stands in.
    pub fn logs(&self) -> Sample {
        match f64::from(self.sightings.seen) == self.known {
            true => Sample::from_sums(self.known, self.log_sums[0], self.log_sums[1]),
            false => self.relative_to_mean(),
        }
    }

    pub fn relative_to_mean(&self) -> Sample {
        let own = self.sample();
        Sample { mean: own.mean.ln(), ..own.scaled(1.0 / own.mean) }
    }
}

/// What the functions of one run add up to: in their own weights, in the measure, and in samples.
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
    full_runs: [f64; 2],
}

impl PairReader {
    /// Fills `weights` with the functions' parts of a run, unless it has none that can be compared.
    fn read_run(
        &mut self,
        analysis: &Analysis,
        run: &Run,
        measure: &Measure,
    ) -> Result<Option<RunTotal>> {
        if measure.is_of_profiles() {
            let is_comparable = run.is_sampled()
                && (run.cpu_time.is_none() || run.is_weighed_like_time())
                && (run.has_stacks || !analysis.inclusive);
            if is_comparable {
                analysis.run_weights(run, &mut self.weights)?;
            }
            let Run { weight, samples, truncated, .. } = *run;
            let value = measure.of(run).filter(|_| !run.is_timed()).unwrap_or(weight);
            return Ok(is_comparable.then_some(RunTotal { weight, value, samples, truncated }));
        }
        let profile = analysis.metric_profile(run)?;
        let parts = profile.series(Scope::Functions, measure.selector());
        let Some(parts) = parts.filter(|own| total(own) > 0.0) else { return Ok(None) };
        self.weights.clear();
        analysis.add_series(&parts, &mut self.weights)?;
        let (weight, truncated) = (total(&parts), parts.iter().any(|own| own.table.truncated));
        let samples = samples(&Weight { metric: &measure.name, parts });
        Ok(Some(RunTotal { weight, value: measure.of(run).unwrap_or(weight), samples, truncated }))
    }

    /// Says whether every run of the pair has parts.
    pub fn read(
        &mut self,
        analysis: &Analysis,
        pair: &Pair<'_>,
        measure: &Measure,
    ) -> Result<bool> {
        for side in [0, 1] {
            self.sides[side].clear();
            self.full_runs[side] = 0.0;
            for run in &pair.sides[side].measured {
                let Some(all) = self.read_run(analysis, run, measure)? else { return Ok(false) };
                self.full_runs[side] += f64::from(!all.truncated);
                let (to_time, to_samples) = (all.value / all.weight, all.samples / all.weight);
                for (group, weight) in self.weights.iter().filter(|own| *own.1 > 0.0) {
                    let (own, time, samples) =
                        (self.sides[side].entry(group), weight * to_time, weight * to_samples);
                    let log = time.ln();
                    own.known += f64::from(all.truncated);
                    own.sightings.add(samples);
                    own.sums = [own.sums[0] + time, own.sums[1] + time * time];
                    own.log_sums = [own.log_sums[0] + log, own.log_sums[1] + log * log];
                    own.samples += samples;
                    own.inverse_samples += 1.0 / samples.max(1.0);
                }
            }
        }
        Ok(true)
    }

    /// Each function that either side has, unless its time is unknown on the other.
    pub fn functions(&self) -> impl Iterator<Item = (u32, [Times; 2])> {
        let only_new = self.sides[1].iter().filter(|own| self.sides[0].get(own.0).is_none());
        let both = |(group, _)| {
            let side = |side: usize| {
                let own = self.sides[side].get(group).copied().unwrap_or_default();
                Times { known: own.known + self.full_runs[side], ..own }
            };
            (group, [side(0), side(1)])
        };
        let all = self.sides[0].iter().chain(only_new).map(both);
        all.filter(|(_, times)| times.iter().all(|own| own.known > 0.0))
    }
}
