//! Compares two reports of one run: whether they contradict each other, and whether one is a rounded
//! copy of the other, as a job log is of a CSV export.

use std::cmp::Ordering;
use std::collections::HashMap;

use itertools::{Itertools, iproduct};

use super::metric::Unit;
use super::report::{ANSWER_TAG, Report};
use super::table::{Column, Scope, Table};

/// A row's breakdown item and its function. Either may be empty.
type RowName<'r> = (String, &'r str);

/// The precision to which text reports round.
fn step(unit: Unit) -> f64 {
    match unit {
        Unit::Seconds | Unit::Elapsed | Unit::Ratio => 0.001,
        Unit::Percent => 0.1,
        Unit::Count => 1.0,
    }
}

fn is_round(value: f64, unit: Unit) -> bool {
    let steps = value / step(unit);
    value.is_nan() || (steps - steps.round()).abs() < 1e-6
}

impl Table {
    /// Whether it has times with more digits than a text report gives.
    pub fn has_exact_times(&self) -> bool {
        self.columns.iter().any(|column| {
            matches!(column.unit, Unit::Seconds | Unit::Elapsed)
                && column.values.iter().any(|time| !is_round(*time, column.unit))
        })
    }
}

impl Report {
    /// Whether both have a table of the same shape, and those differ by more than rounding.
    pub fn contradicts(&self, other: &Self) -> bool {
        iproduct!(&self.tables, &other.tables).any(|(ours, theirs)| {
            ours.shape() == theirs.shape()
                && differ([self.compared_values(ours), other.compared_values(theirs)])
        })
    }

    /// `Less` if this report is a rounded copy of `other`, and `Greater` if `other` is one of this.
    pub fn exactness_against(&self, other: &Self) -> Option<Ordering> {
        if self.tags.get(ANSWER_TAG) != other.tags.get(ANSWER_TAG) {
            return None;
        }
        if self.is_rounding_of(other) {
            return Some(Ordering::Less);
        }
        other.is_rounding_of(self).then_some(Ordering::Greater)
    }

    fn row_names<'r>(&'r self, table: &'r Table) -> impl Fn(usize) -> RowName<'r> {
        let kind = table.breakdown_kinds().pop().unwrap_or_default();
        move |row| {
            let (item, _) = table.item(&kind, row);
            let symbol = table.symbols.as_ref().map(|symbols| self.symbols.parts(symbols[row]));
            (item.into_owned(), symbol.unwrap_or_default().function)
        }
    }

    /// A whole run's times and counts by metric, or a table's weights by item and function.
    fn compared_values(&self, table: &Table) -> Vec<(String, f64)> {
        if table.shows(Scope::WholeRun) {
            let is_amount = |column: &&Column| column.unit.adds() || column.unit == Unit::Elapsed;
            let amount = |column: &Column| (column.name.clone(), column.values[0].max(0.0));
            return table.columns.iter().filter(is_amount).map(amount).collect();
        }
        let Some(weight) = table.weight() else { return Vec::new() };
        let names = (0..).map(self.row_names(table)).map(|(item, function)| item + function);
        weight.values.iter().zip(names).map(|(weight, name)| (name, weight.max(0.0))).collect()
    }

    /// The rows that have each name, in order of weight.
    fn rows_by_name<'r>(&'r self, table: &'r Table) -> HashMap<RowName<'r>, Vec<usize>> {
        let name_of = self.row_names(table);
        let weights = table.weight().map(|weight| weight.values).unwrap_or_default();
        let weight = |row: &usize| weights.get(*row).copied().unwrap_or_default();
        let rows = (0..table.rows as usize).sorted_by(|a, b| weight(a).total_cmp(&weight(b)));
        rows.into_group_map_by(|&row| name_of(row))
    }

    /// Whether its numbers are those of `exact`, with at least one of them rounded.
    fn is_rounding_of(&self, exact: &Self) -> bool {
        let mut tags = self.tags.iter();
        let rounded = self.tables.iter().map(|table| self.count_rounded_cells(table, exact));
        tags.all(|(name, ours)| exact.tags.get(name).is_none_or(|theirs| theirs == ours))
            && rounded.sum::<Option<usize>>().is_some_and(|count| count > 0)
    }

    /// How many cells of `ours` are rounded cells of `exact`. `None` if they differ in any other way.
    fn count_rounded_cells(&self, ours: &Table, exact: &Self) -> Option<usize> {
        let is_counterpart =
            |table: &&Table| table.shape() == ours.shape() && table.rows == ours.rows;
        let theirs = exact.tables.iter().find(is_counterpart)?;
        let exact_rows = exact.rows_by_name(theirs);
        let mut count = 0;
        for (name, rows) in self.rows_by_name(ours) {
            let exact_rows = exact_rows.get(&name).filter(|others| others.len() == rows.len())?;
            for (column, exact_column) in ours.columns.iter().zip(&theirs.columns) {
                for (&row, &exact_row) in rows.iter().zip(exact_rows) {
                    let [rounded, value] = [column.values[row], exact_column.values[exact_row]]
                        .map(|cell| if cell.is_nan() { 0.0 } else { cell });
                    let is_near = (rounded - value).abs() <= 0.501 * step(column.unit);
                    if rounded != value && !(is_near && is_round(rounded, column.unit)) {
                        return None;
                    }
                    count += usize::from(rounded != value);
                }
            }
        }
        Some(count)
    }
}

/// Whether the sums under any name differ by more than 0.0005 per row plus 0.1%. Text reports round
/// a time to the millisecond, and a count to a few digits.
fn differ(sides: [Vec<(String, f64)>; 2]) -> bool {
    let mut by_name: HashMap<String, ([f64; 2], f64)> = HashMap::new();
    for (side, values) in sides.into_iter().enumerate() {
        for (name, value) in values {
            let (sums, rows) = by_name.entry(name).or_default();
            sums[side] += value;
            *rows += 1.0;
        }
    }
    by_name.values().any(|([a, b], rows)| (a - b).abs() > 0.0005 * rows + 0.001 * a.max(*b))
}
