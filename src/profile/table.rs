//! One table of a report: rows keyed by function, by other keys, or by nothing.
//!
//! These types are stored with postcard, which encodes fields and variants by position. They are
//! therefore part of the file format: add variants only at the end, and change no field.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::metric::{self, EventName, Role, Unit};
use super::packed::Packed;

/// The report that a table came from. Where two have a metric, the earlier form supplies it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ReportKind {
    Hotspots,
    HwEvents,
    TopDown,
    Callstacks,
    GprofCc,
    PerfScript,
    PerfReport,
    Folded,
    Summary,
    PerfStat,
}

impl ReportKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Hotspots => "hotspots",
            Self::HwEvents => "hw-events",
            Self::TopDown => "top-down",
            Self::Callstacks => "callstacks",
            Self::GprofCc => "gprof-cc",
            Self::PerfScript => "perf-script",
            Self::PerfReport => "perf-report",
            Self::Folded => "folded",
            Self::Summary => "summary",
            Self::PerfStat => "perf-stat",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub kind: ReportKind,
    pub rows: u32,
    /// Each row's symbol, where the rows are functions. A symbol may have several rows.
    pub symbols: Option<Vec<u32>>,
    pub keys: Vec<Key>,
    pub columns: Vec<Column>,
    /// The column that gives shares where there is neither time nor clockticks.
    pub sampled: Option<String>,
    /// Rows were cut from the end, so a function that is absent may still have run.
    pub truncated: bool,
    pub samples: Option<f64>,
    pub calls: Calls,
}

/// What rows are grouped by, other than their function: thread, core, package and so on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Key {
    pub kind: String,
    pub items: Vec<String>,
    pub item_of_row: Vec<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub unit: Unit,
    pub values: Packed,
    /// The true total, where the report states one.
    pub total: Option<f64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum Calls {
    #[default]
    Unknown,
    /// The rows are a call tree: each row's parent, which comes before it, or `ROOT`.
    Tree(Vec<u32>),
    /// Only sums are known, as fractions of the total: per symbol, and per caller and callee.
    Sums { inclusive: Vec<(u32, f64)>, edges: Vec<(u32, u32, f64)> },
}

pub const ROOT: u32 = u32::MAX;

/// A way to group a table's rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope<'a> {
    Functions,
    WholeRun,
    /// One key, or all of a table's keys joined by `+`.
    Breakdown(&'a str),
}

/// What to read from a table.
#[derive(Debug, Clone, Copy)]
pub enum MetricSelector<'a> {
    Role(Role),
    Metric(&'a str),
}

/// One metric of one table, a value per row. NaN is an empty cell.
pub struct Series<'t> {
    pub table: &'t Table,
    pub name: &'t str,
    pub unit: Unit,
    pub values: Vec<f64>,
    stated_total: Option<f64>,
}

impl Series<'_> {
    /// Each row's item in a breakdown of this `kind`, and its value. An empty cell is 0.
    pub fn items(&self, kind: &str) -> impl Iterator<Item = (String, f64)> {
        let rows = self.values.iter().enumerate();
        rows.map(move |(row, value)| (self.table.item(kind, row).0, value.max(0.0)))
    }

    pub fn total(&self) -> f64 {
        self.stated_total.unwrap_or_else(|| sum(&self.values))
    }
}

/// The sum of the cells that are not empty.
pub fn sum(values: &[f64]) -> f64 {
    values.iter().filter(|value| !value.is_nan()).fold(0.0, |sum, value| sum + value)
}

impl Table {
    pub fn shows(&self, scope: Scope<'_>) -> bool {
        match scope {
            Scope::Functions => self.symbols.is_some(),
            Scope::WholeRun => self.symbols.is_none() && self.keys.is_empty(),
            Scope::Breakdown(kind) => self.breakdown_kinds().iter().any(|known| known == kind),
        }
    }

    pub fn breakdown_kinds(&self) -> Vec<String> {
        let mut kinds: Vec<String> = self.keys.iter().map(|key| key.kind.clone()).collect();
        if kinds.len() + usize::from(self.symbols.is_some()) > 1 {
            let function = if self.symbols.is_some() { "+function" } else { "" };
            kinds.push(kinds.join("+") + function);
        }
        kinds
    }

