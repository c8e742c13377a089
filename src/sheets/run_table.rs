//! A table of runs: their names, statuses and tags.

use std::path::Path;

use itertools::Itertools;

use super::file::read_grid;
use super::grid::{Grid, Hints, Row};
use super::note::Note;
use super::run_columns::{self, Columns};
use super::{sacct, summary_rows, values};
use crate::campaign::outcome::Outcome;
use crate::campaign::secrets::mask_tags;
use crate::campaign::user_tables::{RunTableRow, is_elapsed_name};
use crate::input::error::Result;
use crate::profile::report::STARTED_TAG;
use crate::wording::unknown_among;

pub struct RunTable {
    pub rows: Vec<RunTableRow>,
    pub notes: Vec<String>,
}

pub fn read_run_table(path: &Path, columns: &Columns) -> Result<RunTable> {
    let renamed_key = columns.renames.iter().find(|(_, new)| new.eq_ignore_ascii_case("instance"));
    let key = renamed_key.map_or("instance", |(old, _)| old);
    let (mut grid, _) =
        read_grid(path, &Hints { key, lone_headings: &[], is_instance: &|_| false })?;
    run_columns::rename(&mut grid, &columns.renames)?;
    sacct::drop_steps(&mut grid);
    let Some(instance) = grid.column("instance").or(grid.column("jobname")) else {
        let what = unknown_among("column", "instance", &grid.names);
        let first = &grid.names[0];
        let fix =
            format!("name the column of instances `instance`, or add --rename '{first}=instance'");
        return Err(grid.header_error(what, "a run table is keyed by it", &fix));
    };
    if !columns.factors.is_empty() {
        run_columns::form_configs(&mut grid, &columns.factors)?;
        if let (Some(config), None) = (grid.column("config"), grid.column("repeat")) {
            run_columns::number_repeats(&mut grid, [instance, config])?;
        }
    }
    summary_rows::drop(&mut grid, instance);
    read_runs(grid, instance)
}

/// Every column that neither names the run nor gives its status becomes a tag.
fn read_runs(mut grid: Grid, instance: usize) -> Result<RunTable> {
    let [config, repeat, status] = ["config", "repeat", "status"].map(|name| grid.column(name));
    let state = sacct::state_column(&grid);
    let keys: Vec<usize> = [Some(instance), config, repeat].into_iter().flatten().collect();
    grid.deduplicate(&keys, "keep one of the rows; or name the columns that tell them apart with --factors, or with --rename COLUMN=repeat")?;
    let run_row = |Row { cells, .. }: &Row| {
        let cell =
            |column: Option<usize>| Some(cells[column?].clone()).filter(|cell| !cell.is_empty());
        // Only a word that Slurm has cut or extended needs rewriting in the column `status`.
        let status = cell(status.or(state)).map(|text| match status {
            Some(_) if Outcome::of(&text) != Outcome::Unknown => text,
            _ => sacct::status(&text).unwrap_or(text),
        });
        let (key, tags) = (cells[instance].clone(), Default::default());
        RunTableRow { key, config: cell(config), repeat: cell(repeat), status, tags, ok_exit: None }
    };
    let mut rows = grid.rows.iter().map(run_row).collect_vec();
    let is_tag = |column: &usize| !keys.contains(column) && Some(*column) != status;
    for column in (0..grid.names.len()).filter(is_tag) {
        let is_elapsed = is_elapsed_name(&grid.names[column]);
        for (row, text) in rows.iter_mut().zip(values::as_tags(&mut grid, column)?) {
            let seconds = text.as_deref().filter(|_| is_elapsed).and_then(values::duration);
            let text = seconds.map(|seconds| seconds.to_string()).or(text);
            row.tags.extend(text.map(|text| (grid.names[column].clone(), text)));
        }
    }
    if let (Some(_), Some(start), None) = (state, grid.column("start"), grid.column(STARTED_TAG)) {
        for RunTableRow { tags, .. } in &mut rows {
            tags.extend(
                tags.get(&grid.names[start]).map(|time| (STARTED_TAG.into(), time.clone())),
            );
        }
    }
    rows.iter_mut().for_each(|row| mask_tags(&mut row.tags));
    let mut notes = std::mem::take(&mut grid.notes);
    notes.extend(keys.iter().filter_map(|&column| note_similar_names(&grid, column)));
    Ok(RunTable { rows, notes: notes.iter().map(Note::to_string).collect() })
}

/// Names that differ only in letter case or a final dot are probably a typing error. Without
/// reports to match, nothing else would show it.
fn note_similar_names(grid: &Grid, column: usize) -> Option<Note> {
    let names = grid.cells(column).unique();
    let groups = names.into_group_map_by(|name| name.trim_end_matches('.').to_lowercase());
    let alike = groups.into_values().filter(|names| names.len() > 1).min()?;
    Some(Note::SimilarNames(alike[0].to_owned(), alike[1].to_owned()))
}
