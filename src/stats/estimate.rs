//! Estimates with 95% intervals and tests from Student's t.

use super::distributions::{LEAST_P, normal_quantile, normal_tail, t_quantile, t_tail};
use super::{LEVEL, POWER};

/// The smallest standard error. Smaller differences are floating-point rounding.
const LEAST_ERROR: f64 = 1e-12;

/// An interval of a ratio is very wide if one end is over this many times the other.
const MAX_SPAN_OF_RATIO: f64 = 20.0;

#[derive(Debug, Clone, Copy)]
pub struct Interval {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub fn exp(self) -> Self {
        Self { value: self.value.exp(), low: self.low.exp(), high: self.high.exp() }
    }

    /// For a ratio.
    pub fn is_very_wide(self) -> bool {
        self.high > MAX_SPAN_OF_RATIO * self.low
    }

    /// Whether a ratio could be almost anything: its interval is very wide, and includes 1.
    pub fn says_nothing(self) -> bool {
        self.is_very_wide() && self.low <= 1.0 && self.high >= 1.0
    }
}

/// A value and its standard error. Below one degree of freedom, its interval and p are NaN.
#[derive(Debug, Clone, Copy)]
pub struct Estimate {
    pub value: f64,
    error: f64,
    degrees: f64,
    /// A known lower bound of `error`, such as sampling noise, for values that agree by chance.
    least_error: f64,
}

impl Estimate {
    pub const UNKNOWN: Self =
        Self { value: f64::NAN, error: f64::NAN, degrees: 0.0, least_error: LEAST_ERROR };

    pub fn new(value: f64, variance: f64, degrees: f64) -> Self {
        Self { value, error: variance.sqrt(), degrees, ..Self::UNKNOWN }
    }

    pub fn with_variance_of_at_least(self, variance: f64) -> Self {
        Self { least_error: self.least_error.max(variance.sqrt()), ..self }
    }

    pub fn with_variance_times(self, factor: f64) -> Self {
        Self { error: self.error * factor.sqrt(), ..self }
    }

    /// Adds a variance that is known, and not estimated from the values.
    pub fn with_known_variance(self, variance: f64) -> Self {
        Self { least_error: self.least_error.hypot(variance.sqrt()), ..self }
    }

    /// For values from which `lost_degrees` further parameters were estimated, which multiplies the
    /// variance by `inflation`.
    pub fn widened(self, inflation: f64, lost_degrees: f64) -> Self {
        if lost_degrees == 0.0 {
            return self;
        }
        let degrees = self.degrees - lost_degrees;
        let error = self.error * (inflation * self.degrees / degrees).sqrt();
        Self { error, degrees, least_error: self.least_error * inflation.sqrt(), ..self }
    }

    /// The larger of the estimated standard error and the known one.
    pub fn standard_error(&self) -> f64 {
        self.error.max(self.least_error)
    }

    pub fn scaled(self, factor: f64) -> Self {
        let [error, least_error] = [self.error, self.least_error].map(|error| error * factor.abs());
        Self { value: self.value * factor, error, least_error, ..self }
    }

    pub fn has_interval(&self) -> bool {
        self.degrees > 1.0 - 1e-9 && (self.value + self.error).is_finite()
    }

    /// Half the width of the interval.
    pub fn margin(&self) -> f64 {
        if !self.has_interval() {
            return f64::NAN;
        }
        let fraction = 1.0 - LEVEL / 2.0;
        (t_quantile(fraction, self.degrees) * self.error)
            .max(normal_quantile(fraction) * self.least_error)
    }

    pub fn interval(&self) -> Interval {
        let margin = self.margin();
        Interval { value: self.value, low: self.value - margin, high: self.value + margin }
    }

