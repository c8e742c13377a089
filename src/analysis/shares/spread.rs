//! How a group's share varies over the instances.

use anyhow::Result;
use itertools::Itertools;

use super::ranking::{Ranked, Ranking, map_usage};
use crate::analysis::source::Source;
use crate::stats::describe::{quantile, weighted_median};

/// A median needs all of a group's shares at once. So to save memory, the groups of a large campaign
/// are divided among several passes over its runs.
const SHARES_PER_PASS: usize = 3_000_000;
/// This keeps the time proportional to the size of the campaign.
const MAX_PASSES: usize = 4;

#[derive(Clone, Default)]
pub struct Spread {
    pub median_share: f64,
    pub max_share: f64,
    pub hot_in: usize,
    pub seen_in: usize,
    pub instances: usize,
    /// The same two counts among the instances that have enough samples to be evidence.
    pub hot_in_long: usize,
    pub long_instances: usize,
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
    let weight = |position: usize| {
        ranking.instance_weights.as_ref().map_or(1.0, |weights| weights[position])
    };
    let is_long = ranking.instances.iter().map(|instance| !instance.is_short()).collect_vec();
    let counted = (0..is_long.len()).filter(|position| weight(*position) > 0.0).collect_vec();
    let long_instances = counted.iter().filter(|position| is_long[**position]).count();
    let spread = |mut shares: Vec<(f64, u32)>| {
        shares.retain(|(_, position)| weight(*position as usize) > 0.0);
        let hot = shares
            .iter()
            .filter(|(share, position)| is_long[*position as usize] && reaches(*share, threshold));
        let hot_in_long = if threshold > 0.0 { hot.count() } else { long_instances };
        let mut spread =
            Spread::new(shares.iter().map(|(share, _)| *share).collect(), counted.len(), threshold);
        if ranking.instance_weights.is_some() {
            let weighted =
                shares.iter().map(|(share, position)| (*share, weight(*position as usize)));
            spread.median_share = median_with_absent(weighted.collect(), counted.len());
        }
        Spread { hot_in_long, long_instances, ..spread }
    };
    let most_shares = ranking.weight_count.min(groups.len() * is_long.len());
    in_passes(&groups, most_shares.div_ceil(SHARES_PER_PASS).clamp(1, MAX_PASSES), |groups| {
        let shares = map_usage(source, ranking, groups, |_, position, usage| {
            (usage.share, position as u32)
        })?;
        Ok(shares.into_iter().map(spread).collect())
    })
}

/// The results of `compute` for all `groups`, in their order. With N passes, each takes every
/// Nth group, because the first groups are the hottest and have the most shares.
fn in_passes<T: Clone + Default>(
    groups: &[u32],
    passes: usize,
    compute: impl Fn(&[u32]) -> Result<Vec<T>>,
) -> Result<Vec<T>> {
    let mut results = vec![T::default(); groups.len()];
    for pass in 0..passes {
        let computed = compute(&groups.iter().copied().skip(pass).step_by(passes).collect_vec())?;
        results.iter_mut().skip(pass).step_by(passes).set_from(computed);
    }
    Ok(results)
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
            ..Self::default()
        }
    }
}

/// Each share comes with its instance's weight, and the other instances have a share of 0.
fn median_with_absent(mut shares: Vec<(f64, f64)>, instances: usize) -> f64 {
    let absent_weight = 1.0 - shares.iter().map(|(_, weight)| weight).sum::<f64>();
    shares.extend((shares.len() < instances).then_some((0.0, absent_weight)));
    weighted_median(&mut shares)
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
    fn each_group_keeps_its_own_result_with_any_number_of_passes() {
        for passes in 1..=6 {
            let doubled = |groups: &[u32]| Ok(groups.iter().map(|group| 2 * group).collect());
            assert_eq!(in_passes(&[7, 1, 5, 3, 9], passes, doubled).unwrap(), [14, 2, 10, 6, 18]);
        }
    }

    #[test]
    fn an_instance_with_most_of_the_weight_is_the_median() {
        assert_close(median_with_absent(vec![(0.6, 0.7), (0.04, 0.1)], 4), 0.6);
    }
}
