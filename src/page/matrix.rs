//! Each run's shares as a sparse matrix, which the page's script averages over its selection.

use std::hash::Hash;

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use super::problem::Problem;
use crate::analysis::stacks::run_shares::Shares;
use crate::campaign::run::Run;

/// A larger matrix keeps 7 digits of each share, and not all 16.
const MAX_EXACT_CELLS: usize = 250_000;

#[derive(Default, Serialize)]
pub struct Matrix {
    /// For each run its number of cells, or -1 if it lacks such data.
    pub lengths: Vec<i64>,
    value_bytes: usize,
    pub columns: usize,
    /// How many columns did not fit, and the largest share that one has of a run.
    pub left_out: usize,
    pub largest_left_out: f64,
    /// Why no run has such data.
    pub error: Option<Problem>,
    /// Each cell's column less that of the one before it in its run.
    #[serde(skip)]
    steps: Vec<u32>,
    #[serde(skip)]
    rounded_values: Vec<f32>,
    /// The same values with all their digits, up to `MAX_EXACT_CELLS` of them.
    #[serde(skip)]
    exact_values: Vec<f64>,
}

#[derive(Default)]
struct Tally {
    cells: usize,
    sum: f64,
    max: f64,
}

impl Matrix {
    pub fn lacking(runs: &[Run], error: &anyhow::Error) -> Self {
        let error = Some(Problem::of(error));
        Self { lengths: vec![-1; runs.len()], value_bytes: 8, error, ..Self::default() }
    }

    /// The matrix of what `read` gives, and the key of each column. `order` has the keys that come
    /// first. Past `budget` cells it keeps whole columns, by their mean and by their largest share in
    /// turn. A key takes up as much room as `cost` cells.
    pub fn of<K: Hash + Eq>(
        runs: &[Run],
        order: Vec<K>,
        (budget, cost): (usize, impl Fn(&K) -> Result<usize>),
        mut read: impl FnMut(&Run) -> Result<Shares<K>>,
    ) -> Result<(Self, Vec<K>)> {
        let mut tallies: IndexMap<K, Tally, foldhash::fast::RandomState> =
            order.into_iter().map(|key| (key, Tally::default())).collect();
        for run in runs {
            for (key, share) in read(run)?.unwrap_or_default() {
                let tally = tallies.entry(key).or_default();
                tally.cells += 1;
                tally.sum += share.max(0.0);
                tally.max = tally.max.max(share);
            }
        }
        let ranked = |value: fn(&Tally) -> f64| {
            (0..tallies.len()).sorted_by(|&a, &b| value(&tallies[b]).total_cmp(&value(&tallies[a])))
        };
        let (mut is_kept, mut used) = (vec![false; tallies.len()], 0);
        for position in ranked(|tally| tally.sum).interleave(ranked(|tally| tally.max)).unique() {
            let Some((key, tally)) = tallies.get_index(position) else { continue };
            used += tally.cells + cost(key)?;
            if used > budget {
                break;
            }
            is_kept[position] = true;
        }
        let (mut matrix, mut flags) = (Self::default(), is_kept.into_iter());
        tallies.retain(|_, tally| {
            let is_kept = flags.next() == Some(true);
            if !is_kept {
                matrix.leave_out(tally.max);
            }
            is_kept
        });
        matrix.columns = tallies.len();
        let cells = tallies.values().map(|tally| tally.cells).sum();
        matrix.steps.reserve_exact(cells);
        matrix.rounded_values.reserve_exact(cells);
        let cell = |(key, share): (K, f64)| Some((tallies.get_index_of(&key)? as u32, share));
        for run in runs {
            matrix.push(read(run)?.map(|shares| shares.into_iter().filter_map(cell).collect()));
        }
        Ok((matrix, tallies.into_keys().collect()))
    }

    pub fn leave_out(&mut self, largest_share: f64) {
        self.left_out += 1;
        self.largest_left_out = self.largest_left_out.max(largest_share);
    }

    /// Adds the next run. The shares of one column are summed.
    pub fn push(&mut self, shares: Shares<u32>) {
        let (start, mut last, has_data) = (self.cells(), 0, shares.is_some());
        let mut cells = shares.unwrap_or_default();
        cells.sort_unstable_by_key(|(column, _)| *column);
        for of_column in cells.chunk_by(|(a, _), (b, _)| a == b) {
            let (column, _) = of_column[0];
            self.steps.push(column - std::mem::replace(&mut last, column));
            let share: f64 = of_column.iter().map(|(_, share)| share).sum();
            self.rounded_values.push(share as f32);
            self.exact_values.extend((self.cells() <= MAX_EXACT_CELLS).then_some(share));
        }
        self.lengths.push(if has_data { (self.cells() - start) as i64 } else { -1 });
        self.value_bytes = if self.cells() <= MAX_EXACT_CELLS { 8 } else { 4 };
    }

    pub fn cells(&self) -> usize {
        self.steps.len()
    }

    /// The steps and then the values, each as all their lowest bytes, then all their second bytes and
    /// so on, which compresses better.
    pub fn byte_planes(&self) -> impl Iterator<Item = Vec<u8>> {
        let of_steps =
            |plane: usize| self.steps.iter().map(|step| step.to_le_bytes()[plane]).collect();
        let of_values = |plane: usize| match self.value_bytes {
            8 => self.exact_values.iter().map(|share| share.to_le_bytes()[plane]).collect(),
            _ => self.rounded_values.iter().map(|share| share.to_le_bytes()[plane]).collect(),
        };
        (0..4).map(of_steps).chain((0..self.value_bytes).map(of_values))
    }
}
