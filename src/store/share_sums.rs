//! Keeps each function's shares of all runs added up. They are whole numbers, so taking a run's
//! shares off again leaves no error.

use anyhow::Result;
use itertools::Itertools;

use super::ranking::Weights;
use super::snapshot::Snapshot;
use super::writer::Store;

const UNITS_PER_RUN: f64 = (1u64 << 32) as f64;

impl Store {
    /// Adds the shares of a run whose whole weight is `total`. A `sign` of -1 takes them off.
    pub(super) fn count_shares(&mut self, weights: &Weights, total: f64, sign: i64) -> Result<()> {
        let mut entries = Vec::with_capacity(weights.len());
        weights.each(|symbol, weight| entries.push((symbol as u32, weight)));
        for (symbol, weight) in entries {
            let function_id = self.db.function_id(symbol)?;
            let units = (weight / total * UNITS_PER_RUN) as u64 + 1;
            *self.pending.share_sums.entry(function_id).or_default() += sign * units as i64;
        }
        Ok(())
    }

    /// Deletes a run's weights, and takes its shares off.
    pub(super) fn delete_ranking(&mut self, run_id: i64) -> Result<()> {
        let sql = "DELETE FROM _ranking WHERE run_id = ?1
                   RETURNING weights, (SELECT weight FROM _run WHERE id = ?1)";
        let deleted: Vec<_> = self.db.select(sql, [run_id], |row| {
            Ok(Weights::from_stored(row.get_ref(0)?.as_blob()?).zip(row.get(1)?))
        })?;
        let mut deleted = deleted.into_iter().flatten();
        deleted.try_for_each(|(weights, total)| self.count_shares(&weights, total, -1))
    }

    pub(super) fn write_share_sums(&mut self) -> Result<()> {
        let sql =
            "INSERT INTO _share_sum VALUES (?1, ?2) ON CONFLICT DO UPDATE SET shares = shares + ?2";
        let changes = self.pending.share_sums.drain().filter(|(_, change)| *change != 0);
        changes.sorted_unstable().try_for_each(|change| self.db.execute(sql, change))
    }
}

impl Snapshot {
    /// The symbols of the `count` functions whose shares of all runs add up to most, in ascending
    /// order, and a sum that no other function exceeds. `None` if no other function is known.
    pub fn hottest_symbols(&self, count: usize) -> Result<Option<(Vec<u32>, f64)>> {
        let sql = "SELECT function_id, shares FROM _share_sum ORDER BY shares DESC LIMIT ?";
        let sums: Vec<(u32, f64)> = self.db.rows(sql, [count + 1])?;
        let Some((_, next)) = sums.get(count) else { return Ok(None) };
        let mut symbols = Vec::new();
        for &(function_id, _) in &sums[..count] {
            let sql = "SELECT id FROM _symbol WHERE function_id = ?";
            for symbol in self.db.column::<_, Vec<_>>(sql, [function_id])? {
                self.db.set_function_id(symbol, function_id);
                symbols.push(symbol);
            }
        }
        symbols.sort_unstable();
        Ok(Some((symbols, next / UNITS_PER_RUN)))
    }
}
