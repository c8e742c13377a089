//! The ranking when each value of a feature weighs the same.

use anyhow::Result;
use itertools::Itertools;

use super::ranking::{Ranked, Ranking, sort_hottest_first};
use super::usage::InstanceProfile;
use crate::analysis::notes::{Note, Noted, Notes};
use crate::analysis::selection::instances::Instances;
use crate::analysis::selection::{Selection, features};
use crate::analysis::source::Source;
use crate::analysis::sparse::SparseMap;
use crate::answer::Cell;

pub struct Balance {
    cases: Instances,
    weights: Vec<f64>,
}

pub fn by_feature(
    selection: &Selection,
    instances: &Instances,
    typed: &str,
) -> Result<Noted<Balance>> {
    let mut notes = Notes::default();
    let cases = features::cases(selection, instances, typed, &mut notes)?;
    let feature = features::find(selection, &cases.all, typed)?;
    notes.push_if(cases.is_split, Note::CountedPerValue(feature.name.clone()));
    feature.require_values(feature.present().count(), &mut notes)?;
    let weights = weights(&feature.values);
    let are_equal = weights.iter().filter(|weight| **weight > 0.0).all_equal();
    notes.push_if(are_equal, Note::AlreadyBalanced(feature.name));
    Ok(notes.with(Balance { cases: cases.all, weights }))
}

/// The weights add up to 1, and a case without a value has 0.
fn weights(values: &[Cell]) -> Vec<f64> {
    let sizes = values.iter().filter(|value| **value != Cell::Null).counts();
    let weight = |value| sizes.get(value).map_or(0.0, |size| 1.0 / (size * sizes.len()) as f64);
    values.iter().map(weight).collect()
}

pub fn rank(
    source: &Source,
    plain: &Ranking,
    Balance { cases, weights }: Balance,
) -> Result<Ranking> {
    let (mut sums, mut profile) = (SparseMap::<Ranked>::default(), InstanceProfile::default());
    let mut total_weight = 0.0;
    for (case, weight) in cases.iter().zip(&weights).filter(|(_, weight)| **weight > 0.0) {
        profile.read(source, case)?;
        total_weight += case.iter().map(|run| run.weight).sum::<f64>();
        for (group, usage) in profile.usage.iter() {
            let ranked = sums.entry(group);
            ranked.group = group;
            ranked.mean_share += weight * usage.share;
            ranked.weight += usage.weight;
            ranked.cpu_time += usage.cpu_time;
        }
    }
    let mut groups = sums.into_entries().map(|(_, ranked)| ranked).collect_vec();
    sort_hottest_first(source, &mut groups, |ranked| (ranked.group, ranked.mean_share))?;
    Ok(Ranking {
        groups,
        instances: cases,
        instance_weights: Some(weights),
        total_weight: plain.total_weight.and(Some(total_weight)),
        has_cpu_time: plain.has_cpu_time,
        keys: plain.keys.clone(),
        narrowed: Default::default(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_value_has_the_same_total_weight() {
        let values = ["a".into(), "a".into(), "b".into(), Cell::Null];
        assert_eq!(weights(&values), [0.25, 0.25, 0.5, 0.0]);
    }
}
