//! A table of runs: their names, statuses and tags.

use std::collections::HashMap;
use std::path::Path;

use itertools::Itertools;

use super::{Grid, Hints, read_grid, sacct, values};
use crate::answer::Cell;
use crate::campaign::factors;
use crate::campaign::run::STATUS_OK;
use crate::campaign::secrets::mask_tags;
use crate::campaign::user_tables::{RunTableRow, Value};
use crate::input::error::InputError;
use crate::wording::{excerpt, unknown_among};

const SUMMARY_NAMES: [&str; 7] = ["average", "avg", "mean", "geomean", "median", "total", "sum"];

/// What a user says of the columns of a table that was not made for hotspotdb.
#[derive(Debug, Clone, Default)]
pub struct Columns {
    /// Each column's old and new name.
    pub renames: Vec<(String, String)>,
    /// Those that form the config.
    pub factors: Vec<String>,
}

pub struct RunTable {
    pub rows: Vec<RunTableRow>,
    pub notes: Vec<String>,
}

fn find(grid: &Grid, name: &str, flag: &str) -> Result<usize, InputError> {
    grid.column(name.trim()).ok_or_else(|| {
        let what = unknown_among("column", name, &grid.names);
        InputError::new(
            what,
            format!("{flag} must name a column"),
            "correct it; --factors takes the names that --rename gives",
        )
        .at(grid.header_line)
    })
}

fn rename(grid: &mut Grid, renames: &[(String, String)]) -> Result<(), InputError> {
    let columns: Vec<usize> =
        renames.iter().map(|(old, _)| find(grid, old, "--rename")).try_collect()?;
    columns
        .into_iter()
        .zip(renames)
        .for_each(|(column, (_, new))| grid.names[column] = new.trim().to_owned());
    grid.check_names()
}

/// Each row's value of a column, as a tag has it.
fn texts(grid: &mut Grid, column: usize) -> Result<Vec<Option<String>>, InputError> {
    let text = |value: Value| {
        (value.cell != Cell::Null).then(|| value.text.unwrap_or_else(|| value.cell.to_string()))
    };
    let (values, warning) = values::typed(grid, column)?;
    grid.notes.extend(warning.filter(|own| !grid.notes.contains(own)));
    Ok(values.into_iter().map(text).collect())
}

/// Without reports to match, nothing else would show that a slip made two names of one.
fn lookalikes(grid: &Grid, column: usize) -> Option<String> {
    let names = grid.rows.iter().map(|(_, cells)| &cells[column]).unique();
    let by_plain = names.into_group_map_by(|name| name.trim_end_matches('.').to_lowercase());
    let alike = by_plain.into_values().filter(|names| names.len() > 1).min()?;
    Some(format!("{} and {} are taken for different names", excerpt(alike[0]), excerpt(alike[1])))
}

/// Adds the column `config`, of the `names` and of any column that was called so.
fn form_configs(grid: &mut Grid, names: &[String]) -> Result<(), InputError> {
    let named = names.iter().map(|name| find(grid, name, "--factors"));
    let columns: Vec<usize> = named.chain(grid.column("config").map(Ok)).try_collect()?;
    let columns = columns.into_iter().unique().collect_vec();
    if let Some(&own) = columns.iter().find(|own| {
        ["instance", "repeat", "status"].map(|name| grid.column(name)).contains(&Some(**own))
    }) {
        let what = format!("`{}` cannot be a factor", grid.names[own]);
        return Err(InputError::new(
            what,
            "it names a run in another way",
            "leave it out of --factors",
        )
        .at(grid.header_line));
    }
    let values: Vec<_> = columns.iter().map(|&column| texts(grid, column)).try_collect()?;
    for (&column, own) in columns.iter().zip(&values) {
        if let Some(row) = own.iter().position(Option::is_none) {
            let (name, line) = (&grid.names[column], grid.rows[row].0);
            grid.notes.push(format!("line {line} has no `{name}`, so its config lacks that factor; fill in any merged cells"));
        }
    }
    let config = grid.column("config").unwrap_or_else(|| {
        grid.names.push("config".into());
        grid.names.len() - 1
    });
    for (row, (line, cells)) in grid.rows.iter_mut().enumerate() {
        // A factor without a value does not apply, as a binding does not to one thread.
        let own = columns
            .iter()
            .zip(&values)
            .filter_map(|(&column, own)| Some((&*grid.names[column], own[row].as_deref()?)));
        let name = factors::join(own);
        if name.is_empty() {
            return Err(InputError::new(
                "the row has no value of any factor",
                "its config would have no name",
                "fill one in, or delete the row",
            )
            .at(*line));
        }
        cells.resize(grid.names.len(), String::new());
        cells[config] = name;
    }
    Ok(())
}

