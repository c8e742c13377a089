//! Writes a report's tables as outlines and blocks, and reads them back.

use anyhow::{Result, bail};
use itertools::Itertools;
use rusqlite::{Connection, params};

use super::dictionary::Dictionary;
use super::encoding::EncodedReport;
use super::encoding::block::{BLOCK_ROWS, Block, Notation};
use super::encoding::column::EncodedColumn;
use super::encoding::outline::Outline;
use super::encoding::scale::Scale;
use super::statements::{damaged, id_range, select};
use super::writer::Store;
use crate::profile::table::Table;

/// The bits of an id that number the tables of a report, the blocks of a table and the columns of
/// a block. `input::limits` keeps each in range.
const TABLE_BITS: u32 = 12;
const BLOCK_BITS: u32 = 16;
const COLUMN_BITS: u32 = 11;
const MAX_REPORT_ID: i64 = i64::MAX >> (TABLE_BITS + BLOCK_BITS + COLUMN_BITS);

/// Starting a statement costs as much as inserting a small block.
const BLOCKS_PER_INSERT: usize = 16;

pub(super) fn block_id(table_id: i64, block: usize, column: usize) -> i64 {
    (((table_id << BLOCK_BITS) + block as i64) << COLUMN_BITS) + column as i64
}

/// A column to write: its metric's id, whether its values add, and its cells.
pub(super) type BlockColumn<'c> = (i64, bool, &'c EncodedColumn);

impl Store {
    pub(super) fn write_tables(&mut self, report_id: i64, encoded: EncodedReport) -> Result<()> {
        if report_id > MAX_REPORT_ID {
            bail!("a database holds {MAX_REPORT_ID} reports\n  fix: `merge` it into a new one");
        }
        let EncodedReport { mut report, columns, shapes, .. } = encoded;
        let ids = self.symbols.ids(&self.connection, &mut self.dictionary, &report.symbols)?;
        for (table, cells, shape, id) in
            itertools::izip!(&mut report.tables, &columns, shapes, report_id << TABLE_BITS..)
        {
            table.id = id;
            table.renumber(|symbol| ids[symbol as usize]);
            let metric_ids = self.dictionary.metric_ids(&self.connection, shape, table)?;
            let Outline { json, symbols, parents } = Outline::of(table, &metric_ids);
            let sql = "INSERT INTO _table VALUES (?, ?, ?, ?)";
            self.execute(sql, params![id, json, symbols, parents])?;
            let adds = table.columns.iter().map(|column| column.unit.adds());
            self.write_blocks(id, &itertools::izip!(metric_ids, adds, cells).collect::<Vec<_>>())?;
        }
        self.pending.tables.insert(report_id, report.tables);
        Ok(())
    }

