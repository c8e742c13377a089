//! Each run's names, factors, tags and features, exactly as `--where` sees them.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::columns::{self, Column, Kind};
use super::session::Session;
use crate::campaign::column_type::ColumnType;
use crate::campaign::factors;
use crate::campaign::order::{are_labels, natural};
use crate::campaign::run::Run;
use crate::input::number::finite;
use crate::profile::report::{COMMAND_TAG, COMMAND_TEMPLATE_TAG};
use crate::store::quoted;

/// A page is made to be sent to others, and no mask finds every secret.
const COMMAND_LINES: [&str; 6] =
    [COMMAND_TAG, COMMAND_TEMPLATE_TAG, "command_line", "cmd", "cmdline", "submitline"];

#[derive(Serialize)]
pub struct Field {
    /// Its name, with its kind if another field has that name too.
    pub id: String,
    pub name: String,
    pub kind: Kind,
    /// How a condition names it, unless another column has that name too.
    column: Option<String>,
    pub is_factor: bool,
    /// As they were written, in order.
    pub texts: Vec<String>,
    /// One for each text, if all are numbers.
    pub numbers: Option<Vec<f64>>,
    /// For each run a position in `texts`, or -1.
    pub codes: Vec<i32>,
}

struct Value {
    /// As it was written.
    text: String,
    number: Option<f64>,
}

impl Field {
    fn new(name: &str, kind: Kind, values: &[Option<Value>]) -> Self {
        let mut distinct = values.iter().flatten().unique_by(|value| &value.text).collect_vec();
        distinct.sort_by_cached_key(|value| (natural(&value.text), &value.text));
        let is_numeric = distinct.iter().all(|value| value.number.is_some_and(f64::is_finite))
            && !are_labels(distinct.iter().map(|value| value.text.as_str()));
        if is_numeric {
            let number = |value: &Value| value.number.unwrap_or_default();
            distinct.sort_by(|a, b| number(a).total_cmp(&number(b)));
        }
        let texts = distinct.iter().map(|value| value.text.clone()).collect_vec();
        let codes: HashMap<&String, i32> = texts.iter().zip(0..).collect();
        let code = |value: &Option<Value>| value.as_ref().map_or(-1, |value| codes[&value.text]);
        Self {
            id: name.to_owned(),
            name: name.to_owned(),
            kind,
            column: None,
            is_factor: kind == Kind::Factor,
            codes: values.iter().map(code).collect(),
            numbers: is_numeric.then(|| distinct.iter().filter_map(|value| value.number).collect()),
            texts,
        }
    }

    fn text(&self, run: usize) -> Option<&str> {
        self.texts.get(usize::try_from(self.codes[run]).ok()?).map(String::as_str)
    }
}

impl Session {
    /// The fields of `runs`, and the names of the tags and features past the first `most`.
    pub fn fields(&self, runs: &[Run], most: usize) -> Result<(Vec<Field>, Vec<String>)> {
        let mut names = columns::names(&self.connection)?;
        let uses = names.iter().counts_by(|(name, _)| name.to_lowercase());
        names.retain(|(name, _)| !COMMAND_LINES.contains(&&*name.to_lowercase()));
        let left_out = names.split_off(most.min(names.len()));
        let mut fields = Vec::new();
        for (name, kind) in &names {
            let Column { mut values, column_type, .. } =
                Column::read(&self.connection, name, *kind)?;
            // A run's names are text, and so is what a table's reader took for labels.
            let has_numbers = *kind != Kind::Run && column_type == ColumnType::Numbers;
            let value = |run: &Run| {
                values.remove(&run.id).map(|written| Value {
                    text: written.text,
                    number: written.number.number().filter(|_| has_numbers),
                })
            };
            let values = runs.iter().map(value).collect_vec();
            let column = (uses[&name.to_lowercase()] == 1).then(|| self.column_in_sql(name));
            fields.push(Field { column, ..Field::new(name, *kind, &values) });
        }
        fields.retain(|field| !field.texts.is_empty());
        add_factors(&mut fields, runs);
        let uses = fields.iter().counts_by(|field| field.name.to_lowercase());
        for field in fields.iter_mut().filter(|field| field.kind != Kind::Run) {
            if uses[&field.name.to_lowercase()] > 1 {
                field.id = format!("{} ({:?})", field.name, field.kind).to_lowercase();
            }
        }
        Ok((fields, left_out.into_iter().map(|(name, _)| name).collect()))
    }

    /// A column's name in SQL: in quotes only if it is more than a word, or a keyword.
    fn column_in_sql(&self, name: &str) -> String {
        let sql =
            format!("SELECT 1 FROM (SELECT 'probe' AS {}) WHERE {name} = 'probe'", quoted(name));
        let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
            && self.connection.query_row(&sql, [], |_| Ok(())).is_ok();
        if is_plain { name.to_owned() } else { quoted(name) }
    }
}

/// Marks the tags that hold a factor, and adds the other factors.
fn add_factors(fields: &mut Vec<Field>, runs: &[Run]) {
    for name in factors::levels(runs.iter().map(|run| run.key.config.as_str())).into_keys() {
        let texts = runs.iter().map(|run| factors::value(&run.key.config, name)).collect_vec();
        let holds_it = |field: &&mut Field| {
            field.kind == Kind::Tag
                && field.name.eq_ignore_ascii_case(name)
                && texts
                    .iter()
                    .enumerate()
                    .all(|(run, text)| text.is_none() || *text == field.text(run))
        };
        match fields.iter_mut().find(holds_it) {
            Some(tag) => tag.is_factor = true,
            None => {
                let value = |text: &Option<&str>| {
                    text.map(|text| Value { text: text.to_owned(), number: finite(text) })
                };
                fields.push(Field::new(name, Kind::Factor, &texts.iter().map(value).collect_vec()));
            }
        }
    }
}
