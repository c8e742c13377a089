//! What a table holds besides its numbers, as JSON.
//!
//! Every field is named here and not by a Rust type, so renaming one cannot change a file.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::column::{unit_of_tag, unit_tag};
use crate::profile::table::{Calls, Column, Key, Table};
use crate::profile::values::Values;

/// The `_table` columns that describe one table.
pub struct Outline {
    pub json: String,
    /// Lists with an entry per row are varints, because they can be millions long.
    pub symbols: Option<Vec<u8>>,
    pub parents: Option<Vec<u8>>,
}

/// LEB128 integers after their count.
fn varints(numbers: &[u32]) -> Vec<u8> {
    postcard::to_extend(numbers, Vec::with_capacity(2 * numbers.len() + 4))
        .expect("integers always serialise")
}

impl Outline {
    /// `metric_ids` has the id of each column's name.
    pub fn of(table: &Table, metric_ids: &[i64]) -> Self {
        let column = |(column, id): (&Column, &i64)| match column.total {
            Some(total) => format!("[{id},\"{}\",{}]", unit_tag(column.unit), json!(total)),
            None => format!("[{id},\"{}\",null]", unit_tag(column.unit)),
        };
        let mut fields = Map::new();
        let mut set = |name: &str, value: Value| fields.insert(name.to_owned(), value);
        set("kind", json!(table.kind.name()));
        set("rows", json!(table.rows));
        table.truncated.then(|| set("truncated", json!(true)));
        table.sampled.as_ref().map(|name| set("sampled", json!(name)));
        table.samples.map(|samples| set("samples", json!(samples)));
        if !table.keys.is_empty() {
            let key = |key: &Key| json!([key.kind, key.items, key.item_of_row]);
            set("keys", table.keys.iter().map(key).collect());
        }
        if let Calls::Sums { inclusive, edges } = &table.calls {
            set("sums", json!([inclusive, edges]));
        }
        let columns = itertools::join(table.columns.iter().zip(metric_ids).map(column), ",");
        let fields = Value::Object(fields).to_string();
        Self {
            json: format!("{{\"columns\":[{columns}],{}", &fields[1..]),
            symbols: table.symbols.as_deref().map(varints),
            parents: match &table.calls {
                Calls::Tree(parents) => Some(varints(parents)),
                _ => None,
            },
        }
    }

    /// The table, unless the outline is damaged. `column` gives the name of a metric id and the
    /// values of the next column, which has the given number of rows.
    pub fn decode(
        &self,
        id: i64,
        mut column: impl FnMut(i64, usize) -> Result<Option<(String, Values)>>,
    ) -> Result<Option<Table>> {
        let list = |bytes: &Option<Vec<u8>>| bytes.as_deref().map(postcard::from_bytes).transpose();
        let (Ok(fields), Ok(symbols), Ok(parents)) = (
            serde_json::from_str::<Fields<'_>>(&self.json),
            list(&self.symbols),
            list(&self.parents),
        ) else {
            return Ok(None);
        };
        let mut columns = Vec::new();
        for (metric_id, unit, total) in fields.columns {
            let Some(((name, values), unit)) =
                column(metric_id, fields.rows as usize)?.zip(unit_of_tag(unit))
            else {
                return Ok(None);
            };
            columns.push(Column { name, unit, values, total });
        }
        let key = |(kind, items, item_of_row)| Key { kind, items, item_of_row };
        let table = Table {
            id,
            kind: fields.kind.into(),
            rows: fields.rows,
            symbols,
            keys: fields.keys.into_iter().map(key).collect(),
            columns,
            sampled: fields.sampled,
            truncated: fields.truncated,
            samples: fields.samples,
            calls: match (parents, fields.sums) {
                (Some(parents), _) => Calls::Tree(parents),
                (None, Some((inclusive, edges))) => Calls::Sums { inclusive, edges },
                (None, None) => Calls::Unknown,
            },
        };
        Ok(table.is_consistent().then_some(table))
    }
}

type Sums = (Vec<(u32, f64)>, Vec<(u32, u32, f64)>);

#[derive(Deserialize)]
struct Fields<'j> {
    #[serde(rename = "kind")]
    kind: String,
    #[serde(rename = "rows")]
    rows: u32,
    #[serde(rename = "columns", borrow)]
    columns: Vec<(i64, &'j str, Option<f64>)>,
    #[serde(rename = "truncated", default)]
    truncated: bool,
    #[serde(rename = "sampled")]
    sampled: Option<String>,
    #[serde(rename = "samples")]
    samples: Option<f64>,
    #[serde(rename = "keys", default)]
    keys: Vec<(String, Vec<String>, Vec<u32>)>,
    #[serde(rename = "sums")]
    sums: Option<Sums>,
}
