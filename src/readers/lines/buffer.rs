//! Reads text in blocks, in bounded memory, and steps through its lines.

use std::io::Read;
use std::ops::Range;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{endings, vtune_progress};
use crate::input::error::{InputError, Result};
use crate::input::limits::{LINE_BYTES, REPORT_BYTES};
use crate::readers::extract::{Extraction, Extractor};

const BLOCK_BYTES: usize = 1 << 18;
/// [`Buffer::peek`] returns at least this much, unless the text ends earlier.
const LOOKAHEAD_BYTES: usize = 1 << 16;

pub struct Buffer<'r> {
    input: Box<dyn Read + 'r>,
    /// Whole lines. The bytes that were read after the last line end are in `unfinished`.
    text: String,
    unfinished: Vec<u8>,
    /// The current line in `text`, without its line end.
    line: Range<usize>,
    next_line_start: usize,
    pub line_number: u64,
    bytes_read: usize,
    at_end: bool,
    /// The limit that the input after `text` exceeds, and whether it is the limit on one line.
    exceeded_limit: Option<(InputError, bool)>,
    /// Some line so far may say how the run ended.
    pub may_have_ending: bool,
    /// Searches all the text that is read.
    pub extractor: Extractor<'r>,
}

impl<'r> Buffer<'r> {
    /// `size` is an estimate of the input's bytes.
    pub fn new(input: impl Read + 'r, size: u64, extractions: &'r [Extraction]) -> Self {
        let input =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        Self {
            input: Box::new(input),
            text: String::new(),
            unfinished: Vec::with_capacity(BLOCK_BYTES.min(size as usize + 64)),
            line: 0..0,
            next_line_start: 0,
            line_number: 0,
            bytes_read: 0,
            at_end: false,
            exceeded_limit: None,
            may_have_ending: false,
            extractor: Extractor::new(extractions),
        }
    }

    /// Moves to the next line, and returns whether there is one.
    #[inline]
    pub fn advance(&mut self) -> Result<bool> {
        self.fill(1)?;
        let (line, length_with_end) = split_first_line(self.buffered());
        if length_with_end == 0 {
            return Ok(false);
        }
        self.line = self.next_line_start..self.next_line_start + line.len();
        self.next_line_start += length_with_end;
        self.line_number += 1;
        Ok(true)
    }

    #[inline]
    pub fn line(&self) -> &str {
        &self.text[self.line.clone()]
    }

    pub fn has_line_end(&self) -> bool {
        self.next_line_start > self.line.end
    }

    pub fn put_back(&mut self) {
        self.next_line_start = self.line.start;
        self.line_number -= 1;
    }

    pub fn peek(&mut self) -> Result<&str> {
        // The file may not be a report, so a limit is an error only when a reader reaches it.
        match self.fill(LOOKAHEAD_BYTES) {
            Err(error) if self.exceeded_limit.is_none() => Err(error),
            _ => Ok(self.buffered()),
        }
    }

    /// The following lines that are already in memory.
    #[inline]
    pub fn buffered(&self) -> &str {
        &self.text[self.next_line_start..]
    }

    /// The approximate size of all lines up to the current line.
    pub fn bytes_consumed(&self) -> usize {
        self.bytes_read.saturating_sub(self.unfinished.len() + self.buffered().len())
    }

    /// If the last error was a line that is too long: skips that line and returns true.
    pub fn skip_long_line(&mut self) -> bool {
        if self.exceeded_limit.take_if(|(_, is_line_limit)| *is_line_limit).is_none() {
            return false;
        }
        let end = memchr::memchr2(b'\n', b'\r', &self.unfinished);
        self.unfinished.drain(..end.unwrap_or(self.unfinished.len()));
        self.at_end = false;
        true
    }

    /// Gives the rest of the input to the extractor. Lines that are too long are skipped.
    pub fn skip_rest(&mut self) -> Result<()> {
        loop {
            self.text.clear();
            (self.line, self.next_line_start) = (0..0, 0);
            match self.fill(1) {
                Ok(()) if self.text.is_empty() => return Ok(()),
                Err(error) if !self.skip_long_line() => return Err(error),
                _ => {}
            }
        }
    }

    fn fill(&mut self, wanted_bytes: usize) -> Result<()> {
        while self.text.len() - self.next_line_start < wanted_bytes {
            if let Some((error, _)) = &self.exceeded_limit {
                return Err(error.clone().at(self.line_number + 1));
            } else if self.at_end {
                break;
            }
            // The current line is kept, because a reader may still put it back.
            self.text.drain(..self.line.start);
            self.next_line_start -= self.line.start;
            self.line = 0..self.line.len();
            self.read_block().map_err(|error| {
                error.at(self.line_number + 1 + split(self.buffered()).count() as u64)
            })?;
        }
        Ok(())
    }

    fn read_block(&mut self) -> Result<()> {
        let read =
            self.input.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut self.unfinished)?;
        self.bytes_read += read;
        self.at_end = read < BLOCK_BYTES;
        let bytes = self.unfinished.as_slice();
        let first_line = memchr::memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len());
        let long_line = LINE_BYTES.check(first_line).err().map(|error| (error, true));
        self.exceeded_limit =
            REPORT_BYTES.check(self.bytes_read).err().map(|error| (error, false)).or(long_line);
        if self.exceeded_limit.is_some() {
            return Ok(());
        }
        let end = if self.at_end { bytes.len() } else { vtune_progress::whole_lines(bytes) };
        let mut rest = Vec::with_capacity(if self.at_end { 0 } else { 2 * BLOCK_BYTES });
        rest.extend(self.unfinished.drain(end..));
        // `from_utf8` is several times faster than the lossy conversion, on valid text.
        let block = String::from_utf8(std::mem::replace(&mut self.unfinished, rest))
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        self.may_have_ending = self.may_have_ending || endings::may_have_message(&block);
        let block = vtune_progress::remove(block);
        self.extractor.search_block(&block);
        // Most reports are one block, which then needs no copy.
        match self.text.is_empty() {
            true => self.text = block,
            false => self.text.push_str(&block),
        }
        Ok(())
    }
}

/// The first line of `text`, and its length including the line end.
fn split_first_line(text: &str) -> (&str, usize) {
    match memchr::memchr2(b'\n', b'\r', text.as_bytes()) {
        Some(end) if text[end..].starts_with("\r\n") => (&text[..end], end + 2),
        Some(end) => (&text[..end], end + 1),
        None => (text, text.len()),
    }
}

/// The lines of `text`, without VTune's messages.
pub fn split(mut text: &str) -> impl Iterator<Item = &str> {
    let lines = std::iter::from_fn(move || {
        let (line, length_with_end) = split_first_line(text);
        text = &text[length_with_end..];
        (length_with_end > 0).then_some(line)
    });
    lines.filter(|line| !vtune_progress::is_message(line))
}

pub fn first(text: &str) -> &str {
    split_first_line(text).0
}

#[test]
fn a_line_can_be_put_back_after_peeking_into_the_next_block() {
    let text: String = (1..100_000).map(|number| format!("{number}\n")).collect();
    let mut buffer = Buffer::new(text.as_bytes(), 0, &[]);
    while buffer.advance().unwrap() {
        buffer.peek().unwrap();
        buffer.put_back();
        buffer.advance().unwrap();
        assert_eq!(buffer.line(), buffer.line_number.to_string());
    }
}
