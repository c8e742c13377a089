//! The overall result of comparing two configs, which results and notes both carry.

use super::terms::{ChangedAnswer, Difference, MeasureName, PairName, Reason};
use crate::stats::LEVEL;
use crate::stats::estimate::Estimate;

/// What the new config is. Where the direction is not known, `Faster` stands for a lower value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Faster,
    Slower,
    /// The finished pairs say one thing, and the unfinished runs or the other clock reverse it.
    Mixed,
    /// For a function that only the base has, or only the new config.
    Gone,
    New,
}

impl Verdict {
    /// For a change that is slower where `cost` is above 0, if its adjusted p-value `q` is significant.
    pub fn of(cost: f64, q: f64) -> Option<Self> {
        (q < LEVEL).then_some(if cost > 0.0 { Self::Slower } else { Self::Faster })
    }
}

/// A pair whose value is 0 on one side only, and which therefore has no ratio.
#[derive(Debug, Clone)]
pub struct ZeroChange {
    pub pair: PairName,
    /// Of the base and the new side.
    pub means: [f64; 2],
    /// Otherwise the 0 may be chance.
    pub is_clear: bool,
}

impl ZeroChange {
    pub fn rises(&self) -> bool {
        self.means[0] == 0.0
    }

    /// Whether it is a change for the worse, with the `direction` of a [`Total`].
    pub fn is_worse(&self, direction: f64) -> bool {
        self.rises() == (direction > 0.0)
    }

    pub fn verdict(&self, direction: f64) -> Option<Verdict> {
        let verdict = if self.is_worse(direction) { Verdict::Slower } else { Verdict::Faster };
        self.is_clear.then_some(verdict)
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

/// What keeps a comparison from a verdict, and would do so with any number of such runs.
#[derive(Debug, Clone, PartialEq)]
pub enum Hindrance {
    /// The sides ran on these CPU models, whose effect cannot be told from that of the configs.
    Processors(Vec<String>),
    Batches,
    BusyMachine,
    /// It leaves no pair to compare.
    Unlike(Difference),
}

#[derive(Debug, Clone)]
pub struct Total {
    /// The base, then the new config.
    pub configs: [String; 2],
    pub measure: MeasureName,
    pub is_time: bool,
    /// 1 where more is slower, and -1 where more is faster.
    pub direction: f64,
    /// Otherwise `direction` is not known, and no change may be called faster or slower.
    pub is_directed: bool,
    /// The mean logarithm of new over base: on the finished pairs, and with unfinished runs penalised.
    pub finished: Estimate,
    pub penalised: Estimate,
    /// The p-value that decides the verdict.
    pub p: f64,
    pub is_mixed: bool,
    pub pairs: usize,
    /// The pairs that have a ratio.
    pub finished_pairs: usize,
    pub zero_changes: Vec<ZeroChange>,
    /// The pairs that both sides finished, but one without a usable value, by reason.
    pub without_value: Vec<(Reason, Vec<PairName>)>,
    /// Whether unfinished or missing runs are the only reason why pairs have no ratio.
    pub lacks_only_unfinished: bool,
    /// The pairs that no longer finish, beyond chance. It is empty unless `compare` or `history` asks.
    pub broken: Vec<PairName>,
    /// The pairs in which the base finished a run, and those in which the new config did.
    pub finished_by_side: [usize; 2],
    /// The pairs of which each side has no run at all.
    pub unrun_by_side: [usize; 2],
    pub only_finished_pair: Option<PairName>,
    /// Whether a pair shares other factors besides its instance.
    pub has_other_factors: bool,
    pub has_repeats: bool,
    pub has_timeouts: bool,
    /// Whether the sides are known to have run in turn.
    pub took_turns: bool,
    /// Whether they are known not to have, and the measure depends on the machine's speed.
    pub is_of_batches: bool,
    pub finishing: Finishing,
    pub changed_answers: Vec<ChangedAnswer>,
    pub hindrance: Option<Hindrance>,
    /// The same comparison by elapsed time if this one is by CPU time, and the reverse.
    pub other_clock: Option<Box<Total>>,
    /// It is of wall time with idle threads, and elapsed time says otherwise. So it has no verdict.
    pub is_overruled: bool,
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
    /// By its measure alone. `q` is `p`, adjusted for any other comparisons.
    pub fn verdict_at(&self, q: f64) -> Option<Verdict> {
        let by_ratio = Verdict::of(self.direction * self.penalised.value, q);
        let by_zeros = self.zero_changes.iter().filter_map(|change| change.verdict(self.direction));
        let mut verdicts = by_ratio.into_iter().chain(by_zeros);
        match verdicts.next().filter(|_| !self.is_overruled)? {
            first if verdicts.any(|other| other != first) => Some(Verdict::Mixed),
            _ if self.is_mixed && by_ratio.is_some() => Some(Verdict::Mixed),
            // A few values that fall to 0 do not outweigh a possible loss on the other pairs.
            Verdict::Faster if self.direction * self.penalised.value > 1e-9 => None,
            verdict => Some(verdict),
        }
    }

    /// Whether some pair clearly changes from or to 0.
    pub fn has_zero_change(&self) -> bool {
        self.zero_changes.iter().any(|change| change.is_clear)
    }

    /// Whether the pairs that have a value on both sides show exactly no change.
    pub fn is_unchanged(&self) -> bool {
        self.finished.value.abs() + self.finished.margin() < 1e-9 && self.zero_changes.is_empty()
    }

    /// The pairs that have a value on both sides.
    pub fn measured_pairs(&self) -> usize {
        self.finished_pairs + self.zero_changes.len()
    }

    /// The log ratio of all those pairs. There is none if one clearly changes from or to 0.
    pub fn log_ratio(&self) -> Estimate {
        if self.has_zero_change() { Estimate::UNKNOWN } else { self.finished }
    }

    /// The pairs behind `log_ratio`, or behind the verdict if there is no ratio.
    pub fn counted_pairs(&self) -> usize {
        if self.has_zero_change() { self.measured_pairs() } else { self.finished_pairs }
    }

    /// By both clocks. The other one is a second test, so alone it needs half the level.
    pub fn verdict_of_both(&self, [q, other_q]: [f64; 2]) -> Option<Verdict> {
        let by_other = |q| self.other_clock.as_ref()?.verdict_at(q);
        let tests = if self.is_overruled { 1.0 } else { 2.0 };
        let verdict = self.verdict_at(q).or(by_other(tests * other_q))?;
        // An adjustment for other comparisons must not hide that the clocks disagree.
        let mut unadjusted = self.clocks().filter_map(|clock| clock.verdict_at(clock.p));
        let is_disputed = unadjusted.any(|other| other != verdict);
        Some(if is_disputed { Verdict::Mixed } else { verdict }).filter(|found| self.allows(*found))
    }

    /// This comparison and that by the other clock, as far as a verdict heeds them.
    pub fn clocks(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.other_clock.as_deref()).filter(|clock| !clock.is_overruled)
    }

    /// The first of [`Self::clocks`].
    pub fn heeded(&self) -> &Self {
        self.clocks().next().unwrap_or(self)
    }

    /// Nothing about a config whose answers changed is called faster.
    pub fn allows(&self, verdict: Verdict) -> bool {
        verdict != Verdict::Faster || self.changed_answers.is_empty()
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.verdict_of_both([self.p, self.other_clock.as_ref().map_or(f64::NAN, |other| other.p)])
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
