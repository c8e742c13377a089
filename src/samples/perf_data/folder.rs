//! The files `data.0`, `data.1` and so on, which `perf record --threads` writes side by side.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use linux_perf_data::AttributeDescription;
use linux_perf_data::linux_perf_event_reader::{
    Endianness, RawEventRecord, RecordParseInfo, RecordType,
};

use super::layout::{damaged, each_record};
use crate::input::error::{InputError, Result};
use crate::samples::collector::Collector;

const COMPRESSED_RECORDS: [u32; 2] = [81, 83];

/// Where a record is. The fields are in the order by which records sort.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    time: u64,
    file: u32,
    offset: u64,
    size: u16,
    kind: u32,
    flags: u16,
    event: u16,
}

/// The files have no order among them, so their records are listed first and then read by time.
/// The list takes 32 bytes of memory for each record.
pub fn add_records(
    folder: &Path,
    events: &[AttributeDescription],
    collector: &mut Collector,
) -> Result<()> {
    let layouts: Vec<_> = events
        .iter()
        .map(|event| RecordParseInfo::new(&event.attr, Endianness::LittleEndian))
        .collect();
    let files: Vec<File> =
        (0..).map_while(|number| File::open(folder.join(format!("data.{number}"))).ok()).collect();
    let mut entries = Vec::new();
    for (file, bytes) in (0..).zip(&files) {
        each_record(BufReader::new(bytes), |offset, kind, flags, body| {
            if COMPRESSED_RECORDS.contains(&kind) {
                return Err(InputError::new(
                    "a perf recording cannot be both a folder and compressed",
                    "it was made with --threads and -z",
                    "print it with `perf script --no-inline -i FOLDER > FILE.script`, and load that",
                ));
            }
            let record = |event: usize| {
                RawEventRecord::new(RecordType(kind), flags, body.into(), layouts[event])
            };
            let id = record(0).id();
            let event = events
                .iter()
                .position(|event| id.is_some_and(|id| event.event_ids.contains(&id)))
                .unwrap_or(0);
            let (time, size) = (record(event).timestamp().unwrap_or(0), body.len() as u16);
            entries.push(Entry { time, file, offset, size, kind, flags, event: event as u16 });
            Ok(())
        })?;
    }
    entries.sort_unstable();
    let mut body = Vec::new();
    for Entry { file, offset, size, kind, flags, event, .. } in entries {
        let (mut file, event) = (&files[file as usize], usize::from(event));
        body.resize(size.into(), 0);
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut body)?;
        let record = RawEventRecord::new(RecordType(kind), flags, body[..].into(), layouts[event]);
        collector.add(event, &record).map_err(damaged)?;
    }
    Ok(())
}
