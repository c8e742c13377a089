//! Reads a run's stored reports back into a [`RunProfile`].

use std::collections::HashMap;

use anyhow::{Context, Result};
use rusqlite::Connection;

use super::cells::TagsColumn;
use super::select;
use super::symbols::SymbolTable;
use crate::campaign::run_profile::{RunProfile, Source};
use crate::profile::report::{Content, Tags};

pub struct Loaded {
    pub profile: RunProfile,
    /// For each report, the tags from its content and those that it was loaded with.
    pub tags: Vec<[Tags; 2]>,
}

pub(super) fn decode_symbol_ids(bytes: &[u8]) -> Result<Vec<u32>> {
    postcard::from_bytes(bytes)
        .context("the database is damaged: a report's symbols cannot be decoded")
}

pub fn load(connection: &Connection, symbols: &mut SymbolTable, run_id: i64) -> Result<Loaded> {
    let sql = "SELECT part, hash, tags, symbols, content
               FROM _report AS p JOIN _report_content AS c ON c.report_id = p.id WHERE run_id = ?";
    let rows = select(connection, sql, [run_id], |row| {
        <(String, String, TagsColumn, Vec<u8>, Vec<u8>)>::try_from(row)
    })?;
    let (mut sources, mut tags) = (Vec::new(), Vec::new());
    let mut modules_present = [false; 2];
    for (part, hash, TagsColumn(given_tags), ids, content) in rows {
        let ids = decode_symbol_ids(&ids)?;
        let mut content: Content = postcard::from_bytes(&content)
            .context("the database is damaged: a report cannot be decoded")?;
        content.tables.iter_mut().for_each(|table| {
            table.renumber(|symbol| ids.get(symbol as usize).copied().unwrap_or(0))
        });
        for &id in &ids {
            modules_present[usize::from(symbols.get(connection, id)?.symbol.has_module())] = true;
        }
        sources.push(Source { part, hash, tables: content.tables });
        tags.push([content.tags, given_tags]);
    }
    let mut profile = RunProfile::new(sources);
    if modules_present == [true, true] {
        match_by_name(connection, symbols, &mut profile)?;
    }
    Ok(Loaded { profile, tags })
}

/// Gives each frame without a module the run's function of that name, the hottest if there are several.
fn match_by_name(
    connection: &Connection,
    symbols: &mut SymbolTable,
    profile: &mut RunProfile,
) -> Result<()> {
    let mut hottest: HashMap<String, (u32, f64)> = HashMap::new();
    let mut bare: HashMap<u32, String> = HashMap::new();
    for table in profile.tables() {
        let weights = table.weight().map(|weight| weight.values).unwrap_or_default();
        for (row, &id) in table.symbols.iter().flatten().enumerate() {
            let symbol = &symbols.get(connection, id)?.symbol;
            let (name, weight) =
                (symbol.parts().function, weights.get(row).map_or(0.0, |weight| weight.max(0.0)));
            if !symbol.has_module() {
                bare.entry(id).or_insert_with(|| name.to_owned());
            } else if hottest.get(name).is_none_or(|(_, most)| weight > *most) {
                hottest.insert(name.to_owned(), (id, weight));
            }
        }
    }
    let matched: HashMap<u32, u32> =
        bare.iter().filter_map(|(id, name)| Some((*id, hottest.get(name)?.0))).collect();
    profile
        .tables_mut()
        .for_each(|table| table.renumber(|id| matched.get(&id).copied().unwrap_or(id)));
    Ok(())
}
