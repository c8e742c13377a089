//! What the database's ids stand for, looked up once per process. Such rows are never deleted.

use anyhow::Result;
use foldhash::HashMap;
use rusqlite::Connection;
use std::collections::hash_map::Entry;
use xxhash_rust::xxh3::xxh3_64;

use super::statements::{damaged, intern, select};
use crate::campaign::run_profile::{FrameName, RunProfile, RunReport};
use crate::profile::table::Table;

/// Symbols that were loaded together are used together, so they are read in batches of this many.
const BATCH: u32 = 256;

#[derive(Default)]
pub struct Dictionary {
    /// By symbol id; 0 where it has not been read.
    function_ids: Vec<u32>,
    /// By function id.
    frame_names: Vec<Option<FrameName>>,
    metric_ids: HashMap<String, i64>,
    metric_ids_by_shape: HashMap<u64, Vec<i64>>,
    metric_names: HashMap<i64, String>,
}

impl Dictionary {
    #[inline]
    pub fn function_id(&mut self, connection: &Connection, symbol: u32) -> Result<u32> {
        match self.function_ids.get(symbol as usize) {
            Some(&id) if id != 0 => Ok(id),
            _ => self.read_function_ids(connection, symbol),
        }
    }

    #[cold]
    fn read_function_ids(&mut self, connection: &Connection, symbol: u32) -> Result<u32> {
        let sql = "SELECT id, function_id FROM _symbol WHERE id BETWEEN ? AND ?";
        select(connection, sql, [symbol & !(BATCH - 1), symbol | (BATCH - 1)], |row| {
            self.set_function_id(row.get(0)?, row.get(1)?);
            Ok(())
        })?;
        let id = self.function_ids.get(symbol as usize).filter(|id| **id != 0);
        id.copied().ok_or_else(|| damaged("a report names a symbol that it lacks"))
    }

    pub fn set_function_id(&mut self, symbol: u32, function_id: u32) {
        self.function_ids.resize(self.function_ids.len().max(symbol as usize + 1), 0);
        self.function_ids[symbol as usize] = function_id;
    }

    #[inline]
    pub fn frame_name(&mut self, connection: &Connection, symbol: u32) -> Result<FrameName> {
        let id = self.function_id(connection, symbol)?;
        match self.frame_names.get(id as usize) {
            Some(Some(name)) => Ok(*name),
            _ => self.read_frame_name(connection, id),
        }
    }

    #[cold]
    fn read_frame_name(&mut self, connection: &Connection, id: u32) -> Result<FrameName> {
        let sql = "SELECT name, module <> '' FROM _function WHERE id = ?";
        let name = connection.prepare_cached(sql)?.query_row([id], |row| {
            Ok(FrameName { hash: xxh3_64(row.get_ref(0)?.as_bytes()?), has_module: row.get(1)? })
        })?;
        self.frame_names.resize(self.frame_names.len().max(id as usize + 1), None);
        self.frame_names[id as usize] = Some(name);
        Ok(name)
    }

    /// Combines reports whose tables have the database's symbol ids.
    pub fn profile(
        &mut self,
        connection: &Connection,
        reports: Vec<RunReport>,
    ) -> Result<RunProfile> {
        let mut profile = RunProfile::new(reports);
        profile.match_frames_by_name(|symbol| self.frame_name(connection, symbol))?;
        Ok(profile)
    }

    /// The id of a metric, which is stored if it is new.
    pub fn metric_id(&mut self, connection: &Connection, name: &str) -> Result<i64> {
        if let Some(id) = self.metric_ids.get(name) {
            return Ok(*id);
        }
        let find = "SELECT id FROM _metric WHERE name = ?";
        let id = intern(connection, find, "INSERT INTO _metric (name) VALUES (?)", [name])?;
        self.metric_ids.insert(name.to_owned(), id);
        Ok(id)
    }

    /// The metric id of each column of `table`, whose shape has the hash `shape`.
    pub fn metric_ids(
        &mut self,
        connection: &Connection,
        shape: u64,
        table: &Table,
    ) -> Result<Vec<i64>> {
        if let Some(ids) = self.metric_ids_by_shape.get(&shape) {
            return Ok(ids.clone());
        }
        let ids = table.columns.iter().map(|column| self.metric_id(connection, &column.name));
        let ids = ids.collect::<Result<Vec<_>>>()?;
        self.metric_ids_by_shape.insert(shape, ids.clone());
        Ok(ids)
    }

    pub fn metric_name(&mut self, connection: &Connection, id: i64) -> Result<&str> {
        if let Entry::Vacant(unknown) = self.metric_names.entry(id) {
            let mut find = connection.prepare_cached("SELECT name FROM _metric WHERE id = ?")?;
            unknown.insert(find.query_row([id], |row| row.get(0))?);
        }
        Ok(&self.metric_names[&id])
    }
}
