//! Takes candidates through reading and placing, and commits as it goes.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::discovery::{Candidate, identity};
use super::pipeline::{self, Parsed};
use super::placement::Placer;
use super::{Event, Observer, Outcome, Request};
use crate::campaign::run::RunKey;
use crate::input::error::InputError;
use crate::readers;
use crate::store::Store;

/// The most work that a kill can undo, and about the longest that others wait for the lock.
const COMMIT_EVERY: Duration = Duration::from_millis(400);

/// A file of this size is read in a small part of that time.
const SMALL_FILE_BYTES: u64 = 4 << 20;

pub fn load(
    store: &mut Store,
    request: &Request,
    candidates: &[Candidate],
    should_stop: &mut dyn FnMut() -> bool,
    observe: Observer<'_>,
) -> Result<()> {
    let problems = forget_vanished_problems(store, request)?;
    let stored =
        store.latest_from(candidates.iter().map(|candidate| candidate.identity.as_str()))?;
    let (mut to_read, mut unreadable_results) = (Vec::new(), Vec::new());
    let has_vtune = std::cell::LazyCell::new(readers::vtune_is_installed);
    for (candidate, stored) in candidates.iter().zip(stored) {
        let unchanged = stored.map(|stored| stored.record).filter(|record| {
            let has_tags =
                candidate.tags.iter().all(|(name, value)| record.tags.get(name) == Some(value));
            record.fingerprint.as_ref() == Some(&candidate.fingerprint.text)
                && record.place == candidate.place
                && has_tags
        });
        match unchanged.filter(|_| !problems.contains(&candidate.identity)) {
            Some(record) => observe(Event::Placed {
                path: &candidate.path,
                kind: &record.kind,
                place: &record.place,
                outcome: Outcome::Unchanged,
            }),
            None if candidate.is_vtune_result && !*has_vtune => unreadable_results.push(candidate),
            None => to_read.push(candidate),
        }
    }
    let mut loader =
        Loader { store, placer: Placer::new(candidates, request.replace), problems, observe };
    loader.read_and_write(&to_read, should_stop)?;
    for result in unreadable_results {
        // Reports exported from it have taken its place.
        let is_exported = !loader.store.reports_in(&result.place)?.is_empty();
        let unnamed = Candidate { is_named_by_user: false, ..result.clone() };
        loader
            .write(&unnamed, if is_exported { Ok(None) } else { pipeline::parse(&result.path) })?;
    }
    loader.store.commit()
}

/// The recorded problems, less those of files that are gone from the requested paths.
fn forget_vanished_problems(store: &mut Store, request: &Request) -> Result<HashSet<String>> {
    let roots: Vec<String> = request.paths.iter().map(|root| identity(root)).collect();
    let is_gone = |path: &String| {
        !Path::new(path).exists() && roots.iter().any(|root| Path::new(path).starts_with(root))
    };
    let (gone, remaining): (HashSet<_>, _) = store.problem_paths()?.into_iter().partition(is_gone);
    gone.iter().try_for_each(|path| store.clear_problem(path))?;
    Ok(remaining)
}

struct Loader<'l> {
    store: &'l mut Store,
    placer: Placer<'l>,
    problems: HashSet<String>,
    observe: Observer<'l>,
}

impl Loader<'_> {
    fn read_and_write(
        &mut self,
        candidates: &[&Candidate],
        should_stop: &mut dyn FnMut() -> bool,
    ) -> Result<()> {
        let are_small = candidates
            .iter()
            .all(|candidate| candidate.bytes < SMALL_FILE_BYTES && !candidate.is_vtune_result);
        pipeline::read_all(
            candidates.iter().map(|candidate| candidate.path.as_path()).collect(),
            are_small,
            |mut pipeline| {
                let mut last_commit = Instant::now();
                let mut current_run: Option<&RunKey> = None;
                let mut candidates = candidates.iter().peekable();
                while let Some(candidate) = candidates.peek().filter(|_| !should_stop()) {
                    let starts_run = current_run != Some(&candidate.place.run);
                    // A run of many parts is derived anew at every commit, so commits prefer to fall between runs.
                    if last_commit.elapsed() > COMMIT_EVERY * if starts_run { 1 } else { 10 } {
                        self.store.commit()?;
                        last_commit = Instant::now();
                    } else if starts_run {
                        self.store.derive_changed_runs()?;
                    }
                    match pipeline.next(COMMIT_EVERY) {
                        Some(parsed) => {
                            current_run = Some(&candidate.place.run);
                            self.write(candidate, parsed)?;
                            candidates.next();
                        }
                        None => self.store.commit()?,
                    }
                }
                Ok(())
            },
        )
    }

    fn write(&mut self, candidate: &Candidate, parsed: Parsed) -> Result<()> {
        let Candidate { path, place, identity, .. } = candidate;
        let outcome = match &parsed {
            Ok(Some(report)) => self
                .placer
                .place(self.store, candidate, report)?
                .map(|outcome| Event::Placed { path, kind: &report.kind, place, outcome }),
            Ok(None) if candidate.is_named_by_user => Err(not_a_report()),
            Ok(None) => Ok(Event::Skipped),
            Err(error) => Err(error.clone()),
        };
        match outcome {
            Ok(event) => {
                (self.observe)(event);
                if self.problems.contains(identity) {
                    self.store.clear_problem(identity)
                } else {
                    Ok(())
                }
            }
            Err(error) => {
                (self.observe)(Event::Failed { path, error: &error });
                self.store.record_problem(identity, &error)
            }
        }
    }
}

fn not_a_report() -> InputError {
    InputError::new(
        "this is not a report",
        "it does not start like any VTune or perf output, or folded stacks",
        "export it with `vtune -report hotspots -format csv` or `perf report --stdio`; a feature table goes to --features",
    )
    .at(1)
}
