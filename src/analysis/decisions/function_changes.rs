//! The part that each function has in a change of CPU time or of an event.

use anyhow::{Result, bail};
use itertools::Itertools;

use super::causes::{self, Part, part_in};
use super::comparison::Comparison;
use super::function_times::{PairReader, Times};
use super::pairs::{BASE, NEW, Pair};
use crate::analysis::notes::{Note, Notes};
use crate::analysis::refusal::Refusal;
use crate::analysis::selection::machines::Allowance;
use crate::analysis::shares::observations::{ENOUGH_SAMPLES, Observations};
use crate::analysis::source::Source;
use crate::analysis::sparse::SparseMap;
use crate::analysis::total::Verdict;
use crate::profile::metric::CPU_TIME_OUTSIDE_RANKS;
use crate::stats::LEVEL;
use crate::stats::estimate::{Estimate, difference};
use crate::stats::false_discovery::benjamini_hochberg;
use crate::stats::moments::{Moments, PairedSums};

/// The greatest chance that all samples of a function fall on one side, at which it is gone or new.
/// With as many runs on each side, that takes 20 samples.
const CHANCE_OF_ABSENCE: f64 = 1e-6;

/// The reason for a missing verdict is given among this many of the largest changes.
const EXPLAINED_ROWS: usize = 5;
/// Inlining that moves less than this part of the time is not worth a mention.
const NEGLIGIBLE_MOVE: f64 = 0.02;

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
    /// The name of the function, or of the metric of a script's steps, that has at least half of the total's change.
    pub main_cause: Option<String>,
    /// The largest change whose interval is far from 1, but which has no verdict.
    pub unjudged: Option<(String, Unjudged)>,
    /// Whether inlined frames show that most of the functions' changes are time that only moved.
    pub is_mostly_inlining: bool,
}

/// Why a function has no verdict, although its interval excludes 1.
#[derive(Clone, Copy)]
pub enum Unjudged {
    /// Inlined frames show that its time only moved.
    Inlined,
    /// Its change matches that of a function that only one side has.
    MayBeInlined,
    /// It is too weak among so many rows, or the instances that lack it do not agree.
    Chance,
}

struct Judged {
    changes: Vec<(u32, Change)>,
    cause: Option<causes::Cause>,
    unjudged: Vec<(u32, Unjudged)>,
    is_mostly_inlining: bool,
}

/// The sum and the number of some values.
#[derive(Default, Clone, Copy)]
struct Sum(f64, f64);

/// One function on the pairs of one instance.
#[derive(Default)]
struct OnInstance {
    position: usize,
    times: [f64; 2],
    log_ratios: Sum,
    relative: Sum,
}

/// One function over all pairs. Its intervals are over the instances, whose pairs may change alike.
#[derive(Default)]
struct Tally {
    part: Part,
    observations: Observations,
    /// The pairs where either side has it, and those where both do.
    pairs: usize,
    pairs_with_both: usize,
    current: OnInstance,
    sums: PairedSums,
    samples: [f64; 2],
    /// The runs that could have shown it.
    known_runs: [f64; 2],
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
    fn add(&mut self, instance: usize, times @ [base, new]: &[Times; 2]) {
        let (before, after, samples) = (base.mean(), new.mean(), base.samples + new.samples);
        if self.pairs == 0 {
            self.first = *times;
        } else if self.current.position != instance {
            self.end_instance();
        }
        let OnInstance { position, times: sums, log_ratios, relative } = &mut self.current;
        (*position, *sums, self.pairs) =
            (instance, [sums[BASE] + before, sums[NEW] + after], self.pairs + 1);
        self.samples = [self.samples[BASE] + base.samples, self.samples[NEW] + new.samples];
        self.known_runs = [BASE, NEW].map(|side| self.known_runs[side] + times[side].known_runs);
        times.iter().for_each(|side| self.observations.merge(side.observations));
        *relative = Sum(relative.0 + 2.0 * (after - before) / (after + before), relative.1 + 1.0);
        let runs = base.known_runs + new.known_runs;
        self.relative_sampling +=
            runs * runs / (base.known_runs * new.known_runs * samples.max(1.0));
        if before == 0.0 || after == 0.0 {
            self.appears_or_vanishes |= samples >= ENOUGH_SAMPLES;
            return;
        }
        if self.pairs_with_both == 0 {
            self.first_on_both = *times;
        }
        self.pairs_with_both += 1;
        *log_ratios = Sum(log_ratios.0 + (new.logs().mean - base.logs().mean), log_ratios.1 + 1.0);
        self.log_sampling +=
            times.iter().map(|side| side.inverse_samples / side.known_runs.powi(2)).sum::<f64>();
    }

