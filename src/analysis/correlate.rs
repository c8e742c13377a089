//! Tests of each hot function against each feature.

use anyhow::{Result, bail};
use indexmap::IndexSet;
use itertools::Itertools;

use super::features::Feature;
use super::metrics::{COLLECT_EVENTS, Pooled, find_name};
use super::selection::Instance;
use super::sparse::SparseMap;
use super::{Analysis, ratio};
use crate::answer::Cell;
use crate::campaign::run_profile::CPI_SIDES;
use crate::profile::table::{MetricSelector, Scope};
use crate::stats::association::{Confounder, benjamini_hochberg, kruskal_wallis, spearman_test};
use crate::wording::count;

const MIN_INSTANCES: usize = 5;

pub struct Request {
    /// One function to test, in place of the hottest `functions`.
    pub function: Option<String>,
    pub functions: usize,
    /// One feature to test, in place of all.
    pub feature: Option<String>,
    pub metric: String,
    /// A confounder to remove.
    pub within: Option<String>,
}

pub struct Correlation {
    pub group: u32,
    pub feature: String,
    pub n: usize,
    /// NaN for a category.
    pub rho: f64,
    pub p: f64,
    pub q: f64,
}

pub fn test_all(analysis: &Analysis, request: Request) -> Result<Vec<Correlation>> {
    analysis.at_least(MIN_INSTANCES, "a correlation")?;
    let Request { function, functions, feature, metric, within } = request;
    let groups: Vec<u32> = match function {
        Some(function) => vec![analysis.find_function(&function)?],
        None => analysis.ranking()?.groups.iter().take(functions).map(|own| own.group).collect(),
    };
    let within = within.map(|name| analysis.feature(&name)).transpose()?;
    let mut features = feature
        .map_or_else(|| analysis.all_features(), |name| Ok(vec![analysis.feature(&name)?]))?;
    features.retain(|feature| within.as_ref().is_none_or(|within| within.name != feature.name));
    let values = measure(analysis, &groups, &metric)?;
    let mut rows = Vec::new();
    let strata = within.as_ref().map(Variable::of);
    for feature in &features {
        let variable = Variable::of(feature);
        for (column, &group) in groups.iter().enumerate() {
            let y = values.iter().map(|row| row[column]).collect_vec();
            if let Some((n, rho, p)) = test(&variable, &y, strata.as_ref()) {
                rows.push(Correlation { group, feature: feature.name.clone(), n, rho, p, q: p });
            }
        }
    }
    if rows.is_empty() {
        bail!(
            "there is nothing to test: a test needs {MIN_INSTANCES} instances with both a known {metric} and the feature, and both must vary{}\n  fix: profile more instances, or load more features with `hotspotdb features FILE`",
            within.map(|within| format!(" within `{}`", within.name)).unwrap_or_default()
        );
    }
    let q_values = benjamini_hochberg(&rows.iter().map(|row| row.p).collect_vec());
    let findings = q_values.iter().filter(|q| **q < 0.05).count();
    analysis.note(format!(
        "{} in {}, with q below 0.05",
        count(findings, "finding"),
        count(rows.len(), "test")
    ));
    rows.iter_mut().zip(q_values).for_each(|(row, q)| row.q = q);
    Ok(rows)
}

/// A feature with each category numbered. NaN is a missing value.
struct Variable {
    values: Vec<f64>,
    is_category: bool,
}

impl Variable {
    fn of(feature: &Feature) -> Self {
        if let Some(numbers) = feature.numbers() {
            return Self {
                values: numbers.iter().map(|number| number.unwrap_or(f64::NAN)).collect(),
                is_category: false,
            };
        }
        let mut categories = IndexSet::new();
        let number = |value: &Cell| {
            if *value == Cell::Null {
                f64::NAN
            } else {
                categories.insert_full(value.to_string()).0 as f64
            }
        };
        Self { values: feature.values.iter().map(number).collect(), is_category: true }
    }
}

/// The number of instances, rho (NaN for a category) and p.
fn test(x: &Variable, y: &[f64], within: Option<&Variable>) -> Option<(usize, f64, f64)> {
    let is_known = |&index: &usize| {
        !(x.values[index] + y[index] + within.map_or(0.0, |within| within.values[index])).is_nan()
    };
    let known = (0..y.len()).filter(is_known).collect_vec();
    let pick = |values: &[f64]| known.iter().map(|&index| values[index]).collect_vec();
    let confounder = within.map_or(Confounder::None, |within| {
        let values = pick(&within.values);
        let groups = (0..values.len())
            .into_group_map_by(|&index| values[index].to_bits())
            .into_values()
            .sorted()
            .collect_vec();
        // A number with few values, such as a thread count, need not act in one direction.
        if within.is_category || 3 * groups.len() <= values.len() {
            Confounder::Groups(groups)
        } else {
            Confounder::Number(values)
        }
    });
    let (rho, p) = match x.is_category {
        _ if known.len() < MIN_INSTANCES => return None,
        true => (
            f64::NAN,
            kruskal_wallis(
                &pick(&x.values).iter().map(|&category| category as usize).collect_vec(),
                &pick(y),
                &confounder,
            )?,
        ),
        false => spearman_test(&pick(&x.values), &pick(y), &confounder)?,
    };
    Some((known.len(), rho, p))
}

/// Each instance's value of `metric` for each group; NaN where it is unknown.
fn measure(analysis: &Analysis, groups: &[u32], metric: &str) -> Result<Vec<Vec<f64>>> {
    let instances = analysis.instances()?;
    let values: Vec<Vec<f64>> = match metric.to_lowercase().replace(['_', '-'], " ").as_str() {
        "share" => analysis.map_instances(|_, profile| {
            groups
                .iter()
                .map(|&group| profile.known(group).map_or(f64::NAN, |(share, _)| share))
                .collect()
        })?,
        "time" | "cpu time" => analysis.map_instances(|instance, profile| {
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
    if values.iter().flatten().all(|value| value.is_nan()) {
        bail!("no selected run has {metric} per function\n  fix: {COLLECT_EVENTS}");
    }
    Ok(values)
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
            analysis.add_pooled(&profile, name, &mut pooled)?;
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
