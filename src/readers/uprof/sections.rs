//! Splits a uProf report into the parts that are read.

use std::collections::{HashMap, HashSet};

use crate::input::error::{InputError, Warning};
use crate::input::limits::{CELLS, COLUMNS, NAME_BYTES, ROWS};
use crate::input::number::split_unit;
use crate::profile::report::second_report;
use crate::readers::cells::{Separator, per_second};
use crate::readers::lines::Lines;
use crate::readers::logs;
use crate::wording::excerpt;

#[derive(Clone, Copy, PartialEq)]
pub enum Of {
    Functions,
    Processes,
    Modules,
    Threads,
}

/// One of the "hottest" tables.
pub struct Section {
    pub of: Of,
    pub sort_event: String,
    cutoff: Option<usize>,
    pub separator: Separator,
    pub heading: Vec<String>,
    /// Each with its line's number, and as long as the heading.
    pub rows: Vec<(u64, Vec<String>)>,
}

#[derive(Default)]
pub struct Document {
    pub duration: Option<f64>,
    /// What one sample of an event stands for: seconds, or a count. An event sampled at a rate has none.
    pub intervals: HashMap<String, f64>,
    listed_events: HashSet<String>,
    pub sections: Vec<Section>,
    /// It has a trace's tables, which are no profile.
    pub has_other_report: bool,
}

pub fn is_banner(line: &str) -> bool {
    line.trim_start_matches('"').starts_with("AMD uProf (Version")
}

/// Of a line such as `"10 HOTTEST FUNCTIONS (Sort Event - CPU_TIME)"`, a section without its table.
pub fn title(line: &str) -> Option<Section> {
    let line = line.trim_start_matches('"');
    if !line.starts_with(|first: char| first.is_ascii_digit() || first.is_ascii_uppercase())
        || line.len() > 300
    {
        return None;
    }
    let (name, event) = line.split_once(" (Sort Event - ")?;
    let of = match name.rsplit(' ').next()? {
        "FUNCTIONS" => Of::Functions,
        "PROCESSES" => Of::Processes,
        "MODULES" => Of::Modules,
        "THREADS" => Of::Threads,
        _ => return None,
    };
    let cutoff = name.split(' ').find_map(|word| word.parse().ok()).filter(|own| *own > 0);
    let (separator, heading, rows) = Default::default();
    Some(Section {
        of,
        sort_event: event.rsplit_once(')')?.0.to_owned(),
        cutoff,
        separator,
        heading,
        rows,
    })
}

/// Such as `12.5 seconds`.
fn seconds(cell: &str, separator: Separator) -> Option<f64> {
    let (number, unit) = split_unit(cell);
    Some(separator.number(number, &[])? / per_second(unit)?)
}

impl Section {
    /// Whether the cutoff may have left rows out.
    pub fn is_full(&self) -> bool {
        self.cutoff.is_some_and(|cutoff| self.rows.len() >= cutoff)
    }

    /// From after its title.
    fn read(mut self, lines: &mut Lines<'_>) -> Result<Self, InputError> {
        let mut bytes = 0;
        while let Some(line) = lines.next()? {
            if line.is_blank() && self.heading.is_empty() {
                continue;
            } else if line.is_blank() || title(line.text).is_some() || logs::starts(line.text) {
                lines.put_back();
                break;
            } else if self.heading.is_empty() {
                self.separator = Separator::of(line.text).unwrap_or_default();
                self.heading = self.separator.cells(line.text);
                COLUMNS.check(self.heading.len())?;
            } else {
                let mut cells = self.separator.cells(line.text);
                // Only the module may be missing from the end.
                let has_module =
                    self.heading.last().is_some_and(|own| own.eq_ignore_ascii_case("module"));
                if cells.len() + usize::from(has_module) < self.heading.len()
                    || cells.len() > self.heading.len()
                {
                    return Err(InputError::damaged(format!(
                        "{} does not fit its table's heading",
                        excerpt(line.text)
                    )));
                }
                cells.resize(self.heading.len(), String::new());
                self.rows.push((line.number, cells));
                bytes += line.text.len();
                ROWS.check(self.rows.len()).and(NAME_BYTES.check(bytes))?;
                CELLS.check(8 * self.rows.len() * self.heading.len())?;
            }
            lines.mark_data()?;
        }
        Ok(self)
    }
}

