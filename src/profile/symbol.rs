//! A place in the program, as a report spells it.

use std::ops::Range;

use hashbrown::HashTable;
use xxhash_rust::xxh3::xxh3_128;

use crate::input::error::InputError;

/// Each part may be empty.
#[derive(Debug, Clone, Copy, Default)]
pub struct SymbolParts<'a> {
    pub module: &'a str,
    pub function: &'a str,
    pub signature: &'a str,
    pub file: &'a str,
}

/// Whether `function` stands for an address without a name, as `func@0x4194d0` and `[unknown]` do.
pub fn is_unresolved(function: &str) -> bool {
    function.starts_with("func@0x")
        || function.starts_with("0x")
        || (function.starts_with('[') && function.ends_with(']'))
}

/// A set of symbols, numbered in order of appearance. They lie end to end in one string, with NUL
/// between the parts, so that a row costs one hash and no allocation. Symbols are compared by
/// their 128-bit hashes alone, which saves a cache miss for each.
#[derive(Debug, Default)]
pub struct Symbols {
    text: String,
    /// The position in `text` and the hash of each symbol.
    entries: Vec<(Range<usize>, u128)>,
    numbers: HashTable<u32>,
}

impl Symbols {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Makes room for `symbols` more, of `bytes` together.
    pub fn reserve(&mut self, symbols: usize, bytes: usize) {
        self.text.reserve(bytes);
        self.entries.reserve(symbols);
        self.numbers.reserve(symbols, |&number| self.entries[number as usize].1 as u64);
    }

    /// The number of a symbol, which is added if it is new.
    pub fn number(&mut self, parts: SymbolParts<'_>) -> Result<u32, InputError> {
        let start = self.text.len();
        for part in [parts.module, parts.function, parts.signature] {
            self.text.push_str(part);
            self.text.push('\0');
        }
        self.text.push_str(parts.file);
        let joined = &self.text[start..];
        let hash = xxh3_128(joined.as_bytes());
        if let Some(number) = self.find(hash) {
            self.text.truncate(start);
            return Ok(number);
        }
        // Most symbols are ASCII, with NUL only between their parts.
        if joined.bytes().map(|byte| u32::from(byte as i8 <= 0)).sum::<u32>() != 3 {
            check_characters(joined, parts)?;
        }
        Ok(self.push(start, hash))
    }

    /// The number of a function known by its name alone.
    pub fn number_by_name(&mut self, function: &str) -> Result<u32, InputError> {
        self.number(SymbolParts { function, ..SymbolParts::default() })
    }

    /// The number here of a symbol of another set, which is added if it is new.
    pub fn number_from(&mut self, other: &Self, number: u32) -> u32 {
        let hash = other.entries[number as usize].1;
        self.find(hash).unwrap_or_else(|| {
            let start = self.text.len();
            self.text.push_str(other.joined(number));
            self.push(start, hash)
        })
    }

    pub fn parts(&self, number: u32) -> SymbolParts<'_> {
        let mut parts = self.joined(number).split('\0');
        let mut next = || parts.next().unwrap_or_default();
        SymbolParts { module: next(), function: next(), signature: next(), file: next() }
    }

    /// The low half of XXH3-128 of the four parts joined by NUL. Stored report hashes depend on it.
    pub fn hash(&self, number: u32) -> u64 {
        self.entries[number as usize].1 as u64
    }

    fn joined(&self, number: u32) -> &str {
        &self.text[self.entries[number as usize].0.clone()]
    }

    fn find(&self, hash: u128) -> Option<u32> {
        self.numbers.find(hash as u64, |&number| self.entries[number as usize].1 == hash).copied()
    }

    /// Makes the text from `start` on a new symbol.
    fn push(&mut self, start: usize, hash: u128) -> u32 {
        let number = self.entries.len() as u32;
        self.entries.push((start..self.text.len(), hash));
        self.numbers
            .insert_unique(hash as u64, number, |&number| self.entries[number as usize].1 as u64);
        number
    }
}

fn check_characters(joined: &str, parts: SymbolParts<'_>) -> Result<(), InputError> {
    if joined.matches('\0').count() != 3 {
        return Err(InputError::damaged("a name contains a NUL byte"));
    }
    if [parts.module, parts.function].iter().any(|name| name.contains(char::REPLACEMENT_CHARACTER))
    {
        return Err(InputError::new(
            "a function or module name is not UTF-8",
            "the file was saved in another encoding",
            "convert it to UTF-8, for example with iconv",
        ));
    }
    Ok(())
}
