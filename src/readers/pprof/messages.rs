//! The fields of pprof's protocol buffer that are read. A name is an index into its strings.

use prost::Message;

/// The field numbers of the `Profile` message.
pub const SAMPLE_TYPE: u64 = 1;
pub const SAMPLE: u64 = 2;
pub const MAPPING: u64 = 3;
pub const LOCATION: u64 = 4;
pub const FUNCTION: u64 = 5;
pub const STRING: u64 = 6;
pub const PERIOD_TYPE: u64 = 11;
pub const PERIOD: u64 = 12;
pub const COMMENT: u64 = 13;
pub const DEFAULT_SAMPLE_TYPE: u64 = 14;
pub const LAST: u64 = 15;

#[derive(Message)]
pub struct ValueType {
    #[prost(uint64, tag = "1")]
    pub name: u64,
    #[prost(uint64, tag = "2")]
    pub unit: u64,
}

#[derive(Message)]
pub struct Sample {
    /// Innermost first.
    #[prost(uint64, repeated, tag = "1")]
    pub locations: Vec<u64>,
    #[prost(int64, repeated, tag = "2")]
    pub values: Vec<i64>,
}

#[derive(Message)]
pub struct Mapping {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(uint64, tag = "5")]
    pub file: u64,
}

#[derive(Message)]
pub struct Location {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(uint64, tag = "2")]
    pub mapping: u64,
    /// Inlined functions, innermost first.
    #[prost(message, repeated, tag = "4")]
    pub lines: Vec<Line>,
}

#[derive(Message)]
pub struct Line {
    #[prost(uint64, tag = "1")]
    pub function: u64,
    #[prost(int64, tag = "2")]
    pub number: i64,
}

#[derive(Message)]
pub struct Function {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(uint64, tag = "2")]
    pub name: u64,
    #[prost(uint64, tag = "3")]
    pub system_name: u64,
    #[prost(uint64, tag = "4")]
    pub file: u64,
}

pub enum Field<'b> {
    Number(u64, u64),
    Bytes(u64, &'b [u8]),
    /// The bytes end within a field. No field follows `Cut` or `Invalid`.
    Cut,
    Invalid,
}

/// Yields a message's fields one at a time, so that the samples need not all be decoded at once.
pub fn fields(mut bytes: &[u8]) -> impl Iterator<Item = Field<'_>> {
    std::iter::from_fn(move || {
        let field = (!bytes.is_empty()).then(|| next_field(&mut bytes).unwrap_or(Field::Cut))?;
        if matches!(field, Field::Cut | Field::Invalid) {
            bytes = &[];
        }
        Some(field)
    })
}

fn next_field<'b>(bytes: &mut &'b [u8]) -> Option<Field<'b>> {
    let mut varint = || prost::decode_length_delimiter(&mut *bytes).ok();
    let key = varint()? as u64;
    Some(match (key >> 3, key & 7) {
        (number @ 1.., 0) => Field::Number(number, varint()? as u64),
        (number @ 1.., 2) => {
            let length = varint()?;
            Field::Bytes(number, bytes.split_off(..length)?)
        }
        _ => Field::Invalid,
    })
}

/// The format has no magic number. So every field in `start` must be valid in a profile, and at
/// least one field must be a nested message.
pub fn is_profile(start: &[u8]) -> bool {
    let (mut has_message, mut has_string) = (false, false);
    for field in fields(start) {
        let fits = match field {
            Field::Bytes(STRING, text) => {
                std::mem::replace(&mut has_string, true) || text.is_empty()
            }
            Field::Bytes(SAMPLE_TYPE | PERIOD_TYPE, body) => {
                fields(body).all(|inner| matches!(inner, Field::Number(1..=3, _)))
            }
            Field::Bytes(SAMPLE..=FUNCTION, body) => fields(body)
                .all(|inner| matches!(inner, Field::Number(1..=10, _) | Field::Bytes(1..=4, _))),
            Field::Bytes(number, _) => number == COMMENT,
            Field::Number(number, _) => {
                (STRING + 1..=LAST).contains(&number) && number != PERIOD_TYPE
            }
            Field::Cut => true,
            Field::Invalid => false,
        };
        if !fits {
            return false;
        }
        // These bytes are the keys of the nested message's first field.
        has_message |= match field {
            Field::Bytes(SAMPLE_TYPE | PERIOD_TYPE, [0x08, ..]) => true,
            Field::Bytes(SAMPLE..=FUNCTION, [0x08 | 0x0a | 0x10 | 0x12, _, _, ..]) => true,
            _ => has_string && start.len() > 1000,
        };
    }
    has_message
}
