//! Callers and callees.

use anyhow::{Result, bail};

use super::{Arguments, ComputedTable, Rows, labelled};
use crate::analysis::Analysis;
use crate::analysis::calls::CallShare;
use crate::analysis::stacks::Direction;
use crate::row;

fn target_and_direction(analysis: &Analysis, arguments: Arguments<'_>) -> Result<(u32, Direction)> {
    let direction = match arguments.required(1)?.as_str() {
        "callers" => Direction::Callers,
        "callees" => Direction::Callees,
        other => bail!("the direction is `callers` or `callees`, not `{other}`"),
    };
    Ok((analysis.find_frame(&arguments.required(0)?)?, direction))
}

pub const INSTANCE_CALLS: ComputedTable = ComputedTable {
    name: "instance_calls",
    arguments: &["function", "direction"],
    columns: "function, module, instance, share, instances",
    about: "On each instance, the share of the stacks that pass between a function and each of its `callers` or `callees`. `instances` counts all that have stacks.",
    rows: Rows::Paged(|analysis, arguments, page| {
        let (target, direction) = target_and_direction(analysis, arguments)?;
        let instances = analysis.instances_with_stacks()?;
        let Some(instance) = instances.get(page) else { return Ok(None) };
        let row = |(group, share)| {
            labelled(analysis, group, row![instance.name(), share, instances.len()])
        };
        analysis
            .calls_of(instance, target, direction)?
            .into_iter()
            .map(row)
            .collect::<Result<_>>()
            .map(Some)
    }),
};

pub const CALL_SHARES: ComputedTable = ComputedTable {
    name: "call_shares",
    arguments: &["function", "direction"],
    columns: "function, module, mean_share, max_share, seen_in, instances",
    about: "The share of the stacks that pass between a function and each of its `callers` or `callees`.",
    rows: Rows::All(|analysis, arguments| {
        let (target, direction) = target_and_direction(analysis, arguments)?;
        let instances = analysis.instances_with_stacks()?.len();
        let row = |CallShare { group, mean_share, max_share, seen_in }| {
            labelled(analysis, group, row![mean_share, max_share, seen_in, instances])
        };
        analysis.call_shares(target, direction)?.into_iter().map(row).collect()
    }),
};
