//! Unpacks gzip, where an input has it.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::MultiGzDecoder;

pub const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

pub fn unzipped<'i>(mut input: impl BufRead + 'i) -> io::Result<Box<dyn Read + 'i>> {
    let is_zipped = input.fill_buf()?.starts_with(&GZIP_MAGIC);
    Ok(if is_zipped { Box::new(MultiGzDecoder::new(input)) } else { Box::new(input) })
}

/// Reads the rest of `input`, so that the file's checksum covers it.
pub fn skip_to_end(input: impl Read) -> io::Result<u64> {
    io::copy(&mut BufReader::with_capacity(1 << 17, input), &mut io::sink())
}
