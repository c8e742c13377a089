//! Parquet files, written one row group at a time.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use foldhash::HashMap;
use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::reader::SerializedFileReader;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::record::RowAccessor;
use parquet::schema::parser::parse_message_type;

use super::Rows;
use crate::answer::{Cell, Type};

const ROWS_PER_GROUP: usize = 200_000;

/// One column of the row group being gathered.
#[derive(Default)]
struct Buffer {
    is_present: Vec<i16>,
    integers: Vec<i64>,
    reals: Vec<f64>,
    texts: Vec<ByteArray>,
    /// Long names repeat on many rows, and share their bytes.
    distinct_texts: HashMap<String, ByteArray>,
}

impl Buffer {
    fn push(&mut self, kind: Type, cell: Cell) {
        self.is_present.push(i16::from(cell != Cell::Null));
        match (kind, cell) {
            (_, Cell::Null) => {}
            (Type::Integer, Cell::Integer(value)) => self.integers.push(value),
            (Type::Integer, other) => self.integers.push(other.number().unwrap_or_default() as i64),
            (Type::Real, other) => self.reals.push(other.number().unwrap_or(f64::NAN)),
            (Type::Text | Type::Any, other) => {
                let text = if let Cell::Text(text) = other { text } else { other.to_string() };
                self.texts.push(
                    self.distinct_texts
                        .entry(text)
                        .or_insert_with_key(|text| text.as_str().into())
                        .clone(),
                );
            }
        }
    }

    fn write<T: DataType>(
        &self,
        column: &mut SerializedColumnWriter<'_>,
        values: &[T::T],
    ) -> Result<()> {
        column.typed::<T>().write_batch(values, Some(&self.is_present), None)?;
        Ok(())
    }
}

pub fn write(file: File, columns: &[(String, Type)], rows: Rows<'_>) -> Result<()> {
    let field = |(name, kind): &(String, Type)| match kind {
        Type::Integer => format!("optional int64 {name};"),
        Type::Real => format!("optional double {name};"),
        Type::Text | Type::Any => format!("optional binary {name} (STRING);"),
    };
    let schema = parse_message_type(&format!(
        "message view {{ {} }}",
        columns.iter().map(field).collect::<String>()
    ))?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut writer = SerializedFileWriter::new(file, Arc::new(schema), Arc::new(properties))?;
    let mut rows = rows.peekable();
    while rows.peek().is_some() {
        let mut buffers: Vec<Buffer> = columns.iter().map(|_| Buffer::default()).collect();
        for row in rows.by_ref().take(ROWS_PER_GROUP) {
            buffers
                .iter_mut()
                .zip(columns)
                .zip(row?)
                .for_each(|((buffer, (_, kind)), cell)| buffer.push(*kind, cell));
        }
        let mut group = writer.next_row_group()?;
        for (buffer, (_, kind)) in buffers.iter().zip(columns) {
            let Some(mut column) = group.next_column()? else { break };
            match kind {
                Type::Integer => buffer.write::<Int64Type>(&mut column, &buffer.integers)?,
                Type::Real => buffer.write::<DoubleType>(&mut column, &buffer.reals)?,
                Type::Text | Type::Any => {
                    buffer.write::<ByteArrayType>(&mut column, &buffer.texts)?
                }
            }
            column.close()?;
        }
        group.close()?;
    }
    writer.close()?;
    Ok(())
}

/// The integers in the first column of a file that [`write`] made.
pub fn first_column(path: &Path) -> Result<Vec<i64>> {
    SerializedFileReader::new(File::open(path)?)?
        .into_iter()
        .map(|row| Ok(row?.get_long(0)?))
        .collect()
}
