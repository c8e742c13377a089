//! A run's names, tags, features and metrics as typed columns. `--where`, `campaign`, `instances` and
//! the page all read them here, from the whole database, so that no selection changes a type.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use anyhow::Result;
use itertools::Itertools;
use rusqlite::{Connection, Row};
use serde::Serialize;

use crate::analysis::notes::Note;
use crate::answer::Cell;
use crate::campaign::column_type::{ColumnType, Written, is_mostly_numbers};
use crate::campaign::order::are_labels;
use crate::campaign::run::NAMES_OF_RUN;
use crate::store::select;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Run,
    /// A part of the configs' names that no tag holds.
    Factor,
    Tag,
    Feature,
    /// Measured, and so always a number.
    Metric,
}

pub struct Column<Key = i64> {
    pub name: String,
    pub kind: Kind,
    pub column_type: ColumnType,
    /// By run id, or by instance.
    pub values: HashMap<Key, Written>,
}

/// The run's names, then the tags, then the features.
pub fn names(connection: &Connection) -> Result<Vec<(String, Kind)>> {
    let mut names = Vec::from(NAMES_OF_RUN.map(|name| (name.to_owned(), Kind::Run)));
    for (kind, view) in [(Kind::Tag, "tags"), (Kind::Feature, "features")] {
        let sql = format!("SELECT DISTINCT name FROM main.{view}");
        names.extend(select(connection, &sql, [], |row| Ok((row.get(0)?, kind)))?);
    }
    Ok(names)
}

impl Column {
    /// For one of [`names`].
    pub fn read(connection: &Connection, name: &str, kind: Kind) -> Result<Self> {
        let written = |row: &Row<'_>| Ok((row.get(0)?, Written::new(row.get(1)?)));
        let values = match kind {
            Kind::Feature => {
                let sql = format!("{FEATURE_CELLS} AND name = ?");
                let cells = select(connection, &sql, [name], |row| Ok(feature_cell(row)?.1))?;
                return Ok(Column::of_feature(name, cells).by_run(&instances_of_runs(connection)?));
            }
            Kind::Run => {
                select(connection, &format!("SELECT run_id, {name} FROM main.runs"), [], written)?
            }
            _ => select(connection, TAG_TEXTS, [name], written)?,
        };
        Ok(Self::of_texts(name, kind, values.into_iter().collect()))
    }

    pub fn of_texts(name: &str, kind: Kind, values: HashMap<i64, Written>) -> Self {
        Self { name: name.to_owned(), kind, column_type: ColumnType::of(values.values()), values }
    }

    pub fn of_metric(name: &str, values: impl IntoIterator<Item = (i64, Cell)>) -> Self {
        let known = values.into_iter().filter(|(_, number)| *number != Cell::Null);
        let values = known
            .map(|(run, number)| (run, Written { text: number.to_string(), number }))
            .collect();
        Self { name: name.to_owned(), kind: Kind::Metric, column_type: ColumnType::Numbers, values }
    }
}

const TAG_TEXTS: &str = "SELECT run_id, text FROM main.tags WHERE name = ?";
const FEATURE_CELLS: &str =
    "SELECT name, instance, value, text FROM _feature WHERE value IS NOT NULL";

/// The instance, the value as its table was read, and its spelling if that is not the shortest.
type FeatureCell = (String, Cell, Option<String>);

fn feature_cell(row: &Row<'_>) -> rusqlite::Result<(String, FeatureCell)> {
    Ok((row.get(0)?, (row.get(1)?, row.get(2)?, row.get(3)?)))
}

pub fn instances_of_runs(connection: &Connection) -> Result<Vec<(i64, String)>> {
    select(connection, "SELECT run_id, instance FROM main.runs", [], |row| row.try_into())
}

