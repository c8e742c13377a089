//! Everything in a pprof file except the samples, which refer to it by number.

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use foldhash::HashMap;
use prost::Message;

use super::messages::{self, Field, Function, Location, Mapping, ValueType, fields};
use crate::input::error::{InputError, Result};
use crate::input::limits::{COLUMNS, LINE_BYTES, NAME_BYTES, ROWS};
use crate::profile::symbol::{SymbolParts, Symbols};
use crate::readers::symbol_names::{UNKNOWN, demangle, module_at};

#[derive(Default)]
pub struct Index<'b> {
    strings: Vec<Cow<'b, str>>,
    pub sample_types: Vec<ValueType>,
    pub default_sample_type: u64,
    pub period_type: ValueType,
    pub period: u64,
    mappings: HashMap<u64, Mapping>,
    functions: HashMap<u64, Function>,
    locations: Vec<Location>,
}

/// The functions and the source line of a location.
pub struct Frames<'i> {
    /// Innermost first. There is at least one.
    pub symbols: Vec<u32>,
    pub file: &'i str,
    pub line: u64,
}

pub fn decode<M: Message + Default>(bytes: &[u8]) -> Result<M> {
    LINE_BYTES.check(bytes.len())?;
    M::decode(bytes).map_err(InputError::damaged)
}

pub fn missing(what: &str, number: u64) -> InputError {
    InputError::damaged(format!("the profile refers to {what} {number}, which it lacks"))
}

impl<'b> Index<'b> {
    pub fn of(bytes: &'b [u8]) -> Result<Self> {
        let (mut index, mut lines, mut name_bytes) = (Self::default(), 0, 0);
        for field in fields(bytes) {
            match field {
                Field::Bytes(messages::STRING, text) => {
                    name_bytes += text.len();
                    index.strings.push(String::from_utf8_lossy(text));
                }
                Field::Bytes(messages::SAMPLE_TYPE, body) => index.sample_types.push(decode(body)?),
                Field::Bytes(messages::PERIOD_TYPE, body) => index.period_type = decode(body)?,
                Field::Bytes(messages::MAPPING, body) => {
                    let mapping: Mapping = decode(body)?;
                    index.mappings.insert(mapping.id, mapping);
                }
                Field::Bytes(messages::FUNCTION, body) => {
                    let function: Function = decode(body)?;
                    index.functions.insert(function.id, function);
                }
                Field::Bytes(messages::LOCATION, body) => {
                    let location: Location = decode(body)?;
                    lines += location.lines.len().max(1);
                    index.locations.push(location);
                }
                Field::Number(messages::PERIOD, period) => index.period = period,
                Field::Number(messages::DEFAULT_SAMPLE_TYPE, name) => {
                    index.default_sample_type = name
                }
                Field::Cut | Field::Invalid => {
                    return Err(InputError::damaged("the profile ends within a field"));
                }
                Field::Bytes(..) | Field::Number(..) => continue,
            }
            let entries = index.strings.len().max(index.functions.len()).max(index.mappings.len());
            ROWS.check(lines.max(entries))?;
            COLUMNS.check(index.sample_types.len()).and(NAME_BYTES.check(name_bytes))?;
        }
        Ok(index)
    }

    pub fn text(&self, number: u64) -> Result<&str> {
        let text = self.strings.get(number as usize);
        text.map(Cow::as_ref).ok_or_else(|| missing("the string", number))
    }

    /// The frames of each location, by its id.
    pub fn frames(&self, symbols: &mut Symbols) -> Result<HashMap<u64, Frames<'_>>> {
        let (mut by_location, mut known) = (HashMap::default(), HashMap::default());
        for Location { id, mapping, lines } in &self.locations {
            // Some writers give a mapping's id without the mapping.
            let module =
                self.mappings.get(mapping).map_or(Ok(""), |found| self.text(found.file))?;
            let mut symbol = |function: u64| match known.entry((mapping, function)) {
                Entry::Occupied(slot) => Ok(*slot.get()),
                Entry::Vacant(slot) => Ok(*slot.insert(self.symbol(module, function, symbols)?)),
            };
            let ids = lines.iter().map(|line| line.function).chain(lines.is_empty().then_some(0));
            let innermost = lines
                .first()
                .and_then(|line| Some((self.functions.get(&line.function)?, line.number)));
            let frames = Frames {
                symbols: ids.map(&mut symbol).collect::<Result<_>>()?,
                file: innermost.map_or(Ok(""), |(function, _)| self.text(function.file))?,
                line: innermost.map_or(0, |(_, line)| line.max(0) as u64),
            };
            by_location.insert(*id, frames);
        }
        Ok(by_location)
    }

    /// The id 0 means that the function is unknown.
    fn symbol(&self, module: &str, id: u64, symbols: &mut Symbols) -> Result<u32> {
        let (name, file) = match self.functions.get(&id) {
            Some(function) => match self.text(function.name)? {
                "" => (self.text(function.system_name)?, self.text(function.file)?),
                name => (name, self.text(function.file)?),
            },
            None if id == 0 => ("", ""),
            None => return Err(missing("the function", id)),
        };
        let demangled = demangle(name);
        let (function, signature) =
            demangled.as_ref().map_or((name, ""), |(short, full)| (short, full));
        let function = if function.is_empty() { UNKNOWN } else { function };
        symbols.number(SymbolParts { module: module_at(module), function, signature, file })
    }
}
