//! One config against another, paired by instance.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::Analysis;
use super::metrics::find_name;
use super::selection::Instance;
use super::shares::InstanceProfile;
use super::sparse::SparseMap;
use crate::campaign::pool::Mean;
use crate::campaign::run::{Run, STATUS_OK};
use crate::profile::metric::{CPI_RATE, ELAPSED_TIME, Unit, is_named_like_a_ratio, leaf};
use crate::profile::table::{MetricSelector, Scope};
use crate::stats::describe::mean;
use crate::stats::estimate::{Interval, Moments};
use crate::wording::{count, list, unknown};

/// Each side's runs of every instance that either side has.
type Sides<'e> = BTreeMap<&'e str, [Vec<&'e Run>; 2]>;
/// A run's value of what is compared.
type Measure = std::collections::HashMap<i64, f64>;

struct Pair<'e> {
    runs: [Vec<&'e Run>; 2],
    values: [f64; 2],
}

/// The total, or the part of it that one group explains.
pub struct Change {
    /// `None` for the total.
    pub group: Option<u32>,
    pub n: usize,
    /// The geometric mean of new / base.
    pub ratio: Interval,
    /// The changes of all groups add up to the total's ratio - 1.
    pub change: f64,
    /// Over the pairs, under the base and the new config. For a percentage or a rate they are means.
    pub sums: [f64; 2],
}

/// The total first. `metric` is CPU time unless it is given.
pub fn compare(
    analysis: &Analysis,
    configs: &[String; 2],
    metric: Option<String>,
) -> Result<Vec<Change>> {
    let sides = split(analysis, configs)?;
    let whole_run = analysis.snapshot.whole_run_values()?;
    let metric = metric.filter(|name| {
        !["cpu time", "time"].contains(&&*name.to_lowercase().replace(['_', '-'], " "))
    });
    let mut pooled_name = None;
    let measure = match &metric {
        None => default_measure(analysis, &sides),
        Some(typed) => {
            let typed =
                if typed.to_lowercase().starts_with("elapsed") { ELAPSED_TIME } else { typed };
            let name = find_name("whole-run metric", typed, &whole_run.keys().cloned().collect_vec())
                .map_err(|error| anyhow::anyhow!("{error}\n  fix: load each run's `perf stat` output or VTune summary, or give it as a column of --runs"))?;
            whole_run[pooled_name.insert(name)].clone()
        }
    };
    let pairs = pair(&sides, &measure);
    note_left_out(analysis, configs, &sides, &pairs);
    match pairs.len() {
        0 => bail!(
            "no instance has a finished run with a positive {} in both configs\n  fix: `hotspotdb status` shows the runs and their statuses; a finished run has the status `ok`",
            metric.as_deref().unwrap_or("CPU time")
        ),
        1 => analysis.note("one pair gives no interval; profile more instances under both configs"),
        _ => {}
    }
    let total = ratio_of(&pairs);
    let sums = match pooled_name {
        Some(name) if is_mean(analysis, &name, pairs[0].runs[0][0])? => {
            analysis
                .note(format!("{name} does not add, so `base` and `new` are its weighted means"));
            pooled(&name, &pairs, &measure, &whole_run)
        }
        _ => [0, 1].map(|side| pairs.iter().map(|pair| pair.values[side]).sum()),
    };
    let change = total.value - 1.0;
    let mut rows = vec![Change { group: None, n: pairs.len(), ratio: total, change, sums }];
    if metric.is_none() {
        note_other_clocks(analysis, &sides, &whole_run);
        rows.extend(explain(analysis, &pairs, total.value)?);
    }
    Ok(rows)
}

fn split<'e>(analysis: &'e Analysis, configs: &[String; 2]) -> Result<Sides<'e>> {
    if configs[0] == configs[1] {
        bail!("--base and --new are both `{}`", configs[0]);
    }
    let known =
        analysis.runs.iter().map(|run| run.key.config.as_str()).unique().sorted().collect_vec();
    let mut sides = Sides::new();
    for (side, config) in configs.iter().enumerate() {
        if !known.contains(&config.as_str()) {
            bail!(unknown("selected config", config, &known));
        }
        analysis
            .runs
            .iter()
            .filter(|run| run.key.config == *config)
            .for_each(|run| sides.entry(&run.key.instance).or_default()[side].push(run));
    }
    Ok(sides)
}