/// Numbers the rows of one instance and config as repeats, unless a column looks like a forgotten
/// factor: it has the same few values in each such set of rows.
fn number_repeats(grid: &mut Grid, keys: [usize; 2]) -> Result<(), InputError> {
    let sets = grid.rows.iter().into_group_map_by(|(_, cells)| keys.map(|key| cells[key].clone()));
    let sets = sets.into_values().filter(|rows| rows.len() > 1).sorted().collect_vec();
    let Some(first) = sets.first() else { return Ok(()) };
    let is_factor = |&column: &usize| {
        let values = |rows: &Vec<&(u64, Vec<String>)>| {
            rows.iter().map(|own| own.1[column].clone()).sorted().dedup().collect_vec()
        };
        let usual =
            sets.iter().map(values).counts().into_iter().max_by_key(|own| (own.1, own.0.len()));
        usual.is_some_and(|(values, sets_with_them)| {
            let is_text = values.iter().all(|own| !own.contains(|own: char| own.is_ascii_digit()));
            values.len() > 1 && 2 * sets_with_them > sets.len() && (sets.len() > 1 || is_text)
        })
    };
    if let Some(column) =
        (0..grid.names.len()).filter(|own| Some(*own) != grid.column("status")).find(is_factor)
    {
        let name = &grid.names[column];
        return Err(InputError::new(
            format!(
                "{} is listed several times under {}",
                excerpt(&first[0].1[keys[0]]),
                excerpt(&first[0].1[keys[1]])
            ),
            format!("the rows differ in `{name}`, which has the same values each time"),
            format!(
                "add it to --factors; or if it counts the repeats, add --rename '{name}=repeat'"
            ),
        )
        .at(first[1].0));
    }
    let mut counts = HashMap::new();
    for (_, cells) in &mut grid.rows {
        let count = counts
            .entry(keys.map(|key| cells[key].clone()))
            .and_modify(|own| *own += 1)
            .or_insert(1);
        cells.push(count.to_string());
    }
    grid.names.push("repeat".into());
    grid.notes.push(
        "rows with the same instance and factors are taken for repeats, in their order".into(),
    );
    Ok(())
}

pub fn read_run_table(path: &Path, columns: &Columns) -> Result<RunTable, InputError> {
    let key = columns
        .renames
        .iter()
        .find(|own| own.1.eq_ignore_ascii_case("instance"))
        .map_or("instance", |own| &own.0);
    let (mut grid, _) = read_grid(path, &Hints { key, is_instance: &|_| false })?;
    rename(&mut grid, &columns.renames)?;
    sacct::drop_steps(&mut grid);
    let Some(instance) = grid.column("instance").or(grid.column("jobname")) else {
        let what = unknown_among("column", "instance", &grid.names);
        let fix = format!(
            "name the column of instances `instance`, or add --rename '{}=instance'",
            grid.names[0]
        );
        return Err(InputError::new(what, "a run table is keyed by it", fix).at(grid.header_line));
    };
    if !columns.factors.is_empty() {
        form_configs(&mut grid, &columns.factors)?;
        if let (Some(config), None) = (grid.column("config"), grid.column("repeat")) {
            number_repeats(&mut grid, [instance, config])?;
        }
    }
    let [config, repeat, status] = ["config", "repeat", "status"].map(|name| grid.column(name));
    let state = sacct::state_column(&grid);
    let keys: Vec<usize> = [Some(instance), config, repeat].into_iter().flatten().collect();
    grid.check_keys(&keys, "keep one of the rows; or name the columns that tell them apart with --factors, or with --rename COLUMN=repeat")?;
    let run_row = |(_, cells): &(u64, Vec<String>)| {
        let cell = |column: Option<usize>| {
            column.map(|column| cells[column].clone()).filter(|cell| !cell.is_empty())
        };
        let status = cell(status.or(state)).map(|own| {
            match sacct::state(&own).unwrap_or(&own).to_lowercase() {
                finished if finished == "completed" => STATUS_OK.to_owned(),
                other => other,
            }
        });
        let (key, tags) = (cells[instance].clone(), Default::default());
        RunTableRow { key, config: cell(config), repeat: cell(repeat), status, tags }
    };
    let mut rows: Vec<RunTableRow> = grid.rows.iter().map(run_row).collect();
    for column in (0..grid.names.len()).filter(|own| !keys.contains(own) && Some(*own) != status) {
        for (row, text) in rows.iter_mut().zip(texts(&mut grid, column)?) {
            row.tags.extend(text.map(|text| (grid.names[column].clone(), text)));
        }
    }
    rows.iter_mut().for_each(|row| mask_tags(&mut row.tags));
    let slips = keys.iter().filter_map(|&column| lookalikes(&grid, column)).collect();
    let summary = rows.iter().find(|row| SUMMARY_NAMES.contains(&&*row.key.to_lowercase()));
    grid.notes.extend(summary.map(|row| {
        format!(
            "{} is taken for an instance; if it sums up the others, delete its rows",
            excerpt(&row.key)
        )
    }));
    Ok(RunTable { rows, notes: [grid.notes, slips].concat() })
}
