//! Hotspots and hw-events reports and GUI exports, by function, by other keys or by both.

use super::header::Header;
use super::heading::Heading;
use super::remainders;
use super::rows::Rows;
use crate::input::error::{InputError, Warning};
use crate::profile::metric::CPU_TIME;
use crate::profile::report::Report;
use crate::profile::values::sum;
use crate::readers::table_builder::TableBuilder;

const MAX_NAMED_TOTALS: usize = 4;

/// A row named like a total, which may as well be a function.
struct NamedTotal {
    name: String,
    line: u64,
    /// How many rows came before it.
    position: usize,
    symbol: Option<u32>,
    items: Vec<String>,
    values: Vec<f64>,
}

pub fn read(mut rows: Rows<'_, '_>, report: &mut Report) -> Result<TableBuilder, InputError> {
    let (header, symbols) = (rows.header, &mut report.symbols);
    let function = header.column(&Heading::Function);
    let keys = header.keys();
    let kinds: Vec<&str> = keys.iter().map(|(kind, _)| *kind).collect();
    let mut builder = TableBuilder::new(header.kind(), function.is_some(), &kinds);
    rows.declare_columns(&mut builder)?;
    let (expected_rows, bytes) = rows.estimate();
    builder.reserve(expected_rows);
    symbols.reserve(expected_rows, bytes);
    let name_column = function.or(keys.first().map(|(_, column)| *column)).unwrap_or(0);
    let tree_column = header.tree_column;
    let mut top_level = None;
    let mut named_totals = Vec::new();
    // Only a function that just waits has no CPU time, and without wait times those come last.
    let time = header.metric(CPU_TIME).filter(|_| !header.has_timeless_rows);
    let mut timeless_line = None;
    while rows.advance()? {
        match (time.map(|time| rows.values[time]), timeless_line) {
            (Some(time), None) if time.is_nan() => timeless_line = Some(rows.line_number()),
            (Some(time), Some(line)) if time > 0.0 => {
                return Err(InputError::damaged("the `CPU Time` cell is empty").at(line));
            }
            _ => {}
        }
        // Rows that were expanded in the GUI repeat the time of the row above them.
        if tree_column.is_some_and(|column| {
            rows.indent(column) > *top_level.get_or_insert(rows.indent(column))
        }) {
            continue;
        }
        let name = rows.text(name_column);
        if name == "[Others]" {
            for (column, value) in builder.columns.values_mut().zip(&rows.values) {
                column.remainder = Some(sum(&[column.remainder.unwrap_or(0.0), *value]));
            }
            builder.truncated = true;
            continue;
        }
        let symbol = function.map(|column| rows.symbol(column, symbols)).transpose()?;
        let items: Vec<String> =
            keys.iter().map(|&(kind, column)| item(&rows, kind, column)).collect();
        if named_totals.len() < MAX_NAMED_TOTALS
            && ["total", "grand total", "sum"].iter().any(|total| name.eq_ignore_ascii_case(total))
            && has_no_module(&rows)
        {
            let (name, line, values) = (name.into_owned(), rows.line_number(), rows.values.clone());
            named_totals.push(NamedTotal {
                name,
                line,
                position: builder.rows(),
                symbol,
                items,
                values,
            });
            continue;
        }
        push(&mut builder, symbol, &items, &rows.values)?;
    }
    let listed = builder.rows();
    // In a report, a function named `sum` comes before a spreadsheet's total, which includes it.
    for own in named_totals {
        report.warnings.extend(own.settle(header, &mut builder, listed)?);
    }
    report.warnings.extend(remainders::add_by_percentages(header, &mut builder));
    rows.complete(builder)
}

impl NamedTotal {
    /// Drops the row if it is a total. One in lower case above the `listed` rows is where a function
    /// with half of the time would be.
    fn settle(
        self,
        header: &Header,
        builder: &mut TableBuilder,
        listed: usize,
    ) -> Result<Option<Warning>, InputError> {
        let is_sum = remainders::are_sums(header, builder, &self.values);
        let lacks_module = header.has(&Heading::Module) && header.has(&Heading::Function);
        let is_capitalised = self.name.starts_with(char::is_uppercase);
        if is_sum && (lacks_module || is_capitalised || (self.position == listed && listed > 1)) {
            return Ok(None);
        }
        push(builder, self.symbol, &self.items, &self.values)?;
        let is_doubtful =
            is_sum || is_capitalised && (lacks_module || self.position == listed) && listed > 0;
        Ok(is_doubtful.then(|| {
            Warning::new(
                Some(self.line),
                format!("the row `{}` is read as a function, though it may be a total", self.name),
                if is_sum {
                    "it equals the sum of the other rows"
                } else {
                    "it is not the sum of the other rows"
                },
                "if it is a total, delete it",
            )
        }))
    }
}

fn push(
    builder: &mut TableBuilder,
    symbol: Option<u32>,
    items: &[String],
    values: &[f64],
) -> Result<(), InputError> {
    builder.push_row(symbol, items)?;
    builder.columns.values_mut().zip(values).for_each(|(column, value)| column.values.push(*value));
    Ok(())
}

/// Lines of different files, and threads of one name, are different items.
fn item(rows: &Rows<'_, '_>, kind: &str, column: usize) -> String {
    let text = rows.text(column);
    let beside = |heading| rows.header.column(&heading).map(|column| rows.text(column));
    match (kind, beside(Heading::File), beside(Heading::ThreadId)) {
        ("source-line", Some(file), _) => format!("{file}:{text}"),
        ("thread", _, Some(id))
            if id != text && !text.contains("(TID") && !text.contains("(0x") =>
        {
            format!("{text} (TID: {id})")
        }
        _ => text.into_owned(),
    }
}

fn has_no_module(rows: &Rows<'_, '_>) -> bool {
    let module =
        rows.header.column(&Heading::Module).filter(|_| rows.header.has(&Heading::Function));
    module.is_none_or(|column| matches!(&*rows.text(column), "" | "[Unknown]" | "-"))
}
