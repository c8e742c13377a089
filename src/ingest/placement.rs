//! Decides what a report does to the database: add, replace, move, nothing, or conflict.

use std::cell::OnceCell;
use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use anyhow::Result;
use itertools::Itertools;

use super::candidate::{Candidate, Parsed};
use super::event::Outcome;
use super::identity::{folder_of, path_of};
use super::inference::{Inference, family};
use super::naming::Naming;
use super::request::Request;
use super::{non_reports, rereading};
use crate::campaign::agreement::disagreement;
use crate::campaign::run::RunPart;
use crate::input::error::{InputError, Warning};
use crate::readers::Content;
use crate::store::Store;
use crate::store::report_record::{ReportRecord, StoredReport};

pub struct Placement<'c> {
    /// Every file of this command, by its identity.
    candidates: OnceCell<HashMap<&'c str, &'c Candidate>>,
    /// The runs and parts that have several files. `None` if any of them may have several.
    shared_runs: Option<HashSet<&'c RunPart>>,
    files: &'c [Candidate],
    request: &'c Request,
    /// The advice for every conflict, since one pattern must resolve them all.
    fix: OnceCell<String>,
}

impl<'c> Placement<'c> {
    /// `files` are in order of run.
    pub fn new(files: &'c [Candidate], request: &'c Request) -> Self {
        let neighbours = files.iter().map(|file| &file.run_part).tuple_windows();
        let shared_runs = Some(neighbours.filter_map(|(a, b)| (a == b).then_some(a)).collect());
        Self { candidates: OnceCell::new(), shared_runs, files, request, fix: OnceCell::new() }
    }

    /// Called when a file adds reports to runs that its path does not name.
    pub fn assume_all_runs_shared(&mut self) {
        self.shared_runs = None;
    }

