//! Negative binomial regression: mean μ = exposure·exp(a + bx), and variance μ + s²μ².

use super::estimate::Estimate;

const MAX_STEPS: usize = 200;
/// The largest change of any ln μ in one step, so that early steps cannot overshoot.
const LONGEST_STEP: f64 = 3.0;

pub struct Count {
    pub x: f64,
    pub count: f64,
    /// What the count would be at a rate of 1.
    pub exposure: f64,
}

pub struct Fit {
    /// The coefficient b.
    pub slope: Estimate,
    /// The fraction of the Poisson deviance that the slope explains.
    pub r_squared: f64,
}

/// The moment estimate of s², which solves Σ (count − μ)² / (μ + s²μ²) = n − 2, or else is 0.
fn estimate_dispersion(points: &[Count], means: &[f64]) -> f64 {
    let mut dispersion = 0.0;
    // The statistic's reciprocal is concave, so Newton's method on it converges from below.
    for _ in 0..MAX_STEPS {
        let (mut statistic, mut decrease) = (0.0, 0.0);
        for (point, mean) in points.iter().zip(means) {
            let inflation = 1.0 + dispersion * mean;
            let term = (point.count - mean).powi(2) / (mean * inflation);
            (statistic, decrease) = (statistic + term, decrease + term * mean / inflation);
        }
        let excess = statistic / (points.len() - 2) as f64 - 1.0;
        if excess < 1e-9 || excess.is_nan() {
            break;
        }
        dispersion += excess * statistic / decrease;
    }
    dispersion
}

/// Half the Poisson deviance: Σ count·ln(count / μ) − count + μ.
fn deviance(points: &[Count], means: impl Iterator<Item = f64>) -> f64 {
    let term = |(&Count { count, .. }, mean): (&Count, f64)| match count > 0.0 {
        true => count * (count / mean).ln() - count + mean,
        false => mean,
    };
    points.iter().zip(means).map(term).sum()
}

/// Fits by Fisher scoring. `None` if no finite slope fits best, as when all counts are at the
/// largest x.
pub fn fit(points: &[Count]) -> Option<Fit> {
    let n = Some(points.len() as f64).filter(|n| *n > 2.0)?;
    let sum = |field: fn(&Count) -> f64| points.iter().map(field).sum::<f64>();
    let mean_x = sum(|point| point.x) / n;
    let rate = sum(|point| point.count) / sum(|point| point.exposure);
    let max_offset = points.iter().map(|point| (point.x - mean_x).abs()).fold(0.0, f64::max);
    let (mut intercept, mut slope, mut dispersion) = (rate.ln(), 0.0, 0.0);
    for step in 0..MAX_STEPS {
        let rate_at = |x: f64| (intercept + slope * (x - mean_x)).exp().max(1e-200);
        let means: Vec<f64> =
            points.iter().map(|point| point.exposure * rate_at(point.x)).collect();
        // Alternating updates of the dispersion and the line can oscillate, so later steps shrink.
        let damping = 1.0 + (step / 20) as f64;
        dispersion += (estimate_dispersion(points, &means) - dispersion) / damping;
        // The information matrix is [[w, wx], [wx, wxx]], and the score is [r, rx].
        let [mut w, mut wx, mut wxx, mut r, mut rx] = [0.0; 5];
        for (point, mean) in points.iter().zip(&means) {
            let (x, inflation) = (point.x - mean_x, 1.0 + dispersion * mean);
            let (weight, residual) = (mean / inflation, (point.count - mean) / inflation);
            (w, wx, wxx) = (w + weight, wx + weight * x, wxx + weight * x * x);
            (r, rx) = (r + residual, rx + residual * x);
        }
        let variance = w / (w * wxx - wx * wx);
        if !variance.is_finite() || variance <= 0.0 {
            return None;
        }
        let slope_step = (rx - wx * r / w) * variance;
        let intercept_step = (r - wx * slope_step) / w;
        let length = intercept_step.abs() + slope_step.abs() * max_offset;
        if length < 1e-7 {
            let null = deviance(points, points.iter().map(|point| point.exposure * rate));
            let r_squared = (1.0 - deviance(points, means.into_iter()) / null).clamp(0.0, 1.0);
            return Some(Fit { slope: Estimate::new(slope, variance, n - 2.0), r_squared });
        }
        let scale = (LONGEST_STEP / length).min(1.0) / damping;
        (intercept, slope) = (intercept + scale * intercept_step, slope + scale * slope_step);
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;

    fn fit_of(counts: &[f64]) -> Option<Fit> {
        let point = |(x, &count): (usize, &f64)| Count { x: x as f64, count, exposure: 1.0 };
        fit(&counts.iter().enumerate().map(point).collect::<Vec<_>>())
    }

    #[test]
    fn the_fit_agrees_with_a_negative_binomial_model_of_statsmodels() {
        let fit = fit_of(&[0.0, 1.0, 0.0, 6.0, 2.0, 21.0, 12.0, 70.0]).unwrap();
        assert_close(fit.slope.value, 0.76920426);
        assert_close(fit.slope.margin(), 0.37381182);
    }

    #[test]
    fn counts_at_one_end_only_have_no_slope() {
        assert!(fit_of(&[0.0, 0.0, 0.0, 0.0, 3.0]).is_none());
    }
}
