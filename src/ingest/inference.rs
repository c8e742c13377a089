//! Infers a pattern from the folders, where the default names would put two reports in one run.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::PathBuf;

use itertools::Itertools;

use super::candidate::Candidate;
use super::event::Note;
use super::identity::{folder_of, name_of};
use super::layout::{self, Layout};
use super::naming::{Naming, instance_in_name};
use super::search::Found;
use crate::campaign::keys::without_extension;
use crate::input::error::InputError;
use crate::readers::{self, Content};
use crate::store::Fingerprint;

/// The search for a conflict reads at most this many families, runs per family and files per run.
const SAMPLE_SIZE: usize = 6;

/// Remembers the files that it has read, since `--watch` repeats the inference at every poll.
#[derive(Default)]
pub struct Inference {
    /// By identity and fingerprint: the shape of a file's report, or `None` if it has no report.
    shapes: HashMap<(String, Fingerprint), Option<i64>>,
}

/// The depth and the extension of a path. Files of one family are named by one scheme.
pub fn family(path: &str) -> (usize, &str) {
    let name = name_of(path);
    (path.matches('/').count(), &name[without_extension(name).map_or(name.len(), str::len)..])
}

impl Inference {
    fn shape(&mut self, file: &Candidate) -> Option<i64> {
        let read = || match file.parse().content {
            Ok(Content::Report(new)) => Some(new.record.summary.shape),
            Ok(Content::Members(all)) => all.first().map(|(_, new)| new.record.summary.shape),
            _ => None,
        };
        let key = (file.identity.clone(), file.fingerprint.current.clone());
        *self.shapes.entry(key).or_insert_with(read)
    }

    /// A report that has the same shape as another of `files`.
    fn find_conflict<'c>(&mut self, files: &[&'c Candidate]) -> Option<&'c Candidate> {
        let sample = files.iter().take(SAMPLE_SIZE);
        let shapes = sample.filter_map(|file| Some((self.shape(file)?, *file)));
        shapes.duplicates_by(|(shape, _)| *shape).next().map(|(_, file)| file)
    }

    /// The layout of the family of `example`, and of the path `other`, which need not be a candidate.
    pub fn layout(&mut self, candidates: &[Candidate], example: &Candidate, other: &str) -> Layout {
        let (folder, name) = (example.folder(), example.name());
        let is_in_family = |file: &&Candidate| family(&file.identity) == family(&example.identity);
        let files = candidates.iter().filter(is_in_family).collect_vec();
        let named_siblings = files
            .iter()
            .filter(|file| file.folder() == folder && file.identity != example.identity)
            .filter(|file| instance_in_name(file.name(), false).is_some());
        let shape = self.shape(example);
        let files_differ = folder_of(other) == folder
            || named_siblings.take(SAMPLE_SIZE).any(|file| self.shape(file) == shape);
        let mut paths = files.iter().map(|file| file.identity.as_str()).collect_vec();
        // Other files with this extension may be in folders that are not runs.
        let same_name = paths.iter().copied().filter(|path| name_of(path) == name).collect_vec();
        let folders = files.iter().map(|file| file.folder()).unique();
        if !files_differ && 2 * same_name.len() > folders.count() {
            paths = same_name;
        }
        let depth = |path: &str| path.matches('/').count();
        if depth(other) == depth(&example.identity) && !paths.contains(&other) {
            paths.push(other);
        }
        layout::of(&paths, files_differ)
    }

    /// A layout that resolves a conflict between reports, and that needs no guess.
    fn resolving_layout(&mut self, candidates: &[Candidate]) -> Option<Layout> {
        let runs = candidates.chunk_by(|a, b| a.run_part == b.run_part).filter(|run| run.len() > 1);
        let same_name_groups = runs.flat_map(|run| {
            let by_name = run.iter().into_group_map_by(|file| match file.folder_reader {
                Some(_) => "",
                None => file.name(),
            });
            let groups = by_name.into_iter().sorted_by_key(|(name, _)| *name);
            groups.map(|(_, files)| files).filter(|files| files.len() > 1)
        });
        let families = same_name_groups.into_group_map_by(|files| family(&files[0].identity));
        let largest_first =
            families.into_iter().sorted_by_key(|(family, groups)| (Reverse(groups.len()), *family));
        largest_first.take(SAMPLE_SIZE).find_map(|(_, groups)| {
            let mut sample = groups.iter().step_by(groups.len().div_ceil(SAMPLE_SIZE));
            let example = sample.find_map(|files| self.find_conflict(files))?;
            Some(self.layout(candidates, example, "")).filter(|layout| layout.is_certain)
        })
    }

    /// Renames the candidates by their folders, if they conflict and the folders' names are clear.
    pub fn apply(&mut self, naming: &Naming, found: &mut Found) {
        let Some(Layout { pattern, odd_names, .. }) = self.resolving_layout(&found.candidates)
        else {
            return;
        };
        // A profiler's result folder may be between a run's folder and its reports.
        let [naming, deeper] = [pattern.clone(), format!("{pattern}/*")]
            .map(|text| Naming { pattern: text.parse().ok(), ..naming.clone() });
        if naming.overrules_pattern() {
            return;
        }
        let stray = InputError::new(
            "this report is not in a folder like the others",
            format!("they are named by the pattern '{pattern}'"),
            "move it, or load it on its own with --instance and --config",
        );
        for mut file in std::mem::take(&mut found.candidates) {
            let is_folder = file.folder_reader.is_some();
            let name_by = |naming: &Naming| naming.name(&file.identity, 0, is_folder, None);
            let below_result_folder =
                || readers::part_of_generated_name(name_of(file.folder())).and(name_by(&deeper));
            match name_by(&naming).or_else(below_result_folder) {
                Some(name) => {
                    (file.run_part, file.tags) = name;
                    found.candidates.push(file);
                }
                None if self.shape(&file).is_none() && !file.is_named_by_user => found.skipped += 1,
                None => found.unreadable.push((file.path, stray.clone())),
            }
        }
        found.inferred_pattern = Some(Note::PatternInferred { pattern, odd_names });
    }
}

/// A note, if the default names ignore a folder like `threads-4` below one of the user's `roots`.
pub fn suggest_pattern(candidates: &[Candidate], roots: &[PathBuf]) -> Option<Note> {
    let ignored_folder = |file: &Candidate| {
        let below = roots.iter().find_map(|root| file.path.parent()?.strip_prefix(root).ok())?;
        let mut folders = below.iter().filter_map(|folder| folder.to_str());
        folders.find(|folder| layout::is_never_instance(folder)).map(str::to_owned)
    };
    let mut inference = Inference::default();
    let unnamed = candidates.iter().filter(|file| !file.states_its_run);
    let mut sample =
        unnamed.filter_map(|file| Some((file, ignored_folder(file)?))).take(SAMPLE_SIZE);
    let (example, folder) = sample.find(|(file, _)| inference.shape(file).is_some())?;
    let Layout { pattern, .. } = inference.layout(candidates, example, "");
    let (path, instance) = (example.path.clone(), example.instance().to_owned());
    Some(Note::IgnoredFolder { path, instance, folder, pattern })
}
