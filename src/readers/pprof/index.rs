//! All of a pprof file but its samples, which refer to this by number.

use std::borrow::Cow;

use foldhash::HashMap;
use prost::Message;

use super::messages::{self, Field, Function, Location, Mapping, ValueType, fields};
use crate::input::error::InputError;
use crate::input::limits::{COLUMNS, LINE_BYTES, NAME_BYTES, ROWS};
use crate::profile::symbol::{SymbolParts, Symbols};
use crate::readers::perf::names::{UNKNOWN, demangle, module_at};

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

/// What a location stands for.
pub struct Frames<'i> {
    /// Innermost first. There is at least one.
    pub symbols: Vec<u32>,
    pub file: &'i str,
    pub line: u64,
}

pub fn decode<M: Message + Default>(bytes: &[u8]) -> Result<M, InputError> {
    LINE_BYTES.check(bytes.len())?;
    M::decode(bytes).map_err(InputError::damaged)
}

pub fn missing(what: &str, number: u64) -> InputError {
    InputError::damaged(format!("the profile refers to {what} {number}, which it lacks"))
}

impl<'b> Index<'b> {
    pub fn of(bytes: &'b [u8]) -> Result<Self, InputError> {
        let (mut index, mut lines, mut name_bytes) = (Self::default(), 0, 0);
        for field in fields(bytes) {
            match field {
                Field::Bytes(messages::STRING, text) => {
                    name_bytes += text.len();
                    index.strings.push(String::from_utf8_lossy(text));
                }
                Field::Bytes(messages::SAMPLE_TYPE, own) => index.sample_types.push(decode(own)?),
                Field::Bytes(messages::PERIOD_TYPE, own) => index.period_type = decode(own)?,
                Field::Bytes(messages::MAPPING, own) => {
                    index.mappings.extend(decode(own).map(|own: Mapping| [(own.id, own)])?)
                }
                Field::Bytes(messages::FUNCTION, own) => {
                    index.functions.extend(decode(own).map(|own: Function| [(own.id, own)])?)
                }
                Field::Bytes(messages::LOCATION, own) => {
                    index.locations.push(decode(own)?);
                    lines += index.locations.last().map_or(0, |own| own.lines.len().max(1));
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
            ROWS.check(
                lines.max(index.strings.len()).max(index.functions.len()).max(index.mappings.len()),
            )?;
            COLUMNS.check(index.sample_types.len()).and(NAME_BYTES.check(name_bytes))?;
        }
        Ok(index)
    }

    pub fn text(&self, number: u64) -> Result<&str, InputError> {
        self.strings
            .get(number as usize)
            .map(|own| &**own)
            .ok_or_else(|| missing("the string", number))
    }

    /// By the location's id.
    pub fn frames(&self, symbols: &mut Symbols) -> Result<HashMap<u64, Frames<'_>>, InputError> {
        let (mut all, mut known) = (HashMap::default(), HashMap::default());
        for location in &self.locations {
            // Some writers give a mapping's id without the mapping.
            let module =
                self.mappings.get(&location.mapping).map_or(Ok(""), |own| self.text(own.file))?;
            let mut symbol = |id: u64| match known.get(&(location.mapping, id)) {
                Some(symbol) => Ok(*symbol),
                None => self
                    .symbol(module, id, symbols)
                    .map(|own| *known.entry((location.mapping, id)).or_insert(own)),
            };
            let ids = location
                .lines
                .iter()
                .map(|line| line.function)
                .chain(location.lines.is_empty().then_some(0));
            let innermost = location
                .lines
                .first()
                .and_then(|line| Some((self.functions.get(&line.function)?, line.number)));
            let frames = Frames {
                symbols: ids.map(&mut symbol).collect::<Result<_, _>>()?,
                file: innermost.map_or(Ok(""), |(function, _)| self.text(function.file))?,
                line: innermost.map_or(0, |(_, line)| line.max(0) as u64),
            };
            all.insert(location.id, frames);
        }
        Ok(all)
    }

    /// The function 0 is none.
    fn symbol(&self, module: &str, id: u64, symbols: &mut Symbols) -> Result<u32, InputError> {
        let (name, file) = match self.functions.get(&id) {
            Some(own) if self.text(own.name)?.is_empty() => {
                (self.text(own.system_name)?, self.text(own.file)?)
            }
            Some(own) => (self.text(own.name)?, self.text(own.file)?),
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
