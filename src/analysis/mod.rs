//! The averaging rules, in one place: selected runs, grouped functions, and shares per instance.

mod categories;
pub mod features;
pub mod folded;
pub mod groups;
pub mod metrics;
mod ranking;
pub mod selection;
pub mod shares;
pub mod sparse;
pub mod stacks;

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use indexmap::IndexSet;
use rusqlite::Connection;

use crate::campaign::run_profile::RunProfile;
use crate::store::profiles;
use crate::store::symbols::SymbolTable;
use groups::{By, Groups};
pub use ranking::Ranking;
use selection::{Instance, Run};
use sparse::SparseMap;

/// What a question's flags ask of the engine.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// `None` is every run.
    pub run_ids: Option<HashSet<i64>>,
    pub by: By,
    pub inclusive: bool,
    pub categories: Option<PathBuf>,
}

/// Lives for one statement, so nothing that it caches can go stale.
pub struct Analysis {
    connection: Connection,
    pub by: By,
    pub inclusive: bool,
    /// In order of instance, config and repeat.
    pub runs: Vec<Run>,
    groups: RefCell<Groups>,
    symbols: RefCell<SymbolTable>,
    instances: OnceCell<Vec<Instance>>,
    ranking: OnceCell<Ranking>,
    sampled_functions: OnceCell<HashMap<String, Option<u32>>>,
    frame_matches: RefCell<SparseMap<u32>>,
    notes: RefCell<IndexSet<String>>,
}

impl Analysis {
    pub fn new(connection: Connection, settings: &Settings) -> Result<Self> {
        connection.execute_batch("PRAGMA query_only = ON; BEGIN")?;
        Ok(Self {
            runs: selection::load_runs(&connection, settings.run_ids.as_ref())?,
            groups: RefCell::new(Groups::new(settings.by, settings.categories.as_deref())?),
            connection,
            by: settings.by,
            inclusive: settings.inclusive,
            symbols: RefCell::default(),
            instances: OnceCell::new(),
            ranking: OnceCell::new(),
            sampled_functions: OnceCell::new(),
            frame_matches: RefCell::default(),
            notes: RefCell::default(),
        })
    }

    pub fn connection(&self) -> &Connection {
        &self.connection
    }

    /// Tells the user something that the answer cannot be read without.
    pub fn note(&self, note: impl Into<String>) {
        self.notes.borrow_mut().insert(note.into());
    }

    pub fn into_notes(self) -> Vec<String> {
        self.notes.into_inner().into_iter().collect()
    }

    pub fn profile(&self, run: &Run) -> Result<RunProfile> {
        let mut symbols = self.symbols.borrow_mut();
        symbols.trim();
        Ok(profiles::load(&self.connection, &mut symbols, run.id)?.profile)
    }
}
