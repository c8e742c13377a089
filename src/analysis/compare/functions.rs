//! The part that each function has in a change of CPU time or of an event.

use anyhow::Result;
use itertools::Itertools;

use super::pairs::Pair;
use super::times::{PairReader, Times};
use super::{Comparison, Verdict};
use crate::analysis::Analysis;
use crate::analysis::measure::Measure;
use crate::analysis::sampling::{ENOUGH_SAMPLES, Sightings};
use crate::analysis::sparse::SparseMap;
use crate::stats::LEVEL;
use crate::stats::estimate::{Estimate, difference};
use crate::stats::false_discovery::benjamini_hochberg;
use crate::stats::moments::{Moments, PairedSums};
use crate::wording::count;

pub struct FunctionChange {
    pub group: u32,
    pub n: usize,
    /// The logarithm of new over base.
    pub ratio: Estimate,
    /// The changes of all groups add up to the total's ratio less 1.
    pub change: f64,
    /// Over the pairs, under the base and the new config.
    pub sums: [f64; 2],
    pub verdict: Option<Verdict>,
}

/// One function over all pairs.
#[derive(Default)]
struct Difference {
    log_change: f64,
    sightings: Sightings,
    sums: PairedSums,
    samples: [f64; 2],
    /// Where both sides have it, and the sum of their variances from sampling.
    log_ratios: Moments,
    log_sampling: f64,
    /// The difference over the mean of both sides, which is defined where only one has it too.
    relative: Moments,
    relative_sampling: f64,
    /// On some pair, one side has many samples of it and the other none.
    comes_or_goes: bool,
    /// If a single pair has it, that pair's repeats give the intervals.
    first: [Times; 2],
    first_on_both: [Times; 2],
}

impl Difference {
    fn add(&mut self, times: [Times; 2]) {
        let [before, after] = times.map(|own| own.sums[0] / own.known);
        let samples = times[0].samples + times[1].samples;
        if self.sums.n == 0 {
            self.first = times;
        }
        self.sums.add([before, after]);
        self.samples = [0, 1].map(|side| self.samples[side] + times[side].samples);
        times.iter().for_each(|own| self.sightings.merge(own.sightings));
        self.relative.add(2.0 * (after - before) / (after + before));
        let runs = times[0].known + times[1].known;
        self.relative_sampling +=
            runs * runs / (times[0].known * times[1].known * samples.max(1.0));
        if before == 0.0 || after == 0.0 {
            self.comes_or_goes |= samples >= ENOUGH_SAMPLES;
            return;
        }
        if self.log_ratios.n == 0 {
            self.first_on_both = times;
        }
        self.log_ratios.add(times[1].logs().mean - times[0].logs().mean);
        self.log_sampling +=
            times.iter().map(|own| own.inverse_samples / own.known.powi(2)).sum::<f64>();
    }

    /// The pairs behind the ratio, and its logarithm. The ratios of a few samples are biased and leave
    /// out the zeros, so a thin function's is that of its sums.
    fn ratio(&self) -> (usize, Estimate) {
        if self.sightings.is_thin() && self.sums.sums.iter().all(|sum| *sum > 0.0) {
            let ratio = match self.sums.n {
                1 => difference(self.first.map(|own| own.relative_to_mean())),
                _ => self.sums.log_ratio(),
            };
            let sampling = self.samples.iter().map(|samples| 1.0 / samples).sum();
            return (self.sums.n, ratio.with_variance_of_at_least(sampling));
        }
        let n = self.log_ratios.n;
        let ratio = match n {
            1 => difference(self.first_on_both.map(|own| own.logs())),
            _ => self.log_ratios.mean(),
        };
        (n, ratio.with_variance_of_at_least(self.log_sampling / (n as f64).powi(2)))
    }

    /// What decides its verdict: its ratio, unless that misses pairs where one side lacks it.
    fn test(&self, ratio: Estimate) -> Estimate {
        if ratio.has_interval() && (self.sightings.is_thin() || !self.comes_or_goes) {
            return ratio;
        }
        let relative = match self.relative.n {
            1 => {
                let [before, after] = self.first.map(|own| own.sample());
                difference([before, after]).scaled(2.0 / (before.mean + after.mean))
            }
            _ => self.relative.mean(),
        };
        let sampling = self.relative_sampling / (self.relative.n as f64).powi(2);
        let relative = relative.with_variance_of_at_least(sampling);
        let is_contradicted = ratio.p() < LEVEL && ratio.value * relative.value < 0.0;
        if is_contradicted { Estimate::UNKNOWN } else { relative }
    }
}

fn has_parts(measure: &Measure) -> bool {
    measure.is_of_profiles() || measure.may_be_per_function()
}

