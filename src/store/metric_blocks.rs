//! Reads the values of the view `metrics` a block at a time, which is many times faster than its SQL.

use anyhow::Result;
use rusqlite::Connection;

use super::encoding::block::{Block, Notation};
use super::encoding::scale::Scale;
use super::statements::damaged;

#[derive(Clone, Copy)]
pub struct MetricValue {
    pub metric_id: u32,
    pub function_id: u32,
    pub value: f64,
}

/// Adds a run's values of one metric, or of all, to `values`. Zeros and empty cells are left out.
pub fn read(
    connection: &Connection,
    run_id: i64,
    metric_id: Option<i64>,
    values: &mut Vec<MetricValue>,
) -> Result<()> {
    let mut statement = connection.prepare_cached(
        "SELECT source_id, items, metric_id, notation, step, divisor, width, cells
         FROM main._supplied_block
         WHERE run_id = ? AND kind = '' AND width > 0 AND metric_id = coalesce(?, metric_id)",
    )?;
    let mut blocks = statement.query((run_id, metric_id))?;
    let (mut source_id, mut function_ids, mut cells) = (None, Vec::new(), Vec::new());
    while let Some(row) = blocks.next()? {
        if source_id.replace(row.get::<_, i64>(0)?) != source_id {
            let groups = serde_json::from_slice::<Vec<Vec<u32>>>(row.get_ref(1)?.as_bytes()?);
            function_ids = groups.map_err(|_| damaged("a source has no items"))?.concat();
        }
        let notation =
            Notation::from_tag(row.get(3)?).ok_or_else(|| damaged("a block has no notation"))?;
        let (metric_id, scale) = (row.get(2)?, Scale { step: row.get(4)?, divisor: row.get(5)? });
        cells.clear();
        Block { notation, scale, rows: 0, width: row.get(6)?, cells: row.get(7)? }
            .decode(&mut cells);
        if cells.len() < function_ids.len() {
            return Err(damaged("a block is cut short"));
        }
        let shown =
            function_ids.iter().zip(&cells).filter(|(id, value)| **id != 0 && value.abs() > 0.0);
        values.extend(shown.map(|(&function_id, &value)| MetricValue {
            metric_id,
            function_id,
            value,
        }));
    }
    Ok(())
}
