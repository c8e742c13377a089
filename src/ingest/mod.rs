//! Finds reports, decides which run each belongs to, and loads each whole or not at all.

mod candidate;
mod config_order;
pub mod discovery;
mod extractions;
mod fingerprint;
mod given_names;
pub mod identity;
mod inference;
mod layout;
mod loader;
mod members;
mod missing;
pub mod naming;
mod neighbours;
mod own_names;
pub mod pattern;
mod pipeline;
mod placement;
pub mod rebuild;
mod rereading;
pub mod tables;
pub mod watch;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use crate::campaign::run::RunPart;
use crate::input::error::{InputError, Warning};
use crate::readers::extract::Extraction;
use crate::sheets::Columns;
use crate::store::Store;
use crate::store::database::Database;
use crate::wording::counted;
use naming::Naming;

#[derive(Default)]
pub struct Request {
    pub paths: Vec<PathBuf>,
    pub naming: Naming,
    pub features: Option<PathBuf>,
    pub runs: Option<PathBuf>,
    pub run_columns: Columns,
    pub extractions: Arc<[Extraction]>,
    pub replace: bool,
    /// A warning is an error.
    pub strict: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Added,
    Replaced,
    Moved,
    Unchanged,
}

#[derive(Clone)]
pub enum Event<'e> {
    /// This many files are about to be handled, each with one of the three events below.
    Found(usize),
    Placed {
        path: &'e Path,
        kind: &'e str,
        run_part: &'e RunPart,
        outcome: Outcome,
    },
    Skipped,
    Failed {
        path: &'e Path,
        error: &'e InputError,
    },
    /// A warning that was not stored before.
    Warned {
        path: &'e Path,
        warning: &'e Warning,
    },
    /// A feature or run table is as it should be.
    TableRead(&'e Path),
    /// A note on where the names came from, which is shown even where others are not.
    Inferred(&'e str),
    Note(String),
    /// All that was found has been committed.
    Done,
}

pub type Observer<'o> = &'o mut dyn FnMut(Event<'_>);

pub fn ingest(database: &Database, request: &Request, observe: Observer<'_>) -> Result<()> {
    let found = discovery::discover(request, &database.path, &mut Default::default());
    load(database, request, found, &mut || false, observe)
}

fn load(
    database: &Database,
    request: &Request,
    mut found: discovery::Found,
    should_stop: &mut dyn FnMut() -> bool,
    observe: Observer<'_>,
) -> Result<()> {
    let mut store = Store::open(database)?;
    observe(Event::Found(found.candidates.len() + found.skipped + found.unreadable.len()));
    (0..found.skipped).for_each(|_| observe(Event::Skipped));

    let restored = given_names::restore(&store, &request.naming, &mut found)?;
    if restored > 0 {
        let files = counted(
            restored,
            "file",
            "keeps the names that it was",
            "keep the names that they were",
        );
        let others = match restored < found.candidates.len() {
            true => "; a new file needs the same --pattern or flags to be named like them",
            false => "",
        };
        observe(Event::Inferred(&format!("{files} given earlier{others}")));
    }
    if let Some(note) = found.inference.as_ref().filter(|_| restored < found.candidates.len()) {
        observe(Event::Inferred(note));
    } else if request.naming.is_by_default() && restored == 0 {
        let parts = neighbours::suggest_parts(&found.candidates);
        let is_unnamed = request.naming.config.is_none() && request.naming.repeat.is_none();
        let pattern =
            is_unnamed.then(|| inference::suggest_pattern(&found.candidates, &request.paths));
        parts.into_iter().chain(pattern.flatten()).for_each(|note| observe(Event::Note(note)));
    }
    // The run table orders the configs before the reports load, and is stored after them.
    let run_table = tables::read_runs(request, &found.tables);
    let rows = run_table.iter().flatten().next().map_or(&[][..], |own| &own.rows);
    store.add_configs(&config_order::of(rows, &found))?;
    loader::load(&mut store, request, &found, should_stop, observe)?;
    tables::load_all(&mut store, request, &found.tables, run_table, observe)?;
    extractions::note_unmatched(&store, request, observe)?;
    observe(Event::Done);
    Ok(())
}

fn tell_warnings(store: &mut Store, observe: Observer<'_>) {
    for (path, warning) in store.take_new_warnings() {
        observe(Event::Warned { path: Path::new(&path), warning: &warning });
    }
}
