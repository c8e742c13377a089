//! Which groups are tied within noise with a given rank.

use anyhow::Result;
use itertools::Itertools;

use super::ranking::{Ranking, map_usage};
use crate::analysis::selection::instances::Instance;
use crate::analysis::source::{Source, weights};
use crate::analysis::sparse::SparseMap;
use crate::campaign::run::Run;
use crate::stats::LEVEL;
use crate::stats::estimate::Estimate;
use crate::stats::moments::Moments;

/// How many of the next ranks are checked for a tie.
pub const MAX_TIED: usize = 8;
/// A group with less than this fraction of the leader's share is not tied, however few the runs.
const MIN_FRACTION_OF_LEADER: f64 = 1.0 / 3.0;

/// The groups after the one at `rank` whose mean shares are not shown to be lower.
pub fn tied_with(source: &Source, ranking: &Ranking, rank: usize) -> Result<Vec<u32>> {
    let instances = &ranking.instances;
    let least = MIN_FRACTION_OF_LEADER * ranking.groups[rank].mean_share;
    let near = ranking.groups[rank..].iter().take_while(|ranked| ranked.mean_share >= least);
    let groups = near.take(1 + MAX_TIED).map(|ranked| ranked.group).collect_vec();
    let present =
        map_usage(source, ranking, &groups, |_, position, usage| (position, usage.share))?;
    let shares = |column: usize| {
        let mut shares = vec![0.0; instances.len()];
        present[column].iter().for_each(|&(position, share)| shares[position] = share);
        shares
    };
    let (of_leader, mut tied) = (shares(0), Vec::new());
    for (column, &group) in groups.iter().enumerate().skip(1) {
        let both = of_leader.iter().copied().zip(shares(column)).collect_vec();
        let lead = match both[..] {
            [_] if instances[0].len() > 1 => {
                lead_in_repeats(source, &instances[0], [groups[0], group])?
            }
            [(first, second)] => Estimate::new(first - second, 0.0, 1.0),
            _ => both.iter().map(|(first, second)| first - second).collect::<Moments>().mean(),
        };
        if lead.with_variance_of_at_least(sampling_variance(&both, instances)).p() >= LEVEL {
            tied.push(group);
        }
    }
    Ok(tied)
}

/// Of the mean difference of two shares: on one instance, (a + b - (a - b)²) / samples.
fn sampling_variance(shares: &[(f64, f64)], instances: &[Instance]) -> f64 {
    let variances = shares.iter().zip(instances);
    let variances =
        variances.map(|((a, b), instance)| (a + b - (a - b).powi(2)).max(0.0) / instance.samples());
    variances.sum::<f64>() / (shares.len() as f64).powi(2)
}

/// The first group's share less the second's, over the runs of one instance.
fn lead_in_repeats(source: &Source, runs: &[Run], [first, second]: [u32; 2]) -> Result<Estimate> {
    let (mut leads, mut run_weights) = (Moments::default(), SparseMap::default());
    for run in runs {
        weights::read_run(source, run, &mut run_weights)?;
        leads.add((run_weights.value(first) - run_weights.value(second)) / run.weight);
    }
    Ok(leads.mean())
}
