//! The breakdown by rank and function, of a file that holds all ranks.

use std::ops::Range;

use itertools::Itertools;

use super::table_builder::TableBuilder;
use crate::input::error::Result;
use crate::input::limits::RANKS;
use crate::profile::kind::ReportKind;
use crate::profile::metric::{PROCESS, Unit};
use crate::profile::report::Report;
use crate::profile::symbol::{OTHER_FUNCTIONS, Symbols};

/// Past either size, the coldest functions share one row in each rank.
const MAX_ROWS: usize = 250_000;
const MAX_CELLS: usize = 2_000_000;

/// A column has a value for each function and rank.
pub struct RankTable {
    ranks: Vec<u32>,
    functions: Vec<u32>,
    /// By symbol, its position in `functions`.
    positions: Vec<usize>,
    columns: Vec<(String, Unit, Vec<f64>)>,
}

impl RankTable {
    /// `frames` has the symbol of each call path. `weigh` gives their self weights, if they are needed.
    pub fn new(
        ranks: Vec<u32>,
        frames: &[u32],
        metrics: usize,
        weigh: impl FnOnce() -> Result<Vec<f64>>,
        symbols: &mut Symbols,
    ) -> Result<Self> {
        RANKS.check(ranks.len())?;
        let room = (MAX_ROWS.min(MAX_CELLS / metrics.max(1)) / ranks.len().max(1)).max(1);
        let mut functions = frames.iter().copied().unique().collect_vec();
        if functions.len() > room {
            let weights = frames.iter().copied().zip(weigh()?).into_grouping_map().sum();
            let weight = |symbol| weights.get(symbol).copied().unwrap_or(0.0);
            functions = functions
                .iter()
                .sorted_by(|a, b| weight(b).total_cmp(&weight(a)))
                .copied()
                .collect();
            functions.truncate(room - 1);
            functions.push(symbols.number_by_name(OTHER_FUNCTIONS)?);
        }
        let mut positions = vec![room - 1; symbols.len()];
        (0..).zip(&functions).for_each(|(position, symbol)| positions[*symbol as usize] = position);
        Ok(Self { ranks, functions, positions, columns: Vec::new() })
    }

    pub fn empty_column(&self) -> Vec<f64> {
        vec![0.0; self.functions.len() * self.ranks.len()]
    }

    /// Where a column has this function's value for each rank.
    pub fn cells_of(&self, symbol: u32) -> Range<usize> {
        let start = self.positions[symbol as usize] * self.ranks.len();
        start..start + self.ranks.len()
    }

    /// The first column gives the shares.
    pub fn add_column(&mut self, name: &str, unit: Unit, values: Vec<f64>) {
        self.columns.push((name.to_owned(), unit, values));
    }

    pub fn add_to(self, report: &mut Report) -> Result<()> {
        let mut table = TableBuilder::new(ReportKind::WORKERS, true, &[PROCESS]);
        for (name, unit, _) in &self.columns {
            table.column(name, *unit)?;
        }
        let items = self.ranks.iter().map(|rank| [rank.to_string()]).collect_vec();
        for (cell, (symbol, item)) in self.functions.iter().cartesian_product(&items).enumerate() {
            let values = self.columns.iter().map(|(.., values)| values[cell]);
            if values.clone().any(|value| value != 0.0) {
                let row = table.push_row(Some(*symbol), item)?;
                table.add_row(row, values);
            }
        }
        table.sampled = self.columns.into_iter().next().map(|(name, ..)| name);
        if table.rows() == 0 { Ok(()) } else { report.add(table.finish()?) }
    }
}
