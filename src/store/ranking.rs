//! The packed weights of a run, which are all that a ranking reads.
//!
//! A vector is: the bytes of a symbol id and of a weight (one byte each); the step and the divisor
//! (f64); every symbol id, in ascending order; every weight. All are little-endian. A weight of 2
//! or 4 bytes is a multiple of the scale, and one of 8 is the f64 itself.

use std::sync::Arc;

use super::encoding::scale::Scale;
use crate::campaign::run_profile::Weight;

const HEADER_BYTES: usize = 18;

/// A vector of symbols, or of any other keys, in ascending order, each with its weight.
#[derive(Clone)]
pub struct Weights {
    bytes: Arc<[u8]>,
    scale: Scale,
    keys: usize,
}

impl Weights {
    pub(super) fn of_run(weight: &Weight<'_>) -> Self {
        // Call trees and parts repeat their symbols.
        let mut entries: Vec<(u32, f64)> =
            weight.parts.iter().flat_map(|series| series.symbol_values()).collect();
        entries.sort_by_key(|(symbol, _)| *symbol);
        let sum = |rows: &[(u32, f64)]| {
            (u64::from(rows[0].0), rows.iter().map(|(_, weight)| weight).sum::<f64>())
        };
        let (symbols, values): (Vec<u64>, Vec<f64>) =
            entries.chunk_by(|a, b| a.0 == b.0).map(sum).unzip();
        let width = |numbers: &[u64]| match numbers.iter().max().copied().unwrap_or(0) {
            ..=0xFFFF => 2,
            0x1_0000..=0xFFFF_FFFF => 4,
            _ => 8,
        };
        let (weight_width, scale, weights) = match Scale::factor(&values) {
            Some((scale, multiples)) if width(&multiples) < 8 => {
                (width(&multiples), scale, multiples)
            }
            _ => (8, Scale::ONE, values.iter().map(|value| value.to_bits()).collect()),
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
        Self::from_stored(&bytes).expect("the vector was just encoded")
    }

    pub(super) fn as_stored(&self) -> &[u8] {
        &self.bytes
    }

    /// `None` if the vector is damaged.
    pub(super) fn from_stored(bytes: &[u8]) -> Option<Self> {
        let (header, entries) = bytes.split_first_chunk::<HEADER_BYTES>()?;
        let [symbol_width @ (2 | 4), weight_width @ (2 | 4 | 8), scale @ ..] = header else {
            return None;
        };
        let [step, divisor] = [0, 1].map(|field| f64::from_le_bytes(scale.as_chunks().0[field]));
        let entry_bytes = usize::from(symbol_width + weight_width);
        let (scale, keys) = (Scale { step, divisor }, entries.len() / entry_bytes);
        (keys * entry_bytes == entries.len()).then(|| Self { bytes: bytes.into(), scale, keys })
    }

    pub fn of(mut entries: Vec<(u32, f64)>) -> Self {
        entries.sort_unstable_by_key(|(key, _)| *key);
        let (keys, entries) = (entries.len(), entries.iter());
        let mut bytes = vec![4, 8];
        bytes.extend([1f64; 2].map(f64::to_le_bytes).as_flattened());
        bytes.extend(entries.clone().flat_map(|(key, _)| key.to_le_bytes()));
        bytes.extend(entries.flat_map(|(_, weight)| weight.to_le_bytes()));
        Self { bytes: bytes.into(), scale: Scale::ONE, keys }
    }

    /// Calls `visit` with each key and its weight.
    #[inline(always)]
    pub fn each(&self, mut visit: impl FnMut(usize, f64)) {
        let divisor = self.divisor();
        self.each_undivided(
            #[inline(always)]
            move |key, weight| visit(key, weight / divisor),
        );
    }

    pub fn divisor(&self) -> f64 {
        self.scale.divisor
    }

    /// Calls `visit` with each key and its weight times the divisor, which adds without rounding
    /// where the report has few decimals.
    #[inline(always)]
    pub fn each_undivided(&self, visit: impl FnMut(usize, f64)) {
        match (self.bytes[0], self.bytes[1]) {
            (2, 2) => self.each_of::<2, 2>(visit),
            (2, 4) => self.each_of::<2, 4>(visit),
            (2, _) => self.each_of::<2, 8>(visit),
            (_, 2) => self.each_of::<4, 2>(visit),
            (_, 4) => self.each_of::<4, 4>(visit),
            (_, _) => self.each_of::<4, 8>(visit),
        }
    }

    pub fn get(&self, key: usize) -> Option<f64> {
        let (position, weights) = (self.position(key)?, self.arrays().1);
        let undivided = match self.bytes[1] {
            2 => undivided::<2>(self.scale, &weights.as_chunks().0[position]),
            4 => undivided::<4>(self.scale, &weights.as_chunks().0[position]),
            _ => undivided::<8>(self.scale, &weights.as_chunks().0[position]),
        };
        Some(undivided / self.divisor())
    }

    /// The entries of these keys, which are in ascending order.
    pub fn only(&self, keys: &[u32]) -> Self {
        let positions: Vec<usize> =
            keys.iter().filter_map(|key| self.position(*key as usize)).collect();
        let mut bytes = Vec::with_capacity(HEADER_BYTES + 12 * positions.len());
        bytes.extend(&self.bytes[..HEADER_BYTES]);
        for (array, width) in <[_; 2]>::from(self.arrays()).into_iter().zip(&self.bytes[..2]) {
            let width = usize::from(*width);
            positions.iter().for_each(|position| bytes.extend(&array[position * width..][..width]));
        }
        Self { bytes: bytes.into(), scale: self.scale, keys: positions.len() }
    }

    #[inline(always)]
    fn position(&self, key: usize) -> Option<usize> {
        let keys = self.arrays().0;
        // Keys are distinct and sorted, so a key's position is at most the key itself. The hottest
        // symbols are loaded first and have the smallest keys, which makes their search short.
        let keys = &keys[..keys.len().min((key + 1) * usize::from(self.bytes[0]))];
        match self.bytes[0] {
            2 => keys.as_chunks::<2>().0.binary_search_by_key(&(key as u64), widened).ok(),
            _ => keys.as_chunks::<4>().0.binary_search_by_key(&(key as u64), widened).ok(),
        }
    }

    pub fn len(&self) -> usize {
        self.keys
    }

    /// One more than the last key.
    pub fn key_bound(&self) -> usize {
        let last = self.arrays().0.rchunks(self.bytes[0].into()).next().unwrap_or_default();
        last.iter().rev().fold(0, |high, byte| high << 8 | usize::from(*byte)) + 1
    }

    fn arrays(&self) -> (&[u8], &[u8]) {
        self.bytes[HEADER_BYTES..].split_at(self.keys * usize::from(self.bytes[0]))
    }

    #[inline(always)]
    fn each_of<const KEY: usize, const WEIGHT: usize>(&self, mut visit: impl FnMut(usize, f64)) {
        let ((keys, weights), scale) = (self.arrays(), self.scale);
        for (key, bytes) in keys.as_chunks::<KEY>().0.iter().zip(weights.as_chunks::<WEIGHT>().0) {
            visit(widened(key) as usize, undivided(scale, bytes));
        }
    }
}

#[inline(always)]
fn widened<const WIDTH: usize>(bytes: &[u8; WIDTH]) -> u64 {
    let mut wide = [0; 8];
    wide[..WIDTH].copy_from_slice(bytes);
    u64::from_le_bytes(wide)
}

#[inline(always)]
fn undivided<const WIDTH: usize>(scale: Scale, bytes: &[u8; WIDTH]) -> f64 {
    let number = widened(bytes);
    if WIDTH == 8 { f64::from_bits(number) } else { number as i64 as f64 * scale.step }
}
