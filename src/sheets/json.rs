//! Tables saved as JSON: an array of objects, one object per line, or an object keyed by instance.

use indexmap::IndexSet;
use serde_json::{Deserializer, Map, Value};

use super::Grid;
use crate::input::error::InputError;
use crate::input::limits::{CELLS, COLUMNS};

const FIX: &str = r#"write one flat object per instance, such as {"instance": "a", "size": 10}"#;

pub fn read(text: &str) -> Result<Grid, InputError> {
    let mut objects: Vec<(u64, Map<String, Value>)> = Vec::new();
    let mut documents = Deserializer::from_str(text).into_iter::<Value>();
    let (mut line, mut counted) = (1, 0);
    loop {
        let start = text.len() - text[documents.byte_offset()..].trim_start().len();
        line += text[counted..start].matches('\n').count() as u64;
        counted = start;
        let Some(document) = documents.next() else { break };
        let document = document.map_err(|error| {
            InputError::new("the file is not valid JSON", error.to_string(), FIX)
                .at(error.line() as u64)
        })?;
        for row in rows_of(document) {
            let Value::Object(object) = row else {
                return Err(InputError::new(
                    "an entry is not an object",
                    "it has no names for its values",
                    FIX,
                )
                .at(line));
            };
            objects.push((line, object));
        }
    }
    let names: IndexSet<&String> = objects.iter().flat_map(|(_, object)| object.keys()).collect();
    COLUMNS.check(names.len()).and(CELLS.check(names.len() * objects.len()))?;
    if names.is_empty() {
        return Err(InputError::new(
            "the file holds no table",
            "it has no object with values",
            FIX,
        )
        .at(1));
    }
    let cells = |(line, object): &(u64, Map<String, Value>)| {
        let cell = |name: &&String| match object.get(*name) {
            None | Some(Value::Null) => String::new(),
            Some(Value::String(text)) => text.trim().to_owned(),
            Some(other) => other.to_string(),
        };
        (*line, names.iter().map(cell).collect())
    };
    let rows = objects.iter().map(cells).collect();
    Ok(Grid {
        names: names.into_iter().cloned().collect(),
        header_line: 1,
        rows,
        is_comma_separated: true,
    })
}

fn rows_of(document: Value) -> Vec<Value> {
    match document {
        Value::Array(rows) => rows,
        Value::Object(by_instance)
            if !by_instance.is_empty() && by_instance.values().all(Value::is_object) =>
        {
            let row = |(instance, features): (String, Value)| {
                let features = features.as_object().cloned().unwrap_or_default();
                Value::Object(
                    std::iter::once(("instance".to_owned(), instance.into()))
                        .chain(features)
                        .collect(),
                )
            };
            by_instance.into_iter().map(row).collect()
        }
        row => vec![row],
    }
}