    /// Twice the one-sided p for a true value above `bound`. So it is below [`LEVEL`] exactly when
    /// the whole interval is above `bound`.
    pub fn p_above(&self, bound: f64) -> f64 {
        if !self.has_interval() {
            return f64::NAN;
        }
        let excess = self.value - bound;
        let tail = t_tail(excess / self.error.max(LEAST_ERROR), self.degrees)
            .max(normal_tail(excess / self.least_error));
        (2.0 * tail).clamp(LEAST_P, 1.0)
    }

    /// The two-sided p against a true value of 0.
    pub fn p(&self) -> f64 {
        Self { value: self.value.abs(), ..*self }.p_above(0.0)
    }

    /// Whether the known error explains at least half of the variance.
    pub fn is_mostly_known_noise(&self) -> bool {
        2.0 * self.least_error.powi(2) >= self.error.powi(2)
    }

    /// The minimum detectable effect with `times` as much data:
    /// (t(1 − α/2) + t(power))·error / √times.
    pub fn detectable(&self, times: f64) -> f64 {
        let degrees = (self.degrees + 1.0) * times - 1.0;
        let by_t = t_quantile(1.0 - LEVEL / 2.0, degrees) + t_quantile(POWER, degrees);
        let by_normal = normal_quantile(1.0 - LEVEL / 2.0) + normal_quantile(POWER);
        (by_t * self.error).max(by_normal * self.least_error) / times.sqrt()
    }

    /// About how many times as much data would detect an effect of `size`. `None` if over 100.
    pub fn times_to_detect(&self, size: f64) -> Option<f64> {
        let steps = [1.5, 2.0, 3.0, 4.0, 6.0, 10.0, 15.0, 20.0, 30.0, 50.0, 100.0];
        steps.into_iter().find(|&times| self.detectable(times) <= size.abs())
    }
}

/// The size, mean and centred sum of squares of some values.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sample {
    pub n: f64,
    pub mean: f64,
    pub squares: f64,
}

impl Sample {
    pub fn from_sums(n: f64, sum: f64, sum_of_squares: f64) -> Self {
        Self { n, mean: sum / n, squares: (sum_of_squares - sum * sum / n).max(0.0) }
    }

    pub fn variance(&self) -> f64 {
        if self.n > 1.0 { self.squares / (self.n - 1.0) } else { f64::NAN }
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self { mean: self.mean * factor, squares: self.squares * factor * factor, ..self }
    }
}

/// b̄ − ā by Welch's t test, with Welch-Satterthwaite degrees of freedom. If a sample has a single
/// value, the variance is pooled, as in Student's test.
pub fn difference([a, b]: [Sample; 2]) -> Estimate {
    let (value, degrees) = (b.mean - a.mean, a.n + b.n - 2.0);
    let [variance_a, variance_b] = [a, b].map(|sample| sample.variance() / sample.n);
    let variance = variance_a + variance_b;
    if variance > 0.0 {
        let divisor = variance_a * variance_a / (a.n - 1.0) + variance_b * variance_b / (b.n - 1.0);
        return Estimate::new(value, variance, variance.powi(2) / divisor);
    }
    Estimate::new(value, (a.squares + b.squares) / degrees * (1.0 / a.n + 1.0 / b.n), degrees)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;
    use crate::stats::moments::Moments;

    fn sample(values: &[f64]) -> Sample {
        values.iter().copied().collect::<Moments>().sample()
    }

    #[test]
    fn welchs_test_agrees_with_scipy() {
        let estimate = difference([sample(&[1.0, 2.0, 4.0]), sample(&[5.0, 9.0, 6.0, 12.0])]);
        assert_close(estimate.p(), 0.02992734);
        assert_close(estimate.interval().low, 0.85398353);
    }

    #[test]
    fn values_that_agree_exactly_keep_their_known_error() {
        let estimate = difference([sample(&[1.0, 1.0]), sample(&[2.0, 2.0])]);
        assert!((LEAST_P..1e-20).contains(&estimate.p()));
        assert_close(estimate.with_variance_of_at_least(0.25).margin(), 1.959_964 * 0.5);
        assert!(difference([sample(&[1.0]), sample(&[2.0])]).p().is_nan());
    }
}
