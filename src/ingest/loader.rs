//! Takes each candidate through reading and placing, and records what went wrong.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use super::candidate::{Candidate, Parsed};
use super::event::{Event, Note, Observer, Outcome, emit_new_warnings};
use super::extractions::StoredExtractions;
use super::found::Found;
use super::identity::{identity, path_of};
use super::non_reports::{self, LoadedNames};
use super::placement::Placement;
use super::request::Request;
use super::{members, pipeline, rereading};
use crate::input::error::InputError;
use crate::profile::report::Place;
use crate::readers::{self, Content};
use crate::store::report_record::ReportRecord;
use crate::store::{EncodedReport, Store};

pub fn load(
    store: &mut Store,
    request: &Request,
    found: &Found,
    should_stop: &mut dyn FnMut() -> bool,
    observe: Observer<'_>,
) -> Result<()> {
    let problem_paths = clear_obsolete_problems(store, request)?;
    let placement = Placement::new(&found.candidates, request);
    let mut loader = Loader { request, placement, problem_paths, skipped: Vec::new(), observe };
    for (path, error) in &found.unreadable {
        (loader.observe)(Event::Failed { path, error });
        store.record_problem(&identity(path), None, error)?;
    }
    let to_read = loader.without_unchanged(store, &found.candidates)?;
    let (to_read, lacking_tool): (Vec<_>, Vec<_>) = to_read
        .iter()
        .map(|(found, extended)| extended.as_deref().unwrap_or(found))
        .partition(|candidate| candidate.folder_reader.is_none_or(|reader| (reader.has_tool)()));
    pipeline::read_and_write(store, &to_read, |store, candidate, parsed| {
        loader.write(store, candidate, parsed)?;
        Ok(!should_stop())
    })?;
    for folder in lacking_tool {
        // Reports that were exported from it have taken its place.
        let in_run = store.reports_in(&folder.run_part)?;
        if !in_run.is_empty() && in_run.iter().all(|stored| stored.record.path != folder.identity) {
            loader.succeed(store, folder, Event::Skipped)?;
        } else {
            loader.write(store, folder, folder.parse())?;
        }
    }
    loader.finish_skipped(store)?;
    store.commit()?;
    emit_new_warnings(store, loader.observe);
    Ok(())
}

/// Clears the problems of requested paths that are gone, or are ordinary folders that can now be
/// listed. Returns the paths that still have a problem or a warning.
fn clear_obsolete_problems(store: &mut Store, request: &Request) -> Result<HashSet<String>> {
    let roots: Vec<String> = request.paths.iter().map(|root| identity(root)).collect();
    let is_obsolete = |path: &String| {
        let (identity, path) = (Path::new(path), &path_of(path));
        roots.iter().any(|root| identity.starts_with(root))
            && (path.try_exists().is_ok_and(|exists| !exists)
                || (path.read_dir().is_ok() && readers::of_folder(path).is_none()))
    };
    let (obsolete, remaining): (HashSet<_>, _) =
        store.paths_with_problems()?.into_iter().partition(is_obsolete);
    obsolete.iter().try_for_each(|path| store.clear_problem(path))?;
    Ok(remaining)
}

/// A file, and a copy with more extractions if its stored report has more.
type ToRead<'c> = (&'c Candidate, Option<Box<Candidate>>);

struct Loader<'l, 'o> {
    request: &'l Request,
    placement: Placement<'l>,
    problem_paths: HashSet<String>,
    /// The files that are not reports, and whether each is empty.
    skipped: Vec<(Candidate, bool)>,
    observe: Observer<'o>,
}

