//! Which function a change is due to.

use anyhow::Result;
use itertools::Itertools;

use super::comparison::Comparison;
use super::function_times::{PairReader, Times};
use super::moved_code::Corrections;
use super::pairs::{BASE, NEW, Pair, log_ratio};
use crate::analysis::selection::measure::Measure;
use crate::analysis::selection::rules;
use crate::analysis::source::Source;
use crate::analysis::sparse::SparseMap;
use crate::analysis::terms::{LeftOutRuns, MeasureName};
use crate::profile::metric::CPU_TIME_OUTSIDE_RANKS;

/// How many of the largest functions that only one side has are taken to be inlined on the other.
const MAX_INLINED: usize = 20;

/// A function's part of the logarithm of a ratio.
#[derive(Default, Clone, Copy)]
pub struct Part {
    pub log: f64,
    /// From the pairs that have inlined frames, without the time that inlining moved.
    resolved_log: f64,
    /// From the other pairs.
    unresolved_log: f64,
    pub is_on_side: [bool; 2],
}

impl Part {
    /// What inlined frames show to have only moved to or from it.
    pub fn moved_log(&self) -> f64 {
        self.log - self.resolved_log - self.unresolved_log
    }

    /// Adds its part in one pair, which has this weight among the pairs.
    pub fn add(&mut self, other: Self, weight: f64) {
        self.log += weight * other.log;
        self.unresolved_log += weight * other.unresolved_log;
        self.resolved_log += weight * other.resolved_log;
        self.is_on_side = [BASE, NEW].map(|side| self.is_on_side[side] || other.is_on_side[side]);
    }
}

/// Gives a function's part in one pair.
pub fn part_in(
    pair: &Pair<'_>,
    measure: &Measure,
    corrections: Option<Corrections>,
) -> impl Fn(u32, &[Times; 2]) -> Part + use<> {
    let log_part = log_part(pair, measure);
    move |group, times| {
        let log = log_part(times.map(|side| side.mean()));
        let (resolved_log, unresolved_log) = match &corrections {
            Some(corrections) => {
                (log + corrections.get(&group).copied().map_or(0.0, &log_part), 0.0)
            }
            None => (0.0, log),
        };
        Part { log, resolved_log, unresolved_log, is_on_side: times.map(|side| side.samples > 0.0) }
    }
}

/// Gives a function's part of the logarithm of a pair's ratio: its difference in time over the
/// logarithmic mean of the totals, (new - base) / ln(new / base). That makes the parts add up.
fn log_part(pair: &Pair<'_>, measure: &Measure) -> impl Fn([f64; 2]) -> f64 + use<> {
    let totals =
        pair.finished.map_or([f64::NAN; 2], |logs| logs.map(|side| side.sample.mean.exp()));
    let to_geometric = [BASE, NEW].map(|side| {
        let values = pair.sides[side].measured.iter().filter_map(|run| measure.positive(run));
        totals[side] * pair.sides[side].measured.len() as f64 / values.sum::<f64>()
    });
    let [base, new] = totals;
    let log_mean =
        if (new / base - 1.0).abs() < 1e-9 { base } else { (new - base) / (new / base).ln() };
    move |times| {
        let [before, after] = [BASE, NEW].map(|side| times[side] * to_geometric[side]);
        (after - before) / log_mean
    }
}

/// Each part without what inlining may explain. Without inlined frames, the time of a function that
/// only one side has is taken to have moved to the function whose opposite change is nearest in size.
pub fn net_of_inlining(parts: &[Part]) -> Vec<f64> {
    let mut net = parts.iter().map(|part| part.unresolved_log).collect_vec();
    let one_sided = parts.iter().positions(|part| part.is_on_side != [true; 2]);
    let by_size = |a: &usize, b: &usize| {
        parts[*a].unresolved_log.abs().total_cmp(&parts[*b].unresolved_log.abs())
    };
    for inlined in one_sided.k_largest_by(MAX_INLINED, by_size) {
        let moved = net[inlined];
        let opposite = net.iter().positions(|log| log * moved < 0.0);
        let left = |host: usize| (net[host] + moved).abs();
        if let Some(host) = opposite.min_by(|a, b| left(*a).total_cmp(&left(*b))) {
            let shared = moved.abs().min(net[host].abs()).copysign(moved);
            (net[inlined], net[host]) = (moved - shared, net[host] + shared);
        }
    }
    net.into_iter().zip(parts).map(|(log, part)| log + part.resolved_log).collect()
}

