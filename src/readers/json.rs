//! Reads a file of JSON. It may be one long line, so it is not read as text.

use std::fmt;
use std::io::Read;
use std::marker::PhantomData;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::{Deserialize, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::input::error::{InputError, Result};
use crate::input::limits::{ROWS, WHOLE_FILE_BYTES};

fn decoded(input: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input)
}

/// If these first bytes of a file start an object: their text after the brace, without white space.
pub fn start_of_object(start: &[u8]) -> Option<String> {
    let mut head = start.iter().take(64).filter(|byte| byte.is_ascii_graphic());
    head.next().filter(|first| **first == b'{')?;
    let mut text = Vec::new();
    decoded(start).read_to_end(&mut text).ok()?;
    text.retain(|byte| !byte.is_ascii_whitespace());
    String::from_utf8_lossy(&text).strip_prefix('{').map(str::to_owned)
}

/// All of `input`, as UTF-8.
pub fn read_text(input: &mut dyn Read) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    decoded(input).take(WHOLE_FILE_BYTES.max + 1).read_to_end(&mut text)?;
    WHOLE_FILE_BYTES.check(text.len()).map(|()| text)
}

pub fn damaged(error: serde_json::Error) -> InputError {
    InputError::damaged(format!("the JSON cannot be read: {error}")).at(error.line() as u64)
}

/// Calls `visit` with each element of an array, so that the array need not fit in memory.
pub fn for_each<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    array: D,
    visit: impl FnMut(T) -> Result<()>,
) -> Result<(), D::Error> {
    struct Elements<T, F>(F, PhantomData<T>);

    impl<'de, T: Deserialize<'de>, F: FnMut(T) -> Result<()>> Visitor<'de> for Elements<T, F> {
        type Value = ();

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("an array")
        }

        fn visit_seq<A: SeqAccess<'de>>(mut self, mut elements: A) -> Result<(), A::Error> {
            while let Some(element) = elements.next_element()? {
                self.0(element).map_err(|error| Error::custom(error.diagnostic.what))?;
            }
            Ok(())
        }
    }
    array.deserialize_seq(Elements(visit, PhantomData))
}

/// An array within the limit on rows.
pub struct List<T>(pub Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(array: D) -> Result<Self, D::Error> {
        let mut elements = Vec::new();
        for_each(array, |element| {
            elements.push(element);
            ROWS.check(elements.len())
        })?;
        Ok(Self(elements))
    }
}

/// Any value, of which arrays and objects are skipped.
pub enum Value {
    Null,
    Number(f64),
    Text(String),
    Skipped,
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(value: D) -> Result<Self, D::Error> {
        value.deserialize_any(AnyValue)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(Value::Text(value.to_string()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(Value::Number(value as f64))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(Value::Number(value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(Value::Number(value))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, elements: A) -> Result<Value, A::Error> {
        IgnoredAny.visit_seq(elements).map(|_| Value::Skipped)
    }

    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<Value, A::Error> {
        IgnoredAny.visit_map(members).map(|_| Value::Skipped)
    }
}

/// The members of the object that `text` starts with.
pub fn members(text: &[u8]) -> Result<Vec<(String, Value)>> {
    struct Members;

    impl<'de> Visitor<'de> for Members {
        type Value = Vec<(String, Value)>;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
            let mut members = Vec::new();
            while let Some(member) = object.next_entry()? {
                members.push(member);
                ROWS.check(members.len()).map_err(|error| Error::custom(error.diagnostic.what))?;
            }
            Ok(members)
        }
    }
    serde_json::Deserializer::from_slice(text).deserialize_map(Members).map_err(damaged)
}
