//! The database's symbols, looked up once per process.

use anyhow::{Context, Result};
use foldhash::HashMap;
use rusqlite::Connection;

use super::{intern, select};
use crate::model::symbol::{Spelling, Symbol};

/// Unresolved addresses can differ in every run, so the cache must not grow without end.
const MOST_CACHED: usize = 200_000;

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
    /// The id of `symbol`, which is stored if it is new.
    pub fn intern(&mut self, connection: &Connection, symbol: &Symbol) -> Result<u32> {
        if let Some(id) = self.ids.get(symbol) {
            return Ok(*id);
        }
        let Spelling { module, function, signature, file } = symbol.spelling();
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
        self.ids.insert(symbol.clone(), id as u32);
        Ok(id as u32)
    }

    pub fn get(&mut self, connection: &Connection, id: u32) -> Result<&Entry> {
        Ok(match self.entries.entry(id) {
            std::collections::hash_map::Entry::Occupied(known) => known.into_mut(),
            std::collections::hash_map::Entry::Vacant(free) => free.insert(load(connection, id)?),
        })
    }

    pub fn trim(&mut self) {
        if self.ids.len().max(self.entries.len()) > MOST_CACHED {
            *self = Self::default();
        }
    }
}

pub fn load(connection: &Connection, id: u32) -> Result<Entry> {
    let sql = "SELECT f.module, f.name, s.signature, s.file, f.id
               FROM _symbol AS s JOIN _function AS f ON f.id = s.function_id WHERE s.id = ?";
    let entries = select(connection, sql, [id], |row| {
        let text = |column| Ok::<_, rusqlite::Error>(row.get_ref(column)?.as_str()?);
        let spelling =
            Spelling { module: text(0)?, function: text(1)?, signature: text(2)?, file: text(3)? };
        Ok(Entry { symbol: Symbol::new(spelling), function_id: row.get(4)? })
    });
    entries?.pop().context("the database is damaged: a report names a symbol that it lacks")
}
