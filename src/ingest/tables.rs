//! Loads feature and run tables, and says where they and the runs do not meet.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::discovery::TableKind;
use super::identity::identity;
use super::{Event, Observer, Request};
use crate::campaign::user_tables::FeatureTable;
use crate::input::error::InputError;
use crate::sheets::{self, RunTable};
use crate::store::Store;
use crate::wording::{count, list};

pub(super) fn read_runs(
    request: &Request,
    tables: &[(PathBuf, TableKind)],
) -> Option<Result<RunTable, InputError>> {
    let (path, _) = tables.iter().find(|(_, kind)| *kind == TableKind::Runs)?;
    Some(sheets::read_run_table(path, &request.run_columns))
}

/// `run_table` is what [`read_runs`] gave.
pub(super) fn load_all(
    store: &mut Store,
    request: &Request,
    tables: &[(PathBuf, TableKind)],
    mut run_table: Option<Result<RunTable, InputError>>,
    observe: Observer<'_>,
) -> Result<()> {
    let mut features_changed = false;
    for (path, kind) in tables {
        let read = match kind {
            TableKind::Runs => match run_table.take() {
                None => continue,
                Some(Ok(RunTable { rows: mut run_rows, notes })) => {
                    // A table without these columns is about the runs being loaded with it.
                    for run_row in &mut run_rows {
                        run_row.config =
                            run_row.config.take().or_else(|| request.naming.config.clone());
                        run_row.repeat =
                            run_row.repeat.take().or_else(|| request.naming.repeat.clone());
                    }
                    observe(Event::Note(format!(
                        "{}: {} listed",
                        path.display(),
                        count(run_rows.len(), "run")
                    )));
                    notes.iter().for_each(|note| {
                        observe(Event::Note(format!("{}: {note}", path.display())))
                    });
                    Ok(store.add_run_table(run_rows)?)
                }
                Some(Err(error)) => Err(error),
            },
            TableKind::Features | TableKind::FoundFeatures => {
                match sheets::read_features(path, None, &|key| store.has_instance_like(key)) {
                    Ok(sheet) => {
                        let is_new = match kind {
                            TableKind::FoundFeatures => {
                                store.add_found_features(&identity(path), &sheet)?
                            }
                            _ => store.add_features(&sheet).map(|()| true)?,
                        };
                        describe(path, &sheet)
                            .into_iter()
                            .filter(|_| is_new)
                            .for_each(|note| observe(Event::Note(note)));
                        features_changed |= is_new;
                        Ok(())
                    }
                    Err(error) => Err(error),
                }
            }
        };
        match read {
            Ok(()) => {
                observe(Event::TableRead(path));
                if store.troubled_paths()?.contains(&identity(path)) {
                    store.clear_trouble(&identity(path))?;
                }
            }
            Err(error) => {
                store.record_problem(&identity(path), None, &error)?;
                observe(Event::Failed { path, error: &error });
            }
        }
    }
    store.commit()?;
    if features_changed {
        gaps(store)?.into_iter().for_each(|note| observe(Event::Note(note)));
    }
    Ok(())
}

/// Stores one feature table, and gives what the user should know of it.
pub fn add_features(store: &mut Store, path: &Path, sheet: &FeatureTable) -> Result<Vec<String>> {
    store.add_features(sheet)?;
    store.clear_trouble(&identity(path))?;
    store.commit()?;
    Ok([describe(path, sheet), gaps(store)?].concat())
}

fn describe(path: &Path, sheet: &FeatureTable) -> Vec<String> {
    let summary = format!(
        "{} of {}",
        count(sheet.names.len(), "feature"),
        count(sheet.rows.len(), "instance")
    );
    std::iter::once(&summary)
        .chain(&sheet.warnings)
        .map(|note| format!("{}: {note}", path.display()))
        .collect()
}

fn gaps(store: &Store) -> Result<Vec<String>> {
    let gaps = store.feature_gaps()?;
    let notes = [
        ("keys that match no instance yet, or not just one", gaps.unmatched_keys),
        ("instances with no features", gaps.bare_instances),
    ];
    Ok(notes
        .iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(what, names)| format!("{what}: {}", list(names, 10)))
        .collect())
}
