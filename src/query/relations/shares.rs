//! Shares by function, by instance, and by both.

use anyhow::{Result, anyhow, bail};
use itertools::Itertools;

use super::{Arguments, Relation, Rows, percent};
use crate::model::answer::Row;
use crate::model::table::View;
use crate::model::wording::{list, unknown};
use crate::query::engine::Engine;
use crate::query::engine::selection::{Instance, Run};
use crate::query::engine::shares::{InstanceProfile, Usage};
use crate::query::engine::sparse::Sparse;
use crate::row;
use crate::stats::describe::quantile;

pub const SELECTED_RUNS: Relation = Relation {
    name: "selected_runs",
    arguments: &[],
    columns: "run_id, instance, config, repeat, status",
    about: "The runs that --config and --where select.",
    rows: Rows::All(|engine, _| {
        let row = |run: &Run| {
            row![
                run.id as usize,
                &*run.key.instance,
                &*run.key.config,
                &*run.key.repeat,
                &*run.status
            ]
        };
        Ok(engine.runs.iter().map(row).collect())
    }),
};

pub const SELECTED_INSTANCES: Relation = Relation {
    name: "selected_instances",
    arguments: &[],
    columns: "instance, runs, samples",
    about: "The instances that averages are taken over: those with a selected run that has samples.",
    rows: Rows::All(|engine, _| {
        Ok(engine
            .instances()?
            .iter()
            .map(|instance| {
                row![instance.name(), instance.len(), instance.samples().round() as usize]
            })
            .collect())
    }),
};

pub const FUNCTION_SHARES: Relation = Relation {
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
    engine: &Engine,
    arguments: Arguments<'_>,
    page: usize,
) -> Result<Option<Vec<Row>>> {
    let (ranking, threshold) = (engine.ranking()?, arguments.number(0, 0.05)?);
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
    let shares = engine.nonzero_shares(&groups.iter().map(|ranked| ranked.group).collect_vec())?;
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
        engine.labelled(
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

pub const INSTANCE_SHARES: Relation = Relation {
    name: "instance_shares",
    arguments: &["least_share"],
    columns: "function, module, instance, share, cpu_time",
    about: "Each function on each instance where it has at least that share. `cpu_time` is the mean of the runs.",
    rows: Rows::Paged(|engine, arguments, page| {
        let Some(instance) = engine.instances()?.get(page) else { return Ok(None) };
        let (least, profile) = (arguments.number(0, 0.0)?, profile_of(engine, instance)?);
        let hot = profile.usage.iter().filter(|(_, usage)| reaches(usage.share, least));
        Ok(Some(
            hot.map(|(group, usage)| engine.labelled(group, on_instance(instance, *usage)))
                .collect(),
        ))
    }),
};

fn profile_of(engine: &Engine, instance: &Instance) -> Result<InstanceProfile> {
    let mut profile = InstanceProfile::default();
    engine.read_instance(instance, &mut profile)?;
    Ok(profile)
}

fn on_instance(instance: &Instance, usage: Usage) -> Row {
    row![
        instance.name(),
        usage.share,
        usage.cpu_time / instance.iter().filter(|run| run.is_timed()).count() as f64
    ]
}

pub const FUNCTION_PROFILE: Relation = Relation {
    name: "function_profile",
    arguments: &["function"],
    columns: "function, module, instance, share, cpu_time, runs, samples, total_share",
    about: "One function on every instance, with 0 where it is absent.",
    rows: Rows::All(function_profile),
};

fn function_profile(engine: &Engine, arguments: Arguments<'_>) -> Result<Vec<Row>> {
    let typed = arguments.required(0)?;
    let group = engine.find_function(&typed)?;
    if engine.label(group).name() != typed {
        engine.note(format!("the function is {}", engine.label(group).qualified()));
    }
    note_source_lines(engine, group)?;
    let ranking = engine.ranking()?;
    let ranked = ranking.groups.iter().find(|ranked| ranked.group == group);
    let total_share = ranked.and_then(|ranked| ranking.total_share(ranked));
    engine.map_instances(|instance, profile| {
        let size = row![instance.len(), instance.samples().round() as usize, total_share];
        engine.labelled(group, [on_instance(instance, profile.of(group)), size].concat())
    })
}

/// Lines come with their function, or else only with their file, which other functions may share.
fn note_source_lines(engine: &Engine, group: u32) -> Result<()> {
    const KIND: &str = "source-line";
    let mut has_lines =
        engine.connection().prepare("SELECT 1 FROM _item WHERE run_id = ? AND kind = ?")?;
    let (mut own_lines, mut file_lines) = (Vec::new(), Vec::new());
    for run in &engine.runs {
        if !has_lines.exists((run.id, KIND))? {
            continue;
        }
        let profile = engine.profile(run)?;
        let files = engine.files_of(&profile, group)?;
        for series in
            profile.weight(View::Breakdown(KIND)).map(|weight| weight.parts).unwrap_or_default()
        {
            let groups = engine.row_groups(&series)?;
            for (row, weight) in
                series.values.iter().enumerate().filter(|(_, weight)| **weight > 0.0)
            {
                let line = series.table.item(KIND, row).0;
                match groups.get(row) {
                    Some(&owner) if owner == group => own_lines.push((line, *weight)),
                    None if line
                        .rsplit_once(':')
                        .is_some_and(|(file, _)| files.iter().any(|own| own == file)) =>
                    {
                        file_lines.push((line, *weight))
                    }
                    _ => {}
                }
            }
        }
    }
    for (lines, whose) in [
        (own_lines, "its hottest source lines"),
        (file_lines, "the hottest source lines of its file"),
    ] {
        let sums = lines.into_iter().into_grouping_map().sum();
        let sums = sums
            .into_iter()
            .sorted_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)))
            .collect_vec();
        let total: f64 = sums.iter().map(|(_, weight)| weight).sum();
        if !sums.is_empty() {
            engine.note(format!(
                "{whose}: {}",
                list(
                    sums.iter()
                        .map(|(line, weight)| format!("{line} ({})", percent(weight / total))),
                    8
                )
            ));
        }
    }
    Ok(())
}

