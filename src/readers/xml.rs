//! Walks the elements of an XML document.

use std::fmt::Display;
use std::io::{BufRead, Read};

use quick_xml::escape::{resolve_xml_entity, unescape};
use quick_xml::events::{BytesStart, Event};

use crate::input::error::{InputError, OrDamaged, Result, damaged_if};
use crate::input::limits::{STACK_DEPTH, WHOLE_FILE_BYTES};

pub enum Step<'s> {
    Start(&'s BytesStart<'s>),
    /// `text` is the trimmed text after the element's last child.
    End {
        name: &'s str,
        text: &'s str,
    },
}

fn damaged(error: impl Display) -> InputError {
    InputError::damaged(format!("the XML cannot be read: {error}"))
}

pub fn attribute(element: &BytesStart<'_>, name: &str) -> Result<Option<String>> {
    let Some(found) = element.try_get_attribute(name).map_err(damaged)? else { return Ok(None) };
    Ok(Some(unescape(&found.value).map_err(damaged)?.into_owned()))
}

pub fn walk(input: impl BufRead, mut visit: impl FnMut(Step<'_>) -> Result<()>) -> Result<()> {
    let mut reader = quick_xml::Reader::from_reader(Read::take(input, WHOLE_FILE_BYTES.max + 1));
    reader.config_mut().expand_empty_elements = true;
    let (mut buffer, mut text, mut depth) = (Vec::new(), String::new(), 0);
    loop {
        buffer.clear();
        let event = reader.read_event_into(&mut buffer);
        WHOLE_FILE_BYTES.check(reader.buffer_position() as usize)?;
        match event.map_err(damaged)? {
            Event::Start(element) => {
                depth += 1;
                STACK_DEPTH.check(depth)?;
                text.clear();
                visit(Step::Start(&element))?;
            }
            Event::End(element) => {
                depth -= 1;
                visit(Step::End { name: element.name().0, text: text.trim() })?;
                text.clear();
            }
            Event::Text(piece) => text.push_str(&piece),
            Event::CData(piece) => text.push_str(&piece),
            Event::GeneralRef(entity) => match entity.resolve_char_ref().map_err(damaged)? {
                Some(character) => text.push(character),
                None => text.push_str(
                    resolve_xml_entity(&entity).or_damaged("the XML has an undefined entity")?,
                ),
            },
            Event::Eof => return damaged_if(depth > 0, "the XML ends within an element"),
            _ => {}
        }
    }
}
