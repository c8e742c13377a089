//! Adds up the records of either format, and makes the report's tables of them.

use chrono::DateTime;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use itertools::Itertools;

use super::cells::Cells;
use super::columns::{Column, Quantity};
use crate::command_line::Secrets;
use crate::input::error::{InputError, Result, damaged_if, damaged_text};
use crate::input::limits::{CELLS, COLUMNS, ROWS, STACK_DEPTH};
use crate::profile::kind::ReportKind;
use crate::profile::metric::{WALL_TIME, WALL_TIME_WITHOUT_UNIT};
use crate::profile::report::{Report, Tags};
use crate::profile::symbol::OUTSIDE_REGIONS;
use crate::profile::table::ROOT;
use crate::readers::call_tree::CallTree;
use crate::readers::rank_table::RankTable;
use crate::readers::regions::{self, Thread};
use crate::readers::start_time;

const RANK: &str = "mpi.rank";

/// Who made a record, and whether it counts.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    rank: Option<u32>,
    thread: Option<u64>,
    /// Such records repeat the time of the others.
    is_time_series: bool,
}

/// An attribute that says something of a record's origin.
#[derive(Clone, Copy)]
pub enum OriginKey {
    Rank,
    Thread,
    Channel,
}

impl OriginKey {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            RANK => Some(Self::Rank),
            "omp.thread.id" | "pthread.id" => Some(Self::Thread),
            "spot.channel" => Some(Self::Channel),
            _ => None,
        }
    }
}

pub fn whole_number<T: std::str::FromStr>(text: &str) -> Result<T> {
    text.parse().map_err(|_| damaged_text(text, "is not a whole number"))
}

impl Origin {
    pub fn set(&mut self, key: OriginKey, text: &str) -> Result<()> {
        match key {
            OriginKey::Rank => self.rank = Some(whole_number(text)?),
            OriginKey::Thread => self.thread = Some(whole_number(text)?),
            OriginKey::Channel => self.is_time_series = text == "timeseries",
        }
        Ok(())
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            rank: self.rank.or(other.rank),
            thread: self.thread.or(other.thread),
            is_time_series: self.is_time_series || other.is_time_series,
        }
    }
}

pub struct Records {
    tree: CallTree,
    /// Of each call path.
    depths: Vec<usize>,
    origins: IndexSet<Origin, RandomState>,
    cells: Cells,
    /// Each with its values by cell, which are NaN or missing where no record gave one.
    columns: Vec<(Column, Vec<f64>)>,
    pub globals: Vec<(String, String)>,
}

impl Records {
    pub fn new() -> Self {
        let (depths, origins, cells, columns, globals) = Default::default();
        Self { tree: CallTree::new(ReportKind::CALIPER), depths, origins, cells, columns, globals }
    }

    /// The column's number, if it is one that is read.
    pub fn column(&mut self, name: &str, per_second: Option<f64>) -> Result<Option<usize>> {
        let Some(column) = Column::named(name, per_second) else { return Ok(None) };
        self.columns.push((column, Vec::new()));
        COLUMNS.check(self.columns.len()).map(|()| Some(self.columns.len() - 1))
    }

    /// The call path of the region `symbol` within the path `parent`.
    pub fn path(&mut self, parent: u32, symbol: u32) -> Result<u32> {
        let path = self.tree.child(parent, symbol)?;
        let depth = self.depths.get(parent as usize).map_or(1, |depth| depth + 1);
        self.depths.resize(self.tree.builder.rows(), depth);
        STACK_DEPTH.check(depth).map(|()| path)
    }

    /// The call path of the regions of `inner` within those of `outer`.
    pub fn joined(&mut self, outer: u32, inner: u32) -> Result<u32> {
        if outer == ROOT || inner == ROOT {
            return Ok(outer.min(inner));
        }
        let symbols = self.tree.ancestry(inner).map(|path| self.tree.frames()[path as usize]);
        symbols
            .collect_vec()
            .into_iter()
            .rev()
            .try_fold(outer, |path, symbol| self.path(path, symbol))
    }

    fn position_of(&mut self, origin: Origin) -> Result<usize> {
        if self.origins.last() == Some(&origin) {
            return Ok(self.origins.len() - 1);
        }
        let (position, _) = self.origins.insert_full(origin);
        ROWS.check(self.origins.len()).map(|()| position)
    }

