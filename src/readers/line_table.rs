//! Builds the table of source lines that accompanies a table of functions.

use indexmap::IndexMap;

use super::table_builder::TableBuilder;
use crate::input::error::Result;
use crate::input::limits::ROWS;
use crate::profile::kind::ReportKind;
use crate::profile::report::Report;
use crate::profile::table::Table;

/// The weight by symbol, file and line number.
#[derive(Default)]
pub struct LineTable<'f>(IndexMap<(u32, &'f str, u64), f64, foldhash::fast::RandomState>);

impl<'f> LineTable<'f> {
    /// An empty `file` or line 0 means that the location is unknown.
    pub fn add(&mut self, symbol: u32, file: &'f str, line: u64, weight: f64) -> Result<()> {
        let (file, line) = if file.is_empty() || line == 0 { ("??", 0) } else { (file, line) };
        *self.0.entry((symbol, file, line)).or_default() += weight;
        ROWS.check(self.0.len())
    }

    /// Adds `functions` to `report`. If any location is known, also adds the lines, with the same
    /// metric and total, so that the shares of the two tables agree. The lines' weights are divided
    /// by `divisor` to get that metric's unit.
    pub fn add_with(self, functions: Table, divisor: f64, report: &mut Report) -> Result<()> {
        let column = functions.sampled.as_ref().and_then(|name| functions.column_named(name));
        let Some(column) = column.filter(|_| self.0.keys().any(|(_, _, line)| *line > 0)) else {
            return report.add(functions);
        };
        let weight = &functions.columns[column];
        let mut builder = TableBuilder::new(ReportKind::SOURCE_LINES, true, &["source-line"]);
        let column = builder.column(&weight.name, weight.unit)?;
        for ((symbol, file, line), line_weight) in self.0 {
            let row = builder.push_row(Some(symbol), &[format!("{file}:{line}")])?;
            builder.add(row, column, line_weight / divisor);
        }
        builder.columns[column].total = weight.total;
        (builder.sampled, builder.samples, builder.truncated) =
            (Some(weight.name.clone()), functions.samples, functions.truncated);
        let lines = builder.finish()?;
        report.add(functions)?;
        report.add(lines)
    }
}
