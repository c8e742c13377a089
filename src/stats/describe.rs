//! Centre and spread. Each function gives NaN where it is undefined.

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn dot(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

/// Of a sample: the divisor is one less than the count.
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

/// Of values with weights that add up to 1. Where they split exactly in half, it is midway between two.
pub fn weighted_median(values: &mut [(f64, f64)]) -> f64 {
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let reaching = |part: f64| {
        let mut below = 0.0;
        let found = values.iter().find(|(_, weight)| {
            below += weight;
            below > part
        });
        found.map_or(f64::NAN, |(value, _)| *value)
    };
    (reaching(0.5 - 1e-9) + reaching(0.5 + 1e-9)) / 2.0
}
