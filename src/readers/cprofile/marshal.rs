//! The part of Python's `marshal` format that a profile uses.

use std::ops::Range;

use crate::input::error::{InputError, OrDamaged, Result, damaged_if};
use crate::input::limits::{CELLS, LINE_BYTES};
use crate::input::number::finite;

/// A value with this bit in its type may be referred to later.
const REFERABLE: u8 = 0x80;
/// A profile has a tuple in a dictionary in a tuple in a dictionary.
const MAX_DEPTH: usize = 4;

#[derive(Clone)]
pub enum Value {
    Number(f64),
    /// Positions in the file.
    Text(Range<u32>),
    /// Positions in `Document::elements`.
    Tuple(Range<u32>),
    /// The same, where each key is followed by its value.
    Dictionary(Range<u32>),
}

/// Whether these bytes start a dictionary whose first key is a tuple of three.
pub fn starts_like_a_profile(start: &[u8]) -> bool {
    let [dictionary, tuple, rest @ ..] = start else { return false };
    dictionary & !REFERABLE == b'{'
        && matches!((tuple & !REFERABLE, rest), (b')', [3, ..]) | (b'(', [3, 0, 0, 0, ..]))
}

/// A reference is a copy of a small `Value`, so a file cannot expand.
pub struct Document<'b> {
    bytes: &'b [u8],
    position: usize,
    elements: Vec<Value>,
    /// `None` until the value has ended.
    referable: Vec<Option<Value>>,
    /// Python 2 refers only to strings, and numbers them apart.
    interned: Vec<Value>,
    values_read: usize,
}

impl<'b> Document<'b> {
    /// Also returns the outermost value. `bytes` are fewer than 2³².
    pub fn parse(bytes: &'b [u8]) -> Result<(Self, Value)> {
        let (elements, referable, interned) = Default::default();
        let mut document =
            Self { bytes, position: 0, elements, referable, interned, values_read: 0 };
        let value = document.value(0)?;
        damaged_if(document.position < bytes.len(), "other data follows the profile")?;
        Ok((document, value))
    }

    pub fn elements(&self, range: &Range<u32>) -> &[Value] {
        &self.elements[range.start as usize..range.end as usize]
    }

    pub fn text(&self, range: &Range<u32>) -> std::borrow::Cow<'b, str> {
        String::from_utf8_lossy(&self.bytes[range.start as usize..range.end as usize])
    }

    fn skip(&mut self, length: usize) -> Result<Range<u32>> {
        damaged_if(length > self.bytes.len() - self.position, "the profile ends within a value")?;
        self.position += length;
        Ok((self.position - length) as u32..self.position as u32)
    }

    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let start = self.skip(N)?.start as usize;
        Ok(std::array::from_fn(|offset| self.bytes[start + offset]))
    }

    fn length(&mut self, is_short: bool) -> Result<usize> {
        Ok(if is_short {
            self.take::<1>()?[0].into()
        } else {
            u32::from_le_bytes(self.take()?) as usize
        })
    }

    /// An integer of any size, in digits of 15 bits.
    fn long(&mut self) -> Result<f64> {
        let (digits, mut number) = (i32::from_le_bytes(self.take()?), 0.0);
        for digit in 0..digits.unsigned_abs() {
            number += f64::from(u16::from_le_bytes(self.take()?)) * 32768_f64.powf(digit.into());
        }
        Ok(number * f64::from(digits.signum()))
    }

    /// Reads `count` values, or without a count the values up to a dictionary's end.
    fn collection(&mut self, count: Option<usize>, depth: usize) -> Result<Range<u32>> {
        damaged_if(
            depth >= MAX_DEPTH,
            "the values are nested more deeply than those of a profile",
        )?;
        let mut values = Vec::new();
        while count
            .map_or(self.bytes.get(self.position) != Some(&b'0'), |count| values.len() < count)
        {
            values.push(self.value(depth + 1)?);
        }
        self.skip(usize::from(count.is_none()))?;
        let start = self.elements.len() as u32;
        self.elements.append(&mut values);
        Ok(start..self.elements.len() as u32)
    }

    fn value(&mut self, depth: usize) -> Result<Value> {
        self.values_read += 1;
        CELLS.check(self.values_read)?;
        let [code] = self.take()?;
        let slot = (code & REFERABLE != 0).then_some(self.referable.len());
        self.referable.extend(slot.map(|_| None));
        let value = match code & !REFERABLE {
            b'i' => Value::Number(i32::from_le_bytes(self.take()?).into()),
            b'I' => Value::Number(i64::from_le_bytes(self.take()?) as f64),
            b'l' => Value::Number(self.long()?),
            b'g' => Value::Number(f64::from_le_bytes(self.take()?)),
            b'f' => {
                let digits = self.length(true).and_then(|length| self.skip(length))?;
                Value::Number(finite(&self.text(&digits)).unwrap_or(f64::NAN))
            }
            kind @ (b'z' | b'Z' | b'a' | b'A' | b'u' | b't' | b's') => {
                let length = self.length(b"zZ".contains(&kind))?;
                let text = Value::Text(self.skip(length)?);
                LINE_BYTES.check(length)?;
                self.interned.extend((kind == b't').then(|| text.clone()));
                text
            }
            kind @ (b')' | b'(') => {
                let count = self.length(kind == b')')?;
                Value::Tuple(self.collection(Some(count), depth)?)
            }
            b'{' => Value::Dictionary(self.collection(None, depth)?),
            kind @ (b'r' | b'R') => {
                let number = self.length(false)?;
                let known = match kind {
                    b'r' => self.referable.get(number).and_then(Option::as_ref),
                    _ => self.interned.get(number),
                };
                known.or_damaged("a value refers to one that is not defined")?.clone()
            }
            b'c' => {
                return Err(InputError::new(
                    "the profile has compiled code in the place of a name",
                    "`python -m profile` writes that, in a form that changes between versions of Python",
                    "run the program with `python -m cProfile -o FILE`",
                ));
            }
            _ => {
                let at = self.position - 1;
                return Err(InputError::damaged(format!("byte {at} starts no value of a profile")));
            }
        };
        slot.inspect(|slot| self.referable[*slot] = Some(value.clone()));
        Ok(value)
    }
}
