//! How a group's share varies over the instances.

use anyhow::Result;
use itertools::Itertools;

use super::ranking::{Ranked, Ranking, map_usage};
use crate::analysis::source::Source;
use crate::stats::describe::{quantile, weighted_median};

#[derive(Clone)]
pub struct Spread {
    pub median_share: f64,
    pub max_share: f64,
    pub hot_in: usize,
    pub seen_in: usize,
    pub instances: usize,
}

/// A share that equals a threshold but for rounding has reached it.
pub fn reaches(share: f64, threshold: f64) -> bool {
    share >= threshold * (1.0 - 1e-12)
}

/// A group is hot on an instance where its share reaches `threshold`.
pub fn of_groups(
    source: &Source,
    ranking: &Ranking,
    ranked: &[Ranked],
    threshold: f64,
) -> Result<Vec<Spread>> {
    let groups = ranked.iter().map(|ranked| ranked.group).collect_vec();
    let Some(weights) = &ranking.instance_weights else {
        let shares = map_usage(source, ranking, &groups, |_, _, usage| usage.share)?;
        let spread = |shares| Spread::new(shares, ranking.instances.len(), threshold);
        return Ok(shares.into_iter().map(spread).collect());
    };
    let instances = weights.iter().filter(|weight| **weight > 0.0).count();
    let shares =
        map_usage(source, ranking, &groups, |_, position, usage| (usage.share, weights[position]))?;
    Ok(shares.into_iter().map(|shares| Spread::weighted(shares, instances, threshold)).collect())
}

impl Spread {
    /// The group has a share of 0 on the instances that `shares` omits.
    fn new(mut shares: Vec<f64>, instances: usize, threshold: f64) -> Self {
        let hot_in = shares.iter().filter(|share| reaches(**share, threshold)).count();
        let seen_in = shares.len();
        Self {
            hot_in: if threshold > 0.0 { hot_in } else { instances },
            max_share: shares.iter().copied().fold(0.0, f64::max),
            median_share: quantile(&mut shares, instances - seen_in, 0.5),
            seen_in,
            instances,
        }
    }

    /// Each share comes with its instance's weight, which only the median uses.
    fn weighted(mut shares: Vec<(f64, f64)>, instances: usize, threshold: f64) -> Self {
        shares.retain(|(_, weight)| *weight > 0.0);
        let plain =
            Self::new(shares.iter().map(|(share, _)| *share).collect(), instances, threshold);
        let absent_weight = 1.0 - shares.iter().map(|(_, weight)| weight).sum::<f64>();
        shares.extend((plain.seen_in < instances).then_some((0.0, absent_weight)));
        Self { median_share: weighted_median(&mut shares), ..plain }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::assert_close;

    #[test]
    fn the_median_counts_the_instances_without_the_function() {
        let spread = Spread::new(vec![0.6, 0.04], 4, 0.05);
        // The median of 0, 0, 4% and 60%.
        assert_close(spread.median_share, 0.02);
        assert_eq!((spread.hot_in, spread.seen_in, spread.max_share), (1, 2, 0.6));
    }

    #[test]
    fn an_instance_with_most_of_the_weight_is_the_median() {
        assert_close(Spread::weighted(vec![(0.6, 0.7), (0.04, 0.1)], 4, 0.05).median_share, 0.6);
    }
}
