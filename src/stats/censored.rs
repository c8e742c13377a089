//! Parallel lines through groups of points, of which some are only lower bounds (Tobit regression).

use itertools::Itertools;
use statrs::distribution::{Continuous, Normal};

use super::distributions::normal_tail;
use super::estimate::Estimate;
use super::moments::Moments;

const MAX_STEPS: usize = 200;
/// A lower bound this many standard deviations below the line does not affect the fit.
const NEGLIGIBLE_DEVIATIONS: f64 = 6.0;

#[derive(Clone, Copy)]
pub struct Point {
    /// Each group has a constant of its own. They are numbered from 0.
    pub group: usize,
    pub x: f64,
    pub y: f64,
    /// Whether `y` is only a lower bound (right-censored).
    pub is_bound: bool,
}

/// The parameters in which the likelihood is concave (Olsen, 1978): each group's constant over σ, and
/// slope/σ and 1/σ.
#[derive(Clone)]
struct Parameters {
    constants: Vec<f64>,
    shared: [f64; 2],
}

/// The log-likelihood with its derivatives. The information has no terms between two constants, so
/// those are eliminated, which leaves a 2 × 2 system (its Schur complement).
#[derive(Default)]
struct Likelihood {
    value: f64,
    /// For each constant: its gradient, its information, and its information with the shared two.
    groups: Vec<(f64, f64, [f64; 2])>,
    gradient: [f64; 2],
    information: [[f64; 2]; 2],
}

/// With z = (fitted − y)/σ, an exact point adds ln(1/σ) − z²/2, and a lower bound adds ln Φ(z).
fn likelihood(points: &[Point], Parameters { constants, shared }: &Parameters) -> Likelihood {
    let mut sum =
        Likelihood { groups: vec![Default::default(); constants.len()], ..Default::default() };
    for point in points {
        let row = [point.x, -point.y];
        let z = constants[point.group] + dot(row, *shared);
        let (log, slope, curvature) = if !point.is_bound {
            sum.gradient[1] += 1.0 / shared[1];
            sum.information[1][1] += shared[1].powi(-2);
            (shared[1].ln() - z * z / 2.0, -z, 1.0)
        } else if z > -30.0 {
            let mills = Normal::standard().pdf(z) / normal_tail(-z);
            (normal_tail(-z).ln(), mills, mills * (mills + z))
        } else {
            // Φ(z) underflows here, so use its asymptote φ(z)/−z.
            (Normal::standard().ln_pdf(z) - (-z).ln(), -z - 1.0 / z, 1.0)
        };
        let (gradient, information, cross) = &mut sum.groups[point.group];
        (sum.value, *gradient, *information) =
            (sum.value + log, *gradient + slope, *information + curvature);
        for i in 0..2 {
            (sum.gradient[i], cross[i]) =
                (sum.gradient[i] + slope * row[i], cross[i] + curvature * row[i]);
            (0..2).for_each(|j| sum.information[i][j] += curvature * row[i] * row[j]);
        }
    }
    for &(gradient, information, cross) in
        sum.groups.iter().filter(|(_, information, _)| *information > 0.0)
    {
        for i in 0..2 {
            sum.gradient[i] -= cross[i] * gradient / information;
            (0..2).for_each(|j| sum.information[i][j] -= cross[i] * cross[j] / information);
        }
    }
    // Where all x are 0, this keeps the slope at 0.
    sum.information[0][0] += f64::from(points.iter().all(|point| point.x == 0.0));
    sum
}

fn dot(a: [f64; 2], b: [f64; 2]) -> f64 {
    a[0] * b[0] + a[1] * b[1]
}

fn solve([[a, b], [_, d]]: [[f64; 2]; 2], [first, second]: [f64; 2]) -> [f64; 2] {
    [d * first - b * second, a * second - b * first].map(|value| value / (a * d - b * b))
}

