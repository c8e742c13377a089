//! Reads what `correlate` predicts: a function's share, time, CPI or other metric on each instance.

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::analysis::counters::pooling::{Pooled, RunPooler};
use crate::analysis::counters::sums::add_ratio;
use crate::analysis::notes::{Note, Notes};
use crate::analysis::ratio;
use crate::analysis::refusal::Refusal;
use crate::analysis::selection::instances::Instance;
use crate::analysis::selection::names::find_metric;
use crate::analysis::selection::rules::Counted;
use crate::analysis::selection::{Selection, clock};
use crate::analysis::shares::observations::ENOUGH_SAMPLES;
use crate::analysis::shares::usage::map_instances;
use crate::analysis::source::Source;
use crate::analysis::source::weights::add_series;
use crate::analysis::sparse::SparseMap;
use crate::analysis::terms::NameMismatch;
use crate::campaign::pool::Mean;
use crate::campaign::run::Run;
use crate::campaign::run_profile::CPI_SIDES;
use crate::profile::event::{EventName, Role};
use crate::profile::metric::{Unit, normalised};
use crate::profile::table::{MetricSelector, Scope};

/// Whether `metric` is to be predicted for each function, and not for whole runs.
pub fn is_per_function(Selection { runs, source, .. }: &Selection, metric: &str) -> Result<bool> {
    let is_metric = |name: &String| name.eq_ignore_ascii_case(metric);
    let is_of_whole_runs = || anyhow::Ok(source.whole_run_values()?.keys().any(is_metric));
    Ok(match normalised(metric).as_str() {
        "share" => true,
        "time" if is_of_whole_runs()? => false,
        "time" | "cpu time" => runs.iter().any(Run::is_sampled),
        "cpi" => {
            let names = source.metric_names(Scope::Functions, Unit::adds)?;
            let mut roles = names.iter().filter_map(|name| EventName::parse(name).role());
            roles.any(|event| event.role == Role::Instructions) || !is_of_whole_runs()?
        }
        _ => {
            let names = source.metric_names(Scope::Functions, |_| true)?;
            let is_unknown =
                matches!(find_metric(metric, &names), Err(NameMismatch::Unknown { .. }));
            names.iter().any(is_metric) || !is_of_whole_runs()? && !is_unknown
        }
    })
}

pub struct Values {
    /// For each instance, the value of each group, or NaN where it is unknown.
    pub rows: Vec<Vec<f64>>,
    /// Whether the metric is a ratio of samples.
    pub is_ratio: bool,
}

/// `metric` is a name, or else an expression.
pub fn read(
    selection: &Selection,
    instances: &[Instance],
    groups: &[u32],
    metric: &str,
    notes: &mut Notes,
) -> Result<Values> {
    let of_name =
        |name: &str, notes: &mut Notes| of_name(&selection.source, instances, groups, name, notes);
    if is_per_function(selection, metric)? {
        return of_name(metric, notes);
    }
    let expression = clock::parse_expression(selection, metric)?;
    let names = expression.operands();
    let are_per_function: Vec<bool> =
        names.iter().map(|name| is_per_function(selection, name)).try_collect()?;
    if !are_per_function.contains(&true) {
        return of_name(metric, notes);
    }
    let runs = instances.iter().flat_map(|instance| instance.iter()).collect_vec();
    Counted::all(&runs).finished().noted(notes);
    let mut operands = Vec::new();
    for (name, is_per_function) in names.iter().zip(are_per_function) {
        operands.push(if is_per_function {
            of_name(name, notes)?.rows
        } else {
            let values = clock::operand_values(selection, &runs, name, notes)?;
            let part =
                |(run, weight): (&Run, f64)| weight * values.get(&run.id).unwrap_or(&f64::NAN);
            let row = |instance: &Instance| vec![instance.weighted().map(part).sum(); groups.len()];
            instances.iter().map(row).collect()
        });
    }
    let mut rows = vec![vec![f64::NAN; groups.len()]; instances.len()];
    for (position, row) in rows.iter_mut().enumerate() {
        let has_finished = instances[position].iter().all(Run::is_finished);
        for (group, cell) in row.iter_mut().enumerate().filter(|_| has_finished) {
            let inputs = operands
                .iter()
                .map(|rows| Some(rows[position][group]).filter(|input| !input.is_nan()));
            let value = expression.value(&inputs.collect_vec());
            *cell = value.map_err(Refusal::in_expression(metric, Vec::new()))?.unwrap_or(f64::NAN);
        }
    }
    Ok(Values { rows, is_ratio: true })
}

