//! The overall result of comparing two configs, which results and notes both carry.

use super::terms::{MeasureName, PairName};
use crate::stats::LEVEL;
use crate::stats::estimate::Estimate;

/// What the new config is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Faster,
    Slower,
    /// The finished pairs say one thing, and counting the unfinished runs reverses it.
    Mixed,
}

impl Verdict {
    /// For a change that is slower where `cost` is above 0, if its adjusted p-value `q` is significant.
    pub fn of(cost: f64, q: f64) -> Option<Self> {
        (q < LEVEL).then_some(if cost > 0.0 { Self::Slower } else { Self::Faster })
    }
}

/// Counts the pairs that the new config finishes less or more often than the base.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Finishing {
    pub no_longer: usize,
    pub less_often: usize,
    pub newly: usize,
    pub more_often: usize,
}

#[derive(Debug, Clone)]
pub struct Total {
    /// The base, then the new config.
    pub configs: [String; 2],
    pub measure: MeasureName,
    pub is_time: bool,
    /// 1 where more is slower, and -1 where more is faster.
    pub direction: f64,
    /// The mean logarithm of new over base: on the finished pairs, and with unfinished runs penalised.
    pub finished: Estimate,
    pub penalised: Estimate,
    /// The p-value that decides the verdict.
    pub p: f64,
    pub is_mixed: bool,
    pub pairs: usize,
    pub finished_pairs: usize,
    pub only_finished_pair: Option<PairName>,
    /// Whether a pair shares other factors besides its instance.
    pub has_other_factors: bool,
    pub has_repeats: bool,
    pub finishing: Finishing,
}

/// The further runs that would settle a comparison.
pub struct MoreRuns {
    /// How many times the present runs.
    pub times: f64,
    pub pairs: f64,
    /// Whether the noise is mostly that of sampling or of repeats, so that more repeats would do too.
    pub would_repeats_help: bool,
}

impl Total {
    /// `q` is `p`, adjusted for any other comparisons.
    pub fn verdict_at(&self, q: f64) -> Option<Verdict> {
        let verdict = Verdict::of(self.direction * self.penalised.value, q)?;
        Some(if self.is_mixed { Verdict::Mixed } else { verdict })
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.verdict_at(self.p)
    }

    /// Whether the finished pairs alone show a change.
    pub fn has_finished_change(&self) -> bool {
        self.finished.p() < LEVEL
    }

    /// What would tell `estimate` from a value `distance` away, if any number of runs would.
    pub fn more_runs(&self, estimate: &Estimate, distance: f64) -> Option<MoreRuns> {
        let times = estimate.times_to_detect(distance)?;
        let pairs = (times * self.finished_pairs as f64).ceil();
        Some(MoreRuns { times, pairs, would_repeats_help: estimate.is_mostly_known_noise() })
    }
}
