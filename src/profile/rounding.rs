//! Whether one report is another with its numbers rounded, as a job log's is of a CSV export's.

use std::cmp::Ordering;
use std::collections::HashMap;

use itertools::Itertools;

use super::metric::Unit;
use super::report::Report;
use super::table::Table;

/// What a text report rounds to.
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
        let mut times =
            self.columns.iter().filter(|own| matches!(own.unit, Unit::Seconds | Unit::Elapsed));
        times.any(|own| own.values.iter().any(|value| !is_round(*value, own.unit)))
    }
}

impl Report {
    /// Each row under its function and items, in order of weight where those are alike.
    fn rows_by_name(&self, table: &Table) -> HashMap<(String, &str), Vec<usize>> {
        let kind = table.breakdown_kinds().pop().unwrap_or_default();
        let weights = table.weight().map(|own| own.values).unwrap_or_default();
        let function = |row: usize| {
            table.symbols.as_ref().map_or("", |own| self.symbols.parts(own[row]).function)
        };
        let weight = |row: &usize| weights.get(*row).copied().unwrap_or_default();
        let rows = (0..table.rows as usize).sorted_by(|a, b| weight(a).total_cmp(&weight(b)));
        rows.into_group_map_by(|&row| (table.item(&kind, row).0, function(row)))
    }

    /// Whether its numbers are those of `exact`, some of them rounded.
    fn is_rounding_of(&self, exact: &Self) -> bool {
        let mut differs = false;
        let mut table_rounds = |ours: &Table| {
            let theirs = exact
                .tables
                .iter()
                .find(|own| own.shape() == ours.shape() && own.rows == ours.rows)?;
            let their_rows = exact.rows_by_name(theirs);
            for (name, rows) in self.rows_by_name(ours) {
                let others = their_rows.get(&name).filter(|own| own.len() == rows.len())?;
                for ((a, b), (row, other)) in ours
                    .columns
                    .iter()
                    .zip(&theirs.columns)
                    .cartesian_product(rows.iter().zip(others))
                {
                    let [rounded, value] = [a.values[*row], b.values[*other]]
                        .map(|own| if own.is_nan() { 0.0 } else { own });
                    differs |= rounded != value;
                    let is_near = (rounded - value).abs() <= 0.501 * step(a.unit);
                    (rounded == value || is_near && is_round(rounded, a.unit)).then_some(())?;
                }
            }
            Some(())
        };
        let tags_agree = self
            .tags
            .iter()
            .all(|(name, value)| exact.tags.get(name).is_none_or(|own| own == value));
        tags_agree && self.tables.iter().all(|own| table_rounds(own).is_some()) && differs
    }

    /// If one of two reports of one shape is the other rounded: whether this is the more exact.
    pub fn exactness_against(&self, other: &Self) -> Option<Ordering> {
        match () {
            () if self.is_rounding_of(other) => Some(Ordering::Less),
            () => other.is_rounding_of(self).then_some(Ordering::Greater),
        }
    }
}
