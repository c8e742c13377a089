//! Makes names safe for a terminal, and short enough for a column.

use std::borrow::Cow;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::profile::folding::template_name;

/// In fewer columns, a C++ name keeps only its end, and any other name only its start.
const ROOM_FOR_BOTH_ENDS: usize = 32;

/// Control characters, and those that reverse the direction of text.
pub fn is_unsafe(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with unsafe characters written as escapes, such as `\u{1b}`.
pub fn printable(text: &str) -> Cow<'_, str> {
    with_escapes(text, |character| character.escape_default().to_string())
}

/// `text` with each unsafe character replaced by its `escape`.
pub fn with_escapes(text: &str, escape: fn(char) -> String) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let safe = |character| if is_unsafe(character) { escape(character) } else { character.into() };
    text.chars().map(safe).collect()
}

/// `text` in at most `width` columns. Template arguments go first, then the middle of a name or
/// the end of a phrase.
pub fn shortened(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let text = template_name(text).replace("<>", "<…>");
    if text.width() <= width {
        return text;
    }
    let room = width.saturating_sub(1);
    let head_room = head_room(&text, room);
    let tail: String = fitting(text.chars().rev(), room - head_room).chars().rev().collect();
    format!("{}…{tail}", fitting(text.chars(), head_room))
}

/// How many of `room` columns go to the start of `text`. The others go to its end.
pub fn head_room(text: &str, room: usize) -> usize {
    match (text.contains("::"), text.contains(' ') || room < ROOM_FOR_BOTH_ENDS) {
        (true, _) if room < ROOM_FOR_BOTH_ENDS => 0,
        (false, true) => room,
        _ => room / 3,
    }
}

/// The start of `text`, in at most `width` columns.
pub fn start_of(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    fitting(text.chars(), width.saturating_sub(1)) + "…"
}

/// The end of `text`, in at most `width` columns.
pub fn end_of(text: &str, width: usize) -> String {
    start_of(&text.chars().rev().collect::<String>(), width).chars().rev().collect()
}

/// `text` broken at spaces into lines of `width` columns.
pub fn wrapped(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if line.width() + 1 + word.width() <= width => *line += &format!(" {word}"),
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

fn fitting(characters: impl Iterator<Item = char>, width: usize) -> String {
    let mut used = 0;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used <= width
    };
    characters.take_while(fits).collect()
}
