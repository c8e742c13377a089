//! Mean shares within groups of instances that have a like value of one feature.

use anyhow::{Result, bail};
use itertools::Itertools;

use super::{Arguments, ComputedTable, Rows};
use crate::analysis::Analysis;
use crate::analysis::features::Feature;
use crate::analysis::shares::InstanceProfile;
use crate::analysis::sparse::SparseMap;
use crate::answer::{Cell, Row};
use crate::row;
use crate::wording::count;

pub const FEATURE_GROUP_SHARES: ComputedTable = ComputedTable {
    name: "feature_group_shares",
    arguments: &["feature", "quantiles", "top"],
    columns: "function, module, value, position, n, mean_share",
    about: "The `top` functions for each value of a feature, or each quantile of a number with more values.",
    rows: Rows::All(feature_group_shares),
};

fn feature_group_shares(analysis: &Analysis, arguments: Arguments<'_>) -> Result<Vec<Row>> {
    let feature = analysis.feature(&arguments.required(0)?)?;
    let instances = analysis.instances()?;
    let groups = partition(&feature, arguments.number(1, 4.0)?.max(1.0) as usize);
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
    for (position, (value, members)) in groups.into_iter().enumerate() {
        sums.clear();
        for &member in &members {
            analysis.read_instance(&instances[member], &mut profile)?;
            profile.usage.iter().for_each(|(group, usage)| *sums.entry(group) += usage.share);
        }
        let order = |a: &(u32, &f64), b: &(u32, &f64)| {
            b.1.total_cmp(a.1).then_with(|| analysis.label(a.0).cmp(&analysis.label(b.0)))
        };
        for (group, sum) in sums.iter().sorted_by(order).take(arguments.number(2, 3.0)? as usize) {
            rows.push(analysis.labelled(
                group,
                row![value.clone(), position + 1, members.len(), sum / members.len() as f64],
            ));
        }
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
