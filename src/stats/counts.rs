//! Regression of counts, zeros included, with a log link and the variance μ + s²μ².

use super::estimate::Estimate;

const MAX_STEPS: usize = 200;
/// A step moves no fitted logarithm further than this, so that early ones cannot overshoot.
const LONGEST_STEP: f64 = 3.0;

pub struct Count {
    pub x: f64,
    pub count: f64,
    /// What the count would be at a rate of 1.
    pub exposure: f64,
}

pub struct Fit {
    /// Of the rate's logarithm on x.
    pub slope: Estimate,
    /// The part of the Poisson deviance that the slope explains.
    pub r_squared: f64,
}

/// The s² at which Pearson's statistic equals its degrees of freedom, or 0 if it is below them.
fn dispersion(points: &[Count], means: &[f64]) -> f64 {
    let mut dispersion = 0.0;
    // The statistic's reciprocal is concave, so Newton's steps on it rise to the root.
    for _ in 0..MAX_STEPS {
        let (mut statistic, mut fall) = (0.0, 0.0);
        for (point, mean) in points.iter().zip(means) {
            let inflation = 1.0 + dispersion * mean;
            let term = (point.count - mean).powi(2) / (mean * inflation);
            (statistic, fall) = (statistic + term, fall + term * mean / inflation);
        }
        let excess = statistic / (points.len() - 2) as f64 - 1.0;
        if excess < 1e-9 || excess.is_nan() {
            break;
        }
        dispersion += excess * statistic / fall;
    }
    dispersion
}

fn deviance(points: &[Count], means: impl Iterator<Item = f64>) -> f64 {
    let own = |(&Count { count, .. }, mean): (&Count, f64)| match count > 0.0 {
        true => count * (count / mean).ln() - count + mean,
        false => mean,
    };
    points.iter().zip(means).map(own).sum()
}

/// `None` if no finite slope fits best, as when all counts are at the largest x.
pub fn fit(points: &[Count]) -> Option<Fit> {
    let n = Some(points.len() as f64).filter(|n| *n > 2.0)?;
    let sum = |of: fn(&Count) -> f64| points.iter().map(of).sum::<f64>();
    let (centre, rate) = (sum(|own| own.x) / n, sum(|own| own.count) / sum(|own| own.exposure));
    let reach = points.iter().map(|own| (own.x - centre).abs()).fold(0.0, f64::max);
    let (mut level, mut slope, mut spread) = (rate.ln(), 0.0, 0.0);
    for step in 0..MAX_STEPS {
        let mean =
            |own: &Count| own.exposure * (level + slope * (own.x - centre)).exp().max(1e-200);
        let means: Vec<f64> = points.iter().map(mean).collect();
        // The spread and the line can chase each other, which a shrinking step ends.
        spread += (dispersion(points, &means) - spread) / (1.0 + (step / 20) as f64);
        let [mut w, mut wx, mut wxx, mut r, mut rx] = [0.0; 5];
        for (point, mean) in points.iter().zip(&means) {
            let (x, inflation) = (point.x - centre, 1.0 + spread * mean);
            let (weight, residual) = (mean / inflation, (point.count - mean) / inflation);
            (w, wx, wxx) = (w + weight, wx + weight * x, wxx + weight * x * x);
            (r, rx) = (r + residual, rx + residual * x);
        }
        let variance = Some(w / (w * wxx - wx * wx)).filter(|own| own.is_finite() && *own > 0.0)?;
        let to_slope = (rx - wx * r / w) * variance;
        let to_level = (r - wx * to_slope) / w;
        let length = to_level.abs() + to_slope.abs() * reach;
        if length < 1e-7 {
            let flat = deviance(points, points.iter().map(|own| own.exposure * rate));
            let r_squared = (1.0 - deviance(points, means.into_iter()) / flat).clamp(0.0, 1.0);
            return Some(Fit { slope: Estimate::new(slope, variance, n - 2.0), r_squared });
        }
        let part = (LONGEST_STEP / length).min(1.0) / (1.0 + (step / 20) as f64);
        (level, slope) = (level + part * to_level, slope + part * to_slope);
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
