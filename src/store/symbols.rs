//! Turns a report's symbols into the database's ids, and back.

use std::ops::RangeInclusive;

use anyhow::Result;
use foldhash::HashMap;
use rusqlite::Connection;

use super::dictionary::Dictionary;
use super::report_record::ReportRecord;
use super::statements::{damaged, intern, select};
use crate::profile::report::Report;
use crate::profile::symbol::{SymbolParts, Symbols};
use crate::profile::table::Table;

/// Unresolved addresses can differ in every run, so a cache is emptied when it grows large.
fn is_full(known: &Symbols) -> bool {
    known.len() > 200_000 || known.bytes() > 32 << 20
}

#[derive(Default)]
pub struct SymbolInterner {
    known: Symbols,
    /// By number in `known`.
    ids: Vec<u32>,
}

impl SymbolInterner {
    /// The id of each of `symbols`. New ones are stored.
    pub fn ids(
        &mut self,
        connection: &Connection,
        dictionary: &mut Dictionary,
        symbols: &Symbols,
    ) -> Result<Vec<u32>> {
        if is_full(&self.known) {
            *self = Self::default();
        }
        let mut ids = Vec::with_capacity(symbols.len());
        for in_report in 0..symbols.len() as u32 {
            let number = self.known.number_from(symbols, in_report) as usize;
            if number == self.ids.len() {
                let (id, function_id) = store(connection, symbols.parts(in_report))?;
                dictionary.set_function_id(id, function_id);
                self.ids.push(id);
            }
            ids.push(self.ids[number]);
        }
        Ok(ids)
    }
}

/// The ids of the symbol and of its function.
fn store(connection: &Connection, parts: SymbolParts<'_>) -> Result<(u32, u32)> {
    let function_id = intern(
        connection,
        "SELECT id FROM _function WHERE name = ? AND module = ?",
        "INSERT INTO _function (name, module) VALUES (?, ?)",
        (parts.function, parts.module),
    )?;
    let id = intern(
        connection,
        "SELECT id FROM _symbol WHERE function_id = ? AND signature = ? AND file = ?",
        "INSERT INTO _symbol (function_id, signature, file) VALUES (?, ?, ?)",
        (function_id, parts.signature, parts.file),
    )?;
    Ok((id as u32, function_id as u32))
}

#[derive(Default)]
pub struct SymbolSpeller {
    known: Symbols,
    /// The number in `known` of each id.
    numbers: HashMap<u32, u32>,
}

impl SymbolSpeller {
    /// A stored report as its reader gave it, less its warnings.
    pub fn report(
        &mut self,
        connection: &Connection,
        mut tables: Vec<Table>,
        record: &ReportRecord,
    ) -> Result<Report> {
        if is_full(&self.known) {
            *self = Self::default();
        }
        let mut symbols = Symbols::default();
        for symbol in tables.iter_mut().flat_map(Table::symbols_mut) {
            let number = self.number(connection, *symbol)?;
            *symbol = symbols.number_from(&self.known, number);
        }
        let (tags, readers) = (record.content_tags.clone(), record.readers.clone());
        Ok(Report { symbols, tables, tags, readers, ..Report::default() })
    }

    fn number(&mut self, connection: &Connection, id: u32) -> Result<u32> {
        if let Some(number) = self.numbers.get(&id) {
            return Ok(*number);
        }
        let mut number = None;
        each(connection, id..=id, |_, parts| number = Some(self.known.number_of_stored(parts)))?;
        let number = number.ok_or_else(|| damaged("a report names a symbol that it lacks"))?;
        Ok(*self.numbers.entry(id).or_insert(number))
    }
}

/// Calls `visit` with the id and the parts of each symbol in `ids`.
pub fn each(
    connection: &Connection,
    ids: RangeInclusive<u32>,
    mut visit: impl FnMut(u32, SymbolParts<'_>),
) -> Result<()> {
    let sql = "SELECT f.module, f.name, s.signature, s.file, s.id
               FROM _symbol AS s JOIN _function AS f ON f.id = s.function_id WHERE s.id BETWEEN ? AND ?";
    select(connection, sql, ids.into_inner(), |row| {
        let text = |column| Ok::<_, rusqlite::Error>(row.get_ref(column)?.as_str()?);
        let (module, function, signature, file) = (text(0)?, text(1)?, text(2)?, text(3)?);
        visit(row.get(4)?, SymbolParts { module, function, signature, file });
        Ok(())
    })?;
    Ok(())
}
