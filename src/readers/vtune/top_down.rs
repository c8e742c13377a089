//! The top-down report: a call tree, indented by one space per level.

use super::heading::Heading;
use super::rows::Rows;
use super::totals::check_shares;
use crate::input::error::Result;
use crate::input::limits::STACK_DEPTH;
use crate::profile::kind::ReportKind;
use crate::profile::metric::CPU_TIME;
use crate::profile::report::Report;
use crate::profile::stacks::with_callees;
use crate::profile::table::ROOT;
use crate::profile::values::sum;
use crate::readers::table_builder::TableBuilder;

pub fn read(mut rows: Rows<'_, '_>, report: &mut Report) -> Result<TableBuilder> {
    let (header, symbols) = (rows.header, &mut report.symbols);
    let inclusive = header.named("CPU Time:Total");
    let (mut stated, mut stated_root) = (Vec::new(), None);
    let stack = rows.header.column(&Heading::Stack).unwrap_or(0);
    let mut builder = TableBuilder::by_function(ReportKind::TOP_DOWN);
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
        let row = builder.push_function(rows.symbol(stack, symbols)?)?;
        parents.push(path.last().map_or(ROOT, |(_, parent)| *parent));
        path.push((indent, row as u32));
        STACK_DEPTH.check(path.len())?;
        stated.push(inclusive.and_then(|column| rows.number(column)));
        builder.add_row(row, rows.values.iter().copied());
    }
    // The root's self time is from samples without any frame, and counts towards the total.
    for (column, at_root) in builder.columns.values_mut().zip(root_values) {
        if at_root > 0.0 {
            column.total = Some(sum(&column.values) + at_root);
        }
    }
    if let Some((time, root)) = header.metric(CPU_TIME).zip(stated_root.filter(|root| *root > 0.0))
    {
        let column = &builder.columns[time];
        let total = column.total.unwrap_or_else(|| sum(&column.values));
        // Older versions state seconds, and newer ones percentages.
        let root_time = if root == 100.0 { total } else { root };
        let pairs = stated.into_iter().zip(with_callees(&parents, &column.values));
        let shares = pairs.filter_map(|(stated, time)| Some((stated? / root, time)));
        let shares = shares.chain([(1.0, root_time)]);
        report.warnings.extend(check_shares(shares, total, parents.len()));
    }
    builder.set_parents(parents);
    rows.complete(builder)
}
