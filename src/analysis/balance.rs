//! The ranking when each value of a feature weighs the same.

use anyhow::{Result, bail};
use itertools::Itertools;

use super::Analysis;
use super::features::Cases;
use super::ranking::{Ranked, Ranking, Spread, reaches};
use super::selection::Instance;
use super::shares::{InstanceProfile, Usage};
use super::sparse::SparseMap;
use crate::answer::Cell;
use crate::stats::describe::weighted_median;
use crate::wording::count;

pub struct Balanced {
    cases: Vec<Instance>,
    /// Of each case. They add up to 1, and one without the feature has 0.
    weights: Vec<f64>,
    pub ranking: Ranking,
}

pub fn rank(analysis: &Analysis, feature: &str) -> Result<Balanced> {
    let Cases { all: cases, is_split } = analysis.cases(analysis.instances()?, Some(feature))?;
    let feature = analysis.feature(&cases, feature)?;
    if is_split {
        analysis.note(format!("an instance counts once for each value of `{}`", feature.name));
    }
    let sizes = feature.values.iter().filter(|value| **value != Cell::Null).counts();
    let (name, instances) = (&feature.name, sizes.values().sum::<usize>());
    match feature.values.len() - instances {
        _ if instances == 0 => bail!(
            "no selected instance has a value of `{name}`\n  fix: load them with `hotspotdb features FILE`"
        ),
        0 => {}
        without => {
            analysis.note(format!("left out for lack of `{name}`: {}", count(without, "instance")))
        }
    }
    if sizes.values().all_equal() {
        analysis.note(format!(
            "each value of `{name}` has as many instances, so --balance changes no weight"
        ));
    }
    let weight = |value| sizes.get(value).map_or(0.0, |size| 1.0 / (size * sizes.len()) as f64);
    let weights = feature.values.iter().map(weight).collect_vec();
    let (mut sums, mut profile) = (SparseMap::<Ranked>::default(), InstanceProfile::default());
    let mut total_weight = 0.0;
    for (instance, weight) in cases.iter().zip(&weights).filter(|own| *own.1 > 0.0) {
        analysis.read_instance(instance, &mut profile)?;
        total_weight += instance.iter().map(|run| run.weight).sum::<f64>();
        for (group, usage) in profile.usage.iter() {
            let ranked = sums.entry(group);
            ranked.group = group;
            ranked.mean_share += weight * usage.share;
            ranked.weight += usage.weight;
            ranked.cpu_time += usage.cpu_time;
        }
    }
    let mut groups = sums.into_entries().map(|(_, ranked)| ranked).collect_vec();
    analysis.sort_hottest_first(&mut groups, |own| (own.group, own.mean_share))?;
    let Ranking { total_weight: of_all, has_cpu_time, ref keys, .. } = *analysis.ranking()?;
    let (total_weight, keys) = (of_all.and(Some(total_weight)), keys.clone());
    let ranking = Ranking {
        groups,
        instances,
        total_weight,
        has_cpu_time,
        keys,
        narrowed: Default::default(),
    };
    Ok(Balanced { cases: cases.into_owned(), weights, ranking })
}

impl Balanced {
    /// The median weighs the instances as the mean does. The counts are plain.
    pub fn spreads(
        &self,
        analysis: &Analysis,
        ranked: &[Ranked],
        threshold: f64,
    ) -> Result<Vec<Spread>> {
        let groups = ranked.iter().map(|own| own.group).collect_vec();
        let weighted = |_, (position, _): (usize, &Instance), usage: Usage| {
            (usage.share, self.weights[position])
        };
        let spread = |mut shares: Vec<(f64, f64)>| {
            shares.retain(|(_, weight)| *weight > 0.0);
            let hot_in = shares.iter().filter(|(share, _)| reaches(*share, threshold)).count();
            let (seen_in, absent) =
                (shares.len(), 1.0 - shares.iter().map(|own| own.1).sum::<f64>());
            shares.extend((seen_in < self.ranking.instances).then_some((0.0, absent)));
            Spread {
                hot_in: if threshold > 0.0 { hot_in } else { self.ranking.instances },
                seen_in,
                max_share: shares.iter().map(|own| own.0).fold(0.0, f64::max),
                median_share: weighted_median(&mut shares),
            }
        };
        Ok(analysis
            .map_shares_of(&self.cases, &self.ranking, &groups, weighted)?
            .into_iter()
            .map(spread)
            .collect())
    }
}