    fn end_instance(&mut self) {
        let OnInstance { times, log_ratios, relative, .. } = std::mem::take(&mut self.current);
        self.sums.add(times);
        self.relative.add(relative.0 / relative.1);
        if log_ratios.1 > 0.0 {
            self.log_ratios.add(log_ratios.0 / log_ratios.1);
        }
    }

    /// The number of pairs behind the ratio, and its logarithm. Ratios of a few samples are biased and
    /// leave out the zeros, so a function with few samples gets the ratio of its sums. So does one that
    /// the sides have on different pairs. If only one side has it, those pairs count, without a ratio.
    fn log_ratio(&self) -> (usize, Estimate) {
        if !self.sums.sums.iter().all(|sum| *sum > 0.0) {
            return (self.pairs, Estimate::UNKNOWN);
        } else if self.observations.are_sparse() || self.pairs_with_both == 0 {
            let ratio = match self.pairs {
                1 => difference(self.first.map(|side| side.relative_to_mean())),
                _ => self.sums.log_ratio(),
            };
            let sampling = self.samples.iter().map(|samples| 1.0 / samples).sum();
            return (self.pairs, ratio.with_variance_of_at_least(sampling));
        }
        let pairs = self.pairs_with_both;
        let ratio = match pairs {
            1 => difference(self.first_on_both.map(|side| side.logs())),
            _ => self.log_ratios.mean(),
        };
        (pairs, ratio.with_variance_of_at_least(self.log_sampling / (pairs as f64).powi(2)))
    }

    /// `Gone` or `New`, if one side has so many samples of it that the other cannot lack it by chance.
    /// That needs no repeats, since noise in the times does not remove a function.
    fn certain_absence(&self) -> Option<Verdict> {
        let (present, verdict) = match self.samples {
            [_, 0.0] => (BASE, Verdict::Gone),
            [0.0, _] => (NEW, Verdict::New),
            _ => return None,
        };
        let part_of_runs = self.known_runs[present] / self.known_runs.iter().sum::<f64>();
        (part_of_runs.powf(self.samples[present]) < CHANCE_OF_ABSENCE).then_some(verdict)
    }

