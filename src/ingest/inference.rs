//! Takes the pattern from the folders where the default names would put two reports in one run.

use std::collections::HashMap;
use std::path::PathBuf;

use itertools::Itertools;

use super::candidate::Candidate;
use super::discovery::Found;
use super::identity::folder_and_name;
use super::layout::{self, Layout};
use super::naming::{Naming, stem_instance};
use crate::campaign::keys::without_extension;
use crate::input::error::InputError;
use crate::readers::{self, Content};
use crate::wording::{excerpt, list};

/// A conflict is sought among this many runs of each family of files, and this many files of each.
const PROBED: usize = 6;

/// Remembers the files that it has read, since `--watch` asks again and again.
#[derive(Default)]
pub struct Inference {
    /// By identity and fingerprint: the shape of a file's report, if it is one.
    shapes: HashMap<(String, String), Option<i64>>,
}

/// Files of one depth and extension are named by one scheme.
pub fn family(path: &str) -> (usize, &str) {
    let name = folder_and_name(path).1;
    (path.matches('/').count(), &name[without_extension(name).map_or(name.len(), str::len)..])
}

impl Inference {
    fn shape(&mut self, file: &Candidate) -> Option<i64> {
        let read = || match file.parse().content {
            Ok(Content::Report(report)) => Some(report.summary.shape),
            Ok(Content::Members(all)) => all.first().map(|own| own.1.summary.shape),
            _ => None,
        };
        *self
            .shapes
            .entry((file.identity.clone(), file.fingerprint.text.clone()))
            .or_insert_with(read)
    }

    /// One of `files` that is a report of the same shape as another.
    fn rival<'c>(&mut self, files: impl Iterator<Item = &'c Candidate>) -> Option<&'c Candidate> {
        let shapes = files.take(PROBED).filter_map(|file| Some((self.shape(file)?, file)));
        shapes.duplicates_by(|own| own.0).next().map(|own| own.1)
    }

    /// The layout of the files like `example`, and of `other`, which need not be a candidate.
    pub fn layout(&mut self, candidates: &[Candidate], example: &Candidate, other: &str) -> Layout {
        let (folder, name) = folder_and_name(&example.identity);
        let like = candidates
            .iter()
            .filter(|own| family(&own.identity) == family(&example.identity))
            .collect_vec();
        let siblings = like.iter().copied().filter(|own| {
            folder_and_name(&own.identity).0 == folder && own.identity != example.identity
        });
        let is_own_name =
            |own: &&Candidate| stem_instance(folder_and_name(&own.identity).1, false).is_some();
        let shape = self.shape(example);
        let files_differ = folder_and_name(other).0 == folder
            || siblings.filter(is_own_name).take(PROBED).any(|own| self.shape(own) == shape);
        let mut paths = like.iter().map(|own| own.identity.as_str()).collect_vec();
        // Other files of that extension may stand in folders of their own, which are no runs.
        let namesakes =
            paths.iter().copied().filter(|own| folder_and_name(own).1 == name).collect_vec();
        if !files_differ
            && 2 * namesakes.len() > paths.iter().map(|own| folder_and_name(own).0).unique().count()
        {
            paths = namesakes;
        }
        paths
            .extend(Some(other).filter(|own| {
                family(own).0 == family(&example.identity).0 && !paths.contains(own)
            }));
        layout::of(&paths, files_differ)
    }

    fn pattern(&mut self, candidates: &[Candidate]) -> Option<Layout> {
        let runs = candidates.chunk_by(|a, b| a.run_part == b.run_part).filter(|own| own.len() > 1);
        let namesakes = runs.flat_map(|run| {
            let by_name = run.iter().into_group_map_by(|own| match own.folder_reader {
                Some(_) => "",
                None => folder_and_name(&own.identity).1,
            });
            by_name
                .into_iter()
                .sorted_by_key(|own| own.0)
                .map(|own| own.1)
                .filter(|own| own.len() > 1)
        });
        let families = namesakes.into_group_map_by(|files| family(&files[0].identity));
        let largest_first =
            families.into_iter().sorted_by_key(|own| (std::cmp::Reverse(own.1.len()), own.0));
        largest_first.take(PROBED).find_map(|(_, runs)| {
            let spread = runs.iter().step_by(runs.len().div_ceil(PROBED));
            let example = spread.into_iter().find_map(|files| self.rival(files.iter().copied()))?;
            Some(self.layout(candidates, example, "")).filter(|own| own.names_itself)
        })
    }

    /// Names the candidates by their folders, if they need it and the folders name themselves.
    pub fn apply(&mut self, naming: &Naming, found: &mut Found) {
        let Some(Layout { pattern: text, odd_names, .. }) = self.pattern(&found.candidates) else {
            return;
        };
        // A profiler's own folder may stand between a run's folder and its reports.
        let patterns = [text.clone(), text.clone() + "/*"].map(|own| own.parse().ok());
        let [naming, deeper] = patterns.map(|pattern| Naming { pattern, ..naming.clone() });
        if naming.is_overruled() {
            return;
        }
        for mut file in std::mem::take(&mut found.candidates) {
            let name =
                |naming: &Naming| naming.name(&file.identity, 0, file.folder_reader.is_some());
            let folder = folder_and_name(folder_and_name(&file.identity).0).1;
            match name(&naming)
                .or_else(|| readers::part_of_generated_name(folder).and(name(&deeper)))
            {
                Some(name) => {
                    (file.run_part, file.tags) = name;
                    found.candidates.push(file);
                }
                None if self.shape(&file).is_none() && !file.is_named_by_user => found.skipped += 1,
                None => found.unreadable.push((file.path, misfit(&text))),
            }
        }
        found.sort();
        let odd = if odd_names.is_empty() {
            String::new()
        } else {
            format!("; {} count too", list(odd_names.iter().map(|own| excerpt(own)), 5))
        };
        found.inference =
            Some(format!("the folders name the runs, as with --pattern '{text}'{odd}"));
    }
}

/// A note, if the default names ignore a folder like `threads-4` below one of the user's `roots`.
pub fn suggest_pattern(candidates: &[Candidate], roots: &[PathBuf]) -> Option<String> {
    let ignored = |file: &Candidate| {
        let below = roots.iter().find_map(|root| file.path.parent()?.strip_prefix(root).ok())?;
        below
            .iter()
            .filter_map(|own| own.to_str())
            .find(|own| layout::is_surely_named(own))
            .map(excerpt)
    };
    let mut inference = Inference::default();
    let unnamed = candidates.iter().filter(|file| !file.states_its_run);
    let examples = unnamed.filter_map(|file| Some((file, ignored(file)?))).take(PROBED);
    let (example, folder) = examples.into_iter().find(|own| inference.shape(own.0).is_some())?;
    let pattern = inference.layout(candidates, example, "").pattern;
    Some(format!(
        "{} is taken for the instance {}; if {folder} is a factor or a repeat, load with --pattern '{pattern}'",
        example.path.display(),
        excerpt(&example.run_part.run.instance)
    ))
}

fn misfit(pattern: &str) -> InputError {
    InputError::new(
        "this report is not in a folder like the others",
        format!("they are named by the pattern '{pattern}'"),
        "move it, or load it on its own with --instance and --config",
    )
}