/// Newton's method with step halving. The `points` are residuals of least squares, which keeps the
/// numbers small.
fn maximise(points: &[Point], groups: usize) -> Option<(Parameters, Likelihood)> {
    let errors = points.iter().filter(|point| !point.is_bound || point.y > 0.0);
    let deviation =
        (errors.clone().map(|point| point.y.powi(2)).sum::<f64>() / errors.count() as f64).sqrt();
    let mut best =
        Parameters { constants: vec![0.0; groups], shared: [0.0, 1.0 / deviation.max(1e-9)] };
    for _ in 0..MAX_STEPS {
        let current = likelihood(points, &best);
        let step = solve(current.information, current.gradient);
        let (mut gain, mut constant_steps) = (dot(step, current.gradient), Vec::new());
        for &(gradient, information, cross) in &current.groups {
            let information = information.max(f64::MIN_POSITIVE);
            gain += gradient * gradient / information;
            constant_steps.push((gradient - dot(cross, step)) / information);
        }
        if gain < 1e-12 * points.len() as f64 {
            return Some((best, current));
        }
        let moved = |scale: f64| Parameters {
            constants: best
                .constants
                .iter()
                .zip(&constant_steps)
                .map(|(value, step)| value + scale * step)
                .collect(),
            shared: [0, 1].map(|i| best.shared[i] + scale * step[i]),
        };
        let mut trials = (0..40).map(|halvings| moved(0.5f64.powi(halvings)));
        best = trials.find(|trial| {
            trial.shared[1] > 0.0 && likelihood(points, trial).value >= current.value
        })?;
    }
    None
}

pub struct Line {
    pub slope: Estimate,
    /// Within the groups, of the exact points.
    pub r_squared: f64,
    /// The points that tell something of the slope, and how many of them are exact.
    pub points: usize,
    pub exact_points: usize,
}

/// The maximum-likelihood slope, if the exact points have one. Its variance is by the delta method,
/// times n / degrees so that it equals that of least squares when there are no bounds, and allows
/// for unequal noise.
pub fn line(points: &[Point]) -> Option<Line> {
    // For each group: its points, its exact points, and their sums of x and y.
    let mut groups = vec![(0, 0, 0.0, 0.0); points.iter().map(|point| point.group + 1).max()?];
    for point in points {
        let (all, exact, x, y) = &mut groups[point.group];
        *all += 1;
        if !point.is_bound {
            (*exact, *x, *y) = (*exact + 1, *x + point.x, *y + point.y);
        }
    }
    let is_usable = |&(all, exact, ..): &(usize, usize, f64, f64)| all > 1 && exact > 0;
    let centred = points.iter().filter(|point| is_usable(&groups[point.group])).map(|point| {
        let (_, exact, x, y) = groups[point.group];
        Point { x: point.x - x / exact as f64, y: point.y - y / exact as f64, ..*point }
    });
    let mut points = centred.collect_vec();
    let exact: Moments =
        points.iter().filter(|point| !point.is_bound).map(|point| (point.x, point.y)).collect();
    let constants = groups.iter().filter(|group| is_usable(group)).count();
    let (least_squares, deviation) = exact.slope(constants)?;
    points.iter_mut().for_each(|point| point.y -= least_squares.value * point.x);
    let leverage = |point: &Point| 1.0 / groups[point.group].1 as f64;
    let inflation = unequal_noise(&points, leverage, deviation);
    let line = Line {
        slope: least_squares.with_variance_times(inflation),
        r_squared: exact.r_squared(),
        points: points.len(),
        exact_points: exact.n,
    };
    if points
        .iter()
        .all(|point| !point.is_bound || point.y <= 1e-9 - NEGLIGIBLE_DEVIATIONS * deviation)
    {
        return Some(line);
    }
    let (Parameters { shared: [slope, precision], .. }, fit) = maximise(&points, groups.len())?;
    let gradient = [1.0 / precision, -slope / (precision * precision)];
    let degrees = exact.n as f64 - constants as f64 - 1.0;
    let variance = dot(gradient, solve(fit.information, gradient)) * exact.n as f64 / degrees;
    Some(Line {
        slope: Estimate::new(
            least_squares.value + slope / precision,
            variance * inflation,
            degrees,
        ),
        ..line
    })
}

/// How many times the variance of a slope is greater than with equal noise, and at least 1. Short runs
/// have more sampling noise, and lie at the end of the line, where a point weighs most.
///
/// This is the HC2 sandwich estimator over the usual one: Σ x²·residual² / (1 − leverage) / (σ²·Sxx).
fn unequal_noise(
    residuals: &[Point],
    leverage_of_group: impl Fn(&Point) -> f64,
    deviation: f64,
) -> f64 {
    let exact = residuals.iter().filter(|point| !point.is_bound);
    let squares: f64 = exact.clone().map(|point| point.x * point.x).sum();
    let term = |point: &Point| {
        let leverage = leverage_of_group(point) + point.x * point.x / squares;
        (point.x * point.y).powi(2) / (1.0 - leverage).max(1e-9)
    };
    let ratio = exact.map(term).sum::<f64>() / (deviation * deviation * squares);
    if ratio.is_finite() { ratio.max(1.0) } else { 1.0 }
}

