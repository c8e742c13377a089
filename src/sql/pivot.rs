//! Turns rows of two labels and a number into a grid, which SQL cannot do for labels that it does not know.

use std::collections::HashMap;

use anyhow::{Result, anyhow, bail};
use itertools::Itertools;

use crate::answer::{Cell, Heading, Row, Style};
use crate::campaign::order::natural;
use crate::input::limits::{COLUMNS, SHEET_CELLS};

/// Each of `rows` has a row's label, a column's label, and then the cell in one of its other columns.
pub fn pivot(
    corner: &str,
    headings: &[Heading],
    rows: Vec<Row>,
) -> Result<(Vec<Heading>, Vec<Row>)> {
    if headings.len() < 3 {
        bail!("`-- pivot` needs three columns: a row's label, a column's label and the cell");
    }
    let is_filled = |column: &usize| rows.iter().any(|row| row[*column] != Cell::Null);
    let filled = (2..headings.len()).find(is_filled).unwrap_or(2);
    let [row_labels, column_labels] =
        [0, 1].map(|side| in_order(rows.iter().map(|row| row[side].to_string())));
    let size = COLUMNS
        .check(column_labels.len())
        .and(SHEET_CELLS.check(row_labels.len() * column_labels.len()));
    size.map_err(|_| anyhow!(
        "a grid of {} rows and {} columns is past the limits of {} columns and {} cells\n  fix: choose rows and columns with fewer values",
        row_labels.len(), column_labels.len(), COLUMNS.max, SHEET_CELLS.max
    ))?;
    let cells: HashMap<[String; 2], &Cell> =
        rows.iter().map(|row| ([0, 1].map(|side| row[side].to_string()), &row[filled])).collect();
    // Labels are numbers only if that keeps every spelling, and never the names of instances or configs.
    let number = |label: &String| {
        label.parse().ok().map(Cell::narrowest).filter(|cell| cell.to_string() == *label)
    };
    let are_numbers = !["instance", "config", "repeat"].contains(&corner)
        && row_labels.iter().all(|label| number(label).is_some());
    let row = |label: &String| {
        let cell = |column: &String| {
            cells.get(&[label.clone(), column.clone()]).map_or(Cell::Null, |cell| (*cell).clone())
        };
        let first = number(label).filter(|_| are_numbers).unwrap_or_else(|| label.as_str().into());
        [first].into_iter().chain(column_labels.iter().map(cell)).collect()
    };
    let style = if headings[filled].style == Style::Share {
        Style::Fraction
    } else {
        headings[filled].style
    };
    let heading = |label: &String| match label == corner {
        true => Heading::new(&format!("{label} (value)"), style),
        false => Heading::new(label, style),
    };
    let first = Heading::new(corner, if are_numbers { Style::Plain } else { Style::Text });
    Ok((
        [first].into_iter().chain(column_labels.iter().map(heading)).collect(),
        row_labels.iter().map(row).collect(),
    ))
}

/// Numbers by their value, and other labels as people count them.
fn in_order(labels: impl Iterator<Item = String>) -> Vec<String> {
    let mut labels =
        labels.unique().sorted_by_cached_key(|label| (natural(label), label.clone())).collect_vec();
    let number = |label: &String| label.parse::<f64>().ok();
    if labels.iter().all(|label| number(label).is_some()) {
        labels
            .sort_by(|a, b| number(a).partial_cmp(&number(b)).unwrap_or(std::cmp::Ordering::Equal));
    }
    labels
}
