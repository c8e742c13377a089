//! Valgrind's callgrind and cachegrind, which count every instruction.

mod costs;
mod graph;
mod header;
mod names;
mod parse;

use std::io::Read;

use super::lines::Lines;
use super::reader::Reader;
use super::text_format::TextFormat;
use crate::input::error::InputError;
use crate::profile::report::Report;
use costs::Costs;

pub struct Callgrind;

impl Reader for Callgrind {
    fn name(&self) -> &'static str {
        "callgrind"
    }

    fn version(&self) -> u32 {
        1
    }

    fn text_formats(&self) -> &'static [TextFormat] {
        const { &[TextFormat::new(header::starts, read)] }
    }

    fn suffix_words(&self) -> &'static [&'static str] {
        &["callgrind", "cachegrind", "cg"]
    }

    /// Valgrind's default name continues with the process id, the dump number and the thread.
    fn strip_default_name<'n>(&self, name: &'n str) -> Option<&'n str> {
        let (before, rest) =
            name.split_once("callgrind.out").or(name.split_once("cachegrind.out"))?;
        match rest.contains(char::is_alphabetic) {
            true => before.is_empty().then_some(rest),
            false => Some(before),
        }
    }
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
        let mut lines = Lines::of_one_report(dump);
        let read = parse::read(&mut lines, &mut self.0, &mut report.warnings);
        read.map(drop).map_err(|error| error.at(lines.number()))
    }

    pub fn finish(self, report: &mut Report) -> Result<(), InputError> {
        (&Callgrind as &dyn Reader).add_version_to(report);
        self.0.finish(report)
    }
}
