//! Hotspots and hw-events reports and GUI exports, by function, by other keys or by both.

use super::header::Header;
use super::heading::Heading;
use super::rows::Rows;
use super::totals;
use crate::input::error::{InputError, Result, Warning};
use crate::profile::metric::CPU_TIME;
use crate::profile::report::Report;
use crate::profile::values::sum;
use crate::readers::table_builder::TableBuilder;

const MAX_POSSIBLE_TOTALS: usize = 4;

/// A row with a name such as `Total` or `sum`, which may be a total or a function.
struct PossibleTotal {
    name: String,
    line: u64,
    /// How many rows came before it.
    position: usize,
    symbol: Option<u32>,
    items: Vec<String>,
    values: Vec<f64>,
}

pub fn read(mut rows: Rows<'_, '_>, report: &mut Report) -> Result<TableBuilder> {
    let (header, symbols) = (rows.header, &mut report.symbols);
    let function = header.column(&Heading::Function);
    let keys = header.keys();
    let kinds: Vec<&str> = keys.iter().map(|(kind, _)| *kind).collect();
    let mut builder = TableBuilder::new(header.kind(), function.is_some(), &kinds);
    rows.declare_columns(&mut builder)?;
    let (expected_rows, bytes) = rows.estimate();
    builder.reserve(expected_rows);
    // About half of a row is numbers.
    symbols.reserve(expected_rows, bytes * 5 / 8);
    let name_column = function.or(keys.first().map(|(_, column)| *column)).unwrap_or(0);
    let (tree_column, mut top_level) = (header.tree_column(), None);
    let mut possible_totals = Vec::new();
    // Rows without CPU time come last, so an empty cell before a positive time is damage. Source
    // views and reports with wait times are exceptions.
    let is_unordered =
        header.is_source_view || header.texts.iter().any(|text| text.contains("Wait"));
    let time = header.metric(CPU_TIME).filter(|_| !is_unordered);
    let mut first_empty_time = None;
    while rows.advance()? {
        match (time.map(|time| rows.values[time]), first_empty_time) {
            (Some(time), None) if time.is_nan() => first_empty_time = Some(rows.line_number()),
            (Some(time), Some(line)) if time > 0.0 => {
                return Err(InputError::damaged("the `CPU Time` cell is empty").at(line));
            }
            _ => {}
        }
        // Rows that were expanded in the GUI repeat the time of the row above them.
        let indent = tree_column.map(|column| rows.indent(column));
        if indent.is_some_and(|indent| indent > *top_level.get_or_insert(indent)) {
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
        if possible_totals.len() < MAX_POSSIBLE_TOTALS
            && ["total", "grand total", "sum"].iter().any(|total| name.eq_ignore_ascii_case(total))
            && has_no_module(&rows)
        {
            let (name, line, values) = (name.into_owned(), rows.line_number(), rows.values.clone());
            let position = builder.rows();
            possible_totals.push(PossibleTotal { name, line, position, symbol, items, values });
            continue;
        }
        push(&mut builder, symbol, &items, &rows.values)?;
    }
    let listed = builder.rows();
    // Resolve them in order: a function named `sum` comes before a total that includes it.
    for row in possible_totals {
        report.warnings.extend(row.resolve(header, &mut builder, listed)?);
    }
    report.warnings.extend(totals::infer_remainder(header, &mut builder));
    rows.complete(builder)
}

impl PossibleTotal {
    /// Drops the row if it is a total, or else adds it. A function with half of the time also
    /// equals the sum of the other `listed` rows, but has a lower-case name and comes first.
    fn resolve(
        self,
        header: &Header,
        builder: &mut TableBuilder,
        listed: usize,
    ) -> Result<Option<Warning>> {
        let is_sum = totals::are_sums(header, builder, &self.values);
        let lacks_module = header.has(&Heading::Module) && header.has(&Heading::Function);
        let is_capitalised = self.name.starts_with(char::is_uppercase);
        if is_sum && (lacks_module || is_capitalised || (self.position == listed && listed > 1)) {
            return Ok(None);
        }
        push(builder, self.symbol, &self.items, &self.values)?;
        let may_be_total =
            is_sum || is_capitalised && (lacks_module || self.position == listed) && listed > 0;
        let what =
            format!("the row `{}` is read as a function, though it may be a total", self.name);
        let cause = match is_sum {
            true => "it equals the sum of the other rows",
            false => "it is not the sum of the other rows",
        };
        let fix = "if it is a total, delete it";
        Ok(may_be_total.then(|| Warning::new(Some(self.line), what, cause, fix)))
    }
}

fn push(
    builder: &mut TableBuilder,
    symbol: Option<u32>,
    items: &[String],
    values: &[f64],
) -> Result<()> {
    builder.push_row(symbol, items)?;
    builder.columns.values_mut().zip(values).for_each(|(column, value)| column.values.push(*value));
    Ok(())
}

/// The row's item for one key. A line gets its file and a thread its id, so that items are unique.
fn item(rows: &Rows<'_, '_>, kind: &str, column: usize) -> String {
    let text = rows.text(column);
    let cell_under = |heading| rows.header.column(&heading).map(|column| rows.text(column));
    let lacks_id = |id: &str| id != text && !text.contains("(TID") && !text.contains("(0x");
    match (kind, cell_under(Heading::File), cell_under(Heading::ThreadId)) {
        ("source-line", Some(file), _) => format!("{file}:{text}"),
        ("thread", _, Some(id)) if lacks_id(&id) => format!("{text} (TID: {id})"),
        _ => text.into_owned(),
    }
}

fn has_no_module(rows: &Rows<'_, '_>) -> bool {
    let module =
        rows.header.column(&Heading::Module).filter(|_| rows.header.has(&Heading::Function));
    module.is_none_or(|column| matches!(&*rows.text(column), "" | "[Unknown]" | "-"))
}
