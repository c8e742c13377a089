//! What is to be predicted: a function's share, time, CPI or other metric on each instance.

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::analysis::metrics::{COLLECT_EVENTS, find_name, plain};
use crate::analysis::pooling::{Pooled, RunPooler};
use crate::analysis::sampling::ENOUGH_SAMPLES;
use crate::analysis::selection::Instance;
use crate::analysis::sparse::SparseMap;
use crate::analysis::{Analysis, ratio};
use crate::campaign::pool::Mean;
use crate::campaign::run_profile::CPI_SIDES;
use crate::profile::event::{EventName, Role};
use crate::profile::metric::Unit;
use crate::profile::table::{MetricSelector, Scope};

/// Whether `metric` is to be predicted for each function, and not for whole runs.
pub fn is_per_function(analysis: &Analysis, metric: &str) -> Result<bool> {
    let has = |role| {
        let names = analysis.function_metric_names(Unit::adds)?;
        anyhow::Ok(
            names
                .iter()
                .any(|own| EventName::parse(own).role().is_some_and(|own| own.role == role)),
        )
    };
    let is_of_whole_runs = || {
        anyhow::Ok(analysis.whole_run_values()?.keys().any(|own| own.eq_ignore_ascii_case(metric)))
    };
    Ok(match plain(metric).as_str() {
        "share" => true,
        "time" if is_of_whole_runs()? => false,
        "time" | "cpu time" => analysis.runs.iter().any(|run| run.is_sampled()),
        "cpi" => has(Role::Instructions)? || !is_of_whole_runs()?,
        _ => {
            let names = analysis.function_metric_names(|_| true)?;
            names.iter().any(|own| own.eq_ignore_ascii_case(metric))
                || !is_of_whole_runs()?
                    && names.iter().any(|own| own.to_lowercase().contains(&metric.to_lowercase()))
        }
    })
}

/// Each instance's value of `metric` for each group, or NaN where it is unknown; and whether the
/// metric is a ratio of samples.
pub fn measure(
    analysis: &Analysis,
    instances: &[Instance],
    groups: &[u32],
    metric: &str,
) -> Result<(Vec<Vec<f64>>, bool)> {
    let plain = plain(metric);
    let values: Vec<Vec<f64>> = match plain.as_str() {
        "share" => shares(analysis, instances, groups)?,
        "time" | "cpu time" => analysis.map_instances(instances, |instance, profile| {
            let is_timed = instance.iter().all(|run| run.is_timed());
            groups
                .iter()
                .map(|&group| {
                    profile.known(group).filter(|_| is_timed).map_or(f64::NAN, |(_, time)| time)
                })
                .collect()
        })?,
        "cpi" => instances
            .iter()
            .map(|instance| cpi(analysis, instance, groups))
            .collect::<Result<_>>()?,
        _ => {
            let name = find_name("metric", metric, &analysis.function_metric_names(|_| true)?)?;
            instances
                .iter()
                .map(|instance| other_metric(analysis, instance, groups, &name))
                .collect::<Result<_>>()?
        }
    };
    if plain != "share" && values.iter().flatten().all(|value| value.is_nan()) {
        bail!("no selected run has {metric} per function\n  fix: {COLLECT_EVENTS}");
    }
    Ok((values, ["share", "cpi"].contains(&&*plain)))
}

/// A run too short to expect a few samples of a function mostly has none, so its share is unknown.
/// Otherwise shares would seem to rise with whatever makes runs longer.
fn shares(analysis: &Analysis, instances: &[Instance], groups: &[u32]) -> Result<Vec<Vec<f64>>> {
    let mut shares: Vec<Vec<f64>> = analysis.map_instances(instances, |_, profile| {
        groups.iter().map(|&group| profile.known(group).map_or(f64::NAN, |own| own.0)).collect()
    })?;
    let samples = instances.iter().map(Instance::samples).collect_vec();
    for column in 0..groups.len() {
        let mut usual = Mean::default();
        let all = shares.iter().map(|row| row[column]).zip(&samples);
        all.filter(|own| own.0 > 0.0).for_each(|(share, samples)| usual.add(share, *samples));
        for (row, samples) in shares.iter_mut().zip(&samples) {
            if usual.value() * samples + 1e-6 < ENOUGH_SAMPLES {
                row[column] = f64::NAN;
                analysis.note(format!(
                    "a test leaves out the instances too short to expect {ENOUGH_SAMPLES} samples of its function"
                ));
            }
        }
    }
    Ok(shares)
}

fn cpi(analysis: &Analysis, instance: &Instance, groups: &[u32]) -> Result<Vec<f64>> {
    let mut sums = Default::default();
    for run in instance.iter() {
        analysis.add_ratio(&analysis.metric_profile(run)?, CPI_SIDES, &mut sums)?;
    }
    Ok(groups.iter().map(|&group| ratio(sums[0].value(group), sums[1].value(group))).collect())
}

fn other_metric(
    analysis: &Analysis,
    instance: &Instance,
    groups: &[u32],
    name: &str,
) -> Result<Vec<f64>> {
    let (mut sums, mut pooled) = (vec![(0.0, 0.0); groups.len()], SparseMap::<Pooled>::default());
    for run in instance.iter() {
        let profile = analysis.metric_profile(run)?;
        let Some(parts) = profile.series(Scope::Functions, MetricSelector::Metric(name)) else {
            continue;
        };
        if !parts[0].unit.adds() {
            RunPooler::new(analysis, &profile)?.add(name, &mut pooled)?;
            continue;
        }
        let mut own = SparseMap::default();
        analysis.add_series(&parts, &mut own)?;
        let is_full = parts.iter().all(|series| !series.table.truncated);
        for (&group, (sum, runs)) in groups.iter().zip(&mut sums) {
            *sum += own.value(group);
            *runs += f64::from(is_full || own.get(group).is_some());
        }
    }
    Ok(groups
        .iter()
        .zip(sums)
        .map(|(&group, (sum, runs))| pooled.get(group).map_or(ratio(sum, runs), Pooled::value))
        .collect())
}
