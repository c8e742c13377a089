//! Stores feature tables, and gives each instance the features whose keys match it.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use rusqlite::params;

use super::sql_values::Json;
use super::statements::select;
use super::writer::Store;
use crate::answer::Cell;
use crate::campaign::keys::{match_keys, stem};
use crate::campaign::user_tables::{FeatureTable, Value};

/// Where features and runs do not meet.
pub struct Gaps {
    pub unmatched_keys: Vec<String>,
    pub bare_instances: Vec<String>,
}

impl Store {
    pub fn add_features(&mut self, sheet: &FeatureTable) -> Result<()> {
        self.begin()?;
        let load = self.next_load("_feature_cell")?;
        for (key, values) in &sheet.rows {
            self.set_feature_cells(key, sheet.names.iter().zip(values), load)?;
        }
        Ok(())
    }

    pub(super) fn set_feature_cells<'c>(
        &mut self,
        key: &str,
        cells: impl IntoIterator<Item = (&'c String, &'c Value)>,
        load: i64,
    ) -> Result<()> {
        let stem = stem(key);
        self.mark_stem(stem)?;
        let mut replace = self
            .connection
            .prepare_cached("REPLACE INTO _feature_cell VALUES (?, ?, ?, ?, ?, ?)")?;
        for (name, value) in cells {
            replace.execute(params![stem, key, name, value.cell, load, value.text])?;
        }
        Ok(())
    }

    /// Adds a table that was found in a folder, unless it is as it was then. Says whether it did.
    pub fn add_found_features(&mut self, path: &str, sheet: &FeatureTable) -> Result<bool> {
        let sql = "SELECT 1 FROM _found_sheet WHERE path = ? AND hash = ?";
        if self.connection.prepare_cached(sql)?.exists([path, &sheet.hash])? {
            return Ok(false);
        }
        self.add_features(sheet)?;
        self.execute("REPLACE INTO _found_sheet VALUES (?, ?)", [path, &sheet.hash])?;
        Ok(true)
    }

    /// A key that matches no instance stands for an instance of its own name. So where a stem's only
    /// key is the stem itself, as is usual, the runs do not matter and the cells are just copied.
    pub(super) fn apply_features(&mut self, mut stems: BTreeSet<String>) -> Result<()> {
        const CELLS: &str = "json_each(?) AS j CROSS JOIN _feature_cell AS c ON c.stem = j.value";
        let sql = format!("SELECT DISTINCT stem FROM {CELLS} WHERE c.key <> stem");
        for stem in select(&self.connection, &sql, [Json(&stems)], |row| row.get::<_, String>(0))? {
            self.match_features(&stem)?;
            stems.remove(&stem);
        }
        let sql =
            format!("REPLACE INTO _feature SELECT stem, c.key, name, c.value, c.text FROM {CELLS}");
        self.execute(&sql, [Json(&stems)])
    }

    fn match_features(&mut self, stem: &str) -> Result<()> {
        let sql = "SELECT load, key, name, value, text FROM _feature_cell WHERE stem = ?";
        let mut cells = select(&self.connection, sql, [stem], |row| {
            <(i64, String, String, Cell, Option<String>)>::try_from(row)
        })?;
        cells.sort_by_key(|(load, ..)| *load);

        let sql = "SELECT instance FROM _run WHERE stem = ?";
        let instances: HashSet<String> =
            select(&self.connection, sql, [stem], |row| row.get(0))?.into_iter().collect();
        self.execute("DELETE FROM _feature WHERE stem = ?", [stem])?;
        let mut replace =
            self.connection.prepare_cached("REPLACE INTO _feature VALUES (?, ?, ?, ?, ?)")?;
        for table in cells.chunk_by(|a, b| a.0 == b.0) {
            let matches = match_keys(table.iter().map(|(_, key, ..)| key.as_str()), &instances);
            for (_, key, name, value, text) in table {
                let instance = matches.get(key.as_str()).copied().unwrap_or(key);
                replace.execute(params![stem, instance, name, value, text])?;
            }
        }
        Ok(())
    }

    /// Whether `key` may name an instance that has a run.
    pub fn has_instance_like(&self, key: &str) -> bool {
        let statement = self.connection.prepare_cached("SELECT 1 FROM _run WHERE stem = ?");
        statement.and_then(|mut statement| statement.exists([stem(key)])).unwrap_or(false)
    }

    pub fn feature_gaps(&self) -> Result<Gaps> {
        let only_in = |one: &str, other: &str| {
            let sql = format!("SELECT instance FROM {one} EXCEPT SELECT instance FROM {other}");
            select(&self.connection, &sql, [], |row| row.get(0))
        };
        Ok(Gaps {
            unmatched_keys: only_in("_feature", "_run")?,
            bare_instances: only_in("_run", "_feature")?,
        })
    }
}