    /// Adds one record's values, each with the number of its column.
    pub fn add(&mut self, origin: Origin, path: u32, values: &[(usize, f64)]) -> Result<()> {
        if origin.is_time_series || values.is_empty() {
            return Ok(());
        }
        let origin = self.position_of(origin)?;
        let cell = self.cells.number(origin as u32, path);
        CELLS.check(self.cells.keys.len() * self.columns.len())?;
        for &(column, value) in values {
            damaged_if(
                !(0.0..f64::INFINITY).contains(&value),
                "a time or count is negative or no number",
            )?;
            let sums = &mut self.columns[column].1;
            match sums.get_mut(cell) {
                Some(sum) => *sum = sum.max(0.0) + value,
                None => {
                    sums.resize(cell, f64::NAN);
                    sums.push(value);
                }
            }
        }
        Ok(())
    }

    /// The cell of the nearest enclosing region that has a value.
    fn enclosing_cell(&mut self, cell: usize, values: &[f64]) -> Option<usize> {
        let (origin, path) = self.cells.keys[cell];
        let mut cells =
            self.tree.ancestry(path).skip(1).filter_map(|path| self.cells.find(origin, path));
        cells.find(|cell| !values[*cell].is_nan())
    }

    /// The best column of each quantity, in seconds if it has a unit. Time comes first.
    fn take_columns(&mut self) -> Vec<(Column, Vec<f64>)> {
        let filled = self.columns.drain(..).filter(|(_, values)| !values.is_empty());
        let sorted = filled.sorted_by_key(|(column, _)| column.preference());
        let mut best = sorted.dedup_by(|a, b| a.0.quantity == b.0.quantity).collect_vec();
        for (column, values) in &mut best {
            values.resize(self.cells.keys.len(), f64::NAN);
            values.iter_mut().for_each(|value| *value /= column.per_second.unwrap_or(1.0));
        }
        best
    }

    fn self_values(&mut self, column: &Column, mut values: Vec<f64>) -> Vec<f64> {
        let inclusive = if column.is_inclusive { values.clone() } else { Vec::new() };
        values.iter_mut().for_each(|value| *value = value.max(0.0));
        for cell in inclusive.iter().positions(|value| *value > 0.0) {
            self.enclosing_cell(cell, &inclusive)
                .inspect(|outer| values[*outer] -= inclusive[cell]);
        }
        values
    }

    fn global<T: std::str::FromStr>(&self, name: &str) -> Result<Option<T>> {
        let found = self.globals.iter().find(|(known, text)| known == name && !text.is_empty());
        found.map(|(_, text)| whole_number(text)).transpose()
    }

