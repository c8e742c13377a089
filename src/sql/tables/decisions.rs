//! Configs against each other, and the noise between repeats.

use anyhow::Result;

use super::{Arguments, ComputedTable, Rows, labelled};
use crate::analysis::Analysis;
use crate::analysis::compare::{self, Subject, Verdict};
use crate::analysis::history::{self, Build};
use crate::analysis::noise::{self, Repeats};
use crate::analysis::solved::{self, Cost};
use crate::answer::{Cell, Row};
use crate::row;
use crate::stats::describe::mean;
use crate::stats::estimate::Interval;

fn subject<'a>(analysis: &'a Analysis, arguments: Arguments<'_>) -> Result<Subject<'a>> {
    let configs = [arguments.required(0)?, arguments.required(1)?];
    Subject::new(
        analysis,
        compare::Request { configs, metric: arguments.text(2), better: arguments.text(3) },
    )
}

/// An end too far out for a float is no bound.
pub(super) fn cells(Interval { value, low, high }: Interval) -> Row {
    let [low, high] = [low, high].map(|end| Some(end).filter(|_| low > 0.0 && high.is_finite()));
    row![value, low, high]
}

pub const COMPARISON: ComputedTable = ComputedTable {
    name: "comparison",
    arguments: &["base", "new", "metric", "better"],
    columns: "function, module, is_total, n, ratio, low, high, change, base, new, verdict",
    about: "The paired ratio of two configs, in total and, for CPU time or an event, per function.",
    rows: Rows::All(|analysis, arguments| {
        let subject = subject(analysis, arguments)?;
        let (total, functions) = compare::by_function(analysis, &subject)?;
        let figures = |n: usize,
                       ratio: Interval,
                       change: f64,
                       [base, new]: [f64; 2],
                       verdict: Option<Verdict>| {
            [row![n], cells(ratio.exp()), row![change, base, new, verdict.map(Verdict::name)]]
                .concat()
        };
        let (ratio, sums) = (total.finished.interval(), total.sums(analysis)?);
        let of_total = figures(total.n, ratio, ratio.value.exp_m1(), sums, total.verdict());
        let mut rows = vec![[row!["(total)", Cell::Null, 1], of_total].concat()];
        for own in functions {
            let figures = figures(own.n, own.ratio.interval(), own.change, own.sums, own.verdict);
            rows.push(labelled(analysis, own.group, [row![0], figures].concat())?);
        }
        Ok(rows)
    }),
};

pub const INSTANCE_COMPARISON: ComputedTable = ComputedTable {
    name: "instance_comparison",
    arguments: COMPARISON.arguments,
    columns: "function, module, instance, ratio, low, high, verdict, base, new, config",
    about: "The ratio of two configs on each instance that both finished, and the function with the largest part in a change.",
    rows: Rows::All(|analysis, arguments| {
        let subject = subject(analysis, arguments)?;
        let (comparison, mut rows) = (subject.compare(analysis), Vec::new());
        for (own, group) in compare::by_instance(analysis, &comparison)? {
            let [base, new] = own
                .pair
                .finished
                .map_or([f64::NAN; 2], |logs| logs.map(|own| own.sample.mean.exp()));
            let others = Some(own.pair.others).filter(|own| !own.is_empty());
            let rest = row![own.verdict.map(Verdict::name), base, new, others];
            let figures = [row![own.pair.instance], cells(own.finished.interval().exp()), rest];
            rows.push(labelled(analysis, group, figures.concat())?);
        }
        Ok(rows)
    }),
};

pub const BUILD_STEPS: ComputedTable = ComputedTable {
    name: "build_steps",
    arguments: &["tag", "metric", "better"],
    columns: "function, module, position, config, value, n, ratio, low, high, step, verdict",
    about: "Each config in order of loading or of a tag, against the first and against the one before.",
    rows: Rows::All(|analysis, arguments| {
        let [over, metric, better] = [0, 1, 2].map(|position| arguments.text(position));
        let row = |(position, own): (usize, Build)| {
            let (start, end) = (
                row![position, own.config, own.value, own.n],
                row![own.step, own.verdict.map(Verdict::name)],
            );
            labelled(
                analysis,
                own.function.map(|(group, _)| group),
                [start, cells(own.ratio), end].concat(),
            )
        };
        (1..)
            .zip(history::trace(analysis, history::Request { over, metric, better })?)
            .map(row)
            .collect()
    }),
};

pub const INSTANCE_COSTS: ComputedTable = ComputedTable {
    name: "instance_costs",
    arguments: &["metric", "timeout"],
    columns: "config, instance, solved, cost",
    about: "For each instance that all configs have: the part of its repeats that finished, and their mean time with twice the timeout for the others.",
    rows: Rows::All(|analysis, arguments| {
        let timeout = Some(arguments.number(1, 0.0)?).filter(|seconds| *seconds > 0.0);
        let costs = solved::costs(analysis, arguments.text(0).as_deref(), timeout)?;
        let rows = costs.into_iter().flat_map(|(config, own)| {
            own.into_iter()
                .map(move |Cost { instance, solved, par2 }| row![config, instance, solved, par2])
        });
        Ok(rows.collect())
    }),
};

pub const REPEAT_NOISE: ComputedTable = ComputedTable {
    name: "repeat_noise",
    arguments: &["metric"],
    columns: "instance, config, n, cv, mean, min, max",
    about: "How the finished repeats of each instance and config vary.",
    rows: Rows::All(|analysis, arguments| {
        let row = |Repeats { key, values, cv, .. }| {
            let [min, max] = [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick));
            row![&*key.instance, &*key.config, values.len(), cv, mean(&values), min, max]
        };
        Ok(noise::of_repeats(analysis, arguments.text(0).as_deref())?
            .into_iter()
            .map(row)
            .collect())
    }),
};
