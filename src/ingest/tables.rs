//! Loads feature and run tables, and notes the keys and instances that have no match.

use std::path::Path;

use anyhow::Result;

use super::event::{Event, Note, Observer};
use super::folder_features;
use super::identity::identity;
use super::request::Request;
use super::search::{Found, TableSource};
use crate::campaign::user_tables::FeatureTable;
use crate::input::error::InputError;
use crate::sheets::{self, RunTable};
use crate::store::Store;

/// `run_table` is what was read from the run table of `found`.
pub(super) fn load_all(
    store: &mut Store,
    request: &Request,
    found: &Found,
    run_table: Option<Result<RunTable, InputError>>,
    observe: Observer<'_>,
) -> Result<()> {
    let mut features_changed = false;
    for (path, source) in &found.feature_tables {
        let sheets = match source {
            TableSource::Kept => folder_features::read_kept(path),
            _ => sheets::read_features(path, None, &|key| store.has_instance_like(key))
                .map(|sheet| vec![sheet]),
        };
        load(store, path, sheets, observe, |store, sheets| {
            let mut notes = Vec::new();
            for sheet in sheets {
                let found_at = match source {
                    TableSource::Found => Some(identity(path)),
                    TableSource::Kept => Some(folder_features::found_at(path, &sheet)),
                    TableSource::Named => None,
                };
                if store.add_features(&sheet, found_at.as_deref())? {
                    features_changed = true;
                    notes.extend(notes_on_features(path, &sheet));
                }
            }
            Ok(notes)
        })?;
    }
    if let Some((path, table)) = found.run_table.as_ref().zip(run_table) {
        load(store, path, table, observe, |store, table| add_runs(store, path, table, request))?;
    }
    store.commit()?;
    if features_changed {
        notes_on_gaps(store)?.into_iter().map(Event::Note).for_each(observe);
    }
    Ok(())
}

/// Stores a table with `add`, or else records why it could not be read.
fn load<T>(
    store: &mut Store,
    path: &Path,
    table: Result<T, InputError>,
    observe: Observer<'_>,
    add: impl FnOnce(&mut Store, T) -> Result<Vec<Note>>,
) -> Result<()> {
    let table = match table {
        Ok(table) => table,
        Err(error) => {
            observe(Event::Failed { path, error: &error });
            return store.add_problem(&identity(path), None, &error);
        }
    };
    add(store, table)?.into_iter().map(Event::Note).for_each(&mut *observe);
    observe(Event::TableRead(path));
    let had_problem = store.paths_with_problems()?.contains(&identity(path));
    if had_problem { store.clear_problem(&identity(path)) } else { Ok(()) }
}

fn add_runs(
    store: &mut Store,
    path: &Path,
    table: RunTable,
    request: &Request,
) -> Result<Vec<Note>> {
    let RunTable { mut rows, notes } = table;
    // A table without these columns describes the runs that are loaded with it.
    for row in &mut rows {
        row.config = row.config.take().or_else(|| request.naming.config.clone());
        row.repeat = row.repeat.take().or_else(|| request.naming.repeat.clone());
        row.ok_exit.clone_from(&request.ok_exit);
    }
    let summary = Note::RunsListed { path: path.to_owned(), runs: rows.len() };
    let completed = store.add_run_table(rows)?;
    let mut notes = with_reader_notes(summary, path, &notes);
    notes.extend((!completed.is_empty()).then_some(Note::RowsOfOneRun(completed)));
    Ok(notes)
}

pub fn add_features(store: &mut Store, path: &Path, sheet: &FeatureTable) -> Result<Vec<Note>> {
    store.add_features(sheet, None)?;
    store.clear_problem(&identity(path))?;
    store.commit()?;
    let wrong = Vec::from_iter(store.take_wrong_answers()?.map(Note::WrongAnswers));
    Ok([notes_on_features(path, sheet), notes_on_gaps(store)?, wrong].concat())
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
    let if_any = |names: Vec<String>| (!names.is_empty()).then_some(names);
    let keys = if_any(store.unmatched_feature_keys()?).map(Note::UnmatchedKeys);
    let instances = if_any(store.instances_without_features()?).map(Note::InstancesWithoutFeatures);
    Ok(keys.into_iter().chain(instances).collect())
}
