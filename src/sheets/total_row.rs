//! A spreadsheet's last row of sums, which names no instance.

use super::grid::{Grid, Hints, Row};
use super::note::Note;
use crate::input::number::DecimalMark;

/// Leaves the last row out if it is called a total, and some column above it adds up to it.
pub fn drop(grid: &mut Grid, hints: &Hints<'_>) {
    let Some((Row { line, cells: last }, others @ [_, _, ..])) = grid.rows.split_last() else {
        return;
    };
    let is_called_total = |cell: &String| {
        ["total", "totals", "grand total", "sum"].contains(&&*cell.to_lowercase())
            && !(hints.is_instance)(cell)
    };
    let adds_up = |column: usize, mark: DecimalMark| {
        let sum: f64 = others.iter().filter_map(|row| mark.parse(&row.cells[column])).sum();
        mark.parse(&last[column])
            .is_some_and(|total| total != 0.0 && (sum / total - 1.0).abs() < 1e-3)
    };
    let is_sum =
        |column| adds_up(column, DecimalMark::Point) || adds_up(column, DecimalMark::Comma);
    if last.iter().any(is_called_total) && (0..last.len()).any(is_sum) {
        grid.notes.push(Note::TotalRow { line: *line });
        grid.rows.pop();
    }
}
