//! The folder that `hotspotdb record` leaves of one run.

pub mod layout;
mod legible;
pub mod output;
pub mod ranks;
pub mod run_file;
pub mod stacks;

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use super::callgrind::Dumps;
use super::content::Content;
use super::extract::{self, Extracted};
use super::logs::Outcome;
use super::reader::{Reader, Recording};
use super::speedscope::Recordings;
use super::{sampled, text};
use crate::input::error::{Diagnostic, Result, Warning};
use crate::input::limits::RANKS;
use crate::profile::event::Role;
use crate::profile::kind::ReportKind;
use crate::profile::report::{Place, Report};
use crate::profile::table::Scope;
use crate::wording::{rough_percent, rounded};
pub use legible::Legible;
use run_file::{RunFile, Setup, Usage, damaged};

/// The list of the files that `record` wrote in a run's folder.
pub const FILE_LIST: &str = ".hotspotdb-files";
pub const OF_EVERY_RUN: [&str; 3] = [run_file::NAME, output::STDOUT, output::STDERR];
/// Runs that earlier releases made with perf have these two, and `stacks::NAME`.
pub const PERF_REPORT: &str = "perf.txt";
pub const PERF_LINES: &str = "lines.txt";
pub const PERF_RECORDING: &str = "perf.data";
/// Starts the names of VTune's result folder and of its reports.
pub const VTUNE_PREFIX: &str = "vtune";
/// A process id follows each of these two prefixes.
pub const CALLGRIND_DUMP: &str = "callgrind.out.";
pub const CALLGRIND_LOG: &str = "callgrind.log.";
/// A number and `.json` follow.
pub const PY_SPY_RECORDING: &str = "py-spy-recording-";
/// Two words of the tag `profiler`.
pub const PY_SPY: &str = "py-spy";
pub const WITH_WAITS: &str = "--waits";

/// A profile with a smaller share of the measured CPU time misleads, unless the run is very short.
const MIN_COVERAGE: f64 = 0.8;
const NEGLIGIBLE_SECONDS: f64 = 0.1;

pub const READER: Reader = Reader {
    claims_folder_of: |file| file.file_name().is_some_and(|name| name == run_file::NAME),
    read_recording,
    is_folder_data,
    run_of_folder: |folder| RunFile::read(folder).ok().map(|file| file.key()),
    ..Reader::new("record", 1)
};

/// Whether a run with this tag `profiler` has a profile of wall time without its idle threads.
pub fn omits_waits(profiler: &str) -> bool {
    let mut words = profiler.split(' ');
    words.next() == Some(PY_SPY) && words.all(|flag| flag != WITH_WAITS)
}

pub fn is_folder_data(name: &str) -> bool {
    let of_perf = [PERF_REPORT, PERF_LINES, PERF_RECORDING, stacks::NAME, sampled::file::NAME];
    let prefixes = [VTUNE_PREFIX, CALLGRIND_DUMP, CALLGRIND_LOG, PY_SPY_RECORDING];
    OF_EVERY_RUN.contains(&name)
        || of_perf.contains(&name)
        || name == ranks::FOLDER
        || prefixes.iter().any(|prefix| name.starts_with(prefix))
}

fn read_recording(input: &Recording<'_>, report: &mut Report) -> Result<()> {
    let mut file = RunFile::read(input.path)?;
    add_profile(input.path, &file.reports, file.usage, &file.setup, report)?;
    RANKS.check(file.ranks.len())?;
    for rank in &file.ranks {
        let (folder, mut part) =
            (ranks::folder_of_rank(input.path, rank.number), Report::default());
        add_profile(&folder, &rank.reports, rank.usage, &file.setup, &mut part)
            .map_err(|error| error.within(&format!("{}/{}", ranks::FOLDER, rank.number)))?;
        ranks::add_measures(rank, &mut part)?;
        report
            .members
            .push((Place { part: Some(rank.number.to_string()), ..Place::default() }, part));
    }
    measures(&file).add_to(ReportKind::RECORDED_RUN, report)?;
    add_extracted(input, &file, report)?;
    file.find_answer(input.path, input.extractions)?;
    report.tags.extend(file.all_tags());
    report.input = Some(file.input.described());
    let warning = |text| Warning { line: None, diagnostic: Diagnostic::worded(text) };
    report.warnings.extend(file.warnings.into_iter().map(warning));
    Ok(())
}

