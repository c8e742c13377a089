//! `/usr/bin/time -v`

use super::outcome::{KIB, Outcome, number, require};
use crate::campaign::ending::STATUS_FAILED;
use crate::campaign::run::STATUS_OK;
use crate::input::error::InputError;
use crate::profile::kind::ReportKind;
use crate::profile::report::{Report, second_report};
use crate::readers::lines::{self, Lines};
use crate::readers::text::{LineBefore, TextFormat};

pub const FORMAT: TextFormat = TextFormat { judge_line_before, ..TextFormat::new(starts, read) };

const COMMAND: &str = "Command being timed: \"";
const USER_TIME: &str = "User time (seconds)";
const SIGNALS: [&str; 2] = ["Command terminated by signal ", "Command stopped by signal "];
const EXIT: &str = "Command exited with non-zero status ";
/// The command may hold line ends.
const MAX_LINES: usize = 1000;

/// The program's last output may lack its line end, and so come first on the line.
pub fn is_first(line: &str) -> bool {
    let starts = || SIGNALS.iter().chain(&[COMMAND, EXIT]).any(|own| line.contains(own));
    memchr::memmem::find(line.as_bytes(), b"Command ").is_some() && starts()
        || line.trim_start().starts_with(USER_TIME)
}

fn starts(text: &str) -> bool {
    let first = lines::first(text);
    // Without -v, one line of another form follows the one on a signal.
    let has_more = || {
        lines::split(text)
            .skip(1)
            .take(3)
            .any(|own| own.contains(USER_TIME) || own.contains("System time"))
    };
    is_first(first) && (first.contains(COMMAND) || has_more())
}

fn judge_line_before(line: &str) -> LineBefore {
    if line.starts_with("Command termin") {
        LineBefore::DamagedRow
    } else {
        LineBefore::OtherOutput
    }
}

/// `h:mm:ss` or `m:ss.cc`; BusyBox writes `1h 2m 3s`.
fn duration(text: &str) -> Result<f64, InputError> {
    let parts = text.split([':', ' ']).map(|own| number(own.trim_end_matches(['h', 'm', 's'])));
    parts.into_iter().try_fold(0.0, |sum, part| Ok(60.0 * sum + part?))
}

fn read(lines: &mut Lines<'_>, report: &mut Report) -> Result<(), InputError> {
    let (mut outcome, mut signal, mut has_command) = (Outcome::default(), None, false);
    for _ in 0..MAX_LINES {
        let Some(line) = lines.next()? else { break };
        let (name, value) = line.text.trim().rsplit_once(": ").unwrap_or_default();
        let seconds = |known: Option<f64>| {
            known.map_or_else(|| number(value), |_| Err(second_report("GNU time"))).map(Some)
        };
        if let Some((_, own)) = SIGNALS.iter().find_map(|own| line.text.split_once(own)) {
            signal = Some(number(own)? as i64);
        }
        has_command |= line.text.contains(COMMAND);
        match name {
            USER_TIME => outcome.user_time = seconds(outcome.user_time)?,
            "System time (seconds)" => outcome.system_time = seconds(outcome.system_time)?,
            "Elapsed (wall clock) time (h:mm:ss or m:ss)" => {
                outcome.elapsed_time = Some(duration(value)?)
            }
            "Maximum resident set size (kbytes)" => {
                outcome.peak_memory = Some(number(value)? * KIB)
            }
            // For a killed program, this line says 0.
            "Exit status" => {
                outcome.exit_code = Some(signal.map_or(number(value)? as i64, |own| 128 + own))
            }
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
    outcome.add_to(ReportKind::GNU_TIME, report)
}
