//! Decides what a report does to the database: add, replace, move, nothing, or conflict.

use std::cell::OnceCell;
use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use anyhow::Result;
use itertools::Itertools;

use super::candidate::{Candidate, Parsed};
use super::identity::{folder_and_name, path_of};
use super::inference::{Inference, family};
use super::naming::Naming;
use super::{Outcome, Request, missing, rereading};
use crate::campaign::agreement::disagreement;
use crate::campaign::run::RunPart;
use crate::input::error::{InputError, Warning};
use crate::readers::Content;
use crate::store::Store;
use crate::store::reports::{ReportRecord, StoredReport};

pub struct Placement<'c> {
    /// Every file of this command, by its identity.
    candidates: OnceCell<HashMap<&'c str, &'c Candidate>>,
    /// The runs and parts that have several files, unless any may.
    shared: Option<HashSet<&'c RunPart>>,
    files: &'c [Candidate],
    request: &'c Request,
    /// For all conflicts, since one pattern must resolve them.
    fix: OnceCell<String>,
}

impl<'c> Placement<'c> {
    /// `files` are in order of run.
    pub fn new(files: &'c [Candidate], request: &'c Request) -> Self {
        let neighbours = files.iter().map(|own| &own.run_part).tuple_windows();
        let shared = neighbours.filter(|(a, b)| a == b).map(|(own, _)| own).collect();
        Self {
            candidates: OnceCell::new(),
            shared: Some(shared),
            files,
            request,
            fix: OnceCell::new(),
        }
    }

    /// A file has gone to other runs than its path names.
    pub fn expect_others_anywhere(&mut self) {
        self.shared = None;
    }

