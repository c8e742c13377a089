//! Looks up what the database's ids stand for, once per process.

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64;

use super::db::{Db, damaged};
use crate::campaign::run_profile::{FrameName, RunProfile, RunReport};

/// Symbols that were loaded together are used together, so they are read in batches of this many.
const BATCH: u32 = 256;

/// Sets an entry of a list that grows as needed.
fn set<T: Clone + Default>(list: &mut Vec<T>, id: u32, value: T) {
    list.resize(list.len().max(id as usize + 1), T::default());
    list[id as usize] = value;
}

impl Db {
    #[inline]
    pub fn function_id(&self, symbol: u32) -> Result<u32> {
        self.known_function_id(symbol).map_or_else(|| self.read_function_ids(symbol), Ok)
    }

    #[inline]
    fn known_function_id(&self, symbol: u32) -> Option<u32> {
        self.dictionary.borrow().function_ids.get(symbol as usize).copied().filter(|id| *id != 0)
    }

    #[cold]
    fn read_function_ids(&self, symbol: u32) -> Result<u32> {
        let sql = "SELECT id, function_id FROM _symbol WHERE id BETWEEN ? AND ?";
        let batch: Vec<_> = self.rows(sql, [symbol & !(BATCH - 1), symbol | (BATCH - 1)])?;
        batch.into_iter().for_each(|(id, function_id)| self.set_function_id(id, function_id));
        self.known_function_id(symbol)
            .ok_or_else(|| damaged("a report names a symbol that it lacks"))
    }

    pub fn set_function_id(&self, symbol: u32, function_id: u32) {
        set(&mut self.dictionary.borrow_mut().function_ids, symbol, function_id);
    }

    #[inline]
    pub fn frame_name(&self, symbol: u32) -> Result<FrameName> {
        let id = self.function_id(symbol)?;
        let known = self.dictionary.borrow().frame_names.get(id as usize).copied().flatten();
        known.map_or_else(|| self.read_frame_name(id), Ok)
    }

    #[cold]
    fn read_frame_name(&self, id: u32) -> Result<FrameName> {
        let sql = "SELECT name, module <> '' FROM _function WHERE id = ?";
        let name = self.connection.prepare_cached(sql)?.query_row([id], |row| {
            Ok(FrameName { hash: xxh3_64(row.get_ref(0)?.as_bytes()?), has_module: row.get(1)? })
        })?;
        set(&mut self.dictionary.borrow_mut().frame_names, id, Some(name));
        Ok(name)
    }

    /// Combines reports whose tables have the database's symbol ids.
    pub fn profile(&self, reports: Vec<RunReport>) -> Result<RunProfile> {
        let mut profile = RunProfile::new(reports);
        profile.match_frames_by_name(|symbol| self.frame_name(symbol))?;
        Ok(profile)
    }

    /// The id of a metric, which is stored if it is new.
    pub fn metric_id(&self, name: &str) -> Result<i64> {
        let known = &mut self.dictionary.borrow_mut().metric_ids;
        if let Some(id) = known.get(name) {
            return Ok(*id);
        }
        let find = "SELECT id FROM _metric WHERE name = ?";
        let id = self.intern(find, "INSERT INTO _metric (name) VALUES (?)", [name])?;
        Ok(*known.entry(name.to_owned()).or_insert(id))
    }

    pub fn metric_name(&self, id: i64) -> Result<String> {
        let known = &mut self.dictionary.borrow_mut().metric_names;
        if let Some(name) = known.get(&id) {
            return Ok(name.clone());
        }
        let name = self.value("SELECT name FROM _metric WHERE id = ?", [id])?;
        Ok(known.entry(id).or_insert(name).clone())
    }
}