/// Each function's part of the logarithm of a pair's ratio, as the function of its mean times that
/// this gives. Dividing by the logarithmic mean of the totals makes the parts add up.
fn log_part(pair: &Pair<'_>, measure: &Measure) -> impl Fn([Times; 2]) -> f64 + use<> {
    let totals = pair.finished.map_or([f64::NAN; 2], |logs| logs.map(|own| own.sample.mean.exp()));
    let to_geometric = [0, 1].map(|side| {
        let runs = &pair.sides[side].measured;
        totals[side] * runs.len() as f64
            / runs.iter().filter_map(|run| measure.of(run)).sum::<f64>()
    });
    let [base, new] = totals;
    let log_mean =
        if (new / base - 1.0).abs() < 1e-9 { base } else { (new - base) / (new / base).ln() };
    move |times| {
        let [before, after] =
            [0, 1].map(|side| times[side].sums[0] / times[side].known * to_geometric[side]);
        (after - before) / log_mean
    }
}

fn note_limits(analysis: &Analysis, comparison: &Comparison<'_>, explained: &[&Pair<'_>]) {
    let (others, is_of_profiles) =
        (comparison.n - explained.len(), comparison.measure.is_of_profiles());
    let runs = || explained.iter().flat_map(|pair| &pair.sides).flat_map(|side| &side.measured);
    if others > 0 && (is_of_profiles || !explained.is_empty()) {
        analysis.note(format!(
            "the function rows leave out {} without {} per function",
            count(others, "pair"),
            if is_of_profiles { "times".into() } else { comparison.measure.words() }
        ));
    }
    if runs().any(|run| run.truncated) {
        analysis.note("some profiles are truncated; a function cut from one is unknown there, so the changes do not add up to the total");
    }
    if let Some(run) =
        runs().find(|run| is_of_profiles && !run.is_timed() && run.cpu_time.is_some())
    {
        analysis.note(format!(
            "a function's time is its share of {} times the run's CPU time",
            run.weight_metric
        ));
    }
}

/// Splits the total change among the functions, if they have a part in the measure. Largest first.
pub fn explain(analysis: &Analysis, comparison: &Comparison<'_>) -> Result<Vec<FunctionChange>> {
    let (mut differences, mut reader) = (SparseMap::<Difference>::default(), PairReader::default());
    let mut explained = Vec::new();
    for pair in comparison.finished_pairs().filter(|_| has_parts(comparison.measure)) {
        if !reader.read(analysis, pair, comparison.measure)? {
            continue;
        }
        explained.push(pair);
        let log_part = log_part(pair, comparison.measure);
        for (group, times) in reader.functions() {
            let difference = differences.entry(group);
            difference.log_change += log_part(times) / comparison.n as f64;
            difference.add(times);
        }
    }
    note_limits(analysis, comparison, &explained);
    let total = comparison.finished.value;
    let to_change = if total.abs() < 1e-9 { 1.0 } else { total.exp_m1() / total };
    let change = |(group, own): (u32, &Difference)| {
        let (n, ratio) = own.ratio();
        let (change, sums) = (own.log_change * to_change, own.sums.sums);
        (FunctionChange { group, n, ratio, change, sums, verdict: None }, own.test(ratio))
    };
    let (mut changes, tests): (Vec<_>, Vec<_>) = differences.iter().map(change).unzip();
    let q = benjamini_hochberg(&tests.iter().map(Estimate::p).collect_vec());
    for ((own, test), q) in changes.iter_mut().zip(tests).zip(q) {
        own.verdict = Verdict::of(test.value, q);
    }
    changes.sort_by(|a, b| b.change.abs().total_cmp(&a.change.abs()));
    Ok(changes)
}

/// The function with the largest part in the mean change of `pairs`, and the size of that part as a
/// fraction of the change.
pub fn largest_part<'p>(
    analysis: &Analysis,
    pairs: impl Iterator<Item = &'p Pair<'p>>,
    measure: &Measure,
) -> Result<Option<(u32, f64)>> {
    let (mut parts, mut reader, mut total) =
        (SparseMap::<f64>::default(), PairReader::default(), 0.0);
    for pair in pairs.filter(|_| has_parts(measure) && !analysis.inclusive) {
        total += pair.finished.map_or(0.0, super::log_ratio);
        if pair.finished.is_some() && reader.read(analysis, pair, measure)? {
            let log_part = log_part(pair, measure);
            reader.functions().for_each(|(group, times)| *parts.entry(group) += log_part(times));
        }
    }
    let fractions = parts.iter().map(|(group, part)| (group, part / total));
    Ok(fractions.filter(|own| own.1.is_finite() && own.1 > 0.0).max_by(|a, b| a.1.total_cmp(&b.1)))
}