    pub(super) fn write_blocks(&self, table_id: i64, columns: &[BlockColumn<'_>]) -> Result<()> {
        // In order of id, so that each row is appended.
        let numbers = 0..columns.first().map_or(0, |(_, _, cells)| cells.0.len());
        let blocks = numbers.cartesian_product(columns.iter().enumerate()).collect_vec();
        for blocks in blocks.chunks(BLOCKS_PER_INSERT) {
            let rows = ",(?,?,?,?,?,?,?,?)".repeat(blocks.len());
            // Without OR FAIL, SQLite copies each page first, so as to undo a half-done statement.
            let sql = ["INSERT OR FAIL INTO _block VALUES", &rows[1..]].concat();
            let mut insert = self.connection.prepare_cached(&sql)?;
            for (first, &(number, (position, (metric_id, adds, cells)))) in
                (1..).step_by(8).zip(blocks)
            {
                let Block { notation, scale, width, cells, .. } = &cells.0[number];
                let id = block_id(table_id, number, position);
                for (column, value) in [
                    (0, id),
                    (1, *metric_id),
                    (2, i64::from(*adds)),
                    (3, *notation as i64),
                    (6, *width as i64),
                ] {
                    insert.raw_bind_parameter(first + column, value)?;
                }
                insert.raw_bind_parameter(first + 4, scale.step)?;
                insert.raw_bind_parameter(first + 5, scale.divisor)?;
                insert.raw_bind_parameter(first + 7, cells)?;
            }
            insert.raw_execute()?;
        }
        Ok(())
    }

    pub(super) fn delete_tables(&mut self, report_id: i64) -> Result<()> {
        self.pending.tables.remove(&report_id);
        self.execute(
            "DELETE FROM _table WHERE id BETWEEN ? AND ?",
            id_range(report_id, TABLE_BITS),
        )?;
        let blocks = id_range(report_id, TABLE_BITS + BLOCK_BITS + COLUMN_BITS);
        self.execute("DELETE FROM _block WHERE id BETWEEN ? AND ?", blocks)
    }

    pub(super) fn delete_blocks(&self, table_id: i64) -> Result<()> {
        let blocks = id_range(table_id, BLOCK_BITS + COLUMN_BITS);
        self.execute("DELETE FROM _block WHERE id BETWEEN ? AND ?", blocks)
    }
}

/// The blocks of a table, each with its id. Their `rows` are left 0.
fn read_blocks(connection: &Connection, table_id: i64) -> Result<Vec<(i64, Block)>> {
    let range = id_range(table_id, BLOCK_BITS + COLUMN_BITS);
    let sql = "SELECT id, notation, step, divisor, width, cells
               FROM _block WHERE id BETWEEN ? AND ?";
    let blocks = select(connection, sql, range, |row| {
        let (id, notation, step, divisor, width, cells) = row.try_into()?;
        let scale = Scale { step, divisor };
        let block = |notation| (id, Block { notation, scale, rows: 0, width, cells });
        Ok(Notation::from_tag(notation).map(block))
    })?;
    blocks.into_iter().collect::<Option<_>>().ok_or_else(|| damaged("a block has no notation"))
}

fn outlines(connection: &Connection, report_id: i64) -> Result<Vec<(i64, Outline)>> {
    let sql = "SELECT id, outline, symbols, parents FROM _table WHERE id BETWEEN ? AND ?";
    select(connection, sql, id_range(report_id, TABLE_BITS), |row| {
        let (id, json, symbols, parents) = row.try_into()?;
        Ok((id, Outline { json, symbols, parents }))
    })
}

/// A report's tables with columns that hold no values.
pub(super) fn read_outlines(
    connection: &Connection,
    dictionary: &mut Dictionary,
    report_id: i64,
) -> Result<Vec<Table>> {
    let table = |(id, outline): (i64, Outline)| {
        let table = outline.decode(id, |metric_id, _| {
            Ok(Some((dictionary.metric_name(connection, metric_id)?.to_owned(), Vec::new().into())))
        })?;
        table.ok_or_else(|| damaged("a report cannot be decoded"))
    };
    outlines(connection, report_id)?.into_iter().map(table).collect()
}

/// A report's tables, with the database's symbol ids.
pub(super) fn read(
    connection: &Connection,
    dictionary: &mut Dictionary,
    report_id: i64,
) -> Result<Vec<Table>> {
    let table = |(id, outline): (i64, Outline)| {
        let mut columns: Vec<Vec<Block>> = Vec::new();
        for (block_id, block) in read_blocks(connection, id)? {
            let position = (block_id % (1 << COLUMN_BITS)) as usize;
            columns.resize_with(columns.len().max(position + 1), Vec::new);
            columns[position].push(block);
        }
        let mut columns = columns.into_iter();
        let table = outline.decode(id, |metric_id, rows| {
            let cells = whole_column(columns.next().unwrap_or_default(), rows);
            let name = dictionary.metric_name(connection, metric_id)?.to_owned();
            Ok(cells.map(|cells| (name, cells.into_values())))
        })?;
        table.ok_or_else(|| damaged("a report cannot be decoded"))
    };
    outlines(connection, report_id)?.into_iter().map(table).collect()
}

/// The column that `blocks` make, if they hold exactly `rows` cells.
fn whole_column(mut blocks: Vec<Block>, rows: usize) -> Option<EncodedColumn> {
    let mut left = rows;
    for block in &mut blocks {
        block.rows = left.min(BLOCK_ROWS);
        left -= block.rows;
    }
    let is_whole = |block: &Block| block.width.checked_mul(block.rows) == Some(block.cells.len());
    (left == 0 && blocks.iter().all(is_whole)).then(|| EncodedColumn(blocks.into()))
}
