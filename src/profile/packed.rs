//! Columns of numbers, stored small.
//!
//! Profilers print multiples of a sampling period with a few decimals, so most columns are small
//! whole numbers in disguise.

use serde::{Deserialize, Serialize};

use crate::input::number::POWERS_OF_TEN;

/// Every value of a column is a whole number times `step`, over ten to the power of `decimals`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    pub step: u64,
    decimals: u8,
}

const MAX_DECIMALS: usize = 9;
/// Adding this to a smaller float rounds it to a whole number, which is then its low bits. Unlike
/// `round` and `as`, that compiles to vector instructions on every x86-64.
const ROUNDER: f64 = (1u64 << 52) as f64;

fn rounded(value: f64) -> f64 {
    value + ROUNDER - ROUNDER
}

impl Scale {
    /// The scale of `values` and the multiple that each is, if they have one. NaN counts as 0.
    pub fn factor(values: &[f64]) -> Option<(Self, Vec<u64>)> {
        let filled = |value: &f64| if value.is_nan() { 0.0 } else { *value };
        let decimals = POWERS_OF_TEN[..=MAX_DECIMALS].iter().position(|divisor| {
            values.chunks(64).all(|chunk| {
                chunk.iter().fold(true, |all, value| all & is_whole(filled(value) * divisor))
            })
        })?;
        let wholes = values.iter().map(|value| rounded(filled(value) * POWERS_OF_TEN[decimals]));
        let (mut step, mut inverse) = (0.0, 0.0);
        for whole in wholes.clone() {
            if rounded(whole * inverse) * step != whole {
                step = greatest_common_divisor(whole as u64, step as u64) as f64;
                inverse = 1.0 / step;
            }
            if step == 1.0 {
                break;
            }
        }
        let multiples =
            wholes.map(|whole| (whole * inverse + ROUNDER).to_bits() - ROUNDER.to_bits());
        Some((Self { step: step as u64, decimals: decimals as u8 }, multiples.collect()))
    }

    pub fn divisor(self) -> f64 {
        10f64.powi(self.decimals.into())
    }
}

/// The tolerance is the rounding error of one addition, which takes 0.1 + 0.2 for 0.3. The bound
/// leaves room for that of multiplying by an inverse.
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

/// A column in which NaN marks an empty cell.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Packed {
    scale: Option<Scale>,
    /// A postcard sequence of integers: with a scale, 0 for an empty cell and else the multiple
    /// plus one; without, the bits of each float. It stays encoded until a question needs it.
    #[serde(with = "serde_bytes")]
    codes: Vec<u8>,
}

impl Packed {
    pub fn new(values: &[f64]) -> Self {
        let (scale, codes) = match Scale::factor(values) {
            Some((scale, mut codes)) => {
                for (code, value) in codes.iter_mut().zip(values) {
                    *code += u64::from(!value.is_nan());
                }
                (Some(scale), codes)
            }
            None => (None, values.iter().map(|value| value.to_bits()).collect()),
        };
        let codes = postcard::to_stdvec(&codes).expect("integers always serialise");
        Self { scale, codes }
    }

    pub fn unpack(&self) -> Vec<f64> {
        let codes: Vec<u64> = postcard::from_bytes(&self.codes).unwrap_or_default();
        let Some(scale) = self.scale else {
            return codes.into_iter().map(f64::from_bits).collect();
        };
        let (step, divisor) = (scale.step as f64, scale.divisor());
        let value = |code: u64| match code {
            0 => f64::NAN,
            _ => (code - 1) as i64 as f64 * step / divisor,
        };
        codes.into_iter().map(value).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_come_back_exactly() {
        let columns: [&[f64]; 5] = [
            &[57920.567179, 0.0, 0.01],
            &[2_000_003.0, 14_000_021.0],
            &[1.0 / 3.0, -2.5, 1e300],
            &[185_044_940_972_001.0, 0.5],
            &[0.0, 0.0],
        ];
        for column in columns {
            assert_eq!(Packed::new(column).unpack(), column);
        }
        assert!(Packed::new(&[f64::NAN, 1.5]).unpack()[0].is_nan());
    }

    #[test]
    fn the_sampling_period_is_factored_out() {
        let (scale, multiples) = Scale::factor(&[0.02, 0.0, 0.14]).unwrap();
        assert_eq!((scale.step, scale.divisor(), multiples), (2, 100.0, vec![1, 0, 7]));
    }
}
