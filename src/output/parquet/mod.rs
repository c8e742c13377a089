//! Parquet files. Each batch is a row group, and several are encoded at once.

pub mod answer;
mod text_column;

use std::collections::VecDeque;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::thread::ScopedJoinHandle;

use anyhow::{Result, anyhow};
use bytes::Bytes;
use itertools::Itertools;
use parquet::basic::{Compression, LogicalType, Type as Physical};
use parquet::column::writer::{ColumnCloseResult, ColumnWriterImpl};
use parquet::data_type::{DataType, DoubleType, Int64Type};
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesPtr};
use parquet::file::reader::SerializedFileReader;
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::record::RowAccessor;
use parquet::schema::types::{ColumnDescPtr, Type as Field};

use crate::answer::Type;
use crate::answer::batch::{Batch, BatchColumn};

const MAX_THREADS: usize = 4;
/// Rows handed to the encoder at a time, few enough to stay in the processor's cache.
const CHUNK_ROWS: usize = 2048;

type EncodedColumn = (Bytes, ColumnCloseResult);

/// Writes the batches that `produce` gives to its argument.
pub fn write(
    file: impl Write + Send,
    columns: &[(String, Type)],
    produce: impl FnOnce(&mut dyn FnMut(Batch) -> Result<()>) -> Result<()>,
) -> Result<()> {
    let field = |(name, kind): &(String, Type)| {
        let (physical, logical) = match kind {
            Type::Integer => (Physical::INT64, None),
            Type::Real => (Physical::DOUBLE, None),
            Type::Text | Type::Any => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
        };
        Field::primitive_type_builder(name, physical)
            .with_logical_type(logical)
            .build()
            .map(Arc::new)
    };
    let fields = columns.iter().map(field).try_collect()?;
    let schema = Field::group_type_builder("view").with_fields(fields).build()?;
    let properties = properties();
    let mut writer = SerializedFileWriter::new(file, Arc::new(schema), Arc::clone(&properties))?;
    let descriptors = writer.schema_descr().columns().to_vec();
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let mut append = |encoding: ScopedJoinHandle<'_, Result<Vec<EncodedColumn>>>| {
        let mut group = writer.next_row_group()?;
        for (bytes, column) in
            encoding.join().map_err(|_| anyhow!("an encoding thread failed"))??
        {
            group.append_column(&bytes, column)?;
        }
        anyhow::Ok(group.close().map(drop)?)
    };
    std::thread::scope(|scope| {
        let (mut encodings, descriptors, properties) = (VecDeque::new(), &descriptors, &properties);
        produce(&mut |batch| {
            if encodings.len() == threads {
                encodings.pop_front().map_or(Ok(()), &mut append)?;
            }
            let columns = batch.into_iter().zip(descriptors);
            let encoded =
                columns.map(|(column, descriptor)| encode(&column, descriptor, properties));
            encodings.push_back(scope.spawn(move || encoded.collect()));
            Ok(())
        })?;
        encodings.into_iter().try_for_each(&mut append)
    })?;
    Ok(writer.close().map(drop)?)
}

/// Rows come in order of run, so of the numbers only the run's id has ranges worth their cost.
fn properties() -> WriterPropertiesPtr {
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_statistics_enabled(EnabledStatistics::None)
        .set_column_statistics_enabled("run_id".into(), EnabledStatistics::Chunk);
    Arc::new(properties.build())
}

fn encode(
    column: &BatchColumn,
    descriptor: &ColumnDescPtr,
    properties: &WriterPropertiesPtr,
) -> Result<EncodedColumn> {
    match column {
        BatchColumn::Integers(cells) => {
            encode_numbers::<Int64Type, _>(cells, descriptor, properties, |cell| *cell)
        }
        BatchColumn::Reals(cells) => {
            encode_numbers::<DoubleType, _>(cells, descriptor, properties, |cell| {
                (!cell.is_nan()).then_some(*cell)
            })
        }
        BatchColumn::Texts { codes, dictionary } => text_column::encode(
            codes,
            &dictionary.iter().map(String::as_str).collect_vec(),
            descriptor,
        ),
    }
}

fn encode_numbers<T: DataType, C>(
    cells: &[C],
    descriptor: &ColumnDescPtr,
    properties: &WriterPropertiesPtr,
    value: impl Fn(&C) -> Option<T::T>,
) -> Result<EncodedColumn> {
    let mut bytes = TrackedWrite::new(Vec::new());
    let pages = Box::new(SerializedPageWriter::new(&mut bytes));
    let mut writer =
        ColumnWriterImpl::<T>::new(Arc::clone(descriptor), Arc::clone(properties), pages);
    for chunk in cells.chunks(CHUNK_ROWS) {
        let is_present = chunk.iter().map(|cell| i16::from(value(cell).is_some())).collect_vec();
        writer.write_batch(
            &chunk.iter().filter_map(&value).collect_vec(),
            Some(&is_present),
            None,
        )?;
    }
    let column = writer.close()?;
    Ok((bytes.into_inner()?.into(), column))
}

/// The integers in the first column of a file that [`write`] made.
pub fn first_column(path: &Path) -> Result<Vec<i64>> {
    SerializedFileReader::new(File::open(path)?)?
        .into_iter()
        .map(|row| Ok(row?.get_long(0)?))
        .collect()
}
