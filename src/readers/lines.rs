//! The numbered lines of a report, in bounded memory, without VTune's own messages.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::extract::Extractor;
use super::foreign::{self, ForeignLines};
use super::vtune::progress;
use crate::input::error::{EXPORT_AGAIN, InputError, Warning};
use crate::input::limits::{LINE_BYTES, NESTED_LOGS, REPORT_BYTES};

const BLOCK_BYTES: usize = 1 << 18;
/// How much [`Lines::ahead`] shows at least.
const LOOKAHEAD_BYTES: usize = 1 << 16;

pub struct Lines<'r> {
    input: Box<dyn Read + 'r>,
    /// Whole lines, and the bytes read beyond them.
    text: String,
    unfinished: Vec<u8>,
    previous: usize,
    position: usize,
    number: u64,
    bytes_read: usize,
    at_end: bool,
    is_job_log: bool,
    /// The limit that the text to come is past, and whether that is the one of a line.
    past_limit: Option<(InputError, bool)>,
    /// The line just read has no line end.
    is_cut: bool,
    may_have_scheduler_message: bool,
    pub job_end: Option<Warning>,
    /// The number of the report's last line of data.
    last_data: Option<u64>,
    foreign: ForeignLines,
    /// How many logs enclose the report that is being read.
    depth: usize,
    /// Sees all the text that is read.
    pub extractor: Extractor<'r>,
}

pub struct Line<'t> {
    pub text: &'t str,
    pub number: u64,
    /// It has a line end, so the file was not cut within it.
    pub is_whole: bool,
    pub follows_profiler_message: bool,
}

impl Line<'_> {
    /// Spreadsheets save an empty row as separators, and pasted text may keep its code fence.
    pub fn is_blank(&self) -> bool {
        let has_only_separators = self.text.bytes().all(|byte| b" \t,;\"".contains(&byte));
        // A quote that stays open is the start of a row that was cut.
        has_only_separators && self.text.matches('"').count().is_multiple_of(2)
            || self.text.starts_with("```")
    }
}

impl<'r> Lines<'r> {
    /// `size` is a guess of the input's bytes.
    pub fn new(input: impl Read + 'r, size: u64, extractor: Extractor<'r>) -> Self {
        let input =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        Self {
            input: Box::new(input),
            text: String::new(),
            unfinished: Vec::with_capacity(BLOCK_BYTES.min(size as usize + 64)),
            previous: 0,
            position: 0,
            number: 0,
            bytes_read: 0,
            at_end: false,
            is_job_log: false,
            past_limit: None,
            is_cut: false,
            may_have_scheduler_message: false,
            job_end: None,
            last_data: None,
            foreign: ForeignLines::default(),
            depth: 0,
            extractor,
        }
    }

    /// The number of the line last read.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// VTune's messages were seen, so a program's own output may be here too.
    pub fn is_job_log(&self) -> bool {
        self.is_job_log
    }

    /// About how many bytes the lines read so far have.
    pub fn bytes_passed(&self) -> usize {
        self.bytes_read.saturating_sub(self.unfinished.len() + self.buffered().len())
    }

    /// Goes on after a line that is too long, if that was the error.
    pub fn pass_long_line(&mut self) -> bool {
        if self.past_limit.take_if(|(_, is_of_line)| *is_of_line).is_none() {
            return false;
        }
        let end = memchr::memchr2(b'\n', b'\r', &self.unfinished);
        self.unfinished.drain(..end.unwrap_or(self.unfinished.len()));
        self.at_end = false;
        true
    }

    /// Reads to the end, past any line that is too long.
    pub fn pass_rest(&mut self) -> Result<(), InputError> {
        loop {
            self.position = self.text.len();
            match self.fill(1) {
                Ok(()) if self.buffered().is_empty() => return Ok(()),
                Err(error) if !self.pass_long_line() => return Err(error),
                _ => {}
            }
        }
    }

