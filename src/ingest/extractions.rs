//! A file keeps the extractions that it was read with, unless a command redefines their names.

use std::collections::HashMap;

use anyhow::Result;

use super::candidate::Candidate;
use super::event::{Event, Note, Observer};
use crate::readers::extract::Extraction;
use crate::store::Store;
use crate::store::report_record::ReportRecord;

/// The extractions of stored reports, each compiled once.
#[derive(Default)]
pub struct StoredExtractions {
    by_text: HashMap<String, Option<Extraction>>,
}

impl StoredExtractions {
    /// A copy of `file` that also has the extractions of its stored `record`, if that adds any.
    pub fn added_to(&mut self, file: &Candidate, record: &ReportRecord) -> Option<Candidate> {
        let others = Extraction::among(&record.readers)
            .filter(|(name, _)| file.extractions.iter().all(|given| given.name != *name));
        let compiled = |(_, text): (_, &str)| {
            self.by_text.entry(text.to_owned()).or_insert_with(|| text.parse().ok()).clone()
        };
        let others: Vec<Extraction> = others.filter_map(compiled).collect();
        (!others.is_empty()).then(|| Candidate {
            extractions: [&others, &*file.extractions].concat().into(),
            ..file.clone()
        })
    }
}

pub fn note_unmatched(
    store: &Store,
    extractions: &[Extraction],
    observe: Observer<'_>,
) -> Result<()> {
    for Extraction { name, .. } in extractions {
        if !store.has_metric(name)? {
            observe(Event::Note(Note::UnmatchedExtraction { name: name.clone() }));
        }
    }
    Ok(())
}
