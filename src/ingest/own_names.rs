//! The words in a file's name that only its own profiler's files use, as in `a.time.log` or `cpu.pprof`.

use std::cell::LazyCell;

use itertools::Itertools;

use super::candidate::Candidate;
use super::identity::folder_and_name;
use super::naming::{SEPARATORS, instance_of, unzipped};
use crate::campaign::keys::without_extension;
use crate::readers::{self, Reader};

/// How many files of the same name are looked into.
const PROBED: usize = 4;

/// `stem` less the reader's name at its start, and its words at its end.
fn without_words<'s>(mut stem: &'s str, reader: &dyn Reader) -> &'s str {
    let before = |stem: &'s str, word: &str| {
        let (start, end) = stem.split_at_checked(stem.len().checked_sub(word.len())?)?;
        end.eq_ignore_ascii_case(word)
            .then(|| start.strip_suffix(SEPARATORS).or(start.is_empty().then_some("")))?
    };
    while let Some(rest) = reader.suffix_words().iter().find_map(|word| before(stem, word)) {
        stem = rest;
    }
    let after_name = reader
        .suffix_words()
        .first()
        .and_then(|name| stem.strip_prefix(name)?.strip_prefix(SEPARATORS));
    after_name.unwrap_or(stem)
}

/// Slurm's own name for a job's output says nothing of the instance.
fn is_named_by_slurm(file: &Candidate) -> bool {
    let id = folder_and_name(&file.identity).1.strip_prefix("slurm-").and_then(without_extension);
    id.is_some_and(|id| id.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_'))
}

fn folder(file: &Candidate) -> &str {
    folder_and_name(&file.identity).0
}

/// What is left of a file's name, if its reader has words in it. Only a file that has such a word is opened.
fn shortened_name(file: &Candidate, is_only_job_log: bool) -> Option<&str> {
    let name = folder_and_name(unzipped(&file.identity)).1;
    let stem = without_extension(name).unwrap_or(name);
    let shortened = |reader: &dyn Reader| match reader.strip_default_name(name) {
        _ if is_only_job_log && !reader.suffix_words().is_empty() => Some(""),
        Some(rest) => Some(rest.trim_matches(SEPARATORS)),
        None => Some(without_words(stem, reader)).filter(|rest| rest.len() < stem.len()),
    };
    readers::all().find_map(shortened)?;
    shortened(reader_of(file)?)
}

/// A pipe can be read only once.
fn reader_of(file: &Candidate) -> Option<&'static dyn Reader> {
    file.path.is_file().then(|| readers::reader_of(&file.path))?
}

/// Names the instances without those words. A file keeps its name where another profiler's report
/// has the same, as `real-time.log` does beside `real-time.csv`.
pub fn apply(files: &mut [Candidate]) {
    let job_logs = files.iter().filter(|own| is_named_by_slurm(own)).counts_by(folder);
    let in_folder = LazyCell::new(|| files.iter().counts_by(folder));
    let is_only_job_log = |own: &Candidate| {
        is_named_by_slurm(own) && job_logs[folder(own)] == 1 && in_folder[folder(own)] > 1
    };
    let names = files.iter().map(|own| shortened_name(own, is_only_job_log(own))).collect_vec();
    let unchanged = LazyCell::new(|| {
        let files = files.iter().zip(&names).filter(|(_, name)| name.is_none());
        files.map(|(own, _)| (&own.run_part.run.instance, own)).into_group_map()
    });
    let instance = |(position, file): (usize, &Candidate)| {
        let name = names[position]?;
        let namesakes = unchanged.get(&file.run_part.run.instance).into_iter().flatten();
        let has_namesake = !name.is_empty()
            && namesakes
                .take(PROBED)
                .any(|own| own.folder_reader.is_some() || reader_of(own).is_some());
        let path =
            format!("{}/{}.txt", folder(file), if name.is_empty() { "report" } else { name });
        (!has_namesake).then(|| (position, instance_of(&path, false)))
    };
    for (position, instance) in files.iter().enumerate().filter_map(instance).collect_vec() {
        files[position].run_part.run.instance = instance;
    }
}
