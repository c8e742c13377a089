//! Opens a path, and hands it to the reader that recognises its content.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use xxhash_rust::xxh3::Xxh3Default;

use super::extract::Extraction;
use super::{READERS, Reader, sign, text};
use crate::campaign::secrets::mask_tags;
use crate::input::error::InputError;
use crate::profile::report::{Place, Report};

pub enum Content<R = Report> {
    Report(R),
    /// At least one.
    Members(Vec<(Place, R)>),
    /// Nothing but blank lines and a profiler's messages.
    Empty,
    /// No report starts within this limit.
    PastALimit(InputError),
    Other,
}

impl<R> Content<R> {
    pub fn map<T>(self, convert: impl Fn(R) -> T) -> Content<T> {
        match self {
            Self::Report(report) => Content::Report(convert(report)),
            Self::Members(all) => Content::Members(
                all.into_iter().map(|(place, own)| (place, convert(own))).collect(),
            ),
            Self::Empty => Content::Empty,
            Self::PastALimit(error) => Content::PastALimit(error),
            Self::Other => Content::Other,
        }
    }
}

pub struct Reading<R = Report> {
    pub content: Result<Content<R>, InputError>,
    /// The hash of the file's bytes, if it starts like a report.
    pub checksum: Option<String>,
    /// Reading it may take a tool and the profiled binaries, which can be gone next time.
    pub is_recording: bool,
}

impl<R> Reading<R> {
    pub fn map<T>(self, convert: impl Fn(R) -> T) -> Reading<T> {
        let content = self.content.map(|content| content.map(convert));
        Reading { content, checksum: self.checksum, is_recording: self.is_recording }
    }
}

struct Checksummed {
    file: File,
    hasher: Xxh3Default,
    is_at_end: bool,
}

impl Read for Checksummed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = if self.is_at_end { 0 } else { self.file.read(buffer)? };
        self.is_at_end = count == 0 && !buffer.is_empty();
        self.hasher.update(&buffer[..count]);
        Ok(count)
    }
}

/// A `folder_reader` has claimed `path` as a folder; otherwise it is a file of about `size` bytes.
pub fn read(
    path: &Path,
    size: u64,
    folder_reader: Option<&dyn Reader>,
    extractions: &[Extraction],
) -> Reading {
    let mut reading = Reading { content: Ok(Content::Other), checksum: None, is_recording: true };
    reading.content = match folder_reader {
        Some(reader) => read_recording(reader, path, extractions),
        None => read_file(path, size, extractions, &mut reading),
    };
    // A recording without text is as current as if that had been searched.
    if let Ok(Content::Report(report)) = &mut reading.content {
        report.readers.extend(extractions.iter().map(|own| (own.reader.clone(), 1)));
    }
    match &mut reading.content {
        Ok(Content::Report(report)) => mask_secrets(report),
        Ok(Content::Members(all)) => all.iter_mut().for_each(|(_, report)| mask_secrets(report)),
        Err(error) => error.diagnostic.mask_secrets(),
        Ok(_) => {}
    }
    reading
}

fn mask_secrets(report: &mut Report) {
    mask_tags(&mut report.tags);
    report.warnings.iter_mut().for_each(|warning| warning.diagnostic.mask_secrets());
}

fn read_file(
    path: &Path,
    size: u64,
    extractions: &[Extraction],
    reading: &mut Reading,
) -> Result<Content, InputError> {
    reading.is_recording = false;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if READERS.iter().any(|reader| reader.disowns(&name)) {
        return Ok(Content::Other);
    }
    let file =
        Checksummed { file: File::open(path)?, hasher: Xxh3Default::new(), is_at_end: false };
    let mut input = BufReader::new(file);
    let start = input.fill_buf()?;
    let content = match READERS.iter().find(|reader| reader.claims_file(start)) {
        Some(reader) => {
            reading.is_recording = true;
            read_recording(*reader, path, extractions)
        }
        None => match binary_reader(start) {
            Some(reader) => {
                let mut report = Report::default();
                sign(&mut report, reader);
                reader
                    .read_binary(&mut unzipped(&mut input)?, &mut report)
                    .map(|()| Content::Report(report))
            }
            None => text::read(unzipped(&mut input)?, size, extractions),
        },
    };
    // What follows a report, or an error in it, was not read. A huge file is refused without that.
    let is_wanted = match &content {
        Ok(content) => matches!(content, Content::Report(_) | Content::Members(_)),
        Err(_) => size < 1 << 30 && path.is_file(),
    };
    if is_wanted {
        io::copy(&mut input, &mut io::sink())?;
        reading.checksum = Some(format!("{:016x}", input.get_ref().hasher.digest()));
    }
    content
}

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

pub(super) fn unzipped<'i>(mut input: impl BufRead + 'i) -> io::Result<Box<dyn Read + 'i>> {
    let is_zipped = input.fill_buf()?.starts_with(&GZIP_MAGIC);
    Ok(if is_zipped { Box::new(MultiGzDecoder::new(input)) } else { Box::new(input) })
}

fn binary_reader(start: &[u8]) -> Option<&'static dyn Reader> {
    const PROBED_BYTES: u64 = 4096;
    let mut inflated = Vec::new();
    if start.starts_with(&GZIP_MAGIC) {
        // `start` is only a part of the file, so the unzipping may end in an error.
        drop(MultiGzDecoder::new(start).take(PROBED_BYTES).read_to_end(&mut inflated));
    }
    let start = if inflated.is_empty() { start } else { &inflated };
    READERS.iter().copied().find(|reader| reader.claims_binary(start))
}

/// The reader of a file's first report, which is not read.
pub fn reader_of(path: &Path) -> Option<&'static dyn Reader> {
    let mut input = BufReader::new(File::open(path).ok()?);
    binary_reader(input.fill_buf().ok()?).or_else(|| text::first_reader(unzipped(input).ok()?))
}

/// The command that makes a report of this file, if it is a profiler's raw data.
pub fn command_for_raw(path: &Path) -> Option<&'static str> {
    let mut input = BufReader::new(path.is_file().then(|| File::open(path))?.ok()?);
    let start = input.fill_buf().ok()?;
    READERS.iter().find_map(|reader| reader.command_for_raw(start))
}

fn read_recording(
    reader: &dyn Reader,
    path: &Path,
    extractions: &[Extraction],
) -> Result<Content, InputError> {
    let mut report = Report::default();
    reader.read_recording(path, extractions, &mut report)?;
    sign(&mut report, reader);
    Ok(Content::Report(report))
}
