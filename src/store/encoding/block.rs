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
/// Two signs, 17 digits, `e` and an exponent of 3 digits, in whole bytes.
const MOST_HALF_BYTES: usize = 24;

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
        let spelt: Vec<_> = values.iter().map(|value| half_bytes(*value)).collect();
        let width = spelt.iter().map(|(_, length)| length.div_ceil(2)).max().unwrap_or(0).max(1);
        let mut cells = Vec::with_capacity(width * values.len());
        for (halves, _) in &spelt {
            let pairs = &halves.as_chunks().0[..width];
            cells.extend(pairs.iter().map(|[high, low]| (high << 4) | low));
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

/// The shortest digits that read back as `value` and their exponent, padded, and their number. Zero and
/// NaN have none.
fn half_bytes(value: f64) -> ([u8; MOST_HALF_BYTES], usize) {
    if value == 0.0 || !value.is_finite() {
        return ([if value == 0.0 { 0 } else { EMPTY_BYTE & 0xF }; MOST_HALF_BYTES], 0);
    }
    let (mut text, mut exponent_text) = (zmij::Buffer::new(), itoa::Buffer::new());
    let (mut digits, mut exponent, mut is_fraction) = (0u64, 0, false);
    let text = text.format_finite(value.abs());
    for (position, character) in text.bytes().enumerate() {
        match character {
            b'.' => is_fraction = true,
            b'e' => {
                exponent += text[position + 1..].parse().unwrap_or(0);
                break;
            }
            digit => {
                digits = digits * 10 + u64::from(digit - b'0');
                exponent -= i32::from(is_fraction);
            }
        }
    }
    while digits.is_multiple_of(10) {
        (digits, exponent) = (digits / 10, exponent + 1);
    }
    let (mut halves, mut length) = ([PADDING; MOST_HALF_BYTES], 0);
    let sign = if value < 0.0 { "-" } else { "" };
    for part in [sign, itoa::Buffer::new().format(digits), "e", exponent_text.format(exponent)] {
        for character in part.bytes() {
            halves[length] = match character {
                b'-' => MINUS,
                b'e' => EXPONENT,
                digit => digit - b'0',
            };
            length += 1;
        }
    }
    (halves, length)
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
