//! Columns of numbers, stored small.
//!
//! Profilers print multiples of a sampling period with a few decimals, so most columns are small
//! whole numbers in disguise.

use serde::{Deserialize, Serialize};

/// Every value of a column is a whole number times `step`, over ten to the power of `decimals`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    pub step: u64,
    decimals: u8,
}

const POWERS_OF_TEN: [f64; 10] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9];
const LARGEST_EXACT_INTEGER: f64 = (1u64 << 53) as f64;

impl Scale {
    /// The scale of `values` and the multiple that each is, if they have one. NaN counts as 0.
    pub fn factor(values: &[f64]) -> Option<(Self, Vec<u64>)> {
        let mut multiples = Vec::with_capacity(values.len());
        let decimals = POWERS_OF_TEN.iter().position(|&divisor| {
            multiples.clear();
            multiples.extend(values.iter().map_while(|&value| whole_multiple(value, divisor)));
            multiples.len() == values.len()
        })?;
        let mut step = 0;
        for &multiple in &multiples {
            step = greatest_common_divisor(multiple, step);
            if step == 1 {
                break;
            }
        }
        if step > 1 {
            multiples.iter_mut().for_each(|multiple| *multiple /= step);
        }
        Some((Self { step, decimals: decimals as u8 }, multiples))
    }

    pub fn divisor(self) -> f64 {
        10f64.powi(self.decimals.into())
    }
}

fn whole_multiple(value: f64, divisor: f64) -> Option<u64> {
    if value.is_nan() {
        return Some(0);
    }
    let scaled = value * divisor;
    let whole = (scaled + 0.5) as i64;
    // The tolerance is the rounding error of one addition, which takes 0.1 + 0.2 for 0.3.
    let is_whole = (whole as f64 - scaled).abs() <= (scaled * 2.0 * f64::EPSILON).min(0.25);
    (is_whole && scaled < LARGEST_EXACT_INTEGER).then_some(whole as u64)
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
