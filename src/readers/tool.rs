//! Runs a profiler's own program on a recording, and reads the report that it prints.

use std::io::{Read, Seek, SeekFrom};
use std::process::{Command, Stdio};

use itertools::Itertools;

use super::{Content, text};
use crate::command_line::quoted;
use crate::input::error::InputError;
use crate::profile::report::Report;

/// Only the end of a program's messages is read.
const MAX_SAID_BYTES: u64 = 1 << 20;

pub enum Outcome {
    /// With what the program wrote to standard error.
    Read(String),
    /// The program failed, or printed no report.
    Failed(InputError),
}

/// An error is in the program's output, or in starting it.
pub fn read_output(mut command: Command, report: &mut Report) -> Result<Outcome, InputError> {
    let mut errors = tempfile::tempfile()?;
    command.env("LC_ALL", "C").stdin(Stdio::null()).stdout(Stdio::piped());
    let mut child = command.stderr(errors.try_clone()?).spawn()?;
    let content =
        text::read_into(report, child.stdout.take().expect("the output is piped"), 0, &[]);
    let status = child.wait()?;
    let mut said = Vec::new();
    let length = errors.stream_position()?;
    errors.seek(SeekFrom::Start(length.saturating_sub(MAX_SAID_BYTES)))?;
    errors.take(MAX_SAID_BYTES).read_to_end(&mut said)?;
    let said = String::from_utf8_lossy(&said);
    if matches!(content?, Content::Report(())) && status.success() {
        return Ok(Outcome::Read(said.into_owned()));
    }
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    Ok(Outcome::Failed(InputError::new(
        format!("the profiler gave no report ({status})"),
        said.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("it printed no samples"),
        format!("run it yourself to see why: {}", words.map(quoted).join(" ")),
    )))
}

/// The short answer of a program, which is empty if it fails.
pub fn output(command: &mut Command) -> String {
    let output = command.env("LC_ALL", "C").stdin(Stdio::null()).stderr(Stdio::null()).output();
    output.map(|own| String::from_utf8_lossy(&own.stdout).into_owned()).unwrap_or_default()
}

pub fn not_installed(what: &str, program: &str, command: &str) -> InputError {
    InputError::new(
        format!("this is {what}"),
        format!("only {program} can read it, and {program} is not on the PATH"),
        format!("where it is installed, run: {command}"),
    )
}
