//! The watcher file of runsolver.

use super::outcome::{KIB, Outcome, number, require};
use crate::campaign::ending::{STATUS_FAILED, STATUS_MEMOUT, STATUS_TIMEOUT};
use crate::campaign::run::STATUS_OK;
use crate::input::error::{Result, damaged_if};
use crate::profile::kind::ReportKind;
use crate::profile::report::{Report, second_report};
use crate::readers::lines::Lines;
use crate::readers::text_format::TextFormat;

pub const FORMAT: TextFormat = TextFormat::new(starts, read);

const RESIDENT: &str = "maximum resident set size=";
const LIMITS: [(&str, &str); 6] = [
    ("Maximum CPU time exceeded", STATUS_TIMEOUT),
    ("Maximum wall clock time exceeded", STATUS_TIMEOUT),
    ("Maximum VSize exceeded", STATUS_MEMOUT),
    ("Maximum memory exceeded", STATUS_MEMOUT),
    ("Mem limit exceeded", STATUS_MEMOUT),
    ("received signal 24 (SIGXCPU)", STATUS_TIMEOUT),
];
/// The codes of a program that could not be started.
const NOT_STARTED: [i64; 2] = [126, 127];

fn starts(text: &str) -> bool {
    text.starts_with("runsolver version") || text.starts_with("runsolver Copyright")
}

#[derive(Default)]
struct Log {
    outcome: Outcome,
    exceeded: Option<&'static str>,
    /// The sampled peak of all processes together, and the exact peak of the largest process.
    sampled_memory: Option<f64>,
    resident_memory: Option<f64>,
}

impl Log {
    /// Returns whether the line has one of the values that are read.
    fn add_line(&mut self, line: &str) -> Result<bool> {
        let outcome = &mut self.outcome;
        let (name, value) = line.rsplit_once(':').unwrap_or_default();
        let exceeded = LIMITS.iter().find(|(message, _)| line.contains(message));
        let is_time_limit =
            name.starts_with("Enforcing") && name.contains("(soft") && value.ends_with("seconds");
        match name {
            _ if let Some((_, status)) = exceeded => self.exceeded = self.exceeded.or(Some(status)),
            _ if let Some(signal) = line.strip_prefix("Child ended because it received signal") => {
                (outcome.status, outcome.exit_code) =
                    (Some(STATUS_FAILED), Some(128 + number(signal)? as i64));
            }
            _ if let Some(size) = line.strip_prefix(RESIDENT) => {
                self.resident_memory = Some(number(size)? * KIB)
            }
            // Solvers exit with 10, 20 or 30 on success.
            "Child status" => {
                let code = number(value)? as i64;
                let status = if NOT_STARTED.contains(&code) { STATUS_FAILED } else { STATUS_OK };
                (outcome.status, outcome.exit_code) = (Some(status), Some(code));
            }
            "Real time (s)" | "Wall clock time (s)" => outcome.elapsed_time = Some(number(value)?),
            "CPU time (s)" => outcome.cpu_time = Some(number(value)?),
            _ if name.starts_with("Max. memory") => {
                self.sampled_memory = Some(number(value)? * KIB)
            }
            _ if is_time_limit => {
                outcome.time_limits.extend(Some(number(value)?).filter(|limit| *limit > 0.0))
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

fn read(lines: &mut Lines<'_>, report: &mut Report) -> Result<()> {
    let (mut log, mut is_virtual_memory) = (Log::default(), false);
    lines.skip(1)?;
    while let Some(line) = lines.next()? {
        let text = line.text.trim();
        if starts(text) {
            return Err(second_report("runsolver"));
        }
        // The line on the peak of memory comes next, or a blank line in old versions.
        let follows_virtual_memory =
            std::mem::replace(&mut is_virtual_memory, text.starts_with("Max. virtual memory"));
        let may_follow =
            text.is_empty() || text.starts_with("Max") || text.starts_with("getrusage");
        let lacks_peak = follows_virtual_memory && !may_follow;
        damaged_if(lacks_peak, "the line on the peak of memory is missing")?;
        if log.add_line(text)? {
            lines.mark_data()?;
        } else if !text.is_empty() {
            lines.read_enclosed(report)?;
        }
        if log.resident_memory.is_some() {
            break;
        }
    }
    let Log { mut outcome, exceeded, sampled_memory, resident_memory } = log;
    // A solver may handle the signal at a limit and exit normally.
    if exceeded.is_some() {
        (outcome.status, outcome.exit_code) = (exceeded, None);
    }
    let needed = [
        ("Child status", outcome.status.is_some()),
        ("Real time", outcome.elapsed_time.is_some()),
        ("CPU time", outcome.cpu_time.is_some()),
        (RESIDENT, resident_memory.is_some()),
    ];
    require("runsolver", &needed)?;
    let peak = sampled_memory.into_iter().chain(resident_memory).reduce(f64::max);
    outcome.peak_memory = peak.filter(|bytes| *bytes > 0.0);
    outcome.add_from_log(ReportKind::RUNSOLVER, lines, report)
}