/// CPU time, unless no run has it and all have the same other weight.
fn default_measure(analysis: &Analysis, sides: &Sides<'_>) -> Measure {
    let runs = || sides.values().flatten().flatten();
    match runs().filter(|run| run.is_sampled()).map(|run| &run.weight_metric).all_equal_value() {
        Ok(weight) if runs().all(|run| run.cpu_time.is_none()) => {
            analysis.note(format!("no run has CPU time, so this compares {weight}"));
            runs().map(|run| (run.id, run.weight)).collect()
        }
        _ => runs().filter_map(|run| Some((run.id, run.cpu_time?))).collect(),
    }
}

fn pair<'e>(sides: &Sides<'e>, measure: &Measure) -> Vec<Pair<'e>> {
    let counts = |run: &&Run| {
        run.status == STATUS_OK && measure.get(&run.id).is_some_and(|value| *value > 0.0)
    };
    let pairs = sides.values().map(|runs| {
        let runs = runs.each_ref().map(|runs| runs.iter().copied().filter(counts).collect_vec());
        Pair {
            values: runs
                .each_ref()
                .map(|runs| mean(&runs.iter().map(|run| measure[&run.id]).collect_vec())),
            runs,
        }
    });
    pairs.filter(|pair| pair.runs.iter().all(|runs| !runs.is_empty())).collect()
}

/// Whether a whole-run metric is a percentage or a rate. Of a tag, only the name can tell.
fn is_mean(analysis: &Analysis, name: &str, run: &Run) -> Result<bool> {
    let profile = analysis.profile(run)?;
    let unit = match profile.series(Scope::WholeRun, MetricSelector::Metric(name)) {
        Some(parts) => parts[0].unit,
        None if is_named_like_a_ratio(name) => Unit::Ratio,
        None => Unit::Count,
    };
    Ok(matches!(unit, Unit::Percent | Unit::Ratio))
}

