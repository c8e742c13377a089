//! One number of each run, under the labels of a row and a column.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::analysis::Analysis;
use crate::analysis::axes::Axis;
use crate::analysis::measure::{Clock, Measure};
use crate::analysis::sparse::SparseMap;
use crate::campaign::factors;
use crate::campaign::run::Run;
use crate::wording::{count, excerpt};

pub struct Request {
    /// Of the rows, then the columns.
    pub axes: [String; 2],
    pub metric: Option<String>,
    pub function: Option<String>,
}

pub struct Entry<'a> {
    pub run: &'a Run,
    pub labels: [String; 2],
    /// Unless it does not count.
    pub value: Option<f64>,
    /// In its cell's mean.
    pub weight: f64,
}

pub fn entries(analysis: &Analysis, request: Request) -> Result<Vec<Entry<'_>>> {
    let axes = [analysis.axis(&request.axes[0])?, analysis.axis(&request.axes[1])?];
    if axes[0].name == axes[1].name {
        bail!("--rows and --columns are both `{}`", axes[0].name);
    }
    let mut runs = axes[0].runs(analysis);
    let in_columns: BTreeSet<i64> = axes[1].runs(analysis).iter().map(|run| run.id).collect();
    runs.retain(|run| in_columns.contains(&run.id));
    let (values, what) = match (&request.function, &request.metric) {
        (Some(_), Some(_)) => {
            bail!("a cell holds one number\n  fix: give --function for a share, or --metric")
        }
        (Some(function), None) => shares(analysis, &runs, function)?,
        (None, metric) => measured(analysis, &runs, metric.as_deref())?,
    };
    let entry = |(run, (value, weight)): (_, (Option<f64>, f64))| {
        let labels = axes.each_ref().map(|axis| axis.text(run).unwrap_or_default().to_owned());
        Entry { run, labels, value, weight }
    };
    let entries = runs.into_iter().zip(values).map(entry).collect_vec();
    describe(analysis, &axes, &entries, &what);
    Ok(entries)
}

/// Each run's value and weight, and what the values are.
type Values = (Vec<(Option<f64>, f64)>, String);

fn measured(analysis: &Analysis, runs: &[&Run], metric: Option<&str>) -> Result<Values> {
    let measure = Measure::choose(analysis, runs, metric, Clock::Elapsed)?;
    measure.check_any(analysis, runs, |_| true)?;
    let counted =
        runs.iter().copied().filter(|run| measure.of_finished(run).is_some()).collect_vec();
    let weight = measure.pooling_weight(analysis, &counted)?;
    let mean = if measure.adds() { "mean" } else { "weighted mean" };
    let values = runs.iter().map(|run| (measure.of_finished(run), weight(run))).collect();
    Ok((values, format!("the {mean} of {}", measure.words())))
}

fn shares(analysis: &Analysis, runs: &[&Run], function: &str) -> Result<Values> {
    let (group, mut weights) = (analysis.find_function(function)?, SparseMap::default());
    let mut share = |run: &&Run| {
        if !run.is_sampled() || analysis.inclusive && !run.has_stacks {
            return Ok((None, 1.0));
        }
        analysis.run_weights(run, &mut weights)?;
        let is_known = !run.truncated || weights.get(group).is_some();
        if !is_known {
            analysis.note("a run does not count where its truncated profile lacks the function");
        }
        Ok((is_known.then(|| weights.value(group) / run.weight), 1.0))
    };
    let values = runs.iter().map(&mut share).collect::<Result<_>>()?;
    Ok((values, format!("the mean share of {}", excerpt(&analysis.name(group)?))))
}

fn describe(analysis: &Analysis, axes: &[Axis; 2], entries: &[Entry<'_>], what: &str) {
    let mut cells: HashMap<&[String; 2], Vec<&Run>> = HashMap::new();
    for entry in entries.iter().filter(|own| own.value.is_some()) {
        cells.entry(&entry.labels).or_default().push(entry.run);
    }
    let runs = match cells.values().map(Vec::len).minmax().into_option().unwrap_or_default() {
        (least, most) if least == most => count(most, "run"),
        (least, most) => format!("{least} to {most} runs"),
    };
    analysis.conclude(format!("Each cell is {what} over {runs}."));
    axes.iter().for_each(|axis| analysis.keep_apart(&axis.name));
    match cells.values().all(|runs| runs.iter().map(|run| &run.key.config).all_equal()) {
        true => analysis.keep_apart("config"),
        false => analysis.note_pooled_configs(cells.values().flatten().copied()),
    }
    note_unlike_cells(analysis, axes, entries, &cells);
}

/// Along an axis that varies within instances, cells can be compared only if they mix the same
/// instances and other factors in the same proportions.
fn note_unlike_cells(
    analysis: &Analysis,
    axes: &[Axis; 2],
    entries: &[Entry<'_>],
    cells: &HashMap<&[String; 2], Vec<&Run>>,
) {
    let is_fixed = axes.each_ref().map(|axis| {
        let mut by_instance = entries.chunk_by(|a, b| a.run.key.instance == b.run.key.instance);
        by_instance.all(|own| own.iter().map(|own| axis.text(own.run)).all_equal())
    });
    let are_factors = axes.iter().zip(is_fixed).all(|(axis, is_fixed)| is_fixed || axis.is_factor);
    let names = axes.each_ref().map(|axis| axis.name.as_str());
    let configs = entries.iter().map(|own| &own.run.key.config).unique().filter(|_| are_factors);
    let others: HashMap<_, _> = configs.map(|own| (own, factors::without(own, &names))).collect();
    let mix = |runs: &[&Run]| {
        let counts =
            runs.iter().map(|run| (run.key.instance.clone(), others.get(&run.key.config))).counts();
        counts
            .into_iter()
            .map(|(key, count)| (key, count as f64 / runs.len() as f64))
            .collect::<HashMap<_, _>>()
    };
    let comparable = cells
        .iter()
        .into_group_map_by(|(labels, _)| [0, 1].map(|own| is_fixed[own].then(|| &labels[own])));
    if !comparable.values().all(|cells| cells.iter().map(|own| mix(own.1)).all_equal()) {
        analysis.note("the cells mix different instances or settings, so they cannot be compared; `compare` pairs like with like");
    }
}
