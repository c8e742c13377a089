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
        let or_zero = |value: &f64| if value.is_nan() { 0.0 } else { *value };
        let divisor = *POWERS_OF_TEN[..=MAX_DECIMALS].iter().find(|&divisor| {
            // The first value rules out most divisors. After it, chunks have no branch inside.
            values.first().is_none_or(|first| is_whole(or_zero(first) * divisor))
                && values.chunks(64).all(|chunk| {
                    chunk.iter().fold(true, |all, value| all & is_whole(or_zero(value) * divisor))
                })
        })?;
        let whole = |value: &f64| rounded(or_zero(value) * divisor);
        let (mut step, mut inverse) = (0.0, 0.0);
        for chunk in values.chunks(64) {
            let divides = |step: f64, inverse: f64, value: &f64| {
                rounded(whole(value) * inverse) * step == whole(value)
            };
            if step == 1.0 {
                break;
            }
            if chunk.iter().fold(true, |all, value| all & divides(step, inverse, value)) {
                continue;
            }
            for value in chunk {
                if !divides(step, inverse, value) {
                    step = greatest_common_divisor(whole(value) as u64, step as u64) as f64;
                    inverse = 1.0 / step;
                }
            }
        }
        let multiple = |value: &f64| {
            let multiple = (whole(value) * inverse + ROUNDER).to_bits() - ROUNDER.to_bits();
            if value.is_nan() { EMPTY } else { multiple }
        };
        Some((Self { step, divisor }, values.iter().map(multiple).collect()))
    }

    pub fn value(self, multiple: u64) -> f64 {
        multiple as i64 as f64 * self.step / self.divisor
    }
}

/// The tolerance is the rounding error of one addition, so that 0.1 + 0.2 is stored as 0.3. Below
/// 2^50, dividing by the step through its inverse still rounds to the right multiple.
fn is_whole(value: f64) -> bool {
    let error = (rounded(value) - value).abs();
    (error <= value * 2.0 * f64::EPSILON) & (error < 0.1) & (value < ROUNDER / 4.0)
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
