//! Loads feature and run tables, and notes the keys and instances that have no match.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::event::{Event, Note, Observer};
use super::found::TableKind;
use super::identity::identity;
use super::naming::Naming;
use super::request::Request;
use crate::campaign::user_tables::FeatureTable;
use crate::input::error::InputError;
use crate::sheets::{self, RunTable};
use crate::store::Store;

pub(super) fn read_runs(
    request: &Request,
    tables: &[(PathBuf, TableKind)],
) -> Option<Result<RunTable, InputError>> {
    let (path, _) = tables.iter().find(|(_, kind)| *kind == TableKind::Runs)?;
    Some(sheets::read_run_table(path, &request.run_columns))
}

/// `run_table` is the result of [`read_runs`].
pub(super) fn load_all(
    store: &mut Store,
    request: &Request,
    tables: &[(PathBuf, TableKind)],
    mut run_table: Option<Result<RunTable, InputError>>,
    observe: Observer<'_>,
) -> Result<()> {
    let mut features_changed = false;
    for (path, kind) in tables {
        let loaded = match kind {
            TableKind::Runs => match run_table.take() {
                Some(Ok(table)) => Ok(add_runs(store, path, table, &request.naming)?),
                Some(Err(error)) => Err(error),
                None => continue,
            },
            _ => match sheets::read_features(path, None, &|key| store.has_instance_like(key)) {
                Ok(sheet) => {
                    let is_new = match kind {
                        TableKind::FoundFeatures => {
                            store.add_found_features(&identity(path), &sheet)?
                        }
                        _ => store.add_features(&sheet).map(|()| true)?,
                    };
                    features_changed |= is_new;
                    Ok(if is_new { notes_on_features(path, &sheet) } else { Vec::new() })
                }
                Err(error) => Err(error),
            },
        };
        match loaded {
            Ok(notes) => {
                notes.into_iter().map(Event::Note).for_each(&mut *observe);
                observe(Event::TableRead(path));
                if store.paths_with_problems()?.contains(&identity(path)) {
                    store.clear_problem(&identity(path))?;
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
        notes_on_gaps(store)?.into_iter().map(Event::Note).for_each(observe);
    }
    Ok(())
}

fn add_runs(store: &mut Store, path: &Path, table: RunTable, naming: &Naming) -> Result<Vec<Note>> {
    let RunTable { mut rows, notes } = table;
    // A table without these columns describes the runs that are loaded with it.
    for row in &mut rows {
        row.config = row.config.take().or_else(|| naming.config.clone());
        row.repeat = row.repeat.take().or_else(|| naming.repeat.clone());
    }
    let summary = Note::RunsListed { path: path.to_owned(), runs: rows.len() };
    store.add_run_table(rows)?;
    Ok(with_reader_notes(summary, path, &notes))
}

pub fn add_features(store: &mut Store, path: &Path, sheet: &FeatureTable) -> Result<Vec<Note>> {
    store.add_features(sheet)?;
    store.clear_problem(&identity(path))?;
    store.commit()?;
    Ok([notes_on_features(path, sheet), notes_on_gaps(store)?].concat())
}

fn notes_on_features(path: &Path, sheet: &FeatureTable) -> Vec<Note> {
    let (features, instances) = (sheet.names.len(), sheet.rows.len());
    let summary = Note::FeaturesListed { path: path.to_owned(), features, instances };
    with_reader_notes(summary, path, &sheet.warnings)
}

fn with_reader_notes(summary: Note, path: &Path, texts: &[String]) -> Vec<Note> {
    let note = |text| Note::FromTableReader { path: path.to_owned(), text };
    std::iter::once(summary).chain(texts.iter().cloned().map(note)).collect()
}

fn notes_on_gaps(store: &Store) -> Result<Vec<Note>> {
    let gaps = store.feature_gaps()?;
    let if_any = |names: Vec<String>| (!names.is_empty()).then_some(names);
    let keys = if_any(gaps.unmatched_keys).map(Note::UnmatchedKeys);
    let instances = if_any(gaps.bare_instances).map(Note::InstancesWithoutFeatures);
    Ok(keys.into_iter().chain(instances).collect())
}
