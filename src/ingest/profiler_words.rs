//! Removes a profiler's words from the instance of its files, as in `a.time.log` or `cpu.pprof`.

use std::cell::LazyCell;

use itertools::Itertools;

use super::candidate::Candidate;
use super::identity::name_of;
use super::naming::{SEPARATORS, instance_of, unzipped};
use crate::campaign::keys::without_extension;
use crate::readers::{self, Reader};

/// How many files with the same instance are opened to see whether they are reports.
const MAX_OPENED: usize = 4;

/// `stem` without the reader's name at its start and the reader's words at its end.
fn without_words<'s>(mut stem: &'s str, reader: &Reader) -> &'s str {
    let without_suffix = |stem: &'s str, word: &str| {
        let (start, end) = stem.split_at_checked(stem.len().checked_sub(word.len())?)?;
        end.eq_ignore_ascii_case(word)
            .then(|| start.strip_suffix(SEPARATORS).or(start.is_empty().then_some("")))?
    };
    let words = reader.suffix_words;
    while let Some(rest) = words.iter().find_map(|word| without_suffix(stem, word)) {
        stem = rest;
    }
    let after_name =
        words.first().and_then(|name| stem.strip_prefix(name)?.strip_prefix(SEPARATORS));
    after_name.unwrap_or(stem)
}

/// Slurm's default name for a job's output says nothing about the instance.
fn is_named_by_slurm(file: &Candidate) -> bool {
    let id = file.name().strip_prefix("slurm-").and_then(without_extension);
    id.is_some_and(|id| id.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_'))
}

/// A file's name without its reader's words, if it has any. The file is opened only if some reader
/// has a word in its name.
fn shortened_name(file: &Candidate, is_only_job_log: bool) -> Option<&str> {
    let name = name_of(unzipped(&file.identity));
    let stem = without_extension(name).unwrap_or(name);
    let shortened = |reader: &Reader| match (reader.strip_default_name)(name) {
        _ if is_only_job_log && !reader.suffix_words.is_empty() => Some(""),
        Some(rest) => Some(rest.trim_matches(SEPARATORS)),
        None => Some(without_words(stem, reader)).filter(|rest| rest.len() < stem.len()),
    };
    readers::all().find_map(shortened)?;
    shortened(file.file_reader()?)
}

/// A file keeps its instance if another profiler's report has the same instance, as `real-time.log`
/// does beside `real-time.csv`.
pub fn remove_from_instances(files: &mut [Candidate]) {
    let job_logs = files.iter().filter(|file| is_named_by_slurm(file)).counts_by(Candidate::folder);
    let in_folder = LazyCell::new(|| files.iter().counts_by(Candidate::folder));
    let is_only_job_log = |file: &Candidate| {
        is_named_by_slurm(file) && job_logs[file.folder()] == 1 && in_folder[file.folder()] > 1
    };
    let names = files.iter().map(|file| shortened_name(file, is_only_job_log(file))).collect_vec();
    let unchanged = LazyCell::new(|| {
        let files = files.iter().zip(&names).filter(|(_, name)| name.is_none());
        files.map(|(file, _)| (file.instance(), file)).into_group_map()
    });
    let is_report =
        |file: &&Candidate| file.folder_reader.is_some() || file.file_reader().is_some();
    let instance = |(position, file): (usize, &Candidate)| {
        let name = names[position]?;
        let same_instance = unchanged.get(file.instance()).into_iter().flatten();
        let is_shared = !name.is_empty() && same_instance.take(MAX_OPENED).any(is_report);
        let path =
            format!("{}/{}.txt", file.folder(), if name.is_empty() { "report" } else { name });
        (!is_shared).then(|| (position, instance_of(&path, false)))
    };
    for (position, instance) in files.iter().enumerate().filter_map(instance).collect_vec() {
        files[position].run_part.run.instance = instance;
    }
}
