//! The top-down report: a call tree, indented by one space per level.

use super::heading::Heading;
use super::rows::Rows;
use crate::input::error::InputError;
use crate::input::limits::STACK_DEPTH;
use crate::profile::kind::ReportKind;
use crate::profile::symbol::Symbols;
use crate::profile::table::{Calls, ROOT};
use crate::profile::values::sum;
use crate::readers::table_builder::TableBuilder;

pub fn read(mut rows: Rows<'_, '_>, symbols: &mut Symbols) -> Result<TableBuilder, InputError> {
    let stack = rows.header.column(&Heading::Stack).unwrap_or(0);
    let mut builder = TableBuilder::new(ReportKind::TOP_DOWN, true, &[]);
    rows.declare_columns(&mut builder)?;
    let mut parents = Vec::new();
    let mut root_values = Vec::new();
    // The indent and row of each frame above the current one.
    let mut path: Vec<(usize, u32)> = Vec::new();
    while rows.advance()? {
        let indent = rows.indent(stack);
        if builder.rows() == 0 && root_values.is_empty() && rows.text(stack) == "Total" {
            root_values.clone_from(&rows.values);
            continue;
        }
        while path.pop_if(|(above, _)| *above >= indent).is_some() {}
        let row = builder.push_row(Some(rows.symbol(stack, symbols)?), &[])?;
        parents.push(path.last().map_or(ROOT, |(_, parent)| *parent));
        path.push((indent, row as u32));
        STACK_DEPTH.check(path.len())?;
        rows.values.iter().enumerate().for_each(|(column, value)| builder.add(row, column, *value));
    }
    // Samples without any frame are the root's own, and count towards the total.
    for (column, own) in builder.columns.values_mut().zip(root_values).filter(|(_, own)| *own > 0.0)
    {
        column.total = Some(sum(&column.values) + own);
    }
    if parents.iter().any(|&parent| parent != ROOT) {
        builder.calls = Calls::Tree(parents);
    }
    rows.complete(builder)
}
