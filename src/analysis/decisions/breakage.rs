//! Which instances no longer finish, beyond chance.

use itertools::Itertools;

use super::comparison::Comparison;
use super::instance_changes::{Scatter, stricter};
use super::pairs::{BASE, LEAST_FROM_SINGLE_RUNS, NEW, Pair, log_ratio};
use crate::analysis::selection::rules::has_crashed;
use crate::analysis::terms::PairName;
use crate::stats::LEVEL;
use crate::stats::distributions::{binomial_tail, fisher_tail};

/// Where no limit is given, a timeout must be this much slower, as for the default of `gate`.
pub const USUAL_LIMIT: f64 = 0.05;

/// `limit` is the logarithm of the largest ratio that may pass.
pub fn broken_pairs(comparison: &Comparison<'_>, limit: f64) -> Vec<PairName> {
    let Comparison { pairs, measure, .. } = comparison;
    let worse = pairs.iter().filter(|pair| pair.ends_worse(NEW)).collect_vec();
    if worse.is_empty() {
        return Vec::new();
    }
    // A sign test over the instances: by chance, as many would end better as end worse.
    let instances = |side| {
        pairs
            .iter()
            .filter(|pair| pair.ends_worse(side))
            .map(|pair| &pair.name.instance)
            .dedup()
            .count() as f64
    };
    let is_general =
        binomial_tail(instances(NEW), instances(NEW) + instances(BASE), 0.5) < LEVEL / 2.0;

    // A timeout without a time of its own lasted at least as long as any run that finished.
    let measured = pairs.iter().flat_map(|pair| &pair.sides).flat_map(|side| &side.measured);
    let longest =
        measured.filter_map(|run| measure.of(run)).reduce(f64::max).filter(|_| measure.is_time());
    let (scatter, level) = (Scatter::new(comparison), LEVEL / pairs.len() as f64);
    let times_out_past_limit = |pair: &Pair<'_>| {
        pair.with_lower_bounds(measure, longest).is_some_and(|logs| {
            let by_repeats = scatter.estimate(logs).p_above(limit);
            let is_far = log_ratio(logs) >= LEAST_FROM_SINGLE_RUNS.ln().max(limit);
            stricter(by_repeats, scatter.p_of_standing_out(logs, 1.0, limit)) < level
                || is_far
                    && pair.never_finishes(NEW)
                    && scatter.p_of_standing_out(logs, 1.0, limit) < LEVEL
        })
    };
    let is_broken = |pair: &&Pair<'_>| {
        let [base, new] = &pair.sides;
        let always_crashes = pair.never_finishes(NEW)
            && base.unfinished.is_empty()
            && new.unfinished.iter().any(|run| has_crashed(run));
        let failures = [new, base].map(|side| [side.unfinished.len(), side.runs()]);
        let crashes_more = new.unfinished.iter().all(|run| has_crashed(run))
            && fisher_tail(failures) < level / 2.0;
        is_general || always_crashes || crashes_more || times_out_past_limit(pair)
    };
    worse.into_iter().filter(is_broken).map(|pair| pair.name.clone()).collect()
}