/// Each side's mean of a metric, weighted by the first of clockticks and CPU time that all runs
/// have. CPI is weighted by instructions, which makes it the ratio of the sums.
fn pooled(
    name: &str,
    pairs: &[Pair<'_>],
    measure: &Measure,
    whole_run: &BTreeMap<String, Measure>,
) -> [f64; 2] {
    let runs = || pairs.iter().flat_map(|pair| pair.runs.iter().flatten());
    let counts = whole_run.get(if name == "cpi" || leaf(name) == CPI_RATE {
        "instructions"
    } else {
        "clockticks"
    });
    let counts = counts.filter(|counts| runs().all(|run| counts.contains_key(&run.id)));
    let are_timed = runs().all(|run| run.cpu_time.is_some());
    [0, 1].map(|side| {
        let mut mean = Mean::default();
        for runs in pairs.iter().map(|pair| &pair.runs[side]) {
            for run in runs {
                let weight =
                    counts.map(|counts| counts[&run.id]).or(run.cpu_time.filter(|_| are_timed));
                mean.add(measure[&run.id], weight.unwrap_or(1.0) / runs.len() as f64);
            }
        }
        mean.value()
    })
}

fn ratio_of(pairs: &[Pair<'_>]) -> Interval {
    let mut logs = Moments::default();
    pairs.iter().for_each(|pair| logs.add((pair.values[1] / pair.values[0]).ln()));
    logs.mean().exp()
}

fn note_left_out(
    analysis: &Analysis,
    configs: &[String; 2],
    sides: &Sides<'_>,
    pairs: &[Pair<'_>],
) {
    let is_finished = |run: &&Run| run.status == STATUS_OK;
    let finished =
        [0, 1].map(|side| sides.values().filter(|runs| runs[side].iter().any(is_finished)).count());
    if finished != [sides.len(); 2] {
        analysis.note(format!(
            "of {}, `{}` finished {} and `{}` finished {}",
            count(sides.len(), "instance"),
            configs[0],
            finished[0],
            configs[1],
            finished[1]
        ));
    }
    let paired: std::collections::HashSet<&str> =
        pairs.iter().map(|pair| pair.runs[0][0].key.instance.as_str()).collect();
    let mut reasons: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (instance, runs) in sides {
        let mut is_accounted_for = paired.contains(instance);
        for (config, runs) in configs.iter().zip(runs) {
            let statuses =
                runs.iter().filter(|run| !is_finished(run)).map(|run| run.status.as_str()).unique();
            for reason in statuses.chain(runs.is_empty().then_some("no run")) {
                reasons.entry(format!("{reason} under `{config}`")).or_default().push(instance);
                is_accounted_for = true;
            }
        }
        if !is_accounted_for {
            reasons.entry("nothing measured on one side".into()).or_default().push(instance);
        }
    }
    reasons.iter().for_each(|(reason, instances)| {
        analysis.note(format!("left out, {reason}: {}", list(instances, 200)))
    });
}

/// Sampled time can differ from the clock, so the ratios of elapsed time and task-clock are noted too.
fn note_other_clocks(
    analysis: &Analysis,
    sides: &Sides<'_>,
    whole_run: &BTreeMap<String, Measure>,
) {
    for (name, measure) in
        whole_run.iter().filter(|(name, _)| *name == ELAPSED_TIME || name.starts_with("task-clock"))
    {
        let pairs = pair(sides, measure);
        if pairs.len() > 1 {
            let Interval { value, low, high } = ratio_of(&pairs);
            let verdict = if low <= 1.0 && 1.0 <= high { ", which is within noise" } else { "" };
            analysis.note(format!("by --metric '{name}' the ratio is {value:.3} ({low:.3} to {high:.3}, n = {}){verdict}", pairs.len()));
        }
    }
}

#[derive(Default)]
struct Difference {
    log_ratios: Moments,
    log_change: f64,
    sums: [f64; 2],
}

/// Splits the total change among the functions. Dividing each difference by the logarithmic mean
/// of the pair's totals makes the parts add up to the logarithm of its ratio.
fn explain(analysis: &Analysis, pairs: &[Pair<'_>], total_ratio: f64) -> Result<Vec<Change>> {
    let mut differences: SparseMap<Difference> = SparseMap::default();
    let mut profiles: [InstanceProfile; 2] = Default::default();
    let is_comparable = |run: &&Run| {
        run.is_sampled()
            && (run.cpu_time.is_none() || run.is_weighed_like_time())
            && (run.has_stacks || !analysis.inclusive)
    };
    let (explained, others): (Vec<&Pair<'_>>, Vec<_>) =
        pairs.iter().partition(|pair| pair.runs.iter().flatten().all(is_comparable));
    if !others.is_empty() {
        analysis.note(format!(
            "the function rows leave out {} without times per function",
            count(others.len(), "pair")
        ));
    }
    if explained.iter().flat_map(|pair| pair.runs.iter().flatten()).any(|run| run.truncated) {
        analysis.note("some profiles are truncated; a function cut from one is unknown there, so the changes do not add up to the total");
    }
    let is_estimated = |run: &&Run| !run.is_timed() && run.cpu_time.is_some();
    if let Some(run) =
        explained.iter().flat_map(|pair| pair.runs.iter().flatten()).find(|run| is_estimated(run))
    {
        analysis.note(format!(
            "a function's time is its share of {} times the run's CPU time",
            run.weight_metric
        ));
    }
    for Pair { runs, values: values @ [base, new] } in explained {
        let estimated = runs.each_ref().map(|runs| runs.iter().any(is_estimated));
        for (runs, profile) in runs.iter().zip(&mut profiles) {
            analysis.read_instance(&Instance::of(runs.iter().copied())[0], profile)?;
        }
        let log_mean =
            if (new / base - 1.0).abs() < 1e-9 { *base } else { (new - base) / (new / base).ln() };
        let only_new =
            profiles[1].usage.iter().filter(|(group, _)| profiles[0].usage.get(*group).is_none());
        for (group, _) in profiles[0].usage.iter().chain(only_new) {
            let part = |side: usize| {
                let (share, weight) = profiles[side].known(group)?;
                Some(if estimated[side] { share * values[side] } else { weight })
            };
            let [Some(before), Some(after)] = [0, 1].map(part) else { continue };
            let difference = differences.entry(group);
            difference.log_change += (after - before) / log_mean / pairs.len() as f64;
            difference.sums = [difference.sums[0] + before, difference.sums[1] + after];
            if before > 0.0 && after > 0.0 {
                difference.log_ratios.add((after / before).ln());
            }
        }
    }
    let to_change =
        if (total_ratio - 1.0).abs() < 1e-9 { 1.0 } else { (total_ratio - 1.0) / total_ratio.ln() };
    let change = |(group, own): (u32, &Difference)| Change {
        group: Some(group),
        n: own.log_ratios.n,
        ratio: own.log_ratios.mean().exp(),
        change: own.log_change * to_change,
        sums: own.sums,
    };
    Ok(differences.iter().map(change).collect())
}
