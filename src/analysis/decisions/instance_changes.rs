//! Whether each instance changed, judged by its repeats or else by the scatter of all instances.

use itertools::Itertools;

use super::comparison::{Comparison, decisive_p};
use super::pairs::{Logs, Pair, least_variance, log_ratio, welch};
use crate::analysis::notes::{Note, Notes};
use crate::analysis::terms::PairName;
use crate::analysis::total::Verdict;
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
    /// The geometric means of the base and the new side.
    pub means: [f64; 2],
    /// The logarithm of new over base: on the finished runs, and with unfinished runs penalised.
    pub finished: Estimate,
    pub penalised: Estimate,
    pub verdict: Option<Verdict>,
    has_single_runs: bool,
}

/// The variance of a pair's log ratio, in variances of one run.
fn variance_factor(logs: [Logs; 2]) -> f64 {
    logs.iter().map(|side| 1.0 / side.sample.n).sum()
}

fn between_repeats([base, new]: [Logs; 2]) -> Variance {
    let degrees = base.sample.n + new.sample.n - 2.0;
    Variance { value: (base.sample.squares + new.sample.squares) / degrees, degrees }
}

/// The variance of one run as all instances suggest it: by their repeats, and by their ratios.
struct SharedVariance {
    of_repeats: Option<Variance>,
    of_ratios: Option<Variance>,
}

impl SharedVariance {
    fn new(pairs: &[[Logs; 2]]) -> Self {
        let usual = median(&mut pairs.iter().copied().map(log_ratio).collect_vec());
        let departure =
            |&logs: &[Logs; 2]| (log_ratio(logs) - usual) / variance_factor(logs).sqrt();
        let of_ratios = (pairs.len() >= MIN_FOR_SCATTER).then(|| Variance {
            value: robust_deviation(&mut pairs.iter().map(departure).collect_vec()).powi(2),
            degrees: EFFICIENCY_OF_MEDIAN * pairs.len() as f64,
        });
        let of_repeats =
            moderation::prior(&pairs.iter().copied().map(between_repeats).collect_vec());
        Self { of_repeats, of_ratios }
    }

    fn estimate(&self, logs: [Logs; 2]) -> Estimate {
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

/// One for each finished pair, in order.
pub fn judge(comparison: &Comparison<'_>) -> Vec<InstanceChange> {
    let (shared, direction) =
        (SharedVariance::new(&comparison.finished_logs()), comparison.total.direction);
    let change_and_p = |pair: &Pair<'_>| {
        let finished = shared.estimate(pair.finished?);
        // A penalty is not a measurement, so other instances say nothing of how it varies.
        let penalised = if pair.has_unfinished() { welch(pair.penalised?) } else { finished };
        let change = InstanceChange {
            pair: pair.name.clone(),
            means: pair.finished?.map(|side| side.sample.mean.exp()),
            finished,
            penalised,
            verdict: None,
            has_single_runs: pair.sides.iter().all(|side| side.runs() == 1),
        };
        Some((change, decisive_p(finished, penalised, std::slice::from_ref(pair), direction)))
    };
    let (mut changes, p): (Vec<_>, Vec<_>) =
        comparison.pairs.iter().filter_map(change_and_p).unzip();
    for (change, q) in changes.iter_mut().zip(benjamini_hochberg(&p)) {
        change.verdict = Verdict::of(direction * change.penalised.value, q);
    }
    changes
}

/// One run cannot tell a change from a disturbance, so a finding that rests on one gets a note.
pub fn note_single_runs<'c>(findings: impl Iterator<Item = &'c InstanceChange>, notes: &mut Notes) {
    let single = findings.filter(|change| change.has_single_runs).map(|change| change.pair.clone());
    notes.push_list(single.collect(), Note::JudgedOnSingleRuns);
}
