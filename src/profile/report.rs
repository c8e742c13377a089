//! Everything that one file says.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::event::Role;
use super::kind::ReportKind;
use super::metric::Unit;
use super::symbol::Symbols;
use super::table::{MetricSelector, Scope, Table};
use crate::input::error::{InputError, Warning};
use crate::input::limits::{CELLS, ROWS, TABLES};

pub type Tags = BTreeMap<String, String>;

/// Where a report says how its run ended, these are among its tags. The first becomes the run's status.
pub const STATUS_TAG: &str = "status";
pub const EXIT_CODE_TAG: &str = "exit_code";
pub const COMMAND_TAG: &str = "command";
/// What all commands of a recorded config have in common.
pub const COMMAND_TEMPLATE_TAG: &str = "command_template";
/// Tells two contents of one instance's input apart.
pub const INPUT_HASH_TAG: &str = "input_hash";

/// The version of each reader that read a part of a file, by the reader's name.
pub type ReaderVersions = BTreeMap<String, u32>;

#[derive(Debug, Default)]
pub struct Report {
    /// The tables refer to these by number.
    pub symbols: Symbols,
    pub tables: Vec<Table>,
    /// Facts in the content, such as the host.
    pub tags: Tags,
    pub warnings: Vec<Warning>,
    pub readers: ReaderVersions,
    /// Where a file holds several runs, or says that it is a part of one. They take the place of the rest.
    pub members: Vec<(Place, Report)>,
}

/// What a file says of one report's place within the run that its path names.
#[derive(Debug, Default, Clone)]
pub struct Place {
    pub config: Option<String>,
    pub repeat: Option<String>,
    pub part: Option<String>,
    /// What the profiler adds to the file's name for this part.
    pub name_ending: String,
    /// For a file whose name lacks that ending, and so is unlikely to have the other parts beside it.
    pub warning_if_alone: Option<Warning>,
}

impl Report {
    /// A job log may hold several reports of one execution, but not two executions.
    pub fn add(&mut self, table: Table) -> Result<(), InputError> {
        match self.tables.iter().find(|earlier| earlier.shape() == table.shape()) {
            None => {
                TABLES.check(self.tables.len() + 1)?;
                self.warnings
                    .extend(unmatched_cpi(&table).filter(|own| !self.warnings.contains(own)));
                self.tables.push(table);
                let sizes = || self.tables.iter().map(|own| (own.rows as usize, own.columns.len()));
                ROWS.check(sizes().map(|(rows, _)| rows).sum())?;
                CELLS.check(sizes().map(|(rows, columns)| rows * columns).sum())?;
            }
            Some(earlier) if *earlier == table => {}
            Some(_) => return Err(second_report(table.kind.name())),
        }
        Ok(())
    }

    /// Such as `hotspots`, `hw-events by package` or `summary, hotspots`.
    pub fn kind(&self) -> String {
        let describe = |table: &Table| match table.breakdown_kinds().last() {
            Some(keys) => format!("{} by {keys}", table.kind),
            None => table.kind.to_string(),
        };
        let own = self.tables.iter().filter(|table| table.kind != ReportKind::SOURCE_LINES);
        own.unique_by(|table| &table.kind).map(describe).join(", ")
    }

    /// The total of the first table in `scope` that has a metric in this role, a full one if there is such.
    pub fn total(&self, scope: Scope<'_>, role: Role) -> Option<f64> {
        let tables = self.tables.iter().filter(|table| table.shows(scope));
        let mut tables = tables.sorted_by_key(|table| table.truncated);
        Some(tables.find_map(|table| table.series(MetricSelector::Role(role)))?.total())
    }

    /// Whether a table of each has the same kind and columns, and they differ by more than rounding.
    pub fn contradicts(&self, other: &Self) -> bool {
        let mut pairs = self.tables.iter().cartesian_product(&other.tables);
        pairs.any(|(ours, theirs)| {
            ours.shape() == theirs.shape()
                && differ([self.compared_values(ours), other.compared_values(theirs)])
        })
    }

    /// A whole run's times and counts by metric, or a table's weights by function and item.
    fn compared_values(&self, table: &Table) -> Vec<(String, f64)> {
        if table.shows(Scope::WholeRun) {
            let columns =
                table.columns.iter().filter(|own| own.unit.adds() || own.unit == Unit::Elapsed);
            return columns.map(|own| (own.name.clone(), own.values[0].max(0.0))).collect();
        }
        let Some(weight) = table.weight() else { return Vec::new() };
        let kind = table.breakdown_kinds().pop().unwrap_or_default();
        let named = |(row, value): (usize, &f64)| {
            let function = table.symbols.as_ref().map(|own| self.symbols.parts(own[row]).function);
            (table.item(&kind, row).0 + function.unwrap_or_default(), value.max(0.0))
        };
        weight.values.iter().enumerate().map(named).collect()
    }

    /// The part of the weight of its first function table that is in unnamed addresses.
    pub fn unresolved_share(&self) -> f64 {
        let mut tables = self.tables.iter().filter(|table| table.shows(Scope::Functions));
        let Some(weight) = tables.find_map(Table::weight) else { return 0.0 };
        let unresolved = weight.symbol_values().filter(|(symbol, _)| {
            super::symbol::is_unresolved(self.symbols.parts(*symbol).function)
        });
        unresolved.map(|(_, value)| value / weight.total()).sum()
    }
}

/// Text reports round a time to the millisecond, and a count to a few digits.
fn differ(sides: [Vec<(String, f64)>; 2]) -> bool {
    let mut sums: HashMap<String, ([f64; 2], f64)> = HashMap::new();
    for (side, values) in sides.into_iter().enumerate() {
        for (name, value) in values {
            let (sums, rows) = sums.entry(name).or_default();
            sums[side] += value;
            *rows += 1.0;
        }
    }
    sums.values().any(|([a, b], rows)| (a - b).abs() > 0.0005 * rows + 0.001 * a.max(*b))
}

fn unmatched_cpi(table: &Table) -> Option<Warning> {
    let sides = [Role::Clockticks, Role::Instructions].map(MetricSelector::Role);
    if !sides.iter().all(|side| table.has(*side)) || table.matched_columns(sides).is_some() {
        return None;
    }
    let [clockticks, instructions] =
        sides.map(|side| table.series(side).map_or("", |own| own.name));
    Some(Warning::new(
        None,
        format!("CPI sets {clockticks} against {instructions}, which do not count the same code"),
        "the events have different modifiers, or are of different core types",
        "record both alike, as with `-e cycles:u,instructions:u`",
    ))
}

pub fn second_report(kind: &str) -> InputError {
    InputError::new(
        format!("a second {kind} report with other numbers is in this file"),
        "the output of several executions or MPI ranks was appended to one file",
        "write each to a file of its own, and name them with {repeat} or {part} in --pattern",
    )
}
