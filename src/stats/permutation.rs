//! The p of a rank test by shuffling, where few or much-tied values make its usual one too small.

use itertools::Itertools;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use super::SEED;

/// Drawing stops once this many draws were as extreme as the data (Besag and Clifford, 1991).
const ENOUGH_EXCEEDANCES: usize = 20;
const MAX_DRAWS: usize = 100_000;
const MAX_MOVES: usize = 10_000_000;

/// A category has a sum of its own and the score 1. All values of a number share one sum.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Score {
    pub sum: usize,
    pub factor: f64,
}

/// The commonest of `values`, and the positions of the others.
pub fn uncommon<T: Copy + PartialOrd>(values: &[T]) -> (T, Vec<usize>) {
    let sorted =
        values.iter().sorted_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    let commonest =
        sorted.dedup_with_count().max_by_key(|own| own.0).map_or(values[0], |own| *own.1);
    (commonest, values.iter().positions(|own| *own != commonest).collect())
}

/// Values that are shuffled among themselves. Only the uncommon ones of the sparser side need move.
enum Stratum {
    MovesScores { commonest: Score, moved: Vec<Score>, pool: Vec<f64> },
    MovesValues { excesses: Vec<f64>, pool: Vec<Score> },
}

impl Stratum {
    /// Adds to `sums` what they would be if the sparser side had only its commonest value.
    fn new(scores: Vec<Score>, values: Vec<f64>, sums: &mut [f64]) -> Self {
        let ((commonest, moved), (usual, others)) = (uncommon(&scores), uncommon(&values));
        if moved.len() <= others.len() {
            sums[commonest.sum] += commonest.factor * values.iter().sum::<f64>();
            let moved = moved.iter().map(|&own| scores[own]).collect();
            return Self::MovesScores { commonest, moved, pool: values };
        }
        scores.iter().for_each(|score| sums[score.sum] += score.factor * usual);
        let excesses = others.iter().map(|&own| values[own] - usual).collect();
        Self::MovesValues { excesses, pool: scores }
    }

    /// Adds one shuffle to `sums`, and says how many values it moved.
    fn draw(&mut self, random: &mut ChaCha8Rng, sums: &mut [f64]) -> usize {
        match self {
            Self::MovesScores { commonest, moved, pool } => {
                for (score, value) in moved.iter().zip(pool.partial_shuffle(random, moved.len()).0)
                {
                    sums[score.sum] += score.factor * *value;
                    sums[commonest.sum] -= commonest.factor * *value;
                }
                moved.len()
            }
            Self::MovesValues { excesses, pool } => {
                let drawn = pool.partial_shuffle(random, excesses.len()).0;
                drawn.iter().zip(&*excesses).for_each(|(own, by)| sums[own.sum] += own.factor * by);
                excesses.len()
            }
        }
    }
}

/// How often shuffling `values` within each of the `strata` gives sums of scores times values that
/// are as far from 0 as the real ones.
pub fn p(scores: &[Score], values: &[f64], strata: &[Vec<usize>]) -> f64 {
    let mut sizes = vec![0.0; scores.iter().map(|own| own.sum + 1).max().unwrap_or(0)];
    let (mut sums, mut unmoved) = (sizes.clone(), sizes.clone());
    for &member in strata.iter().flatten() {
        sizes[scores[member].sum] += 1.0;
        sums[scores[member].sum] += scores[member].factor * values[member];
    }
    let statistic = |sums: &[f64]| -> f64 {
        sums.iter().zip(&sizes).map(|(sum, size): (_, &f64)| sum * sum / size.max(1.0)).sum()
    };
    let observed = statistic(&sums) * (1.0 - 1e-9);
    let stratum = |members: &Vec<usize>| {
        let (scores, values) = members.iter().map(|&own| (scores[own], values[own])).unzip();
        Stratum::new(scores, values, &mut unmoved)
    };
    let mut strata = strata.iter().map(stratum).collect_vec();
    let mut random = ChaCha8Rng::seed_from_u64(SEED);
    let (mut draws, mut exceedances, mut moves) = (0, 0, 0);
    while draws < MAX_DRAWS && moves < MAX_MOVES {
        sums.copy_from_slice(&unmoved);
        moves += sums.len();
        strata.iter_mut().for_each(|own| moves += 1 + own.draw(&mut random, &mut sums));
        draws += 1;
        exceedances += usize::from(statistic(&sums) >= observed);
        if exceedances == ENOUGH_EXCEEDANCES {
            return exceedances as f64 / draws as f64;
        }
    }
    (exceedances + 1) as f64 / (draws + 1) as f64
}
