//! Settles a table of sampled events: their units, the one that gives shares, and its samples.

use std::collections::HashMap;

use itertools::Itertools;

use crate::input::error::{InputError, Warning};
use crate::profile::event::EventName;
use crate::profile::metric::{SAMPLES, Unit};
use crate::profile::report::Report;
use crate::profile::table::{Column, Table};
use crate::profile::values::sum;
use crate::readers::table_builder::TableBuilder;

/// A column without periods is named by one of these and its event.
const PREFIXES: [&str; 2] = ["Samples:", "% of "];

fn split_prefix(name: &str) -> (&str, &str) {
    let split = PREFIXES.into_iter().find_map(|own| Some((own, name.strip_prefix(own)?)));
    split.unwrap_or(("", name))
}

/// `samples` has the number of samples behind each column that may give shares.
pub fn add(
    report: &mut Report,
    mut builder: TableBuilder,
    samples: &HashMap<String, f64>,
) -> Result<(), InputError> {
    // The clock events count nanoseconds.
    for column in 0..builder.columns.len() {
        if builder
            .columns
            .get_index(column)
            .is_some_and(|(name, _)| EventName::parse(name).is_clock())
        {
            builder.divide(column, 1e9);
            builder.columns[column].unit = Unit::Seconds;
        }
    }
    let mut table = builder.finish()?;
    let (mut pieces, in_roles) = (sampled_pieces(&table, samples), table.weight_columns());
    let name = |column: usize| split_prefix(&table.columns[column].name);
    if let [first, second, ..] = pieces[..]
        && name(first).0 == PREFIXES[1]
    {
        report.warnings.push(Warning::new(
            None,
            format!("the shares are those of {} alone, without {}", name(first).1, name(second).1),
            "a report of a group has only each event's own percentages, which do not add",
            "export it again with --show-total-period, or with --no-group",
        ));
        pieces.truncate(1);
    }
    let samples_in = |table: &Table, columns: &[usize]| {
        columns.iter().filter_map(|&own| samples.get(&table.columns[own].name)).sum()
    };
    let sample_count = samples_in(&table, if in_roles.is_empty() { &pieces } else { &in_roles });
    table.samples = table.symbols.is_some().then_some(sample_count).filter(|_| !pieces.is_empty());
    table.sampled = match pieces[..] {
        [] => None,
        [first, _, ..] if in_roles.is_empty() => Some(add_sum(&mut table, first, &pieces)),
        [first, ..] => Some(table.columns[first].name.clone()),
    };
    report.add(table)
}

/// The columns of the event that gives shares where none is time or clockticks. It is chosen by its
/// name, since which event is sampled first is chance.
fn sampled_pieces(table: &Table, samples: &HashMap<String, f64>) -> Vec<usize> {
    let name = |column: usize| split_prefix(&table.columns[column].name);
    let order = |&column: &usize| {
        let (prefix, event) = (name(column).0, EventName::parse(name(column).1));
        let role = event.role().map(|own| own.role);
        let is_empty = sum(&table.columns[column].values) == 0.0;
        let code = name(column).1.split('/').nth(1);
        let by_code = code.filter(|_| event.event.is_empty()).unwrap_or_default();
        (is_empty, role.is_none(), role, role.is_none().then_some((event.event, by_code)), prefix)
    };
    let sampled = table.columns.iter().positions(|column| samples.contains_key(&column.name));
    table.pieces_among(&sampled.min_set_by_key(order), |column| name(column).1.to_owned())
}

/// Adds the sum of an event's `pieces` under its plain name, and gives that.
fn add_sum(table: &mut Table, first: usize, pieces: &[usize]) -> String {
    let (prefix, event) = split_prefix(&table.columns[first].name);
    let event =
        Some(EventName::parse(event).event).filter(|own| !own.is_empty()).unwrap_or(SAMPLES);
    let name = format!("{prefix}{event}");
    let position = table.columns.binary_search_by(|column| column.name.cmp(&name));
    if let Some((position, series)) = position.err().zip(table.sum_of(pieces)) {
        let total = table.truncated.then(|| series.total());
        let column =
            Column::new(name.clone(), series.unit, series.values.into_owned().into(), total);
        table.columns.insert(position, column);
    }
    name
}
