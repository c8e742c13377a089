//! Points a run at the blocks that supply its metrics, for the views to read.
//!
//! A function or item with one row in the supplying tables is read from its report. One with
//! several (signatures, call paths, parts) is summed into a small table of the run's own.

use std::hash::Hash;

use anyhow::{Result, anyhow};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use itertools::Itertools;
use rusqlite::params;

use super::encoding::block::BLOCK_ROWS;
use super::encoding::column::EncodedColumn;
use super::tables::block_id;
use super::{Store, id_range, select};
use crate::campaign::pool::pool;
use crate::campaign::run_profile::RunProfile;
use crate::input::limits::RUN_ROWS;
use crate::profile::event::Role;
use crate::profile::metric::CPU_TIME;
use crate::profile::series::Series;
use crate::profile::table::{MetricSelector, Scope, Table};

/// The bits of a source's id that count within its run.
pub(super) const SOURCE_BITS: u32 = 24;

/// The views cut a block's digits into slices of this many cells.
const GROUP_ITEMS: usize = 16;

/// What a row is about: a function's id, or a breakdown's item and perhaps a function's id.
trait Item: Hash + Eq {
    fn write_json(&self, json: &mut String);
}

impl Item for u32 {
    fn write_json(&self, json: &mut String) {
        json.push_str(itoa::Buffer::new().format(*self));
    }
}

impl Item for (String, Option<u32>) {
    fn write_json(&self, json: &mut String) {
        json.push_str(&match self {
            (name, None) => serde_json::json!(name).to_string(),
            (name, Some(function_id)) => serde_json::json!([name, function_id]).to_string(),
        });
    }
}

/// The distinct items of one scope of a run, numbered as its tables give them.
struct Items<'f, I> {
    of_row: &'f dyn Fn(&Table, usize) -> I,
    all: IndexSet<I, RandomState>,
    /// By table id, the number of each row's item.
    rows: HashMap<i64, Vec<u32>>,
}

/// How the items are divided between some tables of reports and a table of the run's own.
struct Split {
    /// By item: how many rows the tables have for it, up to 2.
    row_counts: Vec<u8>,
    /// The items of the run's own table.
    own: Vec<u32>,
}

impl<'f, I: Item> Items<'f, I> {
    fn new(of_row: &'f dyn Fn(&Table, usize) -> I) -> Self {
        Self { of_row, all: IndexSet::default(), rows: HashMap::default() }
    }

    fn add(&mut self, table: &Table) {
        self.rows.entry(table.id).or_insert_with(|| {
            self.all.reserve(table.rows.min(1 << 16) as usize);
            let number = |row| self.all.insert_full((self.of_row)(table, row)).0 as u32;
            (0..table.rows as usize).map(number).collect()
        });
    }

    /// With `with_absent`, the items that `tables` lack get a row of the run's own too.
    fn split(&mut self, tables: &[&Table], with_absent: bool) -> Result<Split> {
        tables.iter().for_each(|table| self.add(table));
        RUN_ROWS.check(self.all.len()).map_err(|error| anyhow!("a run has {error}"))?;
        let mut row_counts = vec![0u8; self.all.len()];
        for &item in tables.iter().flat_map(|table| &self.rows[&table.id]) {
            row_counts[item as usize] = (row_counts[item as usize] + 1).min(2);
        }
        let own = row_counts.iter().positions(|&rows| rows == 2 || (rows == 0 && with_absent));
        Ok(Split { own: own.map(|item| item as u32).collect(), row_counts })
    }

