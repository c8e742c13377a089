//! Lists the files under the user's paths, and names each one's run.

use std::fs::{DirEntry, Metadata};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::candidate::Candidate;
use super::identity::{as_text, folder_and_name, identity};
use super::inference::Inference;
use super::{Request, neighbours, own_names};
use crate::campaign::run::RunKey;
use crate::command_line::has_mask;
use crate::input::error::InputError;
use crate::readers::recorded;
use crate::readers::recorded::FILE_LIST;
use crate::readers::{self, Reader};

/// Listing a folder waits for the file system, above all on a network, so several threads do it.
const MAX_THREADS: usize = 4;

const MIN_FOLDERS_PER_THREAD: usize = 64;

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
    /// What to tell the user, if the folders gave a pattern.
    pub inference: Option<String>,
}

pub fn discover(request: &Request, database: &Path, inference: &mut Inference) -> Found {
    let named = [(&request.features, TableKind::Features), (&request.runs, TableKind::Runs)];
    let named: Vec<_> =
        named.into_iter().filter_map(|(path, kind)| Some((path.clone()?, kind))).collect();
    let mut not_reports: Vec<String> = named.iter().map(|(path, _)| identity(path)).collect();
    not_reports.push(identity(database) + "-journal");
    let (database, mut found) = (database.canonicalize().ok(), Found::default());
    for root in &request.paths {
        let features = root.join("features.csv");
        if features.is_file() && !not_reports.contains(&identity(&features)) {
            not_reports.push(identity(&features));
            found.tables.push((features, TableKind::FoundFeatures));
        }
        let identity = identity(root);
        let folder_end = match root.is_dir() {
            true => identity.len() + 1,
            false => identity.rfind('/').map_or(0, |slash| slash + 1),
        };
        let root = Entry { path: root.clone(), identity, depth: 0 };
        Search { request, database: database.as_deref(), not_reports: &not_reports, folder_end }
            .walk(root, &mut found);
    }
    found.tables.extend(named);
    found.unreadable.sort_by(|a, b| a.0.cmp(&b.0));
    let candidates = &mut found.candidates;
    if request.paths.len() > 1 {
        // Roots may overlap, and name one file in two ways.
        candidates.sort_by(|a, b| (&a.identity, &a.run_part).cmp(&(&b.identity, &b.run_part)));
        candidates.dedup_by(|later, first| later.identity == first.identity);
    }
    let stated: Vec<_> = candidates.extract_if(.., |own| own.states_its_run).collect();
    if request.naming.is_by_default() {
        own_names::apply(candidates);
        neighbours::adopt_recurring_names(candidates);
        neighbours::adopt_lone_logs(candidates);
    }
    found.sort();
    if request.naming.is_by_default() {
        inference.apply(&request.naming, &mut found);
    }
    if !stated.is_empty() {
        found.candidates.extend(stated);
        found.sort();
    }
    found
}

/// The search of one of the user's paths.
struct Search<'s> {
    request: &'s Request,
    database: Option<&'s Path>,
    not_reports: &'s [String],
    /// Where the user's folder ends in the identity of a file below it.
    folder_end: usize,
}

#[derive(Clone)]
struct Entry {
    path: PathBuf,
    identity: String,
    depth: usize,
}

