//! The two hashes that are stored with a report: of its content, and of its shape.
//!
//! Both are made of explicitly listed fields. Neither depends on the order of rows, columns or
//! tables, so a compressed, re-saved or re-sorted copy of a report has the same ones.

use itertools::Itertools;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::column::{EncodedColumn, unit_tag};
use crate::profile::report::Tags;
use crate::profile::symbol::Symbols;
use crate::profile::table::{Calls, ROOT, Shape, Table};

/// Fields end to end, each encoded so that its end is unambiguous.
struct Fields(Vec<u8>);

impl Fields {
    fn new() -> Self {
        Self(Vec::with_capacity(1024))
    }

    fn integer(&mut self, value: u64) -> &mut Self {
        self.0.extend(value.to_le_bytes());
        self
    }

    fn real(&mut self, value: Option<f64>) -> &mut Self {
        self.integer(value.map_or(u64::MAX, f64::to_bits))
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.integer(text.len() as u64).0.extend(text.as_bytes());
        self
    }

    fn texts(&mut self, texts: &[&str]) -> &mut Self {
        texts.iter().fold(self.integer(texts.len() as u64), |fields, text| fields.text(text))
    }
}

/// The two halves of a 128-bit product, folded together.
fn mix(hash: u64, value: u64) -> u64 {
    let product = u128::from(hash ^ value) * 0x9E37_79B9_7F4A_7C15;
    (product >> 64) as u64 ^ product as u64
}

const SEED: u64 = 0x243F_6A88_85A3_08D3;

fn unordered(hashes: impl Iterator<Item = u64>) -> u64 {
    hashes.fold(0, u64::wrapping_add)
}

/// `columns` are those of `table`, each with the codes of its cells.
pub fn of_table(table: &Table, symbols: &Symbols, columns: &[(EncodedColumn, Vec<u64>)]) -> u128 {
    let mut rows = match &table.symbols {
        Some(of_rows) => of_rows.iter().map(|&symbol| mix(SEED, symbols.hash(symbol))).collect(),
        None => vec![SEED; table.rows as usize],
    };
    for key in &table.keys {
        let items = key.items.iter().map(|item| xxh3_64(item.as_bytes())).collect_vec();
        for (row, &item) in rows.iter_mut().zip(&key.item_of_row) {
            *row = mix(*row, items[item as usize]);
        }
    }
    let mut fields = Fields::new();
    fields.integer(shape_of_table(table)).real(table.samples);
    fields.text(table.sampled.as_deref().unwrap_or_default());
    let call = |hash, symbol: u32| mix(hash, symbols.hash(symbol));
    match &table.calls {
        Calls::Unknown => {}
        Calls::Tree(parents) => {
            for (row, &parent) in parents.iter().enumerate().filter(|(_, p)| **p != ROOT) {
                rows[row] = mix(mix(rows[parent as usize], SEED), rows[row]);
            }
        }
        Calls::Sums { inclusive, edges } => {
            let of_sum = |&(symbol, sum): &(u32, f64)| mix(call(SEED, symbol), sum.to_bits());
            let of_edge = |&(caller, callee, sum): &(u32, u32, f64)| {
                mix(call(call(SEED, caller), callee), sum.to_bits())
            };
            fields.integer(unordered(inclusive.iter().map(of_sum)));
            fields.integer(unordered(edges.iter().map(of_edge)));
        }
    }
    for column in &table.columns {
        fields.text(unit_tag(column.unit)).real(column.total);
    }
    for (EncodedColumn(blocks), codes) in columns {
        if let Some(block) = blocks.first() {
            fields.real(Some(block.scale.step)).real(Some(block.scale.divisor));
        }
        rows.iter_mut().zip(codes).for_each(|(row, code)| *row = mix(*row, *code));
    }
    xxh3_128(&fields.integer(unordered(rows.into_iter())).0)
}

pub fn content(table_hashes: Vec<u128>, tags: &Tags) -> String {
    let mut fields =
        Fields(table_hashes.into_iter().sorted().flat_map(u128::to_le_bytes).collect());
    for (name, value) in tags {
        fields.text(name).text(value);
    }
    format!("{:032x}", xxh3_128(&fields.0))
}

pub fn shape(tables: &[Table]) -> i64 {
    unordered(tables.iter().map(shape_of_table)) as i64
}

fn shape_of_table(table: &Table) -> u64 {
    let Shape { kind, by_function, truncated, keys, metrics } = table.shape();
    let mut fields = Fields::new();
    fields.text(kind).integer(by_function.into()).integer(truncated.into());
    xxh3_64(&fields.texts(&keys).texts(&metrics).0)
}
