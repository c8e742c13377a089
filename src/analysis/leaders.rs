//! The start of a ranking, found without adding up the functions that cannot be in it.

use anyhow::Result;

use super::groups::By;
use super::ranking::Ranking;
use super::{Analysis, cached};

pub const LEADERS: usize = 24;
/// A few more are added up, since ties and unequal repeats make the stored sums inexact.
const CANDIDATES: usize = 28;

impl Analysis {
    /// A ranking whose first [`LEADERS`] groups are exactly those of [`Self::ranking`].
    pub fn leaders(&self) -> Result<&Ranking> {
        match cached(&self.leaders, || self.rank_candidates())? {
            Some(ranking) => Ok(ranking),
            None => self.ranking(),
        }
    }

    fn rank_candidates(&self) -> Result<Option<Ranking>> {
        // The stored sums are of self weights by function, over all runs.
        if self.by != By::Function
            || self.inclusive
            || !self.has_every_run
            || self.ranking.get().is_some()
        {
            return Ok(None);
        }
        let Some((symbols, others_sum)) = self.snapshot.hottest_symbols(CANDIDATES)? else {
            return Ok(None);
        };
        let ranking = self.rank(self.snapshot.weights_of(&symbols)?)?;
        // No run counts for more than one of the instance with the fewest.
        let fewest_runs = self.instances()?.iter().map(|own| own.len()).min().unwrap_or(1);
        let others_mean = others_sum / (fewest_runs * ranking.instances) as f64;
        let last = ranking.groups.get(LEADERS - 1);
        let is_sure = last.is_some_and(|last| last.mean_share > others_mean * (1.0 + 1e-9));
        is_sure.then(|| self.noted(ranking)).transpose()
    }
}
