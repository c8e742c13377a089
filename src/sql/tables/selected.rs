//! The selected runs and instances.

use anyhow::Result;

use super::{Arguments, ComputedTable, Rows};
use crate::analysis::Analysis;
use crate::analysis::selection::Run;
use crate::analysis::sparse::SparseMap;
use crate::answer::Row;
use crate::row;

pub const SELECTED_RUNS: ComputedTable = ComputedTable {
    name: "selected_runs",
    arguments: &[],
    columns: "run_id, instance, config, repeat, status",
    about: "The runs that --config and --where select.",
    rows: Rows::All(|analysis, _| {
        let row = |run: &Run| {
            row![
                run.id as usize,
                &*run.key.instance,
                &*run.key.config,
                &*run.key.repeat,
                &*run.status
            ]
        };
        Ok(analysis.runs.iter().map(row).collect())
    }),
};

pub const SELECTED_INSTANCES: ComputedTable = ComputedTable {
    name: "selected_instances",
    arguments: &[],
    columns: "instance, runs, samples",
    about: "The instances that averages are taken over: those with a selected run that has samples.",
    rows: Rows::All(|analysis, _| {
        Ok(analysis
            .instances()?
            .iter()
            .map(|instance| {
                row![instance.name(), instance.len(), instance.samples().round() as usize]
            })
            .collect())
    }),
};

pub const UNRESOLVED_SHARES: ComputedTable = ComputedTable {
    name: "unresolved_shares",
    arguments: &[],
    columns: "run_id, share",
    about: "The share of each run that is in addresses without a function name.",
    rows: Rows::All(unresolved_shares),
};

fn unresolved_shares(analysis: &Analysis, _: Arguments<'_>) -> Result<Vec<Row>> {
    let (mut weights, mut is_unresolved) =
        (SparseMap::default(), SparseMap::<Option<bool>>::default());
    let mut rows = Vec::new();
    for run in analysis.runs.iter().filter(|run| run.is_sampled()) {
        analysis.run_weights(run, &mut weights)?;
        let unresolved = weights.iter().filter(|(group, _)| {
            *is_unresolved
                .entry(*group)
                .get_or_insert_with(|| is_address(analysis.label(*group).name()))
        });
        rows.push(row![
            run.id as usize,
            unresolved.fold(0.0, |sum, (_, weight)| sum + weight) / run.weight
        ]);
    }
    Ok(rows)
}

/// Such as `func@0x4194d0`, `0x000000000001a2b3` or `[unknown]`.
fn is_address(name: &str) -> bool {
    name.starts_with("func@0x")
        || name.starts_with("0x")
        || (name.starts_with('[') && name.ends_with(']'))
}
