//! Caliper's region profiles, as a `.cali` stream or as `json-split`.

mod cells;
mod columns;
mod nodes;
mod records;
mod split;
mod stream;

use super::reader::Reader;
use super::text_format::TextFormat;

pub const READER: Reader = Reader {
    text_formats: &[TextFormat::new(stream::starts, stream::read)],
    claims_binary: split::starts,
    read_binary: split::read,
    suffix_words: &["caliper", "cali", "spot", "region_profile"],
    ..Reader::new("caliper", 1)
};
