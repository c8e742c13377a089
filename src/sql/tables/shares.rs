//! Shares by function, by instance, and by both.

use anyhow::{Result, anyhow};
use itertools::Itertools;

use super::cache::TableCache;
use super::index::Keys;
use super::selection::SELECTED_INSTANCES;
use super::{Arguments, ComputedTable, Page, Rows, labelled};
use crate::analysis::leaders::LEADERS;
use crate::analysis::ranking::{Ranked, Spread, reaches};
use crate::analysis::share_lookup::Share;
use crate::analysis::{Analysis, balance, feature_groups, source_lines};
use crate::answer::Row;
use crate::row;
use crate::wording::unknown;

pub const INSTANCE_SHARES: ComputedTable = ComputedTable {
    name: "instance_shares",
    arguments: &["least_share"],
    columns: "function, module, instance, share, cpu_time",
    about: "Each function on each instance where it has at least that share. `cpu_time` is the mean of the runs.",
    rows: Rows::Searched { key_columns: 3, page: instance_shares },
};

/// A page is one instance, or one function if only functions are asked for.
fn instance_shares(
    cache: &TableCache,
    arguments: Arguments<'_>,
    keys: &Keys,
    page: usize,
) -> Result<Page> {
    let analysis = &cache.analysis;
    // The positions of the rows of `table` that may match, if there are any keys for it.
    let matches = |table, keys: &Keys| match keys.is_empty() {
        true => Ok(None),
        false => cache.page(Arguments { table, values: &[] }, keys, 0).map(|found| found?.1),
    };
    let (of_group, of_instance) = keys.split_at(keys.partition_point(|(column, _)| *column < 2));
    let of_instance = of_instance.iter().map(|(_, name)| (0, name.clone())).collect_vec();
    let ranks = matches(&MEAN_SHARES, of_group)?;
    let group = |rank: u32| anyhow::Ok(analysis.ranking()?.groups[rank as usize].group);
    let shares = match (matches(&SELECTED_INSTANCES, &of_instance)?, ranks) {
        (None, None) if page < analysis.instances()?.len() => analysis.read_shares(page)?,
        (None, Some(ranks)) if page < ranks.len() => {
            analysis.shares_of_group(group(ranks[page])?)?.to_vec()
        }
        (Some(instances), None) if page < instances.len() => {
            analysis.shares_of_instance(instances[page] as usize)?.to_vec()
        }
        (Some(instances), Some(ranks)) if page < instances.len() => {
            let share = |&rank| analysis.share_of(group(rank)?, instances[page] as usize);
            ranks.iter().map(share).flatten_ok().try_collect()?
        }
        _ => return Ok(None),
    };
    let least = arguments.number(0, 0.0)?;
    let hot = shares.into_iter().filter(|own| reaches(own.share, least));
    hot.map(|share| share_row(analysis, share, Vec::new())).try_collect().map(Some)
}

/// The columns of `instance_shares`, then the `rest`.
fn share_row(analysis: &Analysis, share: Share, rest: Row) -> Result<Row> {
    let instance = analysis.instances()?[share.instance as usize].name();
    let mut row = labelled(analysis, share.group, row![instance, share.share, share.cpu_time])?;
    row.extend(rest);
    Ok(row)
}

pub const MEAN_SHARES: ComputedTable = ComputedTable {
    name: "mean_shares",
    arguments: &[],
    columns: "function, module, mean_share, total_share",
    about: "Each function's share averaged over the instances, with 0 where it is absent, and its share of all the time. Hottest first.",
    rows: Rows::All(|analysis, _| {
        let ranking = analysis.ranking()?;
        let row = |own: &Ranked| {
            labelled(analysis, own.group, row![own.mean_share, ranking.total_share(own)])
        };
        ranking.groups.iter().map(row).collect()
    }),
};

pub const FUNCTION_SHARES: ComputedTable = ComputedTable {
    name: "function_shares",
    arguments: &["threshold", "sort", "balance"],
    columns: "function, module, mean_share, median_share, max_share, hot_in, seen_in, total_share, cpu_time, instances",
    about: "Each function across the instances, as `top` shows it, in order of the column `sort` or of mean share. Each value of the feature `balance` weighs the same.",
    rows: Rows::Paged(function_shares),
};

