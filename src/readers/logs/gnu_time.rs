//! `/usr/bin/time -v`

use super::outcome::{KIB, Outcome, number, require};
use crate::campaign::ending::STATUS_FAILED;
use crate::campaign::run::STATUS_OK;
use crate::input::error::Result;
use crate::profile::kind::ReportKind;
use crate::profile::report::{Report, second_report};
use crate::readers::lines::{self, Lines};
use crate::readers::text_format::{LineBefore, TextFormat};

pub const FORMAT: TextFormat = TextFormat { classify_line_before, ..TextFormat::new(starts, read) };

const COMMAND: &str = "Command being timed: \"";
const USER_TIME: &str = "User time (seconds)";
const ELAPSED: &str = "Elapsed (wall clock) time (h:mm:ss or m:ss)";
const RESIDENT: &str = "Maximum resident set size (kbytes)";
const SIGNALS: [&str; 2] = ["Command terminated by signal ", "Command stopped by signal "];
const EXIT: &str = "Command exited with non-zero status ";
/// The command may hold line ends.
const MAX_LINES: usize = 1000;

/// The program's last output may lack its line end, so the log may start in the middle of a line.
pub fn is_first(line: &str) -> bool {
    let starts = || SIGNALS.iter().chain(&[COMMAND, EXIT]).any(|message| line.contains(message));
    memchr::memmem::find(line.as_bytes(), b"Command ").is_some() && starts()
        || line.trim_start().starts_with(USER_TIME)
}

fn starts(text: &str) -> bool {
    let first = lines::first(text);
    // The line about a signal also appears without -v, and then these lines do not follow it.
    let has_time = |line: &str| line.contains(USER_TIME) || line.contains("System time");
    is_first(first) && (first.contains(COMMAND) || lines::split(text).skip(1).take(3).any(has_time))
}

fn classify_line_before(line: &str) -> LineBefore {
    let is_damaged = line.starts_with("Command termin");
    if is_damaged { LineBefore::DamagedRow } else { LineBefore::OtherOutput }
}

/// `h:mm:ss` or `m:ss.cc`; BusyBox writes `1h 2m 3s`.
fn duration(text: &str) -> Result<f64> {
    let mut parts = text.split([':', ' ']).map(|part| part.trim_end_matches(['h', 'm', 's']));
    parts.try_fold(0.0, |sum, part| Ok(60.0 * sum + number(part)?))
}

fn read(lines: &mut Lines<'_>, report: &mut Report) -> Result<()> {
    let (mut outcome, mut signal_code, mut has_command) = (Outcome::default(), None, false);
    for _ in 0..MAX_LINES {
        let Some(line) = lines.next()? else { break };
        let (name, value) = line.text.trim().rsplit_once(": ").unwrap_or_default();
        let seconds = |known: Option<f64>| {
            known.map_or_else(|| number(value), |_| Err(second_report("GNU time"))).map(Some)
        };
        if let Some((_, rest)) = SIGNALS.iter().find_map(|message| line.text.split_once(message)) {
            signal_code = Some(128 + number(rest)? as i64);
        }
        has_command |= line.text.contains(COMMAND);
        match name {
            USER_TIME => outcome.user_time = seconds(outcome.user_time)?,
            "System time (seconds)" => outcome.system_time = seconds(outcome.system_time)?,
            ELAPSED => outcome.elapsed_time = Some(duration(value)?),
            RESIDENT => outcome.peak_memory = Some(number(value)? * KIB),
            // For a killed program, this line says 0.
            "Exit status" => outcome.exit_code = signal_code.or(Some(number(value)? as i64)),
            _ => {}
        }
        lines.mark_data()?;
        if outcome.exit_code.is_some() {
            break;
        }
    }
    let needed = [
        ("Command being timed", has_command),
        ("User time", outcome.user_time.is_some()),
        ("System time", outcome.system_time.is_some()),
        ("Elapsed", outcome.elapsed_time.is_some()),
        ("Maximum resident set size", outcome.peak_memory.is_some()),
        ("Exit status", outcome.exit_code.is_some()),
    ];
    require("time", &needed)?;
    outcome.status = Some(if outcome.exit_code == Some(0) { STATUS_OK } else { STATUS_FAILED });
    outcome.add_from_log(ReportKind::GNU_TIME, lines, report)
}