impl Document {
    pub fn read(lines: &mut Lines<'_>, warnings: &mut Vec<Warning>) -> Result<Self, InputError> {
        let (mut document, mut has_started) = (Self::default(), false);
        while let Some(line) = lines.next()? {
            let (text, number) = (line.text, line.number);
            if is_banner(text) && has_started {
                return Err(second_report("uProf"));
            } else if logs::starts(text) {
                lines.put_back();
                break;
            } else if let Some(section) = title(text) {
                document.add(section.read(lines)?, number, warnings);
                continue;
            }
            let separator = Separator::of(text).unwrap_or_default();
            let first_cell = text
                .trim_start_matches('"')
                .split(['"', ',', ';', '\t'])
                .next()
                .unwrap_or_default()
                .trim();
            let is_title =
                !line.is_blank() && first_cell == text.trim_matches(['"', ',', ';', '\t', ' ']);
            let is_event = first_cell.is_empty() && document.sections.is_empty();
            if first_cell == "Profile Duration:" {
                let duration =
                    separator.cells(text).get(1).and_then(|cell| seconds(cell, separator));
                document.duration =
                    Some(duration.ok_or_else(|| InputError::damaged("the duration is no time"))?);
            } else if is_event {
                document.add_interval(&separator.cells(text), separator)?;
            } else if ["FUNCTION", "PROCESS", "MODULE", "THREAD"].contains(&first_cell)
                && !document.has_other_report
            {
                return Err(InputError::damaged("a table lacks its title"));
            } else if is_title && has_started {
                let is_of_trace = ["SUMMARY", "TRACING REPORT", "REPORT FOR"]
                    .iter()
                    .any(|own| first_cell.contains(own));
                document.has_other_report |= is_of_trace && !first_cell.starts_with("..");
            }
            has_started |= !line.is_blank();
            if document.has_other_report {
                lines.excuse_cut();
            }
            lines.mark_data()?;
        }
        let sort_event =
            document.sections.first().map(|own| &*own.sort_event).filter(|own| *own != "CPU_TIME");
        if let Some(event) = sort_event.filter(|own| {
            !document.listed_events.is_empty() && !document.listed_events.contains(*own)
        }) {
            warnings.push(Warning::new(
                None,
                format!("the values of {} may be samples, and not counts", excerpt(event)),
                "MONITORED EVENTS gives no interval for it",
                "rely on the shares, which are the same either way",
            ));
        }
        if document.duration.is_none() {
            let what = "the report lacks its header, so it has no elapsed time, and its counts may be samples";
            warnings.push(Warning::new(
                None,
                what,
                "its start was cut off or edited",
                crate::input::error::EXPORT_AGAIN,
            ));
        }
        Ok(document)
    }

    fn add(&mut self, section: Section, line: u64, warnings: &mut Vec<Warning>) {
        // What `--detail` repeats for each process follows a title of its own.
        match self.sections.iter().any(|own| own.of == section.of) {
            false => self.sections.push(section),
            true if self.has_other_report => {}
            true => warnings.push(Warning::new(
                Some(line),
                "passed over a second table of this kind",
                "the report is sorted by several events, or several were joined",
                "make one report for each, and load them as configs",
            )),
        }
    }

    fn add_interval(&mut self, cells: &[String], separator: Separator) -> Result<(), InputError> {
        let [_, name, interval, ..] = cells else { return Ok(()) };
        let event = name.split(" (").next().unwrap_or(name);
        self.listed_events.insert(event.to_owned());
        match seconds(interval, separator)
            .or_else(|| separator.number(interval, &[]))
            .filter(|own| *own > 0.0)
        {
            Some(value) => drop(self.intervals.insert(event.to_owned(), value)),
            None if interval.starts_with(|first: char| first.is_ascii_digit())
                && !interval.ends_with("Hz")
                && interval != "0" =>
            {
                return Err(InputError::damaged(format!("{} is no interval", excerpt(interval))));
            }
            None => {}
        }
        COLUMNS.check(self.listed_events.len())
    }
}