/// Adds the reports with these `names`, which are of a run or a rank that used `usage`.
fn add_profile(
    folder: &Path,
    names: &[String],
    usage: Option<Usage>,
    setup: &Setup,
    report: &mut Report,
) -> Result<()> {
    let (mut dumps, mut recordings) = (None::<Dumps>, None::<Recordings>);
    for name in names {
        if name.contains(['/', '\\']) || !is_folder_data(name) {
            return Err(damaged(run_file::NAME, format!("it lists {name} as a report")));
        }
        if name.starts_with(CALLGRIND_DUMP) {
            let dump = File::open(folder.join(name)).map_err(|error| damaged(name, error))?;
            let added = dumps.get_or_insert_default().add(Legible::new(dump), report);
            added.map_err(|error| error.within(name))?;
        } else if name.starts_with(PY_SPY_RECORDING) {
            let mut file = File::open(folder.join(name)).map_err(|error| damaged(name, error))?;
            let added = recordings.get_or_insert_default().add(&mut file, report);
            added.map_err(|error| error.within(name))?;
        } else {
            read_report(folder, name, report)?;
        }
    }
    recordings.map(|recordings| recordings.finish(report)).transpose()?;
    dumps.map(|dumps| dumps.finish(report)).transpose()?;
    // With `--stacks=lbr`, a profile has functions and no CPU time.
    let has_functions = report.tables.iter().any(|table| table.shows(Scope::Functions));
    let may_be_empty = report.tables.first().is_some_and(|table| table.rows == 0)
        || !has_functions && names.iter().any(|name| name == sampled::file::NAME);
    let profiled = report.total(Scope::Functions, Role::CpuTime).or(may_be_empty.then_some(0.0));
    if let Some((profiled, usage)) = profiled.zip(usage)
        && ["sampler", "perf"].contains(&setup.profiler_name())
    {
        check_profiled_time(profiled, usage, report);
    }
    Ok(())
}

/// `text`, which shows `path`, with any secret in the name of the run's config masked.
pub fn masked_path(text: &str, path: &Path) -> String {
    match path.ancestors().take(2).find_map(|folder| RunFile::read(folder).ok()) {
        Some(RunFile { unmasked_config: Some(unmasked), config, .. }) => {
            layout::with_config_folder(text, &unmasked, &config)
        }
        _ => text.to_owned(),
    }
}

/// Adds one of the profiler's reports in a run's folder.
pub fn read_report(folder: &Path, name: &str, report: &mut Report) -> Result<()> {
    let file = File::open(folder.join(name)).map_err(|error| damaged(name, error))?;
    let is_rank = ranks::is_folder_of_rank(folder);
    let known_warnings = report.warnings.len();
    let read_text =
        |report: &mut Report| match text::read_into(report, Legible::new(&file), 0, &[])? {
            Content::Report(()) => Ok(()),
            _ => Err(damaged(name, "it holds no report")),
        };
    let outcome = match name {
        stacks::NAME => stacks::read(file, report),
        sampled::file::NAME => sampled::add(
            &sampled::file::read(file).map_err(|error| damaged(name, error))?,
            is_rank,
            report,
        ),
        PERF_LINES => add_as_source_lines(report, read_text),
        _ => read_text(report),
    };
    // A run that is very short or only waits has no samples. `check_profiled_time`
    // detects lost samples.
    if name == PERF_REPORT && report.tables.iter().all(|table| table.rows == 0) {
        report.warnings.truncate(known_warnings);
    }
    for warning in &mut report.warnings[known_warnings..] {
        *warning = Warning { line: None, diagnostic: *warning.to_error().within(name).diagnostic };
    }
    outcome.map_err(|error| error.within(name))
}

