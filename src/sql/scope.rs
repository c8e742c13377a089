//! The runs and the grouping that a statement's flags select. Statements under one lock share a
//! scope, so that a page with many comparisons reads its runs once.

use std::collections::HashSet;

use anyhow::Result;

use super::metric_expression;
use super::options::Options;
use crate::analysis::notes::Note;
use crate::analysis::selection::{Selection, files};
use crate::store::Snapshot;
use crate::store::database::Database;

#[derive(Default)]
pub struct Scope {
    options: Options,
    /// `None` is every run.
    pub run_ids: Option<HashSet<i64>>,
    /// On `--config` and `--where`.
    pub notes: Vec<Note>,
    /// These two are read when a computed table first needs them.
    selection: Option<Selection>,
    file_notes: Option<Vec<Note>>,
}

impl Scope {
    pub fn new(options: &Options, run_ids: Option<HashSet<i64>>, notes: Vec<Note>) -> Self {
        Self { options: options.clone(), run_ids, notes, ..Self::default() }
    }

    pub fn is_for(&self, options: &Options) -> bool {
        let Options { instance, config, condition, .. } = &self.options;
        [instance, config, condition] == [&options.instance, &options.config, &options.condition]
            && self.options.run_ids == options.run_ids
            && self.options.grouping() == options.grouping()
    }

    pub fn has_by(&self) -> bool {
        self.options.has_by()
    }

    /// The same runs, with the grouping of `options`.
    pub fn grouped_as(self, options: &Options) -> Self {
        if self.is_for(options) { self } else { Self::new(options, self.run_ids, self.notes) }
    }

    pub fn selection(&mut self, database: &Database) -> Result<&Selection> {
        match &mut self.selection {
            Some(selection) => Ok(selection),
            unread => {
                let (snapshot, grouping) = (Snapshot::open(database)?, self.options.grouping());
                Ok(unread.insert(Selection::new(
                    snapshot,
                    self.run_ids.as_ref(),
                    &grouping,
                    metric_expression::parse,
                )?))
            }
        }
    }

    pub fn file_notes(&mut self, database: &Database) -> Result<Vec<Note>> {
        if self.file_notes.is_none() {
            self.file_notes = Some(files::notes(self.selection(database)?)?);
        }
        Ok(self.file_notes.clone().unwrap_or_default())
    }
}
