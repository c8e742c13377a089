//! Whether each instance changed, judged by its own repeats or else by the scatter of all.

use itertools::Itertools;

use super::pairs::{Logs, Pair};
use super::{Comparison, Verdict, decisive, least_variance, log_ratio, of_one_pair};
use crate::analysis::Analysis;
use crate::analysis::measure::Measure;
use crate::stats::describe::{median, robust_deviation};
use crate::stats::estimate::Estimate;
use crate::stats::false_discovery::benjamini_hochberg;
use crate::stats::moderation::{self, Variance};
use crate::wording::list;

/// Fewer ratios have no telling scatter.
pub const FEWEST_FOR_SCATTER: usize = 5;
/// For normal values, the median absolute deviation is worth this part of their number.
const EFFICIENCY_OF_MEDIAN: f64 = 0.37;
/// Up to three repeats a side, Welch's test would miss all but huge changes.
const FEW_DEGREES: f64 = 4.0;

pub struct InstanceChange<'c> {
    pub pair: &'c Pair<'c>,
    /// The logarithm of new over base on the finished runs, and with the unfinished ones charged.
    pub finished: Estimate,
    pub charged: Estimate,
    pub verdict: Option<Verdict>,
}

/// The variance of a pair's log ratio, in variances of one run.
fn spread_of_ratio(logs: [Logs; 2]) -> f64 {
    logs.iter().map(|own| 1.0 / own.sample.n).sum()
}

fn between_repeats([base, new]: [Logs; 2]) -> Variance {
    let degrees = base.sample.n + new.sample.n - 2.0;
    Variance { value: (base.sample.squares + new.sample.squares) / degrees, degrees }
}

/// The variance of one run that all instances suggest: by their repeats, and by their ratios.
struct Peers {
    of_repeats: Option<Variance>,
    of_ratios: Option<Variance>,
}

impl Peers {
    fn new(all: &[[Logs; 2]]) -> Self {
        let usual = median(&mut all.iter().copied().map(log_ratio).collect_vec());
        let departure =
            |&logs: &[Logs; 2]| (log_ratio(logs) - usual) / spread_of_ratio(logs).sqrt();
        let of_ratios = (all.len() >= FEWEST_FOR_SCATTER).then(|| Variance {
            value: robust_deviation(&mut all.iter().map(departure).collect_vec()).powi(2),
            degrees: EFFICIENCY_OF_MEDIAN * all.len() as f64,
        });
        let of_repeats = moderation::prior(&all.iter().copied().map(between_repeats).collect_vec());
        Self { of_repeats, of_ratios }
    }

    fn estimate(&self, logs: [Logs; 2], measure: &Measure) -> Estimate {
        let own = between_repeats(logs);
        let borrowed = match own.degrees {
            0.0 => self.of_ratios,
            ..=FEW_DEGREES => self.of_repeats.and_then(|prior| moderation::moderated(own, prior)),
            _ => None,
        };
        borrowed.map_or_else(
            || of_one_pair(logs, measure),
            |Variance { value, degrees }| {
                Estimate::new(log_ratio(logs), value * spread_of_ratio(logs), degrees)
                    .with_variance_of_at_least(least_variance(logs, measure))
            },
        )
    }
}

/// One for each finished pair.
pub fn judge<'c>(comparison: &'c Comparison<'_>) -> Vec<InstanceChange<'c>> {
    let measure = comparison.measure;
    let peers = Peers::new(&comparison.pairs.iter().filter_map(|own| own.finished).collect_vec());
    let change = |pair: &'c Pair<'_>| {
        let finished = peers.estimate(pair.finished?, measure);
        // A charge is no measurement, so the peers say nothing of how it varies.
        let charged =
            if pair.has_unfinished() { of_one_pair(pair.charged?, measure) } else { finished };
        Some(InstanceChange { pair, finished, charged, verdict: None })
    };
    let mut changes = comparison.pairs.iter().filter_map(change).collect_vec();
    let p = |own: &InstanceChange<'_>| {
        decisive(own.finished, own.charged, std::slice::from_ref(own.pair), measure).p()
    };
    let q = benjamini_hochberg(&changes.iter().map(p).collect_vec());
    for (own, q) in changes.iter_mut().zip(q) {
        own.verdict = Verdict::of(measure.direction() * own.charged.value, q);
    }
    changes
}

/// One run cannot tell a change from a disturbance, so a finding that rests on one says so.
pub fn note_single_runs<'c>(
    analysis: &Analysis,
    found: impl Iterator<Item = &'c InstanceChange<'c>>,
) {
    let single = found.filter(|own| own.pair.sides.iter().all(|side| side.runs() == 1));
    let single = list(single.map(|own| &own.pair.name), 5);
    if !single.is_empty() {
        analysis.note(format!(
            "judged on one run of each config, by the scatter of the other instances, so repeat to rule out a disturbed run: {single}"
        ));
    }
}
