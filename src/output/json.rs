//! One array of objects, exact.

use std::io::Write;

use anyhow::Result;
use itertools::Itertools;

use super::format::{Rows, distinct_names};
use super::text::with_escapes;
use crate::answer::Heading;

pub fn write(out: &mut dyn Write, headings: &[Heading], rows: Rows<'_>) -> Result<()> {
    let keys = distinct_names(headings).iter().map(encode).collect_vec();
    write!(out, "[")?;
    for (index, row) in rows.enumerate() {
        let members =
            keys.iter().zip(row?).map(|(key, cell)| format!("{key}: {}", encode(&cell))).join(", ");
        write!(out, "{}{{{members}}}", if index == 0 { "" } else { ",\n " })?;
    }
    Ok(writeln!(out, "]")?)
}

/// JSON allows some characters unescaped that a terminal would act on.
fn encode(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_string(value).expect("text and numbers always serialise");
    with_escapes(&json, |character| format!("\\u{:04x}", character as u32)).into_owned()
}
