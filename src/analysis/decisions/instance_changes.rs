//! Whether each instance changed, judged by its repeats and by the scatter of all instances.

use indexmap::IndexMap;
use itertools::Itertools;

use super::comparison::{Comparison, decisive_p};
use super::pairs::{LEAST_FROM_SINGLE_RUNS, Logs, Pair, least_variance, log_ratio, welch};
use crate::analysis::selection::machines::took_turns;
use crate::analysis::terms::PairName;
use crate::analysis::total::{Total, Verdict, ZeroChange};
use crate::stats::LEVEL;
use crate::stats::describe::{median, robust_deviation};
use crate::stats::estimate::Estimate;
use crate::stats::false_discovery::benjamini_hochberg;
use crate::stats::moderation::{self, Variance};

/// The minimum number of instances for estimating the spread of the ratios.
pub const MIN_FOR_SCATTER: usize = 5;
/// For normal values, the median absolute deviation is as precise as the standard deviation of
/// this fraction of them.
const EFFICIENCY_OF_MEDIAN: f64 = 0.37;
/// With up to three repeats a side, Welch's test would miss all but huge changes.
const FEW_DEGREES: f64 = 4.0;

#[derive(Clone)]
pub struct InstanceChange {
    pub pair: PairName,
    /// The geometric means of the base and the new side. With a 0 among the values, the plain means.
    pub means: [f64; 2],
    /// The logarithm of new over base: on the finished runs, and with unfinished runs penalised.
    pub finished: Estimate,
    pub penalised: Estimate,
    pub verdict: Option<Verdict>,
    /// Otherwise any verdict is by the other clock alone.
    pub has_changed_in_measure: bool,
    /// The ratio by the other clock.
    pub other_ratio: Option<f64>,
    /// The two clocks show opposite changes, so there is no verdict.
    pub do_clocks_disagree: bool,
}

impl InstanceChange {
    /// It has no ratio.
    pub fn of_zero(change: &ZeroChange, total: &Total) -> Self {
        let verdict = change.verdict(total.direction).filter(|verdict| total.allows(*verdict));
        Self {
            pair: change.pair.clone(),
            means: change.means,
            finished: Estimate::UNKNOWN,
            penalised: Estimate::UNKNOWN,
            verdict,
            has_changed_in_measure: verdict.is_some(),
            other_ratio: None,
            do_clocks_disagree: false,
        }
    }
}

/// The variance of a pair's log ratio, in variances of one run.
fn variance_factor(logs: [Logs; 2]) -> f64 {
    logs.iter().map(|side| 1.0 / side.sample.n).sum()
}

fn between_repeats([base, new]: [Logs; 2]) -> Variance {
    let degrees = base.sample.n + new.sample.n - 2.0;
    Variance { value: (base.sample.squares + new.sample.squares) / degrees, degrees }
}

/// What all instances suggest of the noise on one.
pub struct Scatter<'c> {
    comparison: &'c Comparison<'c>,
    /// The variance of one run: by the repeats, and by the ratios.
    of_repeats: Option<Variance>,
    of_ratios: Option<Variance>,
    /// The variance of a pair's log ratio. Luck and the machine's state give it more than its repeats
    /// show, since those often ran back to back.
    between_pairs: Option<Variance>,
    may_stall: bool,
}

impl<'c> Scatter<'c> {
    pub fn new(comparison: &'c Comparison<'c>) -> Self {
        let pairs = comparison.finished_logs();
        let usual = median(&mut pairs.iter().copied().map(log_ratio).collect_vec());
        let robust_variance = |factor: fn([Logs; 2]) -> f64| {
            let departures =
                pairs.iter().map(|&logs| (log_ratio(logs) - usual) / factor(logs).sqrt());
            (pairs.len() >= MIN_FOR_SCATTER).then(|| Variance {
                value: robust_deviation(&mut departures.collect_vec()).powi(2),
                degrees: EFFICIENCY_OF_MEDIAN * pairs.len() as f64,
            })
        };
        Self {
            comparison,
            of_repeats: moderation::prior(
                &pairs.iter().copied().map(between_repeats).collect_vec(),
            ),
            of_ratios: robust_variance(variance_factor),
            between_pairs: robust_variance(|_| 1.0),
            may_stall: !comparison.measure.is_count(),
        }
    }

    /// The p-value that a log ratio is above `bound` by more than the other instances scatter. `sign` is
    /// -1 to turn the ratio round.
    pub fn p_of_standing_out(&self, logs: [Logs; 2], sign: f64, bound: f64) -> f64 {
        let value = sign * log_ratio(logs);
        let is_single = logs.iter().any(|side| side.sample.n < 2.0);
        match self.between_pairs {
            _ if is_single && self.may_stall && value < LEAST_FROM_SINGLE_RUNS.ln() - 1e-9 => 1.0,
            Some(variance) => Estimate::new(value, variance.value, variance.degrees).p_above(bound),
            None => 0.0,
        }
    }