impl Search<'_> {
    /// Lists the folders a level at a time.
    fn walk(&self, root: Entry, found: &mut Found) {
        let mut folders = match root.path.metadata() {
            Ok(metadata) if metadata.is_dir() => vec![root],
            metadata => return self.consider_named_file(root, metadata, found),
        };
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        while !folders.is_empty() {
            let list_all = |folders: &[Entry]| {
                let mut own = Found::default();
                own.candidates.reserve(folders.len());
                let below: Vec<Entry> =
                    folders.iter().flat_map(|folder| self.list(folder, &mut own)).collect();
                (own, below)
            };
            let listed: Vec<_> = std::thread::scope(|scope| {
                let mut shares =
                    folders.chunks(folders.len().div_ceil(threads).max(MIN_FOLDERS_PER_THREAD));
                let first = shares.next();
                let others: Vec<_> =
                    shares.map(|share| scope.spawn(move || list_all(share))).collect();
                let others =
                    others.into_iter().map(|thread| thread.join().expect("listing does not panic"));
                first.map(list_all).into_iter().chain(others).collect()
            });
            folders.clear();
            found.candidates.reserve(listed.iter().map(|(own, _)| own.candidates.len()).sum());
            for (own, below) in listed {
                found.candidates.extend(own.candidates);
                found.unreadable.extend(own.unreadable);
                found.skipped += own.skipped;
                folders.extend(below);
            }
        }
    }

    /// Adds a folder's files to `found`, and gives the subfolders to search.
    fn list(&self, folder: &Entry, found: &mut Found) -> Vec<Entry> {
        let listing =
            folder.path.read_dir().and_then(Iterator::collect::<Result<Vec<DirEntry>, _>>);
        let listing = listing.unwrap_or_else(|error| {
            found.note_failure(folder, error);
            Vec::new()
        });
        let (mut subfolders, mut files, mut folder_reader) = (Vec::new(), Vec::new(), None);
        let mut is_of_record = false;
        for listed in listing {
            let name = as_text(&listed.file_name());
            let identity = [folder.identity.trim_end_matches('/'), &name].join("/");
            let entry = Entry { path: listed.path(), identity, depth: folder.depth + 1 };
            let is_link = listed.file_type().is_ok_and(|kind| kind.is_symlink());
            let metadata = if is_link { entry.path.metadata() } else { listed.metadata() };
            match metadata {
                Ok(own) if own.is_dir() && is_link && entry.is_loop() => found.skipped += 1,
                Ok(own) if own.is_dir() => {
                    subfolders.extend((!readers::is_unfinished(&name)).then_some(entry))
                }
                _ if self.not_reports.contains(&entry.identity) => {}
                _ if name == FILE_LIST => is_of_record = true,
                _ if readers::is_unfinished(&name) => found.skipped += 1,
                Ok(own) if !own.is_file() => found.skipped += 1,
                metadata => {
                    folder_reader = folder_reader.or_else(|| readers::of_folder_with(&entry.path));
                    files.push((name, entry, metadata));
                }
            }
        }
        // The run is being replaced, or has been moved away from the user's own files.
        if is_of_record && folder_reader.is_none() {
            found.skipped += files.len();
            return Vec::new();
        }
        let stated = folder_reader.and_then(|reader| reader.run_of_folder(&folder.path));
        for (name, entry, metadata) in files {
            if !folder_reader.is_some_and(|reader| reader.is_folder_data(&name)) {
                self.consider(entry, metadata, None, stated.as_ref(), found);
            }
        }
        // Within a recording, only reports exported beside its data are looked at.
        if folder_reader.is_some() {
            self.consider(
                folder.clone(),
                folder.path.metadata(),
                folder_reader,
                stated.as_ref(),
                found,
            );
            subfolders.clear();
        }
        subfolders
    }

    /// A file of a folder that names its run stands for that folder, as a shell's `*` lists them all.
    fn consider_named_file(
        &self,
        file: Entry,
        metadata: std::io::Result<Metadata>,
        found: &mut Found,
    ) {
        let (folder, name) = folder_and_name(&file.identity);
        match readers::of_run_around(&file.path).filter(|_| metadata.is_ok()) {
            Some((reader, run)) if reader.is_folder_data(name) => {
                let path = file.path.parent().filter(|own| *own != Path::new(""));
                let path = path.unwrap_or(Path::new(".")).to_owned();
                let (metadata, identity) = (path.metadata(), folder.to_owned());
                let folder_end = folder_and_name(folder).0.len() + 1;
                let folder = Entry { path, identity, depth: 0 };
                Self { folder_end, ..*self }.consider(
                    folder,
                    metadata,
                    Some(reader),
                    Some(&run),
                    found,
                );
            }
            around => self.consider(file, metadata, None, around.map(|own| own.1).as_ref(), found),
        }
    }

    fn consider(
        &self,
        entry: Entry,
        metadata: std::io::Result<Metadata>,
        folder_reader: Option<&'static dyn Reader>,
        stated: Option<&RunKey>,
        found: &mut Found,
    ) {
        let metadata = match metadata {
            Ok(metadata) => metadata,
            Err(error) => return found.note_failure(&entry, error),
        };
        let Entry { path, identity, depth } = entry;
        if self.not_reports.contains(&identity) || self.is_database(&path, &metadata) {
            return;
        }
        let identity = match stated.filter(|run| has_mask(&run.config)) {
            Some(_) => recorded::masked_path(&identity, &path),
            None => identity,
        };
        match self.request.naming.name_or(
            &identity,
            self.folder_end,
            folder_reader.is_some(),
            stated,
        ) {
            Some(name) => found.candidates.push(Candidate {
                given_names: Some(self.request.naming.given(&name)),
                is_named_by_user: depth == 0,
                states_its_run: stated.is_some(),
                extractions: self.request.extractions.clone(),
                ..Candidate::new(path, identity, &metadata, folder_reader, name)
            }),
            None => found.skipped += 1,
        }
    }

    /// Closing any handle of the database would drop this process's locks on it, so it must not be
    /// read under another name either. Its size is a whole number of pages.
    fn is_database(&self, path: &Path, metadata: &Metadata) -> bool {
        metadata.len().is_multiple_of(512)
            && self.database.is_some()
            && path.canonicalize().ok().as_deref() == self.database
    }
}

impl Entry {
    /// Whether this link leads back to a folder that the search came through.
    fn is_loop(&self) -> bool {
        let target = self.path.canonicalize().ok();
        let mut above = self.path.ancestors().skip(1).take(self.depth);
        above.any(|folder| folder.canonicalize().ok() == target)
    }
}

impl Found {
    pub fn sort(&mut self) {
        self.candidates
            .sort_unstable_by(|a, b| (&a.run_part, &a.identity).cmp(&(&b.run_part, &b.identity)));
    }

    /// A link may dangle, and a job may delete a file just after it was listed.
    fn note_failure(&mut self, entry: &Entry, error: std::io::Error) {
        match entry.depth > 0 && error.kind() == ErrorKind::NotFound {
            true => self.skipped += 1,
            false => self.unreadable.push((entry.path.clone(), error.into())),
        }
    }
}
