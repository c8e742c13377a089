//! Percentile bootstrap intervals of column means and of their ranks.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::SEED;
use super::describe::quantile;

pub const RESAMPLES: usize = 1000;

pub struct Spread {
    /// The middle 95% of the resampled means, and of their ranks, where 1 is the largest.
    pub mean: [f64; 2],
    pub rank: [usize; 2],
}

/// Resamples the rows with replacement. Returns the spread of each column's mean.
pub fn resample(rows: &[Vec<f32>]) -> Vec<Spread> {
    let width = rows.first().map_or(0, Vec::len);
    let mut random = ChaCha8Rng::seed_from_u64(SEED);
    let (mut means, mut ranks) = (vec![Vec::new(); width], vec![Vec::new(); width]);
    for _ in 0..RESAMPLES {
        let mut sums = vec![0.0; width];
        for _ in rows {
            let drawn = &rows[random.random_range(0..rows.len())];
            sums.iter_mut().zip(drawn).for_each(|(sum, value)| *sum += f64::from(*value));
        }
        for (column, sum) in sums.iter().enumerate() {
            means[column].push(sum / rows.len() as f64);
            ranks[column].push(1.0 + sums.iter().filter(|other| *other > sum).count() as f64);
        }
    }
    let interval =
        |values: &mut Vec<f64>| [0.025, 0.975].map(|fraction| quantile(values, 0, fraction));
    let spread = |(means, ranks)| Spread {
        mean: interval(means),
        rank: interval(ranks).map(|rank| rank.round() as usize),
    };
    means.iter_mut().zip(&mut ranks).map(spread).collect()
}
