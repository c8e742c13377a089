//! A straight line through points of which some are only lower bounds (Tobit regression).

use statrs::distribution::{Continuous, Normal};

use super::distributions::normal_tail;
use super::estimate::Estimate;
use super::moments::Moments;

const MAX_STEPS: usize = 200;
/// A bound this many deviations below the line says nothing.
const FAR: f64 = 6.0;

pub struct Point {
    pub x: f64,
    pub y: f64,
    /// The true y is at least this.
    pub is_bound: bool,
}

type Vector = [f64; 3];
type Matrix = [Vector; 3];

fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// For a symmetric matrix, by Cramer's rule.
fn solve([a, b, c]: Matrix, right: Vector) -> Vector {
    let cross = |u: Vector, v: Vector| {
        [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]]
    };
    [cross(b, c), cross(c, a), cross(a, b)].map(|row| dot(row, right) / dot(a, cross(b, c)))
}

/// The log-likelihood, its gradient and its information. The parameters are the intercept, the slope
/// and 1, each over the deviation, in which the likelihood is concave (Olsen, 1978).
fn likelihood(rows: &[(Vector, bool)], parameters: Vector) -> (f64, Vector, Matrix) {
    let (mut sum, mut gradient, mut information) = (0.0, [0.0; 3], [[0.0; 3]; 3]);
    for &(row, is_bound) in rows {
        let z = dot(row, parameters);
        let (log, slope, curvature) = if !is_bound {
            gradient[2] += 1.0 / parameters[2];
            information[2][2] += parameters[2].powi(-2);
            (parameters[2].ln() - z * z / 2.0, -z, 1.0)
        } else if z > -30.0 {
            let mills = Normal::standard().pdf(z) / normal_tail(-z);
            (normal_tail(-z).ln(), mills, mills * (mills + z))
        } else {
            // The tail underflows, and its asymptote is exact enough.
            (Normal::standard().ln_pdf(z) - (-z).ln(), -z - 1.0 / z, 1.0)
        };
        sum += log;
        for i in 0..3 {
            gradient[i] += slope * row[i];
            (0..3).for_each(|j| information[i][j] += curvature * row[i] * row[j]);
        }
    }
    (sum, gradient, information)
}

/// The slope by maximum likelihood, if the exact points have one. Its error is widened to agree with
/// least squares where there are no bounds.
pub fn slope(points: &[Point]) -> Option<Estimate> {
    let exact: Moments =
        points.iter().filter(|own| !own.is_bound).map(|own| (own.x, own.y)).collect();
    let plain = exact.slope()?;
    let excess = |own: &Point| own.y - exact.fitted(own.x);
    let reach = FAR * exact.residual_variance().sqrt();
    if points.iter().all(|own| !own.is_bound || excess(own) <= 1e-9 - reach) {
        return Some(plain);
    }
    // Fitting what least squares leaves keeps the numbers small.
    let centre = points.iter().map(|own| own.x).sum::<f64>() / points.len() as f64;
    let rows: Vec<_> =
        points.iter().map(|own| ([1.0, own.x - centre, -excess(own)], own.is_bound)).collect();
    let misses = points.iter().filter(|own| !own.is_bound || excess(own) > 0.0).map(excess);
    let deviation = (misses.map(|miss| miss * miss).sum::<f64>() / exact.n as f64).sqrt();
    let mut parameters = [0.0, 0.0, 1.0 / deviation.max(1e-9)];
    for _ in 0..MAX_STEPS {
        let (now, gradient, information) = likelihood(&rows, parameters);
        let step = solve(information, gradient);
        if dot(step, gradient) < 1e-12 * rows.len() as f64 {
            let ([_, slope, precision], n) = (parameters, exact.n as f64);
            let change = [0.0, 1.0 / precision, -slope / (precision * precision)];
            let variance = dot(change, solve(information, change)) * n / (n - 2.0);
            return Some(Estimate::new(plain.value + slope / precision, variance, n - 2.0));
        }
        let mut shorter = (0..40)
            .map(|halvings| [0, 1, 2].map(|i| parameters[i] + step[i] / 2f64.powi(halvings)));
        parameters = shorter.find(|&next| next[2] > 0.0 && likelihood(&rows, next).0 >= now)?;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;

    #[test]
    fn the_fit_agrees_with_the_likelihood_maximised_by_scipy() {
        let y = [0.1, 2.3, 3.6, 6.4, 7.7, 9.0, 9.0, 9.0];
        let point = |(x, y): (usize, f64)| Point { x: x as f64, y, is_bound: y == 9.0 };
        let fit = slope(&y.into_iter().enumerate().map(point).collect::<Vec<_>>()).unwrap();
        assert_close(fit.value, 1.9309666);
        assert!((fit.margin() / 0.3876868 - 1.0).abs() < 1e-3, "{}", fit.margin());
    }
}