    /// The item that `row` belongs to in a breakdown, and its symbol if functions are a key of it.
    pub fn item(&self, kind: &str, row: usize) -> (String, Option<u32>) {
        let is_key = |name: &str| kind.split('+').any(|key| key == name);
        let keys = self.keys.iter().filter(|key| is_key(&key.kind));
        let items: Vec<&str> = keys.map(|key| &*key.items[key.item_of_row[row] as usize]).collect();
        let symbol = self.symbols.as_ref().filter(|_| is_key("function"));
        (items.join(" / "), symbol.map(|symbols| symbols[row]))
    }

    pub fn has(&self, selector: MetricSelector<'_>) -> bool {
        !self.columns_for(selector).is_empty()
    }

    /// The columns that add up to `want`: several where perf splits an event by mode or core type.
    fn columns_for(&self, selector: MetricSelector<'_>) -> Vec<&Column> {
        match selector {
            MetricSelector::Metric(name) => {
                self.columns.iter().find(|column| column.name == name).into_iter().collect()
            }
            MetricSelector::Role(role) => {
                let mut choices = role.names().iter().map(|name| self.columns_of_event(name));
                choices.find(|columns| !columns.is_empty()).unwrap_or_default()
            }
        }
    }

    fn columns_of_event(&self, event: &str) -> Vec<&Column> {
        let adding = || self.columns.iter().filter(|column| column.unit.adds());
        if let Some(whole) = adding().find(|column| column.name.eq_ignore_ascii_case(event)) {
            return vec![whole];
        }
        if !matches!(
            self.kind,
            ReportKind::PerfScript | ReportKind::PerfReport | ReportKind::PerfStat
        ) {
            return Vec::new();
        }
        let mut pieces: Vec<&Column> = Vec::new();
        // A sum over the core types comes before the counts that it was made of.
        for column in adding().sorted_by_key(|column| column.name.contains('/')) {
            let name = EventName::parse(&column.name);
            let overlaps = |piece: &&Column| EventName::parse(&piece.name).overlaps(&name);
            if name.base.eq_ignore_ascii_case(event) && !pieces.iter().any(overlaps) {
                pieces.push(column);
            }
        }
        pieces
    }

    pub fn series(&self, selector: MetricSelector<'_>) -> Option<Series<'_>> {
        let mut pieces = self.columns_for(selector).into_iter().map(|column| {
            let mut values = column.values.unpack();
            values.resize(self.rows as usize, f64::NAN);
            let (name, unit) = (column.name.as_str(), column.unit);
            Series { table: self, name, unit, values, stated_total: column.total }
        });
        let first = pieces.next()?;
        Some(pieces.fold(first, |mut all, piece| {
            all.stated_total = Some(all.total() + piece.total());
            for (value, more) in all.values.iter_mut().zip(piece.values) {
                *value = sum(&[*value, more]);
            }
            all
        }))
    }

    /// The column that gives this table's shares.
    pub fn weight(&self) -> Option<Series<'_>> {
        self.series(MetricSelector::Role(Role::CpuTime))
            .or_else(|| self.series(MetricSelector::Role(Role::Clockticks)))
            .or_else(|| self.series(MetricSelector::Metric(self.sampled.as_deref()?)))
    }

    /// What each row counts for in a mean of `name`: clockticks, else time. CPI is weighted by
    /// instructions, which makes its mean the ratio of the sums.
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

    /// Two tables of the same shape in one part of a run are rivals.
    pub fn shape(&self) -> String {
        let mut names: Vec<&str> = self.columns.iter().map(|column| &*column.name).collect();
        names.sort_unstable();
        let grouping = (self.symbols.is_some(), self.breakdown_kinds());
        format!("{} {grouping:?} {} {names:?}", self.kind.name(), self.truncated)
    }

    /// Gives every symbol a new number.
    pub fn renumber(&mut self, new: impl Fn(u32) -> u32) {
        self.symbols.iter_mut().flatten().for_each(|symbol| *symbol = new(*symbol));
        if let Calls::Sums { inclusive, edges } = &mut self.calls {
            inclusive.iter_mut().for_each(|(symbol, _)| *symbol = new(*symbol));
            for (caller, callee, _) in edges {
                (*caller, *callee) = (new(*caller), new(*callee));
            }
        }
    }
}
