//! A run's reports taken together: which table supplies each metric.
//!
//! The reports of one part describe the same work, so exactly one supplies a metric. Parts add.
//! The choice depends on content alone, never on the order of loading.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::IndexSet;
use itertools::Itertools;

use crate::profile::metric::Role;
use crate::profile::table::{Calls, MetricSelector, ReportKind, Scope, Series, Table};

/// The numerator and the denominator of CPI.
pub const CPI_SIDES: [MetricSelector<'_>; 2] =
    [MetricSelector::Role(Role::Clockticks), MetricSelector::Role(Role::Instructions)];

/// One report of a run, with symbols numbered as the database numbers them.
pub struct Source {
    pub part: String,
    pub hash: String,
    pub tables: Vec<Table>,
}

pub struct RunProfile {
    /// Each part's tables, best first. The part named "" is the whole run.
    parts: BTreeMap<String, Vec<Table>>,
}

impl RunProfile {
    pub fn new(mut sources: Vec<Source>) -> Self {
        sources.sort_by(|a, b| a.hash.cmp(&b.hash));
        let is_excerpt =
            |table: &Table| table.kind == ReportKind::Summary && table.shows(Scope::Functions);
        let is_full =
            |table: &Table| table.shows(Scope::Functions) && !table.truncated && !is_excerpt(table);
        let mut parts: BTreeMap<String, Vec<Table>> = BTreeMap::new();
        for source in sources {
            parts.entry(source.part).or_default().extend(source.tables);
        }
        let run_has_full = parts.values().flatten().any(is_full);
        for (part, tables) in &mut parts {
            if tables.iter().any(is_full) || (part.is_empty() && run_has_full) {
                tables.retain(|table| !is_excerpt(table));
            }
            // `-limit` leaves no marker, so of two like tables the longer is the safer.
            tables.sort_by_key(|table| {
                (table.truncated, table.kind, Reverse(table.rows), Reverse(table.columns.len()))
            });
        }
        Self { parts }
    }

    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.parts.values().flatten()
    }

    pub fn tables_mut(&mut self) -> impl Iterator<Item = &mut Table> {
        self.parts.values_mut().flatten()
    }

    /// Drops the tables that are not call trees.
    pub fn only_call_trees(mut self) -> Self {
        self.parts
            .values_mut()
            .for_each(|tables| tables.retain(|table| matches!(table.calls, Calls::Tree(_))));
        self
    }

    /// The best `suitable` table of the whole run, else one of every part. A sum over only some
    /// of the parts would pass for the run's, so then there is none.
    pub fn choose(
        &self,
        scope: Scope<'_>,
        suitable: impl Fn(&Table) -> bool,
    ) -> Option<Vec<&Table>> {
        let best = |part: &str| {
            self.parts.get(part)?.iter().find(|table| table.shows(scope) && suitable(table))
        };
        if let Some(whole) = best("") {
            return Some(vec![whole]);
        }
        let parts = self.parts.iter().filter(|(part, tables)| {
            !part.is_empty() && tables.iter().any(|table| table.shows(scope))
        });
        parts
            .map(|(part, _)| best(part))
            .collect::<Option<Vec<_>>>()
            .filter(|tables| !tables.is_empty())
    }

    /// One series per part.
    pub fn series(
        &self,
        scope: Scope<'_>,
        selector: MetricSelector<'_>,
    ) -> Option<Vec<Series<'_>>> {
        read(&self.choose(scope, |table| table.has(selector))?, selector)
    }

    /// Both sides of a ratio, from one report where one has both.
    pub fn ratio(
        &self,
        scope: Scope<'_>,
        sides: [MetricSelector<'_>; 2],
    ) -> [Option<Vec<Series<'_>>>; 2] {
        match self.choose(scope, |table| sides.iter().all(|&side| table.has(side))) {
            Some(tables) => sides.map(|side| read(&tables, side)),
            None => sides.map(|side| self.series(scope, side)),
        }
    }

    pub fn clockticks_and_instructions(&self, scope: Scope<'_>) -> [Option<Vec<Series<'_>>>; 2] {
        self.ratio(scope, CPI_SIDES)
    }

    /// What gives shares among the `suitable` tables: CPU time, else clockticks, else the sampled
    /// event, and any of them from a full table before one from a truncated table.
    fn weight_among(
        &self,
        scope: Scope<'_>,
        suitable: impl Fn(&Table) -> bool,
    ) -> Option<Weight<'_>> {
        let sampled = self.tables().filter_map(|table| table.sampled.as_deref()).unique();
        let roles = [Role::CpuTime, Role::Clockticks]
            .map(|role| (MetricSelector::Role(role), role.names()[0]));
        let selectors: Vec<_> = roles
            .into_iter()
            .chain(sampled.map(|name| (MetricSelector::Metric(name), name)))
            .collect();
        [false, true].into_iter().cartesian_product(selectors).find_map(
            |(truncated, (selector, metric))| {
                let fits = |table: &Table| {
                    (truncated || !table.truncated) && suitable(table) && table.has(selector)
                };
                Some(Weight { metric, parts: read(&self.choose(scope, fits)?, selector)? })
            },
        )
    }

    pub fn weight(&self, scope: Scope<'_>) -> Option<Weight<'_>> {
        self.weight_among(scope, |_| true)
    }

    /// The weights of the tables that know who called whom, whole stacks before mere sums.
    pub fn stacks(&self) -> Option<Weight<'_>> {
        self.weight_among(Scope::Functions, |table| matches!(table.calls, Calls::Tree(_)))
            .or_else(|| self.weight_among(Scope::Functions, |table| table.calls != Calls::Unknown))
    }

    pub fn metric_names(&self, scope: Scope<'_>) -> IndexSet<&str> {
        let tables = self.tables().filter(|table| table.shows(scope));
        tables.flat_map(|table| &table.columns).map(|column| column.name.as_str()).collect()
    }

    pub fn breakdown_kinds(&self) -> IndexSet<String> {
        self.tables().flat_map(Table::breakdown_kinds).collect()
    }
}

fn read<'t>(tables: &[&'t Table], selector: MetricSelector<'_>) -> Option<Vec<Series<'t>>> {
    tables.iter().map(|table| table.series(selector)).collect()
}

/// The series that give a run's shares.
pub struct Weight<'t> {
    pub metric: &'t str,
    pub parts: Vec<Series<'t>>,
}

pub fn total(parts: &[Series<'_>]) -> f64 {
    parts.iter().map(Series::total).sum()
}

/// Each function row that has weight, as its symbol and value.
pub fn symbol_values<'s>(parts: &'s [Series<'_>]) -> impl Iterator<Item = (u32, f64)> + 's {
    let rows = |series: &'s Series<'_>| {
        series.table.symbols.iter().flatten().copied().zip(series.values.iter().copied())
    };
    parts.iter().flat_map(rows).filter(|(_, value)| *value > 0.0)
}
