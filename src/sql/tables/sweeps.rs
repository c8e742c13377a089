//! Runs along and across factors.

use super::decisions::cells;
use super::{ComputedTable, Rows, labelled};
use crate::analysis::compare::Verdict;
use crate::analysis::compare::functions::FunctionChange;
use crate::analysis::sweep::{effects, grid, series};
use crate::answer::Cell;
use crate::row;

pub const SWEEP_RUNS: ComputedTable = ComputedTable {
    name: "sweep_runs",
    arguments: &["tag", "metric", "better"],
    columns: "run_id, instance, config, value, time, least_variance, direction, metric",
    about: "Each run that has a numeric tag, with its other factors as `config`. `time` is the metric, if it finished; `least_variance` that of its logarithm, from sampling and rounding; `direction` is -1 if higher is better.",
    rows: Rows::All(|analysis, arguments| {
        let [metric, better] = [1, 2].map(|position| arguments.text(position));
        let (points, measure) = series::points(
            analysis,
            &arguments.required(0)?,
            metric.as_deref(),
            better.as_deref(),
        )?;
        let words = measure.words();
        let row = |series::Point { run, others, value, measured, least_variance }| {
            let (config, value) =
                (Some(others).filter(|own| !own.is_empty()), Cell::narrowest(value));
            row![
                run.id as usize,
                &*run.key.instance,
                config,
                value,
                measured,
                least_variance,
                measure.direction(),
                &*words
            ]
        };
        Ok(points.into_iter().map(row).collect())
    }),
};

pub const FUNCTION_GROWTH: ComputedTable = ComputedTable {
    name: "function_growth",
    arguments: &["tag", "metric"],
    columns: "function, module, base, value, n, base_time, time, ratio, low, high, change, verdict",
    about: "Each function's CPU time or event at the largest value of a tag against the smallest, as in `comparison`. The times are means over all pairs.",
    rows: Rows::All(|analysis, arguments| {
        let (changes, ends, pairs) =
            series::growth(analysis, &arguments.required(0)?, arguments.text(1).as_deref())?;
        let row = |own: &FunctionChange| {
            let [before, after] = own.sums.map(|sum| sum / pairs as f64);
            let start =
                row![Cell::narrowest(ends[0]), Cell::narrowest(ends[1]), own.n, before, after];
            let end = row![own.change, own.verdict.map(Verdict::name)];
            labelled(analysis, own.group, [start, cells(own.ratio.interval().exp()), end].concat())
        };
        changes.iter().map(row).collect()
    }),
};

pub const RUN_CELLS: ComputedTable = ComputedTable {
    name: "run_cells",
    arguments: &["rows", "columns", "metric", "function"],
    columns: "run_id, row_label, column_label, value, weight",
    about: "Each run's values of two names, tags or features, with its metric if it finished, or else a function's share. `weight` pools a percentage or a rate, and is otherwise 1.",
    rows: Rows::All(|analysis, arguments| {
        let axes = [arguments.required(0)?, arguments.required(1)?];
        let request =
            grid::Request { axes, metric: arguments.text(2), function: arguments.text(3) };
        let row = |grid::Entry { run, labels: [row, column], value, weight }| {
            row![run.id as usize, row, column, value, weight]
        };
        Ok(grid::entries(analysis, request)?.into_iter().map(row).collect())
    }),
};

pub const VARIANCE_PARTS: ComputedTable = ComputedTable {
    name: "variance_parts",
    arguments: &["metric", "better"],
    columns: "factor, squares, best, worst, ratio, p",
    about: "The sum of squares of a metric's logarithm within instances, split by least squares among the factors, their interactions and the repeats.",
    rows: Rows::All(|analysis, arguments| {
        let [metric, better] = [0, 1].map(|position| arguments.text(position));
        let row = |effects::Part { name, squares, levels }| {
            let of_levels = levels.map(|own| row![own.best, own.worst, own.ratio, own.p]);
            [row![name, squares], of_levels.unwrap_or_else(|| vec![Cell::Null; 4])].concat()
        };
        Ok(effects::split(analysis, metric.as_deref(), better.as_deref())?
            .into_iter()
            .map(row)
            .collect())
    }),
};
