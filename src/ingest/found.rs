//! The files that were found under the user's paths.

use std::path::PathBuf;

use super::candidate::Candidate;
use super::event::Note;
use crate::input::error::InputError;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TableKind {
    /// A `features.csv` at the top of a folder, which no flag names.
    FoundFeatures,
    Features,
    Runs,
}

#[derive(Default)]
pub struct Found {
    /// In order of run, then path.
    pub candidates: Vec<Candidate>,
    pub tables: Vec<(PathBuf, TableKind)>,
    pub skipped: usize,
    pub unreadable: Vec<(PathBuf, InputError)>,
    pub inferred_pattern: Option<Note>,
}

impl Found {
    pub fn sort(&mut self) {
        self.candidates
            .sort_unstable_by(|a, b| (&a.run_part, &a.identity).cmp(&(&b.run_part, &b.identity)));
    }
}