    /// The value of `parts` for each of the `own` items.
    fn pool(&self, parts: &[Series<'_>], own: &[u32]) -> Vec<f64> {
        // The other items share one slot at the end, which is dropped.
        let mut slots = vec![own.len(); self.all.len()];
        own.iter().enumerate().for_each(|(slot, &item)| slots[item as usize] = slot);
        let rows = parts.iter().map(|series| &self.rows[&series.table.id]).collect_vec();
        let mut values = pool(parts, own.len() + 1, |part, row| slots[rows[part][row] as usize]);
        values.pop();
        values
    }

    /// The number and the JSON `items` of each block of `rows` that has a row to show.
    fn blocks(&self, rows: &[u32], is_shown: impl Fn(u32) -> bool) -> Vec<(usize, String)> {
        let block = |(number, rows): (usize, &[u32])| {
            let last = rows.iter().rposition(|&item| is_shown(item))?;
            let mut json = String::with_capacity(6 * rows.len());
            for (position, &item) in rows[..=last].iter().enumerate() {
                match position {
                    0 => json.push_str("[["),
                    _ if position % GROUP_ITEMS == 0 => json.push_str("],["),
                    _ => json.push(','),
                }
                match is_shown(item) {
                    true => self.all[item as usize].write_json(&mut json),
                    false => json.push('0'),
                }
            }
            Some((number, json + "]]"))
        };
        rows.chunks(BLOCK_ROWS).enumerate().filter_map(block).collect()
    }

    fn blocks_in_place(&self, table: &Table, split: &Split) -> Vec<(usize, String)> {
        self.blocks(&self.rows[&table.id], |item| split.row_counts[item as usize] == 1)
    }
}

/// Writes the sources of one run, whose profile has function ids for symbols.
struct SourceWriter<'s> {
    store: &'s mut Store,
    profile: &'s RunProfile,
    run_id: i64,
    ids: std::ops::RangeInclusive<i64>,
}

impl Store {
    pub(super) fn write_sources(&mut self, run_id: i64, profile: &RunProfile) -> Result<()> {
        let [first, last] = id_range(run_id, SOURCE_BITS);
        let mut writer = SourceWriter { store: self, profile, run_id, ids: first..=last };
        let function_id = |table: &Table, row| table.symbols.as_ref().map_or(0, |ids| ids[row]);
        let mut functions = Items::new(&function_id);
        writer.write_metrics(Scope::Functions, &mut functions)?;
        writer.write_hotspots(&mut functions)?;
        writer.write_metrics(Scope::WholeRun, &mut Items::new(&|_, _| 1))?;
        for kind in profile.breakdown_kinds() {
            let item = |table: &Table, row| table.item(&kind, row);
            writer.write_metrics(Scope::Breakdown(&kind), &mut Items::new(&item))?;
        }
        Ok(())
    }

    pub(super) fn delete_sources(&self, run_id: i64) -> Result<()> {
        let sources = id_range(run_id, SOURCE_BITS);
        self.execute("DELETE FROM _hotspot_source WHERE id BETWEEN ? AND ?", sources)?;
        self.execute("DELETE FROM _metric_source WHERE id BETWEEN ? AND ?", sources)?;
        let sql = "DELETE FROM _run_table WHERE run_id = ? RETURNING -id";
        let own_tables = select(&self.connection, sql, [run_id], |row| row.get(0))?;
        own_tables.into_iter().try_for_each(|id| self.delete_blocks(id))
    }
}

