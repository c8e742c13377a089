//! Takes each candidate through reading and placing, and records what went wrong.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use super::candidate::{Candidate, Parsed};
use super::discovery::Found;
use super::extractions::StoredExtractions;
use super::identity::{identity, path_of};
use super::missing::{self, LoadedNames};
use super::placement::Placement;
use super::{Event, Observer, Outcome, Request, members, pipeline, rereading, tell_warnings};
use crate::input::error::InputError;
use crate::profile::report::Place;
use crate::readers::{self, Content};
use crate::store::reports::ReportRecord;
use crate::store::{EncodedReport, Store};

pub fn load(
    store: &mut Store,
    request: &Request,
    found: &Found,
    should_stop: &mut dyn FnMut() -> bool,
    observe: Observer<'_>,
) -> Result<()> {
    let troubled = forget_vanished_trouble(store, request)?;
    let placement = Placement::new(&found.candidates, request);
    let mut loader = Loader { request, placement, troubled, skipped: Vec::new(), observe };
    for (path, error) in &found.unreadable {
        (loader.observe)(Event::Failed { path, error });
        store.record_problem(&identity(path), None, error)?;
    }
    let to_read = loader.without_unchanged(store, &found.candidates)?;
    let (to_read, lacking_tool): (Vec<_>, Vec<_>) = to_read
        .iter()
        .map(|(found, extended)| extended.as_deref().unwrap_or(found))
        .partition(|candidate| candidate.folder_reader.is_none_or(|reader| reader.has_tool()));
    pipeline::read_and_write(store, &to_read, |store, candidate, parsed| {
        loader.write(store, candidate, parsed)?;
        Ok(!should_stop())
    })?;
    for folder in lacking_tool {
        // Reports that were exported from it have taken its place.
        let here = store.reports_in(&folder.run_part)?;
        if !here.is_empty() && here.iter().all(|stored| stored.record.path != folder.identity) {
            loader.succeed(store, folder, Event::Skipped)?;
        } else {
            loader.write(store, folder, folder.parse())?;
        }
    }
    loader.finish_skipped(store)?;
    store.commit()?;
    tell_warnings(store, loader.observe);
    Ok(())
}

/// The paths with a problem or a warning, less those under the requested paths that are gone or
/// are ordinary folders that can be listed again.
fn forget_vanished_trouble(store: &mut Store, request: &Request) -> Result<HashSet<String>> {
    let roots: Vec<String> = request.paths.iter().map(|root| identity(root)).collect();
    let is_over = |path: &String| {
        let (identity, path) = (Path::new(path), &path_of(path));
        roots.iter().any(|root| identity.starts_with(root))
            && (path.try_exists().is_ok_and(|exists| !exists)
                || (path.read_dir().is_ok() && readers::of_folder(path).is_none()))
    };
    let (over, remaining): (HashSet<_>, _) = store.troubled_paths()?.into_iter().partition(is_over);
    over.iter().try_for_each(|path| store.clear_trouble(path))?;
    Ok(remaining)
}

/// A file, and any copy of it that has the extractions of its stored report too.
type ToRead<'c> = (&'c Candidate, Option<Box<Candidate>>);

struct Loader<'l, 'o> {
    request: &'l Request,
    placement: Placement<'l>,
    troubled: HashSet<String>,
    /// The files that are no reports, and whether each is empty.
    skipped: Vec<(Candidate, bool)>,
    observe: Observer<'o>,
}

impl Loader<'_, '_> {
    /// Reports the candidates that need no reading, and gives the others.
    fn without_unchanged<'c>(
        &mut self,
        store: &Store,
        candidates: &'c [Candidate],
    ) -> Result<Vec<ToRead<'c>>> {
        if store.has_only_own_reports() {
            return Ok(candidates.iter().map(|own| (own, None)).collect());
        }
        let warned =
            if self.request.strict { store.paths_with_warnings()? } else { HashSet::new() };
        let is_current = |candidate: &Candidate, record: &ReportRecord| {
            record.fingerprint.as_ref() == Some(&candidate.fingerprint.text)
                && record.run_part == candidate.run_part
                && (record.given_names.is_none() || record.given_names == candidate.given_names)
                && candidate.tags.iter().all(|(name, value)| record.tags.get(name) == Some(value))
                && candidate.extractions.iter().all(|own| record.readers.contains_key(&own.reader))
                && !readers::are_outdated(&record.readers)
                && !self.troubled.contains(&candidate.identity)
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
                        let extended =
                            stored.and_then(|own| extractions.added_to(candidate, &own.record));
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
            let note =
                format!("{} stays as it was read before: {reason}", candidate.path.display());
            (self.observe)(Event::Note(note));
            let event = placed(candidate, &stored.record.summary.kind, Outcome::Unchanged);
            return self.succeed(store, candidate, event);
        }
        if let Ok(Content::Members(all)) = parsed.content {
            return self.write_members(store, candidate, all, parsed.checksum);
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
            Ok(_) if candidate.is_named_by_user => missing::not_a_report(&candidate.path),
            Ok(_) if store.latest_from(&candidate.identity)?.is_some() => {
                missing::no_longer_a_report()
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
        all: Vec<(Place, EncodedReport)>,
        checksum: Option<String>,
    ) -> Result<()> {
        self.placement.expect_others_anywhere();
        match members::place(store, self.request, file, all, checksum)? {
            Ok(placed) => placed.iter().try_for_each(|own| {
                let members::Placed { run_part, kind, outcome } = own;
                self.succeed(
                    store,
                    file,
                    Event::Placed { path: &file.path, kind, run_part, outcome: *outcome },
                )
            }),
            Err(error) => self.fail(store, file, &error),
        }
    }

    /// Only when all else has loaded is it known which skipped files are named like reports.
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
                    store.record_file_warning(
                        &candidate.identity,
                        &candidate.run_part.run,
                        warning,
                    )?;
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
        tell_warnings(store, self.observe);
        match self.troubled.contains(&candidate.identity) {
            true => store.clear_trouble(&candidate.identity),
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
