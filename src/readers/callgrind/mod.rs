//! Valgrind's callgrind and cachegrind, which count every instruction.

mod costs;
mod graph;
mod names;
mod parse;

use std::io::Read;

use super::Reader;
use super::extract::Extractor;
use super::lines::{self, Lines};
use super::text::TextFormat;
use crate::input::error::InputError;
use crate::profile::report::Report;
use costs::Costs;

const MARKER: &str = "# callgrind format";
const HEADER_KEYS: [&str; 12] = [
    "version",
    "creator",
    "pid",
    "cmd",
    "part",
    "thread",
    "desc",
    "positions",
    "event",
    "events",
    "summary",
    "totals",
];
const MAX_HEADER_LINES: usize = 100;

pub struct Callgrind;

impl Reader for Callgrind {
    fn name(&self) -> &'static str {
        "callgrind"
    }

    fn version(&self) -> u32 {
        1
    }

    fn text_formats(&self) -> &'static [TextFormat] {
        const { &[TextFormat::new(starts, read)] }
    }

    fn own_words(&self) -> &'static [&'static str] {
        &["callgrind", "cachegrind", "cg"]
    }

    /// Valgrind's own name goes on with the process id, the dump and the thread.
    fn beside_own_name<'n>(&self, name: &'n str) -> Option<&'n str> {
        let (before, rest) =
            ["callgrind.out", "cachegrind.out"].iter().find_map(|own| name.split_once(own))?;
        match rest.contains(char::is_alphabetic) {
            true => before.is_empty().then_some(rest),
            false => Some(before),
        }
    }
}

/// The key and the value of a line of the header.
fn header_entry(line: &str) -> Option<(&str, &str)> {
    let key = HEADER_KEYS
        .iter()
        .find(|key| line.strip_prefix(**key).is_some_and(|rest| rest.starts_with(':')))?;
    Some((key, line[key.len() + 1..].trim()))
}

/// A program's own `events: 3` is told from a header by the names, and by what follows.
fn starts(text: &str) -> bool {
    if !text.starts_with(MARKER) && header_entry(lines::first(text)).is_none() {
        return false;
    }
    let mut has_events = false;
    for line in lines::split(text).take(MAX_HEADER_LINES).map(str::trim_end) {
        match header_entry(line) {
            _ if line == MARKER => return true,
            Some(("creator", creator)) if creator.starts_with("callgrind-") => return true,
            Some(("events", names)) => has_events = names.starts_with(char::is_alphabetic),
            Some(("summary" | "totals", costs)) if has_events => {
                return costs.split_whitespace().all(|own| own.parse::<u64>().is_ok())
                    && !costs.is_empty();
            }
            Some(_) => {}
            None if line.is_empty() || line.starts_with('#') => {}
            None => {
                return has_events && ["fl=", "fn=", "ob="].iter().any(|own| line.starts_with(own));
            }
        }
    }
    false
}

fn read(lines: &mut Lines<'_>, report: &mut Report) -> Result<(), InputError> {
    let mut costs = Costs::default();
    let place = parse::read(lines, &mut costs, &mut report.warnings)?;
    report.members.extend(place.map(|place| (place, Report::default())));
    costs.finish(report)
}

/// The dumps of all processes of one run, added up.
#[derive(Default)]
pub struct Dumps(Costs);

impl Dumps {
    pub fn add(&mut self, dump: impl Read, report: &mut Report) -> Result<(), InputError> {
        let mut lines = Lines::new(dump, 0, Extractor::new(&[]));
        let read = parse::read(&mut lines, &mut self.0, &mut report.warnings);
        read.map(drop).map_err(|error| error.at(lines.number()))
    }

    pub fn finish(self, report: &mut Report) -> Result<(), InputError> {
        super::sign(report, &Callgrind);
        self.0.finish(report)
    }
}
