//! A `perf.data`, which only `perf` can read.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::losses;
use crate::input::error::InputError;
use crate::profile::report::Report;
use crate::readers::tool::{self, Outcome, quoted};

const SCRIPT: [&str; 5] =
    ["script", "--no-inline", "-F", "comm,tid,time,period,event,ip,sym,dso", "-i"];

pub fn program() -> Option<PathBuf> {
    which::which("perf").ok()
}

pub fn read(path: &Path, report: &mut Report) -> Result<(), InputError> {
    let Some(perf) = program() else {
        let output = path.with_extension("script");
        let command = format!("perf {} {} > {}", SCRIPT.join(" "), quoted(path), quoted(&output));
        return Err(tool::not_installed("a raw perf recording", "perf", &command));
    };
    let mut command = Command::new(perf);
    command.args(SCRIPT).arg(std::path::absolute(path)?);
    match tool::read_output(command, report)? {
        Outcome::Read(said) => {
            // perf states one loss twice: in chunks, and then as a share of the samples.
            report
                .warnings
                .extend(said.lines().rev().find_map(|line| losses::stated_in(line, None)));
            Ok(())
        }
        Outcome::Failed(error) => Err(error),
    }
}
