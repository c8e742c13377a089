//! Parquet files. Each batch is a row group, and several are encoded at once.

pub mod answer;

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
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesPtr};
use parquet::file::reader::SerializedFileReader;
use parquet::file::statistics::Statistics;
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::record::RowAccessor;
use parquet::schema::types::{ColumnDescPtr, Type as Field};

use crate::answer::Type;
use crate::answer::batch::{Batch, BatchColumn, NO_TEXT};

const MAX_THREADS: usize = 4;
/// Rows handed to the encoder at a time, few enough to stay in the processor's cache.
const CHUNK_ROWS: usize = 1024;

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
        let field = Field::primitive_type_builder(name, physical).with_logical_type(logical);
        field.build().map(Arc::new)
    };
    let fields = columns.iter().map(field).try_collect()?;
    let schema = Field::group_type_builder("view").with_fields(fields).build()?;
    let properties = properties();
    let mut writer = SerializedFileWriter::new(file, Arc::new(schema), Arc::clone(&properties))?;
    let descriptors = writer.schema_descr().columns().to_vec();
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let mut append = |encoding: ScopedJoinHandle<'_, Result<Vec<EncodedColumn>>>| {
        let mut group = writer.next_row_group()?;
        let encoded = encoding.join().map_err(|_| anyhow!("an encoding thread failed"))??;
        for (bytes, column) in encoded {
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
    let mut bytes = TrackedWrite::new(Vec::new());
    let pages = Box::new(SerializedPageWriter::new(&mut bytes));
    let (descriptor, properties) = (Arc::clone(descriptor), Arc::clone(properties));
    let written = match column {
        BatchColumn::Integers(cells) => {
            let writer = ColumnWriterImpl::<Int64Type>::new(descriptor, properties, pages);
            write_cells(writer, cells, |cell| *cell)?
        }
        BatchColumn::Reals(cells) => {
            let writer = ColumnWriterImpl::<DoubleType>::new(descriptor, properties, pages);
            write_cells(writer, cells, |cell| (!cell.is_nan()).then_some(*cell))?
        }
        BatchColumn::Texts { codes, dictionary } => {
            let writer = ColumnWriterImpl::<ByteArrayType>::new(descriptor, properties, pages);
            let texts = dictionary.iter().map(|text| ByteArray::from(text.as_str())).collect_vec();
            let mut written =
                write_cells(writer, codes, |code| texts.get(*code as usize).cloned())?;
            // The dictionary gives the range without comparing every row.
            let [least, most] = [dictionary.iter().min(), dictionary.iter().max()]
                .map(|text| Some(text?.as_str().into()));
            let nulls = codes.iter().filter(|code| **code == NO_TEXT).count() as u64;
            let range = Statistics::byte_array(least, most, None, Some(nulls), false);
            written.metadata = written.metadata.into_builder().set_statistics(range).build()?;
            written
        }
    };
    Ok((bytes.into_inner()?.into(), written))
}

/// `value` gives None for NULL.
fn write_cells<T: DataType, Cell: PartialEq>(
    mut writer: ColumnWriterImpl<'_, T>,
    cells: &[Cell],
    value: impl Fn(&Cell) -> Option<T::T>,
) -> Result<ColumnCloseResult> {
    let (mut values, mut is_present, mut previous_chunk) = (Vec::new(), Vec::new(), &cells[..0]);
    for chunk in cells.chunks(CHUNK_ROWS) {
        // A run's names repeat over many chunks.
        if chunk != std::mem::replace(&mut previous_chunk, chunk) {
            values.clear();
            is_present.clear();
            for cell in chunk.iter().map(&value) {
                is_present.push(i16::from(cell.is_some()));
                values.extend(cell);
            }
        }
        writer.write_batch(&values, Some(&is_present), None)?;
    }
    Ok(writer.close()?)
}

/// The integers in the first column of a file that [`write`] made.
pub fn first_column(path: &Path) -> Result<Vec<i64>> {
    let rows = SerializedFileReader::new(File::open(path)?)?.into_iter();
    rows.map(|row| Ok(row?.get_long(0)?)).collect()
}
