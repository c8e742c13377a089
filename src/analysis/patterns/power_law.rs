//! Fits time = constant * size ^ exponent. It needs only numbers.

use itertools::Itertools;

use crate::analysis::shares::observations::Observations;
use crate::stats::censored::{self, Point};
use crate::stats::counts::{self, Count};
use crate::stats::describe::{dot, mean};
use crate::stats::estimate::Interval;
use crate::stats::moments::Moments;

/// No method fits a function that has weight on fewer cases.
pub const MIN_INSTANCES: usize = 4;
/// An exponent that is less certain than this either way could be anything from constant to quartic.
const MAX_MARGIN: f64 = 2.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Method {
    LeastSquares,
    /// Some times are lower bounds.
    Censored,
    /// For a function with few samples.
    Counts,
    /// The mean of the slopes within instances.
    PerInstance,
}

#[derive(Clone)]
pub struct PowerLaw {
    pub n: usize,
    pub exponent: Interval,
    pub r_squared: f64,
    pub method: Method,
}

impl PowerLaw {
    fn is_telling(&self) -> bool {
        self.exponent.high - self.exponent.value <= MAX_MARGIN
    }
}

/// What is the same for all functions on one case.
pub struct Size {
    /// The logarithm of the size, or NaN where the size is not positive.
    pub log: f64,
    /// Its family, CPU model and number of ranks, as one number from 0. Each has its own constant.
    pub stratum: usize,
    pub is_finished: bool,
    /// Whether it is below the smallest size at which a run of its stratum was stopped. From there on,
    /// only the quicker runs finished.
    pub is_below_stops: bool,
    /// The same for the runs that were stopped without leaving a value.
    pub is_below_losses: bool,
    /// The samples of all the case's runs, per unit of one run's weight.
    pub exposure: f64,
    pub runs: f64,
}

pub struct Sizes {
    pub of_cases: Vec<Size>,
    /// If a tag splits several instances: the number of cases of each.
    pub cases_per_instance: Option<Vec<usize>>,
}

impl Sizes {
    /// Whether a function has enough samples and instances, and yet [`Self::fit`] finds no exponent.
    pub fn is_too_scattered(&self, weights: &[f64]) -> bool {
        self.cases_per_instance.is_none()
            && fit_cases(&self.of_cases, weights)
                .is_some_and(|law| law.method != Method::Counts && !law.is_telling())
    }

    /// `weights` are the mean weights on the cases, NaN where unknown.
    pub fn fit(&self, weights: &[f64]) -> Option<PowerLaw> {
        let Some(counts) = &self.cases_per_instance else {
            return fit_cases(&self.of_cases, weights).filter(PowerLaw::is_telling);
        };
        // Instances differ in their constants, and one instance's cases are not independent evidence.
        let ranges =
            counts.iter().scan(0, |end, count| Some(std::mem::replace(end, *end + count)..*end));
        let slope_and_fit = |range: std::ops::Range<usize>| {
            let (sizes, weights) = (&self.of_cases[range.clone()], &weights[range]);
            let fitted = fit_cases(sizes, weights).map(|law| (law.exponent.value, law.r_squared));
            fitted.or_else(|| Some((slope_of_few(sizes, weights)?, f64::NAN)))
        };
        let (slopes, fits): (Vec<f64>, Vec<f64>) = ranges.filter_map(slope_and_fit).unzip();
        let exponent = slopes.iter().copied().collect::<Moments>().mean().interval();
        let (n, method) = (slopes.len(), Method::PerInstance);
        (n > 1).then(|| PowerLaw { n, exponent, r_squared: mean(&fits), method })
    }
}

fn fit_cases(sizes: &[Size], weights: &[f64]) -> Option<PowerLaw> {
    let known = sizes.iter().zip(weights);
    let known =
        known.filter(|(size, weight)| size.is_below_losses && !(size.log + *weight).is_nan());
    let seen = known.clone().filter(|(_, weight)| **weight > 0.0);
    if has_few_samples(seen.clone()) {
        let usable = known.filter(|(size, _)| size.is_finished && size.is_below_stops);
        let points = usable.map(|(&Size { stratum, log, exposure, .. }, weight)| Count {
            group: stratum,
            x: log,
            count: weight * exposure,
            exposure,
        });
        let fit =
            counts::fit(&points.collect_vec()).filter(|fit| fit.points_seen >= MIN_INSTANCES)?;
        let (n, exponent) = (fit.points, fit.slope.interval());
        return Some(PowerLaw { n, exponent, r_squared: fit.r_squared, method: Method::Counts });
    }
    let points = seen.map(|(size, weight)| Point {
        group: size.stratum,
        x: size.log,
        y: weight.ln(),
        is_bound: !size.is_finished,
    });
    let line =
        censored::line(&points.collect_vec()).filter(|line| line.exact_points >= MIN_INSTANCES)?;
    let method =
        if line.exact_points < line.points { Method::Censored } else { Method::LeastSquares };
    Some(PowerLaw {
        n: line.points,
        exponent: line.slope.interval(),
        r_squared: line.r_squared,
        method,
    })
}

fn has_few_samples<'s>(cases: impl Iterator<Item = (&'s Size, &'s f64)>) -> bool {
    let mut observations = Observations::default();
    cases.for_each(|(size, weight)| observations.add(weight * size.exposure / size.runs));
    observations.are_sparse()
}

/// The slope through a few finished cases that have enough samples.
fn slope_of_few(sizes: &[Size], weights: &[f64]) -> Option<f64> {
    let usable = sizes.iter().zip(weights);
    let usable =
        usable.filter(|(size, weight)| size.is_finished && (size.log + *weight).is_finite());
    let (x, y): (Vec<f64>, Vec<f64>) =
        usable.clone().map(|(size, weight)| (size.log, weight.ln())).unzip();
    let centred = x.iter().map(|log| log - mean(&x)).collect_vec();
    Some(dot(&centred, &y) / dot(&centred, &centred))
        .filter(|slope| slope.is_finite() && !has_few_samples(usable))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::assert_close;

    fn sizes(sizes: &[f64], cases_per_instance: Option<Vec<usize>>) -> Sizes {
        let size = |size: &f64| Size {
            log: size.ln(),
            stratum: 0,
            is_finished: true,
            is_below_stops: true,
            is_below_losses: true,
            exposure: 1000.0,
            runs: 1.0,
        };
        Sizes { of_cases: sizes.iter().map(size).collect(), cases_per_instance }
    }

    #[test]
    fn a_square_has_the_exponent_two_and_needs_four_instances() {
        let sizes = sizes(&[1.0, 2.0, 4.0, 8.0], None);
        let law = sizes.fit(&[3.0, 12.0, 48.0, 192.0]).unwrap();
        assert_close(law.exponent.value, 2.0);
        assert_eq!((law.n, law.method), (4, Method::LeastSquares));
        assert!(sizes.fit(&[0.0, 12.0, 48.0, 192.0]).is_none());
    }

    #[test]
    fn the_slopes_within_instances_are_averaged() {
        // Doubling the size doubles one instance's time, and multiplies the other's by 8.
        let sizes = sizes(&[1.0, 2.0, 1.0, 2.0], Some(vec![2, 2]));
        assert_close(sizes.fit(&[500.0, 1000.0, 1.0, 8.0]).unwrap().exponent.value, 2.0);
        assert!(sizes.fit(&[500.0, 1000.0, 0.0, 8.0]).is_none());
    }
}
