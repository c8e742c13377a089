//! The packed weights of a run, which are all that a ranking reads.
//!
//! A vector is: the bytes of a symbol id and of a weight (one byte each); the step and the divisor
//! (f64); every symbol id; every weight. All are little-endian. A weight of 2 or 4 bytes is a
//! multiple of the scale, and one of 8 is the f64 itself.

use super::encoding::scale::Scale;
use crate::campaign::run_profile::Weight;

/// The symbols of a run that have weight, each once, and their weights.
#[derive(Default)]
pub struct Weights {
    pub symbols: Vec<u32>,
    pub values: Vec<f64>,
}

pub(super) fn encode(weight: &Weight<'_>) -> Vec<u8> {
    // Call trees and parts repeat their symbols.
    let mut sums: indexmap::IndexMap<u32, f64, foldhash::fast::RandomState> = Default::default();
    sums.reserve(weight.parts.first().map_or(0, |series| series.values.len().min(1 << 16)));
    for (symbol, value) in weight.parts.iter().flat_map(|series| series.symbol_values()) {
        *sums.entry(symbol).or_default() += value;
    }
    let (symbols, values): (Vec<u64>, Vec<f64>) =
        sums.into_iter().map(|(symbol, value)| (u64::from(symbol), value)).unzip();
    let width = |numbers: &[u64]| match numbers.iter().max().copied().unwrap_or(0) {
        ..=0xFFFF => 2,
        0x1_0000..=0xFFFF_FFFF => 4,
        _ => 8,
    };
    let (scale, weights, weight_width) = match Scale::factor(&values) {
        Some((scale, multiples)) if width(&multiples) < 8 => {
            let width = width(&multiples);
            (scale, multiples, width)
        }
        _ => (Scale::ONE, values.iter().map(|value| value.to_bits()).collect(), 8),
    };
    let mut bytes = vec![width(&symbols), weight_width];
    bytes.extend([scale.step, scale.divisor].map(f64::to_le_bytes).as_flattened());
    for (numbers, width) in [(&symbols, width(&symbols)), (&weights, weight_width)] {
        let numbers = numbers.iter();
        match width {
            2 => bytes.extend(numbers.flat_map(|&number| (number as u16).to_le_bytes())),
            4 => bytes.extend(numbers.flat_map(|&number| (number as u32).to_le_bytes())),
            _ => bytes.extend(numbers.flat_map(|number| number.to_le_bytes())),
        }
    }
    bytes
}

/// Appends to `weights`, unless the vector is damaged.
pub(super) fn decode(bytes: &[u8], weights: &mut Weights) -> Option<()> {
    fn each<const WIDTH: usize>(bytes: &[u8]) -> impl Iterator<Item = [u8; WIDTH]> {
        bytes.as_chunks::<WIDTH>().0.iter().copied()
    }
    let (&[symbol_width, weight_width], rest) = bytes.split_first_chunk()?;
    let (step, rest) = rest.split_first_chunk()?;
    let (divisor, rest) = rest.split_first_chunk()?;
    let [step, divisor] = [*step, *divisor].map(f64::from_le_bytes);
    let count = rest.len().checked_div(usize::from(symbol_width) + usize::from(weight_width))?;
    let (symbols, values) = rest.split_at(count * usize::from(symbol_width));
    match symbol_width {
        2 => weights.symbols.extend(each(symbols).map(|id| u32::from(u16::from_le_bytes(id)))),
        4 => weights.symbols.extend(each(symbols).map(u32::from_le_bytes)),
        _ => return None,
    }
    let scaled = |multiple: f64| multiple * step / divisor;
    match weight_width {
        2 => weights.values.extend(each(values).map(|own| scaled(u16::from_le_bytes(own).into()))),
        4 => weights.values.extend(each(values).map(|own| scaled(u32::from_le_bytes(own).into()))),
        8 => weights.values.extend(each(values).map(f64::from_le_bytes)),
        _ => return None,
    }
    (values.len() == count * usize::from(weight_width)).then_some(())
}