    pub fn next(&mut self) -> Result<Option<Line<'_>>, InputError> {
        let mut follows_profiler_message = false;
        loop {
            self.fill(1)?;
            let rest = &self.text[self.position..];
            if rest.is_empty() {
                return Ok(None);
            }
            let (text, with_end) = first_line(rest);
            let (length, is_message) = (text.len(), progress::is_message(text));
            self.previous = self.position;
            self.position += with_end;
            self.number += 1;
            if !is_message {
                let text = &self.text[self.previous..self.previous + length];
                let line = Line {
                    text,
                    number: self.number,
                    is_whole: with_end > length,
                    follows_profiler_message,
                };
                // A row may start with spaces, so a line of only those can be cut too.
                self.is_cut = !line.is_whole && (!line.is_blank() || text.trim_ascii().is_empty());
                if self.may_have_scheduler_message && self.job_end.is_none() {
                    self.job_end = foreign::job_end(self.number, text);
                }
                return Ok(Some(line));
            }
            self.is_job_log = true;
            follows_profiler_message = true;
        }
    }

    /// Makes the line just read the next one again.
    pub fn put_back(&mut self) {
        self.position = self.previous;
        self.number -= 1;
        self.is_cut = false;
    }

    /// Whether the line just read comes right after the report's data.
    pub fn follows_data(&self) -> bool {
        self.last_data.is_some_and(|last| last + 1 == self.number)
    }

    /// Passes over the line just read as other output, such as a job script's.
    pub fn mark_foreign(&mut self) -> Result<(), InputError> {
        if self.follows_data() && self.scheduler_message().is_some_and(|start| start > 0) {
            return Err(foreign::cut_by_scheduler());
        }
        self.foreign.add(self.number, first(&self.text[self.previous..]));
        // A line without an end may be the start of a row.
        if std::mem::take(&mut self.is_cut) {
            self.foreign.enclose();
        }
        Ok(())
    }

    /// Passes over a line that may as well be what is left of a row.
    pub fn mark_doubtful(&mut self) -> Result<(), InputError> {
        self.mark_foreign().map(|()| self.foreign.enclose())
    }

    /// Notes that the line just read is data, so any foreign lines before it are inside the report.
    #[inline]
    pub fn mark_data(&mut self) -> Result<(), InputError> {
        self.last_data = Some(self.number);
        self.foreign.enclose();
        self.scheduler_message().map_or(Ok(()), |_| Err(foreign::cut_by_scheduler()))
    }

    #[inline]
    fn scheduler_message(&self) -> Option<usize> {
        let line = || first(&self.text[self.previous..]);
        self.may_have_scheduler_message.then(|| foreign::scheduler_message(line())).flatten()
    }

    /// What is doubtful about the lines of the report that was just read.
    pub fn finish_report(&mut self) -> Result<Vec<Warning>, InputError> {
        let (is_cut, last_data) = (std::mem::take(&mut self.is_cut), self.last_data.take());
        if is_cut && last_data.is_none() {
            return Err(InputError::damaged("the report ends within its header").at(self.number));
        }
        let cut = is_cut.then(|| {
            Warning::new(
                Some(self.number),
                "the last line has no line end, so it may be cut and rows may be missing",
                "the report is still being written, was cut off, or was saved by an editor",
                format!("if it is whole, add a line end; otherwise {EXPORT_AGAIN}"),
            )
        });
        Ok(std::mem::take(&mut self.foreign).into_warning().into_iter().chain(cut).collect())
    }

    /// Takes the line just read for whole, since nothing is read from it.
    pub fn excuse_cut(&mut self) {
        self.is_cut = false;
    }

    /// Starts a report within a log, and gives what is doubtful about the log so far.
    pub fn enter_enclosed(&mut self) -> Result<Vec<Warning>, InputError> {
        self.depth += 1;
        NESTED_LOGS.check(self.depth)?;
        self.finish_report()
    }

    pub fn leave_enclosed(&mut self) -> Result<Vec<Warning>, InputError> {
        self.depth -= 1;
        self.finish_report()
    }

    /// Some of the lines to come, for [`split`].
    pub fn ahead(&mut self) -> Result<&str, InputError> {
        // A limit is an error only once a reader reaches it, since the file may be no report.
        self.fill(LOOKAHEAD_BYTES)
            .or_else(|error| self.past_limit.as_ref().map(drop).ok_or(error))?;
        Ok(self.buffered())
    }

    /// The lines to come that have been read already.
    pub fn buffered(&self) -> &str {
        &self.text[self.position..]
    }

    fn fill(&mut self, wanted: usize) -> Result<(), InputError> {
        while self.text.len() - self.position < wanted {
            if let Some((error, _)) = &self.past_limit {
                return Err(error.clone().at(self.number + 1));
            } else if self.at_end {
                break;
            }
            self.text.drain(..self.position);
            (self.previous, self.position) = (0, 0);
            self.read_block()
                .map_err(|error| error.at(self.number + 1 + split(&self.text).count() as u64))?;
        }
        Ok(())
    }

    fn read_block(&mut self) -> Result<(), InputError> {
        let read =
            self.input.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut self.unfinished)?;
        self.bytes_read += read;
        self.at_end = read < BLOCK_BYTES;
        let bytes = self.unfinished.as_slice();
        let first_line = memchr::memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len());
        let long_line = LINE_BYTES.check(first_line).err().map(|error| (error, true));
        self.past_limit =
            REPORT_BYTES.check(self.bytes_read).err().map(|error| (error, false)).or(long_line);
        if self.past_limit.is_some() {
            return Ok(());
        }
        let end = if self.at_end { bytes.len() } else { progress::whole_lines(bytes) };
        // `from_utf8` is several times faster than the lossy conversion, on valid text.
        let block = str::from_utf8(&bytes[..end])
            .map_or_else(|_| String::from_utf8_lossy(&bytes[..end]), Into::into);
        self.may_have_scheduler_message |= foreign::may_have_scheduler_message(&block);
        let block = progress::remove(&block);
        self.extractor.pass(&block);
        self.text.push_str(&block);
        self.unfinished.drain(..end);
        Ok(())
    }
}

/// The first line of `text`, and its length with its line end.
fn first_line(text: &str) -> (&str, usize) {
    match memchr::memchr2(b'\n', b'\r', text.as_bytes()) {
        Some(end) if text[end..].starts_with("\r\n") => (&text[..end], end + 2),
        Some(end) => (&text[..end], end + 1),
        None => (text, text.len()),
    }
}

/// The lines of `text`, as [`Lines::next`] would give them.
pub fn split(mut text: &str) -> impl Iterator<Item = &str> {
    let all = std::iter::from_fn(move || {
        let (line, with_end) = first_line(text);
        text = &text[with_end..];
        (with_end > 0).then_some(line)
    });
    all.filter(|line| !progress::is_message(line))
}

pub fn first(text: &str) -> &str {
    first_line(text).0
}

pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}
