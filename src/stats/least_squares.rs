//! Least squares on categories, however unevenly they are crossed.

use itertools::Itertools;

use super::describe::dot;

/// An even design needs a few steps, and a very uneven one some tens.
const MAX_STEPS: usize = 300;

/// The level of each observation in one category, counted from 0.
pub struct Term {
    pub levels: Vec<u32>,
    pub count: usize,
}

impl Term {
    pub fn of<T: std::hash::Hash + Eq>(values: impl IntoIterator<Item = T>) -> Self {
        let mut known = indexmap::IndexSet::<T, foldhash::fast::RandomState>::default();
        let levels = values.into_iter().map(|own| known.insert_full(own).0 as u32).collect();
        Self { levels, count: known.len() }
    }

    pub fn crossed(&self, other: &Self) -> Self {
        Self::of(self.levels.iter().zip(&other.levels))
    }

    fn sums(&self, values: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.count];
        self.levels.iter().zip(values).for_each(|(&level, value)| sums[level as usize] += value);
        sums
    }
}

pub struct Fit {
    /// Of each term's levels, up to a constant.
    pub effects: Vec<Vec<f64>>,
    pub residuals: Vec<f64>,
    /// The weighted sum of their squares.
    pub squares: f64,
}

/// Fits `y` as a sum of the terms' effects, by conjugate gradients on the normal equations.
pub fn fit(terms: &[&Term], y: &[f64], weights: &[f64]) -> Fit {
    let weighted = |values: &[f64]| values.iter().zip(weights).map(|(a, b)| a * b).collect_vec();
    let sizes = terms.iter().map(|term| term.sums(weights)).collect_vec();
    let mut effects = terms.iter().map(|term| vec![0.0; term.count]).collect_vec();
    let (mut direction, mut residuals) = (effects.clone(), y.to_vec());
    let (negligible, mut last_slope) = (1e-16 * dot(&weighted(y), y), f64::INFINITY);
    for _ in 0..MAX_STEPS {
        let pulls = weighted(&residuals);
        let means = |(term, sizes): (&&Term, &Vec<f64>)| {
            term.sums(&pulls).iter().zip(sizes).map(|(sum, size)| sum / size).collect_vec()
        };
        let means = terms.iter().zip(&sizes).map(means).collect_vec();
        let levels = means.iter().flatten().zip(sizes.iter().flatten());
        let slope: f64 = levels.map(|(mean, size)| mean * mean * size).sum();
        if slope <= negligible {
            break;
        }
        let kept = slope / std::mem::replace(&mut last_slope, slope);
        let steps = direction.iter_mut().flatten().zip(means.iter().flatten());
        steps.for_each(|(own, mean)| *own = mean + kept * *own);
        let mut change = vec![0.0; y.len()];
        for (term, own) in terms.iter().zip(&direction) {
            change
                .iter_mut()
                .zip(&term.levels)
                .for_each(|(sum, &level)| *sum += own[level as usize]);
        }
        let length = slope / dot(&weighted(&change), &change);
        let steps = effects.iter_mut().flatten().zip(direction.iter().flatten());
        steps.for_each(|(effect, own)| *effect += length * own);
        residuals.iter_mut().zip(change).for_each(|(residual, own)| *residual -= length * own);
    }
    Fit { effects, squares: dot(&weighted(&residuals), &residuals), residuals }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;

    #[test]
    fn an_uneven_design_agrees_with_statsmodels() {
        let terms = [[0, 0, 0, 1, 1, 2, 2], [0, 1, 2, 0, 1, 1, 2]].map(Term::of);
        let (y, weights) =
            ([1.0, 2.0, 6.0, 2.0, 5.0, 4.0, 9.0], [1.0, 2.0, 1.0, 1.0, 3.0, 1.0, 2.0]);
        let fit = fit(&terms.each_ref(), &y, &weights);
        assert_close(fit.squares, 2.0404040);
        assert_close(fit.effects[1][2] - fit.effects[1][0], 6.2525253);
    }
}
