//! Shares by function, by instance, and by both.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use itertools::Itertools;

use super::call::Call;
use super::index::Keys;
use super::selection::described_function;
use super::table::{ComputedTable, Page, Records, Table};
use crate::analysis::refusal::Purpose;
use crate::analysis::selection::instances::Instances;
use crate::analysis::shares::balance;
use crate::analysis::shares::feature_groups::{self, GroupShare};
use crate::analysis::shares::ranking::{LEADERS, Ranked, Ranking};
use crate::analysis::shares::spread::{self, Spread, reaches};
use crate::analysis::shares::stability::{self, Resampled};
use crate::analysis::shares::usage::{Share, Usage, unresolved_shares};
use crate::analysis::shares::waits::{self, UnprofiledWait};
use crate::analysis::source::groups::Label;
use crate::answer::Type::{Any, Integer, Real, Text};
use crate::wording::unknown;
use crate::{columns, explain};

pub const INSTANCE_SHARES: Table<(Label, (Share, Instances))> = Table {
    name: "instance_shares",
    arguments: &["least_share"],
    about: "Each function on each instance where it has at least that share. The times are means of the runs.",
    columns: columns! { |(label, (share, instances))|
        function: Text = label.function,
        module: Text = label.module,
        instance: Text = instances[share.instance as usize].name(),
        share: Real = share.share,
        cpu_time: Real = share.cpu_time(&instances),
        wall_time: Real = share.wall_time(&instances),
    },
    records: Records::Searched {
        key_columns: 3,
        page: |call, keys, page| {
            let Some(shares) = search_shares(call, keys, page)? else { return Ok(None) };
            let (least, instances) = (call.number("least_share", 0.0)?, call.instances()?);
            let hot = shares.into_iter().filter(|share| reaches(share.share, least));
            call.labelled(hot.map(|share| (share, instances.clone())), |(share, _)| share.group)
                .map(Some)
        },
    },
};

/// A page is one instance, or one function if the keys name only functions.
fn search_shares(call: &mut Call<'_>, keys: &Keys, page: usize) -> Result<Page<Share>> {
    let (label_keys, instance_keys) =
        keys.split_at(keys.partition_point(|(column, _)| *column < 2));
    let (source, instances) = (call.source, call.instances()?);
    let ranking = (!label_keys.is_empty()).then(|| call.ranking()).transpose()?;
    let cache = &mut call.shared.shares;
    let position = match instance_keys {
        [(_, name)] => cache
            .find_instances(&instances, &[(0, name.clone())])
            .get(page)
            .map(|found| *found as usize),
        _ => Some(page).filter(|page| *page < instances.len()),
    };
    let Some(ranking) = ranking else {
        let read = |position| match instance_keys.is_empty() {
            true => cache.read(source, &instances, position),
            false => Ok(cache.of_instance(source, &instances, position)?.to_vec()),
        };
        return position.map(read).transpose();
    };
    let ranks = cache.find_ranks(source, &ranking, label_keys)?;
    let mut groups = ranks.iter().map(|&rank| ranking.groups[rank as usize].group);
    if instance_keys.is_empty() {
        return groups
            .nth(page)
            .map(|group| Ok(cache.of_group(source, &ranking, group)?.to_vec()))
            .transpose();
    }
    let Some(position) = position.filter(|_| !ranks.is_empty()) else { return Ok(None) };
    let shares = cache.of_instance(source, &instances, position)?;
    let found =
        groups.filter_map(|group| shares.binary_search_by_key(&group, |share| share.group).ok());
    Ok(Some(found.map(|found| shares[found]).collect()))
}

pub const MEAN_SHARES: Table<(Label, (Ranked, Option<f64>))> = Table {
    name: "mean_shares",
    arguments: &[],
    about: "Each function's share averaged over the instances, with 0 where it is absent, and its share of all the time. Hottest first.",
    columns: columns! { |(label, (ranked, total_share))|
        function: Text = label.function,
        module: Text = label.module,
        mean_share: Real = ranked.mean_share,
        total_share: Real = total_share,
    },
    records: Records::All(|call| {
        let ranking = call.ranking()?;
        let records = ranking.groups.iter().map(|ranked| (*ranked, ranking.total_share(ranked)));
        call.labelled(records, |(ranked, _)| ranked.group)
    }),
};

