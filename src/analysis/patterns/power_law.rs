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

/// What is the same for all functions on one case.
pub struct Size {
    /// The logarithm of the size, or NaN where the size is not positive.
    pub log: f64,
    pub is_finished: bool,
    /// The samples of all the case's runs, per unit of one run's weight.
    pub exposure: f64,
    pub runs: f64,
}

pub struct Sizes {
    pub of_cases: Vec<Size>,
    /// If a tag splits several instances: the number of cases of each.
    pub cases_per_instance: Option<Vec<usize>>,
    /// From this logarithm on, only the quicker runs finished.
    pub all_finish_below: f64,
    /// From this logarithm on, only the quicker runs left a value.
    pub all_seen_below: f64,
}

impl Sizes {
    /// `weights` are the mean weights on the cases, NaN where unknown.
    pub fn fit(&self, weights: &[f64]) -> Option<PowerLaw> {
        let Some(counts) = &self.cases_per_instance else {
            return self.fit_cases(&self.of_cases, weights);
        };
        // Instances differ in their constants, and one instance's cases are not independent evidence.
        let ranges =
            counts.iter().scan(0, |end, count| Some(std::mem::replace(end, *end + count)..*end));
        let slope_and_fit = |range: std::ops::Range<usize>| {
            let (sizes, weights) = (&self.of_cases[range.clone()], &weights[range]);
            let fitted =
                self.fit_cases(sizes, weights).map(|law| (law.exponent.value, law.r_squared));
            fitted.or_else(|| Some((slope_of_few(sizes, weights)?, f64::NAN)))
        };
        let (slopes, fits): (Vec<f64>, Vec<f64>) = ranges.filter_map(slope_and_fit).unzip();
        let exponent = slopes.iter().copied().collect::<Moments>().mean().interval();
        let (n, method) = (slopes.len(), Method::PerInstance);
        (n > 1).then(|| PowerLaw { n, exponent, r_squared: mean(&fits), method })
    }

    fn fit_cases(&self, sizes: &[Size], weights: &[f64]) -> Option<PowerLaw> {
        let known = sizes.iter().zip(weights);
        let known =
            known.filter(|(size, weight)| size.log < self.all_seen_below && !weight.is_nan());
        let seen = known.clone().filter(|(_, weight)| **weight > 0.0);
        if has_few_samples(seen.clone()) {
            let usable =
                known.filter(|(size, _)| size.is_finished && size.log < self.all_finish_below);
            let points = usable.map(|(&Size { log, exposure, .. }, weight)| Count {
                x: log,
                count: weight * exposure,
                exposure,
            });
            let points = points.collect_vec();
            let has_enough =
                points.iter().filter(|point| point.count > 0.0).count() >= MIN_INSTANCES;
            let fit = has_enough.then(|| counts::fit(&points))??;
            let (exponent, method) = (fit.slope.interval(), Method::Counts);
            return Some(PowerLaw { n: points.len(), exponent, r_squared: fit.r_squared, method });
        }
        let points = seen.map(|(size, weight)| Point {
            x: size.log,
            y: weight.ln(),
            is_bound: !size.is_finished,
        });
        let points = points.collect_vec();
        let exact: Moments =
            points.iter().filter(|point| !point.is_bound).map(|point| (point.x, point.y)).collect();
        let slope = (exact.n >= MIN_INSTANCES).then(|| censored::slope(&points))??;
        let method = if exact.n < points.len() { Method::Censored } else { Method::LeastSquares };
        Some(PowerLaw {
            n: points.len(),
            exponent: slope.interval(),
            r_squared: exact.r_squared(),
            method,
        })
    }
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
        let size =
            |size: &f64| Size { log: size.ln(), is_finished: true, exposure: 1000.0, runs: 1.0 };
        let (of_cases, unlimited) = (sizes.iter().map(size).collect(), f64::INFINITY);
        Sizes {
            of_cases,
            cases_per_instance,
            all_finish_below: unlimited,
            all_seen_below: unlimited,
        }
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
