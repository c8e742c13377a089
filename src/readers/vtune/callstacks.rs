//! The callstacks report: each function's self time, then its stacks from the caller outwards.

use super::heading::{Heading, Metric};
use super::rows::Rows;
use crate::input::error::InputError;
use crate::input::limits::{CELLS, ROWS, STACK_DEPTH};
use crate::profile::kind::ReportKind;
use crate::profile::metric::Unit;
use crate::profile::symbol::Symbols;
use crate::profile::values::sum;
use crate::readers::call_tree::CallTree;
use crate::readers::table_builder::TableBuilder;

/// A function's row and the stacks under it. Frames are innermost first.
struct Block {
    function: u32,
    values: Vec<f64>,
    stacks: Vec<(Vec<u32>, Vec<f64>)>,
    frames: usize,
}

pub fn read(mut rows: Rows<'_, '_>, symbols: &mut Symbols) -> Result<TableBuilder, InputError> {
    let [function, caller] = [Heading::Function, Heading::Stack]
        .map(|heading| rows.header.column(&heading).unwrap_or(0));
    let adds = |metric: &Metric| metric.unit.is_some_and(Unit::adds);
    let adding: Vec<bool> = rows.header.metrics().map(|(_, metric)| adds(metric)).collect();
    let mut tree = CallTree::new(ReportKind::CALLSTACKS);
    rows.declare_columns(&mut tree.builder)?;
    let mut block: Option<Block> = None;
    while rows.advance()? {
        if !rows.text(function).is_empty() {
            let next = Block {
                function: rows.symbol(function, symbols)?,
                values: rows.values.clone(),
                stacks: Vec::new(),
                frames: 0,
            };
            block.replace(next).map_or(Ok(()), |block| block.add_to(&mut tree, &adding))?;
            continue;
        }
        let block = block
            .as_mut()
            .ok_or_else(|| InputError::damaged("a caller comes before any function"))?;
        let frame = rows.symbol(caller, symbols)?;
        block.frames += 1;
        ROWS.check(block.frames).and(CELLS.check(block.stacks.len() * adding.len()))?;
        // Only the first caller of a stack repeats its weight.
        let has_weight = rows.values.iter().zip(&adding).any(|(value, adds)| *adds && *value > 0.0);
        match block.stacks.last_mut().filter(|_| !has_weight) {
            Some((frames, _)) => {
                frames.push(frame);
                STACK_DEPTH.check(frames.len())?;
            }
            None => block.stacks.push((vec![block.function, frame], rows.values.clone())),
        }
    }
    block.map_or(Ok(()), |block| block.add_to(&mut tree, &adding))?;
    rows.complete(tree.into_builder())
}

impl Block {
    /// The function's own row is the truth: stacks are scaled down to it where rounding makes
    /// them exceed it, and what they leave has no known caller.
    fn add_to(self, tree: &mut CallTree, adding: &[bool]) -> Result<(), InputError> {
        let stack_rows =
            self.stacks.iter().map(|(frames, _)| tree.row(frames.iter().rev().copied()));
        let stack_rows = stack_rows.collect::<Result<Vec<_>, _>>()?;
        let own_row = tree.row([self.function].into_iter())?;
        for (column, &own) in self.values.iter().enumerate() {
            if !adding[column] {
                for &row in stack_rows.iter().chain([&own_row]) {
                    if tree.builder.value(row, column).is_nan() {
                        tree.builder.add(row, column, own);
                    }
                }
                continue;
            }
            let parts: Vec<f64> = self.stacks.iter().map(|(_, values)| values[column]).collect();
            let in_stacks = sum(&parts);
            let scale = if in_stacks > own { own / in_stacks } else { 1.0 };
            stack_rows
                .iter()
                .zip(parts)
                .for_each(|(&row, part)| tree.builder.add(row, column, part * scale));
            if own - in_stacks > own * 1e-12 {
                tree.builder.add(own_row, column, own - in_stacks);
            }
        }
        Ok(())
    }
}