    fn candidate(&self, identity: &str) -> Option<&'c Candidate> {
        let all = || self.files.iter().map(|own| (own.identity.as_str(), own)).collect();
        self.candidates.get_or_init(all).get(identity).copied()
    }

    fn fix(&self, file: &Candidate, other: &StoredReport) -> &str {
        let paths = [&file.identity, &other.record.path];
        if paths.iter().map(|own| folder_and_name(own).0).all_equal()
            && !paths.iter().map(|own| family(own)).all_equal()
        {
            return "move one of the two away; or if they are different executions, name each file's own, as --pattern '{instance}/{repeat}' does for one level of folders";
        }
        self.fix.get_or_init(|| {
            let pattern = Inference::default().layout(self.files, file, &other.record.path).pattern;
            let Naming { instance, config, repeat, .. } = &self.request.naming;
            let flags = [("--instance", instance), ("--config", config), ("--repeat", repeat)];
            let given = flags.iter().filter(|own| own.1.is_some()).map(|own| own.0).join(" and ");
            format!(
                "tell them apart with --pattern '{pattern}'{}, where {{part}} would stand for MPI ranks; or load one file alone, with --repeat or --replace",
                if given.is_empty() { given } else { format!(" in place of {given}") }
            )
        })
    }

    /// The inner error concerns this file alone, and has changed nothing.
    pub fn place(
        &self,
        store: &mut Store,
        file: &Candidate,
        parsed: Parsed,
    ) -> Result<Result<Outcome, InputError>> {
        store.begin()?;
        let is_first = store.has_only_own_reports();
        // The same file under another run's name.
        let earlier = if is_first { None } else { file.earlier_reports(store)?.pop() };
        let misnamed = earlier.filter(|stored| {
            stored.record.run_part != file.run_part && file.is_source_of(&stored.record, &parsed)
        });
        let Ok(Content::Report(report)) = parsed.content else {
            return Ok(Err(missing::not_a_report(&file.path)));
        };
        let mut record = file.record(&report, parsed.checksum);
        let is_alone =
            is_first && self.shared.as_ref().is_some_and(|own| !own.contains(&file.run_part));
        let here = if is_alone { Vec::new() } else { store.reports_in(&file.run_part)? };
        let (own, others): (Vec<_>, Vec<_>) =
            here.iter().partition(|stored| stored.record.path == file.identity);
        let earlier_self = own.first().copied();
        let has_same_content = |own: &&StoredReport| own.record.summary.hash == record.summary.hash;
        let mut conflicting = store.rival(&others, &report)?;
        if self.request.strict {
            let staying =
                others.iter().filter(|own| conflicting.is_none_or(|other| other.id != own.id));
            let of_run = self.disagreement(&record, staying.copied().collect());
            if let Some(warning) = report.report.warnings.first().or(of_run.as_ref()) {
                return Ok(Err(warning.to_error()));
            }
        }
        if let Some(same) = earlier_self.filter(has_same_content) {
            rereading::confirm(store, same, file, report, record.checksum)?;
            return Ok(Ok(Outcome::Unchanged));
        }
        let leaving = conflicting.take_if(|other| self.is_about_to_move(other));
        let copy = conflicting.take_if(|other| has_same_content(other));
        let exactness =
            conflicting.map(|other| store.exactness(&report, other)).transpose()?.flatten();
        if exactness == Some(Ordering::Less) {
            [earlier_self, misnamed.as_ref()]
                .into_iter()
                .flatten()
                .try_for_each(|own| store.remove_report(own))?;
            return Ok(Ok(Outcome::Unchanged));
        }
        // If both files are in this command, --replace would swap them at every run.
        let may_replace = |other: &StoredReport| {
            self.request.replace && self.candidate(&other.record.path).is_none()
        };
        if let Some(other) = conflicting.filter(|other| exactness.is_none() && !may_replace(other))
        {
            return Ok(Err(conflict(file, other, self.fix(file, other))));
        }
        for stored in [earlier_self, misnamed.as_ref(), leaving, conflicting].into_iter().flatten()
        {
            store.remove_report(stored)?;
        }
        let earlier =
            [copy, conflicting.filter(|_| exactness.is_some()), earlier_self].into_iter().flatten();
        record.tags = earlier.flat_map(|own| own.record.tags.clone()).chain(record.tags).collect();
        match copy {
            None => store.add_report(record, report)?,
            Some(copy) if path_of(&copy.record.path).exists() => {
                store.update_report(
                    copy,
                    &ReportRecord { tags: record.tags, ..copy.record.clone() },
                )?;
            }
            Some(moved) => {
                let file = Candidate { tags: record.tags, ..file.clone() };
                rereading::confirm(store, moved, &file, report, record.checksum)?;
            }
        }
        Ok(Ok(match () {
            () if misnamed.is_some() => Outcome::Moved,
            () if earlier_self.or(conflicting).is_some() => Outcome::Replaced,
            () if copy.is_some() => Outcome::Unchanged,
            () => Outcome::Added,
        }))
    }

    /// The warning that `record` would get beside those of `others` that this command leaves alone.
    fn disagreement(
        &self,
        record: &ReportRecord,
        mut others: Vec<&StoredReport>,
    ) -> Option<Warning> {
        let beside = |others: &[&StoredReport]| {
            let records = others.iter().map(|own| &own.record).chain([record]);
            let totals = records.flat_map(ReportRecord::totals).collect_vec();
            disagreement(&totals).map(|(_, warning)| warning)
        };
        // Telling which reports are outdated reads their files, so it waits for a disagreement.
        beside(&others)?;
        others.retain(|own| !self.is_about_to_be_replaced(own));
        beside(&others)
    }

    /// Whether this same command has a file that will take the place of `stored` with other numbers.
    fn is_about_to_be_replaced(&self, stored: &StoredReport) -> bool {
        let ReportRecord { path, fingerprint, summary, .. } = &stored.record;
        let file = self.candidate(path);
        file.filter(|file| fingerprint.as_ref() != Some(&file.fingerprint.text)).is_some_and(|file| {
            matches!(file.parse().content, Ok(Content::Report(new)) if new.summary.hash != summary.hash)
        })
    }

    /// Whether this same command will load the unchanged file of `stored` into another run.
    fn is_about_to_move(&self, stored: &StoredReport) -> bool {
        let file = self.candidate(&stored.record.path);
        let file = file.filter(|file| file.is_unchanged_since(&stored.record));
        file.filter(|file| file.run_part != stored.record.run_part).is_some_and(|file| {
            let parsed = file.parse();
            matches!(parsed.content, Ok(Content::Report(_)))
                && file.is_source_of(&stored.record, &parsed)
        })
    }
}

pub fn conflict(file: &Candidate, other: &StoredReport, fix: &str) -> InputError {
    let ReportRecord { summary, path, .. } = &other.record;
    InputError::new(
        format!(
            "{} already has a {} report with other numbers: {path}",
            file.run_part, summary.kind
        ),
        "the two files were taken for the same run, and a run's reports never add",
        fix,
    )
}
