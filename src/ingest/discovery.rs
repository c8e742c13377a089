//! Lists the files under the user's paths, and names each one's run.

use std::fs::Metadata;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::Request;
use super::candidate::Candidate;
use crate::input::error::InputError;
use crate::readers::{self, Reader};

/// Jobs write under such names until a report is complete.
const UNFINISHED_ENDINGS: &[&str] = &[".tmp", ".part", ".partial", "~"];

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
    let named = [(&request.features, TableKind::Features), (&request.runs, TableKind::Runs)];
    let named: Vec<_> =
        named.into_iter().filter_map(|(path, kind)| Some((path.clone()?, kind))).collect();
    let mut not_reports: Vec<String> = named.iter().map(|(path, _)| identity(path)).collect();
    not_reports.push(identity(database) + "-journal");
    let database = database.canonicalize().ok();
    let mut search = Search { request, database, not_reports, found: Found::default() };
    for root in &request.paths {
        let features = root.join("features.csv");
        if features.is_file() && !search.not_reports.contains(&identity(&features)) {
            search.not_reports.push(identity(&features));
            search.found.tables.push((features, TableKind::FoundFeatures));
        }
        search.walk(root);
    }
    let mut found = search.found;
    found.tables.extend(named);
    if request.paths.len() > 1 {
        // Roots may overlap, and name one file in two ways.
        found
            .candidates
            .sort_by(|a, b| (&a.identity, &a.run_part).cmp(&(&b.identity, &b.run_part)));
        found.candidates.dedup_by(|later, first| later.identity == first.identity);
    }
    found
        .candidates
        .sort_unstable_by(|a, b| (&a.run_part, &a.identity).cmp(&(&b.run_part, &b.identity)));
    found
}

struct Search<'s> {
    request: &'s Request,
    database: Option<PathBuf>,
    not_reports: Vec<String>,
    found: Found,
}

struct Root<'r> {
    path: &'r Path,
    identity: String,
    /// Where its folder ends in the identity of a file below it.
    folder_end: usize,
}

impl Search<'_> {
    fn walk(&mut self, path: &Path) {
        let identity = identity(path);
        let folder_end = match path.is_dir() {
            true => identity.len() + 1,
            false => identity.rfind('/').map_or(0, |slash| slash + 1),
        };
        let root = Root { path, identity, folder_end };
        // A file that marks its folder as a recording comes first, before that folder's subfolders.
        let walk = WalkDir::new(path).follow_links(true).sort_by_key(|own| marked(own).is_none());
        let mut entries = walk.into_iter();
        // The depth of the entries of the recording that the walk is in.
        let mut recording_depth = None;
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let (own, depth) = (error.path().unwrap_or(path).to_owned(), error.depth());
                    self.note_failure(own, depth, error.into_io_error());
                    continue;
                }
            };
            recording_depth = recording_depth.filter(|&depth| entry.depth() >= depth);
            if entry.file_type().is_dir() || (entry.depth() == 0 && path.is_dir()) {
                // Within a recording, only reports exported beside its data are looked at.
                if is_unfinished(&entry) || recording_depth.is_some() {
                    entries.skip_current_dir();
                }
                continue;
            }
            let reader = marked(&entry).filter(|_| entry.depth() > 0 && recording_depth.is_none());
            if let Some((reader, folder)) = reader.zip(entry.path().parent()) {
                recording_depth = Some(entry.depth());
                self.consider(&root, folder, entry.depth() - 1, Some(reader));
            }
            match is_unfinished(&entry) || !(entry.file_type().is_file() || entry.depth() == 0) {
                true => self.found.skipped += usize::from(!self.is_no_report(&root, entry.path())),
                false => self.consider(&root, entry.path(), entry.depth(), None),
            }
        }
    }

    fn consider(
        &mut self,
        root: &Root<'_>,
        path: &Path,
        depth: usize,
        folder_reader: Option<&'static dyn Reader>,
    ) {
        let metadata = match path.metadata() {
            Ok(metadata) => metadata,
            Err(error) => return self.note_failure(path.to_owned(), depth, Some(error)),
        };
        let identity = root.identity_of(path);
        if self.not_reports.contains(&identity) || self.is_database(path, &metadata) {
            return;
        }
        match self.request.naming.name(&identity, root.folder_end, folder_reader.is_some()) {
            Some(name) => self.found.candidates.push(Candidate {
                is_named_by_user: depth == 0,
                ..Candidate::new(path.to_owned(), identity, &metadata, folder_reader, name)
            }),
            None => self.found.skipped += 1,
        }
    }

    fn is_no_report(&self, root: &Root<'_>, path: &Path) -> bool {
        self.not_reports.contains(&root.identity_of(path))
    }

    /// Closing any handle of the database would drop this process's locks on it, so it must not be
    /// read under another name either. Its size is a whole number of pages.
    fn is_database(&self, path: &Path, metadata: &Metadata) -> bool {
        metadata.len().is_multiple_of(512)
            && self.database.is_some()
            && path.canonicalize().ok() == self.database
    }

    /// A link may dangle or loop, and a job may delete a file just after it was listed.
    fn note_failure(&mut self, path: PathBuf, depth: usize, error: Option<std::io::Error>) {
        match error.filter(|error| depth == 0 || error.kind() != ErrorKind::NotFound) {
            Some(error) => self.found.unreadable.push((path, error.into())),
            None => self.found.skipped += 1,
        }
    }
}

impl Root<'_> {
    fn identity_of(&self, path: &Path) -> String {
        match path.strip_prefix(self.path).unwrap_or(path).to_string_lossy() {
            below if below.is_empty() => self.identity.clone(),
            below => [self.identity.trim_end_matches('/'), &below].join("/"),
        }
    }
}

/// The reader for which `entry` marks its folder as a recording.
fn marked(entry: &DirEntry) -> Option<&'static dyn Reader> {
    let reader = readers::of_folder_with(&entry.file_name().to_string_lossy());
    reader.filter(|_| !entry.file_type().is_dir())
}

fn is_unfinished(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_temporary = UNFINISHED_ENDINGS.iter().any(|ending| name.ends_with(ending));
    entry.depth() > 0 && (name.starts_with('.') || is_temporary || readers::is_backup(&name))
}
