//! The gprof-cc report: each function on a row that starts with `[n]`, between its callers and
//! its callees.

use super::remainders::check_shares;
use super::rows::Rows;
use crate::input::error::InputError;
use crate::input::limits::ROWS;
use crate::profile::kind::ReportKind;
use crate::profile::metric::CPU_TIME;
use crate::profile::report::Report;
use crate::profile::table::Calls;
use crate::profile::values::sum;
use crate::readers::table_builder::TableBuilder;

const CHILDREN: &str = "CPU Time:Children";

pub fn read(mut rows: Rows<'_, '_>, report: &mut Report) -> Result<TableBuilder, InputError> {
    let (header, symbols) = (rows.header, &mut report.symbols);
    let (percent, mut stated) = (header.named("% CPU Time:Total"), Vec::new());
    let [index, name] = ["Index", "Name"].map(|text| header.named(text).unwrap_or(0));
    let (Some(own), Some(children)) = (header.metric(CPU_TIME), header.metric(CHILDREN)) else {
        return Err(InputError::damaged("the report has no `CPU Time:Self` column"));
    };
    let mut builder = TableBuilder::new(ReportKind::GPROF_CC, true, &[]);
    rows.declare_columns(&mut builder)?;
    let mut inclusive = Vec::new();
    let mut edges = Vec::new();
    let mut current = None;
    while rows.advance()? {
        let text = rows.text(name);
        let function = text.rsplit_once(" <cycle ").map_or(&*text, |(function, _)| function);
        let time = sum(&[rows.values[own], rows.values[children]]).max(0.0);
        if function.is_empty() {
            return Err(InputError::damaged("the row names no function"));
        }
        let is_in_cycle = function.len() < text.len();
        let is_function = !function.starts_with("<cycle ") && function != "<spontaneous>";
        let symbol = is_function.then(|| symbols.number_by_name(function)).transpose()?;
        if rows.follows_blank {
            current = None;
        }
        if !rows.text(index).starts_with('[') {
            // Every arc is printed twice. Those under the caller name the callee's share of it.
            edges.extend(current.zip(symbol).map(|(caller, callee)| (caller, callee, time)));
            ROWS.check(edges.len())?;
            continue;
        }
        current = symbol;
        if let Some(symbol) = symbol {
            let row = builder.push_row(Some(symbol), &[])?;
            rows.values
                .iter()
                .enumerate()
                .for_each(|(column, value)| builder.add(row, column, *value));
            inclusive.push((symbol, time));
            let share = percent.filter(|_| !is_in_cycle).and_then(|column| rows.number(column));
            stated.extend(share.map(|percent| (percent / 100.0, time)));
        }
    }
    let total = sum(&builder.columns[own].values);
    report.warnings.extend(check_shares(stated.into_iter(), total, builder.rows()));
    if total > 0.0 {
        let inclusive =
            inclusive.into_iter().map(|(symbol, time)| (symbol, (time / total).min(1.0))).collect();
        let edges = edges
            .into_iter()
            .map(|(caller, callee, time)| (caller, callee, time / total))
            .collect();
        builder.calls = Calls::Sums { inclusive, edges };
    }
    rows.complete(builder)
}
