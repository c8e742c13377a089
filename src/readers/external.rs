//! Raw recordings, which only the profiler that made them can read.

use std::ffi::OsStr;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::input::error::InputError;
use crate::profile::report::Report;

/// Whether `folder` is a VTune result directory.
pub fn is_vtune_result(folder: &Path) -> bool {
    let is_marker = |path: PathBuf| {
        path.extension().is_some_and(|end| end == "vtune" || end == "amplxe") && path.is_file()
    };
    folder.read_dir().is_ok_and(|entries| entries.flatten().any(|entry| is_marker(entry.path())))
}

fn vtune() -> Option<PathBuf> {
    which::which("vtune").or_else(|_| which::which("amplxe-cl")).ok()
}

pub fn vtune_is_installed() -> bool {
    vtune().is_some()
}

pub fn read_vtune_result(folder: &Path) -> Result<Report, InputError> {
    let Some(vtune) = vtune() else {
        let export = "-format csv -csv-delimiter comma -report-output";
        let command = format!(
            "vtune -report hotspots -r {} {export} {}",
            quoted(folder),
            quoted(&folder.join("hotspots.csv"))
        );
        return Err(not_installed("a VTune result directory", "vtune", &command));
    };
    let folder = std::path::absolute(folder)?;
    let mut report = Report::default();
    for kind in ["summary", "hotspots", "hw-events", "top-down"] {
        let mut command = Command::new(&vtune);
        command.args(["-report", kind, "-r"]).arg(&folder).args([
            "-format",
            "csv",
            "-csv-delimiter",
            "comma",
        ]);
        let mut with_this =
            Report { symbols: std::mem::take(&mut report.symbols), ..Report::default() };
        let outcome = read_output(command, &mut with_this);
        report.symbols = with_this.symbols;
        match outcome {
            // Only some analyses collect events or stacks, and VTune fails for the others.
            Ok(Err(_)) if matches!(kind, "hw-events" | "top-down") => continue,
            outcome => outcome??,
        }
        report.content.tables.extend(with_this.content.tables);
        report.content.tags.extend(with_this.content.tags);
    }
    Ok(report)
}

pub fn read_perf_data(path: &Path) -> Result<Report, InputError> {
    let arguments = ["script", "--no-inline", "-F", "comm,tid,time,period,event,ip,sym,dso", "-i"];
    let Ok(perf) = which::which("perf") else {
        let command = format!(
            "perf {} {} > {}",
            arguments.join(" "),
            quoted(path),
            quoted(&path.with_extension("script"))
        );
        return Err(not_installed("a raw perf recording", "perf", &command));
    };
    let mut command = Command::new(perf);
    command.args(arguments).arg(std::path::absolute(path)?);
    let mut report = Report::default();
    read_output(command, &mut report)??;
    Ok(report)
}

/// The outer fault is in the output or in starting the program; the inner is the program's failure.
fn read_output(
    mut command: Command,
    report: &mut Report,
) -> Result<Result<(), InputError>, InputError> {
    let mut errors = tempfile::tempfile()?;
    command
        .env("LC_ALL", "C")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(errors.try_clone()?);
    let mut child = command.spawn()?;
    let found = super::read_into(report, child.stdout.take().expect("the output is piped"), 0);
    let status = child.wait()?;
    if found? && status.success() {
        return Ok(Ok(()));
    }
    let mut said = Vec::new();
    errors.rewind()?;
    errors.read_to_end(&mut said)?;
    let said = String::from_utf8_lossy(&said);
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    Ok(Err(InputError::new(
        format!("the profiler gave no report ({status})"),
        said.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("it printed no samples"),
        format!("run it yourself to see why: {}", words.map(quoted).collect::<Vec<_>>().join(" ")),
    )))
}

fn not_installed(what: &str, program: &str, command: &str) -> InputError {
    InputError::new(
        format!("this is {what}"),
        format!("only {program} can read it, and {program} is not on the PATH"),
        format!("where it is installed, run: {command}"),
    )
}

fn quoted(word: &(impl AsRef<OsStr> + ?Sized)) -> String {
    shlex::try_quote(&word.as_ref().to_string_lossy()).unwrap_or_default().into_owned()
}