impl Loader<'_, '_> {
    /// Reports the candidates that need no reading, and returns the others.
    fn without_unchanged<'c>(
        &mut self,
        store: &Store,
        candidates: &'c [Candidate],
    ) -> Result<Vec<ToRead<'c>>> {
        if store.is_first_load() {
            return Ok(candidates.iter().map(|candidate| (candidate, None)).collect());
        }
        let warned =
            if self.request.strict { store.paths_with_warnings()? } else { HashSet::new() };
        let is_current = |candidate: &Candidate, record: &ReportRecord| {
            record.fingerprint.as_ref() == Some(&candidate.fingerprint.text)
                && record.run_part == candidate.run_part
                && (record.given_names.is_none() || record.given_names == candidate.given_names)
                && candidate.tags.iter().all(|(name, value)| record.tags.get(name) == Some(value))
                && candidate.extractions.iter().all(|new| record.readers.contains_key(&new.reader))
                && !readers::are_outdated(&record.readers)
                && !self.problem_paths.contains(&candidate.identity)
                && !warned.contains(&candidate.identity)
        };
        let (mut to_read, mut extractions) = (Vec::new(), StoredExtractions::default());
        store.reading(|| {
            for candidate in candidates {
                match store.latest_from(&candidate.identity)? {
                    Some(stored) if is_current(candidate, &stored.record) => {
                        let kind = &stored.record.summary.kind;
                        (self.observe)(placed(candidate, kind, Outcome::Unchanged));
                    }
                    stored => {
                        let extended = stored
                            .and_then(|stored| extractions.added_to(candidate, &stored.record));
                        to_read.push((candidate, extended.map(Box::new)));
                    }
                }
            }
            Ok(to_read)
        })
    }

    fn write(&mut self, store: &mut Store, candidate: &Candidate, parsed: Parsed) -> Result<()> {
        if parsed.is_recording
            && let Some(stored) = store.latest_from(&candidate.identity)?
            && stored.record.run_part == candidate.run_part
            && candidate.is_source_of(&stored.record, &parsed)
            && let Some(reason) = rereading::reason_to_keep(store, &stored, &parsed)?
        {
            (self.observe)(Event::Note(Note::KeptAsStored {
                path: candidate.path.clone(),
                reason,
            }));
            let event = placed(candidate, &stored.record.summary.kind, Outcome::Unchanged);
            return self.succeed(store, candidate, event);
        }
        if let Ok(Content::Members(members)) = parsed.content {
            return self.write_members(store, candidate, members, parsed.checksum);
        }
        let error = match &parsed.content {
            Ok(Content::Report(report)) => {
                let kind = report.summary.kind.clone();
                match self.placement.place(store, candidate, parsed)? {
                    Ok(outcome) => {
                        return self.succeed(store, candidate, placed(candidate, &kind, outcome));
                    }
                    Err(error) => error,
                }
            }
            Ok(Content::PastALimit(error)) if candidate.is_named_by_user => error.clone(),
            Ok(_) if candidate.is_named_by_user => non_reports::not_a_report(&candidate.path),
            Ok(_) if store.latest_from(&candidate.identity)?.is_some() => {
                non_reports::no_longer_a_report()
            }
            Ok(content) => {
                self.skipped.push((candidate.clone(), matches!(content, Content::Empty)));
                return Ok(());
            }
            Err(error) => error.clone(),
        };
        self.fail(store, candidate, &error)
    }

    fn write_members(
        &mut self,
        store: &mut Store,
        file: &Candidate,
        members: Vec<(Place, EncodedReport)>,
        checksum: Option<String>,
    ) -> Result<()> {
        self.placement.assume_all_runs_shared();
        match members::place(store, self.request, file, members, checksum)? {
            Ok(placed) => {
                placed.iter().try_for_each(|members::Placed { run_part, kind, outcome }| {
                    let event =
                        Event::Placed { path: &file.path, kind, run_part, outcome: *outcome };
                    self.succeed(store, file, event)
                })
            }
            Err(error) => self.fail(store, file, &error),
        }
    }

    /// Warns about skipped files that are named like reports, which is known only after the load.
    fn finish_skipped(&mut self, store: &mut Store) -> Result<()> {
        if self.skipped.is_empty() {
            return Ok(());
        }
        let names = LoadedNames::of(store)?;
        for (candidate, is_empty) in std::mem::take(&mut self.skipped) {
            match names.warning(&candidate, is_empty) {
                None => self.succeed(store, &candidate, Event::Skipped)?,
                Some(warning) if self.request.strict => {
                    self.fail(store, &candidate, &warning.to_error())?;
                }
                Some(warning) => {
                    (self.observe)(Event::Skipped);
                    let run = &candidate.run_part.run;
                    store.record_file_warning(&candidate.identity, run, warning)?;
                }
            }
        }
        Ok(())
    }

    fn succeed(
        &mut self,
        store: &mut Store,
        candidate: &Candidate,
        event: Event<'_>,
    ) -> Result<()> {
        (self.observe)(event);
        emit_new_warnings(store, self.observe);
        match self.problem_paths.contains(&candidate.identity) {
            true => store.clear_problem(&candidate.identity),
            false => Ok(()),
        }
    }

    fn fail(&mut self, store: &mut Store, candidate: &Candidate, error: &InputError) -> Result<()> {
        (self.observe)(Event::Failed { path: &candidate.path, error });
        store.record_problem(&candidate.identity, Some(&candidate.run_part.run), error)
    }
}

fn placed<'e>(candidate: &'e Candidate, kind: &'e str, outcome: Outcome) -> Event<'e> {
    Event::Placed { path: &candidate.path, kind, run_part: &candidate.run_part, outcome }
}
