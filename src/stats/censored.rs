//! A straight line through points of which some are only lower bounds (Tobit regression).

use statrs::distribution::{Continuous, Normal};

use super::distributions::normal_tail;
use super::estimate::Estimate;
use super::moments::Moments;

const MAX_STEPS: usize = 200;
/// A lower bound this many standard deviations below the line does not affect the fit.
const NEGLIGIBLE_DEVIATIONS: f64 = 6.0;

pub struct Point {
    pub x: f64,
    pub y: f64,
    /// Whether `y` is only a lower bound (right-censored).
    pub is_bound: bool,
}

type Vector = [f64; 3];
type Matrix = [Vector; 3];

fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// Solves a symmetric linear system by Cramer's rule.
fn solve([a, b, c]: Matrix, right: Vector) -> Vector {
    let cross = |u: Vector, v: Vector| {
        [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]]
    };
    [cross(b, c), cross(c, a), cross(a, b)].map(|row| dot(row, right) / dot(a, cross(b, c)))
}

/// The log-likelihood, its gradient and the observed information. The parameters are
/// (intercept/σ, slope/σ, 1/σ), in which it is concave (Olsen, 1978). With z = (fitted − y)/σ, an
/// exact point adds ln(1/σ) − z²/2, and a lower bound adds ln Φ(z).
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
            // Φ(z) underflows here, so use its asymptote φ(z)/−z.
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

/// Newton's method with step halving. Returns the best parameters and their information.
fn maximise(rows: &[(Vector, bool)], mut parameters: Vector) -> Option<(Vector, Matrix)> {
    for _ in 0..MAX_STEPS {
        let (current, gradient, information) = likelihood(rows, parameters);
        let step = solve(information, gradient);
        if dot(step, gradient) < 1e-12 * rows.len() as f64 {
            return Some((parameters, information));
        }
        let mut trials = (0..40)
            .map(|halvings| [0, 1, 2].map(|i| parameters[i] + step[i] / 2f64.powi(halvings)));
        parameters =
            trials.find(|&trial| trial[2] > 0.0 && likelihood(rows, trial).0 >= current)?;
    }
    None
}

/// The maximum-likelihood slope, if the n exact points have a slope. Its variance is by the delta
/// method, times n / (n − 2) so that it equals that of least squares when there are no bounds.
pub fn slope(points: &[Point]) -> Option<Estimate> {
    let exact: Moments =
        points.iter().filter(|point| !point.is_bound).map(|point| (point.x, point.y)).collect();
    let (least_squares, n) = (exact.slope()?, exact.n as f64);
    let residual = |point: &Point| point.y - exact.fitted(point.x);
    let negligible = 1e-9 - NEGLIGIBLE_DEVIATIONS * exact.residual_variance().sqrt();
    if points.iter().all(|point| !point.is_bound || residual(point) <= negligible) {
        return Some(least_squares);
    }
    // Fitting the residuals of least squares keeps the numbers small.
    let mean_x = points.iter().map(|point| point.x).sum::<f64>() / points.len() as f64;
    let row = |point: &Point| ([1.0, point.x - mean_x, -residual(point)], point.is_bound);
    let rows: Vec<_> = points.iter().map(row).collect();
    let errors = points.iter().filter(|point| !point.is_bound || residual(point) > 0.0);
    let deviation = (errors.map(residual).map(|error| error * error).sum::<f64>() / n).sqrt();
    let ([_, slope, precision], information) =
        maximise(&rows, [0.0, 0.0, 1.0 / deviation.max(1e-9)])?;
    let gradient = [0.0, 1.0 / precision, -slope / (precision * precision)];
    let variance = dot(gradient, solve(information, gradient)) * n / (n - 2.0);
    Some(Estimate::new(least_squares.value + slope / precision, variance, n - 2.0))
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
