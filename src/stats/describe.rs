//! Centre and spread. Each function gives NaN where it is undefined.

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn dot(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

/// The sample standard deviation, √(Σ (x − x̄)² / (n − 1)).
pub fn standard_deviation(values: &[f64]) -> f64 {
    let centre = mean(values);
    let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    if values.len() < 2 { f64::NAN } else { (squares / (values.len() - 1) as f64).sqrt() }
}

pub fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

/// The `fraction` quantile of `values` and `zeros` further zeros, interpolated linearly. With
/// zeros, no value may be negative.
pub fn quantile(values: &mut [f64], zeros: usize, fraction: f64) -> f64 {
    let Some(last) = (values.len() + zeros).checked_sub(1) else { return f64::NAN };
    let position = fraction * last as f64;
    let Some(upper_rank) = (position.ceil() as usize).checked_sub(zeros) else { return 0.0 };
    let (lower, &mut high, _) = values.select_nth_unstable_by(upper_rank, f64::total_cmp);
    let low = if position.fract() == 0.0 {
        high
    } else {
        lower.iter().copied().reduce(f64::max).unwrap_or(0.0)
    };
    if low == high { low } else { low + (high - low) * position.fract() }
}

pub fn median(values: &mut [f64]) -> f64 {
    quantile(values, 0, 0.5)
}

/// The median absolute deviation, scaled to be the standard deviation of normal values.
pub fn robust_deviation(values: &mut [f64]) -> f64 {
    let centre = median(values);
    1.4826 * median(&mut values.iter().map(|value| (value - centre).abs()).collect::<Vec<_>>())
}

/// The median of (value, weight) pairs whose weights add up to 1. If the weights split exactly in
/// half, it is the mean of the two middle values.
pub fn weighted_median(values: &mut [(f64, f64)]) -> f64 {
    values.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    let quantile = |fraction: f64| {
        let mut below = 0.0;
        let found = values.iter().find(|(_, weight)| {
            below += weight;
            below > fraction
        });
        found.map_or(f64::NAN, |(value, _)| *value)
    };
    (quantile(0.5 - 1e-9) + quantile(0.5 + 1e-9)) / 2.0
}
