//! A block: up to 256 cells of one column, as decimal digits packed two to a byte.
//!
//! SQLite's `hex()` spells such a cell as its number, so the views need no extension, and cells of
//! equal width can be read by position. `migrations/003_plain_rows.sql` has the SQL side.

use super::scale::{EMPTY, Scale};

pub const BLOCK_ROWS: usize = 256;

/// The half-bytes that are no digits.
const PADDING: u8 = 0xA;
const MINUS: u8 = 0xD;
const EXPONENT: u8 = 0xE;
const EMPTY_BYTE: u8 = 0xFF;

/// How a block spells its numbers. The discriminants are stored.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Notation {
    /// Multiples of the scale, with zeros in front.
    Multiples = 1,
    /// Such as `D125ED4AA` for -125e-4, for numbers that have no scale.
    Scientific = 2,
}

#[derive(Debug)]
pub struct Block {
    pub notation: Notation,
    pub scale: Scale,
    pub rows: usize,
    /// The bytes of each cell; 0 if all cells are 0.
    pub width: usize,
    pub cells: Vec<u8>,
}

/// The packed digits of every number below 10,000.
static FOUR_DIGITS: [u16; 10_000] = {
    let (mut table, mut number) = ([0; 10_000], 0u16);
    while number < 10_000 {
        table[number as usize] = ((number / 1000) << 12)
            | ((number / 100 % 10) << 8)
            | ((number / 10 % 10) << 4)
            | (number % 10);
        number += 1;
    }
    table
};

impl Block {
    pub fn of_multiples(scale: Scale, multiples: &[u64]) -> Self {
        // Adding 1 wraps an empty cell to 0.
        let most = multiples.iter().fold(0, |most, multiple| multiple.wrapping_add(1).max(most));
        let width = match most {
            0 | 1 => usize::from(multiples.contains(&EMPTY)),
            _ => (most - 1).ilog10() as usize / 2 + 1,
        };
        let cells = match width {
            0 => Vec::new(),
            1 => pack::<1>(multiples),
            2 => pack::<2>(multiples),
            3 => pack::<3>(multiples),
            4 => pack::<4>(multiples),
            5 => pack::<5>(multiples),
            6 => pack::<6>(multiples),
            7 => pack::<7>(multiples),
            _ => pack::<8>(multiples),
        };
        Self { notation: Notation::Multiples, scale, rows: multiples.len(), width, cells }
    }

    pub fn scientific(values: &[f64]) -> Self {
        let spelt: Vec<Vec<u8>> = values.iter().map(|value| half_bytes(*value)).collect();
        let width = spelt.iter().map(|halves| halves.len().div_ceil(2)).max().unwrap_or(0).max(1);
        let mut cells = Vec::with_capacity(width * values.len());
        for (mut halves, value) in spelt.into_iter().zip(values) {
            let filler = match *value {
                0.0 => 0,
                _ if value.is_nan() => 0xF,
                _ => PADDING,
            };
            halves.resize(2 * width, filler);
            cells.extend(halves.chunks(2).map(|pair| (pair[0] << 4) | pair[1]));
        }
        Self { notation: Notation::Scientific, scale: Scale::ONE, rows: values.len(), width, cells }
    }

    /// Appends the block's values to `values`.
    pub fn decode(&self, values: &mut Vec<f64>) {
        if self.width == 0 {
            return values.resize(values.len() + self.rows, 0.0);
        }
        let cells = self.cells.chunks_exact(self.width);
        match self.notation {
            Notation::Scientific => values.extend(cells.map(parse_scientific)),
            Notation::Multiples => values.extend(cells.map(|cell| {
                let multiple = cell.iter().fold(0u64, |high, &byte| {
                    high.wrapping_mul(100).wrapping_add(u64::from(byte - 6 * (byte >> 4)))
                });
                if cell[0] == EMPTY_BYTE { f64::NAN } else { self.scale.value(multiple) }
            })),
        }
    }
}

fn pack<const WIDTH: usize>(multiples: &[u64]) -> Vec<u8> {
    let cell = |&multiple: &u64| {
        let (mut rest, mut digits) = (multiple, 0);
        for group in 0..WIDTH.div_ceil(2) {
            let is_last = group + 1 == WIDTH.div_ceil(2);
            let four = if is_last { rest.min(9_999) } else { rest % 10_000 };
            digits |= u64::from(FOUR_DIGITS[four as usize]) << (16 * group);
            rest /= 10_000;
        }
        let bytes = if multiple == EMPTY { [EMPTY_BYTE; 8] } else { digits.to_be_bytes() };
        std::array::from_fn::<u8, WIDTH, _>(|byte| bytes[8 - WIDTH + byte])
    };
    multiples.iter().map(cell).collect::<Vec<_>>().into_flattened()
}

/// The shortest digits that read back as `value`, and their exponent. Zero and NaN have none.
fn half_bytes(value: f64) -> Vec<u8> {
    let text = format!("{value:e}");
    let Some((mantissa, exponent)) = text.split_once('e').filter(|_| value != 0.0) else {
        return Vec::new();
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent = exponent.parse::<i32>().unwrap_or(0) - fraction.len() as i32;
    let half_byte = |character| match character {
        b'-' => MINUS,
        b'e' => EXPONENT,
        digit => digit - b'0',
    };
    format!("{whole}{fraction}e{exponent}").bytes().map(half_byte).collect()
}

fn parse_scientific(cell: &[u8]) -> f64 {
    let halves = cell.iter().flat_map(|byte| [byte >> 4, byte & 0xF]);
    let character = |half| match half {
        MINUS => '-',
        EXPONENT => 'e',
        digit => char::from(b'0' + digit),
    };
    let text: String = halves.take_while(|half| *half != PADDING).map(character).collect();
    text.parse().unwrap_or(f64::NAN)
}
