//! Runs along and across factors.

use anyhow::bail;

use super::table::{Records, Table, bounded};
use crate::analysis::decisions::function_changes::Change;
use crate::analysis::patterns::effects::{self, Part};
use crate::analysis::patterns::grid::{self, RunCell};
use crate::analysis::patterns::sweep::{self, Growth, Point, Points};
use crate::analysis::refusal::Refusal;
use crate::analysis::source::groups::Label;
use crate::answer::Cell;
use crate::answer::Type::{Any, Integer, Real, Text};
use crate::{columns, explain};

pub const SWEEP_RUNS: Table<Point> = Table {
    name: "sweep_runs",
    arguments: &["tag", "metric", "better", "workers"],
    about: "Each run that has a numeric tag, with its other factors as `config`. `time` is the metric, or for a timeout what a censored fit of its repeats expects; `least_variance` that of its logarithm, from sampling and rounding; `direction` is -1 if higher is better; `has_ideal` says whether an efficiency makes sense, `is_directed` whether the direction is known, and `adds_over_workers` whether the metric is a sum over the workers that the tag counts.",
    columns: columns! { |point|
        run_id: Integer = point.run_id as usize,
        instance: Text = point.instance,
        config: Text = point.other_factors,
        value: Any = Cell::narrowest(point.value),
        time: Real = point.measured,
        least_variance: Real = point.least_variance,
        direction: Real = point.direction,
        metric: Text = point.measure.to_string(),
        has_ideal: Integer = usize::from(point.has_ideal),
        is_directed: Integer = usize::from(point.is_directed),
        adds_over_workers: Integer = usize::from(point.adds_over_workers),
    },
    records: Records::All(|call| {
        let (tag, workers) = (call.required("tag")?, call.text("workers"));
        let counts_workers =
            workers.is_some_and(|name| name.is_empty() || name.eq_ignore_ascii_case(&tag));
        let Points { points, faults } =
            call.keep(sweep::points(call.selection, &tag, call.metric_request()?, counts_workers)?);
        call.shared.urgent = explain::sweeps::most_urgent(&faults).or(call.shared.urgent.take());
        Ok(points)
    }),
};

pub struct FunctionGrowth {
    group: u32,
    change: Change,
    ends: [f64; 2],
    all_pairs: f64,
}

pub const FUNCTION_GROWTH: Table<(Label, FunctionGrowth)> = Table {
    name: "function_growth",
    arguments: &["tag", "metric"],
    about: "Each function's CPU time or event at the largest value of a tag against the smallest, as in `comparison`. The times are means over all pairs.",
    columns: columns! { |(label, growth)|
        let ratio = bounded(growth.change.log_ratio.interval().exp());
        function: Text = label.function,
        module: Text = label.module,
        base: Any = Cell::narrowest(growth.ends[0]),
        value: Any = Cell::narrowest(growth.ends[1]),
        n: Integer = growth.change.pairs,
        base_time: Real = growth.change.sums[0] / growth.all_pairs,
        time: Real = growth.change.sums[1] / growth.all_pairs,
        ratio: Real = ratio.value,
        low: Real = ratio.low,
        high: Real = ratio.high,
        change: Real = growth.change.part,
        verdict: Text = growth.change.verdict.map(explain::comparison::verdict),
    },
    records: Records::All(|call| {
        let growth =
            sweep::growth(call.selection, &call.required("tag")?, call.text("metric").as_deref())?;
        let Growth { ends, total, functions } = call.conclude(growth, explain::comparison::growth);
        let all_pairs = total.finished_pairs as f64;
        let record = |(group, change)| FunctionGrowth { group, change, ends, all_pairs };
        call.labelled(functions.changes.into_iter().map(record), |growth| growth.group)
    }),
};

pub const RUN_CELLS: Table<RunCell> = Table {
    name: "run_cells",
    arguments: &["rows", "columns", "metric", "function"],
    about: "Each run's values of two names, tags or features, with its metric or else a function's share, if the run counts. `weight` is its weight in the mean of its cell.",
    columns: columns! { |RunCell { run_id, labels: [row, column], value, weight }|
        run_id: Integer = run_id as usize,
        row_label: Text = row,
        column_label: Text = column,
        value: Real = value,
        weight: Real = weight,
    },
    records: Records::All(|call| {
        let axes = [call.required("rows")?, call.required("columns")?];
        let layout = call.keep(grid::layout(call.selection, axes)?);
        let grid = match (call.text("function"), call.text("metric")) {
            (Some(_), Some(_)) => bail!(Refusal::FunctionAndMetric),
            (Some(typed), None) => {
                grid::of_function(call.source, &layout, call.find_function(&typed)?)?
            }
            (None, metric) => grid::of_metric(call.selection, &layout, metric.as_deref())?,
        };
        Ok(call.conclude(grid, explain::patterns::grid).cells)
    }),
};

pub const VARIANCE_PARTS: Table<Part> = Table {
    name: "variance_parts",
    arguments: &["metric", "better"],
    about: "The sum of squares of a metric's logarithm within instances, split by least squares among the factors, their interactions and the repeats.",
    columns: columns! { |part|
        let levels = part.levels.as_ref();
        factor: Text = explain::patterns::origin(&part.origin),
        squares: Real = part.squares,
        best: Text = levels.map(|levels| explain::patterns::level(&levels.best)),
        worst: Text = levels.map(|levels| explain::patterns::level(&levels.worst)),
        ratio: Real = levels.map(|levels| levels.ratio),
        p: Real = levels.map(|levels| levels.p),
    },
    records: Records::All(|call| {
        let effects = effects::split(call.selection, call.metric_request()?)?;
        Ok(call.conclude(effects, explain::patterns::effects).parts)
    }),
};
