//! Hotspots and hw-events reports and GUI exports, by function, by other keys or by both.

use super::heading::Heading;
use super::rows::Rows;
use crate::input::error::InputError;
use crate::profile::metric::CPU_TIME;
use crate::profile::symbol::Symbols;
use crate::profile::values::sum;
use crate::readers::table_builder::TableBuilder;

pub fn read(mut rows: Rows<'_, '_>, symbols: &mut Symbols) -> Result<TableBuilder, InputError> {
    let header = rows.header;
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
    let (mut others, mut named_total) = (None, None);
    // Only a function that just waits has no CPU time, and without wait times those come last.
    let time = header.metric(CPU_TIME).filter(|_| !header.has_wait_time);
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
            others = Some(rows.values.clone());
            continue;
        }
        let symbol = function.map(|column| rows.symbol(column, symbols)).transpose()?;
        let items: Vec<String> =
            keys.iter().map(|&(kind, column)| item(&rows, kind, column)).collect();
        if named_total.is_none()
            && ["total", "grand total", "sum"].iter().any(|total| name.eq_ignore_ascii_case(total))
            && has_no_module(&rows)
        {
            named_total = Some((symbol, items, rows.values.clone()));
            continue;
        }
        push(&mut builder, symbol, &items, &rows.values)?;
    }
    if let Some((symbol, items, values)) =
        named_total.filter(|(_, _, values)| !is_total(&builder, values))
    {
        push(&mut builder, symbol, &items, &values)?;
    }
    for (column, remainder) in builder.columns.values_mut().zip(others.iter().flatten()) {
        column.total = Some(sum(&[sum(&column.values), *remainder]));
        builder.truncated = true;
    }
    rows.complete(builder)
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
        ("thread", _, Some(id)) if !text.contains("(TID") && !text.contains("(0x") => {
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

/// Whether a row named `Total` sums the others, as one added in a spreadsheet does, or is a function.
fn is_total(builder: &TableBuilder, values: &[f64]) -> bool {
    let mut columns = builder.columns.values().zip(values).filter(|(_, value)| **value > 0.0);
    builder.rows() > 1
        && columns.any(|(column, value)| (sum(&column.values) - value).abs() <= 1e-3 * value)
}
