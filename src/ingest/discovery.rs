//! Lists the files under the user's paths, and names each one's run.

use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

use super::Request;
use super::fingerprint::FileFingerprint;
use crate::campaign::run::RunPart;
use crate::input::error::InputError;
use crate::profile::report::Tags;
use crate::readers;

/// Jobs write under such names until a report is complete; `perf record` keeps the run before.
const UNFINISHED_ENDINGS: &[&str] = &[".tmp", ".part", ".partial", "~", ".data.old"];

/// A file or result directory that may be a report.
#[derive(Clone)]
pub struct Candidate {
    /// As the user wrote it.
    pub path: PathBuf,
    /// The same from any working directory.
    pub identity: String,
    pub is_named_by_user: bool,
    pub is_vtune_result: bool,
    pub bytes: u64,
    pub fingerprint: FileFingerprint,
    pub place: RunPart,
    pub tags: Tags,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TableKind {
    FoundFeatures,
    Features,
    Runs,
}

#[derive(Default)]
pub struct Found {
    /// In order of run, then path.
    pub candidates: Vec<Candidate>,
    pub tables: Vec<(PathBuf, TableKind)>,
    pub skipped: usize,
    pub unreadable: Vec<(PathBuf, InputError)>,
}

/// An absolute path without `..`, in which a link keeps its own name.
pub fn identity(path: &Path) -> String {
    let mut clean = PathBuf::new();
    for component in std::path::absolute(path).unwrap_or_else(|_| path.into()).components() {
        match component {
            Component::ParentDir => drop(clean.pop()),
            other => clean.push(other),
        }
    }
    clean.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

pub fn discover(request: &Request, database: &Path) -> Found {
    let mut found = Found::default();
    let named = [(&request.features, TableKind::Features), (&request.runs, TableKind::Runs)];
    let named: Vec<_> =
        named.into_iter().filter_map(|(path, kind)| Some((path.clone()?, kind))).collect();
    let mut not_reports: Vec<String> = named.iter().map(|(path, _)| identity(path)).collect();
    not_reports.push(identity(database) + "-journal");
    for root in &request.paths {
        let features = root.join("features.csv");
        if features.is_file() && !not_reports.contains(&identity(&features)) {
            not_reports.push(identity(&features));
            found.tables.push((features, TableKind::FoundFeatures));
        }
        walk(root, request, database, &not_reports, &mut found);
    }
    found.tables.extend(named);
    found.candidates.sort_by(|a, b| (&a.place, &a.identity).cmp(&(&b.place, &b.identity)));
    found.candidates =
        found.candidates.into_iter().unique_by(|candidate| candidate.identity.clone()).collect();
    found
}

fn walk(
    root: &Path,
    request: &Request,
    database: &Path,
    not_reports: &[String],
    found: &mut Found,
) {
    let root_identity = identity(root);
    let below_root = if root.is_dir() {
        root_identity.len() + 1
    } else {
        root_identity.rfind('/').map_or(0, |slash| slash + 1)
    };
    // Closing any handle of the database would drop this process's locks on it, so it must not be
    // read under another name either. Its size is a whole number of pages.
    let database = database.canonicalize().ok();
    let is_database = |path: &Path, bytes: u64| {
        bytes.is_multiple_of(512) && database.is_some() && path.canonicalize().ok() == database
    };
    let mut result_depth = None;
    let mut entries = WalkDir::new(root).follow_links(true).into_iter();
    while let Some(entry) = entries.next() {
        let (entry, metadata) = match entry {
            Ok(entry) => match entry.path().metadata() {
                Ok(metadata) => (entry, metadata),
                Err(_) => continue,
            },
            Err(error) => {
                let path = error.path().unwrap_or(root).to_owned();
                let is_root = error.depth() == 0;
                // A link may dangle or loop, and a job may delete a file just after it was listed.
                match error
                    .into_io_error()
                    .filter(|error| is_root || error.kind() != std::io::ErrorKind::NotFound)
                {
                    Some(error) => found.unreadable.push((path, error.into())),
                    None => found.skipped += 1,
                }
                continue;
            }
        };
        result_depth = result_depth.filter(|&depth| entry.depth() > depth);
        let is_folder = metadata.is_dir();
        // Within a result directory, only reports exported beside its data are looked at.
        if is_folder && (is_unfinished(&entry) || result_depth.is_some()) {
            entries.skip_current_dir();
            continue;
        }
        if is_folder && !readers::is_vtune_result(entry.path()) {
            continue;
        }
        result_depth = result_depth.or(is_folder.then_some(entry.depth()));
        let below = entry.path().strip_prefix(root).unwrap_or(entry.path()).to_string_lossy();
        let identity = if below.is_empty() {
            root_identity.clone()
        } else {
            format!("{}/{below}", root_identity.trim_end_matches('/'))
        };
        if not_reports.contains(&identity) || is_database(entry.path(), metadata.len()) {
            continue;
        }
        let is_readable =
            entry.depth() == 0 || is_folder || (metadata.is_file() && !is_unfinished(&entry));
        let Some((place, tags)) =
            request.naming.name(&identity, below_root, is_folder).filter(|_| is_readable)
        else {
            found.skipped += 1;
            continue;
        };
        let fingerprint = if is_folder {
            FileFingerprint::of_vtune_result(entry.path())
        } else {
            FileFingerprint::of_file(&metadata)
        };
        let is_named_by_user = entry.depth() == 0;
        found.candidates.push(Candidate {
            path: entry.into_path(),
            identity,
            is_named_by_user,
            is_vtune_result: is_folder,
            bytes: metadata.len(),
            fingerprint,
            place,
            tags,
        });
    }
}

fn is_unfinished(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() > 0
        && (name.starts_with('.') || UNFINISHED_ENDINGS.iter().any(|ending| name.ends_with(ending)))
}
