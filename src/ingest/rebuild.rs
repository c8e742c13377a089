//! Applies this release's readers and rules to what is stored.

use std::io::ErrorKind;

use anyhow::Result;
use itertools::Itertools;

use super::candidate::{Candidate, Parsed};
use super::extractions::StoredExtractions;
use super::identity::path_of;
use super::{
    Event, Observer, Outcome, members, missing, pipeline, placement, rereading, tell_warnings,
};
use crate::input::error::InputError;
use crate::profile::report::Tags;
use crate::readers::{self, Content};
use crate::store::Store;
use crate::store::database::Database;
use crate::store::reports::{ReportRecord, StoredReport};

/// A kill undoes at most this many runs, and other writers get a turn in between.
const RUNS_PER_COMMIT: usize = 500;

#[derive(Default)]
pub struct Rebuilt {
    pub runs: usize,
    /// Reports that were read again, and those of them whose names or numbers changed.
    pub read: usize,
    pub corrected: usize,
    /// The path of each report that could not be read again, and why.
    pub kept: Vec<(String, String)>,
}

pub fn rebuild(database: &Database, observe: Observer<'_>) -> Result<Rebuilt> {
    // Unlike `ingest`, this makes no database where there is none.
    database.open_for_reading()?;
    let mut store = Store::open(database)?;
    store.commit()?;
    let mut rebuilt = Rebuilt::default();
    let (mut files, mut extractions) = (Vec::new(), StoredExtractions::default());
    // A file of many runs is read once for all of them.
    let source =
        |own: &StoredReport| (own.record.path.clone(), own.record.checksum.clone().ok_or(own.id));
    for StoredReport { record, .. } in store.all_reports()?.into_iter().unique_by(source) {
        match file_of(&record) {
            Ok(file) => files.push(extractions.added_to(&file, &record).unwrap_or(file)),
            Err(reason) => rebuilt.kept.push((record.path, reason)),
        }
    }
    let files = files.iter().sorted_by_key(|file| &file.run_part).collect_vec();
    observe(Event::Found(files.len()));
    pipeline::read_and_write(&mut store, &files, |store, file, parsed| {
        match read_again(store, file, parsed)? {
            Reread::Kept(reason) => {
                observe(Event::Skipped);
                rebuilt.kept.push((file.identity.clone(), reason));
            }
            Reread::Failed(error) => {
                observe(Event::Failed { path: &file.path, error: &error });
                store.record_problem(&file.identity, Some(&file.run_part.run), &error)?;
                rebuilt.kept.push((file.identity.clone(), "it has an error".to_owned()));
            }
            Reread::Done(outcome) => {
                observe(Event::Placed {
                    path: &file.path,
                    kind: "",
                    run_part: &file.run_part,
                    outcome,
                });
                store.clear_trouble(&file.identity)?;
                rebuilt.read += 1;
                rebuilt.corrected += usize::from(outcome == Outcome::Replaced);
            }
        }
        Ok(true)
    })?;
    rebuilt.runs = derive_all(&mut store)?;
    tell_warnings(&mut store, observe);
    Ok(rebuilt)
}

/// The file that a report came from, in the report's own run, or why there is none.
fn file_of(record: &ReportRecord) -> Result<Candidate, String> {
    const GONE: &str = "the file is gone";
    let path = path_of(&record.path);
    let metadata = path.metadata().map_err(|error| match error.kind() {
        ErrorKind::NotFound => GONE.to_owned(),
        _ => error.to_string(),
    })?;
    let folder_reader = metadata.is_dir().then(|| readers::of_folder(&path)).flatten();
    // A pipe, such as /dev/stdin, does not give its report twice.
    if folder_reader.is_none() && !metadata.is_file() {
        return Err(GONE.to_owned());
    }
    let name = (record.run_part.clone(), Tags::new());
    Ok(Candidate::new(path, record.path.clone(), &metadata, folder_reader, name).as_stored(record))
}

enum Reread {
    Done(Outcome),
    /// What is stored stays, for this reason.
    Kept(String),
    /// This release finds an error in the file. What is stored stays.
    Failed(InputError),
}

fn read_again(store: &mut Store, file: &Candidate, parsed: Parsed) -> Result<Reread> {
    store.begin()?;
    let here = store.reports_in(&file.run_part)?;
    let (own, others): (Vec<_>, Vec<_>) =
        here.iter().partition(|stored| stored.record.path == file.identity);
    let Some(stored) = own.into_iter().find(|own| file.is_source_of(&own.record, &parsed)) else {
        return Ok(Reread::Kept("the file has changed, which is a job for `ingest`".to_owned()));
    };
    if let Some(reason) = rereading::reason_to_keep(store, stored, &parsed)? {
        return Ok(Reread::Kept(reason));
    }
    let report = match parsed.content {
        Ok(Content::Report(report)) => report,
        Ok(Content::Members(all)) => {
            return Ok(match members::confirm(store, file, all, parsed.checksum)? {
                true => Reread::Done(Outcome::Unchanged),
                false => {
                    Reread::Kept("it now gives other runs, which is a job for `ingest`".to_owned())
                }
            });
        }
        Ok(_) => return Ok(Reread::Failed(missing::no_longer_a_report())),
        Err(error) => return Ok(Reread::Failed(error)),
    };
    if report.summary.hash == stored.record.summary.hash {
        rereading::confirm(store, stored, file, report, parsed.checksum)?;
        return Ok(Reread::Done(Outcome::Unchanged));
    }
    match store.rival(&others, &report)? {
        Some(other) if other.record.summary.hash != report.summary.hash => {
            return Ok(Reread::Failed(placement::conflict(
                file,
                other,
                "tell them apart with `ingest --pattern`",
            )));
        }
        // It turns out to be a copy of another report of the run.
        Some(_) => store.remove_report(stored)?,
        None => {
            let loaded_at = stored.record.loaded_at.clone();
            let record = ReportRecord { loaded_at, ..file.record(&report, parsed.checksum) };
            store.remove_report(stored)?;
            store.add_report(record, report)?;
        }
    }
    Ok(Reread::Done(Outcome::Replaced))
}

/// Gives the number of runs.
fn derive_all(store: &mut Store) -> Result<usize> {
    let (runs, stems) = store.runs_and_stems()?;
    for some in runs.chunks(RUNS_PER_COMMIT) {
        some.iter().try_for_each(|run| store.mark_run(*run))?;
        store.commit()?;
    }
    stems.iter().try_for_each(|stem| store.mark_stem(stem))?;
    store.commit()?;
    Ok(runs.len())
}
