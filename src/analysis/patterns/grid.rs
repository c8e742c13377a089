//! One number of each run, under the labels of a row and a column.

use std::collections::HashMap;

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::analysis::notes::{Note, Noted, Notes};
use crate::analysis::refusal::Refusal;
use crate::analysis::selection::axes::{self, Axis};
use crate::analysis::selection::{Selection, clock, rules};
use crate::analysis::source::{Source, weights};
use crate::analysis::sparse::SparseMap;
use crate::analysis::terms::MeasureName;
use crate::campaign::factors;
use crate::campaign::run::Run;

/// The axes of the rows and the columns, and the runs that have a value on both.
pub struct Layout<'r> {
    axes: [Axis; 2],
    runs: Vec<&'r Run>,
}

pub struct RunCell {
    pub run_id: i64,
    pub labels: [String; 2],
    /// `None` if the run does not count.
    pub value: Option<f64>,
    /// In its cell's mean.
    pub weight: f64,
}

pub enum Content {
    Mean(MeasureName),
    WeightedMean(MeasureName),
    ShareOf(String),
}

pub struct Grid {
    pub cells: Vec<RunCell>,
    pub content: Content,
    /// The fewest and the most runs that count in a cell.
    pub runs_per_cell: (usize, usize),
}

pub fn layout<'r>(
    selection: &'r Selection,
    [rows, columns]: [String; 2],
) -> Result<Noted<Layout<'r>>> {
    let (rows, columns) = (axes::axis(selection, &rows)?, axes::axis(selection, &columns)?);
    if rows.name == columns.name {
        bail!(Refusal::SameAxisTwice(rows.name));
    }
    let (all, mut notes) = (selection.all_runs(), Notes::default());
    let [in_rows, _] = [&rows, &columns].map(|axis| rules::tagged(&all, axis, &mut notes));
    let runs = rules::tagged(&in_rows, &columns, &mut Notes::default());
    Ok(notes.with(Layout { axes: [rows, columns], runs }))
}

pub fn of_metric(
    selection: &Selection,
    layout: &Layout<'_>,
    metric: Option<&str>,
) -> Result<Noted<Grid>> {
    let mut notes = Notes::default();
    let measure = clock::for_whole_runs(selection, &layout.runs, metric, &mut notes)?;
    let counted = rules::measured(&layout.runs, &measure).require(&measure, &mut notes)?;
    let weight = measure.pooling_weight(&selection.source, &counted)?;
    let cells =
        layout.runs.iter().map(|run| layout.cell(run, measure.of_finished(run), weight(run)));
    let content = if measure.adds() { Content::Mean } else { Content::WeightedMean };
    Ok(layout.grid(cells.collect(), content(measure.display_name()), notes))
}

pub fn of_function(source: &Source, layout: &Layout<'_>, group: u32) -> Result<Noted<Grid>> {
    let (mut cells, mut run_weights, mut has_unknown) = (Vec::new(), SparseMap::default(), false);
    for run in &layout.runs {
        let mut share = None;
        if rules::has_shares(run, source.inclusive) {
            weights::read_run(source, run, &mut run_weights)?;
            let is_known = !run.truncated || run_weights.get(group).is_some();
            has_unknown |= !is_known;
            share = is_known.then(|| run_weights.value(group) / run.weight);
        }
        cells.push(layout.cell(run, share, 1.0));
    }
    let mut notes = Notes::default();
    notes.push_if(has_unknown, Note::TruncatedRunsLackFunction);
    Ok(layout.grid(cells, Content::ShareOf(source.name(group)?), notes))
}

impl Layout<'_> {
    fn cell(&self, run: &Run, value: Option<f64>, weight: f64) -> RunCell {
        let labels = self.axes.each_ref().map(|axis| axis.text(run).unwrap_or_default().to_owned());
        RunCell { run_id: run.id, labels, value, weight }
    }

    /// `cells` has one for each run.
    fn grid(&self, cells: Vec<RunCell>, content: Content, mut notes: Notes) -> Noted<Grid> {
        let counted = cells.iter().zip(&self.runs).filter(|(cell, _)| cell.value.is_some());
        let by_labels = counted.map(|(cell, run)| (&cell.labels, *run)).into_group_map();
        self.axes.iter().for_each(|axis| notes.keep_apart(&axis.name));
        match by_labels.values().all(|runs| runs.iter().map(|run| &run.key.config).all_equal()) {
            true => notes.keep_apart("config"),
            false => notes.pool(by_labels.values().flatten().copied()),
        }
        notes.push_if(!self.are_comparable(&by_labels), Note::UnlikeCells);
        let runs_per_cell =
            by_labels.values().map(Vec::len).minmax().into_option().unwrap_or_default();
        notes.with(Grid { cells, content, runs_per_cell })
    }

    /// Along an axis that varies within instances, cells can be compared only if they mix the same
    /// instances and other factors in the same proportions.
    fn are_comparable(&self, cells: &HashMap<&[String; 2], Vec<&Run>>) -> bool {
        let is_fixed = self.axes.each_ref().map(|axis| {
            let mut by_instance = self.runs.chunk_by(|a, b| a.key.instance == b.key.instance);
            by_instance.all(|runs| runs.iter().map(|run| axis.text(run)).all_equal())
        });
        let are_factors =
            self.axes.iter().zip(is_fixed).all(|(axis, is_fixed)| is_fixed || axis.is_factor);
        let names = self.axes.each_ref().map(|axis| axis.name.as_str());
        let configs = self.runs.iter().map(|run| &run.key.config).unique().filter(|_| are_factors);
        let others: HashMap<_, _> =
            configs.map(|config| (config, factors::without(config, &names))).collect();
        let mix = |runs: &[&Run]| -> HashMap<_, _> {
            let counts = runs
                .iter()
                .counts_by(|run| (run.key.instance.clone(), others.get(&run.key.config)));
            counts.into_iter().map(|(key, count)| (key, count as f64 / runs.len() as f64)).collect()
        };
        let by_fixed_labels = cells.iter().into_group_map_by(|(labels, _)| {
            [0, 1].map(|axis| is_fixed[axis].then(|| &labels[axis]))
        });
        by_fixed_labels.values().all(|cells| cells.iter().map(|(_, runs)| mix(runs)).all_equal())
    }
}
