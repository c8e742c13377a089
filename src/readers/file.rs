//! Opens a path, and hands it to the reader that recognises its content.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use xxhash_rust::xxh3::Xxh3Default;

use super::content::{Content, Reading};
use super::extract::Extraction;
use super::reader::{Reader, Recording};
use super::registry::READERS;
use super::text;
use super::unzip::{GZIP_MAGIC, skip_to_end, unzipped};
use crate::campaign::secrets::mask_tags;
use crate::input::error::Result;
use crate::profile::report::{Place, Report};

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

/// Reads `path` as a folder if it has a `folder_reader`, or else as a file of about `size` bytes.
pub fn read(
    path: &Path,
    size: u64,
    folder_reader: Option<&Reader>,
    extractions: &[Extraction],
) -> Reading {
    let mut reading = Reading { content: Ok(Content::Other), checksum: None, is_recording: true };
    reading.content = match folder_reader {
        Some(reader) => read_recording(reader, path, extractions),
        None => read_file(path, size, extractions, &mut reading),
    };
    match &mut reading.content {
        Ok(Content::Report(report)) => {
            add_searched(report, extractions);
            mask_secrets(report)
        }
        Ok(Content::Members(members)) => {
            members.iter_mut().for_each(|(_, report)| mask_secrets(report))
        }
        Err(error) => error.diagnostic.mask_secrets(),
        Ok(_) => {}
    }
    reading
}

/// Lists the extractions even if there was no text, so that the report is up to date.
fn add_searched(report: &mut Report, extractions: &[Extraction]) {
    report.readers.extend(extractions.iter().map(|extraction| (extraction.reader.clone(), 1)));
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
) -> Result<Content> {
    reading.is_recording = false;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if READERS.iter().flat_map(|reader| reader.excluded_names).any(|part| name.contains(part)) {
        return Ok(Content::Other);
    }
    let mut input = open(path)?;
    let start = input.fill_buf()?;
    let recording_reader = READERS.iter().find(|reader| (reader.claims_recording)(start));
    let content = if let Some(reader) = recording_reader {
        reading.is_recording = true;
        read_recording(reader, path, extractions)
    } else {
        read_content(&mut input, path, size, extractions)
    };
    // The checksum needs the rest of the file too. That is not worth it for a huge, invalid file.
    let needs_checksum = match &content {
        Ok(content) => {
            matches!(content, Content::Report(_) | Content::Members(_) | Content::KilledJob(_))
        }
        Err(_) => size < 1 << 30 && path.is_file(),
    };
    if needs_checksum {
        skip_to_end(input.get_mut())?;
        reading.checksum = Some(format!("{:016x}", input.get_ref().hasher.digest()));
    }
    content
}

fn open(path: &Path) -> io::Result<BufReader<Checksummed>> {
    Ok(BufReader::new(Checksummed {
        file: File::open(path)?,
        hasher: Xxh3Default::new(),
        is_at_end: false,
    }))
}

fn read_content(
    input: &mut BufReader<Checksummed>,
    path: &Path,
    size: u64,
    extractions: &[Extraction],
) -> Result<Content> {
    let start = input.fill_buf()?;
    if let Some(reader) = binary_reader(start) {
        let plain_path = (path.is_file() && !start.starts_with(&GZIP_MAGIC)).then_some(path);
        let mut report = Report::default();
        reader.add_version_to(&mut report);
        (reader.read_binary)(&mut unzipped(&mut *input)?, plain_path, &mut report)?;
        if !report.tables.is_empty() {
            return Ok(Content::Report(report));
        } else if !path.is_file() {
            return Ok(Content::Other);
        }
        *input = open(path)?;
    }
    let mut content = text::read(unzipped(input)?, size, extractions)?;
    if let Content::Report(report) = &mut content {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        READERS.iter().try_for_each(|reader| (reader.add_from_file_name)(&name, report))?;
    }
    Ok(content)
}

fn binary_reader(start: &[u8]) -> Option<&'static Reader> {
    const PROBED_BYTES: u64 = 4096;
    let mut inflated = Vec::new();
    if start.starts_with(&GZIP_MAGIC) {
        // `start` is only a part of the file, so the unzipping may end in an error.
        drop(MultiGzDecoder::new(start).take(PROBED_BYTES).read_to_end(&mut inflated));
    }
    let start = if inflated.is_empty() { start } else { &inflated };
    READERS.iter().find(|reader| (reader.claims_binary)(start))
}

/// The reader of the first report in a file, found without reading the report.
pub fn reader_of(path: &Path) -> Option<&'static Reader> {
    let mut input = BufReader::new(File::open(path).ok()?);
    binary_reader(input.fill_buf().ok()?).or_else(|| text::first_reader(unzipped(input).ok()?))
}

/// If this file is a profiler's raw data: the command that converts it to a report.
pub fn command_for_raw(path: &Path) -> Option<&'static str> {
    let mut input = BufReader::new(path.is_file().then(|| File::open(path))?.ok()?);
    let start = input.fill_buf().ok()?;
    let mut raw_files = READERS.iter().filter_map(|reader| reader.raw_file);
    raw_files.find(|(magic, _)| start.starts_with(magic)).map(|(_, command)| command)
}

fn read_recording(reader: &Reader, path: &Path, extractions: &[Extraction]) -> Result<Content> {
    let mut report = Report::default();
    let recording = Recording { path, extractions, read_text: text::read_reports };
    (reader.read_recording)(&recording, &mut report)?;
    reader.add_version_to(&mut report);
    let mut parts = std::mem::take(&mut report.members);
    if parts.is_empty() {
        return Ok(Content::Report(report));
    }
    // The whole run comes last, since the last report from a path says whether that has changed.
    add_searched(&mut report, extractions);
    parts.iter_mut().for_each(|(_, part)| reader.add_version_to(part));
    parts.push((Place::default(), report));
    Ok(Content::Members(parts))
}
