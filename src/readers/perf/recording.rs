//! A `perf.data`, which only `perf` can read. With `--threads` it is a folder.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;

use super::names::{UNKNOWN, module_at};
use super::{losses, source_lines};
use crate::command_line::quoted;
use crate::input::error::{InputError, Warning};
use crate::profile::report::Report;
use crate::readers::tool::{self, Outcome};

pub const MAGIC: &[u8] = b"PERFILE2";
pub const FIELDS: &str = "comm,tid,time,period,event,ip,sym,dso";
/// A module with less of the weight in unnamed addresses is not worth a warning.
const NEGLIGIBLE_SHARE: f64 = 0.01;

pub fn program() -> Option<PathBuf> {
    which::which("perf").ok()
}

/// Whether `file` is the header of a recording that is a folder.
pub fn heads_a_folder(file: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    file.ends_with("data")
        && ["data.0", "kcore_dir"].iter().any(|name| file.with_file_name(name).exists())
        && File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == MAGIC
}

/// A user's `~/.perfconfig` can reverse the stacks, and without --force perf refuses another user's file.
pub fn command(perf: &Path, subcommand: &str, input: &Path) -> Command {
    let mut command = Command::new(perf);
    command.env("PERF_CONFIG", "/dev/null").args([subcommand, "--force", "-i"]).arg(input);
    command
}

pub fn read(path: &Path, report: &mut Report) -> Result<(), InputError> {
    let Some(perf) = program() else {
        let (input, output) = (quoted(path), quoted(&path.with_extension("script")));
        let command = format!(
            "PERF_CONFIG=/dev/null perf script --no-inline -F {FIELDS} -i {input} > {output}"
        );
        return Err(tool::not_installed("a raw perf recording", "perf", &command));
    };
    let path = std::path::absolute(path)?;
    let attributes = tool::output(command(&perf, "evlist", &path).arg("-v"));
    let events = attributes
        .lines()
        .filter(|line| line.contains("sample_type: ") && !line.starts_with("dummy"))
        .collect_vec();
    let any = |test: &dyn Fn(&str) -> bool| events.iter().any(|event| test(event));
    let mut script = command(&perf, "script", &path);
    let is_recorded = |field: &&str| match *field {
        "time" => !any(&|event| !event.contains("|TIME")),
        // After --no-period, perf would print the sampling frequency as each sample's period.
        "period" => !any(&|event| event.contains(" freq: 1") && !event.contains("|PERIOD")),
        _ => true,
    };
    script.args(["--no-inline", "-F", &FIELDS.split(',').filter(is_recorded).join(",")]);
    // With --kernel-callchains, a sample in user code has a symbol but an empty stack.
    let unwinds_later =
        |event: &str| event.contains("STACK_USER") || event.contains("BRANCH_STACK");
    if any(&|event| event.contains("exclude_callchain_user: 1") && !unwinds_later(event)) {
        script.arg("--hide-call-graph");
    }
    let said = match tool::read_output(script, report)? {
        Outcome::Read(said) => said,
        Outcome::Failed(error) => return Err(error),
    };
    // perf states one loss twice: in chunks, and then as a share of the samples.
    report.warnings.extend(said.lines().rev().find_map(|line| losses::stated_in(line, None)));
    if any(&|event| {
        event.contains("exclude_callchain_kernel: 1") && !event.contains("exclude_kernel: 1")
    }) {
        report.warnings.push(Warning::new(
            None,
            "time in the kernel counts as that of the function that entered it",
            "the recording has only --user-callchains",
            "record again without that flag, or with --all-user",
        ));
    }
    let recorded = tool::output(&mut command(&perf, "buildid-list", &path));
    let binaries = recorded
        .lines()
        .filter_map(|line| line.split_once(' '))
        .filter(|own| own.1.starts_with('/'))
        .collect_vec();
    let warnings = changed_binaries(&perf, &binaries, report);
    if warnings.is_empty()
        && is_recorded(&"period")
        && binaries.iter().any(|own| source_lines::has_debug_information(own.1.as_ref()))
    {
        source_lines::add(command(&perf, "report", &path), report)?;
    }
    report.warnings.extend(warnings);
    Ok(())
}

/// A warning for each binary whose samples have no names because it is not the one that was recorded.
fn changed_binaries(perf: &Path, binaries: &[(&str, &str)], report: &Report) -> Vec<Warning> {
    let Some(weight) = report.tables.first().and_then(|table| table.weight()) else {
        return Vec::new();
    };
    let parts = weight.symbol_values().map(|(symbol, value)| (report.symbols.parts(symbol), value));
    let unnamed = parts
        .filter(|(parts, _)| parts.function == UNKNOWN)
        .map(|(parts, value)| (parts.module, value));
    let mut unnamed = unnamed.into_grouping_map().sum();
    let least = NEGLIGIBLE_SHARE * weight.total();
    unnamed.retain(|_, value| *value > least);
    if unnamed.is_empty() {
        return Vec::new();
    }
    let build_ids = |file: &Path| tool::output(&mut command(perf, "buildid-list", file));
    let warning = |(recorded, binary): (&str, &str)| {
        let cause = match Path::new(binary).exists().then(|| build_ids(binary.as_ref())) {
            None => format!("{binary} is gone, or is on another machine"),
            Some(now) if now.trim().is_empty() || recorded.starts_with(now.trim()) => return None,
            Some(now) => format!(
                "{binary} was rebuilt, and the build ids differ: {recorded} was recorded, and it now has {}",
                now.trim()
            ),
        };
        Some(Warning::new(
            None,
            format!("the samples in {} have no function names", module_at(binary)),
            cause,
            "put the recorded build back and run `hotspotdb rebuild`, or record again",
        ))
    };
    binaries
        .iter()
        .copied()
        .filter(|(_, binary)| unnamed.contains_key(module_at(binary)))
        .filter_map(warning)
        .collect()
}
