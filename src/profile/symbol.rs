//! A place in the program, as a report spells it.

use std::borrow::Borrow;
use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;

use crate::input::error::InputError;

/// Module, function, signature and source file, each possibly empty. They share one string,
/// joined by NUL, so that a row costs one hash.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Symbol(Box<str>);

#[derive(Debug, Clone, Copy, Default)]
pub struct SymbolParts<'a> {
    pub module: &'a str,
    pub function: &'a str,
    pub signature: &'a str,
    pub file: &'a str,
}

impl Symbol {
    pub fn new(parts: SymbolParts<'_>) -> Self {
        Self([parts.module, parts.function, parts.signature, parts.file].join("\0").into())
    }

    /// The inverse of [`Self::as_str`].
    pub fn from_joined(joined: &str) -> Self {
        Self(joined.into())
    }

    pub fn has_module(&self) -> bool {
        !self.0.starts_with('\0')
    }

    pub fn parts(&self) -> SymbolParts<'_> {
        let mut fields = self.0.split('\0');
        let mut next = || fields.next().unwrap_or_default();
        SymbolParts { module: next(), function: next(), signature: next(), file: next() }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Symbol {
    fn borrow(&self) -> &str {
        &self.0
    }
}

/// The distinct symbols of one report, numbered in order of appearance. They lie end to end in one
/// string, since allocating each would be a tenth of the work of loading.
#[derive(Debug, Default)]
pub struct Symbols {
    text: String,
    ranges: Vec<Range<usize>>,
    /// The hash and number of each.
    numbers: HashTable<(u64, u32)>,
    hasher: foldhash::fast::RandomState,
}

impl Symbols {
    pub fn number(&mut self, parts: SymbolParts<'_>) -> Result<u32, InputError> {
        let start = self.text.len();
        for field in [parts.module, "\0", parts.function, "\0", parts.signature, "\0", parts.file] {
            self.text.push_str(field);
        }
        let joined = &self.text[start..];
        let hash = self.hasher.hash_one(joined);
        let is_same = |&(other, number): &(u64, u32)| {
            other == hash && self.text[self.ranges[number as usize].clone()] == *joined
        };
        if let Some(&(_, number)) = self.numbers.find(hash, is_same) {
            self.text.truncate(start);
            return Ok(number);
        }
        if memchr::memchr_iter(0, joined.as_bytes()).count() != 3 {
            return Err(InputError::damaged("a name contains a NUL byte"));
        }
        if !joined.is_ascii()
            && [parts.module, parts.function]
                .iter()
                .any(|name| name.contains(char::REPLACEMENT_CHARACTER))
        {
            return Err(InputError::new(
                "a function or module name is not UTF-8",
                "the file was saved in another encoding",
                "convert it to UTF-8, for example with iconv",
            ));
        }
        let number = self.ranges.len() as u32;
        self.numbers.insert_unique(hash, (hash, number), |(hash, _)| *hash);
        self.ranges.push(start..self.text.len());
        self.text.push('\n');
        Ok(number)
    }

    /// The number of a function known by its name alone.
    pub fn number_by_name(&mut self, function: &str) -> Result<u32, InputError> {
        self.number(SymbolParts { function, ..SymbolParts::default() })
    }

    /// Each symbol as [`Symbol::as_str`] gives it.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.ranges.iter().map(|range| &self.text[range.clone()])
    }

    /// All of them, one per line.
    pub fn as_str(&self) -> &str {
        &self.text
    }
}
