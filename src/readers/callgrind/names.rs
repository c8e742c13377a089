//! Callgrind's names: numbered to save space, and extended by recursion and callers.

use foldhash::HashMap;
use indexmap::IndexSet;

use crate::input::error::InputError;
use crate::input::limits::{NAME_BYTES, ROWS};

/// The distinct names of objects, files and functions. Number 0 is the empty one.
pub struct Names {
    all: IndexSet<String, foldhash::fast::RandomState>,
    bytes: usize,
}

impl Default for Names {
    fn default() -> Self {
        Self { all: IndexSet::from_iter([String::new()]), bytes: 0 }
    }
}

impl Names {
    pub fn number(&mut self, name: &str) -> Result<u32, InputError> {
        let name = if name == "???" { "" } else { name };
        if let Some(number) = self.all.get_index_of(name) {
            return Ok(number as u32);
        }
        self.bytes += name.len();
        NAME_BYTES.check(self.bytes)?;
        ROWS.check(self.all.len())?;
        Ok(self.all.insert_full(name.to_owned()).0 as u32)
    }

    pub fn text(&self, number: u32) -> &str {
        &self.all[number as usize]
    }
}

/// One file's numbers for one sort of name.
#[derive(Default)]
pub struct Abbreviations(HashMap<u64, u32>);

impl Abbreviations {
    /// `(12) name` defines a number, `(12)` uses it, and `(below main)` is a name.
    pub fn resolve(&mut self, text: &str, names: &mut Names) -> Result<u32, InputError> {
        let text = text.trim_ascii();
        let numbered = text.strip_prefix('(').and_then(|rest| rest.split_once(')'));
        match numbered
            .and_then(|(id, name)| Some((id.parse::<u64>().ok()?, name.trim_ascii_start())))
        {
            None if numbered
                .is_some_and(|own| own.0.starts_with(|first: char| first.is_ascii_digit())) =>
            {
                Err(InputError::damaged("the number of a name is no number"))
            }
            None => names.number(text),
            Some((id, "")) => self.0.get(&id).copied().ok_or_else(|| {
                InputError::damaged(format!("({id}) stands for a name that no line before gives"))
            }),
            Some((_, name)) if name.starts_with('(') && name[1..].starts_with(char::is_numeric) => {
                Err(InputError::new(
                    "a name is made of the numbers of other names",
                    "callgrind was run with --compress-mangled=yes",
                    "run it without that",
                ))
            }
            Some((id, name)) => {
                let number = names.number(name)?;
                self.0.insert(id, number);
                ROWS.check(self.0.len()).map(|()| number)
            }
        }
    }
}

/// The function of `f'2'g'main`, and whether that is a call of it within another. An apostrophe
/// within brackets is a Rust lifetime, and one at the end is a prime.
pub fn function_of(context: &str) -> (&str, bool) {
    let mut depth = 0_usize;
    for (at, byte) in context.bytes().enumerate() {
        match byte {
            b'<' if context[..at].trim_end_matches('<').ends_with("operator") => {}
            b'>' if context[..at].ends_with('-') => {}
            b'<' | b'(' | b'[' | b'{' => depth += 1,
            b'>' | b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            b'\'' if at > 0 => {
                let next = context[at + 1..].split('\'').next().unwrap_or_default();
                let level = next.parse::<u32>().ok();
                if level.is_some() || depth == 0 && !next.is_empty() {
                    return (&context[..at], level.is_some_and(|own| own > 1));
                }
            }
            _ => {}
        }
    }
    (context, false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_and_callers_are_no_part_of_a_function() {
        for (context, function, is_nested) in [
            ("f'2", "f", true),
            ("f'2'g'main", "f", true),
            ("f'g'2", "f", false),
            ("operator<<(a, b)'main", "operator<<(a, b)", false),
            ("<&'a T as Debug>::fmt", "<&'a T as Debug>::fmt", false),
            ("fold''3", "fold'", true),
        ] {
            assert_eq!(function_of(context), (function, is_nested));
        }
    }
}