    pub fn finish(mut self, report: &mut Report) -> Result<()> {
        add_globals(&self.globals, &mut report.tags)?;
        let mut columns = self.take_columns();
        let longest =
            columns.extract_if(.., |(column, _)| column.quantity == Quantity::LongestTime).last();
        let Some((Column { quantity: Quantity::Time, per_second, .. }, _)) = columns.first() else {
            return Err(InputError::new(
                "no record has a time that adds up, such as `sum#time.duration`",
                "the file is cut off, or is no region profile",
                "run the program with CALI_CONFIG=spot or CALI_CONFIG=hatchet-region-profile",
            ));
        };
        let weight = if per_second.is_some() { WALL_TIME } else { WALL_TIME_WITHOUT_UNIT };
        let (columns, values): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        let metrics = columns.iter().zip(values).map(|(column, values)| {
            let name = if let Quantity::Counter(name) = &column.quantity { name } else { weight };
            let mut values = self.self_values(column, values);
            regions::drop_negative(&mut values, name, report);
            (name, column.unit(), values)
        });
        let metrics = metrics.collect_vec();

        // A file of one rank may state it only once.
        let of_file = Origin { rank: self.global(RANK)?, ..Origin::default() };
        let origins = self.origins.iter().map(|origin| origin.or(of_file)).collect_vec();
        let ranks = origins.iter().filter_map(|origin| origin.rank).sorted().dedup().collect_vec();
        let rank_count = match ranks.len() {
            0 => self
                .global("mpi.world.size")?
                .map_or_else(|| self.global("jobsize"), |size| Ok(Some(size)))?,
            count => Some(count),
        };
        let threads = self.threads(&origins, &metrics[0].2, !ranks.is_empty());
        let elapsed = match longest
            .filter(|(column, _)| ranks.is_empty() && column.per_second.is_some())
        {
            Some((_, times)) => {
                let is_outermost = |cell: &usize| self.enclosing_cell(*cell, &times).is_none();
                Some((0..times.len()).filter(is_outermost).map(|cell| times[cell].max(0.0)).sum())
            }
            None if ranks.is_empty() && rank_count > Some(1) => None,
            None => threads.iter().map(|thread| thread.weight).reduce(f64::max),
        };

        // This frees any index for what follows.
        let mut cells = std::mem::take(&mut self.cells).keys;
        if cells.iter().any(|(_, path)| *path == ROOT) {
            let outside = self.tree.child(ROOT, report.symbols.number_by_name(OUTSIDE_REGIONS)?)?;
            cells
                .iter_mut()
                .filter(|(_, path)| *path == ROOT)
                .for_each(|(_, path)| *path = outside);
        }
        for (name, unit, values) in &metrics {
            let column = self.tree.builder.column(name, *unit)?;
            for ((_, path), value) in cells.iter().zip(values) {
                self.tree.builder.add(*path as usize, column, *value);
            }
        }
        let positions =
            origins.iter().map(|origin| ranks.binary_search(&origin.rank?).ok()).collect_vec();
        let (frames, by_path) = (self.tree.frames(), &self.tree.builder.columns[0].values);
        let weigh = || Ok(by_path.iter().map(|weight| weight.max(0.0)).collect());
        let mut by_rank = RankTable::new(ranks, frames, metrics.len(), weigh, &mut report.symbols)?;
        for (name, unit, values) in &metrics {
            let mut sums = by_rank.empty_column();
            for ((origin, path), value) in cells.iter().zip(values) {
                if let Some(position) = positions[*origin as usize] {
                    sums[by_rank.cells_of(frames[*path as usize])][position] += value;
                }
            }
            by_rank.add_column(name, *unit, sums);
        }
        regions::add_functions(self.tree.into_builder(), weight, report)?;
        by_rank.add_to(report)?;
        if !threads.iter().map(|thread| thread.rank).all_unique() {
            regions::add_threads(&threads, weight, metrics[0].1, report)?;
        }
        regions::add_whole_run(
            ReportKind::CALIPER,
            elapsed.filter(|_| weight == WALL_TIME),
            rank_count,
            report,
        )
    }

    /// Among records with ranks, one without a rank may be a sum over several, and is left out.
    fn threads(&self, origins: &[Origin], times: &[f64], has_ranks: bool) -> Vec<Thread> {
        let mut totals = vec![0.0; origins.len()];
        self.cells
            .keys
            .iter()
            .zip(times)
            .for_each(|((origin, _), time)| totals[*origin as usize] += time);
        let known =
            origins.iter().zip(totals).filter(|(origin, _)| origin.rank.is_some() || !has_ranks);
        // The first thread has no number until a parallel region starts.
        let keyed = known
            .map(|(origin, time)| ((origin.rank.unwrap_or(0), origin.thread.unwrap_or(0)), time));
        let sums = keyed.into_grouping_map().sum().into_iter().sorted_by_key(|(key, _)| *key);
        sums.map(|((rank, number), weight)| Thread { rank, number, weight, at_barriers: 0.0 })
            .collect()
    }
}

fn add_globals(globals: &[(String, String)], tags: &mut Tags) -> Result<()> {
    for (name, value) in globals {
        regions::add_metadata(tags, name, value)?;
    }
    let start = tags.get("launchdate").and_then(|seconds| seconds.parse().ok());
    if let Some(start) = start.and_then(|seconds| DateTime::from_timestamp(seconds, 0)) {
        start_time::add(tags, start);
    }
    // It is a list, such as `[./app,--password,1234]`.
    if let Some(list) = tags.get_mut("cmdline") {
        let command = list.trim_matches(['[', ']']).replace(',', " ");
        let masked = Secrets::of(&command, &Tags::new()).mask_command(&command);
        if masked != command {
            *list = masked;
        }
    }
    Ok(())
}