fn of_name(
    source: &Source,
    instances: &[Instance],
    groups: &[u32],
    metric: &str,
    notes: &mut Notes,
) -> Result<Values> {
    let name = normalised(metric);
    let rows: Vec<Vec<f64>> = match name.as_str() {
        "share" => {
            return Ok(Values { rows: shares(source, instances, groups, notes)?, is_ratio: true });
        }
        "time" | "cpu time" => map_instances(source, instances, |instance, profile| {
            let is_timed =
                instance.iter().all(|run| run.is_timed() || name == "time" && run.has_wall_time());
            groups
                .iter()
                .map(|&group| if is_timed { profile.known_weight(group) } else { f64::NAN })
                .collect()
        })?,
        "cpi" => instances.iter().map(|instance| cpi(source, instance, groups)).try_collect()?,
        _ => {
            let known = source.metric_names(Scope::Functions, |_| true)?;
            let name = find_metric(metric, &known).map_err(Refusal::UnknownFunctionMetric)?;
            instances
                .iter()
                .map(|instance| other_metric(source, instance, groups, &name))
                .try_collect()?
        }
    };
    if rows.iter().flatten().all(|value| value.is_nan()) {
        bail!(Refusal::NoMetricPerFunction(metric.to_owned()));
    }
    Ok(Values { rows, is_ratio: name == "cpi" })
}

/// A run too short to expect a few samples of a function mostly has none, so its share is unknown.
/// Otherwise shares would seem to rise with whatever makes runs longer.
fn shares(
    source: &Source,
    instances: &[Instance],
    groups: &[u32],
    notes: &mut Notes,
) -> Result<Vec<Vec<f64>>> {
    let mut rows: Vec<Vec<f64>> = map_instances(source, instances, |_, profile| {
        groups.iter().map(|&group| profile.known_share(group)).collect()
    })?;
    let (samples, mut has_short) = (instances.iter().map(Instance::samples).collect_vec(), false);
    for column in 0..groups.len() {
        let mut usual = Mean::default();
        for (row, samples) in rows.iter().zip(&samples).filter(|(row, _)| row[column] > 0.0) {
            usual.add(row[column], *samples);
        }
        for (row, samples) in rows.iter_mut().zip(&samples) {
            if usual.value() * samples + 1e-6 < ENOUGH_SAMPLES {
                (row[column], has_short) = (f64::NAN, true);
            }
        }
    }
    notes.push_if(has_short, Note::TooShortToTest { samples: ENOUGH_SAMPLES });
    Ok(rows)
}

fn cpi(source: &Source, instance: &Instance, groups: &[u32]) -> Result<Vec<f64>> {
    let mut sums = Default::default();
    for run in instance.iter() {
        add_ratio(source, run, CPI_SIDES, &mut sums)?;
    }
    let [clockticks, instructions] = sums;
    Ok(groups
        .iter()
        .map(|&group| ratio(clockticks.value(group), instructions.value(group)))
        .collect())
}

fn other_metric(
    source: &Source,
    instance: &Instance,
    groups: &[u32],
    name: &str,
) -> Result<Vec<f64>> {
    let (mut sums, mut pooled) = (vec![(0.0, 0.0); groups.len()], SparseMap::<Pooled>::default());
    for (run, part) in instance.weighted() {
        let profile = source.metric_profile(run)?;
        let Some(parts) = profile.series(Scope::Functions, MetricSelector::Metric(name)) else {
            continue;
        };
        if !parts[0].unit.adds() {
            RunPooler::new(source, &profile)?.add(name, &mut pooled)?;
            continue;
        }
        let mut of_run = SparseMap::default();
        add_series(source, &parts, &mut of_run)?;
        let is_complete = parts.iter().all(|series| !series.table.truncated);
        for (&group, (sum, runs)) in groups.iter().zip(&mut sums) {
            *sum += part * of_run.value(group);
            *runs += part * f64::from(is_complete || of_run.get(group).is_some());
        }
    }
    let value = |(&group, (sum, runs))| pooled.get(group).map_or(ratio(sum, runs), Pooled::value);
    Ok(groups.iter().zip(sums).map(value).collect())
}
