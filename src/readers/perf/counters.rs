//! Adds up the readings of `perf stat` over intervals, CPUs and core types.

use std::collections::HashSet;

use indexmap::IndexMap;

use crate::input::error::InputError;
use crate::profile::kind::ReportKind;
use crate::profile::metric::{ELAPSED_TIME, EventName, Unit};
use crate::profile::report::{Report, second_report};
use crate::readers::table_builder::TableBuilder;

pub struct Reading<'l> {
    pub interval: Option<f64>,
    /// The CPU, core, socket or thread, if counts are split by one.
    pub place: Option<&'l str>,
    /// `None` where the event was not supported or not counted.
    pub value: Option<f64>,
    pub unit: &'l str,
    pub event: &'l str,
    pub percent_running: f64,
}

#[derive(Default)]
pub struct Counters {
    pub is_system_wide: bool,
    totals: IndexMap<String, (Unit, f64)>,
    places: Option<TableBuilder>,
    interval: Option<f64>,
    /// The places and events read in this interval, and how many came a second time.
    seen: HashSet<(String, String)>,
    repeats: usize,
    /// This interval's value and running percentage on each core type, by event.
    hybrid: IndexMap<String, Vec<(f64, f64)>>,
}

impl Counters {
    pub fn add(&mut self, reading: &Reading<'_>) -> Result<(), InputError> {
        match (self.interval, reading.interval) {
            // `--summary` repeats the sum of the intervals.
            (Some(_), None) => return Ok(()),
            (Some(last), Some(now)) if now < last => return Err(second_report("perf stat")),
            (last, now) if last != now => self.end_interval()?,
            _ => {}
        }
        self.interval = reading.interval;
        // An event that is in two groups is counted twice over the same time.
        if !self
            .seen
            .insert((reading.place.unwrap_or_default().to_owned(), reading.event.to_owned()))
        {
            self.repeats += 1;
            return Ok(());
        }
        let Some(value) = reading.value else { return Ok(()) };
        let name = EventName::parse(reading.event);
        let (unit, value) = match reading.unit {
            "msec" | "ms" => (Unit::Seconds, value / 1e3),
            "ns" => (Unit::Seconds, value / 1e9),
            // Without a unit, old versions print milliseconds and new ones whole nanoseconds.
            "" if name.is_clock() => {
                (Unit::Seconds, value / if value.fract() == 0.0 { 1e9 } else { 1e3 })
            }
            _ => (Unit::Count, value),
        };
        self.add_to_total(
            reading.event,
            if name.base == "duration_time" { Unit::Elapsed } else { unit },
            value,
        );
        if name.pmu.starts_with("cpu_") {
            let mode = match (name.user, name.kernel) {
                (true, false) => ":u",
                (false, true) => ":k",
                _ => "",
            };
            self.hybrid
                .entry(format!("{}{mode}", name.base))
                .or_default()
                .push((value, reading.percent_running));
        }
        if let Some(place) = reading.place {
            let kind = place_kind(place);
            self.is_system_wide |= kind != "thread";
            let places = self
                .places
                .get_or_insert_with(|| TableBuilder::new(ReportKind::PERF_STAT, false, &[kind]));
            let (row, column) = (places.row_of_item(place)?, places.column(reading.event, unit)?);
            places.add(row, column, value);
        }
        Ok(())
    }

    pub fn add_to_total(&mut self, name: &str, unit: Unit, value: f64) {
        self.totals.entry(name.to_owned()).or_insert((unit, 0.0)).1 += value;
    }

    /// For one task, perf extrapolates each core type's count to the whole run, so their plain sum
    /// overcounts. Such counters take turns, which shows in running times of at most 100% together.
    fn end_interval(&mut self) -> Result<(), InputError> {
        if self.repeats > 0 && self.repeats >= self.seen.len() {
            return Err(second_report("perf stat"));
        }
        self.seen.clear();
        self.repeats = 0;
        for (event, readings) in std::mem::take(&mut self.hybrid) {
            let running: f64 = readings.iter().map(|(_, percent)| percent).sum();
            let take_turns = !self.is_system_wide && running > 0.0 && running <= 100.5;
            let count =
                readings.iter().map(
                    |(value, percent)| if take_turns { value * percent / running } else { *value },
                );
            self.add_to_total(&event, Unit::Count, count.sum());
        }
        Ok(())
    }

    pub fn finish(mut self, report: &mut Report) -> Result<(), InputError> {
        self.end_interval()?;
        let duration = self
            .totals
            .values()
            .find(|(unit, _)| *unit == Unit::Elapsed)
            .map(|(_, seconds)| *seconds);
        if let Some(seconds) = duration.or(self.interval) {
            self.totals.entry(ELAPSED_TIME.to_owned()).or_insert((Unit::Elapsed, seconds));
        }
        let mut builder = TableBuilder::whole_run(ReportKind::PERF_STAT);
        for (name, (unit, value)) in self.totals {
            let column = builder.column(&name, unit)?;
            builder.add(0, column, value);
        }
        std::iter::once(builder)
            .chain(self.places)
            .try_for_each(|builder| report.add(builder.finish()?))
    }
}

fn place_kind(place: &str) -> &'static str {
    let is_numbered = |piece: &str, letters: &str| {
        piece.strip_prefix(letters).is_some_and(|number| number.parse::<u32>().is_ok())
    };
    let (first, last) =
        (place.split('-').next().unwrap_or(place), place.rsplit('-').next().unwrap_or(place));
    match is_numbered(first, "S") || is_numbered(first, "N") {
        true if is_numbered(last, "C") => "core",
        true => "package",
        false if is_numbered(place, "CPU") => "core",
        false => "thread",
    }
}
