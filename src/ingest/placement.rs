//! Decides what a report does to the database: add, replace, move, nothing, or lose to a rival.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;

use super::Outcome;
use super::discovery::Candidate;
use super::pipeline;
use crate::input::error::InputError;
use crate::profile::report::EncodedReport;
use crate::store::Store;
use crate::store::reports::{Record, Stored};

pub struct Placer<'c> {
    /// Every file of this command.
    candidates: HashMap<&'c str, &'c Candidate>,
    replace: bool,
}

impl<'c> Placer<'c> {
    pub fn new(candidates: &'c [Candidate], replace: bool) -> Self {
        Self {
            candidates: candidates
                .iter()
                .map(|candidate| (candidate.identity.as_str(), candidate))
                .collect(),
            replace,
        }
    }

    /// The inner error concerns this file alone, and has changed nothing.
    pub fn place(
        &self,
        store: &mut Store,
        file: &Candidate,
        report: &EncodedReport,
    ) -> Result<Result<Outcome, InputError>> {
        store.begin()?;
        let here = store.reports_in(&file.place)?;
        let is_from_file = |stored: &&Stored| stored.record.path == file.identity;
        let earlier_self = here.iter().find(is_from_file);
        let mut tags = earlier_self.map(|stored| stored.record.tags.clone()).unwrap_or_default();
        tags.extend(file.tags.clone());
        if let Some(same) = earlier_self.filter(|stored| stored.record.hash == report.hash) {
            store.update_report(same, &file.identity, file.fingerprint.reliable(), tags)?;
            return Ok(Ok(Outcome::Unchanged));
        }
        let latest = store.latest_from([file.identity.as_str()].into_iter())?.pop().flatten();
        let misnamed = latest.filter(|stored| stored.record.hash == report.hash);
        let mut conflicting =
            here.iter().find(|stored| stored.record.shape == report.shape && !is_from_file(stored));
        let leaving = conflicting.take_if(|conflicting| self.is_about_to_move(conflicting));
        let copy = conflicting.take_if(|conflicting| conflicting.record.hash == report.hash);
        // If both files are in this command, --replace would swap them at every run.
        if let Some(conflicting) = conflicting.filter(|conflicting| {
            !self.replace || self.candidates.contains_key(conflicting.record.path.as_str())
        }) {
            return Ok(Err(rivalry(file, conflicting)));
        }
        for stored in [earlier_self, misnamed.as_ref(), leaving, conflicting].into_iter().flatten()
        {
            store.remove_report(stored)?;
        }
        match copy {
            None => {
                let fingerprint = file.fingerprint.reliable().map(str::to_owned);
                let record = Record::new(
                    report,
                    file.place.clone(),
                    file.identity.clone(),
                    fingerprint,
                    tags,
                );
                store.add_report(&record, report.symbols.iter(), &report.content)?;
            }
            Some(copy) => {
                let Record { path, fingerprint, tags: old_tags, .. } = &copy.record;
                let was_moved = !Path::new(path).exists();
                let (path, fingerprint) = if was_moved {
                    (&file.identity, file.fingerprint.reliable())
                } else {
                    (path, fingerprint.as_deref())
                };
                store.update_report(
                    copy,
                    path,
                    fingerprint,
                    old_tags.clone().into_iter().chain(tags).collect(),
                )?;
            }
        }
        Ok(Ok(match () {
            () if misnamed.is_some() => Outcome::Moved,
            () if earlier_self.or(conflicting).is_some() => Outcome::Replaced,
            () if copy.is_some() => Outcome::Unchanged,
            () => Outcome::Added,
        }))
    }

    /// Whether this same command will load the rival's unchanged file into another run.
    fn is_about_to_move(&self, conflicting: &Stored) -> bool {
        self.candidates.get(conflicting.record.path.as_str()).is_some_and(|file| {
            file.place != conflicting.record.place && matches!(pipeline::parse(&file.path), Ok(Some(report)) if report.hash == conflicting.record.hash)
        })
    }
}

fn rivalry(file: &Candidate, conflicting: &Stored) -> InputError {
    InputError::new(
        format!(
            "{} already has a {} report with other numbers: {}",
            file.place, conflicting.record.kind, conflicting.record.path
        ),
        "the two files were taken for the same run, and a run's reports never add",
        format!(
            "tell them apart, as with --pattern '{}' ({{part}} for MPI ranks) or --repeat; or load this file alone with --replace",
            proposed_pattern(&file.identity, &conflicting.record.path)
        ),
    )
}

/// A pattern with a name where the two paths differ.
fn proposed_pattern(path: &str, other: &str) -> String {
    let mut pairs = path.rsplit('/').zip(other.rsplit('/'));
    match pairs.position(|(ours, theirs)| ours != theirs) {
        Some(0) | None => "{instance}/{repeat}".to_owned(),
        Some(1)
            if path
                .rsplit('/')
                .nth(1)
                .is_some_and(|folder| folder.starts_with('r') || folder.parse::<u32>().is_ok()) =>
        {
            "{instance}/{repeat}/*".to_owned()
        }
        Some(1) => format!(
            "{{repeat}}/{{instance}}{}",
            Path::new(path)
                .extension()
                .map(|end| format!(".{}", end.display()))
                .unwrap_or_default()
        ),
        Some(depth) => format!("{{config}}/{{instance}}{}", "/*".repeat(depth - 1)),
    }
}
