//! The selected runs and instances, and the one that a typed name means.

use anyhow::Result;

use super::call::Call;
use super::table::{Records, Table};
use crate::analysis::selection::answers::{self, InstanceAnswers};
use crate::analysis::selection::instances::{self, Instance};
use crate::analysis::source::groups::Label;
use crate::analysis::stacks::lines::describe_function;
use crate::answer::Type::{Integer, Text};
use crate::campaign::run::Run;
use crate::{columns, explain};

pub const SELECTED_RUNS: Table<Run> = Table {
    name: "selected_runs",
    arguments: &[],
    about: "The runs that --config and --where select.",
    columns: columns! { |run|
        run_id: Integer = run.id as usize,
        instance: Text = run.key.instance,
        config: Text = run.key.config,
        repeat: Text = run.key.repeat,
        status: Text = run.status,
    },
    records: Records::All(|call| Ok(call.selection.runs.clone())),
};

pub const SELECTED_INSTANCES: Table<Instance> = Table {
    name: "selected_instances",
    arguments: &[],
    about: "The instances that averages are taken over: those with a selected run that has samples. `timed_runs` counts the runs that measured CPU time, and `wall_time_runs` those that measured wall time.",
    columns: columns! { |instance|
        instance: Text = instance.name(),
        runs: Integer = instance.len(),
        samples: Integer = instance.samples().round() as usize,
        timed_runs: Integer = instance.timed_runs(),
        wall_time_runs: Integer = instance.wall_time_runs(),
    },
    records: Records::All(|call| Ok(call.instances()?.to_vec())),
};

pub const INSTANCE_ANSWERS: Table<InstanceAnswers> = Table {
    name: "instance_answers",
    arguments: &[],
    about: "For each instance, if the database has answers: what the configs answer where they disagree, whether the repeats of a config disagree, and how many finished runs give no answer though one is expected.",
    columns: columns! { |answers|
        instance: Text = answers.instance,
        disagreement: Text = answers.disagreement.as_ref().map(explain::answers::by_config),
        repeats_disagree: Integer = usize::from(answers.do_repeats_disagree),
        unanswered: Integer = answers.unanswered,
    },
    records: Records::All(|call| answers::by_instance(call.selection)),
};

pub const NAMED_INSTANCE: Table<Instance> = Table {
    name: "named_instance",
    arguments: &["name"],
    about: "The one selected instance of that name, or an error with the nearest names.",
    columns: SELECTED_INSTANCES.columns,
    records: Records::All(|call| {
        let name = call.required("name")?;
        Ok(vec![instances::find(&call.instances()?, &name)?.clone()])
    }),
};

pub const NAMED_FUNCTION: Table<Label> = Table {
    name: "named_function",
    arguments: &["name"],
    about: "The one function that an exact name or a unique part of one means, or an error with the candidates.",
    columns: columns! { |label|
        function: Text = label.function,
        module: Text = label.module,
    },
    records: Records::All(|call| Ok(vec![call.source.label(described_function(call, "name")?)?])),
};

/// The group that an argument names, with notes on its full name and its hottest lines.
pub fn described_function(call: &mut Call<'_>, argument: &str) -> Result<u32> {
    let typed = call.required(argument)?;
    let group = call.find_function(&typed)?;
    Ok(call.keep(describe_function(call.selection, &typed, group)?))
}