pub const INSTANCE_PROFILE: Relation = Relation {
    name: "instance_profile",
    arguments: &["instance"],
    columns: "function, module, instance, share, cpu_time, mean_share",
    about: "Every function on one instance, beside its mean share of all.",
    rows: Rows::All(instance_profile),
};

fn instance_profile(engine: &Engine, arguments: Arguments<'_>) -> Result<Vec<Row>> {
    let (name, instances) = (arguments.required(0)?, engine.instances()?);
    let Some(instance) = instances.iter().find(|instance| instance.name() == name) else {
        bail!(unknown(
            "selected instance with samples",
            &name,
            &instances.iter().map(Instance::name).collect_vec()
        ));
    };
    let profile = profile_of(engine, instance)?;
    let rows = engine.ranking()?.groups.iter().map(|ranked| {
        engine.labelled(
            ranked.group,
            [on_instance(instance, profile.of(ranked.group)), row![ranked.mean_share]].concat(),
        )
    });
    Ok(rows.collect())
}

pub const UNRESOLVED_SHARES: Relation = Relation {
    name: "unresolved_shares",
    arguments: &[],
    columns: "run_id, share",
    about: "The share of each run that is in addresses without a function name.",
    rows: Rows::All(unresolved_shares),
};

fn unresolved_shares(engine: &Engine, _: Arguments<'_>) -> Result<Vec<Row>> {
    let (mut weights, mut is_unresolved) = (Sparse::default(), Sparse::<Option<bool>>::default());
    let mut rows = Vec::new();
    for run in engine.runs.iter().filter(|run| run.is_sampled()) {
        engine.run_weights(run, &mut weights)?;
        let unresolved = weights.iter().filter(|(group, _)| {
            *is_unresolved
                .entry(*group)
                .get_or_insert_with(|| is_address(engine.label(*group).name()))
        });
        rows.push(row![
            run.id as usize,
            unresolved.fold(0.0, |sum, (_, weight)| sum + weight) / run.weight
        ]);
    }
    Ok(rows)
}

/// Such as `func@0x4194d0`, `0x000000000001a2b3` or `[unknown]`.
fn is_address(name: &str) -> bool {
    name.starts_with("func@0x")
        || name.starts_with("0x")
        || (name.starts_with('[') && name.ends_with(']'))
}
