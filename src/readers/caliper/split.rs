//! Caliper's `json-split`: rows of numbers, whose columns and nodes are described after them.

use std::io::Read;
use std::path::Path;

use itertools::Itertools;
use serde::{Deserialize, Deserializer};

use super::records::{Origin, OriginKey, Records};
use crate::input::error::{InputError, Result, damaged_if};
use crate::input::limits::CELLS;
use crate::input::number::{exact, finite};
use crate::profile::report::Report;
use crate::profile::symbol::Symbols;
use crate::profile::table::ROOT;
use crate::readers::cells::per_second;
use crate::readers::json::{self, List, Value};

const PATH: &str = "path";
/// Other programs write `data` and `columns` too, but not this.
const MARK: &str = "column_metadata";

pub fn starts(start: &[u8]) -> bool {
    json::start_of_object(start).is_some_and(|text| {
        text.starts_with("\"data\":[[") || text.contains(&format!("\"{MARK}\":[{{"))
    })
}

#[derive(Deserialize)]
struct Document {
    data: Rows,
    columns: List<String>,
    column_metadata: List<Metadata>,
    nodes: List<Node>,
}

#[derive(Deserialize)]
struct Metadata {
    is_value: bool,
    #[serde(rename = "attribute.unit")]
    unit: Option<String>,
}

#[derive(Deserialize)]
struct Node {
    label: String,
    parent: Option<usize>,
}

#[derive(Default)]
struct Rows {
    /// NaN is `null`, and infinity is anything else that is no number.
    cells: Vec<f64>,
    /// The cells that say `timeseries`.
    time_series: Vec<usize>,
    width: Option<usize>,
}

impl<'de> Deserialize<'de> for Rows {
    fn deserialize<D: Deserializer<'de>>(array: D) -> Result<Self, D::Error> {
        let mut rows = Self::default();
        json::for_each(array, |List::<Value>(row)| {
            let width = *rows.width.get_or_insert(row.len());
            damaged_if(width != row.len(), "the rows have different numbers of values")?;
            for value in row {
                if matches!(&value, Value::Text(text) if text == "timeseries") {
                    rows.time_series.push(rows.cells.len());
                }
                rows.cells.push(match value {
                    Value::Null => f64::NAN,
                    Value::Number(number) => number,
                    Value::Text(text) => finite(&text).unwrap_or(f64::INFINITY),
                    Value::Skipped => f64::INFINITY,
                });
            }
            CELLS.check(rows.cells.len())
        })?;
        Ok(rows)
    }
}

/// The position of the node that a cell refers to.
fn node_at(cell: f64, nodes: usize) -> Result<usize> {
    let is_defined = cell.fract() == 0.0 && (0.0..nodes as f64).contains(&cell);
    let undefined = || InputError::damaged(format!("the node {} is not defined", exact(cell)));
    is_defined.then_some(cell as usize).ok_or_else(undefined)
}

/// The call path of each node that is in `cells` or above one. The other nodes are of other columns.
fn paths_of(
    nodes: &[Node],
    cells: impl Iterator<Item = f64>,
    records: &mut Records,
    symbols: &mut Symbols,
) -> Result<Vec<u32>> {
    let mut is_region = vec![false; nodes.len()];
    for cell in cells.filter(|cell| !cell.is_nan()) {
        is_region[node_at(cell, nodes.len())?] = true;
    }
    for (position, Node { parent, .. }) in nodes.iter().enumerate().rev() {
        damaged_if(*parent >= Some(position), "a node's parent is not defined before it")?;
        parent.inspect(|parent| is_region[*parent] |= is_region[position]);
    }
    let mut paths = vec![ROOT; nodes.len()];
    for position in is_region.into_iter().positions(|is_region| is_region) {
        let Node { label, parent } = &nodes[position];
        let parent = parent.map_or(ROOT, |parent| paths[parent]);
        paths[position] = records.path(parent, symbols.number_by_name(label)?)?;
    }
    Ok(paths)
}

/// Adds nothing to `report` if the file is another program's.
pub fn read(input: &mut dyn Read, _: Option<&Path>, report: &mut Report) -> Result<()> {
    let text = json::read_text(input)?;
    let members = json::members(&text)?;
    if !members.iter().any(|(name, _)| name == MARK) {
        return Ok(());
    }
    let Document {
        data,
        columns: List(names),
        column_metadata: List(metadata),
        nodes: List(nodes),
    } = serde_json::from_slice(&text).map_err(json::damaged)?;
    drop(text);
    let widths = [names.len(), metadata.len(), data.width.unwrap_or(names.len())];
    damaged_if(!widths.iter().all_equal(), "the rows do not have one value for each column")?;
    let path_column = names.iter().position(|name| name == PATH).ok_or_else(|| {
        let fix =
            "annotate the program's regions, and run it with CALI_CONFIG=hatchet-region-profile";
        InputError::new("there is no column `path`", "the profile has no nested regions", fix)
    })?;

    let mut records = Records::new();
    let rows = data.cells.chunks(names.len());
    let paths = paths_of(
        &nodes,
        rows.clone().map(|row| row[path_column]),
        &mut records,
        &mut report.symbols,
    )?;
    let mut columns = Vec::new();
    for (position, (name, Metadata { is_value, unit })) in names.iter().zip(&metadata).enumerate() {
        let column = records.column(name, unit.as_deref().and_then(per_second))?;
        columns.extend(column.filter(|_| *is_value).map(|column| (position, column)));
    }
    let keys = names.iter().enumerate();
    let keys =
        keys.filter_map(|(position, name)| Some((position, OriginKey::named(name)?))).collect_vec();
    for (start, row) in (0..).step_by(names.len()).zip(rows) {
        let mut origin = Origin::default();
        for &(position, key) in keys.iter().filter(|(position, _)| !row[*position].is_nan()) {
            match metadata[position].is_value {
                false => origin.set(key, &nodes[node_at(row[position], nodes.len())?].label)?,
                true if data.time_series.binary_search(&(start + position)).is_ok() => {
                    origin.set(key, "timeseries")?
                }
                true => origin.set(key, &exact(row[position]))?,
            }
        }
        let path = match row[path_column] {
            cell if cell.is_nan() => ROOT,
            cell => paths[node_at(cell, nodes.len())?],
        };
        let values = columns.iter().map(|&(position, column)| (column, row[position]));
        records.add(origin, path, &values.filter(|(_, value)| !value.is_nan()).collect_vec())?;
    }
    let globals = members.into_iter().filter_map(|(name, value)| match value {
        Value::Text(text) => Some((name, text)),
        Value::Number(number) => Some((name, exact(number))),
        _ => None,
    });
    records.globals = globals.collect();
    records.finish(report)
}