type FunctionShare = (Label, (Ranked, Spread, Arc<Ranking>));

pub const FUNCTION_SHARES: Table<FunctionShare> = Table {
    name: "function_shares",
    arguments: &["threshold", "sort", "balance"],
    about: "Each function across the instances, as `top` shows it, in order of the column `sort` or of mean share. Each value of the feature `balance` weighs the same. The last two columns count only instances with at least 100 samples.",
    columns: columns! { |(label, (ranked, spread, ranking))|
        function: Text = label.function,
        module: Text = label.module,
        mean_share: Real = ranked.mean_share,
        median_share: Real = spread.median_share,
        max_share: Real = spread.max_share,
        hot_in: Integer = spread.hot_in,
        seen_in: Integer = spread.seen_in,
        total_share: Real = ranking.total_share(&ranked),
        cpu_time: Real = ranking.has_cpu_time.then_some(ranked.seconds),
        wall_time: Real = ranking.has_wall_time.then_some(ranked.seconds),
        instances: Integer = spread.instances,
        hot_in_long: Integer = spread.hot_in_long,
        long_instances: Integer = spread.long_instances,
    },
    records: Records::Paged(function_shares),
};

/// A ranking is mostly read from the top, so its leaders are a page of their own.
fn function_shares(call: &mut Call<'_>, page: usize) -> Result<Page<FunctionShare>> {
    let threshold = call.number("threshold", 0.05)?;
    let names = FUNCTION_SHARES.declaration().column_names().collect_vec();
    let sort = call.text("sort").filter(|name| name != "mean_share").map(|name| {
        let position = names.iter().position(|column| *column == name);
        position.ok_or_else(|| anyhow!(unknown("column", &name, &names)))
    });
    let sort = sort.transpose()?;
    let ranking = match call.text("balance") {
        Some(feature) => {
            let balance = balance::by_feature(call.selection, &call.instances()?, &feature)?;
            // The plain ranking gives the notes on short runs.
            call.leaders()?;
            Arc::new(call.keep(balance))
        }
        None if sort.is_none() && page == 0 => call.leaders()?,
        None => call.ranking()?,
    };
    let first_page = if sort.is_none() { LEADERS } else { usize::MAX };
    let pages: [_; 2] = ranking.groups.split_at(ranking.groups.len().min(first_page)).into();
    let Some(groups) = pages.get(page).filter(|groups| !groups.is_empty()) else { return Ok(None) };
    let spreads = spread::of_groups(call.source, &ranking, groups, threshold)?;
    let records =
        groups.iter().zip(spreads).map(|(ranked, spread)| (*ranked, spread, ranking.clone()));
    let records = call.labelled(records, |(ranked, ..)| ranked.group)?;
    let Some(column) = sort else { return Ok(Some(records)) };
    let cell =
        |record: &FunctionShare| (FUNCTION_SHARES.columns.row)(record.clone()).swap_remove(column);
    // Names ascend and numbers descend.
    let sorted = records.into_iter().map(|record| (cell(&record), record)).sorted_by(
        |(a, _), (b, _)| match a.number().zip(b.number()) {
            Some((a, b)) => b.total_cmp(&a),
            None => a.to_string().cmp(&b.to_string()),
        },
    );
    Ok(Some(sorted.map(|(_, record)| record).collect()))
}

