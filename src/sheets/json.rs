//! Tables saved as JSON: by row or by column, in the shapes that pandas and R write.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use serde_json::{Deserializer, Map, Value};

use super::grid::{Grid, Hints, Row, no_table};
use crate::input::error::{InputError, Result};
use crate::input::limits::{COLUMNS, SHEET_CELLS};

type Object = Map<String, Value>;

const FIX: &str = r#"write one flat object per instance, such as {"instance": "a", "size": 10}"#;

pub fn read(text: &str, hints: &Hints<'_>) -> Result<Grid> {
    SHEET_CELLS.check(memchr::memchr_iter(b',', text.as_bytes()).count())?;
    let objects = read_objects(text, hints)?;
    let names: IndexSet<&String> = objects.iter().flat_map(|(_, object)| object.keys()).collect();
    COLUMNS.check(names.len()).and(SHEET_CELLS.check(names.len() * objects.len()))?;
    if names.is_empty() {
        return Err(no_table("it has no object with values", FIX).at(1));
    }
    let row = |(line, object): &(u64, Object)| {
        let cell = |name: &&String| match object.get(*name) {
            None | Some(Value::Null) => String::new(),
            Some(Value::String(text)) => text.trim().to_owned(),
            Some(other) => other.to_string(),
        };
        Row { line: *line, cells: names.iter().map(cell).collect() }
    };
    // R's row names come last, as `_row`.
    let heading = |name: &&String| if *name == "_row" { String::new() } else { (*name).clone() };
    let header = Row { line: 1, cells: names.iter().map(heading).collect() };
    let grid = Grid::new(header, objects.iter().map(row).collect());
    Ok(Grid { is_comma_separated: true, has_explicit_header: true, ..grid })
}

/// One object per row, with the line on which its document starts. JSON Lines has many documents.
fn read_objects(text: &str, hints: &Hints<'_>) -> Result<Vec<(u64, Object)>> {
    let mut objects = Vec::new();
    let mut documents = Deserializer::from_str(text).into_iter::<Value>();
    let (mut line, mut previous_start) = (1, 0);
    loop {
        let start = text.len() - text[documents.byte_offset()..].trim_start().len();
        line += text[previous_start..start].matches('\n').count() as u64;
        previous_start = start;
        let Some(document) = documents.next() else { return Ok(objects) };
        let document = document.map_err(|error| {
            InputError::new("the file is not valid JSON", &error, FIX).at(error.line() as u64)
        })?;
        for row in rows_of(document, hints) {
            let Value::Object(object) = row else {
                let cause = "it has no names for its values";
                return Err(InputError::new("an entry is not an object", cause, FIX).at(line));
            };
            objects.push((line, object));
        }
    }
}

/// The rows of one document. Their labels, if they have any, are in a column without a name.
fn rows_of(document: Value, hints: &Hints<'_>) -> Vec<Value> {
    let mut object = match document {
        Value::Array(rows) => return rows,
        Value::Object(object) if !object.is_empty() => object,
        row => return vec![row],
    };
    let rows = if let Some(rows) = split_rows(&object) {
        rows
    } else if object.contains_key("schema")
        && let Some(Value::Array(rows)) = object.get_mut("data")
    {
        // pandas' `table` format.
        rows.iter_mut().filter_map(Value::as_object_mut).for_each(|row| {
            row.shift_remove("index").map(|label| row.shift_insert(0, String::new(), label));
        });
        return std::mem::take(rows);
    } else if object.values().all(Value::is_array) {
        let numbered = |cells: Value| {
            let cells = if let Value::Array(cells) = cells { cells } else { Vec::new() };
            (0..).map(|row: usize| row.to_string()).zip(cells).collect()
        };
        transposed(object.into_iter().map(|(name, cells)| (name, numbered(cells))))
    } else if object.values().all(Value::is_object) {
        let is_by_column = is_by_column(&object, hints);
        let entries = object.into_iter().filter_map(|(key, inner)| match inner {
            Value::Object(inner) => Some((key, inner)),
            _ => None,
        });
        if is_by_column { transposed(entries) } else { entries.collect() }
    } else {
        return vec![Value::Object(object)];
    };
    let labelled = |(label, row): (String, Object)| {
        Value::Object([(String::new(), label.into())].into_iter().chain(row).collect())
    };
    rows.into_iter().map(labelled).collect()
}

/// The labelled rows of pandas' `split` format, which has the arrays `columns`, `index` and `data`.
fn split_rows(object: &Object) -> Option<Vec<(String, Object)>> {
    let (columns, data) = (object.get("columns")?.as_array()?, object.get("data")?.as_array()?);
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let row = |(position, cells): (usize, &Value)| {
        let label = object.get("index").and_then(|labels| labels.get(position));
        let label = label.map_or_else(|| position.to_string(), text);
        Some((label, columns.iter().map(text).zip(cells.as_array()?.iter().cloned()).collect()))
    };
    data.iter().enumerate().map(row).collect()
}

fn transposed(columns: impl Iterator<Item = (String, Object)>) -> Vec<(String, Object)> {
    let mut rows: IndexMap<String, Object> = IndexMap::new();
    for (name, cells) in columns {
        for (label, cell) in cells {
            rows.entry(label).or_default().insert(name.clone(), cell);
        }
    }
    rows.into_iter().collect()
}

/// Whether the outer keys of an object of objects are the columns, as pandas writes by default.
fn is_by_column(object: &Object, hints: &Hints<'_>) -> bool {
    let inner = || object.values().filter_map(Value::as_object);
    let inner_keys = || inner().flat_map(Map::keys).take(10_000);
    let is_key = |name: &String| name.eq_ignore_ascii_case(hints.key);
    let is_instance = |name: &String| (hints.is_instance)(name);
    let is_index = |name: &String| name.parse::<usize>().is_ok();
    // A column holds only numbers or only text, while a row often has both.
    let is_uniform = |cells: &mut dyn Iterator<Item = &Value>| {
        cells.filter(|cell| !cell.is_null()).map(Value::is_number).all_equal()
    };
    let by_inner_key = inner().flatten().into_group_map();
    // Each pair has evidence for columns and for rows. The first pair that differs decides.
    let signs = [
        (object.keys().any(is_key), inner_keys().any(is_key)),
        (inner_keys().any(is_instance), object.keys().any(is_instance)),
        (inner_keys().all(is_index), object.keys().all(is_index)),
        (
            inner().all(|cells| is_uniform(&mut cells.values())),
            by_inner_key.values().all(|cells| is_uniform(&mut cells.iter().copied())),
        ),
    ];
    signs.into_iter().find(|(by_column, by_row)| by_column != by_row) == Some((true, false))
}
