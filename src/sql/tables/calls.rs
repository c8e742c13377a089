//! Who calls a function, and whom it calls.

use anyhow::{Result, bail};

use super::{Arguments, ComputedTable, Rows};
use crate::analysis::Analysis;
use crate::analysis::sparse::SparseMap;
use crate::analysis::stacks::Direction;
use crate::answer::Row;
use crate::row;

pub const CALL_SHARES: ComputedTable = ComputedTable {
    name: "call_shares",
    arguments: &["function", "direction"],
    columns: "function, module, mean_share, max_share, seen_in, instances",
    about: "The share of the stacks that pass between a function and each of its `callers` or `callees`.",
    rows: Rows::All(call_shares),
};

fn call_shares(analysis: &Analysis, arguments: Arguments<'_>) -> Result<Vec<Row>> {
    let direction = match arguments.required(1)?.as_str() {
        "callers" => Direction::Callers,
        "callees" => Direction::Callees,
        other => bail!("the direction is `callers` or `callees`, not `{other}`"),
    };
    let instances = analysis.instances_with_stacks()?;
    // The function may have no time of its own, so it is sought among all frames.
    let mut frames: SparseMap<f64> = SparseMap::default();
    for run in instances.iter().flat_map(|instance| instance.iter()) {
        analysis.each_stack_table(run, |series, to_share| {
            let rows = analysis.row_groups(series)?.into_iter().zip(&series.values);
            rows.for_each(|(group, own)| *frames.entry(group) += own.max(0.0) * to_share);
            Ok(())
        })?;
    }
    let hottest_first = itertools::Itertools::sorted_by(frames.iter(), |a, b| b.1.total_cmp(a.1));
    let target =
        analysis.find_among(&arguments.required(0)?, hottest_first.map(|(group, _)| group))?;
    let (mut shares, mut across): (SparseMap<f64>, SparseMap<(f64, f64, usize)>) =
        Default::default();
    for instance in &instances {
        shares.clear();
        instance.iter().try_for_each(|run| {
            analysis.add_calls(run, target, direction, 1.0 / instance.len() as f64, &mut shares)
        })?;
        for (group, share) in shares.iter() {
            let (sum, most, seen_in) = across.entry(group);
            (*sum, *most, *seen_in) = (*sum + share, most.max(*share), *seen_in + 1);
        }
    }
    let row = |(group, &(sum, most, seen_in)): (u32, &(f64, f64, usize))| {
        analysis.labelled(group, row![sum / instances.len() as f64, most, seen_in, instances.len()])
    };
    Ok(across.iter().map(row).collect())
}
