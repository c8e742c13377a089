//! Reads one metric out of a table, by its name or by its role.

use std::borrow::Cow;

use itertools::Itertools;

use super::metric::{self, EventName, Role, Unit};
use super::table::{MetricSelector, Table};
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
        rows.map(move |(row, value)| (self.table.item(kind, row).0, value.max(0.0)))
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

impl Table {
    pub fn has(&self, selector: MetricSelector<'_>) -> bool {
        match selector {
            MetricSelector::Metric(name) => self.column_named(name).is_some(),
            MetricSelector::Role(role) => !self.columns_in_role(role).is_empty(),
        }
    }

    pub fn series(&self, selector: MetricSelector<'_>) -> Option<Series<'_>> {
        let columns = match selector {
            MetricSelector::Metric(name) => return Some(self.series_of(self.column_named(name)?)),
            MetricSelector::Role(role) => self.columns_in_role(role),
        };
        columns.into_iter().map(|column| self.series_of(column)).reduce(|mut all, piece| {
            (all.column, all.stated_total) = (None, Some(all.total() + piece.total()));
            for (value, more) in all.values.to_mut().iter_mut().zip(piece.values.iter()) {
                *value = sum(&[*value, *more]);
            }
            all
        })
    }

    /// The column that gives this table's shares.
    pub fn weight(&self) -> Option<Series<'_>> {
        self.series(MetricSelector::Role(Role::CpuTime))
            .or_else(|| self.series(MetricSelector::Role(Role::Clockticks)))
            .or_else(|| self.series(MetricSelector::Metric(self.sampled.as_deref()?)))
    }

    /// The weight of each row in a mean of the metric `name`: clockticks, else time. CPI is weighted
    /// by instructions, which makes its mean sum(clockticks) / sum(instructions).
    pub fn pooling_weights(&self, name: &str) -> Option<Series<'_>> {
        let is_cpi = name.split(':').any(|level| level == metric::CPI_RATE);
        let role = if is_cpi { Role::Instructions } else { Role::Clockticks };
        let of_core_type =
            metric::core_type(name).map(|core| format!("{}:{core}", role.names()[0]));
        of_core_type
            .and_then(|name| self.series(MetricSelector::Metric(&name)))
            .or_else(|| self.series(MetricSelector::Role(role)))
            .or_else(|| self.weight())
    }

    fn series_of(&self, position: usize) -> Series<'_> {
        let column = &self.columns[position];
        Series {
            table: self,
            column: Some(position),
            name: &column.name,
            unit: column.unit,
            values: Cow::Borrowed(&column.values),
            stated_total: column.total,
        }
    }

    pub fn column_named(&self, name: &str) -> Option<usize> {
        self.columns.binary_search_by(|column| column.name.as_str().cmp(name)).ok()
    }

    /// The columns that add up to `role`: several where perf splits an event by mode or core type.
    fn columns_in_role(&self, role: Role) -> Vec<usize> {
        let mut choices = role.names().iter().map(|name| self.columns_of_event(name));
        choices.find(|columns| !columns.is_empty()).unwrap_or_default()
    }

    fn columns_of_event(&self, event: &str) -> Vec<usize> {
        let name = |column: usize| self.columns[column].name.as_str();
        let adding = || self.columns.iter().positions(|column| column.unit.adds());
        if let Some(whole) = adding().find(|&column| name(column).eq_ignore_ascii_case(event)) {
            return vec![whole];
        }
        if !self.kind.has_perf_events() {
            return Vec::new();
        }
        let mut pieces = Vec::new();
        // `cycles` is preferred to `cpu_core/cycles/` and `cpu_atom/cycles/`, whose sum it is.
        for column in adding().sorted_by_key(|&column| name(column).contains('/')) {
            let own = EventName::parse(name(column));
            let overlaps = |&piece: &usize| EventName::parse(name(piece)).overlaps(&own);
            if own.base.eq_ignore_ascii_case(event) && !pieces.iter().any(overlaps) {
                pieces.push(column);
            }
        }
        pieces
    }
}
