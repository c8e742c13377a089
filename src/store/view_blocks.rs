//! Reads `hotspots` and `metrics` a block at a time, which is many times faster than by SQL.

use anyhow::Result;

use super::encoding::block::{BLOCK_ROWS, Block, Notation};
use super::encoding::scale::Scale;
use super::sources::SOURCE_BITS;

use super::tables::{COLUMN_BITS, read_blocks};
use super::{Snapshot, damaged, id_range, select};

/// The function id of each cell that a source's `items` cover; 0 where the cell is not shown.
pub fn decode_items(json: &str) -> Result<Vec<u32>> {
    let groups: Vec<Vec<u32>> =
        serde_json::from_str(json).map_err(|_| damaged("a source has no items"))?;
    Ok(groups.concat())
}

/// The values of a row of `_block`, with 0 for an empty cell.
pub fn decode_block(
    notation: i64,
    step: f64,
    divisor: f64,
    width: usize,
    cells: Vec<u8>,
) -> Result<Vec<f64>> {
    let notation =
        Notation::from_tag(notation).ok_or_else(|| damaged("a block has no notation"))?;
    Ok(filled(Block { notation, scale: Scale { step, divisor }, rows: 0, width, cells }))
}

fn filled(block: Block) -> Vec<f64> {
    let mut values = Vec::new();
    Block { rows: BLOCK_ROWS, ..block }.decode(&mut values);
    values.into_iter().map(|value| if value.is_nan() { 0.0 } else { value }).collect()
}

/// The values of the cells whose function id is not 0.
fn shown_values(block: Block, function_ids: &[u32]) -> Result<Vec<f64>> {
    let values = filled(block);
    if values.len() < function_ids.len() {
        return Err(damaged("a block is cut short"));
    }
    Ok(values.into_iter().zip(function_ids).filter(|(_, id)| **id != 0).map(|own| own.0).collect())
}

fn shown_ids(function_ids: &[u32]) -> Vec<u32> {
    function_ids.iter().copied().filter(|id| *id != 0).collect()
}

/// These need the current format, as [`Snapshot::of_copy`] gives it.
impl Snapshot {
    /// Calls `visit` with some function ids of a run, and with their CPU time, clockticks,
    /// instructions and weight where the run has those.
    pub fn each_hotspot_block(
        &self,
        run_id: i64,
        mut visit: impl FnMut(&[u32], [Option<Vec<f64>>; 4]) -> Result<()>,
    ) -> Result<()> {
        let sql = "SELECT items, cpu_time, clockticks, instructions, weight
                   FROM _hotspot_source WHERE id BETWEEN ? AND ?";
        let sources = select(&self.connection, sql, id_range(run_id, SOURCE_BITS), |row| {
            let (items, time, clockticks, instructions, weight) = row.try_into()?;
            Ok((items, [time, clockticks, instructions, weight]))
        })?;
        for (items, block_ids) in sources {
            let items = decode_items(String::as_str(&items))?;
            let mut columns = [const { None }; 4];
            for (column, id) in columns.iter_mut().zip::<[Option<i64>; 4]>(block_ids) {
                let Some(id) = id else { continue };
                let found = read_blocks(&self.connection, [id, id])?.pop();
                let (_, _, block) = found.ok_or_else(|| damaged("a block is missing"))?;
                *column = Some(shown_values(block, &items)?);
            }
            visit(&shown_ids(&items), columns)?;
        }
        Ok(())
    }

    /// Calls `visit` with a metric's name, some function ids of a run, and their values, zeros too.
    pub fn each_metric_block(
        &self,
        run_id: i64,
        mut visit: impl FnMut(&str, &[u32], &[f64]) -> Result<()>,
    ) -> Result<()> {
        let sql = "SELECT first_block, supplied, items FROM _metric_source
                   WHERE id BETWEEN ? AND ? AND scope = 'function'";
        let sources: Vec<(i64, String, String)> =
            select(&self.connection, sql, id_range(run_id, SOURCE_BITS), |row| row.try_into())?;
        for (first_block, supplied, items) in sources {
            let items = decode_items(&items)?;
            let blocks = id_range(first_block >> COLUMN_BITS, COLUMN_BITS);
            let blocks = read_blocks(&self.connection, blocks)?.into_iter().zip(supplied.bytes());
            let function_ids = shown_ids(&items);
            for ((_, metric_id, block), _) in blocks.filter(|(_, flag)| *flag == b'1') {
                let mut dictionary = self.dictionary.borrow_mut();
                let metric = dictionary.metric_name(&self.connection, metric_id)?;
                visit(metric, &function_ids, &shown_values(block, &items)?)?;
            }
        }
        Ok(())
    }
}
