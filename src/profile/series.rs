//! Reads one metric out of a table, by its name or by its role.

use std::borrow::Cow;

use super::event::Role;
use super::metric::{self, Unit};
use super::table::{Column, MetricSelector, Table};
use super::values::sum;

/// One metric of one table, a value per row. NaN is an empty cell.
pub struct Series<'t> {
    pub table: &'t Table,
    /// The column that holds these values; `None` if they are the sum of several.
    pub column: Option<usize>,
    pub name: &'t str,
    pub unit: Unit,
    pub values: Cow<'t, [f64]>,
    stated_total: Option<f64>,
}

impl Series<'_> {
    /// Each row's item in a breakdown of this `kind`, and its value. An empty cell is 0.
    pub fn items(&self, kind: &str) -> impl Iterator<Item = (String, f64)> {
        let rows = self.values.iter().enumerate();
        rows.map(move |(row, value)| (self.table.item(kind, row).0.into_owned(), value.max(0.0)))
    }

    /// The symbol and the value of each function row whose value is positive.
    pub fn symbol_values(&self) -> impl Iterator<Item = (u32, f64)> {
        let symbols = self.table.symbols.as_deref().unwrap_or_default();
        symbols.iter().copied().zip(self.values.iter().copied()).filter(|(_, value)| *value > 0.0)
    }

    pub fn total(&self) -> f64 {
        self.stated_total.unwrap_or_else(|| sum(&self.values))
    }
}

/// The metrics that give shares before any sampled event, best first, each with its name.
pub fn usual_weights<'a>() -> impl Iterator<Item = (MetricSelector<'a>, &'a str)> {
    let of_role = |role: Role| [(MetricSelector::Role(role), role.name())];
    let wall = metric::WALL_METRICS.map(|name| (MetricSelector::Metric(name), name));
    itertools::chain!(of_role(Role::CpuTime), wall, of_role(Role::Clockticks))
}

impl Table {
    pub fn series(&self, selector: MetricSelector<'_>) -> Option<Series<'_>> {
        self.sum_of(&self.columns_of(selector))
    }

    /// The numerator and denominator of a ratio, from matching columns if the table has them.
    pub fn ratio(&self, sides: [MetricSelector<'_>; 2]) -> [Option<Series<'_>>; 2] {
        match self.matched_columns(sides) {
            Some(columns) => columns.map(|side| self.sum_of(&side)),
            None => sides.map(|side| self.series(side)),
        }
    }

    pub fn sum_of(&self, columns: &[usize]) -> Option<Series<'_>> {
        let series_of = |&position: &usize| {
            let Column { name, unit, values, total, .. } = &self.columns[position];
            let (column, values) = (Some(position), Cow::Borrowed(&**values));
            Series { table: self, column, name, unit: *unit, values, stated_total: *total }
        };
        columns.iter().map(series_of).reduce(|mut summed, piece| {
            (summed.column, summed.stated_total) = (None, Some(summed.total() + piece.total()));
            for (value, more) in summed.values.to_mut().iter_mut().zip(piece.values.iter()) {
                *value = sum(&[*value, *more]);
            }
            summed
        })
    }

    /// The metric that gives this table's shares.
    pub fn weight(&self) -> Option<Series<'_>> {
        self.sum_of(&self.weight_columns())
    }

    /// Whether the metric can give shares. If the report states its weight, no other metric can.
    pub fn may_weigh_by(&self, selector: MetricSelector<'_>) -> bool {
        let is_stated = |column: usize| Some(&self.columns[column].name) == self.sampled.as_ref();
        self.has(selector)
            && (!self.kind.states_its_weight()
                || self.columns_of(selector).into_iter().any(is_stated))
    }

    pub fn weight_columns(&self) -> Vec<usize> {
        let usual = usual_weights().map(|(selector, _)| selector);
        let mut selectors = usual.chain(self.sampled.as_deref().map(MetricSelector::Metric));
        let weight = selectors.find(|selector| self.may_weigh_by(*selector));
        weight.map_or_else(Vec::new, |selector| self.columns_of(selector))
    }

    /// The weight of each row in a mean of the metric `name`: clockticks, else time. CPI is weighted
    /// by instructions, which makes its mean sum(clockticks) / sum(instructions).
    pub fn pooling_weights(&self, name: &str) -> Option<Series<'_>> {
        let is_cpi = name.split(':').any(|level| level == metric::CPI_RATE);
        let role = if is_cpi { Role::Instructions } else { Role::Clockticks };
        let of_core_type = metric::core_type(name).map(|core| format!("{}:{core}", role.name()));
        of_core_type
            .and_then(|name| self.series(MetricSelector::Metric(&name)))
            .or_else(|| self.series(MetricSelector::Role(role)))
            .or_else(|| self.weight())
    }
}
