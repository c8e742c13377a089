//! The callstacks report: each function's self time, then its stacks from the caller outwards.

use super::heading::{Heading, Metric};
use super::rows::Rows;
use crate::input::error::{OrDamaged, Result};
use crate::input::limits::{CELLS, ROWS, STACK_DEPTH};
use crate::profile::kind::ReportKind;
use crate::profile::metric::Unit;
use crate::profile::symbol::Symbols;
use crate::profile::values::sum;
use crate::readers::call_tree::CallTree;
use crate::readers::table_builder::TableBuilder;

/// A function's row and the stacks under it.
struct Block {
    function: u32,
    values: Vec<f64>,
    /// Each stack's frames, innermost first, and its values.
    stacks: Vec<(Vec<u32>, Vec<f64>)>,
    frame_count: usize,
}

pub fn read(mut rows: Rows<'_, '_>, symbols: &mut Symbols) -> Result<TableBuilder> {
    let [function, caller] = [Heading::Function, Heading::Stack]
        .map(|heading| rows.header.column(&heading).unwrap_or(0));
    let adds = |metric: &Metric| metric.unit.is_some_and(Unit::adds);
    let is_additive: Vec<bool> = rows.header.metrics().map(|(_, metric)| adds(metric)).collect();
    let mut tree = CallTree::new(ReportKind::CALLSTACKS);
    rows.declare_columns(&mut tree.builder)?;
    let mut block: Option<Block> = None;
    while rows.advance()? {
        if !rows.text(function).is_empty() {
            let (function, values) = (rows.symbol(function, symbols)?, rows.values.clone());
            let next = Block { function, values, stacks: Vec::new(), frame_count: 0 };
            block.replace(next).map_or(Ok(()), |block| block.add_to(&mut tree, &is_additive))?;
            continue;
        }
        let block = block.as_mut().or_damaged("a caller comes before any function")?;
        let frame = rows.symbol(caller, symbols)?;
        block.frame_count += 1;
        ROWS.check(block.frame_count).and(CELLS.check(block.stacks.len() * is_additive.len()))?;
        // Only the first caller of a stack repeats its weight.
        let has_weight =
            rows.values.iter().zip(&is_additive).any(|(value, adds)| *adds && *value > 0.0);
        match block.stacks.last_mut().filter(|_| !has_weight) {
            Some((frames, _)) => {
                frames.push(frame);
                STACK_DEPTH.check(frames.len())?;
            }
            None => block.stacks.push((vec![block.function, frame], rows.values.clone())),
        }
    }
    block.map_or(Ok(()), |block| block.add_to(&mut tree, &is_additive))?;
    rows.complete(tree.into_builder())
}

impl Block {
    /// The function's row is authoritative. If rounding makes the stacks exceed it, they are scaled
    /// down. If they add up to less, the rest is added without a caller.
    fn add_to(self, tree: &mut CallTree, is_additive: &[bool]) -> Result<()> {
        let row_of = |(frames, _): &(Vec<u32>, _)| tree.row(frames.iter().rev().copied());
        let stack_rows = self.stacks.iter().map(row_of).collect::<Result<Vec<_>>>()?;
        let callerless_row = tree.row([self.function].into_iter())?;
        for (column, &total) in self.values.iter().enumerate() {
            if !is_additive[column] {
                for &row in stack_rows.iter().chain([&callerless_row]) {
                    if tree.builder.value(row, column).is_nan() {
                        tree.builder.add(row, column, total);
                    }
                }
                continue;
            }
            let parts: Vec<f64> = self.stacks.iter().map(|(_, values)| values[column]).collect();
            let in_stacks = sum(&parts);
            let scale = if in_stacks > total { total / in_stacks } else { 1.0 };
            for (&row, part) in stack_rows.iter().zip(parts) {
                tree.builder.add(row, column, part * scale);
            }
            if total - in_stacks > total * 1e-12 {
                tree.builder.add(callerless_row, column, total - in_stacks);
            }
        }
        Ok(())
    }
}
