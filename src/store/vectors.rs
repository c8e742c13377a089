//! Writes one metric of all of a run's functions or items, as the JSON array that the views read.

use anyhow::Result;
use itertools::Itertools;
use rusqlite::params;

use super::{Store, intern};
use crate::input::number::exact;
use crate::profile::packed::Scale;

pub(super) struct Vector {
    metric: String,
    step: f64,
    divisor: f64,
    json: String,
}

impl Vector {
    pub(super) fn new(metric: &str, values: &[f64]) -> Self {
        let (step, divisor, json) = match Scale::factor(values).filter(|_| !values.is_empty()) {
            Some((scale, multiples)) => {
                (scale.step as f64, scale.divisor(), multiples_as_json(values, &multiples))
            }
            None => {
                let mut elements = values
                    .iter()
                    .map(|&value| if value.is_nan() { "null".to_owned() } else { exact(value) });
                (1.0, 1.0, format!("[{}]", elements.join(",")))
            }
        };
        Self { metric: metric.to_owned(), step, divisor, json }
    }
}

impl Store {
    pub(super) fn metric_id(&mut self, name: &str) -> Result<i64> {
        if let Some(id) = self.metric_ids.get(name) {
            return Ok(*id);
        }
        let id = intern(
            &self.connection,
            "SELECT id FROM _metric WHERE name = ?",
            "INSERT INTO _metric (name) VALUES (?)",
            [name],
        )?;
        self.metric_ids.insert(name.to_owned(), id);
        Ok(id)
    }

    pub(super) fn write_vector(&mut self, run_id: i64, kind: &str, vector: &Vector) -> Result<()> {
        let Vector { metric, step, divisor, json } = vector;
        let values = params![run_id, kind, self.metric_id(metric)?, step, divisor, json];
        self.execute("INSERT INTO _vector VALUES (?, ?, ?, ?, ?, ?)", values).map(drop)
    }
}

fn multiples_as_json(values: &[f64], multiples: &[u64]) -> String {
    let mut json = String::with_capacity(values.len() * 4);
    let mut digits = itoa::Buffer::new();
    json.push('[');
    for (value, &multiple) in values.iter().zip(multiples) {
        match multiple {
            0 if value.is_nan() => json.push_str("null"),
            // Most multiples are small, and a copy of unknown length is a call.
            0..10 => json.push(char::from(b'0' + multiple as u8)),
            _ => json.push_str(digits.format(multiple)),
        }
        json.push(',');
    }
    json.pop();
    json + "]"
}
