//! Whole call stacks as text: those of a run, and those that lead to a function.

use anyhow::{Result, bail};
use indexmap::IndexMap;
use itertools::Itertools;

use super::Analysis;
use super::folded::frame_name;
use super::selection::{COLLECT_STACKS, Instance};
use super::sparse::SparseMap;
use crate::campaign::run::Run;
use crate::profile::table::{Calls, ROOT};

/// A stack's text grows with its depth, so the texts of a deep recursion grow as its square.
const MAX_BYTES: usize = 256 << 20;

/// By the stack's frames, root first and joined by `;`.
pub type Shares = IndexMap<String, f64, foldhash::fast::RandomState>;

/// Each stack of `run` with its own share.
pub fn of_run(analysis: &Analysis, run: &Run) -> Result<Shares> {
    let mut shares = Shares::default();
    add(analysis, run, None, 1.0, &mut shares).map(|()| shares)
}

/// The stacks down to the outermost call of `target`, each with the share of all that it calls.
pub fn down_to(analysis: &Analysis, instance: &Instance, target: u32) -> Result<Shares> {
    let mut shares = Shares::default();
    for run in instance.iter() {
        add(analysis, run, Some(target), 1.0 / instance.len() as f64, &mut shares)?;
    }
    Ok(shares)
}

fn add(
    analysis: &Analysis,
    run: &Run,
    target: Option<u32>,
    scale: f64,
    shares: &mut Shares,
) -> Result<()> {
    let (mut names, mut bytes) = (SparseMap::<String>::default(), 0);
    analysis.each_stack_table(run, |series, to_share| {
        let Calls::Tree(parents) = &series.table.calls else {
            bail!("{} has sums per function, but no whole stacks\n  fix: {COLLECT_STACKS}", run.key);
        };
        let groups = analysis.row_groups(series)?;
        // The row at which each row's stack ends, and the weight that ends at each.
        let (mut ends, mut weights) = (Vec::with_capacity(parents.len()), vec![0.0; parents.len()]);
        for (row, (&parent, &group)) in (0u32..).zip(parents.iter().zip(&groups)) {
            let inherited = target.and_then(|_| *ends.get(parent as usize)?);
            let end = inherited.or(target.is_none_or(|own| own == group).then_some(row));
            end.inspect(|&end| weights[end as usize] += series.values[row as usize].max(0.0));
            ends.push(end);
        }
        for (row, weight) in (0u32..).zip(weights).filter(|own| own.1 > 0.0) {
            let rows = std::iter::successors(Some(row), |&own| Some(parents[own as usize]).filter(|own| *own != ROOT));
            let mut frames = rows.map(|row| groups[row as usize]).collect_vec();
            // Calls within a module or a file are not calls to it.
            if !analysis.by.is_of_functions() {
                frames.dedup();
            }
            let mut stack = String::new();
            for &group in frames.iter().rev() {
                if names.get(group).is_none() {
                    *names.entry(group) = frame_name(analysis.label(group)?.name());
                }
                stack.extend([&**names.entry(group), ";"]);
                if bytes + stack.len() > MAX_BYTES {
                    bail!("the stacks of {} have more than {MAX_BYTES} bytes as text\n  fix: ask `callers`, or use `export folded`", run.key);
                }
            }
            stack.pop();
            bytes += stack.len();
            *shares.entry(stack).or_default() += weight * to_share * scale;
        }
        Ok(())
    })
}
