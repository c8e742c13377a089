//! Shares by function, by instance, and by both.

use anyhow::{Result, anyhow, bail};
use itertools::Itertools;

use super::{Arguments, ComputedTable, Rows, source_lines};
use crate::analysis::Analysis;
use crate::analysis::selection::Instance;
use crate::analysis::shares::{InstanceProfile, Usage};
use crate::answer::Row;
use crate::row;
use crate::stats::describe::quantile;
use crate::wording::unknown;

pub const FUNCTION_SHARES: ComputedTable = ComputedTable {
    name: "function_shares",
    arguments: &["threshold", "sort"],
    columns: "function, module, mean_share, median_share, max_share, hot_in, seen_in, total_share, cpu_time, instances",
    about: "Each function across the instances, as `top` shows it, in order of the column `sort` or of mean share.",
    rows: Rows::Paged(function_shares),
};

/// A ranking is mostly read from the top, and medians are its costly part, so the rest waits.
const FIRST_PAGE: usize = 64;

/// A share that equals a threshold but for rounding has reached it.
fn reaches(share: f64, threshold: f64) -> bool {
    share >= threshold * (1.0 - 1e-12)
}

fn function_shares(
    analysis: &Analysis,
    arguments: Arguments<'_>,
    page: usize,
) -> Result<Option<Vec<Row>>> {
    let (ranking, threshold) = (analysis.ranking()?, arguments.number(0, 0.05)?);
    let columns = FUNCTION_SHARES.columns.split(", ").collect_vec();
    let sort = arguments.text(1).filter(|name| name != "mean_share").map(|name| {
        columns
            .iter()
            .position(|column| *column == name)
            .ok_or_else(|| anyhow!(unknown("column", &name, &columns)))
    });
    let sort = sort.transpose()?;
    let pages = ranking.groups.split_at(ranking.groups.len().min(if sort.is_none() {
        FIRST_PAGE
    } else {
        usize::MAX
    }));
    let Some(groups) = [pages.0, pages.1].into_iter().nth(page).filter(|groups| !groups.is_empty())
    else {
        return Ok(None);
    };
    let shares =
        analysis.nonzero_shares(&groups.iter().map(|ranked| ranked.group).collect_vec())?;
    let rows = groups.iter().zip(shares).map(|(ranked, mut shares)| {
        let (seen_in, all) = (shares.len(), ranking.instances);
        let hot_in = if threshold > 0.0 {
            shares.iter().filter(|share| reaches(**share, threshold)).count()
        } else {
            all
        };
        let max_share = shares.iter().copied().fold(0.0, f64::max);
        let median_share = quantile(&mut shares, all - seen_in, 0.5);
        let total_share = ranking.total_share(ranked);
        let cpu_time = ranking.has_cpu_time.then_some(ranked.cpu_time);
        analysis.labelled(
            ranked.group,
            row![
                ranked.mean_share,
                median_share,
                max_share,
                hot_in,
                seen_in,
                total_share,
                cpu_time,
                all
            ],
        )
    });
    let mut rows = rows.collect_vec();
    if let Some(column) = sort {
        // Names ascend and numbers descend.
        rows.sort_by(|a, b| match (a[column].number(), b[column].number()) {
            (Some(a), Some(b)) => b.total_cmp(&a),
            _ => a[column].to_string().cmp(&b[column].to_string()),
        });
    }
    Ok(Some(rows))
}

pub const INSTANCE_SHARES: ComputedTable = ComputedTable {
    name: "instance_shares",
    arguments: &["least_share"],
    columns: "function, module, instance, share, cpu_time",
    about: "Each function on each instance where it has at least that share. `cpu_time` is the mean of the runs.",
    rows: Rows::Paged(|analysis, arguments, page| {
        let Some(instance) = analysis.instances()?.get(page) else { return Ok(None) };
        let (least, profile) = (arguments.number(0, 0.0)?, profile_of(analysis, instance)?);
        let hot = profile.usage.iter().filter(|(_, usage)| reaches(usage.share, least));
        Ok(Some(
            hot.map(|(group, usage)| analysis.labelled(group, on_instance(instance, *usage)))
                .collect(),
        ))
    }),
};

fn profile_of(analysis: &Analysis, instance: &Instance) -> Result<InstanceProfile> {
    let mut profile = InstanceProfile::default();
    analysis.read_instance(instance, &mut profile)?;
    Ok(profile)
}

fn on_instance(instance: &Instance, usage: Usage) -> Row {
    row![
        instance.name(),
        usage.share,
        usage.cpu_time / instance.iter().filter(|run| run.is_timed()).count() as f64
    ]
}

pub const FUNCTION_PROFILE: ComputedTable = ComputedTable {
    name: "function_profile",
    arguments: &["function"],
    columns: "function, module, instance, share, cpu_time, runs, samples, total_share",
    about: "One function on every instance, with 0 where it is absent.",
    rows: Rows::All(function_profile),
};

fn function_profile(analysis: &Analysis, arguments: Arguments<'_>) -> Result<Vec<Row>> {
    let typed = arguments.required(0)?;
    let group = analysis.find_function(&typed)?;
    if analysis.label(group).name() != typed {
        analysis.note(format!("the function is {}", analysis.label(group).qualified()));
    }
    source_lines::note(analysis, group)?;
    let ranking = analysis.ranking()?;
    let ranked = ranking.groups.iter().find(|ranked| ranked.group == group);
    let total_share = ranked.and_then(|ranked| ranking.total_share(ranked));
    analysis.map_instances(|instance, profile| {
        let size = row![instance.len(), instance.samples().round() as usize, total_share];
        analysis.labelled(group, [on_instance(instance, profile.of(group)), size].concat())
    })
}

pub const INSTANCE_PROFILE: ComputedTable = ComputedTable {
    name: "instance_profile",
    arguments: &["instance"],
    columns: "function, module, instance, share, cpu_time, mean_share",
    about: "Every function on one instance, beside its mean share of all.",
    rows: Rows::All(instance_profile),
};

fn instance_profile(analysis: &Analysis, arguments: Arguments<'_>) -> Result<Vec<Row>> {
    let (name, instances) = (arguments.required(0)?, analysis.instances()?);
    let Some(instance) = instances.iter().find(|instance| instance.name() == name) else {
        bail!(unknown(
            "selected instance with samples",
            &name,
            &instances.iter().map(Instance::name).collect_vec()
        ));
    };
    let profile = profile_of(analysis, instance)?;
    let rows = analysis.ranking()?.groups.iter().map(|ranked| {
        analysis.labelled(
            ranked.group,
            [on_instance(instance, profile.of(ranked.group)), row![ranked.mean_share]].concat(),
        )
    });
    Ok(rows.collect())
}
