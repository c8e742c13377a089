//! A file keeps the extractions that it was read with, unless a command gives their names anew.

use std::collections::HashMap;

use anyhow::Result;

use super::candidate::Candidate;
use super::{Event, Observer, Request};
use crate::readers::extract::Extraction;
use crate::store::Store;
use crate::store::reports::ReportRecord;

/// The extractions of stored reports, each compiled once.
#[derive(Default)]
pub struct StoredExtractions(HashMap<String, Option<Extraction>>);

impl StoredExtractions {
    /// `file` with those of its stored `record` too, if that has any others.
    pub fn added_to(&mut self, file: &Candidate, record: &ReportRecord) -> Option<Candidate> {
        let others = Extraction::among(&record.readers)
            .filter(|(name, _)| file.extractions.iter().all(|own| own.name != *name));
        let compiled = |(_, text): (_, &str)| {
            self.0.entry(text.to_owned()).or_insert_with(|| text.parse().ok()).clone()
        };
        let others: Vec<Extraction> = others.filter_map(compiled).collect();
        (!others.is_empty()).then(|| Candidate {
            extractions: [&others, &*file.extractions].concat().into(),
            ..file.clone()
        })
    }
}

pub fn note_unmatched(store: &Store, request: &Request, observe: Observer<'_>) -> Result<()> {
    for Extraction { name, .. } in request.extractions.iter() {
        if !store.has_metric(name)? {
            observe(Event::Note(format!(
                "--extract found `{name}` in no file; the expression minds letter case, and `(?i)` at its start does not"
            )));
        }
    }
    Ok(())
}
