//! An answer as a Parquet file. SQLite types each cell and Parquet each column, so the rows wait in
//! a temporary file until all have been seen.

use std::io::{Read, Seek, Write};

use anyhow::Result;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tempfile::spooled_tempfile;

use crate::answer::batch::BatchColumn;
use crate::answer::{Cell, Heading, Style, Type};
use crate::output::format::{Rows, distinct_names};

const BATCH_CELLS: usize = 1_500_000;
/// More bytes go to disk.
const IN_MEMORY: usize = 32 << 20;

#[derive(Serialize, Deserialize)]
enum Held {
    Null,
    Integer(i64),
    Real(f64),
    /// A position among the batch's texts of that column.
    Text(u32),
}

/// Which types a column's cells have.
#[derive(Clone, Default)]
struct Seen {
    integer: bool,
    real: bool,
    text: bool,
}

impl Seen {
    fn kind(&self, heading: &Heading) -> Type {
        match (self, heading.kind) {
            (Self { text: true, .. }, _) => Type::Text,
            (Self { real: true, .. }, _) => Type::Real,
            // A question's column keeps its type where its values happen to be whole.
            (Self { integer: true, .. }, Type::Real) if heading.style != Style::Plain => Type::Real,
            (Self { integer: true, .. }, _) => Type::Integer,
            (_, Type::Any) => Type::Real,
            (_, kind) => kind,
        }
    }
}

/// Returns a note on each column whose numbers had to become text.
pub fn write(out: &mut dyn Write, headings: &[Heading], rows: Rows<'_>) -> Result<Vec<String>> {
    let mut seen = vec![Seen::default(); headings.len()];
    let (mut waiting, mut lengths) = (spooled_tempfile(IN_MEMORY), Vec::new());
    for batch in &rows.chunks(BATCH_CELLS.div_ceil(headings.len().max(1))) {
        let mut columns: Vec<(Vec<Held>, IndexSet<String, RandomState>)> =
            headings.iter().map(|_| Default::default()).collect();
        for row in batch {
            for ((cell, (cells, texts)), seen) in row?.into_iter().zip(&mut columns).zip(&mut seen)
            {
                seen.integer |= matches!(cell, Cell::Integer(_));
                seen.real |= matches!(cell, Cell::Real(_));
                seen.text |= matches!(cell, Cell::Text(_));
                cells.push(match cell {
                    Cell::Null => Held::Null,
                    Cell::Integer(value) => Held::Integer(value),
                    Cell::Real(value) => Held::Real(value),
                    Cell::Text(text) => Held::Text(texts.insert_full(text).0 as u32),
                });
            }
        }
        let listed = columns.into_iter().map(|(cells, texts)| (cells, Vec::from_iter(texts)));
        let bytes = postcard::to_stdvec(&listed.collect_vec())?;
        waiting.write_all(&bytes)?;
        lengths.push(bytes.len());
    }
    waiting.rewind()?;

    let kinds = seen.iter().zip(headings).map(|(seen, heading)| seen.kind(heading)).collect_vec();
    let columns = distinct_names(headings).into_iter().zip(kinds.clone()).collect_vec();
    // The writer must be one that other threads could use, and standard output is locked to this one.
    let mut file = spooled_tempfile(IN_MEMORY);
    super::write(&mut file, &columns, |sink| {
        lengths.into_iter().try_for_each(|length| {
            let mut bytes = vec![0; length];
            waiting.read_exact(&mut bytes)?;
            let batch: Vec<(Vec<Held>, Vec<String>)> = postcard::from_bytes(&bytes)?;
            sink(batch.into_iter().zip(&kinds).map(|(cells, kind)| typed(cells, *kind)).collect())
        })
    })?;
    file.rewind()?;
    std::io::copy(&mut file, out)?;
    let is_mixed = |seen: &Seen| seen.text && (seen.integer || seen.real);
    let mixed = columns.iter().zip(&seen).filter(|(_, seen)| is_mixed(seen));
    let notes = mixed.map(|((name, _), _)| {
        format!("`{name}` holds both numbers and text, and a Parquet column has one type, so all of it is text")
    });
    Ok(notes.collect())
}

fn typed((cells, texts): (Vec<Held>, Vec<String>), kind: Type) -> BatchColumn {
    let mut column = BatchColumn::new(kind);
    let codes = texts.iter().map(|text| column.code_of(text)).collect_vec();
    for cell in cells {
        match cell {
            Held::Null => column.repeat(&Cell::Null, 1),
            Held::Integer(value) => column.repeat(&Cell::Integer(value), 1),
            Held::Real(value) => column.repeat(&Cell::Real(value), 1),
            Held::Text(position) => column.extend_codes([codes[position as usize]].into_iter()),
        }
    }
    column
}
