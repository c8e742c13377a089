//! Everything that one file says.

use std::collections::BTreeMap;
use std::fmt::Display;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::event::Role;
use super::metric::WALL_TIME;
use super::symbol::{Symbols, is_unresolved};
use super::table::{MetricSelector, Scope, Table};
use crate::input::error::{InputError, Result, Warning};
use crate::input::limits::{CELLS, ROWS, TABLES};

pub type Tags = BTreeMap<String, String>;

/// The tag in which a report says how its run ended. It becomes the run's status.
pub const STATUS_TAG: &str = "status";
pub const EXIT_CODE_TAG: &str = "exit_code";
/// What the program found, such as `SAT` or the value of an objective.
pub const ANSWER_TAG: &str = "answer";
pub const COMMAND_TAG: &str = "command";
/// What all commands of a recorded config have in common.
pub const COMMAND_TEMPLATE_TAG: &str = "command_template";
/// The hash of the input's content, which shows whether an instance changed between runs.
pub const INPUT_HASH_TAG: &str = "input_hash";
/// The model of the processor.
pub const CPU_TAG: &str = "cpu";
/// The profiler that `record` used, with its flags.
pub const PROFILER_TAG: &str = "profiler";
/// The number of logical CPUs that a run could use.
pub const ALLOWED_CPUS_TAG: &str = "allowed_cpus";
pub const STARTED_TAG: &str = "started";
/// The part of a run's cores, from 0 to 1, that other processes used meanwhile.
pub const OTHER_LOAD_TAG: &str = "other_load";

pub fn tags_with_values<const N: usize>(tags: [(&str, Option<String>); N]) -> Tags {
    tags.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}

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
    /// Of a recorded run. It is no part of the content, so a run is the same with and without it.
    pub input: Option<RunInput>,
    /// The reports of a file that holds several runs, or one part of a run. If there are any, they
    /// are loaded instead of the other fields.
    pub members: Vec<(Place, Report)>,
}

/// The file or folder that a run read. The paths are empty if it has none. The names here are stored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunInput {
    /// As the user typed it.
    pub path: String,
    pub absolute_path: String,
    pub bytes: Option<u64>,
}

/// What a file says of one report's place within the run that its path names.
#[derive(Debug, Default, Clone)]
pub struct Place {
    pub config: Option<String>,
    pub repeat: Option<String>,
    pub part: Option<String>,
    /// What the profiler adds to the file's name for this part.
    pub name_ending: String,
    /// The part's numbers, each with the words that may label it in the name of a renamed file.
    pub numbers: Vec<(&'static [&'static str], u64)>,
    /// Given if the file's name lacks `name_ending`, since the other parts are then probably missing.
    pub warning_if_alone: Option<Warning>,
}

impl Place {
    /// `name` without the words that give this part's numbers: `a.t2.p1` is `a` for thread 2 of
    /// dump 1. The parts of one run then have one name.
    pub fn without_numbers(&self, name: &str) -> String {
        const SEPARATORS: [char; 3] = ['.', '-', '_'];
        let mut words = name.split_inclusive(SEPARATORS).collect_vec();
        for (labels, number) in &self.numbers {
            let position = labels.iter().find_map(|label| {
                words.iter().rposition(|word| {
                    let word = word.trim_end_matches(SEPARATORS).to_lowercase();
                    word.strip_prefix(label).is_some_and(|digits| digits.parse() == Ok(*number))
                })
            });
            if let Some(position) = position {
                words.remove(position);
            }
        }
        words.concat().trim_end_matches(SEPARATORS).to_owned()
    }
}

impl Report {
    /// A job log may hold several reports of one execution, but not two executions.
    pub fn add(&mut self, table: Table) -> Result<()> {
        if let Some(earlier) = self.tables.iter().find(|earlier| earlier.shape() == table.shape()) {
            return if *earlier == table { Ok(()) } else { Err(second_report(table.kind.name())) };
        }
        TABLES.check(self.tables.len() + 1)?;
        self.warnings.extend(unmatched_cpi(&table).filter(|new| !self.warnings.contains(new)));
        self.tables.push(table);
        ROWS.check(self.tables.iter().map(|table| table.rows as usize).sum())?;
        CELLS.check(self.tables.iter().map(|table| table.rows as usize * table.columns.len()).sum())
    }

    /// Adds a warning that is about no particular line.
    #[track_caller]
    pub fn warn(&mut self, what: impl Display, cause: impl Display, fix: impl Display) {
        self.warnings.push(Warning::new(None, what, cause, fix));
    }

    /// Such as `hotspots`, `hw-events by package` or `summary, hotspots`.
    pub fn kind(&self) -> String {
        let describe = |table: &Table| match table.breakdown_kinds().last() {
            Some(keys) => format!("{} by {keys}", table.kind),
            None => table.kind.to_string(),
        };
        let tables = self
            .tables
            .iter()
            .filter(|table| !table.kind.is_extra() && !table.kind.is_of_inlined_code());
        tables.unique_by(|table| &table.kind).map(describe).join(", ")
    }

    /// The total of `role` in the first table in `scope` that has it. Truncated tables come last.
    pub fn total(&self, scope: Scope<'_>, role: Role) -> Option<f64> {
        let tables = self.tables.iter().filter(|table| table.shows(scope));
        let mut tables = tables.sorted_by_key(|table| table.truncated);
        Some(tables.find_map(|table| table.series(MetricSelector::Role(role)))?.total())
    }

    pub fn wall_time(&self) -> Option<f64> {
        let mut tables = self.tables.iter().filter(|table| table.shows(Scope::Functions));
        Some(tables.find_map(|table| table.series(MetricSelector::Metric(WALL_TIME)))?.total())
    }

    /// The share of addresses without a name in the weight of its first function table.
    pub fn unresolved_share(&self) -> f64 {
        let mut tables = self.tables.iter().filter(|table| table.shows(Scope::Functions));
        let Some(weight) = tables.find_map(Table::weight) else { return 0.0 };
        let unresolved = weight
            .symbol_values()
            .filter(|(symbol, _)| is_unresolved(self.symbols.parts(*symbol).function));
        unresolved.map(|(_, value)| value / weight.total()).sum()
    }
}

fn unmatched_cpi(table: &Table) -> Option<Warning> {
    let sides = [Role::Clockticks, Role::Instructions].map(MetricSelector::Role);
    if !sides.iter().all(|side| table.has(*side)) || table.matched_columns(sides).is_some() {
        return None;
    }
    let [clockticks, instructions] =
        sides.map(|side| table.series(side).map_or("", |series| series.name));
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