    /// The log ratio, with the interval that its repeats give, or else the other instances.
    pub fn estimate(&self, logs: [Logs; 2]) -> Estimate {
        self.comparison.allowance.apply(self.unwidened(logs))
    }

    fn unwidened(&self, logs: [Logs; 2]) -> Estimate {
        let of_pair = between_repeats(logs);
        let borrowed = match of_pair.degrees {
            0.0 => self.of_ratios,
            ..=FEW_DEGREES => {
                self.of_repeats.and_then(|prior| moderation::moderated(of_pair, prior))
            }
            _ => None,
        };
        let Some(Variance { value, degrees }) = borrowed else { return welch(logs) };
        Estimate::new(log_ratio(logs), value * variance_factor(logs), degrees)
            .with_variance_of_at_least(least_variance(logs))
    }
}

/// The larger p-value, or NaN if the `first` is unknown.
pub fn stricter(first: f64, second: f64) -> f64 {
    if first.is_nan() { first } else { first.max(second) }
}

/// One for each finished pair, in order.
pub fn judge(comparison: &Comparison<'_>) -> Vec<InstanceChange> {
    let (scatter, direction) = (Scatter::new(comparison), comparison.total.direction);
    let change_and_p = |pair: &Pair<'_>| {
        let (measured, logs) = (pair.finished?, pair.penalised?);
        let finished = if pair.is_zero() { welch(measured) } else { scatter.estimate(measured) };
        // A penalty is not a measurement, so other instances say nothing of how it varies.
        let penalised =
            if pair.has_unfinished() { comparison.allowance.apply(welch(logs)) } else { finished };
        let change = InstanceChange {
            pair: pair.name.clone(),
            means: pair.means_with_zero.unwrap_or(measured.map(|side| side.sample.mean.exp())),
            finished,
            penalised,
            verdict: None,
            has_changed_in_measure: false,
            other_ratio: None,
            do_clocks_disagree: false,
        };
        let p = decisive_p(finished, penalised, std::slice::from_ref(pair), direction);
        let sides = pair.sides.each_ref().map(|side| &side.measured[..]);
        let goes_with_total = comparison.total.has_finished_change()
            && comparison.total.finished.value * finished.value > 0.0;
        // Repeats that ran back to back share the machine's state, and so seem surer than they are.
        let trusts_repeats = sides.iter().all(|runs| runs.len() > 1)
            && (goes_with_total || took_turns(&comparison.measure, sides) == Some(true));
        let standing_out = scatter.p_of_standing_out(logs, penalised.value.signum(), 0.0);
        Some((change, if trusts_repeats { p } else { stricter(p, standing_out) }))
    };
    let (mut changes, p): (Vec<_>, Vec<_>) =
        comparison.pairs.iter().filter_map(change_and_p).unzip();
    for (change, q) in changes.iter_mut().zip(benjamini_hochberg(&p)) {
        change.verdict = Verdict::of(direction * change.penalised.value, q)
            .filter(|verdict| comparison.total.allows(*verdict));
        change.has_changed_in_measure = change.verdict.is_some();
    }
    changes
}

/// The same, where either clock may show a change. There is no verdict where they disagree. The pairs
/// that changed and have only the other clock come last.
pub fn by_both_clocks(
    comparison: &Comparison<'_>,
    other: Option<&Comparison<'_>>,
) -> Vec<InstanceChange> {
    let others = other.into_iter().flat_map(judge).map(|change| (change.pair.clone(), change));
    let (mut others, mut changes): (IndexMap<_, _>, _) = (others.collect(), judge(comparison));
    for change in &mut changes {
        let Some(other) = others.swap_remove(&change.pair) else { continue };
        change.other_ratio = Some(other.finished.value.exp());
        if comparison.counts_idle_time {
            change.has_changed_in_measure &= change.verdict == other.verdict;
            change.verdict = other.verdict;
            continue;
        }
        let clear = [change.finished, other.finished].into_iter().filter(|log| log.p() < LEVEL);
        change.do_clocks_disagree = !clear.map(|log| log.value > 0.0).all_equal();
        let verdict = change.verdict.into_iter().chain(other.verdict).all_equal_value().ok();
        change.verdict = verdict.filter(|_| !change.do_clocks_disagree);
    }
    let zeros = &comparison.total.zero_changes;
    others.retain(|pair, other| {
        other.verdict.is_some() && zeros.iter().all(|zero| zero.pair != *pair)
    });
    changes.extend(others.into_values().map(|other| InstanceChange {
        means: [f64::NAN; 2],
        finished: Estimate::UNKNOWN,
        penalised: Estimate::UNKNOWN,
        has_changed_in_measure: false,
        other_ratio: Some(other.finished.value.exp()),
        ..other
    }));
    changes
}
