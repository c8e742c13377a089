//! Records Python programs with py-spy.

mod supervisor;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::collector::Collector;
use super::reporter::{Reporter, cause_in, log_tail};
use crate::profile::report::Report;
use crate::profile::table::Table;
use crate::readers::recorded::PY_SPY_RECORDING;
use crate::readers::speedscope::Recordings;
use crate::record::file_names::{PROFILER_LOG, WATCHER_OUTCOME, WATCHER_TASK};
use crate::record::files::{names_in, rewrite};
use crate::record::kernel;
use crate::record::measurement::Measurement;
use crate::record::stop::Stop;
use crate::record::watcher::{End, Outcome, Task};
use crate::wording::rounded;
pub use supervisor::{ROLE, supervise};

/// A profile with a smaller share of the measured CPU time misleads, unless it lacks no more than
/// the time that py-spy needs to attach.
const MIN_COVERAGE: f64 = 0.8;
const NEGLIGIBLE_SECONDS: f64 = 0.5;

#[derive(Clone, Serialize, Deserialize)]
pub struct Options {
    pub frequency: Option<u32>,
    /// Whether idle threads count.
    pub waits: bool,
}

pub struct PySpy {
    program: PathBuf,
    options: Options,
}

impl PySpy {
    pub fn prepare(options: &Options) -> Result<Self> {
        const OTHER_WAY: &str = "run the program with `python -m cProfile -o FILE`, and load the files with `hotspotdb ingest`";
        let Ok(program) = which::which("py-spy") else {
            bail!(
                "py-spy is not on the PATH\n  fix: `pip install py-spy`\n  otherwise: {OTHER_WAY}"
            );
        };
        let allowed = if nix::unistd::geteuid().is_root() { 2 } else { 1 };
        if let Some(scope) = kernel::setting("yama/ptrace_scope").filter(|scope| *scope > allowed) {
            bail!(
                "py-spy cannot record here\n  cause: it needs ptrace; kernel.yama.ptrace_scope is {scope}\n  fix: have root set it to 1\n  otherwise: {OTHER_WAY}"
            );
        }
        Ok(Self { program, options: options.clone() })
    }
}

/// py-spy names a frame after each process's command, which may have secrets in it.
fn remove_commands(path: &Path) -> Result<Vec<u8>> {
    let command = regex::bytes::regex!(r#"(?-u)"(process [0-9]+):(?:[^"\\]|\\.)*""#);
    let text = command.replace_all(&fs::read(path)?, &b"\"$1\""[..]).into_owned();
    rewrite(path, |file| file.write_all(&text)).map(|()| text)
}

impl Collector for PySpy {
    /// A second watcher starts the program. A limit then ends the program alone, and py-spy saves
    /// what it has.
    fn measure(&self, task: Task, work: &Path, stop: &Stop) -> Result<Measurement> {
        let inner = Task { outcome_file: Some(work.join(WATCHER_OUTCOME)), ..task };
        let mut command = Command::new("/proc/self/exe");
        command.arg(ROLE).arg(work).args(inner.arguments_through(&work.join(WATCHER_TASK))?);
        command.arg(&self.program).args(["record", "--format", "speedscope", "--subprocesses"]);
        command.args(self.options.frequency.map(|rate| format!("--rate={rate}")));
        command.args(self.options.waits.then_some("--idle"));
        let outer =
            Task::of(&command, Some("/dev/null".into()), work.join(PROFILER_LOG)).run(stop)?;
        let written = fs::read_to_string(work.join(WATCHER_OUTCOME)).unwrap_or_default();
        match (&outer.end, Outcome::parse(&written).transpose()?) {
            (End::Stopped, inner) => {
                Ok(Outcome { end: End::Stopped, ..inner.unwrap_or(outer) }.into())
            }
            (_, Some(inner)) => Ok(inner.into()),
            (_, None) => bail!("py-spy's run ended early\n  cause: {}", cause_in(&log_tail(work))),
        }
    }

    fn report(&self, reporter: &mut Reporter<'_>, outcome: &Outcome) -> Result<()> {
        let (work, mut seconds) = (reporter.work, 0.0);
        let names = names_in(work)?.into_iter().filter(|name| name.starts_with(PY_SPY_RECORDING));
        for name in names.sorted() {
            let (path, mut report, mut recording) =
                (work.join(&name), Report::default(), Recordings::default());
            let read = recording.add(&mut &remove_commands(&path)?[..], &mut report);
            if let Err(error) = read.and_then(|()| recording.finish(&mut report)) {
                let fix = "check that the disk has room, or record with a lower --frequency";
                reporter.warn(
                    "a recording of py-spy cannot be read",
                    &error.diagnostic.summary(),
                    fix,
                );
                fs::remove_file(path)?;
                continue;
            }
            seconds +=
                report.tables.first().and_then(Table::weight).map_or(0.0, |weight| weight.total());
            reporter.reports.push(name);
        }
        let (measured, log) = (outcome.usage.cpu_time(), log_tail(work));
        let lacks_much =
            seconds < MIN_COVERAGE * measured && measured - seconds > NEGLIGIBLE_SECONDS;
        if lacks_much || reporter.reports.is_empty() {
            let cause = match (log.is_empty(), reporter.reports.is_empty()) {
                (false, _) => cause_in(&log),
                (true, true) => "the run had no Python process, or that ended before py-spy could attach".to_owned(),
                (true, false) => "the rest was in other programs, in short processes, or in threads that Python did not start".to_owned(),
            };
            reporter.warn(
                &format!("py-spy sampled {} s of a run with {} s of CPU time", rounded(seconds), rounded(measured)),
                &cause,
                "record native code with `--profiler sampler`; for a short Python program, use cProfile",
            );
        }
        Ok(())
    }
}
