//! The top-down report: a call tree, indented by one space per level.

use super::heading::Heading;
use super::remainders::check_shares;
use super::rows::Rows;
use crate::input::error::InputError;
use crate::input::limits::STACK_DEPTH;
use crate::profile::kind::ReportKind;
use crate::profile::metric::CPU_TIME;
use crate::profile::report::Report;
use crate::profile::table::{Calls, ROOT};
use crate::profile::values::sum;
use crate::readers::table_builder::TableBuilder;

pub fn read(mut rows: Rows<'_, '_>, report: &mut Report) -> Result<TableBuilder, InputError> {
    let (header, symbols) = (rows.header, &mut report.symbols);
    let inclusive = header.named("CPU Time:Total");
    let (mut stated, mut stated_root) = (Vec::new(), None);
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
            stated_root = inclusive.and_then(|column| rows.number(column));
            continue;
        }
        while path.pop_if(|(above, _)| *above >= indent).is_some() {}
        let row = builder.push_row(Some(rows.symbol(stack, symbols)?), &[])?;
        parents.push(path.last().map_or(ROOT, |(_, parent)| *parent));
        path.push((indent, row as u32));
        STACK_DEPTH.check(path.len())?;
        stated.push(inclusive.and_then(|column| rows.number(column)));
        rows.values.iter().enumerate().for_each(|(column, value)| builder.add(row, column, *value));
    }
    // Samples without any frame are the root's own, and count towards the total.
    for (column, own) in builder.columns.values_mut().zip(root_values).filter(|(_, own)| *own > 0.0)
    {
        column.total = Some(sum(&column.values) + own);
    }
    if let Some((time, root)) = header.metric(CPU_TIME).zip(stated_root.filter(|own| *own > 0.0)) {
        let column = &builder.columns[time];
        let total = column.total.unwrap_or_else(|| sum(&column.values));
        let mut below: Vec<f64> =
            (0..parents.len()).map(|row| builder.value(row, time).max(0.0)).collect();
        for (row, &parent) in
            parents.iter().enumerate().rev().filter(|(_, parent)| **parent != ROOT)
        {
            below[parent as usize] += below[row];
        }
        // Older versions state seconds, and newer ones percentages.
        let of_root = if root == 100.0 { (1.0, total) } else { (1.0, root) };
        let shares =
            stated.into_iter().zip(below).filter_map(|(own, time)| Some((own? / root, time)));
        report.warnings.extend(check_shares(shares.chain([of_root]), total, parents.len()));
    }
    if parents.iter().any(|&parent| parent != ROOT) {
        builder.calls = Calls::Tree(parents);
    }
    rows.complete(builder)
}
