//! Mean shares within groups of instances that have a similar value of one feature.

use anyhow::{Result, bail};
use itertools::Itertools;

use super::Analysis;
use super::features::Feature;
use super::shares::InstanceProfile;
use super::sparse::SparseMap;
use crate::answer::Cell;
use crate::wording::count;

/// The instances that have one value, or one range of values, of a feature.
pub struct FeatureGroup {
    pub value: Cell,
    pub instances: usize,
    /// The hottest functions, with their mean shares of these instances.
    pub hottest: Vec<(u32, f64)>,
}

/// In order of value. A number with more values than `quantiles` is split into that many ranges.
pub fn rank(
    analysis: &Analysis,
    feature: &str,
    quantiles: usize,
    top: usize,
) -> Result<Vec<FeatureGroup>> {
    let instances = analysis.cases(analysis.instances()?, Some(feature))?.all;
    let quantiles = if analysis.is_factor(feature)? { usize::MAX } else { quantiles };
    let feature = analysis.feature(&instances, feature)?;
    let groups = partition(&feature, quantiles);
    match instances.len() - groups.iter().map(|(_, members)| members.len()).sum::<usize>() {
        _ if groups.is_empty() => bail!(
            "no selected instance has a value of `{}`\n  fix: load them with `hotspotdb features FILE`",
            feature.name
        ),
        0 => {}
        without => analysis.note(format!(
            "left out for lack of `{}`: {}",
            feature.name,
            count(without, "instance")
        )),
    }
    let (mut rows, mut profile, mut sums) =
        (Vec::new(), InstanceProfile::default(), SparseMap::<f64>::default());
    for (value, members) in groups {
        sums.clear();
        for &member in &members {
            analysis.read_instance(&instances[member], &mut profile)?;
            profile.usage.iter().for_each(|(group, usage)| *sums.entry(group) += usage.share);
        }
        let mut hottest =
            sums.iter().map(|(group, sum)| (group, sum / members.len() as f64)).collect_vec();
        // Only the functions that may be shown need their ties broken.
        let least = hottest.iter().map(|own| own.1).k_largest_by(top, f64::total_cmp).last();
        hottest.retain(|own| least.is_some_and(|least| own.1 >= least));
        analysis.sort_hottest_first(&mut hottest, |own| *own)?;
        hottest.truncate(top);
        rows.push(FeatureGroup { value, instances: members.len(), hottest });
    }
    Ok(rows)
}

/// The groups in order of value, each with its label and its instances. Equal values stay together.
fn partition(feature: &Feature, quantiles: usize) -> Vec<(Cell, Vec<usize>)> {
    let values = &feature.values;
    let Some(numbers) = feature.numbers() else {
        let by_text = (0..values.len())
            .filter(|&member| values[member] != Cell::Null)
            .into_group_map_by(|&member| values[member].to_string());
        return by_text
            .into_iter()
            .sorted()
            .map(|(text, members)| (text.into(), members))
            .collect();
    };
    let sorted = numbers
        .iter()
        .enumerate()
        .filter_map(|(member, number)| Some(((*number)?, member)))
        .sorted_by(|a, b| a.0.total_cmp(&b.0))
        .collect_vec();
    let distinct = sorted.chunk_by(|a, b| a.0 == b.0).collect_vec();
    let (mut groups, mut below, mut last_quantile) = (Vec::<Vec<usize>>::new(), 0, None);
    for equal in &distinct {
        let quantile =
            if distinct.len() <= quantiles { below } else { below * quantiles / sorted.len() };
        if last_quantile.replace(quantile) != Some(quantile) {
            groups.push(Vec::new());
        }
        groups
            .last_mut()
            .into_iter()
            .for_each(|group| group.extend(equal.iter().map(|(_, member)| member)));
        below += equal.len();
    }
    let label = |members: &[usize]| match (&values[members[0]], &values[members[members.len() - 1]])
    {
        (low, high) if low == high => low.clone(),
        (low, high) => format!("{low} to {high}").into(),
    };
    groups.into_iter().map(|members| (label(&members), members)).collect()
}
