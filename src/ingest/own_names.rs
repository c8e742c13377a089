//! The words in a file's name that only its own profiler's files use, as in `a.time.log` or `cpu.pprof`.

use std::path::Path;

use super::identity::folder_and_name;
use super::naming::{SEPARATORS, unzipped};
use crate::campaign::keys::without_extension;
use crate::readers::{self, Reader};

/// `stem` less the reader's name at its start, and its words at its end.
fn without_words<'s>(mut stem: &'s str, reader: &dyn Reader) -> &'s str {
    let before = |stem: &'s str, word: &str| {
        let (start, end) = stem.split_at_checked(stem.len().checked_sub(word.len())?)?;
        end.eq_ignore_ascii_case(word)
            .then(|| start.strip_suffix(SEPARATORS).or(start.is_empty().then_some("")))?
    };
    while let Some(rest) = reader.own_words().iter().find_map(|word| before(stem, word)) {
        stem = rest;
    }
    let after_name = reader
        .own_words()
        .first()
        .and_then(|name| stem.strip_prefix(name)?.strip_prefix(SEPARATORS));
    after_name.unwrap_or(stem)
}

/// Slurm's own name for a job's output says nothing of the instance.
pub fn is_named_by_slurm(name: &str) -> bool {
    let id = name.strip_prefix("slurm-").and_then(without_extension);
    id.is_some_and(|id| id.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_'))
}

/// The path by which to name the run of the file at `path`, if that is not its `identity`. Only a
/// file that has such a word is opened. `is_only_job_log` says that it is its folder's one `slurm-*`.
pub fn path_for_naming(path: &Path, identity: &str, is_only_job_log: bool) -> Option<String> {
    let (folder, name) = folder_and_name(unzipped(identity));
    let stem = without_extension(name).unwrap_or(name);
    let shortened = |reader: &dyn Reader| match reader.after_own_prefix(name) {
        _ if is_only_job_log && !reader.own_words().is_empty() => Some(""),
        Some(rest) => Some(rest.trim_start_matches(SEPARATORS)),
        None => Some(without_words(stem, reader)).filter(|rest| rest.len() < stem.len()),
    };
    readers::all().find_map(shortened)?;
    let rest = shortened(readers::reader_of(path)?)?;
    Some(format!("{folder}/{}.txt", if rest.is_empty() { "report" } else { rest }))
}
