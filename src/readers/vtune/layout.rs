//! Splits a line of a VTune table into cells.
//!
//! The delimited layout is not quite CSV: the delimiter may be any string, and a top-down report
//! indents a name before its opening quote.

use std::borrow::Cow;
use std::ops::Range;

use crate::input::error::{OrDamaged, Result, damaged_if};
use crate::input::number::{PlainDecimal, leading_decimal};
use crate::readers::lines;

#[derive(Debug, Clone)]
pub enum Layout {
    Delimited(String),
    /// The positions of the dashes under each heading.
    Fixed(Vec<Range<usize>>),
}

/// Where a cell is in its line.
#[derive(Debug, Clone, Copy, Default)]
pub struct Span {
    start: usize,
    end: usize,
    has_doubled_quotes: bool,
    spaces_before_quote: u32,
    /// The cell's number, if it is plain. Parsing it during the split halves the work on a row.
    pub plain: Option<PlainDecimal>,
}

impl Span {
    #[inline(always)]
    pub fn raw(self, line: &str) -> &str {
        line[self.start..self.end].trim_ascii()
    }

    #[inline(always)]
    pub fn text(self, line: &str) -> Cow<'_, str> {
        match self.raw(line) {
            raw if self.has_doubled_quotes => raw.replace("\"\"", "\"").into(),
            raw => raw.into(),
        }
    }

    pub fn indent(self, line: &str) -> usize {
        self.spaces_before_quote as usize + lines::indent(&line[self.start..self.end])
    }
}

impl Layout {
    /// The layout that a dashed rule gives, if `line` is one.
    pub fn of_rule(line: &str) -> Option<Self> {
        let line = line.trim_end();
        if !line.bytes().all(|byte| byte == b'-' || byte == b' ') || !line.contains("---") {
            return None;
        }
        let mut start = 0;
        let columns = line.split(' ').map(|dashes| {
            start += dashes.len() + 1;
            start - dashes.len() - 1..start - 1
        });
        Some(Self::Fixed(columns.filter(|column| !column.is_empty()).collect()))
    }

    pub fn split(&self, line: &str, spans: &mut Vec<Span>) -> Result<()> {
        spans.clear();
        match self {
            Self::Delimited(delimiter) => split_delimited(line, delimiter, spans),
            Self::Fixed(columns) => {
                // Versions differ in whether they pad by bytes or by characters.
                let by_characters =
                    |column| line.char_indices().nth(column).map_or(line.len(), |(byte, _)| byte);
                let fits = split_fixed(line, columns, spans, |column| column.min(line.len()))
                    || (!line.is_ascii() && split_fixed(line, columns, spans, by_characters));
                damaged_if(!fits, "the row does not line up with the dashed rule")
            }
        }
    }

    /// The cells of `line`. This allocates, so use [`Self::split`] for a table's rows.
    pub fn cells(&self, line: &str) -> Option<Vec<String>> {
        let mut spans = Vec::new();
        self.split(line, &mut spans).ok()?;
        Some(spans.iter().map(|span| span.text(line).into_owned()).collect())
    }
}

fn split_fixed(
    line: &str,
    columns: &[Range<usize>],
    spans: &mut Vec<Span>,
    byte_of: impl Fn(usize) -> usize,
) -> bool {
    spans.clear();
    let mut previous_end = 0;
    columns.iter().enumerate().all(|(number, column)| {
        let start = byte_of(column.start);
        let end = if number + 1 == columns.len() { line.len() } else { byte_of(column.end) };
        spans.push(Span { start, end, ..Span::default() });
        let gap = line.get(std::mem::replace(&mut previous_end, end)..start);
        gap.is_some_and(|gap| gap.trim_ascii().is_empty())
    })
}

fn split_delimited(line: &str, delimiter: &str, spans: &mut Vec<Span>) -> Result<()> {
    let (bytes, delimiter) = (line.as_bytes(), delimiter.as_bytes());
    let single = if let [byte] = delimiter { Some(*byte) } else { None };
    let mut start = 0;
    while start <= bytes.len() {
        if let Some(single) = single
            && let Some((plain, length)) = leading_decimal(&bytes[start..])
            && bytes.get(start + length).is_none_or(|next| *next == single)
        {
            spans.push(Span { start, end: start + length, plain: Some(plain), ..Span::default() });
            start += length + 1;
            continue;
        }
        let (span, end) = text_cell(bytes, start, delimiter)?;
        spans.push(span);
        start = end + delimiter.len();
    }
    Ok(())
}

/// The cell that begins at `start`, and the position of the delimiter or line end after it.
#[inline(always)]
pub fn text_cell(bytes: &[u8], start: usize, delimiter: &[u8]) -> Result<(Span, usize)> {
    let cell_end = |from: usize| {
        let found = match delimiter {
            [byte] if bytes.get(from) == Some(byte) => Some(0),
            [byte] => memchr::memchr(*byte, &bytes[from..]),
            _ => memchr::memmem::find(&bytes[from..], delimiter),
        };
        found.map_or(bytes.len(), |offset| from + offset)
    };
    let spaces = bytes[start..].iter().take_while(|&&byte| byte == b' ').count();
    if bytes.get(start + spaces) != Some(&b'"') {
        let end = cell_end(start);
        return Ok((Span { start, end, ..Span::default() }, end));
    }
    let opened = start + spaces + 1;
    let (closed, has_doubled_quotes) =
        closing_quote(bytes, opened).or_damaged("a quoted field does not end")?;
    let end = cell_end(closed + 1);
    let has_more_text = !bytes[closed + 1..end].trim_ascii().is_empty();
    damaged_if(has_more_text, "text follows the closing quote of a field")?;
    let spaces_before_quote = spaces as u32;
    let span =
        Span { start: opened, end: closed, has_doubled_quotes, spaces_before_quote, plain: None };
    Ok((span, end))
}

/// The closing quote's position, and whether doubled quotes come before it.
fn closing_quote(bytes: &[u8], opened: usize) -> Option<(usize, bool)> {
    let mut from = opened;
    loop {
        let quote = from + memchr::memchr(b'"', &bytes[from..])?;
        if bytes.get(quote + 1) != Some(&b'"') {
            return Some((quote, from > opened));
        }
        from = quote + 2;
    }
}
