//! Errors and warnings about files that should be reports, but are not.

use std::collections::HashSet;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::candidate::Candidate;
use crate::campaign::keys::stem;
use crate::campaign::order::natural;
use crate::input::error::{InputError, Warning};
use crate::readers;
use crate::store::Store;

/// The latest reports show how a campaign names its files. Reading all would make each job's
/// `ingest` slower as the campaign grows.
const SAMPLED_REPORTS: usize = 1_000;
/// Names of a job's other output, which is often empty.
const LOG_NAMES: [&str; 8] = ["stdout", "stderr", "out", "err", "output", "error", "errors", "log"];

pub fn not_a_report(path: &std::path::Path) -> InputError {
    let what = "this is not a report";
    if let Some(command) = readers::command_for_raw(path) {
        let cause = "it is a profiler's raw data, which has addresses and no names";
        return InputError::new(what, cause, format!("load what `{command}` writes"));
    }
    let cause = "it does not start like the output of any profiler that hotspotdb reads";
    let commands = readers::export_commands();
    let fix = format!("export it with {commands}; a feature table goes to --features");
    InputError::new(what, cause, fix).at(1)
}

pub fn no_longer_a_report() -> InputError {
    InputError::new(
        "this is not a report, though one was loaded from this path; that one stays",
        "the file was emptied or overwritten, or an older reader mistook it for a report",
        "export it again, or remove its run with `hotspotdb forget`",
    )
    .at(1)
}

/// How the loaded reports are named.
pub fn templates_of_reports(store: &Store) -> Result<HashSet<String>> {
    let records = store.latest_reports(SAMPLED_REPORTS)?.into_iter().map(|stored| stored.record);
    Ok(records.map(|record| template(&record.path, &record.run_part.run.instance)).collect())
}

/// A warning, if this file, which is not a report, has one of the reports' `templates`.
pub fn warning(file: &Candidate, is_empty: bool, templates: &HashSet<String>) -> Option<Warning> {
    let template = template(&file.identity, file.instance());
    // Beside `a.csv`, any table or log has a similar name, so only an empty file is suspect.
    let is_suspect = stem(&template) != "*"
        || (is_empty && !LOG_NAMES.contains(&&*stem(&file.identity).to_lowercase()));
    (is_suspect && templates.contains(&template)).then(|| {
        let (state, run) = (if is_empty { "empty" } else { "not a report" }, &file.run_part);
        Warning::new(
            None,
            format!("this file is named like the reports, but is {state}, so {run} lacks it"),
            "its job or its export failed, or has not finished",
            "export it again or delete it, then rerun `hotspotdb ingest`",
        )
    })
}

/// Whether this output of a killed job has one of the reports' `templates`, and so stands for a run.
pub fn is_named_like_a_run(file: &Candidate, templates: &HashSet<String>) -> bool {
    let template = template(&file.identity, file.instance());
    let is_any_log =
        stem(&template) == "*" && LOG_NAMES.contains(&&*stem(&file.identity).to_lowercase());
    !is_any_log && templates.contains(&template)
}

/// A warning, if one of `others`, the paths of the same run and part, is named like this output of a
/// killed job but for a higher number. That is the id of a later job, which made the run again.
pub fn superseded<'p>(
    file: &Candidate,
    mut others: impl Iterator<Item = &'p str>,
) -> Option<Warning> {
    let (path, instance) = (&file.identity, file.instance());
    let later = others.find(|other| {
        template(other, instance) == template(path, instance) && natural(other) > natural(path)
    })?;
    Some(Warning::new(
        None,
        format!("this job was killed, but that is not taken for the status of {}", file.run_part),
        format!("{later} seems to be of a later job for the same run"),
        "delete this file; or if the number is a repeat or a rank, name it so with --pattern",
    ))
}

/// A file's name with `*` for its instance and `#` for each number, such as `*-rank#.csv`.
pub fn template(path: &str, instance: &str) -> String {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9]+").expect("it is valid"));
    let name = path.rsplit('/').next().unwrap_or(path);
    let mut splits =
        name.match_indices(instance).map(|(at, _)| (&name[..at], &name[at + instance.len()..]));
    // Slurm's default name has no instance in it.
    let is_of_slurm = regex::regex!(r"^slurm-[0-9_]+\.out").is_match(name);
    let as_word = splits.find(|(before, after)| {
        !is_of_slurm
            && !before.ends_with(char::is_alphanumeric)
            && !after.starts_with(char::is_alphanumeric)
    });
    let name =
        as_word.map_or_else(|| name.to_owned(), |(before, after)| format!("{before}*{after}"));
    NUMBER.replace_all(name.strip_suffix(".gz").unwrap_or(&name), "#").to_lowercase()
}
