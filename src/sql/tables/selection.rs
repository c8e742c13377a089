//! The selected runs and instances, and the one that a typed name means.

use super::{ComputedTable, Rows, labelled};
use crate::analysis::selection::Instance;
use crate::analysis::source_lines;
use crate::answer::Row;
use crate::campaign::run::{Run, RunKey};
use crate::row;

pub const SELECTED_RUNS: ComputedTable = ComputedTable {
    name: "selected_runs",
    arguments: &[],
    columns: "run_id, instance, config, repeat, status",
    about: "The runs that --config and --where select.",
    rows: Rows::All(|analysis, _| {
        let row = |run: &Run| {
            let RunKey { instance, config, repeat } = run.key.clone();
            row![run.id as usize, instance, config, repeat, &*run.status]
        };
        Ok(analysis.runs.iter().map(row).collect())
    }),
};

fn instance_row(instance: &Instance) -> Row {
    row![
        instance.name(),
        instance.len(),
        instance.samples().round() as usize,
        instance.timed_runs()
    ]
}

pub const SELECTED_INSTANCES: ComputedTable = ComputedTable {
    name: "selected_instances",
    arguments: &[],
    columns: "instance, runs, samples, timed_runs",
    about: "The instances that averages are taken over: those with a selected run that has samples. `timed_runs` counts the runs that measured CPU time.",
    rows: Rows::All(|analysis, _| Ok(analysis.instances()?.iter().map(instance_row).collect())),
};

pub const NAMED_INSTANCE: ComputedTable = ComputedTable {
    name: "named_instance",
    arguments: &["name"],
    columns: SELECTED_INSTANCES.columns,
    about: "The one selected instance of that name, or an error with the nearest names.",
    rows: Rows::All(|analysis, arguments| {
        let position = analysis.find_instance(&arguments.required(0)?)?;
        Ok(vec![instance_row(&analysis.instances()?[position])])
    }),
};

pub const NAMED_FUNCTION: ComputedTable = ComputedTable {
    name: "named_function",
    arguments: &["name"],
    columns: "function, module",
    about: "The one function that an exact name or a unique part of one means, or an error with the candidates.",
    rows: Rows::All(|analysis, arguments| {
        let group = source_lines::introduce(analysis, &arguments.required(0)?)?;
        Ok(vec![labelled(analysis, group, Vec::new())?])
    }),
};