    fn candidate(&self, identity: &str) -> Option<&'c Candidate> {
        let all = || self.files.iter().map(|file| (file.identity.as_str(), file)).collect();
        self.candidates.get_or_init(all).get(identity).copied()
    }

    fn conflict_with(&self, file: &Candidate, other: &StoredReport) -> InputError {
        let other_path = &other.record.path;
        if file.folder() == folder_of(other_path) && family(&file.identity) != family(other_path) {
            let fix = "move one of the two away; or if they are different executions, name each file's own, as --pattern '{instance}/{repeat}' does for one level of folders";
            return conflict(file, other, fix);
        }
        let fix = self.fix.get_or_init(|| {
            let pattern = Inference::default().layout(self.files, file, other_path).pattern;
            let Naming { instance, config, repeat, .. } = &self.request.naming;
            let flags = [("--instance", instance), ("--config", config), ("--repeat", repeat)];
            let given = flags.iter().filter(|(_, value)| value.is_some());
let given = given.map(|(flag, _)| flag).join(" and ");
            format!(
                "tell them apart with --pattern '{pattern}'{}, where {{part}} would stand for MPI ranks; or load one file alone, with --repeat or --replace",
                if given.is_empty() { given } else { format!(" in place of {given}") }
            )
        });
        conflict(file, other, fix)
    }

    /// The inner error concerns only this file, and nothing has changed after it.
    pub fn place(
        &self,
        store: &mut Store,
        file: &Candidate,
        parsed: Parsed,
    ) -> Result<Result<Outcome, InputError>> {
        store.begin()?;
        let has_no_earlier_reports = store.is_first_load();
        // The same file under another run's name.
        let earlier =
            if has_no_earlier_reports { None } else { file.earlier_reports(store)?.pop() };
        let misnamed = earlier.filter(|stored| {
            stored.record.run_part != file.run_part && file.is_source_of(&stored.record, &parsed)
        });
        let Ok(Content::Report(report)) = parsed.content else {
            return Ok(Err(non_reports::not_a_report(&file.path)));
        };
        let mut record = file.record(&report, parsed.checksum);
        let is_alone = has_no_earlier_reports
            && self.shared_runs.as_ref().is_some_and(|runs| !runs.contains(&file.run_part));
        let in_run = if is_alone { Vec::new() } else { store.reports_in(&file.run_part)? };
        let (of_this_path, others): (Vec<_>, Vec<_>) =
            in_run.iter().partition(|stored| stored.record.path == file.identity);
        let same_path = of_this_path.first().copied();
        let has_same_content =
            |stored: &&StoredReport| stored.record.summary.hash == record.summary.hash;
        let mut conflicting = store.counterpart(&others, &report)?;
        if self.request.strict {
            let staying = others
                .iter()
                .filter(|stored| conflicting.is_none_or(|other| other.id != stored.id));
            let of_run = self.disagreement(&record, staying.copied().collect());
            if let Some(warning) = report.report.warnings.first().or(of_run.as_ref()) {
                return Ok(Err(warning.to_error()));
            }
        }
        if let Some(same) = same_path.filter(has_same_content) {
            rereading::confirm(store, same, file, report, record.checksum)?;
            return Ok(Ok(Outcome::Unchanged));
        }
        let leaving = conflicting.take_if(|other| self.is_about_to_move(&other.record));
        let copy = conflicting.take_if(|other| has_same_content(other));
        let exactness =
            conflicting.map(|other| store.exactness(&report, other)).transpose()?.flatten();
        if exactness == Some(Ordering::Less) {
            // The run already has a more exact form of this report.
            for stored in [same_path, misnamed.as_ref()].into_iter().flatten() {
                store.remove_report(stored)?;
            }
            return Ok(Ok(Outcome::Unchanged));
        }
        // If both files are in this command, --replace would swap them at every run.
        let may_replace = |other: &StoredReport| {
            self.request.replace && self.candidate(&other.record.path).is_none()
        };
        if let Some(other) = conflicting.filter(|other| exactness.is_none() && !may_replace(other))
        {
            return Ok(Err(self.conflict_with(file, other)));
        }
        for stored in [same_path, misnamed.as_ref(), leaving, conflicting].into_iter().flatten() {
            store.remove_report(stored)?;
        }
        let earlier =
            [copy, conflicting.filter(|_| exactness.is_some()), same_path].into_iter().flatten();
        record.tags =
            earlier.flat_map(|stored| stored.record.tags.clone()).chain(record.tags).collect();
        match copy {
            None => store.add_report(record, report)?,
            Some(copy) if path_of(&copy.record.path).exists() => {
                let retagged = ReportRecord { tags: record.tags, ..copy.record.clone() };
                store.update_report(copy, &retagged)?;
            }
            Some(moved) => {
                let file = Candidate { tags: record.tags, ..file.clone() };
                rereading::confirm(store, moved, &file, report, record.checksum)?;
            }
        }
        Ok(Ok(match () {
            () if misnamed.is_some() => Outcome::Moved,
            () if same_path.or(conflicting).is_some() => Outcome::Replaced,
            () if copy.is_some() => Outcome::Unchanged,
            () => Outcome::Added,
        }))
    }

    /// A warning, if the totals of `record` disagree with a report that this command does not replace.
    fn disagreement(
        &self,
        record: &ReportRecord,
        mut others: Vec<&StoredReport>,
    ) -> Option<Warning> {
        let compare_with = |others: &[&StoredReport]| {
            let records = others.iter().map(|stored| &stored.record).chain([record]);
            let totals = records.flat_map(ReportRecord::totals).collect_vec();
            disagreement(&totals).map(|(_, warning)| warning)
        };
        // Finding the outdated reports reads their files, so it is done only after a disagreement.
        compare_with(&others)?;
        others.retain(|stored| !self.is_about_to_be_replaced(stored));
        compare_with(&others)
    }

    /// Whether this same command has a file that will take the place of `stored` with other numbers.
    fn is_about_to_be_replaced(&self, stored: &StoredReport) -> bool {
        let ReportRecord { path, fingerprint, summary, .. } = &stored.record;
        let Some(file) = self.candidate(path) else { return false };
        fingerprint.as_ref() != Some(&file.fingerprint.text)
            && matches!(file.parse().content, Ok(Content::Report(new)) if new.summary.hash != summary.hash)
    }

    /// Whether this same command will load the unchanged file of `record` into another run.
    fn is_about_to_move(&self, record: &ReportRecord) -> bool {
        let Some(file) = self.candidate(&record.path) else { return false };
        if !file.is_unchanged_since(record) || file.run_part == record.run_part {
            return false;
        }
        let parsed = file.parse();
        matches!(parsed.content, Ok(Content::Report(_))) && file.is_source_of(record, &parsed)
    }
}

/// Each caller has another `fix`, so their errors are shown separately.
#[track_caller]
pub fn conflict(file: &Candidate, other: &StoredReport, fix: &str) -> InputError {
    let (run, kind, path) = (&file.run_part, &other.record.summary.kind, &other.record.path);
    InputError::new(
        format!("{run} already has a {kind} report with other numbers: {path}"),
        "the two files were taken for the same run, and a run's reports never add",
        fix,
    )
}
