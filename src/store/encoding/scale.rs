//! Finds the whole numbers behind a column.
//!
//! Profilers print multiples of a sampling period with a few decimals, so most columns are small
//! whole numbers times one factor.

use crate::input::number::POWERS_OF_TEN;

/// value = multiple * step / divisor
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scale {
    pub step: f64,
    pub divisor: f64,
}

/// The multiple of an empty cell.
pub const EMPTY: u64 = u64::MAX;

const MAX_DECIMALS: usize = 9;
/// Adding 2^52 to a smaller float rounds it to a whole number, which is then its low bits. Unlike
/// `round` and `as`, that compiles to vector instructions on every x86-64.
const ROUNDER: f64 = (1u64 << 52) as f64;

fn rounded(value: f64) -> f64 {
    value + ROUNDER - ROUNDER
}

impl Scale {
    pub const ONE: Self = Self { step: 1.0, divisor: 1.0 };

    /// The scale of `values` and each one's multiple, unless one is negative or has too many digits.
    pub fn factor(values: &[f64]) -> Option<(Self, Vec<u64>)> {
        // The first value rules out most divisors. The loops over all values have no branches.
        let first = values.first().copied().unwrap_or(0.0);
        let divisor = *POWERS_OF_TEN[..=MAX_DECIMALS].iter().find(|&divisor| {
            let is_whole = |value: &f64| !has_fraction(value * divisor);
            is_whole(&first)
                && values
                    .chunks(64)
                    .all(|chunk| chunk.iter().fold(true, |all, value| all & is_whole(value)))
        })?;
        // The step of the first few values nearly always divides the rest.
        [values.len().min(8), values.len()].into_iter().find_map(|count| {
            let wholes = values[..count].iter().map(|value| rounded(value * divisor));
            let step =
                wholes.fold(0.0, |step, whole| match rounded(whole / step) * step == whole {
                    true => step,
                    false => greatest_common_divisor(whole as u64, step as u64) as f64,
                });
            let scale = Self { step, divisor };
            Some((scale, scale.multiples(values)?))
        })
    }

    fn multiples(self, values: &[f64]) -> Option<Vec<u64>> {
        let (inverse, mut remainders) = (1.0 / self.step.max(1.0), 0);
        let multiples = values.iter().map(|value| {
            let whole = rounded(value * self.divisor);
            let shifted = whole * inverse + ROUNDER;
            remainders |= u64::from(((shifted - ROUNDER) * self.step - whole).abs() > 0.0);
            if value.is_nan() { EMPTY } else { shifted.to_bits() - ROUNDER.to_bits() }
        });
        Some(multiples.collect()).filter(|_| remainders == 0)
    }

    pub fn value(self, multiple: u64) -> f64 {
        multiple as i64 as f64 * self.step / self.divisor
    }
}

/// Turns sums such as 0.1 + 0.2 into the numbers that their terms spell, here 0.3.
pub fn without_rounding_errors(mut values: Vec<f64>) -> Vec<f64> {
    if let Some((scale, multiples)) = Scale::factor(&values) {
        let present = values.iter_mut().zip(multiples).filter(|(_, multiple)| *multiple != EMPTY);
        present.for_each(|(value, multiple)| *value = scale.value(multiple));
    }
    values
}

/// Also true of a value that is negative or too large, and false of NaN. The tolerance is the
/// rounding error of one addition, so that 0.1 + 0.2 is stored as 0.3. Below 2^50, dividing by the
/// step through its inverse still rounds to the right multiple.
fn has_fraction(value: f64) -> bool {
    let error = (rounded(value) - value).abs();
    (error > value * (2.0 * f64::EPSILON)) | (error >= 0.1) | (value >= ROUNDER / 4.0)
}

fn greatest_common_divisor(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sampling_period_is_factored_out() {
        let (scale, multiples) = Scale::factor(&[0.02, 0.0, f64::NAN, 0.14]).unwrap();
        assert_eq!((scale.step, scale.divisor, multiples), (2.0, 100.0, vec![1, 0, EMPTY, 7]));
    }
}
