//! Each run's names, factors, tags and features, exactly as `--where` sees them.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::columns::{self, Column, Kind};
use super::session::Session;
use crate::campaign::column_type::{ColumnType, Written};
use crate::campaign::factors;
use crate::campaign::order::{are_labels, natural};
use crate::campaign::run::Run;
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

impl Field {
    fn new(Column { name, kind, column_type, values }: Column, runs: &[Run]) -> Self {
        let of_runs = || runs.iter().map(|run| values.get(&run.id));
        let mut distinct = of_runs().flatten().unique_by(|value| &value.text).collect_vec();
        distinct.sort_by_cached_key(|value| (natural(&value.text), &value.text));
        // A run's names are text, and so is what a table's reader took for labels.
        let is_numeric = kind != Kind::Run
            && column_type == ColumnType::Numbers
            && distinct.iter().all(|value| value.number.number().is_some_and(f64::is_finite))
            && !are_labels(distinct.iter().map(|value| value.text.as_str()));
        let number = |value: &&Written| value.number.number().unwrap_or_default();
        if is_numeric {
            distinct.sort_by(|a, b| number(a).total_cmp(&number(b)));
        }
        let codes: HashMap<_, i32> = distinct.iter().map(|value| &value.text).zip(0..).collect();
        Self {
            id: name.clone(),
            name,
            kind,
            column: None,
            is_factor: kind == Kind::Factor,
            codes: of_runs().map(|value| value.map_or(-1, |value| codes[&value.text])).collect(),
            numbers: is_numeric.then(|| distinct.iter().map(number).collect()),
            texts: distinct.iter().map(|value| value.text.clone()).collect(),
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
            let field = Field::new(Column::read(&self.connection, name, *kind)?, runs);
            let column = (uses[&name.to_lowercase()] == 1).then(|| self.column_in_sql(name));
            fields.push(Field { column, ..field });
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
        let known = || texts.iter().enumerate().filter_map(|(run, text)| Some((run, (*text)?)));
        let holds_it = |field: &&mut Field| {
            field.kind == Kind::Tag
                && field.name.eq_ignore_ascii_case(name)
                && known().all(|(run, text)| field.text(run) == Some(text))
        };
        if let Some(tag) = fields.iter_mut().find(holds_it) {
            tag.is_factor = true;
            continue;
        }
        let values = known().map(|(run, text)| (runs[run].id, Written::new(text.to_owned())));
        fields.push(Field::new(Column::of_texts(name, Kind::Factor, values.collect()), runs));
    }
}
