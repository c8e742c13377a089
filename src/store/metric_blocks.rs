//! Reads the values of the view `metrics` a block at a time, which is many times faster than its SQL.

use anyhow::Result;
use rusqlite::Connection;

use super::db::damaged;
use super::tables::read_block;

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
        "SELECT notation, step, divisor, width, cells, source_id, items, metric_id
         FROM main._supplied_block
         WHERE run_id = ? AND kind = '' AND width > 0 AND metric_id = coalesce(?, metric_id)",
    )?;
    let mut blocks = statement.query((run_id, metric_id))?;
    let (mut source_id, mut function_ids, mut cells) = (None, Vec::new(), Vec::new());
    while let Some(row) = blocks.next()? {
        if source_id.replace(row.get::<_, i64>(5)?) != source_id {
            let groups = serde_json::from_slice::<Vec<Vec<u32>>>(row.get_ref(6)?.as_bytes()?);
            function_ids = groups.map_err(|_| damaged("a source has no items"))?.concat();
        }
        cells.clear();
        read_block(row)?.decode(&mut cells);
        if cells.len() < function_ids.len() {
            return Err(damaged("a block is cut short"));
        }
        let metric_id = row.get(7)?;
        let value = |(&function_id, &value)| MetricValue { metric_id, function_id, value };
        let all = function_ids.iter().zip(&cells).map(value);
        values.extend(all.filter(|cell| cell.function_id != 0 && cell.value.abs() > 0.0));
    }
    Ok(())
}
