//! The lines of a `.cali` file, such as `__rec=ctx,ref=33,attr=66=69,data=0.3=0.4`.

use itertools::{EitherOrBoth, Itertools};

use super::nodes::{Attribute, Nodes};
use super::records::{Origin, Records, whole_number};
use crate::input::error::{EXPORT_AGAIN, InputError, OrDamaged, Result, damaged_if, damaged_text};
use crate::input::limits::COLUMNS;
use crate::input::number::leading_decimal;
use crate::profile::report::{Report, second_report};
use crate::profile::table::ROOT;
use crate::readers::lines::Lines;

const LINE_START: &str = "__rec=";
const UNPAIRED: &str = "a record does not have one value for each attribute";

pub fn starts(text: &str) -> bool {
    text.starts_with(LINE_START)
}

/// The pieces between the `separator`s that no backslash escapes. No text has no pieces.
fn split(mut rest: Option<&str>, separator: u8) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (text, mut end) = (rest?, 0);
        while let Some(byte) = text.as_bytes().get(end).filter(|byte| **byte != separator) {
            if *byte == b'\\' {
                std::hint::cold_path();
                end += 1;
            }
            end += 1;
        }
        rest = text.get(end + 1..);
        Some(&text[..end.min(text.len())])
    })
}

fn unescaped(text: &str) -> String {
    let resolve = |characters: &mut std::str::Chars<'_>| match characters.next()? {
        '\\' => characters.next().map(|escaped| if escaped == 'n' { '\n' } else { escaped }),
        plain => Some(plain),
    };
    text.chars().batching(resolve).collect()
}

fn number(text: &str) -> Result<f64> {
    match leading_decimal(text.as_bytes()) {
        Some((plain, length)) if length == text.len() => Ok(plain.value),
        _ => text.parse().map_err(|_| damaged_text(text, "is not a number")),
    }
}

/// The text of each field of a line.
#[derive(Default)]
struct Fields<'l> {
    kind: &'l str,
    id: Option<&'l str>,
    parent: Option<&'l str>,
    references: Option<&'l str>,
    attributes: Option<&'l str>,
    data: Option<&'l str>,
}

impl<'l> Fields<'l> {
    fn of(line: &'l str) -> Result<Self> {
        let mut pieces = split(line.trim_ascii_end().strip_prefix(LINE_START), b',');
        let mut fields = Self { kind: pieces.next().unwrap_or_default(), ..Self::default() };
        for field in pieces {
            let name_end = field.bytes().position(|byte| byte == b'=').unwrap_or(field.len());
            let values = field.get(name_end + 1..);
            let known = match &field[..name_end] {
                "id" => &mut fields.id,
                "parent" => &mut fields.parent,
                "ref" => &mut fields.references,
                "attr" => &mut fields.attributes,
                "data" => &mut fields.data,
                _ => return Err(damaged_text(field, "is no field of a Caliper record")),
            };
            damaged_if(known.is_some(), "a record has a field twice")?;
            *known = values;
        }
        Ok(fields)
    }

    /// The quick way for most lines: a snapshot with the same `attributes` as the last one.
    fn of_like_snapshot(line: &'l str, attributes: &str) -> Option<Self> {
        let rest = line.trim_ascii_end().strip_prefix("__rec=ctx,ref=")?;
        let (references, rest) = rest.split_at(rest.bytes().position(|byte| byte == b',')?);
        let (listed, rest) = rest.strip_prefix(",attr=")?.split_at_checked(attributes.len())?;
        let data = rest.strip_prefix(",data=").filter(|_| listed == attributes)?;
        (!data.contains(',')).then_some(Self {
            kind: "ctx",
            references: Some(references),
            attributes: Some(listed),
            data: Some(data),
            ..Self::default()
        })
    }

    fn references(&self) -> impl Iterator<Item = Result<u64>> {
        split(self.references, b'=').map(whole_number)
    }

    /// Each attribute's id with its value.
    fn values(&self) -> impl Iterator<Item = Result<(u64, &'l str)>> {
        split(self.attributes, b'=').zip_longest(split(self.data, b'=')).map(|pair| match pair {
            EitherOrBoth::Both(attribute, value) => Ok((whole_number(attribute)?, value)),
            _ => Err(InputError::damaged(UNPAIRED)),
        })
    }
}

