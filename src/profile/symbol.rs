//! A place in the program, as a report spells it.

use std::ops::Range;

use hashbrown::HashTable;
use xxhash_rust::xxh3::xxh3_64;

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
/// between the parts, so that a row costs one hash and no allocation.
#[derive(Debug, Default)]
pub struct Symbols {
    text: String,
    /// The position in `text` and the hash of each symbol.
    entries: Vec<(Range<usize>, u64)>,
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
        self.numbers.reserve(symbols, |&number| self.entries[number as usize].1);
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
        let hash = xxh3_64(joined.as_bytes());
        if let Some(number) = self.find(joined, hash) {
            self.text.truncate(start);
            return Ok(number);
        }
        if memchr::memchr_iter(0, joined.as_bytes()).count() != 3 {
            return Err(InputError::damaged("a name contains a NUL byte"));
        }
        let is_garbled = |name: &str| name.contains(char::REPLACEMENT_CHARACTER);
        if !joined.is_ascii() && (is_garbled(parts.module) || is_garbled(parts.function)) {
            return Err(InputError::new(
                "a function or module name is not UTF-8",
                "the file was saved in another encoding",
                "convert it to UTF-8, for example with iconv",
            ));
        }
        Ok(self.push(start, hash))
    }

    /// The number of a function known by its name alone.
    pub fn number_by_name(&mut self, function: &str) -> Result<u32, InputError> {
        self.number(SymbolParts { function, ..SymbolParts::default() })
    }

    /// The number here of a symbol of another set, which is added if it is new.
    pub fn number_from(&mut self, other: &Self, number: u32) -> u32 {
        let (joined, hash) = (other.joined(number), other.hash(number));
        self.find(joined, hash).unwrap_or_else(|| {
            let start = self.text.len();
            self.text.push_str(joined);
            self.push(start, hash)
        })
    }

    pub fn parts(&self, number: u32) -> SymbolParts<'_> {
        let mut parts = self.joined(number).split('\0');
        let mut next = || parts.next().unwrap_or_default();
        SymbolParts { module: next(), function: next(), signature: next(), file: next() }
    }

    /// XXH3 of the four parts joined by NUL. Stored report hashes depend on it.
    pub fn hash(&self, number: u32) -> u64 {
        self.entries[number as usize].1
    }

    fn joined(&self, number: u32) -> &str {
        &self.text[self.entries[number as usize].0.clone()]
    }

    fn find(&self, joined: &str, hash: u64) -> Option<u32> {
        let is_same = |&number: &u32| self.hash(number) == hash && self.joined(number) == joined;
        self.numbers.find(hash, is_same).copied()
    }

    /// Makes the text from `start` on a new symbol.
    fn push(&mut self, start: usize, hash: u64) -> u32 {
        let number = self.entries.len() as u32;
        self.entries.push((start..self.text.len(), hash));
        self.numbers.insert_unique(hash, number, |&number| self.entries[number as usize].1);
        number
    }
}
