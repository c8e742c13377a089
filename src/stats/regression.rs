//! Tests on the values themselves, which confirm the tests on their ranks.

use itertools::Itertools;

use super::association::Confounder;
use super::describe::dot;
use super::distributions::f_tail;
use super::estimate::Estimate;

/// The standardised slope of `y` on `x`. Its variance is the HC3 sandwich estimator, which allows
/// unequal noise: Σ (x·residual / (1 − leverage))² / Sxx².
pub fn robust_slope(x: &[f64], y: &[f64], confounder: &Confounder) -> Estimate {
    let (x, y) = (confounder.residuals(x), confounder.residuals(y));
    let squares = dot(&x, &x);
    let slope = dot(&x, &y) / squares;
    let term = |((x, y), leverage): ((&f64, &f64), f64)| match *x {
        // A group's only member has x = 0 and a leverage of 1, and adds nothing.
        0.0 => 0.0,
        _ => (x * (y - slope * x) / (1.0 - leverage - x * x / squares).max(1e-9)).powi(2),
    };
    let terms = x.iter().zip(&y).zip(confounder.leverages(x.len())).map(term);
    let degrees = x.len() as f64 - confounder.degrees_used() as f64 - 1.0;
    // In standard deviations of y, so that a tiny share is not taken for rounding.
    let scale = (squares / dot(&y, &y)).sqrt();
    Estimate::new(slope * scale, terms.sum::<f64>() * (scale / squares).powi(2), degrees)
}

/// The p of a one-way ANOVA of `y`: F = (SS(between) / df(between)) / (SS(within) / df(within)).
pub fn analysis_of_variance(categories: &[usize], y: &[f64], confounder: &Confounder) -> f64 {
    let y = confounder.residuals(y);
    let groups = categories.iter().copied().zip(y.iter().copied()).into_group_map();
    let sorted = groups.iter().sorted_by_key(|(category, _)| **category);
    let between: f64 = sorted.map(|(_, y)| y.iter().sum::<f64>().powi(2) / y.len() as f64).sum();
    let within = (dot(&y, &y) - between).max(0.0);
    let df_between = groups.len() as f64 - 1.0;
    let df_within = y.len() as f64 - confounder.degrees_used() as f64 - df_between;
    f_tail(between / df_between / (within / df_within), [df_between, df_within])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;

    const X: [f64; 8] = [1.0, 2.0, 2.0, 4.0, 5.0, 6.0, 7.0, 7.0];
    const Y: [f64; 8] = [0.0, 0.0, 3.0, 1.0, 3.0, 9.0, 4.0, 8.0];

    #[test]
    fn the_sandwich_error_agrees_with_statsmodels() {
        assert_close(robust_slope(&X, &Y, &Confounder::None).p(), 0.031443248);
        let groups = Confounder::Groups(vec![vec![0, 2, 4, 6], vec![1, 3, 5, 7]]);
        assert_close(robust_slope(&X, &Y, &groups).p(), 0.084960837);
    }

    #[test]
    fn the_analysis_of_variance_agrees_with_scipy() {
        let p = analysis_of_variance(&[0, 0, 0, 1, 1, 2, 2, 2], &Y, &Confounder::None);
        assert_close(p, 0.037283963);
    }
}
