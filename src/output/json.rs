//! One array of objects, exact.

use std::collections::HashSet;
use std::io::Write;

use anyhow::Result;
use itertools::Itertools;

use super::Rows;
use super::text::is_unsafe;
use crate::answer::Heading;

pub fn write(out: &mut dyn Write, headings: &[Heading], rows: Rows<'_>) -> Result<()> {
    // A join may give two columns one name, and readers of JSON keep only one value per key.
    let mut taken = HashSet::new();
    let unique = |heading: &Heading| {
        let numbered = (2..).map(|number| format!("{}:{number}", heading.name));
        std::iter::once(heading.name.clone())
            .chain(numbered)
            .find(|name| taken.insert(name.clone()))
            .unwrap_or_default()
    };
    let keys = headings.iter().map(unique).map(|name| encode(&name)).collect_vec();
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
    if !json.contains(is_unsafe) {
        return json;
    }
    json.chars()
        .map(|character| {
            if is_unsafe(character) {
                format!("\\u{:04x}", character as u32)
            } else {
                character.into()
            }
        })
        .collect()
}
