//! The rank and the thread of a file, which only its name gives.

use regex::regex;

use crate::input::error::Result;
use crate::profile::kind::ReportKind;
use crate::profile::metric::PROCESS;
use crate::profile::report::Report;
use crate::profile::table::{Key, Scope};
use crate::readers::regions::{self, Thread};

/// The text before `profile`, and the rank, the context and the thread.
fn split(file_name: &str) -> Option<(&str, [u32; 3])> {
    let (before, numbers) = file_name.rsplit_once("profile.")?;
    let found = regex!(r"^([0-9]+)\.([0-9]+)\.([0-9]+)(?:\.[A-Za-z]+)*$").captures(numbers)?;
    Some((before, [found[1].parse().ok()?, found[2].parse().ok()?, found[3].parse().ok()?]))
}

/// Such as `3` for the first thread of rank 3, and `3-thread1` for the next.
pub fn part_of_file_name(file_name: &str) -> Option<(&str, String)> {
    let (before, [rank, context, thread]) = split(file_name)?;
    let piece = |word, number| if number > 0 { format!("-{word}{number}") } else { String::new() };
    Some((before, format!("{rank}{}{}", piece("context", context), piece("thread", thread))))
}

/// Makes the file's functions those of its rank, and adds its thread.
pub fn add_breakdowns(file_name: &str, report: &mut Report) -> Result<()> {
    let mut tables = report.tables.iter_mut();
    let table = tables.find(|table| table.kind == ReportKind::TAU && table.shows(Scope::Functions));
    let Some(((_, [rank, _, thread]), table)) = split(file_name).zip(table) else { return Ok(()) };
    let item_of_row = vec![0; table.rows as usize];
    table.keys.push(Key { kind: PROCESS.to_owned(), items: vec![rank.to_string()], item_of_row });
    let Some(weight) = table.weight() else { return Ok(()) };
    let barriers = weight
        .symbol_values()
        .filter(|(symbol, _)| regions::is_barrier(report.symbols.parts(*symbol).function));
    let at_barriers = barriers.map(|(_, time)| time).sum();
    let thread = Thread { rank, number: thread.into(), weight: weight.total(), at_barriers };
    let (metric, unit) = (weight.name.to_owned(), weight.unit);
    regions::add_threads(&[thread], &metric, unit, report)
}
