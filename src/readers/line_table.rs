//! The weight of each function's source lines, beside a table of the functions.

use indexmap::IndexMap;

use super::table_builder::TableBuilder;
use crate::input::error::InputError;
use crate::input::limits::ROWS;
use crate::profile::kind::ReportKind;
use crate::profile::table::Table;

/// By symbol, file and line.
#[derive(Default)]
pub struct LineTable<'f>(IndexMap<(u32, &'f str, u64), f64, foldhash::fast::RandomState>);

impl<'f> LineTable<'f> {
    /// An empty file or the line 0 is an unknown place.
    pub fn add(
        &mut self,
        symbol: u32,
        file: &'f str,
        line: u64,
        weight: f64,
    ) -> Result<(), InputError> {
        let (file, line) = if file.is_empty() || line == 0 { ("??", 0) } else { (file, line) };
        *self.0.entry((symbol, file, line)).or_default() += weight;
        ROWS.check(self.0.len())
    }

    pub fn divide(&mut self, divisor: f64) {
        self.0.values_mut().for_each(|weight| *weight /= divisor);
    }

    /// With the metric and the total that give the shares of `functions`. None if no place is known.
    pub fn finish(self, functions: &Table) -> Result<Option<Table>, InputError> {
        let column = functions.sampled.as_ref().and_then(|name| functions.column_named(name));
        let Some(column) = column.filter(|_| self.0.keys().any(|(_, _, line)| *line > 0)) else {
            return Ok(None);
        };
        let (weight, mut builder) = (
            &functions.columns[column],
            TableBuilder::new(ReportKind::SOURCE_LINES, true, &["source-line"]),
        );
        let column = builder.column(&weight.name, weight.unit)?;
        for ((symbol, file, line), value) in self.0 {
            let row = builder.push_row(Some(symbol), &[format!("{file}:{line}")])?;
            builder.add(row, column, value);
        }
        builder.columns[column].total = weight.total;
        (builder.sampled, builder.samples, builder.truncated) =
            (Some(weight.name.clone()), functions.samples, functions.truncated);
        builder.finish().map(Some)
    }
}