    /// What decides its verdict: its ratio, unless that misses pairs where one side lacks the function.
    fn test(&self, ratio: Estimate) -> Estimate {
        if ratio.has_interval() && (self.observations.are_sparse() || !self.appears_or_vanishes) {
            return ratio;
        }
        let relative = match self.pairs {
            1 => {
                let [before, after] = self.first.map(|side| side.sample());
                difference([before, after]).scaled(2.0 / (before.mean + after.mean))
            }
            _ => self.relative.mean(),
        };
        let sampling = self.relative_sampling / (self.pairs as f64).powi(2);
        let relative = relative.with_variance_of_at_least(sampling);
        let is_contradicted = ratio.p() < LEVEL && ratio.value * relative.value < 0.0;
        if is_contradicted { Estimate::UNKNOWN } else { relative }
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
    let finished =
        comparison.finished_pairs().filter(|_| measure.may_be_per_function()).collect_vec();
    let has_one_instance = finished.iter().map(|pair| &pair.name.instance).all_equal();
    let instances =
        finished.chunk_by(|a, b| a.name.instance == b.name.instance && !has_one_instance);
    let (instances, mut pairs_read) = (instances.collect_vec(), Vec::new());
    for (instance, pairs) in instances.iter().enumerate() {
        for &pair in *pairs {
            if !reader.read(source, pair, measure)? {
                continue;
            }
            pairs_read.push(pair);
            let part_of = part_in(pair, measure, reader.corrections(source, pair, measure)?);
            let weight = 1.0 / (pairs.len() * instances.len()) as f64;
            for (group, times) in reader.functions() {
                let tally = tallies.entry(group);
                tally.part.add(part_of(group, &times), weight);
                tally.add(instance, &times);
            }
        }
    }
    if let Some(left_out) = causes::only_in_total(comparison) {
        if pairs_read.is_empty() {
            bail!(Refusal::NoInlinedCodeOnBothSides);
        }
        notes.push(Note::OnlyInTotal(left_out));
    }
    note_limits(comparison, &pairs_read, notes);
    let Judged { mut changes, cause, unjudged, is_mostly_inlining } =
        judge(tallies, total.finished.value, total.direction, &comparison.allowance);
    for (_, change) in &mut changes {
        change.verdict = change.verdict.filter(|verdict| total.allows(*verdict));
    }
    let main_cause = cause.filter(|cause| cause.fraction >= 0.5 && !source.inclusive);
    let is_outside_ranks = causes::fraction_outside_ranks(source, comparison)? >= 0.5;
    let main_cause = main_cause.map(|cause| source.name(cause.group)).transpose()?;
    let main_cause = main_cause.or(is_outside_ranks.then(|| CPU_TIME_OUTSIDE_RANKS.to_owned()));
    let mut largest = changes.iter().take(EXPLAINED_ROWS);
    let unjudged = largest.find_map(|(group, _)| unjudged.iter().find(|(other, _)| other == group));
    let unjudged =
        unjudged.map(|&(group, why)| anyhow::Ok((source.name(group)?, why))).transpose()?;
    Ok(FunctionChanges { main_cause, changes, unjudged, is_mostly_inlining })
}

fn judge(
    tallies: SparseMap<Tally>,
    total_log_ratio: f64,
    direction: f64,
    allowance: &Allowance,
) -> Judged {
    let to_part =
        if total_log_ratio.abs() < 1e-9 { 1.0 } else { total_log_ratio.exp_m1() / total_log_ratio };
    let change_and_test = |(group, mut tally): (u32, Tally)| {
        tally.end_instance();
        let (pairs, log_ratio) = tally.log_ratio();
        let [log_ratio, test] =
            [log_ratio, tally.test(log_ratio)].map(|ratio| allowance.apply(ratio));
        let (part, sums) = (tally.part.log * to_part, tally.sums.sums);
        let verdict = tally.certain_absence();
        ((group, Change { pairs, log_ratio, part, sums, verdict }), test, tally.part)
    };
    let (mut changes, tests, parts): (Vec<(u32, Change)>, Vec<_>, Vec<_>) =
        tallies.into_entries().map(change_and_test).multiunzip();
    let q = benjamini_hochberg(&tests.iter().map(Estimate::p).collect_vec());
    let net = causes::net_of_inlining(&parts);
    let mut unjudged = Vec::new();
    for (position, (group, change)) in changes.iter_mut().enumerate() {
        let part @ Part { log, is_on_side, .. } = parts[position];
        // Time that only moved here from an inlined function is no change.
        let has_only_moved = net[position] * log.signum() < log.abs() / 5.0;
        let tested = Verdict::of(direction * tests[position].value, q[position]);
        change.verdict = change.verdict.or(tested.and_then(|verdict| match is_on_side {
            [_, false] => Some(Verdict::Gone),
            [false, _] => Some(Verdict::New),
            _ => (!has_only_moved).then_some(verdict),
        }));
        if change.verdict.is_none() && change.log_ratio.p() < LEVEL / 5.0 {
            let why = match has_only_moved {
                true if 2.0 * part.moved_log().abs() > log.abs() => Unjudged::Inlined,
                true => Unjudged::MayBeInlined,
                false => Unjudged::Chance,
            };
            unjudged.push((*group, why));
        }
    }
    // What one function loses another gains, so each move is in this sum twice.
    let moved: f64 = parts.iter().map(|part| part.moved_log().abs()).sum();
    let changed: f64 = parts.iter().map(|part| part.log.abs()).sum();
    let is_mostly_inlining = moved > 2.0 * NEGLIGIBLE_MOVE && moved > changed / 2.0;
    let cause =
        causes::largest_of(changes.iter().map(|(group, _)| *group).zip(net), total_log_ratio);
    changes.sort_by(|(_, a), (_, b)| b.part.abs().total_cmp(&a.part.abs()));
    Judged { changes, cause, unjudged, is_mostly_inlining }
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
    if let Some(run) = runs().find(|run| {
        is_of_profiles && !run.is_timed() && !run.has_wall_time() && run.cpu_time.is_some()
    }) {
        notes.push(Note::TimeFromShares { weight_metric: run.weight_metric.clone() });
    }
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
                    let times = seconds.map(times);
                    let part_of = part_in(&comparison.pairs[0], &comparison.measure, None);
                    tally.part.add(part_of(group, &times), 1.0);
                    tally.add(0, &times);
                }
                judge(tallies, comparison.total.finished.value, 1.0, &comparison.allowance).changes
            });
        let [(0, grown), (1, shrunk)] = &changes[..] else { panic!() };
        assert_close(grown.part, 1.2);
        assert_close(shrunk.part, -0.2);
        assert_close(grown.log_ratio.value.exp(), 4.0);
    }
}
