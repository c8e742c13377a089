//! Drops the contestants of a race as soon as they are shown not to be the best.
//!
//! Each has a wealth, which bets on every instance that it will cost more than the best of the others so
//! far. If it is in fact the best, that wealth cannot be expected to grow. By Ville's inequality it then
//! ever reaches w with a chance of at most 1/w, however often one looks (Waudby-Smith and Ramdas, 2024).
//!
//! On each instance, x = ln(cost / rival's cost) / ln(`MAX_RATIO`), at most 1. The wealth is multiplied
//! by 1 + f·(x − m) / (1 + m). With S the sum of the earlier x against that rival,
//! m = max(0, −S / instances left), and the stake is f = (S + `PRIOR`) / (Σx² + `PRIOR`), between 0 and
//! `MAX_STAKE`. Without a `penalty`, the error rates hold only if no ratio is above `MAX_RATIO`.
//!
//! The costs may be read in several ways. Then each reading has bets of its own, and a contestant loses
//! only if it loses in all of them.

use super::estimate::{Estimate, Sample};

/// One instance counts for at most this ratio, since a bet must know what it can lose.
pub const MAX_RATIO: f64 = 1e4;
/// The best is dropped in at most 2% of races, and one of two equals in at most 4%.
const DECISIVE_WEALTH: f64 = 50.0;
/// What that leaves of 5%, for the test of those that ran all instances.
const LEVEL_AT_THE_END: f64 = 0.01;
/// The part of its wealth that a contestant may lose on one instance.
const MAX_STAKE: f64 = 0.99;
/// It makes the first bets bold, before a mean and a variance are known.
const PRIOR: f64 = 0.5;

#[derive(Clone)]
struct Contestant {
    wealth: f64,
    /// Of what it has bet on.
    squares: f64,
    log_costs: f64,
}

/// Sums over the instances that two contestants both ran, of the logarithm of one's cost over the other's.
#[derive(Clone, Copy, Default)]
struct Pair {
    sum: f64,
    squares: f64,
    /// With each term scaled, and cut to lie between -1 and 1.
    bounded_sum: f64,
}

/// The costs of all contestants on one instance, in one reading.
pub struct Costs {
    pub logs: Vec<f64>,
    /// The cost of an unfinished run, if there is a fixed one. Bets then raise each cost to a 10,000th
    /// of that, so that no single loss is larger than they allow for.
    pub penalty: Option<f64>,
}

#[derive(Clone)]
struct Reading {
    contestants: Vec<Contestant>,
    pairs: Vec<Vec<Pair>>,
}

pub struct Contest {
    /// The first gives the order and the ratios, and the others break its ties.
    readings: Vec<Reading>,
    /// For each contestant that was dropped, after how many instances.
    dropped_after: Vec<Option<usize>>,
    counted: usize,
    all_instances: usize,
}

pub struct Standing {
    pub contestant: usize,
    pub instances: usize,
    /// The geometric mean of its costs over those of the first, on those instances.
    pub ratio: f64,
    /// Whether it is shown to be worse than the first.
    pub is_worse: bool,
    /// Whether some readings show it to differ from the first, and yet it is not worse in all.
    pub depends_on_reading: bool,
}

impl Reading {
    /// `live` are best first, and `left` counts the instances still to come, with this one.
    fn add(&mut self, costs: &Costs, live: &[usize], left: f64) {
        let log_floor = (costs.penalty.unwrap_or(0.0) / MAX_RATIO).ln();
        let floored: Vec<_> = costs.logs.iter().map(|cost| cost.max(log_floor)).collect();
        let scaled =
            |index: usize, other: usize| (floored[index] - floored[other]) / MAX_RATIO.ln();
        for &index in live {
            let rival = if index == live[0] { live[1] } else { live[0] };
            // A lead beyond the bound counts in full, as far as the wealth can pay for it.
            let excess = scaled(index, rival).min(1.0);
            let (so_far, contestant) =
                (self.pairs[index][rival].bounded_sum, &mut self.contestants[index]);
            // The best may have its worst instances still to come. But an excess so far is not held to
            // promise a lead on the rest, since it may be noise.
            let expected = (-so_far / left).max(0.0);
            // Kelly's stake is about the mean over the mean square.
            let stake = ((so_far + PRIOR) / (contestant.squares + PRIOR)).clamp(0.0, MAX_STAKE);
            contestant.wealth *=
                1.0 + (stake * (excess - expected) / (1.0 + expected)).max(-MAX_STAKE);
            contestant.squares += excess * excess;
            contestant.log_costs += costs.logs[index];
        }
        for (&index, &other) in itertools::iproduct!(live, live) {
            let (pair, log_ratio) =
                (&mut self.pairs[index][other], costs.logs[index] - costs.logs[other]);
            pair.sum += log_ratio;
            pair.squares += log_ratio * log_ratio;
            pair.bounded_sum += scaled(index, other).clamp(-1.0, 1.0);
        }
    }

    /// Ties keep their order.
    fn best_first(&self, mut live: Vec<usize>) -> Vec<usize> {
        live.sort_by(|a, b| {
            self.contestants[*a].log_costs.total_cmp(&self.contestants[*b].log_costs)
        });
        live
    }
}

impl Contest {
    /// The instances must then come in a random order.
    pub fn new(contestants: usize, all_instances: usize, readings: usize) -> Self {
        let reading = Reading {
            contestants: vec![
                Contestant { wealth: 1.0, squares: 0.0, log_costs: 0.0 };
                contestants
            ],
            pairs: vec![vec![Pair::default(); contestants]; contestants],
        };
        let (readings, dropped_after) = (vec![reading; readings], vec![None; contestants]);
        Self { readings, dropped_after, counted: 0, all_instances }
    }

