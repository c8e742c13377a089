//! A place in the program, as a report spells it.

use hashbrown::HashTable;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::input::error::{InputError, Result, damaged_if};
use crate::input::limits::{NAME_BYTES, ROWS};

/// Each part may be empty.
#[derive(Debug, Clone, Copy, Default)]
pub struct SymbolParts<'a> {
    pub module: &'a str,
    pub function: &'a str,
    pub signature: &'a str,
    pub file: &'a str,
}

/// The time that an annotated program spent outside all its regions.
pub const OUTSIDE_REGIONS: &str = "[outside regions]";
/// In a very large breakdown by rank, the sum of the coldest functions.
pub const OTHER_FUNCTIONS: &str = "[other functions]";

/// Whether `function` stands for an address without a name, as `func@0x4194d0` and `[unknown]` do.
pub fn is_unresolved(function: &str) -> bool {
    function.starts_with("func@0x")
        || function.starts_with("0x")
        || (function.starts_with('[') && function.ends_with(']') && function != OUTSIDE_REGIONS)
}

/// A set of symbols, numbered in order of appearance. Their parts lie end to end in one string, so
/// that a row costs one hash and no allocation. They are compared by that 128-bit hash alone.
#[derive(Debug, Default)]
pub struct Symbols {
    text: String,
    entries: Vec<Entry>,
    numbers: HashTable<u32>,
}

#[derive(Debug, Clone, Copy)]
struct Entry {
    /// XXH3 of the joined parts, seeded with the lengths of the first three.
    hash: u128,
    start: usize,
    lengths: [u32; 4],
}

impl Symbols {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The total length of all names.
    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    /// Makes room for `symbols` more, of `bytes` together.
    pub fn reserve(&mut self, symbols: usize, bytes: usize) {
        self.text.reserve(bytes);
        self.entries.reserve(symbols);
        self.numbers.reserve(symbols, |&number| self.entries[number as usize].hash as u64);
    }

    /// The number of a symbol, which is checked and added if it is new.
    pub fn number(&mut self, parts: SymbolParts<'_>) -> Result<u32> {
        let known = self.len();
        let number = self.number_of_stored(parts);
        if self.len() > known {
            self.check_last(parts)?;
        }
        Ok(number)
    }

    /// The number of a symbol that was checked when it was first read.
    #[inline]
    pub fn number_of_stored(&mut self, parts: SymbolParts<'_>) -> u32 {
        let start = self.text.len();
        let names = [parts.module, parts.function, parts.signature, parts.file];
        names.iter().for_each(|part| self.text.push_str(part));
        let (joined, lengths) = (&self.text[start..], names.map(|part| part.len() as u32));
        let seed =
            (u64::from(lengths[0]) << 44) ^ (u64::from(lengths[1]) << 22) ^ u64::from(lengths[2]);
        let hash = xxh3_128_with_seed(joined.as_bytes(), seed);
        match self.find(hash) {
            Some(number) => {
                self.text.truncate(start);
                number
            }
            None => self.push(Entry { hash, start, lengths }),
        }
    }

    fn check_last(&self, parts: SymbolParts<'_>) -> Result<()> {
        NAME_BYTES.check(self.text.len())?;
        ROWS.check(self.len())?;
        let joined = &self.text[self.entries[self.len() - 1].start..];
        // Unlike `all`, a fold without an early exit is vectorised.
        if joined.bytes().fold(true, |is_plain, byte| is_plain & (byte.cast_signed() > 0)) {
            return Ok(());
        }
        damaged_if(joined.contains('\0'), "a name contains a NUL byte")?;
        let is_garbled = |name: &str| name.contains(char::REPLACEMENT_CHARACTER);
        if is_garbled(parts.module) || is_garbled(parts.function) {
            return Err(InputError::new(
                "a function or module name is not UTF-8",
                "the file was saved in another encoding",
                "convert it to UTF-8, for example with iconv",
            ));
        }
        Ok(())
    }

    /// The number of a function known by its name alone.
    pub fn number_by_name(&mut self, function: &str) -> Result<u32> {
        self.number(SymbolParts { function, ..SymbolParts::default() })
    }

    /// The number in this set of the symbol `number` of `other`. The symbol is added if it is new.
    pub fn number_from(&mut self, other: &Self, number: u32) -> u32 {
        let entry = other.entries[number as usize];
        self.find(entry.hash).unwrap_or_else(|| {
            let (start, length) = (self.text.len(), entry.lengths.iter().sum::<u32>() as usize);
            self.text.push_str(&other.text[entry.start..][..length]);
            self.push(Entry { start, ..entry })
        })
    }

    pub fn parts(&self, number: u32) -> SymbolParts<'_> {
        let Entry { mut start, lengths, .. } = self.entries[number as usize];
        let [module, function, signature, file] = lengths.map(|length| {
            start += length as usize;
            &self.text[start - length as usize..start]
        });
        SymbolParts { module, function, signature, file }
    }

    /// Stored report hashes depend on this.
    pub fn hash(&self, number: u32) -> u64 {
        self.entries[number as usize].hash as u64
    }

    fn find(&self, hash: u128) -> Option<u32> {
        self.numbers
            .find(hash as u64, |&number| self.entries[number as usize].hash == hash)
            .copied()
    }

    fn push(&mut self, entry: Entry) -> u32 {
        let number = self.entries.len() as u32;
        self.entries.push(entry);
        self.numbers.insert_unique(entry.hash as u64, number, |&other| {
            self.entries[other as usize].hash as u64
        });
        number
    }
}
