//! One table of a report: rows keyed by function, by other keys, or by nothing.

use std::borrow::Cow;

use itertools::Itertools;

use super::event::{EventName, RankedRole, Role};
use super::kind::ReportKind;
use super::metric::Unit;
use super::values::Values;

#[derive(Debug, PartialEq)]
pub struct Table {
    /// Its id in the store; 0 until it is stored.
    pub id: i64,
    pub kind: ReportKind,
    pub rows: u32,
    /// Each row's symbol, where the rows are functions. A symbol may have several rows.
    pub symbols: Option<Vec<u32>>,
    /// Sorted by kind.
    pub keys: Vec<Key>,
    /// Sorted by name.
    pub columns: Vec<Column>,
    /// The column that gives shares where there is neither time nor clockticks.
    pub sampled: Option<String>,
    /// Rows were cut from the end, so a function that is absent may still have run.
    pub truncated: bool,
    pub samples: Option<f64>,
    pub calls: Calls,
}

/// What rows are grouped by, other than their function: thread, core, package and so on.
#[derive(Debug, PartialEq)]
pub struct Key {
    pub kind: String,
    pub items: Vec<String>,
    pub item_of_row: Vec<u32>,
}

#[derive(Debug, PartialEq)]
pub struct Column {
    pub name: String,
    pub unit: Unit,
    pub values: Values,
    /// The true total, where the report states one.
    pub total: Option<f64>,
    pub role: Option<RankedRole>,
}

impl Column {
    pub fn new(name: String, unit: Unit, values: Values, total: Option<f64>) -> Self {
        let role = unit.adds().then(|| EventName::parse(&name).role()).flatten();
        Self { name, unit, values, total, role }
    }
}

#[derive(Debug, Default, PartialEq)]
pub enum Calls {
    #[default]
    Unknown,
    /// The rows are a call tree: each row's parent, which comes before it, or `ROOT`.
    Tree(Vec<u32>),
    /// Only sums are known, as fractions of the total: per symbol, and per caller and callee.
    Sums { inclusive: Vec<(u32, f64)>, edges: Vec<(u32, u32, f64)> },
}

pub const ROOT: u32 = u32::MAX;

/// What the rows of a table are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope<'a> {
    Functions,
    WholeRun,
    /// One key, or all of a table's keys joined by `+`.
    Breakdown(&'a str),
}

/// Names a metric to read from a table.
#[derive(Debug, Clone, Copy)]
pub enum MetricSelector<'a> {
    Role(Role),
    Metric(&'a str),
}

/// What a table measures, without its numbers. A run cannot have two different tables of one shape.
#[derive(PartialEq)]
pub struct Shape<'t> {
    pub kind: &'t str,
    pub by_function: bool,
    pub truncated: bool,
    pub keys: Vec<&'t str>,
    pub metrics: Vec<&'t str>,
}

impl Table {
    pub fn column_named(&self, name: &str) -> Option<usize> {
        self.columns.binary_search_by(|column| column.name.as_str().cmp(name)).ok()
    }

    pub(super) fn columns_with_role(&self, role: Role) -> impl Iterator<Item = usize> {
        self.columns
            .iter()
            .positions(move |column| column.role.is_some_and(|ranked| ranked.role == role))
    }

    pub fn has(&self, selector: MetricSelector<'_>) -> bool {
        match selector {
            MetricSelector::Metric(name) => self.column_named(name).is_some(),
            MetricSelector::Role(role) => self.columns_with_role(role).next().is_some(),
        }
    }

    pub fn shows(&self, scope: Scope<'_>) -> bool {
        match scope {
            _ if self.kind.is_of_inlined_code() => false,
            Scope::Functions => self.symbols.is_some(),
            Scope::WholeRun => self.symbols.is_none() && self.keys.is_empty(),
            Scope::Breakdown(kind) => self.breakdown_kinds().iter().any(|known| known == kind),
        }
    }

    pub fn breakdown_kinds(&self) -> Vec<String> {
        let keys = self.keys.iter().filter(|_| !self.kind.is_of_inlined_code());
        let mut kinds: Vec<String> = keys.map(|key| key.kind.clone()).collect();
        if kinds.len() + usize::from(self.symbols.is_some()) > 1 {
            let function = if self.symbols.is_some() { "+function" } else { "" };
            kinds.push(kinds.join("+") + function);
        }
        kinds
    }

    /// The item that `row` belongs to in one of [`Self::breakdown_kinds`], and its symbol if
    /// functions are a key of that breakdown.
    pub fn item<'t>(&'t self, kind: &str, row: usize) -> (Cow<'t, str>, Option<u32>) {
        let item = |key: &'t Key| key.items[key.item_of_row[row] as usize].as_str();
        let symbol = self.symbols.as_ref().map(|symbols| symbols[row]);
        match (self.keys.iter().find(|key| key.kind == kind), &self.keys[..]) {
            (Some(key), _) => (item(key).into(), None),
            (None, [only]) => (item(only).into(), symbol),
            (None, keys) => (keys.iter().map(item).join(" / ").into(), symbol),
        }
    }

    pub fn shape(&self) -> Shape<'_> {
        Shape {
            kind: self.kind.name(),
            by_function: self.symbols.is_some(),
            truncated: self.truncated,
            keys: self.keys.iter().map(|key| key.kind.as_str()).collect(),
            metrics: self.columns.iter().map(|column| column.name.as_str()).collect(),
        }
    }

    /// Every place where the table refers to a symbol, so that the symbols can be renumbered.
    pub fn symbols_mut(&mut self) -> impl Iterator<Item = &mut u32> {
        let (inclusive, edges): (&mut [_], &mut [_]) = match &mut self.calls {
            Calls::Sums { inclusive, edges } => (inclusive, edges),
            _ => (&mut [], &mut []),
        };
        let in_edges = edges.iter_mut().flat_map(|(caller, callee, _)| [caller, callee]);
        let in_sums = inclusive.iter_mut().map(|(symbol, _)| symbol).chain(in_edges);
        self.symbols.as_deref_mut().unwrap_or_default().iter_mut().chain(in_sums)
    }

    pub fn renumber(&mut self, new: impl Fn(u32) -> u32) {
        self.symbols_mut().for_each(|symbol| *symbol = new(*symbol));
    }

    /// Whether every list has one entry per row, and every index is in range.
    pub fn is_consistent(&self) -> bool {
        let fits = |list: &[u32]| list.len() == self.rows as usize;
        let key_fits = |key: &Key| {
            fits(&key.item_of_row)
                && key.item_of_row.iter().all(|&item| (item as usize) < key.items.len())
        };
        let tree_fits = match &self.calls {
            Calls::Tree(parents) => {
                let follows = |(row, &parent): (u32, &u32)| parent < row || parent == ROOT;
                self.symbols.is_some() && fits(parents) && (0..).zip(parents).all(follows)
            }
            _ => true,
        };
        tree_fits && self.symbols.as_deref().is_none_or(fits) && self.keys.iter().all(key_fits)
    }
}