impl SourceWriter<'_> {
    fn write_metrics<I: Item>(&mut self, scope: Scope<'_>, items: &mut Items<'_, I>) -> Result<()> {
        let profile = self.profile;
        for (tables, names) in &profile.suppliers(scope) {
            // `breakdowns` shows zeros, which `metrics` leaves out.
            let split = items.split(tables, matches!(scope, Scope::Breakdown(_)))?;
            for table in tables {
                // Each of `tables` has all of `names`.
                let supplies_all = names.len() == table.columns.len();
                let mut supplied = vec![if supplies_all { '1' } else { '0' }; table.columns.len()];
                for name in names.iter().filter(|_| !supplies_all) {
                    table.column_named(name).inspect(|&column| supplied[column] = '1');
                }
                let blocks = items.blocks_in_place(table, &split);
                self.add_metric_sources(scope, table.id, &String::from_iter(supplied), blocks)?;
            }
            if !split.own.is_empty() {
                let series = |name| profile.series(scope, MetricSelector::Metric(name));
                let columns = names.iter().copied().filter_map(series).collect_vec();
                let own_id = self.write_own_table(items, &columns.iter().collect_vec(), &split)?;
                let blocks = items.blocks(&split.own, |_| true);
                self.add_metric_sources(scope, own_id, &"1".repeat(names.len()), blocks)?;
            }
        }
        Ok(())
    }

    /// A row of `hotspots` reads four columns at one position, so they stay in their report only
    /// if they are all in the same one.
    fn write_hotspots(&mut self, functions: &mut Items<'_, u32>) -> Result<()> {
        let profile = self.profile;
        let time = profile.series(Scope::Functions, MetricSelector::Role(Role::CpuTime));
        let [clockticks, instructions] = profile.clockticks_and_instructions(Scope::Functions);
        let weight = profile.weight(Scope::Functions).filter(|weight| weight.metric != CPU_TIME);
        let columns = [time, clockticks, instructions, weight.map(|weight| weight.parts)];
        let present = columns.iter().flatten().collect_vec();
        let tables_of = |parts: &[Series<'_>]| parts.iter().map(|own| own.table.id).collect_vec();
        let is_lined_up = present.iter().map(|parts| tables_of(parts)).all_equal()
            && present.iter().copied().flatten().all(|series| series.column.is_some());
        present.iter().copied().flatten().for_each(|series| functions.add(series.table));
        let in_place = present.first().filter(|_| is_lined_up).into_iter().copied().flatten();
        let in_place = in_place.map(|series| series.table).collect_vec();
        let split = functions.split(&in_place, true)?;
        for (part, table) in in_place.iter().enumerate() {
            let positions = columns.each_ref().map(|parts| parts.as_ref()?[part].column);
            let blocks = functions.blocks_in_place(table, &split);
            self.add_hotspot_sources(table.id, positions, blocks)?;
        }
        if split.own.is_empty() {
            return Ok(());
        }
        let own_id = self.write_own_table(functions, &present, &split)?;
        let mut next_position = 0..;
        let positions =
            columns.each_ref().map(|parts| parts.as_ref().and_then(|_| next_position.next()));
        self.add_hotspot_sources(own_id, positions, functions.blocks(&split.own, |_| true))
    }

    /// Gives the new table's id.
    fn write_own_table<I: Item>(
        &mut self,
        items: &Items<'_, I>,
        columns: &[&Vec<Series<'_>>],
        split: &Split,
    ) -> Result<i64> {
        let store = &mut *self.store;
        store.execute("INSERT INTO _run_table (run_id) VALUES (?)", [self.run_id])?;
        let id = -store.connection.last_insert_rowid();
        let mut pooled = Vec::new();
        for parts in columns {
            let metric_id = store.dictionary.metric_id(&store.connection, parts[0].name)?;
            let (cells, _) = EncodedColumn::new(&items.pool(parts, &split.own));
            pooled.push((metric_id, parts[0].unit.adds(), cells));
        }
        let pooled = pooled.iter().map(|(metric_id, adds, cells)| (*metric_id, *adds, cells));
        store.write_blocks(id, &pooled.collect_vec())?;
        Ok(id)
    }

    fn add_metric_sources(
        &mut self,
        scope: Scope<'_>,
        table_id: i64,
        supplied: &str,
        blocks: Vec<(usize, String)>,
    ) -> Result<()> {
        let (scope, kind) = match scope {
            Scope::Functions => ("function", None),
            Scope::WholeRun => ("run", None),
            Scope::Breakdown(kind) => ("breakdown", Some(kind)),
        };
        for (number, items) in blocks {
            let (id, first_block) = (self.next_id()?, block_id(table_id, number, 0));
            let values = params![id, scope, kind, first_block, supplied, items];
            self.store.execute("INSERT INTO _metric_source VALUES (?, ?, ?, ?, ?, ?)", values)?;
        }
        Ok(())
    }

    /// `positions` are the columns of CPU time, clockticks, instructions and any other weight.
    fn add_hotspot_sources(
        &mut self,
        table_id: i64,
        positions: [Option<usize>; 4],
        blocks: Vec<(usize, String)>,
    ) -> Result<()> {
        for (number, items) in blocks {
            let [time, clockticks, instructions, weight] =
                positions.map(|column| Some(block_id(table_id, number, column?)));
            let id = self.next_id()?;
            let values = params![id, time, clockticks, instructions, weight.or(time), items];
            self.store.execute("INSERT INTO _hotspot_source VALUES (?, ?, ?, ?, ?, ?)", values)?;
        }
        Ok(())
    }

    fn next_id(&mut self) -> Result<i64> {
        self.ids.next().ok_or_else(|| anyhow!("a run has more than 2^{SOURCE_BITS} blocks of rows"))
    }
}
