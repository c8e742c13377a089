//! The members `N.index` and `N.data`, which have the values of metric N.

use std::io::{self, BufRead, Read};

use flate2::{Decompress, FlushDecompress, Status};
use itertools::Itertools;

use super::anchor::Metric;
use super::archive::{Archive, Member};
use crate::input::error::{InputError, Result, damaged_if};

const INDEX_MAGIC: &[u8] = b"CUBEX.INDEX";
const DATA_MAGIC: &[u8] = b"CUBEX.DATA";

/// The size of a value, and what converts a row of little-endian values.
pub struct DataType(pub usize, fn(&[u8], &mut [f64]));

macro_rules! data_type {
    ($number:ty) => {
        DataType(size_of::<$number>(), |bytes, values| {
            let numbers = bytes.as_chunks().0.iter().map(|bytes| <$number>::from_le_bytes(*bytes));
            values.iter_mut().zip(numbers).for_each(|(value, number)| *value = number as f64);
        })
    };
}

impl DataType {
    /// `None` for the types that do not add, such as `MINDOUBLE`.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "DOUBLE" | "FLOAT" => data_type!(f64),
            // A count with its top bit set is a negative difference of two readings.
            "UINT64" | "UNSIGNED INTEGER" | "INT64" | "INTEGER" | "SIGNED INTEGER" => {
                data_type!(i64)
            }
            "UINT32" | "UNSIGNED INT" => data_type!(u32),
            "INT32" | "INT" | "SIGNED INT" => data_type!(i32),
            "UINT16" | "UNSIGNED SHORT INT" => data_type!(u16),
            "INT16" | "SHORT INT" | "SIGNED SHORT INT" => data_type!(i16),
            "UINT8" | "CHAR" => data_type!(u8),
            "INT8" => data_type!(i8),
            _ => return None,
        })
    }
}

fn unreadable(error: io::Error) -> InputError {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => InputError::damaged("it has too few values"),
        _ => InputError::damaged(error),
    }
}

fn bytes<const N: usize>(input: &mut impl Read, is_big_endian: bool) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map_err(unreadable)?;
    if is_big_endian {
        bytes.reverse();
    }
    Ok(bytes)
}

struct Index {
    is_big_endian: bool,
    /// Of the rows, each less than the number of call nodes.
    positions: Vec<u32>,
}

fn read_index(mut member: Member<'_>, nodes: usize) -> Result<Index> {
    let start: [u8; 18] = bytes(&mut member, false)?;
    let is_big_endian = match start.strip_prefix(INDEX_MAGIC) {
        Some([1, 0, 0, 0, ..]) => false,
        Some([0, 0, 0, 1, ..]) => true,
        _ => return Err(InputError::damaged("it does not start like an index")),
    };
    let is_dense = start[17] == 0 && member.fill_buf()?.is_empty();
    if is_dense {
        return Ok(Index { is_big_endian, positions: (0..nodes as u32).collect() });
    }
    let mut next = || bytes(&mut member, is_big_endian).map(u32::from_le_bytes);
    let count = next()? as usize;
    damaged_if(count > nodes, "it has more rows than the call tree")?;
    let positions: Vec<u32> = (0..count).map(|_| next()).try_collect()?;
    let mut is_listed = vec![false; nodes];
    for position in &positions {
        let is_new = is_listed
            .get_mut(*position as usize)
            .is_some_and(|seen| !std::mem::replace(seen, true));
        damaged_if(!is_new, "a position is repeated, or is not in the call tree")?;
    }
    Ok(Index { is_big_endian, positions })
}

/// The bytes of consecutive zlib blocks. Each block shows its own end, so their table is skipped.
struct Blocks<'a> {
    member: Member<'a>,
    inflater: Decompress,
}

impl<'a> Blocks<'a> {
    fn new(mut member: Member<'a>, is_big_endian: bool) -> Result<Self> {
        let count = u64::from_le_bytes(bytes(&mut member, is_big_endian)?);
        (0..count).try_for_each(|_| bytes::<24>(&mut member, false).map(drop))?;
        Ok(Self { member, inflater: Decompress::new(true) })
    }
}

impl Read for Blocks<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (input, inflater) = (self.member.fill_buf()?, &mut self.inflater);
            let (read_before, written_before) = (inflater.total_in(), inflater.total_out());
            if input.is_empty() && read_before == 0 {
                return Ok(0);
            }
            let status = inflater.decompress(input, buffer, FlushDecompress::None)?;
            let (read, written) =
                (inflater.total_in() - read_before, inflater.total_out() - written_before);
            self.member.consume(read as usize);
            if status == Status::StreamEnd {
                inflater.reset(true);
            } else if read + written == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            if written > 0 {
                return Ok(written as usize);
            }
        }
    }
}

fn read_data(
    mut member: Member<'_>,
    index: &Index,
    DataType(width, convert): &DataType,
    locations: usize,
    visit: &mut dyn FnMut(u32, &[f64]) -> Result<()>,
) -> Result<()> {
    let is_compressed = member.fill_buf()?.starts_with(b"Z");
    member.consume(usize::from(is_compressed));
    damaged_if(bytes::<10>(&mut member, false)? != DATA_MAGIC, "it does not start like data")?;
    let mut data: Box<dyn Read> = match is_compressed {
        true => Box::new(Blocks::new(member, index.is_big_endian)?),
        false => Box::new(member),
    };
    let (mut row, mut values) = (vec![0; width * locations], vec![0.0; locations]);
    for position in &index.positions {
        data.read_exact(&mut row).map_err(unreadable)?;
        if index.is_big_endian {
            row.chunks_exact_mut(*width).for_each(<[u8]>::reverse);
        }
        convert(&row, &mut values);
        visit(*position, &values)?;
    }
    damaged_if(
        data.read(&mut [0]).map_err(unreadable)? > 0,
        "it has more values than its index lists",
    )
}

/// The names of a metric's index and data. A metric without either is 0 everywhere.
pub fn members_of(metric: &Metric) -> [String; 2] {
    ["index", "data"].map(|extension| format!("{}.{extension}", metric.id))
}

/// Calls `visit` with the position of each row and its value for each location.
pub fn read(
    archive: &mut Archive,
    metric: &Metric,
    data_type: &DataType,
    [nodes, locations]: [usize; 2],
    visit: &mut dyn FnMut(u32, &[f64]) -> Result<()>,
) -> Result<()> {
    let [index_name, data_name] = members_of(metric);
    if !archive.has(&index_name) && !archive.has(&data_name) {
        return Ok(());
    }
    let index = read_index(archive.member(&index_name)?, nodes)
        .map_err(|error| error.within(&index_name))?;
    read_data(archive.member(&data_name)?, &index, data_type, locations, visit)
        .map_err(|error| error.within(&data_name))
}