impl Column<String> {
    /// In order of name.
    pub fn features(
        connection: &Connection,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Self>> {
        let mut by_name = BTreeMap::new();
        select(connection, FEATURE_CELLS, [], |row| {
            if is_wanted(row.get_ref(0)?.as_str()?) {
                let (name, cell) = feature_cell(row)?;
                by_name.entry(name.to_ascii_lowercase()).or_insert((name, Vec::new())).1.push(cell);
            }
            Ok(())
        })?;
        Ok(by_name.into_values().map(|(name, cells)| Self::of_feature(&name, cells)).collect())
    }

    /// The reader of its table has told numbers from labels and hashes, by the whole table.
    fn of_feature(name: &str, cells: Vec<FeatureCell>) -> Self {
        let numbers = cells.iter().filter(|(_, value, _)| value.number().is_some()).count();
        let written = |(instance, value, spelling): FeatureCell| match value {
            Cell::Text(text) => (instance, Written::new(text)),
            number => {
                (instance, Written { text: spelling.unwrap_or_else(|| number.to_string()), number })
            }
        };
        let values: HashMap<_, _> = cells.into_iter().map(written).collect();
        let column_type = match ColumnType::of(values.values()) {
            _ if is_mostly_numbers(numbers, values.len()) => ColumnType::Numbers,
            ColumnType::Text => ColumnType::Text,
            _ => ColumnType::Labels,
        };
        Self { name: name.to_owned(), kind: Kind::Feature, column_type, values }
    }

    pub fn by_run(self, instances_of_runs: &[(i64, String)]) -> Column {
        let of_run =
            |(run, instance): &(i64, String)| Some((*run, self.values.get(instance)?.clone()));
        let values = instances_of_runs.iter().filter_map(of_run).collect();
        Column { name: self.name, kind: self.kind, column_type: self.column_type, values }
    }
}

impl<Key: Hash + Eq> Column<Key> {
    /// Its value in a typed table.
    pub fn cell(&self, key: &Key) -> Cell {
        self.values.get(key).map_or(Cell::Null, |value| self.column_type.cell(value))
    }

    /// Its declared type in a typed table.
    pub fn affinity(&self) -> &'static str {
        let has_fraction =
            || self.values.values().any(|value| matches!(value.number, Cell::Real(_)));
        match (self.column_type, self.kind) {
            (ColumnType::Labels | ColumnType::Text, _) => "TEXT",
            (_, Kind::Metric) => "REAL",
            (_, Kind::Feature) if has_fraction() => "REAL",
            (_, Kind::Feature) => "INTEGER",
            _ => "NUMERIC",
        }
    }

    /// The note on the values of a numeric column that a typed table cannot show.
    pub fn words_among_numbers(&self) -> Option<Note> {
        let words = self.values.values().filter(|value| value.number == Cell::Null);
        let example = words.clone().map(|value| &value.text).min()?.clone();
        let (column, is_feature) = (self.name.clone(), self.kind == Kind::Feature);
        let note = Note::WordsAmongNumbers { column, is_feature, words: words.count(), example };
        (self.column_type == ColumnType::Numbers).then_some(note)
    }

    /// Where using it as numbers may not do what the user means. `is_ordered` tells that their order
    /// matters.
    pub fn doubt_as_numbers(&self, is_ordered: bool) -> Option<Note> {
        let column = self.name.clone();
        if self.column_type == ColumnType::Text {
            return Some(Note::TextAsNumber(column));
        }
        let numbers = self
            .values
            .values()
            .filter(|value| value.number != Cell::Null && self.kind != Kind::Metric);
        let spellings = numbers.map(|value| (value.number.to_string(), value.text.as_str()));
        let spellings = spellings.sorted().dedup().collect_vec();
        if let Some((first, second)) = spellings.iter().tuple_windows().find(|(a, b)| a.0 == b.0) {
            return Some(Note::SameNumber { column, spellings: [first.1.into(), second.1.into()] });
        }
        let has_labels = are_labels(spellings.iter().map(|(_, text)| *text));
        (is_ordered && has_labels).then_some(Note::OrderOfVersions(column))
    }
}
