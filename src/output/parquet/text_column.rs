//! Writes a text column whose dictionary is known already.
//!
//! The library's writer would hash every row's text to find that dictionary again, which is three
//! quarters of the time of an export. These pages are its RLE_DICTIONARY encoding, with whole bytes
//! for each code, so that there are no bits to pack.

use anyhow::Result;
use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

use crate::answer::batch::NO_TEXT;

pub fn encode(
    codes: &[u32],
    dictionary: &[&str],
    descriptor: &ColumnDescPtr,
) -> Result<(Bytes, ColumnCloseResult)> {
    let mut bytes = TrackedWrite::new(Vec::new());
    let mut pages = SerializedPageWriter::new(&mut bytes);
    let mut write = |content: Vec<u8>, page: &dyn Fn(Bytes) -> Page| {
        let compressed = snap::raw::Encoder::new().compress_vec(&content)?;
        anyhow::Ok(pages.write_page(CompressedPage::new(page(compressed.into()), content.len()))?)
    };
    let texts = dictionary
        .iter()
        .map(|text| [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat());
    let first = write(texts.flatten().collect(), &|buf| Page::DictionaryPage {
        buf,
        num_values: dictionary.len() as u32,
        encoding: Encoding::PLAIN,
        is_sorted: false,
    })?;
    let second = write(data_page(codes, dictionary.len()), &|buf| Page::DataPage {
        buf,
        num_values: codes.len() as u32,
        encoding: Encoding::RLE_DICTIONARY,
        def_level_encoding: Encoding::RLE,
        rep_level_encoding: Encoding::RLE,
        statistics: None,
    })?;
    let [least, most] = [dictionary.iter().min(), dictionary.iter().max()]
        .map(|own| own.map(|text| (*text).into()));
    let nulls = codes.iter().filter(|code| **code == NO_TEXT).count() as u64;
    let metadata = ColumnChunkMetaData::builder(descriptor.clone())
        .set_compression(Compression::SNAPPY)
        .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, Encoding::RLE_DICTIONARY])
        .set_num_values(codes.len() as i64)
        .set_dictionary_page_offset(Some(first.offset as i64))
        .set_data_page_offset(second.offset as i64)
        .set_total_compressed_size((first.compressed_size + second.compressed_size) as i64)
        .set_total_uncompressed_size((first.uncompressed_size + second.uncompressed_size) as i64)
        .set_statistics(Statistics::byte_array(least, most, None, Some(nulls), false))
        .build()?;
    let column = ColumnCloseResult {
        bytes_written: first.bytes_written + second.bytes_written,
        rows_written: codes.len() as u64,
        metadata,
        bloom_filter: None,
        column_index: None,
        offset_index: None,
    };
    Ok((bytes.into_inner()?.into(), column))
}

/// The length and the runs of the flags that tell values from NULLs; then the bits of a code, and
/// the codes of the values.
fn data_page(codes: &[u32], distinct: usize) -> Vec<u8> {
    let (mut flags, mut present) = (Vec::new(), Vec::with_capacity(codes.len()));
    for run in codes.chunk_by(|a, b| (*a == NO_TEXT) == (*b == NO_TEXT)) {
        flags.extend(varint(run.len() << 1));
        flags.push(u8::from(run[0] != NO_TEXT));
        present.extend_from_slice(if run[0] == NO_TEXT { &[] } else { run });
    }
    let width = if distinct <= 1 << 8 {
        1
    } else if distinct <= 1 << 16 {
        2
    } else {
        4
    };
    let mut page = [&(flags.len() as u32).to_le_bytes()[..], &flags, &[8 * width as u8]].concat();
    let runs = || present.chunk_by(u32::eq);
    if runs().nth(present.len() / 8).is_none() {
        for run in runs() {
            page.extend(varint(run.len() << 1));
            page.extend(&run[0].to_le_bytes()[..width]);
        }
    } else {
        // One packed run, which counts its codes in eights.
        present.resize(present.len().next_multiple_of(8), 0);
        page.extend(varint((present.len() / 8) << 1 | 1));
        match width {
            1 => page.extend(present.iter().map(|&code| code as u8)),
            2 => page.extend(present.iter().flat_map(|&code| (code as u16).to_le_bytes())),
            _ => page.extend(present.iter().flat_map(|code| code.to_le_bytes())),
        }
    }
    page
}

fn varint(value: usize) -> Vec<u8> {
    postcard::to_stdvec(&value).expect("an integer always serialises")
}
