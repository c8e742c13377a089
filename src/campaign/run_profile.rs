//! A run's reports taken together: which table supplies each metric.
//!
//! The reports of one part describe the same work, so exactly one supplies a metric. Parts add.
//! The choice depends on content alone, never on the order of loading.

use std::collections::BTreeMap;

use foldhash::HashMap;
use indexmap::IndexSet;
use itertools::{Itertools, iproduct};

use super::parts::count_ranks;
use super::precedence;
use crate::profile::event::Role;
use crate::profile::kind::ReportKind;
use crate::profile::metric::{THREAD, WALL_METRICS};
use crate::profile::series::{Series, usual_weights};
use crate::profile::table::{Calls, MetricSelector, Scope, Table};

/// The numerator and the denominator of CPI.
pub const CPI_SIDES: [MetricSelector<'_>; 2] =
    [MetricSelector::Role(Role::Clockticks), MetricSelector::Role(Role::Instructions)];

/// What matching a frame by its function's name needs to know of a symbol.
#[derive(Debug, Clone, Copy)]
pub struct FrameName {
    /// The hash of the function's name.
    pub hash: u64,
    pub has_module: bool,
}

/// One report of a run, with symbols numbered as the database numbers them.
pub struct RunReport {
    pub part: String,
    pub hash: String,
    pub tables: Vec<Table>,
}

pub struct RunProfile {
    /// Each part's tables, best first. The part named "" is the whole run.
    parts: BTreeMap<String, Vec<Table>>,
}

impl RunProfile {
    pub fn new(mut reports: Vec<RunReport>) -> Self {
        reports.sort_by(|a, b| a.hash.cmp(&b.hash));
        // A summary lists only the hottest functions.
        let is_excerpt =
            |table: &Table| table.kind == ReportKind::SUMMARY && table.shows(Scope::Functions);
        let is_full =
            |table: &Table| table.shows(Scope::Functions) && !table.truncated && !is_excerpt(table);
        let mut parts: BTreeMap<String, Vec<Table>> = BTreeMap::new();
        for report in reports {
            let tables =
                report.tables.into_iter().filter(|table| table.kind != ReportKind::KILLED_JOB);
            parts.entry(report.part).or_default().extend(tables);
        }
        drop_only_threads(&mut parts);
        let run_has_full = parts.values().flatten().any(is_full);
        for (part, tables) in &mut parts {
            if tables.iter().any(is_full) || (part.is_empty() && run_has_full) {
                tables.retain(|table| !is_excerpt(table));
            }
            tables.sort_by(precedence::compare);
        }
        Self { parts }
    }

    /// Gives each frame without a module the run's function of that name, the hottest if there are
    /// several.
    pub fn match_frames_by_name<E>(
        &mut self,
        mut name_of: impl FnMut(u32) -> Result<FrameName, E>,
    ) -> Result<(), E> {
        let (mut any_has_module, mut all_have_module) = (false, true);
        for &symbol in self.tables().flat_map(|table| table.symbols.iter().flatten()) {
            let has_module = name_of(symbol)?.has_module;
            any_has_module |= has_module;
            all_have_module &= has_module;
        }
        if all_have_module || !any_has_module {
            return Ok(());
        }
        let mut hottest: HashMap<u64, (u32, f64)> = HashMap::default();
        for table in self.tables() {
            let weights = table.weight().map(|weight| weight.values).unwrap_or_default();
            for (row, &symbol) in table.symbols.iter().flatten().enumerate() {
                let name = name_of(symbol)?;
                let weight = weights.get(row).map_or(0.0, |weight| weight.max(0.0));
                if name.has_module && hottest.get(&name.hash).is_none_or(|(_, best)| weight > *best)
                {
                    hottest.insert(name.hash, (symbol, weight));
                }
            }
        }
        for symbol in self.tables_mut().flat_map(Table::symbols_mut) {
            let name = name_of(*symbol)?;
            if let Some((namesake, _)) = hottest.get(&name.hash).filter(|_| !name.has_module) {
                *symbol = *namesake;
            }
        }
        Ok(())
    }

    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.parts.values().flatten()
    }

    pub fn tables_mut(&mut self) -> impl Iterator<Item = &mut Table> {
        self.parts.values_mut().flatten()
    }

    /// Drops the tables that are not call trees.
    pub fn only_call_trees(mut self) -> Self {
        for tables in self.parts.values_mut() {
            tables.retain(|table| matches!(table.calls, Calls::Tree(_)));
        }
        self
    }

    fn whole_run_tables(&self) -> &[Table] {
        self.parts.get("").map_or(&[], Vec::as_slice)
    }

    /// The ranks or nodes, each with its tables.
    fn named_parts(&self) -> impl Iterator<Item = (&String, &Vec<Table>)> {
        self.parts.iter().filter(|(part, _)| !part.is_empty())
    }

    /// Whether each rank or node has a table in `scope`.
    pub fn parts_showing(&self, scope: Scope<'_>) -> BTreeMap<&str, bool> {
        self.named_parts().map(|(part, tables)| (&**part, any_shows(tables, scope))).collect()
    }

    /// Whether each rank or node has a profile. One that was sampled and never ran has an empty one.
    pub fn profiled_parts(&self) -> BTreeMap<&str, bool> {
        let has_profile = |tables: &[Table]| {
            any_shows(tables, Scope::Functions)
                || tables.iter().any(|table| table.kind == ReportKind::SAMPLES)
        };
        self.named_parts().map(|(part, tables)| (&**part, has_profile(tables))).collect()
    }

    /// The ranks that `record` knows to have left nothing.
    pub fn missing_ranks(&self) -> Vec<&str> {
        let is_missing = |table: &Table| table.kind == ReportKind::MISSING_RANK;
        let missing = self.named_parts().filter(|(_, tables)| tables.iter().any(is_missing));
        missing.map(|(part, _)| &**part).collect()
    }

    /// Whether reports of the whole run supply its totals and any profile, so that no part is needed.
    pub fn needs_no_parts(&self) -> bool {
        let whole = self.whole_run_tables();
        any_shows(whole, Scope::Functions)
            || !whole.is_empty() && !self.tables().any(|table| table.shows(Scope::Functions))
    }

    /// Whether the function reports, if there are any, cover every part.
    pub fn is_profiled_throughout(&self) -> bool {
        any_shows(self.whole_run_tables(), Scope::Functions)
            || self.profiled_parts().values().all_equal()
    }

    /// The sum over the parts, each from its functions or else from its summary. `None` if a part
    /// has neither.
    pub fn total_of_parts(&self, role: Role) -> Option<f64> {
        let of_part = |(_, tables): (_, &Vec<Table>)| {
            [Scope::Functions, Scope::WholeRun].into_iter().find_map(|scope| {
                let mut shown = tables.iter().filter(|table| table.shows(scope));
                Some(shown.find_map(|table| table.series(MetricSelector::Role(role)))?.total())
            })
        };
        self.named_parts().map(of_part).sum()
    }

    /// The best `suitable` tables in `scope`. Truncated tables are used only if no others suit.
    pub fn choose(
        &self,
        scope: Scope<'_>,
        suitable: impl Fn(&Table) -> bool,
    ) -> Option<Vec<&Table>> {
        let full = self.choose_among(scope, |table| !table.truncated && suitable(table));
        full.or_else(|| self.choose_among(scope, suitable))
    }

    /// The best `suitable` table of the whole run, else one from each part that shows `scope`.
    fn choose_among(
        &self,
        scope: Scope<'_>,
        suitable: impl Fn(&Table) -> bool,
    ) -> Option<Vec<&Table>> {
        let is_usable = |table: &&Table| table.shows(scope) && suitable(table);
        if let Some(table) = self.whole_run_tables().iter().find(is_usable) {
            return Some(vec![table]);
        }
        let parts = self.named_parts().filter(|(_, tables)| any_shows(tables, scope));
        let chosen: Option<Vec<_>> =
            parts.map(|(_, tables)| tables.iter().find(is_usable)).collect();
        chosen.filter(|tables| !tables.is_empty())
    }

    /// Each set of tables in `scope`, with the metrics that it supplies.
    pub fn suppliers(&self, scope: Scope<'_>) -> Vec<(Vec<&Table>, Vec<&str>)> {
        if let Ok(only) = self.tables().filter(|table| table.shows(scope)).exactly_one() {
            let names = only.columns.iter().map(|column| column.name.as_str()).collect_vec();
            return if names.is_empty() { Vec::new() } else { vec![(vec![only], names)] };
        }
        let mut groups: Vec<(Vec<&Table>, Vec<&str>)> = Vec::new();
        for name in self.metric_names(scope) {
            let supplies = |table: &Table| table.has(MetricSelector::Metric(name));
            let Some(tables) = self.choose(scope, supplies) else { continue };
            let is_same = |known: &[&Table]| {
                known.iter().map(|table| table.id).eq(tables.iter().map(|table| table.id))
            };
            match groups.iter_mut().find(|(known, _)| is_same(known)) {
                Some((_, names)) => names.push(name),
                None => groups.push((tables, vec![name])),
            }
        }
        groups
    }

    /// One series per part.
    pub fn series(
        &self,
        scope: Scope<'_>,
        selector: MetricSelector<'_>,
    ) -> Option<Vec<Series<'_>>> {
        read(&self.choose(scope, |table| table.has(selector))?, selector)
    }

    /// The numerator and denominator of a ratio, from the same report if any report has both.
    pub fn ratio(
        &self,
        scope: Scope<'_>,
        sides: [MetricSelector<'_>; 2],
    ) -> [Option<Vec<Series<'_>>>; 2] {
        match self.choose(scope, |table| sides.iter().all(|&side| table.has(side))) {
            Some(tables) => {
                let (first, second): (Vec<_>, Vec<_>) =
                    tables.iter().map(|table| table.ratio(sides).into()).unzip();
                [first, second].map(|parts| parts.into_iter().collect())
            }
            None => sides.map(|side| self.series(scope, side)),
        }
    }

    /// The metric that gives shares among the `suitable` tables: CPU time, else wall time, else
    /// clockticks, else the sampled event. Any of these in a full table is preferred to all in
    /// truncated tables.
    fn weight_among(
        &self,
        scope: Scope<'_>,
        suitable: impl Fn(&Table) -> bool,
    ) -> Option<Weight<'_>> {
        let sampled = self.tables().filter_map(|table| table.sampled.as_deref()).unique();
        let events = sampled.map(|name| (MetricSelector::Metric(name), name));
        let selectors = usual_weights().chain(events).collect_vec();
        iproduct!([false, true], selectors).find_map(|(allow_truncated, (selector, metric))| {
            let fits = |table: &Table| {
                (allow_truncated || !table.truncated)
                    && suitable(table)
                    && table.may_weigh_by(selector)
            };
            Some(Weight { metric, parts: read(&self.choose_among(scope, fits)?, selector)? })
        })
    }

    pub fn weight(&self, scope: Scope<'_>) -> Option<Weight<'_>> {
        self.weight_among(scope, |_| true)
    }

    /// The weights of the tables that have callers. Call trees are preferred to sums per call edge.
    /// Stacks of wall time never stand for those of another weight, nor the other way round.
    pub fn stacks(&self) -> Option<Weight<'_>> {
        self.tables().find(|table| table.calls != Calls::Unknown)?;
        let has_wall_time =
            |table: &Table| WALL_METRICS.iter().any(|name| table.column_named(name).is_some());
        let is_of_wall_time = self.tables().any(has_wall_time)
            && WALL_METRICS.contains(&self.weight(Scope::Functions)?.metric);
        let among = |has_calls: fn(&Calls) -> bool| {
            self.weight_among(Scope::Functions, |table| {
                has_calls(&table.calls) && has_wall_time(table) == is_of_wall_time
            })
        };
        among(|calls| matches!(calls, Calls::Tree(_)))
            .or_else(|| among(|calls| *calls != Calls::Unknown))
    }

    pub fn metric_names(&self, scope: Scope<'_>) -> IndexSet<&str, foldhash::fast::RandomState> {
        let tables = self.tables().filter(|table| table.shows(scope));
        tables.flat_map(|table| &table.columns).map(|column| column.name.as_str()).collect()
    }

    pub fn breakdown_kinds(&self) -> IndexSet<String> {
        self.tables().flat_map(Table::breakdown_kinds).collect()
    }
}

/// A file of one thread cannot tell whether its rank has others. If no rank has, the breakdown by
/// thread would only repeat the ranks.
fn drop_only_threads(parts: &mut BTreeMap<String, Vec<Table>>) {
    let is_of_threads =
        |table: &Table| table.kind == ReportKind::WORKERS && table.shows(Scope::Breakdown(THREAD));
    let threads_of = |tables: &Vec<Table>| {
        tables.iter().filter(|table| is_of_threads(table)).map(|table| table.rows).max()
    };
    let threads: u32 = parts.values().filter_map(threads_of).sum();
    if threads > 0 && threads as usize <= count_ranks(parts.keys().map(String::as_str)) {
        parts.values_mut().for_each(|tables| tables.retain(|table| !is_of_threads(table)));
    }
}

fn any_shows(tables: &[Table], scope: Scope<'_>) -> bool {
    tables.iter().any(|table| table.shows(scope))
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
