//! What a table holds besides its numbers, as JSON.
//!
//! Every field is named here and not by a Rust type, so renaming one cannot change a file.

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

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
        let mut json = String::with_capacity(128 + 24 * table.columns.len());
        let kind = serde_json::to_string(table.kind.name()).expect("text always serialises");
        let mut rows = itoa::Buffer::new();
        json.extend([
            r#"{"kind":"#,
            &kind,
            r#","rows":"#,
            rows.format(table.rows),
            r#","columns":["#,
        ]);
        for (position, (column, id)) in table.columns.iter().zip(metric_ids).enumerate() {
            json.extend([if position == 0 { "[" } else { ",[" }, itoa::Buffer::new().format(*id)]);
            json.extend([",\"", unit_tag(column.unit), "\","]);
            match column.total {
                Some(total) => json += &format!("{}]", json!(total)),
                None => json += "null]",
            }
        }
        json += "]";
        let key = |key: &Key| json!([key.kind, key.items, key.item_of_row]);
        let sums = match &table.calls {
            Calls::Sums { inclusive, edges } => Some(json!([inclusive, edges])),
            _ => None,
        };
        for (name, value) in [
            ("truncated", table.truncated.then_some(json!(true))),
            ("sampled", table.sampled.as_ref().map(|name| json!(name))),
            ("samples", table.samples.map(|samples| json!(samples))),
            ("keys", (!table.keys.is_empty()).then(|| table.keys.iter().map(key).collect())),
            ("sums", sums),
        ] {
            json.extend(value.map(|value| format!(r#","{name}":{value}"#)));
        }
        Self {
            json: json + "}",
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
            columns.push(Column::new(name, unit, values, total));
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
