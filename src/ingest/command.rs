//! The steps of one `ingest` command.

use anyhow::Result;

use super::event::{Event, Note, Observer};
use super::found::Found;
use super::inference::{self, Inference};
use super::request::Request;
use super::{config_order, discovery, extractions, given_names, loader, neighbours, tables};
use crate::store::Store;
use crate::store::database::Database;

pub fn ingest(database: &Database, request: &Request, observe: Observer<'_>) -> Result<()> {
    let found = discovery::discover(request, &database.path, &mut Inference::default());
    load(database, request, found, &mut || false, observe)
}

pub fn load(
    database: &Database,
    request: &Request,
    mut found: Found,
    should_stop: &mut dyn FnMut() -> bool,
    observe: Observer<'_>,
) -> Result<()> {
    let mut store = Store::open(database)?;
    observe(Event::Found(found.candidates.len() + found.skipped + found.unreadable.len()));
    (0..found.skipped).for_each(|_| observe(Event::Skipped));

    let restored = given_names::restore(&store, &request.naming, &mut found)?;
    notes_on_names(request, &found, restored).into_iter().map(Event::Note).for_each(&mut *observe);
    // The run table orders the configs before the reports load, and is stored after them.
    let run_table = tables::read_runs(request, &found.tables);
    let rows = run_table.iter().flatten().next().map_or(&[][..], |table| &table.rows);
    store.add_configs(&config_order::of(rows, &found.candidates))?;
    loader::load(&mut store, request, &found, should_stop, observe)?;
    tables::load_all(&mut store, request, &found.tables, run_table, observe)?;
    extractions::note_unmatched(&store, &request.extractions, observe)?;
    observe(Event::Done);
    Ok(())
}

/// `restored` is the number of files that kept the names from an earlier command.
fn notes_on_names(request: &Request, found: &Found, restored: usize) -> Vec<Note> {
    let (naming, has_other_files) = (&request.naming, restored < found.candidates.len());
    let mut notes = Vec::new();
    if restored > 0 {
        notes.push(Note::NamesRestored { files: restored, has_other_files });
    }
    if found.inferred_pattern.is_some() && has_other_files {
        notes.extend(found.inferred_pattern.clone());
    } else if naming.has_default_instances() && restored == 0 {
        notes.extend(neighbours::suggest_parts(&found.candidates));
        if naming.gives_no_names() {
            notes.extend(inference::suggest_pattern(&found.candidates, &request.paths));
        }
    }
    notes
}
