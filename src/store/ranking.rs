//! The packed weights of a run, which are all that a ranking reads.
//!
//! A vector is: the bytes of a symbol id and of a weight (one byte each); the step and the divisor
//! (f64); every symbol id; every weight. All are little-endian. A weight of 2 or 4 bytes is a
//! multiple of the scale, and one of 8 is the f64 itself.

use std::sync::Arc;

use super::encoding::scale::Scale;
use crate::campaign::run_profile::Weight;

const HEADER_BYTES: usize = 18;

/// A vector of symbols, or of any other keys, each once with its weight.
#[derive(Clone)]
pub struct Weights {
    bytes: Arc<[u8]>,
    scale: Scale,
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

impl Weights {
    /// `None` if the vector is damaged.
    pub(super) fn from_stored(bytes: &[u8]) -> Option<Self> {
        let (header, entries) = bytes.split_first_chunk::<HEADER_BYTES>()?;
        let [symbol_width @ (2 | 4), weight_width @ (2 | 4 | 8), scale @ ..] = header else {
            return None;
        };
        let [step, divisor] = [0, 1].map(|own| f64::from_le_bytes(scale.as_chunks().0[own]));
        let is_whole = entries.len().is_multiple_of(usize::from(symbol_width + weight_width));
        is_whole.then(|| Self { bytes: bytes.into(), scale: Scale { step, divisor } })
    }

    pub fn of(entries: impl Iterator<Item = (u32, f64)> + Clone) -> Self {
        let mut bytes = vec![4, 8];
        bytes.extend([1f64; 2].map(f64::to_le_bytes).as_flattened());
        bytes.extend(entries.clone().flat_map(|(key, _)| key.to_le_bytes()));
        bytes.extend(entries.flat_map(|(_, weight)| weight.to_le_bytes()));
        Self { bytes: bytes.into(), scale: Scale::ONE }
    }

    pub(super) fn size(&self) -> usize {
        self.bytes.len()
    }

    /// weight = scaled weight / divisor
    pub fn divisor(&self) -> f64 {
        self.scale.divisor
    }

    /// Calls `visit` with each key and its weight times [`Self::divisor`]. The division is left to
    /// the caller, which can skip it for the keys that it does not want.
    #[inline(always)]
    pub fn each_scaled(&self, visit: impl FnMut(usize, f64)) {
        match (self.bytes[0], self.bytes[1]) {
            (2, 2) => self.each_of::<2, 2>(visit),
            (2, 4) => self.each_of::<2, 4>(visit),
            (2, _) => self.each_of::<2, 8>(visit),
            (_, 2) => self.each_of::<4, 2>(visit),
            (_, 4) => self.each_of::<4, 4>(visit),
            (_, _) => self.each_of::<4, 8>(visit),
        }
    }

    /// One more than the largest key.
    pub fn key_bound(&self) -> usize {
        let keys = self.arrays().0;
        let largest = match self.bytes[0] {
            2 => keys
                .as_chunks()
                .0
                .iter()
                .fold(0, |most, key| u16::from_le_bytes(*key).max(most))
                .into(),
            _ => keys.as_chunks().0.iter().fold(0, |most, key| u32::from_le_bytes(*key).max(most)),
        };
        largest as usize + 1
    }

    fn arrays(&self) -> (&[u8], &[u8]) {
        let (entries, key_width) = (&self.bytes[HEADER_BYTES..], usize::from(self.bytes[0]));
        entries.split_at(entries.len() / (key_width + usize::from(self.bytes[1])) * key_width)
    }

    #[inline(always)]
    fn each_of<const KEY: usize, const WEIGHT: usize>(&self, mut visit: impl FnMut(usize, f64)) {
        fn widened<const WIDTH: usize>(bytes: &[u8; WIDTH]) -> u64 {
            let mut wide = [0; 8];
            wide[..WIDTH].copy_from_slice(bytes);
            u64::from_le_bytes(wide)
        }
        let ((keys, weights), step) = (self.arrays(), self.scale.step);
        for (key, weight) in keys.as_chunks::<KEY>().0.iter().zip(weights.as_chunks::<WEIGHT>().0) {
            let weight = widened(weight);
            visit(
                widened(key) as usize,
                if WEIGHT == 8 { f64::from_bits(weight) } else { weight as f64 * step },
            );
        }
    }
}
