//! What a run's end and its output mean under the user's `--ok-exit`, `--extract` and `--answer`.

use std::path::Path;

use anyhow::{Result, anyhow};
use itertools::Itertools;

use super::config::Config;
use super::machine::allowed_cpus;
use super::settings::Settings;
use super::watcher::{End, Outcome};
use crate::campaign::answers::is_wrong;
use crate::campaign::ending::{STATUS_FAILED, STATUS_MEMOUT, STATUS_TIMEOUT};
use crate::campaign::run::STATUS_OK;
use crate::input::error::{Diagnostic, InputError};
use crate::readers::extract::Extraction;
use crate::readers::recorded::output;
use crate::readers::recorded::run_file::RunFile;
use crate::wording::{count, counted};

pub const SIGNAL_TAG: &str = "signal";

/// The status and the exit code.
pub fn ending(end: &End, settings: &Settings) -> (&'static str, Option<i64>) {
    match *end {
        End::Exited(code) if is_ok(code.into(), settings) => (STATUS_OK, Some(code.into())),
        End::Exited(code) => (STATUS_FAILED, Some(code.into())),
        End::Signalled(signal) => (STATUS_FAILED, Some(128 + i64::from(signal))),
        End::Timeout => (STATUS_TIMEOUT, None),
        End::Memout => (STATUS_MEMOUT, None),
        End::Stopped | End::CannotStart(_) | End::ProfilerFailed => (STATUS_FAILED, None),
    }
}

pub fn is_ok(code: i64, settings: &Settings) -> bool {
    code == 0 || settings.ok_exit.iter().any(|allowed| i64::from(*allowed) == code)
}

/// The status under this command's `--ok-exit`, so that adding that flag needs no new run.
pub fn status_now<'f>(file: &'f RunFile, settings: &Settings) -> &'f str {
    let has_exited_well = file.exit_code.is_some_and(|code| is_ok(code, settings));
    let is_failed_by_exit_code =
        file.status == STATUS_FAILED && !file.tags.contains_key(SIGNAL_TAG);
    if is_failed_by_exit_code && has_exited_well { STATUS_OK } else { &file.status }
}

pub fn leftovers(outcome: &Outcome) -> Option<Diagnostic> {
    (outcome.leftovers > 0).then(|| {
        Diagnostic::new(
            format!("{} still running when the program ended, and had to be killed", counted(outcome.leftovers, "task", "was", "were")),
            "the program does not wait for all that it starts, so its times may miss part of the work",
            "make it wait, as `wait` does in a script, or run it in the foreground",
        )
    })
}

pub fn warnings(outcome: &Outcome, settings: &Settings) -> impl Iterator<Item = Diagnostic> {
    let is_under_limit =
        settings.limits.bytes.is_none_or(|limit| outcome.usage.peak_memory <= limit);
    let by_kernel = (outcome.end == End::Memout && outcome.was_killed_by_kernel && is_under_limit).then(|| {
        Diagnostic::new(
            "the kernel ended this run for lack of memory, and not --memory-limit",
            "the machine or the job has too little, or other runs had taken it",
            "use fewer --jobs, or ask Slurm for more with --sbatch=--mem=SIZE; then add --retry",
        )
    });
    let crowded = outcome.crowding.map(|threads| {
        Diagnostic::new(
            "more threads were ready to run than the run had cores, so its elapsed time is too long",
            format!("up to {threads} threads shared {}", count(allowed_cpus().len(), "core")),
            "use fewer threads or --jobs, or on Slurm add --sbatch=--cpus-per-task=N; then add --replace",
        )
    });
    [leftovers(outcome), by_kernel, crowded].into_iter().flatten()
}

/// Adds the `--extract` and `--answer` of the folder's earlier runs, so that new runs have the same
/// metrics. A flag of this command with the same name comes first, and then the runs of its configs.
pub fn keep_extractions(configs: &[Config], settings: &mut Settings) {
    let mut earlier = configs
        .iter()
        .filter_map(|config| settings.folder.runs_of(&config.name).next())
        .collect_vec();
    if earlier.is_empty() {
        earlier.extend(settings.folder.one_run_per_config());
    }
    for file in earlier {
        let of_metrics = file.extracted.keys().flat_map(|text| text.parse());
        let of_answer = file.answer_pattern.iter().flat_map(|text| Extraction::of_answer(text));
        for extraction in of_metrics.chain(of_answer) {
            if !settings.extractions.iter().any(|given| given.name == extraction.name) {
                settings.extractions.push(extraction);
            }
        }
    }
}

/// Searches the output in `folder` with the extractions that `file` has no result for.
pub fn extract(folder: &Path, file: &mut RunFile, settings: &Settings) -> Result<()> {
    let mut new = settings.extractions.clone();
    new.retain(|extraction| {
        !extraction.is_of_answer() && !file.extracted.contains_key(extraction.text())
    });
    let matches = output::search(folder, &new).map_err(|error| anyhow!(error.in_file(folder)))?;
    for (extraction, found) in new.iter().zip(matches) {
        let fix = "repeat the command with only the number in the group; nothing is run again";
        let warning = |error: InputError| Diagnostic {
            what: format!("`{}` is left out: {}", extraction.name, error.diagnostic.what),
            fix: Some(fix.into()),
            ..*error.diagnostic
        };
        file.set_extracted(extraction, found.transpose().map_err(warning));
    }
    Ok(())
}

/// Brings `file`, the run in `folder`, up to date with this command's flags. The output must be
/// masked already, since the answer is a part of it.
pub fn amend(folder: &Path, file: &mut RunFile, settings: &Settings) -> Result<()> {
    file.status = status_now(file, settings).to_owned();
    file.tags.retain(|name, _| !settings.tags.keys().any(|given| given.eq_ignore_ascii_case(name)));
    file.tags.extend(settings.tags.clone());
    extract(folder, file, settings)?;
    file.find_answer(folder, &settings.extractions).map_err(|error| anyhow!(error.in_file(folder)))
}

/// Whether the run ended well with another answer than `expected`, so that the database fails it.
pub fn has_wrong_answer(file: &RunFile, expected: Option<&str>) -> bool {
    let answers = file.answer().zip(expected).filter(|_| file.status == STATUS_OK);
    answers.is_some_and(|(answer, expected)| is_wrong(&answer, expected))
}