pub const FUNCTION_PROFILE: Table<(Label, Share, Instances, Option<f64>)> = Table {
    name: "function_profile",
    arguments: &["function"],
    about: "One function on every instance, with 0 where it is absent.",
    columns: columns! { |(label, share, instances, total_share)|
        function: Text = label.function,
        module: Text = label.module,
        instance: Text = instances[share.instance as usize].name(),
        share: Real = share.share,
        cpu_time: Real = share.cpu_time(&instances),
        wall_time: Real = share.wall_time(&instances),
        runs: Integer = instances[share.instance as usize].len(),
        samples: Integer = instances[share.instance as usize].samples().round() as usize,
        total_share: Real = total_share,
    },
    records: Records::All(|call| {
        let (group, ranking) = (described_function(call, "function")?, call.ranking()?);
        let (label, instances) = (call.source.label(group)?, &ranking.instances);
        let ranked = ranking.groups.iter().find(|ranked| ranked.group == group);
        let total_share = ranked.and_then(|ranked| ranking.total_share(ranked));
        let absent = |position| Share::new(instances, group, position, Usage::default());
        let mut shares = (0..instances.len()).map(absent).collect_vec();
        for share in call.shared.shares.of_group(call.source, &ranking, group)?.iter() {
            shares[share.instance as usize] = *share;
        }
        Ok(shares
            .into_iter()
            .map(|share| (label.clone(), share, instances.clone(), total_share))
            .collect())
    }),
};

pub const UNRESOLVED_SHARES: Table<(i64, f64)> = Table {
    name: "unresolved_shares",
    arguments: &[],
    about: "The share of each run that is in addresses without a function name.",
    columns: columns! { |(run_id, share)|
        run_id: Integer = run_id as usize,
        share: Real = share,
    },
    records: Records::All(|call| unresolved_shares(call.selection)),
};

pub const UNPROFILED_WAITS: Table<UnprofiledWait> = Table {
    name: "unprofiled_waits",
    arguments: &[],
    about: "The runs that py-spy recorded without --waits and that waited for over a fifth of their elapsed time, with the seconds of waiting.",
    columns: columns! { |wait|
        run_id: Integer = wait.run_id as usize,
        seconds: Real = wait.seconds,
    },
    records: Records::All(|call| waits::unprofiled(call.source, &call.selection.all_runs())),
};

pub const FEATURE_GROUP_SHARES: Table<(Label, GroupShare)> = Table {
    name: "feature_group_shares",
    arguments: &["feature", "quantiles", "top"],
    about: "The `top` functions for each value of a feature, or each quantile of a number with more values.",
    columns: columns! { |(label, share)|
        function: Text = label.function,
        module: Text = label.module,
        value: Any = explain::shares::value_range(share.values),
        position: Integer = share.position,
        n: Integer = share.instances,
        mean_share: Real = share.mean_share,
    },
    records: Records::All(|call| {
        let request = feature_groups::Request {
            quantiles: call.number("quantiles", 4.0)?.max(1.0) as usize,
            top: call.number("top", 3.0)? as usize,
            feature: call.required("feature")?,
        };
        let instances = call.instances()?;
        let shares = call.keep(feature_groups::rank(call.selection, &instances, request)?);
        call.labelled(shares, |share| share.group)
    }),
};

pub const RESAMPLED_SHARES: Table<(Label, Resampled)> = Table {
    name: "resampled_shares",
    arguments: &[],
    about: "Bootstrap intervals of the mean share and rank of the 100 hottest functions.",
    columns: columns! { |(label, resampled)|
        function: Text = label.function,
        module: Text = label.module,
        rank: Integer = resampled.rank,
        rank_low: Integer = resampled.ranks[0],
        rank_high: Integer = resampled.ranks[1],
        mean_share: Real = resampled.mean_share,
        low: Real = resampled.means[0],
        high: Real = resampled.means[1],
        instance_sd: Real = resampled.instance_sd,
        repeat_sd: Real = resampled.repeat_sd,
        n: Integer = resampled.instances,
    },
    records: Records::All(|call| {
        let ranking = call.ranking_of_at_least(stability::MIN_INSTANCES, Purpose::Bootstrap)?;
        let stability = stability::resample_ranking(call.source, &ranking)?;
        let groups = call.conclude(stability, explain::shares::stability).groups;
        call.labelled(groups, |resampled| resampled.group)
    }),
};
