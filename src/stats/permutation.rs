//! Monte Carlo permutation tests, for small or heavily tied samples, whose asymptotic p is too small.

use std::cmp::Ordering;

use itertools::Itertools;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use super::SEED;

/// Sampling stops once this many draws were as extreme as the data (Besag and Clifford, 1991).
const ENOUGH_EXCEEDANCES: usize = 20;
const MAX_DRAWS: usize = 100_000;
const MAX_OPERATIONS: usize = 10_000_000;

/// An observation adds `weight` × its value to the sum of its `category`. A categorical variable
/// has weights of 1. A numeric variable has a single category, and its ranks as the weights.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Score {
    pub category: usize,
    pub weight: f64,
}

/// The most frequent of `values`, and the positions of all other values.
pub fn mode_and_others<T: Copy + PartialOrd>(values: &[T]) -> (T, Vec<usize>) {
    let sorted = values.iter().sorted_by(|a, b| a.partial_cmp(b).unwrap_or(Ordering::Equal));
    let most_frequent = sorted.dedup_with_count().max_by_key(|(count, _)| *count);
    let mode = most_frequent.map_or(values[0], |(_, mode)| *mode);
    (mode, values.iter().positions(|value| *value != mode).collect())
}

/// Observations that are permuted among themselves. It is enough to draw partners for the scores,
/// or for the values, that differ from their mode. The variant is the side that has fewer.
enum Stratum {
    SparseScores { mode: Score, others: Vec<Score>, values: Vec<f64> },
    SparseValues { deviations: Vec<f64>, scores: Vec<Score> },
}

impl Stratum {
    /// Adds to `baseline` the sums that result if the sparse side equals its mode everywhere.
    fn new(scores: Vec<Score>, values: Vec<f64>, baseline: &mut [f64]) -> Self {
        let (mode, other_scores) = mode_and_others(&scores);
        let (modal_value, other_values) = mode_and_others(&values);
        if other_scores.len() <= other_values.len() {
            baseline[mode.category] += mode.weight * values.iter().sum::<f64>();
            let others = other_scores.iter().map(|&index| scores[index]).collect();
            return Self::SparseScores { mode, others, values };
        }
        scores.iter().for_each(|score| baseline[score.category] += score.weight * modal_value);
        let deviations = other_values.iter().map(|&index| values[index] - modal_value).collect();
        Self::SparseValues { deviations, scores }
    }

    /// Adds one random permutation's difference from the baseline to `sums`. Returns the number of
    /// partners drawn.
    fn draw(&mut self, random: &mut ChaCha8Rng, sums: &mut [f64]) -> usize {
        match self {
            Self::SparseScores { mode, others, values } => {
                let (drawn, _) = values.partial_shuffle(random, others.len());
                for (score, value) in others.iter().zip(drawn) {
                    sums[score.category] += score.weight * *value;
                    sums[mode.category] -= mode.weight * *value;
                }
                others.len()
            }
            Self::SparseValues { deviations, scores } => {
                let (drawn, _) = scores.partial_shuffle(random, deviations.len());
                for (score, deviation) in drawn.iter().zip(&*deviations) {
                    sums[score.category] += score.weight * deviation;
                }
                deviations.len()
            }
        }
    }
}

/// The p of the statistic Σ sum² / size over the categories, when `values` are permuted within each
/// of the `strata`.
pub fn p_value(scores: &[Score], values: &[f64], strata: &[Vec<usize>]) -> f64 {
    let mut sizes = vec![0.0; scores.iter().map(|score| score.category + 1).max().unwrap_or(0)];
    let (mut sums, mut baseline) = (sizes.clone(), sizes.clone());
    for &member in strata.iter().flatten() {
        sizes[scores[member].category] += 1.0;
        sums[scores[member].category] += scores[member].weight * values[member];
    }
    let statistic = |sums: &[f64]| -> f64 {
        sums.iter().zip(&sizes).map(|(sum, size): (_, &f64)| sum * sum / size.max(1.0)).sum()
    };
    let observed = statistic(&sums) * (1.0 - 1e-9);
    let stratum = |members: &Vec<usize>| {
        let (scores, values) = members.iter().map(|&index| (scores[index], values[index])).unzip();
        Stratum::new(scores, values, &mut baseline)
    };
    let mut strata = strata.iter().map(stratum).collect_vec();
    let mut random = ChaCha8Rng::seed_from_u64(SEED);
    let (mut draws, mut exceedances, mut operations) = (0, 0, 0);
    while draws < MAX_DRAWS && operations < MAX_OPERATIONS {
        sums.copy_from_slice(&baseline);
        operations += sums.len();
        for stratum in &mut strata {
            operations += 1 + stratum.draw(&mut random, &mut sums);
        }
        draws += 1;
        exceedances += usize::from(statistic(&sums) >= observed);
        if exceedances == ENOUGH_EXCEEDANCES {
            return exceedances as f64 / draws as f64;
        }
    }
    (exceedances + 1) as f64 / (draws + 1) as f64
}