struct Stream {
    nodes: Nodes,
    records: Records,
    has_globals: bool,
    /// The field `attr` of the last record, which most records repeat, and what it lists.
    attribute_ids: Option<String>,
    attributes: Vec<Attribute>,
    /// Those of the current record, by column.
    values: Vec<(usize, f64)>,
}

impl Stream {
    fn add_node(&mut self, fields: &Fields<'_>, report: &mut Report) -> Result<()> {
        let id = whole_number(fields.id.or_damaged("a node has no id")?)?;
        let attribute = whole_number(fields.attributes.or_damaged("a node has no attribute")?)?;
        let parent = fields.parent.map(whole_number).transpose()?;
        let text = unescaped(fields.data.unwrap_or_default());
        if self.nodes.has(id) {
            return Err(second_report("Caliper"));
        }
        self.nodes.add([id, attribute], text, parent, &mut self.records, &mut report.symbols)
    }

    fn add_snapshot(&mut self, fields: &Fields<'_>) -> Result<()> {
        let (mut path, mut origin) = (ROOT, Origin::default());
        for id in fields.references() {
            let context = self.nodes.context(id?)?;
            // The regions of a thread come before those of its process, which enclose them.
            (path, origin) = (self.records.joined(context.path, path)?, origin.or(context.origin));
        }
        self.values.clear();
        if self.attribute_ids.as_deref() != fields.attributes {
            let attribute = |id| self.nodes.attribute(whole_number(id)?);
            self.attributes = split(fields.attributes, b'=').map(attribute).try_collect()?;
            self.attribute_ids = fields.attributes.map(str::to_owned);
        }
        let mut texts = split(fields.data, b'=');
        for attribute in &self.attributes {
            let text = texts.next().or_damaged(UNPAIRED)?;
            if let Some(key) = attribute.origin_key {
                origin.set(key, text)?;
            } else if attribute.is_numeric || attribute.column.is_some() {
                let number = number(text)?;
                self.values.extend(attribute.column.map(|column| (column, number)));
            }
        }
        damaged_if(texts.next().is_some(), UNPAIRED)?;
        self.records.add(origin, path, &self.values)
    }

    fn add_globals(&mut self, fields: &Fields<'_>) -> Result<()> {
        self.has_globals = true;
        let mut add = |id, text: String| {
            let globals = &mut self.records.globals;
            globals.extend(self.nodes.name(id)?.map(|name| (name.to_owned(), text)));
            COLUMNS.check(globals.len())
        };
        for id in fields.references() {
            // Of an attribute that was set twice, the later value is the lower node.
            let values = self.nodes.ancestry(id?)?.unique_by(|(attribute, _)| *attribute);
            values.into_iter().try_for_each(|(attribute, text)| add(attribute, text.to_owned()))?;
        }
        fields.values().try_for_each(|value| value.and_then(|(id, text)| add(id, unescaped(text))))
    }
}

pub fn read(lines: &mut Lines<'_>, report: &mut Report) -> Result<()> {
    let mut stream = Stream {
        nodes: Nodes::new(),
        records: Records::new(),
        has_globals: false,
        attribute_ids: None,
        attributes: Vec::new(),
        values: Vec::new(),
    };
    while let Some(line) = lines.next()? {
        if starts(line.text) {
            let known = stream.attribute_ids.as_deref();
            let fields = match known.and_then(|ids| Fields::of_like_snapshot(line.text, ids)) {
                Some(fields) => fields,
                None => Fields::of(line.text)?,
            };
            match fields.kind {
                "node" => stream.add_node(&fields, report)?,
                "ctx" => stream.add_snapshot(&fields)?,
                "globals" => stream.add_globals(&fields)?,
                other => return Err(damaged_text(other, "is no kind of Caliper record")),
            }
            damaged_if(!line.has_line_end && !stream.has_globals, "the file ends within a record")?;
            lines.mark_data()?;
        } else if line.text.contains(LINE_START) {
            return Err(damaged_text(line.text, "has other text before its record"));
        } else if !line.is_blank() {
            if lines.another_report_starts()? {
                break;
            }
            lines.mark_other_output()?;
        }
    }
    if !stream.has_globals {
        let what = "the file lacks the record `globals`, which Caliper writes last";
        damaged_if(stream.nodes.promises_globals, what)?;
        report.warn(what, "it was cut off, or is of a very old version", EXPORT_AGAIN);
    }
    stream.records.finish(report)
}
