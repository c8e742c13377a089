//! A place in the program, as a report spells it.

use std::borrow::Borrow;

use indexmap::IndexSet;

use super::fault::Fault;

/// Module, function, signature and source file, each possibly empty. They share one string,
/// joined by NUL, so that a row costs one hash and at most one allocation.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Symbol(Box<str>);

#[derive(Debug, Clone, Copy, Default)]
pub struct Spelling<'a> {
    pub module: &'a str,
    pub function: &'a str,
    pub signature: &'a str,
    pub file: &'a str,
}

impl Symbol {
    pub fn new(spelling: Spelling<'_>) -> Self {
        Self(
            [spelling.module, spelling.function, spelling.signature, spelling.file]
                .join("\0")
                .into(),
        )
    }

    pub fn has_module(&self) -> bool {
        !self.0.starts_with('\0')
    }

    pub fn spelling(&self) -> Spelling<'_> {
        let mut fields = self.0.split('\0');
        let mut next = || fields.next().unwrap_or_default();
        Spelling { module: next(), function: next(), signature: next(), file: next() }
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

/// The distinct symbols of one report, numbered in order of appearance.
#[derive(Debug, Default)]
pub struct Symbols {
    known: IndexSet<Symbol, foldhash::fast::RandomState>,
    joined: String,
}

impl Symbols {
    pub fn number(&mut self, spelling: Spelling<'_>) -> Result<u32, Fault> {
        self.joined.clear();
        self.joined.extend([spelling.module, "\0", spelling.function]);
        if !self.joined.is_ascii() && self.joined.contains(char::REPLACEMENT_CHARACTER) {
            return Err(Fault::new(
                "a function or module name is not UTF-8",
                "the file was saved in another encoding",
                "convert it to UTF-8, for example with iconv",
            ));
        }
        self.joined.extend(["\0", spelling.signature, "\0", spelling.file]);
        if let Some(number) = self.known.get_index_of(self.joined.as_str()) {
            return Ok(number as u32);
        }
        if memchr::memchr_iter(0, self.joined.as_bytes()).count() != 3 {
            return Err(Fault::damaged("a name contains a NUL byte"));
        }
        Ok(self.known.insert_full(Symbol(self.joined.as_str().into())).0 as u32)
    }

    /// The number of a function known by its name alone.
    pub fn number_by_name(&mut self, function: &str) -> Result<u32, Fault> {
        self.number(Spelling { function, ..Spelling::default() })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Symbol> {
        self.known.iter()
    }
}