/// A normal distribution that was fitted to exact values and lower bounds.
pub struct Distribution {
    mean: f64,
    deviation: f64,
    pub variance_of_mean: f64,
}

impl Distribution {
    /// It needs two `exact` values.
    pub fn fit(exact: &[f64], bounds: &[f64]) -> Option<Self> {
        let sample = exact.iter().copied().collect::<Moments>().sample();
        let point = |y: &f64, is_bound| Point { group: 0, x: 0.0, y: y - sample.mean, is_bound };
        let points =
            exact.iter().map(|y| point(y, false)).chain(bounds.iter().map(|y| point(y, true)));
        let (Parameters { constants, shared: [_, precision] }, fit) =
            (sample.n > 1.0).then(|| maximise(&points.collect_vec(), 1))??;
        let (_, information, cross) = fit.groups[0];
        let gradient = [0.0, -(cross[1] / information + constants[0] / precision) / precision];
        let variance = 1.0 / (information * precision * precision)
            + dot(gradient, solve(fit.information, gradient));
        let variance_of_mean = variance * sample.n / (sample.n - 1.0);
        Some(Self {
            mean: sample.mean + constants[0] / precision,
            deviation: 1.0 / precision,
            variance_of_mean,
        })
    }

    /// E[exp(Y) | Y > bound] = exp(μ + σ²/2)·Φ(σ − z) / Φ(−z), with z = (bound − μ)/σ.
    pub fn mean_of_exp_above(&self, bound: f64) -> f64 {
        let z = (bound - self.mean) / self.deviation;
        let mean = (self.mean + self.deviation.powi(2) / 2.0).exp()
            * normal_tail(z - self.deviation)
            / normal_tail(z);
        mean.max(bound.exp())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;

    #[test]
    fn the_fit_agrees_with_the_likelihood_maximised_by_scipy() {
        let y = [0.1, 2.3, 3.6, 6.4, 7.7, 9.0, 9.0, 9.0];
        let point = |(x, y): (usize, f64)| Point { group: 0, x: x as f64, y, is_bound: y == 9.0 };
        let fit = line(&y.into_iter().enumerate().map(point).collect_vec()).unwrap().slope;
        assert_close(fit.value, 1.9309666);
        assert!((fit.margin() / 0.3876868 - 1.0).abs() < 1e-3, "{}", fit.margin());
    }

    #[test]
    fn noise_at_the_ends_of_the_line_widens_the_interval() {
        let points = [(-2.0, 1.0), (-2.0, -1.0), (0.0, 0.0), (0.0, 0.0), (2.0, 1.0), (2.0, -1.0)];
        let fit = line(&points.map(|(x, y)| Point { group: 0, x, y, is_bound: false })).unwrap();
        // Equal noise gives 1/16. Each end has the leverage 1/6 + 4/16, so 4 · 4 / (7/12) / 16² = 3/28.
        assert_close(fit.slope.standard_error().powi(2), 3.0 / 28.0);
    }

    #[test]
    fn each_group_has_a_constant_of_its_own() {
        let points = [
            (0, 0.0, 50.0),
            (0, 1.0, 52.0),
            (1, 5.0, 0.0),
            (1, 6.0, 2.0),
            (1, 7.0, 4.0),
            (2, 9.0, 9.0),
        ];
        let fit =
            line(&points.map(|(group, x, y)| Point { group, x, y, is_bound: false })).unwrap();
        assert_close(fit.slope.value, 2.0);
        assert_eq!(fit.points, 5);
    }

    #[test]
    fn bounds_far_below_the_values_leave_their_mean_and_its_variance() {
        let fit = Distribution::fit(&[1.0, 2.0, 3.0], &[-50.0]).unwrap();
        assert_close(fit.mean, 2.0);
        assert_close(fit.variance_of_mean, 1.0 / 3.0);
        assert!(Distribution::fit(&[1.0, 2.0, 3.0], &[3.0, 3.0]).unwrap().mean > 2.5);
    }
}