/// A group, and the fraction of a change that is in it.
#[derive(Clone, Copy)]
pub struct Cause {
    pub group: u32,
    pub fraction: f64,
}

/// The largest of the groups' parts of the log ratio `total`.
pub fn largest_of(parts: impl Iterator<Item = (u32, f64)>, total: f64) -> Option<Cause> {
    let causes = parts.map(|(group, part)| Cause { group, fraction: part / total });
    let causes = causes.filter(|cause| cause.fraction.is_finite() && cause.fraction > 0.0);
    causes.max_by(|a, b| a.fraction.total_cmp(&b.fraction))
}

/// The runs of the finished pairs that count for no function.
pub fn only_in_total(comparison: &Comparison<'_>) -> Option<LeftOutRuns> {
    let sides = comparison.finished_pairs().flat_map(|pair| &pair.sides);
    rules::only_in_total(&sides.flat_map(|side| &side.measured).copied().collect_vec())
}

/// The fraction of the change in CPU time that is in a script's steps outside its ranks.
pub fn fraction_outside_ranks(source: &Source, comparison: &Comparison<'_>) -> Result<f64> {
    let Comparison { measure, total, .. } = comparison;
    let outside = source.whole_run_values()?.get(CPU_TIME_OUTSIDE_RANKS);
    let Some(outside) = outside.filter(|_| total.measure == MeasureName::CpuTime) else {
        return Ok(0.0);
    };
    let part = |pair: &Pair<'_>| {
        log_part(pair, measure)(pair.sides.each_ref().map(|side| {
            let times = side.measured.iter().filter_map(|run| outside.get(&run.id));
            times.sum::<f64>() / side.measured.len() as f64
        }))
    };
    let change: f64 =
        comparison.finished_pairs().filter_map(|pair| pair.finished).map(log_ratio).sum();
    Ok(comparison.finished_pairs().map(part).sum::<f64>() / change)
}

/// The function with the largest part in the mean change of `pairs`, unless more of it is in no function.
pub fn largest<'p>(
    source: &Source,
    pairs: impl IntoIterator<Item = &'p Pair<'p>>,
    measure: &Measure,
) -> Result<Option<Cause>> {
    let (mut parts, mut reader, mut total) =
        (SparseMap::<Part>::default(), PairReader::default(), 0.0);
    for pair in pairs.into_iter().filter(|_| measure.may_be_per_function() && !source.inclusive) {
        total += pair.finished.map_or(0.0, log_ratio);
        if pair.finished.is_some() && reader.read(source, pair, measure)? {
            let part_of = part_in(pair, measure, reader.corrections(source, pair, measure)?);
            reader
                .functions()
                .for_each(|(group, times)| parts.entry(group).add(part_of(group, &times), 1.0));
        }
    }
    let (groups, parts): (Vec<_>, Vec<_>) = parts.into_entries().unzip();
    let in_no_function = 1.0 - parts.iter().map(|part| part.log).sum::<f64>() / total;
    let largest = largest_of(groups.into_iter().zip(net_of_inlining(&parts)), total);
    Ok(largest.filter(|cause| cause.fraction >= in_no_function))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_vanished_comes_off_the_gain_of_its_size() {
        let kept =
            |log| Part { log, resolved_log: 0.0, unresolved_log: log, is_on_side: [true; 2] };
        let gone = Part { is_on_side: [true, false], ..kept(-3.0) };
        assert_eq!(net_of_inlining(&[kept(5.0), kept(3.25), gone]), [5.0, 0.25, 0.0]);
        // A function that was deleted keeps most of its part.
        assert_eq!(net_of_inlining(&[kept(0.5), gone]), [0.0, -2.5]);
    }
}