    /// The number of instances so far.
    pub fn counted(&self) -> usize {
        self.counted
    }

    pub fn is_live(&self, contestant: usize) -> bool {
        self.dropped_after[contestant].is_none()
    }

    /// Best first.
    pub fn live(&self) -> Vec<usize> {
        let live = (0..self.dropped_after.len()).filter(|index| self.is_live(*index)).collect();
        self.readings.iter().rfold(live, |live, reading| reading.best_first(live))
    }

    pub fn is_over(&self) -> bool {
        let live = self.dropped_after.iter().filter(|instances| instances.is_none());
        self.counted == self.all_instances || live.count() < 2
    }

    /// Counts the next instance of a race that is not over, with its costs in each reading. The costs of
    /// dropped contestants are ignored.
    pub fn add(&mut self, costs: &[Costs]) {
        let (live, left) = (self.live(), (self.all_instances - self.counted) as f64);
        let mut leaders = Vec::new();
        for (reading, costs) in self.readings.iter_mut().zip(costs) {
            reading.add(costs, &reading.best_first(live.clone()), left);
            leaders.push(reading.best_first(live.clone())[0]);
        }
        self.counted += 1;
        for index in live.into_iter().filter(|index| !leaders.contains(index)) {
            let has_lost = |reading: &Reading| reading.contestants[index].wealth >= DECISIVE_WEALTH;
            self.dropped_after[index] = self.readings.iter().all(has_lost).then_some(self.counted);
        }
    }

    /// The first is the best of those that were not dropped.
    pub fn standings(&self) -> Vec<Standing> {
        let live = self.live();
        let level = LEVEL_AT_THE_END / (live.len() * (live.len() - 1) / 2) as f64;
        let standing = |(contestant, dropped_after): (usize, &Option<usize>)| {
            let instances = dropped_after.unwrap_or(self.counted);
            let sample = |reading: &Reading| {
                let Pair { sum, squares, .. } = reading.pairs[contestant][live[0]];
                Sample::from_sums(instances as f64, sum, squares)
            };
            let differs = |sample: Sample| {
                self.counted == self.all_instances && sample.mean != 0.0 && p_of(sample) < level
            };
            let samples = || self.readings.iter().map(sample);
            let is_worse = samples()
                .all(|sample| sample.mean > 0.0 && (dropped_after.is_some() || differs(sample)));
            let depends_on_reading = !is_worse && dropped_after.is_none() && samples().any(differs);
            let ratio = sample(&self.readings[0]).mean.exp();
            Standing { contestant, instances, ratio, is_worse, depends_on_reading }
        };
        let mut standings: Vec<_> = self.dropped_after.iter().enumerate().map(standing).collect();
        let is_first = |standing: &Standing| standing.contestant == live[0];
        standings.sort_by(|a, b| is_first(b).cmp(&is_first(a)).then(a.ratio.total_cmp(&b.ratio)));
        standings
    }
}

/// By the t test. Rounded costs may give equal ratios by chance, so those get the sign test.
fn p_of(sample: Sample) -> f64 {
    match sample.variance() > 1e-12 {
        true => Estimate::new(sample.mean, sample.variance() / sample.n, sample.n - 1.0).p(),
        false => 0.5_f64.powf(sample.n - 1.0),
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn race(table: &[Vec<f64>]) -> Contest {
        let mut contest = Contest::new(table[0].len(), table.len(), 1);
        while !contest.is_over() {
            contest.add(&[Costs { logs: table[contest.counted()].clone(), penalty: None }]);
        }
        contest
    }

    #[test]
    fn a_hundredfold_cost_is_dropped_after_ten_instances() {
        // Each multiplies the wealth by 1 + 0.99 / 2, and 1.495^9 < 50 < 1.495^10.
        let contest = race(&vec![vec![100_f64.ln(), 0.0]; 1000]);
        let last = contest.standings().pop().unwrap();
        assert_eq!((last.contestant, last.instances, last.is_worse), (0, 10, true));
        super::super::assert_close(last.ratio, 100.0);
    }

    #[test]
    fn a_lead_far_below_the_penalty_drops_nobody() {
        let mut contest = Contest::new(2, 300, 1);
        let costs = [Costs { logs: vec![0.002_f64.ln(), 0.00002_f64.ln()], penalty: Some(1e4) }];
        (0..100).for_each(|_| contest.add(&costs));
        assert_eq!(contest.live(), [1, 0]);
    }

    #[test]
    fn equal_contestants_rarely_have_a_winner() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut has_winner = |instances| {
            let mut costs = || vec![random.random_range(0.0..9.0), random.random_range(0.0..9.0)];
            let table: Vec<_> = (0..instances).map(|_| costs()).collect();
            race(&table).standings()[1].is_worse
        };
        for instances in [5, 50, 500] {
            assert!((0..400).filter(|_| has_winner(instances)).count() <= 20);
        }
    }

    #[test]
    fn rare_large_losses_are_not_overlooked() {
        // The first is 1.5 times as fast on 19 of 20 instances, and yet the worse.
        let mut random = ChaCha8Rng::seed_from_u64(2);
        let row = |instance: usize| vec![if instance.is_multiple_of(20) { 9.0 } else { -0.4 }, 0.0];
        let mut table: Vec<_> = (0..400).map(row).collect();
        let mut drops_the_best = || {
            rand::seq::SliceRandom::shuffle(&mut table[..], &mut random);
            !race(&table).is_live(1)
        };
        assert!((0..400).filter(|_| drops_the_best()).count() <= 8);
    }
}