/// Adds the tables that `read` produces, marked as source lines so that no time is counted twice.
fn add_as_source_lines(
    report: &mut Report,
    read: impl FnOnce(&mut Report) -> Result<()>,
) -> Result<()> {
    let mut lines = Report { symbols: std::mem::take(&mut report.symbols), ..Report::default() };
    let outcome = read(&mut lines);
    report.symbols = lines.symbols;
    outcome?;
    lines.tables.into_iter().try_for_each(|mut table| {
        table.kind = ReportKind::SOURCE_LINES;
        report.add(table)
    })
}

fn measures(file: &RunFile) -> Outcome {
    if file.has_only_elapsed_time {
        let elapsed_time = file.usage.map(|usage| usage.elapsed_time);
        return Outcome { elapsed_time, ..Outcome::default() };
    }
    file.usage.map_or_else(Outcome::default, |usage| Outcome {
        elapsed_time: Some(usage.elapsed_time),
        user_time: Some(usage.user_time),
        system_time: Some(usage.system_time),
        queued_time: usage.queued_time,
        queue_delay: usage.queue_delay,
        blocked_time: usage.blocked_time,
        cpu_time_outside_ranks: usage.cpu_time_outside_ranks,
        peak_memory: Some(usage.peak_memory as f64),
        peak_memory_of_script: usage.peak_memory_of_script.map(|bytes| bytes as f64),
        ..Outcome::default()
    })
}

/// Warns if the `profiled` CPU time differs much from the measured CPU time.
fn check_profiled_time(profiled: f64, usage: Usage, report: &mut Report) {
    let measured = usage.cpu_time();
    let (missed, seconds) = (measured - profiled, rounded(measured));
    if measured < MIN_COVERAGE * profiled && -missed > NEGLIGIBLE_SECONDS {
        let profiled = rounded(profiled);
        report.warn(
            format!("the profile holds {profiled} s of CPU time, and only {seconds} s were measured"),
            "the program ignores SIGCHLD, so the kernel discards its children's times; or the host of a virtual machine took the cores",
            "rely on `runs.cpu_time`, and not on the metrics `User Time` and `System Time`",
        );
    } else if profiled < MIN_COVERAGE * measured && missed >= NEGLIGIBLE_SECONDS {
        let (cause, fix) = match usage.system_time > missed / 2.0 {
            true => (
                "the program spent much time in the kernel, which this user may not sample",
                "have `kernel.perf_event_paranoid` set to 1; comparisons count all the time, but the shares are of the rest",
            ),
            false => (
                "samples were lost, or the work was done in threads or processes that end before their first sample",
                "for short ones, record with --frequency 10000 --stacks=none; comparisons count all the time, but the shares are of the rest",
            ),
        };
        let share = rough_percent(profiled / measured);
        let what = format!("the profile holds only {share} of the run's {seconds} s of CPU time");
        report.warn(what, cause, fix);
    }
}

/// Adds the numbers that `record` extracted. An extraction with the same name replaces its number.
fn add_extracted(input: &Recording<'_>, file: &RunFile, report: &mut Report) -> Result<()> {
    let Recording { path: folder, extractions, .. } = input;
    let stored = file.extracted.iter().filter_map(|(flag, number)| {
        let (name, pattern) = flag.split_once('=')?;
        Some((name, Extracted { name, pattern, number: (*number)? }))
    });
    let mut values: BTreeMap<&str, Extracted<'_>> = stored.collect();
    let extractions: Vec<_> =
        extractions.iter().filter(|given| !given.is_of_answer()).cloned().collect();
    for (extraction, found) in extractions.iter().zip(output::search(folder, &extractions)?) {
        match found.transpose()? {
            Some(number) => values.insert(&extraction.name, extraction.with_number(number)),
            None => values.remove(&*extraction.name),
        };
    }
    extract::add(report, values.into_values()).map(drop)
}
