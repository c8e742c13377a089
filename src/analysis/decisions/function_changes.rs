//! The part that each function has in a change of CPU time or of an event.

use anyhow::Result;
use itertools::Itertools;

use super::comparison::Comparison;
use super::function_times::{PairReader, Times};
use super::pairs::{BASE, NEW, Pair, log_ratio};
use crate::analysis::notes::{Note, Notes};
use crate::analysis::selection::measure::Measure;
use crate::analysis::shares::observations::{ENOUGH_SAMPLES, Observations};
use crate::analysis::source::Source;
use crate::analysis::sparse::SparseMap;
use crate::analysis::total::Verdict;
use crate::stats::LEVEL;
use crate::stats::estimate::{Estimate, difference};
use crate::stats::false_discovery::benjamini_hochberg;
use crate::stats::moments::{Moments, PairedSums};

/// The change of one function, or of the total.
pub struct Change {
    pub pairs: usize,
    /// The logarithm of new over base.
    pub log_ratio: Estimate,
    /// The parts of all functions add up to that of the total, which is its ratio less 1.
    pub part: f64,
    /// Over the pairs, under the base and the new config.
    pub sums: [f64; 2],
    pub verdict: Option<Verdict>,
}

pub struct FunctionChanges {
    /// By group, the largest part first.
    pub changes: Vec<(u32, Change)>,
    /// The name of the function that has at least half of the total's change.
    pub main_cause: Option<String>,
}

/// One function over all pairs.
#[derive(Default)]
struct Tally {
    log_part: f64,
    observations: Observations,
    sums: PairedSums,
    samples: [f64; 2],
    /// Of the pairs where both sides have it, and the sum of their variances from sampling.
    log_ratios: Moments,
    log_sampling: f64,
    /// The difference over the mean of both sides, which is also defined where only one side has it.
    relative: Moments,
    relative_sampling: f64,
    /// On some pair, one side has many samples of it and the other has none.
    appears_or_vanishes: bool,
    /// If a single pair has it, that pair's repeats give the intervals.
    first: [Times; 2],
    first_on_both: [Times; 2],
}

impl Tally {
    fn add(&mut self, times @ [base, new]: [Times; 2]) {
        let (before, after, samples) = (base.mean(), new.mean(), base.samples + new.samples);
        if self.sums.n == 0 {
            self.first = times;
        }
        self.sums.add([before, after]);
        self.samples = [self.samples[BASE] + base.samples, self.samples[NEW] + new.samples];
        times.iter().for_each(|side| self.observations.merge(side.observations));
        self.relative.add(2.0 * (after - before) / (after + before));
        let runs = base.known_runs + new.known_runs;
        self.relative_sampling +=
            runs * runs / (base.known_runs * new.known_runs * samples.max(1.0));
        if before == 0.0 || after == 0.0 {
            self.appears_or_vanishes |= samples >= ENOUGH_SAMPLES;
            return;
        }
        if self.log_ratios.n == 0 {
            self.first_on_both = times;
        }
        self.log_ratios.add(new.logs().mean - base.logs().mean);
        self.log_sampling +=
            times.iter().map(|side| side.inverse_samples / side.known_runs.powi(2)).sum::<f64>();
    }

    /// The number of pairs behind the ratio, and its logarithm. Ratios of a few samples are biased and
    /// leave out the zeros, so a function with few samples gets the ratio of its sums.
    fn log_ratio(&self) -> (usize, Estimate) {
        if self.observations.are_sparse() && self.sums.sums.iter().all(|sum| *sum > 0.0) {
            let ratio = match self.sums.n {
                1 => difference(self.first.map(|side| side.relative_to_mean())),
                _ => self.sums.log_ratio(),
            };
            let sampling = self.samples.iter().map(|samples| 1.0 / samples).sum();
            return (self.sums.n, ratio.with_variance_of_at_least(sampling));
        }
        let pairs = self.log_ratios.n;
        let ratio = match pairs {
            1 => difference(self.first_on_both.map(|side| side.logs())),
            _ => self.log_ratios.mean(),
        };
        (pairs, ratio.with_variance_of_at_least(self.log_sampling / (pairs as f64).powi(2)))
    }

