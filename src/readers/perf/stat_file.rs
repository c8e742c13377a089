//! The file that `perf stat -o` writes: a date, and then the counters in any form.

use super::stat::{self, not_a_counter};
use super::stat_records;
use crate::input::error::InputError;
use crate::profile::report::Report;
use crate::readers::lines::{self, Lines};
use crate::readers::text::{LineBefore, TextFormat};

pub const FORMAT: TextFormat = TextFormat::new(starts, read);

/// The counters of a killed command are never written, and a date alone is no report.
fn starts(text: &str) -> bool {
    let mut lines = lines::split(text);
    lines.next().is_some_and(|first| first.starts_with("# started on "))
        && lines.take(10).any(|line| stat::starts(line) || starts_records(line))
}

fn starts_records(text: &str) -> bool {
    stat_records::starts(text) || stat_records::starts_loosely(text)
}

fn read(lines: &mut Lines<'_>, report: &mut Report) -> Result<(), InputError> {
    loop {
        let text = lines.ahead()?;
        if stat::starts(text) {
            return stat::read_counters(lines, report, true);
        } else if starts_records(text) {
            return stat_records::read_counters(lines, report, true);
        }
        match lines.next()? {
            None => return Err(InputError::damaged("the file ends before its counters")),
            Some(line) if line.is_blank() || line.text.starts_with('#') => {}
            Some(line) if stat_records::judge_line_before(line.text) == LineBefore::DamagedRow => {
                return Err(not_a_counter(line.text));
            }
            Some(_) => lines.mark_doubtful()?,
        }
    }
}
