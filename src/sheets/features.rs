//! A table of instance features.

use std::path::Path;

use super::file::read_grid;
use super::grid::Hints;
use super::note::Note;
use super::values;
use crate::campaign::user_tables::FeatureTable;
use crate::input::error::Result;
use crate::wording::unknown;

/// The key is the column `key`, else `instance`, else the first. `is_instance` tells whether a key
/// names a run that is loaded.
pub fn read_features(
    path: &Path,
    key: Option<&str>,
    is_instance: &dyn Fn(&str) -> bool,
) -> Result<FeatureTable> {
    let (mut grid, hash) = read_grid(
        path,
        &Hints { key: key.unwrap_or("instance"), lone_headings: &[], is_instance },
    )?;
    let key_column = match key {
        Some(key) => grid.column(key).ok_or_else(|| {
            let what = unknown("column", key, &grid.names);
            grid.header_error(what, "--key must name a column", "correct it")
        })?,
        None => grid.column("instance").unwrap_or(0),
    };
    grid.deduplicate(&[key_column], "keep one of the rows, or choose another key column")?;
    grid.notes.extend((grid.names.len() == 1).then_some(Note::OneColumn));
    let rows = grid.cells(key_column).map(|key| (key.to_owned(), Vec::new())).collect();
    let mut table = FeatureTable { rows, hash, ..FeatureTable::default() };
    for column in (0..grid.names.len()).filter(|&column| column != key_column) {
        table.names.push(grid.names[column].clone());
        let values = values::typed(&mut grid, column)?;
        table.rows.iter_mut().zip(values).for_each(|((_, cells), value)| cells.push(value));
    }
    Ok(FeatureTable { warnings: grid.notes.iter().map(Note::to_string).collect(), ..table })
}
