//! Weighted least squares on categorical terms, for balanced and unbalanced designs.

use itertools::Itertools;

use super::describe::dot;

/// A balanced design needs a few steps, and a very unbalanced one some tens.
const MAX_STEPS: usize = 300;

/// A categorical variable: each observation's level, from 0 to `count` − 1.
pub struct Term {
    pub levels: Vec<u32>,
    pub count: usize,
}

impl Term {
    pub fn of<T: std::hash::Hash + Eq>(values: impl IntoIterator<Item = T>) -> Self {
        let mut known = indexmap::IndexSet::<T, foldhash::fast::RandomState>::default();
        let levels = values.into_iter().map(|level| known.insert_full(level).0 as u32).collect();
        Self { levels, count: known.len() }
    }

    pub fn crossed(&self, other: &Self) -> Self {
        Self::of(self.levels.iter().zip(&other.levels))
    }

    /// The sum of `values` at each level.
    fn sums(&self, values: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.count];
        self.levels.iter().zip(values).for_each(|(&level, value)| sums[level as usize] += value);
        sums
    }
}

pub struct Fit {
    /// The effect of each level of each term, up to a constant per term.
    pub effects: Vec<Vec<f64>>,
    pub residuals: Vec<f64>,
    /// Σ weight·residual².
    pub squares: f64,
}

/// Fits `y` as a sum of the terms' effects, by conjugate gradients on the normal equations. The
/// preconditioner (Jacobi) divides by each level's total weight.
pub fn fit(terms: &[&Term], y: &[f64], weights: &[f64]) -> Fit {
    let weighted = |values: &[f64]| values.iter().zip(weights).map(|(a, b)| a * b).collect_vec();
    let squares = |values: &[f64]| dot(&weighted(values), values);
    let sizes = terms.iter().map(|term| term.sums(weights)).collect_vec();
    let mut effects = terms.iter().map(|term| vec![0.0; term.count]).collect_vec();
    let (mut direction, mut residuals) = (effects.clone(), y.to_vec());
    let (tolerance, mut last_norm) = (1e-16 * squares(y), f64::INFINITY);
    for _ in 0..MAX_STEPS {
        // The preconditioned gradient is the weighted mean residual of each level.
        let weighted_residuals = weighted(&residuals);
        let sums = terms.iter().flat_map(|term| term.sums(&weighted_residuals));
        let means = sums.zip(sizes.iter().flatten()).map(|(sum, size)| sum / size).collect_vec();
        let levels = means.iter().zip(sizes.iter().flatten());
        let norm: f64 = levels.map(|(mean, size)| mean * mean * size).sum();
        if norm <= tolerance {
            break;
        }
        let beta = norm / std::mem::replace(&mut last_norm, norm);
        for (step, mean) in direction.iter_mut().flatten().zip(means) {
            *step = mean + beta * *step;
        }
        let change = predict(terms, &direction, y.len());
        let alpha = norm / squares(&change);
        for (effect, step) in effects.iter_mut().flatten().zip(direction.iter().flatten()) {
            *effect += alpha * step;
        }
        residuals.iter_mut().zip(change).for_each(|(residual, step)| *residual -= alpha * step);
    }
    Fit { effects, squares: squares(&residuals), residuals }
}

/// For each of `n` observations, the sum of the `effects` of its levels.
fn predict(terms: &[&Term], effects: &[Vec<f64>], n: usize) -> Vec<f64> {
    let mut sums = vec![0.0; n];
    for (term, effects) in terms.iter().zip(effects) {
        sums.iter_mut().zip(&term.levels).for_each(|(sum, &level)| *sum += effects[level as usize]);
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;

    #[test]
    fn an_unbalanced_design_agrees_with_statsmodels() {
        let terms = [[0, 0, 0, 1, 1, 2, 2], [0, 1, 2, 0, 1, 1, 2]].map(Term::of);
        let (y, weights) =
            ([1.0, 2.0, 6.0, 2.0, 5.0, 4.0, 9.0], [1.0, 2.0, 1.0, 1.0, 3.0, 1.0, 2.0]);
        let fit = fit(&terms.each_ref(), &y, &weights);
        assert_close(fit.squares, 2.0404040);
        assert_close(fit.effects[1][2] - fit.effects[1][0], 6.2525253);
    }
}