    /// What decides its verdict: its ratio, unless that misses pairs where one side lacks the function.
    fn test(&self, ratio: Estimate) -> Estimate {
        if ratio.has_interval() && (self.observations.are_sparse() || !self.appears_or_vanishes) {
            return ratio;
        }
        let relative = match self.relative.n {
            1 => {
                let [before, after] = self.first.map(|side| side.sample());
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

/// Gives a function's part of the logarithm of a pair's ratio: its difference in time over the
/// logarithmic mean of the totals, (new - base) / ln(new / base). That makes the parts add up.
fn log_part(pair: &Pair<'_>, measure: &Measure) -> impl Fn([Times; 2]) -> f64 + use<> {
    let totals =
        pair.finished.map_or([f64::NAN; 2], |logs| logs.map(|side| side.sample.mean.exp()));
    let to_geometric = [BASE, NEW].map(|side| {
        let runs = &pair.sides[side].measured;
        totals[side] * runs.len() as f64
            / runs.iter().filter_map(|run| measure.of(run)).sum::<f64>()
    });
    let [base, new] = totals;
    let log_mean =
        if (new / base - 1.0).abs() < 1e-9 { base } else { (new - base) / (new / base).ln() };
    move |times| {
        let [before, after] = [BASE, NEW].map(|side| times[side].mean() * to_geometric[side]);
        (after - before) / log_mean
    }
}

/// Splits the total change among the functions, if they have a part in the measure.
pub fn split(
    source: &Source,
    comparison: &Comparison<'_>,
    notes: &mut Notes,
) -> Result<FunctionChanges> {
    let Comparison { measure, total, .. } = comparison;
    let (mut tallies, mut reader) = (SparseMap::<Tally>::default(), PairReader::default());
    let mut pairs_read = Vec::new();
    for pair in comparison.finished_pairs().filter(|_| measure.may_be_per_function()) {
        if !reader.read(source, pair, measure)? {
            continue;
        }
        pairs_read.push(pair);
        let log_part = log_part(pair, measure);
        for (group, times) in reader.functions() {
            let tally = tallies.entry(group);
            tally.log_part += log_part(times) / total.finished_pairs as f64;
            tally.add(times);
        }
    }
    note_limits(comparison, &pairs_read, notes);
    let changes = judge(&tallies, total.finished.value);
    let fractions =
        changes.iter().map(|(group, change)| (*group, change.part / total.finished.value.exp_m1()));
    let largest = fractions.max_by(|(_, a), (_, b)| a.total_cmp(b));
    let main_cause = largest.filter(|(_, fraction)| *fraction >= 0.5 && !source.inclusive);
    Ok(FunctionChanges {
        main_cause: main_cause.map(|(group, _)| source.name(group)).transpose()?,
        changes,
    })
}

fn judge(tallies: &SparseMap<Tally>, total_log_ratio: f64) -> Vec<(u32, Change)> {
    let to_part =
        if total_log_ratio.abs() < 1e-9 { 1.0 } else { total_log_ratio.exp_m1() / total_log_ratio };
    let change_and_test = |(group, tally): (u32, &Tally)| {
        let (pairs, log_ratio) = tally.log_ratio();
        let (part, sums) = (tally.log_part * to_part, tally.sums.sums);
        ((group, Change { pairs, log_ratio, part, sums, verdict: None }), tally.test(log_ratio))
    };
    let (mut changes, tests): (Vec<(u32, Change)>, Vec<_>) =
        tallies.iter().map(change_and_test).unzip();
    let q = benjamini_hochberg(&tests.iter().map(Estimate::p).collect_vec());
    for (((_, change), test), q) in changes.iter_mut().zip(tests).zip(q) {
        change.verdict = Verdict::of(test.value, q);
    }
    changes.sort_by(|(_, a), (_, b)| b.part.abs().total_cmp(&a.part.abs()));
    changes
}

fn note_limits(
    Comparison { measure, total, .. }: &Comparison<'_>,
    pairs_read: &[&Pair<'_>],
    notes: &mut Notes,
) {
    let is_of_profiles = measure.is_of_profiles();
    if is_of_profiles || !pairs_read.is_empty() {
        let measure = (!is_of_profiles).then(|| total.measure.clone());
        notes.push_count(total.finished_pairs - pairs_read.len(), |pairs| {
            Note::PairsWithoutFunctions { pairs, measure }
        });
    }
    let runs = || pairs_read.iter().flat_map(|pair| &pair.sides).flat_map(|side| &side.measured);
    notes.push_if(runs().any(|run| run.truncated), Note::TruncatedPairs);
    if let Some(run) =
        runs().find(|run| is_of_profiles && !run.is_timed() && run.cpu_time.is_some())
    {
        notes.push(Note::TimeFromShares { weight_metric: run.weight_metric.clone() });
    }
}

/// A group, and the fraction of a change that is in it.
#[derive(Clone, Copy)]
pub struct Cause {
    pub group: u32,
    pub fraction: f64,
}

/// The function with the largest part in the mean change of `pairs`.
pub fn largest_cause<'p>(
    source: &Source,
    pairs: impl IntoIterator<Item = &'p Pair<'p>>,
    measure: &Measure,
) -> Result<Option<Cause>> {
    let (mut parts, mut reader, mut total) =
        (SparseMap::<f64>::default(), PairReader::default(), 0.0);
    for pair in pairs.into_iter().filter(|_| measure.may_be_per_function() && !source.inclusive) {
        total += pair.finished.map_or(0.0, log_ratio);
        if pair.finished.is_some() && reader.read(source, pair, measure)? {
            let log_part = log_part(pair, measure);
            reader.functions().for_each(|(group, times)| *parts.entry(group) += log_part(times));
        }
    }
    let causes = parts.iter().map(|(group, part)| Cause { group, fraction: part / total });
    let causes = causes.filter(|cause| cause.fraction.is_finite() && cause.fraction > 0.0);
    Ok(causes.max_by(|a, b| a.fraction.total_cmp(&b.fraction)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::decisions::comparison::with_comparison;
    use crate::analysis::testing::assert_close;

    #[test]
    fn the_parts_of_the_functions_add_up_to_the_change_of_the_total() {
        let times = |seconds: f64| {
            let mut times = Times::default();
            times.known_runs = 1.0;
            times.add(seconds, 1e6);
            times
        };
        // One function goes from 4 to 16 seconds and the other from 6 to 4, so the total doubles.
        let changes =
            with_comparison(&[("a", "old", "ok", 10.0), ("a", "new", "ok", 20.0)], |comparison| {
                let mut tallies = SparseMap::<Tally>::default();
                for (group, seconds) in [(0, [4.0, 16.0]), (1, [6.0, 4.0])] {
                    let tally = tallies.entry(group);
                    tally.log_part =
                        log_part(&comparison.pairs[0], comparison.measure)(seconds.map(times));
                    tally.add(seconds.map(times));
                }
                judge(&tallies, comparison.total.finished.value)
            });
        let [(0, grown), (1, shrunk)] = &changes[..] else { panic!() };
        assert_close(grown.part, 1.2);
        assert_close(shrunk.part, -0.2);
        assert_close(grown.log_ratio.value.exp(), 4.0);
    }
}