/// A ranking is mostly read from the top, so its leaders are a page of their own.
fn function_shares(analysis: &Analysis, arguments: Arguments<'_>, page: usize) -> Result<Page> {
    let threshold = arguments.number(0, 0.05)?;
    let columns = FUNCTION_SHARES.columns.split(", ").collect_vec();
    let sort = arguments.text(1).filter(|name| name != "mean_share").map(|name| {
        let position = columns.iter().position(|column| *column == name);
        position.ok_or_else(|| anyhow!(unknown("column", &name, &columns)))
    });
    let sort = sort.transpose()?;
    let first_page = if sort.is_none() { LEADERS } else { usize::MAX };
    let balanced =
        arguments.text(2).map(|feature| balance::rank(analysis, &feature)).transpose()?;
    let ranking = match &balanced {
        Some(own) => &own.ranking,
        None if sort.is_none() && page == 0 => analysis.leaders()?,
        None => analysis.ranking()?,
    };
    let pages: [_; 2] = ranking.groups.split_at(ranking.groups.len().min(first_page)).into();
    let Some(groups) = pages.get(page).filter(|groups| !groups.is_empty()) else { return Ok(None) };
    let row = |(ranked, spread): (&Ranked, Spread)| {
        let Spread { median_share, max_share, hot_in, seen_in } = spread;
        let (total_share, n) = (ranking.total_share(ranked), ranking.instances);
        let cpu_time = ranking.has_cpu_time.then_some(ranked.cpu_time);
        let figures = row![
            ranked.mean_share,
            median_share,
            max_share,
            hot_in,
            seen_in,
            total_share,
            cpu_time,
            n
        ];
        labelled(analysis, ranked.group, figures)
    };
    let spreads = match &balanced {
        Some(own) => own.spreads(analysis, groups, threshold)?,
        None => analysis.spreads(ranking, groups, threshold)?,
    };
    let mut rows: Vec<Row> = groups.iter().zip(spreads).map(row).try_collect()?;
    if let Some(column) = sort {
        // Names ascend and numbers descend.
        rows.sort_by(|a, b| match (a[column].number(), b[column].number()) {
            (Some(a), Some(b)) => b.total_cmp(&a),
            _ => a[column].to_string().cmp(&b[column].to_string()),
        });
    }
    Ok(Some(rows))
}

pub const FUNCTION_PROFILE: ComputedTable = ComputedTable {
    name: "function_profile",
    arguments: &["function"],
    columns: "function, module, instance, share, cpu_time, runs, samples, total_share",
    about: "One function on every instance, with 0 where it is absent.",
    rows: Rows::All(|analysis, arguments| {
        let group = source_lines::introduce(analysis, &arguments.required(0)?)?;
        let (ranking, shares) = (analysis.ranking()?, analysis.shares_of_group(group)?);
        let ranked = ranking.groups.iter().find(|ranked| ranked.group == group);
        let total_share = ranked.and_then(|ranked| ranking.total_share(ranked));
        let mut shares = shares.iter().copied().peekable();
        let rows = analysis.instances()?.iter().enumerate().map(|(position, instance)| {
            let share = shares.next_if(|own| own.instance as usize == position);
            let rest = row![instance.len(), instance.samples().round() as usize, total_share];
            share_row(analysis, share.unwrap_or(Share::absent(group, (position, instance))), rest)
        });
        rows.collect()
    }),
};

pub const INSTANCE_PROFILE: ComputedTable = ComputedTable {
    name: "instance_profile",
    arguments: &["instance"],
    columns: "function, module, instance, share, cpu_time, mean_share",
    about: "Every function on one instance, beside its mean share of all.",
    rows: Rows::All(|analysis, arguments| {
        let position = analysis.find_instance(&arguments.required(0)?)?;
        let instance = (position, &analysis.instances()?[position]);
        let row = |&Ranked { group, mean_share, .. }: &Ranked| {
            let share = analysis.share_of(group, position)?;
            share_row(analysis, share.unwrap_or(Share::absent(group, instance)), row![mean_share])
        };
        analysis.ranking()?.groups.iter().map(row).collect()
    }),
};

pub const UNRESOLVED_SHARES: ComputedTable = ComputedTable {
    name: "unresolved_shares",
    arguments: &[],
    columns: "run_id, share",
    about: "The share of each run that is in addresses without a function name.",
    rows: Rows::All(|analysis, _| {
        let shares = analysis.unresolved_shares()?.into_iter();
        Ok(shares.map(|(run, share)| row![run.id as usize, share]).collect())
    }),
};

pub const FEATURE_GROUP_SHARES: ComputedTable = ComputedTable {
    name: "feature_group_shares",
    arguments: &["feature", "quantiles", "top"],
    columns: "function, module, value, position, n, mean_share",
    about: "The `top` functions for each value of a feature, or each quantile of a number with more values.",
    rows: Rows::All(|analysis, arguments| {
        let quantiles = arguments.number(1, 4.0)?.max(1.0) as usize;
        let top = arguments.number(2, 3.0)? as usize;
        let mut rows = Vec::new();
        for (position, own) in
            (1..).zip(feature_groups::rank(analysis, &arguments.required(0)?, quantiles, top)?)
        {
            for (group, mean_share) in own.hottest {
                let figures = row![own.value.clone(), position, own.instances, mean_share];
                rows.push(labelled(analysis, group, figures)?);
            }
        }
        Ok(rows)
    }),
};
