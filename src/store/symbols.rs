//! The database's symbols, looked up once per process.

use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use foldhash::HashMap;
use rusqlite::Connection;

use super::{intern, select};
use crate::profile::symbol::{Symbol, SymbolParts};

pub const MISSING: &str = "the database is damaged: a report names a symbol that it lacks";
/// Unresolved addresses can differ in every run, so the cache must not grow without end.
const MAX_CACHED: usize = 200_000;

#[derive(Default)]
pub struct SymbolTable {
    ids: HashMap<Symbol, u32>,
    entries: HashMap<u32, Entry>,
}

pub struct Entry {
    pub symbol: Symbol,
    pub function_id: u32,
}

impl SymbolTable {
    /// The id of a symbol, which is stored if it is new.
    pub fn intern(&mut self, connection: &Connection, joined: &str) -> Result<u32> {
        if let Some(id) = self.ids.get(joined) {
            return Ok(*id);
        }
        let symbol = Symbol::from_joined(joined);
        let SymbolParts { module, function, signature, file } = symbol.parts();
        let function_id = intern(
            connection,
            "SELECT id FROM _function WHERE name = ? AND module = ?",
            "INSERT INTO _function (name, module) VALUES (?, ?)",
            (function, module),
        )?;
        let id = intern(
            connection,
            "SELECT id FROM _symbol WHERE function_id = ? AND signature = ? AND file = ?",
            "INSERT INTO _symbol (function_id, signature, file) VALUES (?, ?, ?)",
            (function_id, signature, file),
        )?;
        self.ids.insert(symbol, id as u32);
        Ok(id as u32)
    }

    pub fn get(&mut self, connection: &Connection, id: u32) -> Result<&Entry> {
        Ok(match self.entries.entry(id) {
            std::collections::hash_map::Entry::Occupied(known) => known.into_mut(),
            std::collections::hash_map::Entry::Vacant(free) => free.insert(load(connection, id)?),
        })
    }

    /// For a symbol that [`Self::get`] has given since the last [`Self::trim`].
    pub fn cached_function_id(&self, id: u32) -> u32 {
        self.entries[&id].function_id
    }

    pub fn trim(&mut self) {
        if self.ids.len().max(self.entries.len()) > MAX_CACHED {
            *self = Self::default();
        }
    }
}

pub fn load(connection: &Connection, id: u32) -> Result<Entry> {
    let mut entry = None;
    each(connection, id..=id, |_, parts, function_id| {
        entry = Some(Entry { symbol: Symbol::new(parts), function_id })
    })?;
    entry.context(MISSING)
}

/// Calls `visit` with the id, spelling and function id of each symbol in `ids`.
pub fn each(
    connection: &Connection,
    ids: RangeInclusive<u32>,
    mut visit: impl FnMut(u32, SymbolParts<'_>, u32),
) -> Result<()> {
    let sql = "SELECT f.module, f.name, s.signature, s.file, s.id, f.id
               FROM _symbol AS s JOIN _function AS f ON f.id = s.function_id WHERE s.id BETWEEN ? AND ?";
    select(connection, sql, ids.into_inner(), |row| {
        let text = |column| Ok::<_, rusqlite::Error>(row.get_ref(column)?.as_str()?);
        let parts = SymbolParts {
            module: text(0)?,
            function: text(1)?,
            signature: text(2)?,
            file: text(3)?,
        };
        visit(row.get(4)?, parts, row.get(5)?);
        Ok(())
    })?;
    Ok(())
}
