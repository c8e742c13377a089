//! The packed weights of a run, from which shares are computed without touching its rows.

use anyhow::Result;
use rusqlite::Connection;

use crate::campaign::run_profile::{Weight, symbol_values};

const ENTRY_BYTES: usize = 12;

pub(super) fn encode(weight: &Weight<'_>) -> Vec<u8> {
    // Call trees and parts repeat their symbols.
    let mut sums: indexmap::IndexMap<u32, f64, foldhash::fast::RandomState> = Default::default();
    symbol_values(&weight.parts)
        .for_each(|(symbol, value)| *sums.entry(symbol).or_default() += value);
    let mut bytes = Vec::with_capacity(sums.len() * ENTRY_BYTES);
    for (symbol, value) in sums {
        bytes.extend(symbol.to_le_bytes());
        bytes.extend(value.to_le_bytes());
    }
    bytes
}

/// Calls `visit` with each symbol of the run and its weight.
pub fn read(
    connection: &Connection,
    run_id: i64,
    mut visit: impl FnMut(u32, f64) -> Result<()>,
) -> Result<()> {
    let mut statement =
        connection.prepare_cached("SELECT weights FROM _ranking WHERE run_id = ?")?;
    let mut rows = statement.query([run_id])?;
    let Some(row) = rows.next()? else { return Ok(()) };
    for entry in row.get_ref(0)?.as_blob()?.as_chunks::<ENTRY_BYTES>().0 {
        let (symbol, weight) = entry.split_at(4);
        visit(u32::from_le_bytes(symbol.try_into()?), f64::from_le_bytes(weight.try_into()?))?;
    }
    Ok(())
}
