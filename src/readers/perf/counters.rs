//! Adds up the readings of `perf stat` over intervals, CPUs, cgroups and PMUs.

use indexmap::IndexMap;
use itertools::Itertools;

use super::stat_metrics::Means;
use crate::input::error::InputError;
use crate::input::limits::{COLUMNS, NAME_BYTES, ROWS};
use crate::profile::event::EventName;
use crate::profile::kind::ReportKind;
use crate::profile::metric::{ELAPSED_TIME, Unit};
use crate::profile::report::{Report, second_report};
use crate::readers::table_builder::TableBuilder;

pub struct Reading<'l> {
    pub interval: Option<f64>,
    /// The CPU, core, socket or thread, if counts are split by one.
    pub place: Option<&'l str>,
    pub cgroup: Option<&'l str>,
    /// `None` where the event was not supported or not counted.
    pub value: Option<f64>,
    pub unit: &'l str,
    /// With `--no-merge`, its PMU follows in brackets.
    pub event: &'l str,
    pub percent_running: f64,
}

#[derive(PartialEq, Eq, Hash)]
struct Counter {
    place: Option<String>,
    cgroup: Option<String>,
    event: String,
}

struct Count {
    value: Option<f64>,
    unit: Unit,
    percent_running: f64,
    is_unmerged: bool,
}

type Totals = IndexMap<String, (Unit, f64)>;

#[derive(Default)]
pub struct Counters {
    pub is_system_wide: bool,
    /// A title starts each execution, so counts that come again are of the same one.
    pub has_title: bool,
    totals: Totals,
    /// The sums over PMUs, by the event's plain name.
    sums: Totals,
    breakdowns: IndexMap<&'static str, TableBuilder>,
    means: Means,
    /// The ends of the last interval and of this one.
    interval: (f64, Option<f64>),
    /// The counts of this interval, how many came a second time, and the bytes of their names.
    counts: IndexMap<Counter, Count>,
    repeats: usize,
    name_bytes: usize,
    is_summary: bool,
}

impl Counters {
    /// Moves to the interval of the line just read, and says whether that line counts.
    pub fn enter(&mut self, interval: Option<f64>) -> Result<bool, InputError> {
        match (self.interval.1, interval) {
            // `--summary` repeats the sum of the intervals.
            (Some(_), None) => self.is_summary = true,
            (Some(last), Some(now)) if now < last => return Err(second_report("perf stat")),
            (last, now) if last != now => {
                self.end_interval()?;
                (self.interval, self.is_summary) = ((last.unwrap_or(0.0), now), false);
            }
            _ => self.is_summary = false,
        }
        Ok(!self.is_summary)
    }

    pub fn add(&mut self, reading: &Reading<'_>) -> Result<(), InputError> {
        if !self.enter(reading.interval)? {
            return Ok(());
        }
        let unmerged = reading.event.strip_suffix(']').and_then(|rest| rest.split_once(" ["));
        let event = match unmerged {
            Some((event, pmu)) if !event.contains('/') => format!("{pmu}/{event}/"),
            _ => reading.event.to_owned(),
        };
        let (name, value) = (EventName::parse(&event), reading.value.unwrap_or(0.0));
        let (unit, divisor) = match &*reading.unit.to_lowercase() {
            "msec" | "ms" => (Unit::Seconds, 1e3),
            "usec" | "us" => (Unit::Seconds, 1e6),
            "ns" => (Unit::Seconds, 1e9),
            // Without a unit, old versions print milliseconds and new ones whole nanoseconds.
            "" if name.is_clock() => (Unit::Seconds, if value.fract() == 0.0 { 1e9 } else { 1e3 }),
            _ => (Unit::Count, 1.0),
        };
        let count = Count {
            value: reading.value.map(|value| value / divisor),
            unit: if name.event == "duration_time" { Unit::Elapsed } else { unit },
            percent_running: reading.percent_running,
            is_unmerged: unmerged.is_some(),
        };
        let [place, cgroup] = [reading.place, reading.cgroup].map(|own| own.map(str::to_owned));
        self.is_system_wide |= place.as_ref().is_some_and(|place| place_kind(place) != "thread");
        self.name_bytes +=
            event.len() + [&place, &cgroup].into_iter().flatten().map(String::len).sum::<usize>();
        NAME_BYTES.check(self.name_bytes).and(ROWS.check(self.counts.len() + 1))?;
        // An event that is in two groups is counted twice over the same time.
        let counter = Counter { place, cgroup, event };
        self.repeats += usize::from(self.counts.contains_key(&counter));
        if self.counts.get(&counter).is_none_or(|earlier| earlier.value.is_none()) {
            self.counts.insert(counter, count);
        }
        Ok(())
    }

    /// Takes a percentage or a rate that perf has worked out for this interval.
    pub fn add_metric(
        &mut self,
        place: Option<&str>,
        name: &str,
        unit: Unit,
        value: f64,
    ) -> Result<(), InputError> {
        let (start, end) = self.interval;
        match self.is_summary {
            true => Ok(()),
            false => self.means.add(place, name, unit, value, end.map_or(1.0, |end| end - start)),
        }
    }

    pub fn add_to_total(&mut self, name: &str, unit: Unit, value: f64) -> Result<(), InputError> {
        add(&mut self.totals, name, unit, value)
    }

    fn end_interval(&mut self) -> Result<(), InputError> {
        let counts = std::mem::take(&mut self.counts);
        let is_multiplexed =
            counts.values().any(|own| own.value.is_some() && own.percent_running < 100.0);
        if self.repeats >= counts.len().max(1) && !self.has_title && !is_multiplexed {
            return Err(second_report("perf stat"));
        }
        (self.repeats, self.name_bytes) = (0, 0);
        let mut outermost = Vec::new();
        for (counter, count) in &counts {
            let is_nested = enclosing(counter)
                .any(|outer| counts.get(&outer).is_some_and(|own| own.value.is_some()));
            outermost.extend((!is_nested).then_some((counter, count)));
            let Some(value) = count.value else { continue };
            if !is_nested {
                add(&mut self.totals, &counter.event, count.unit, value)?;
            }
            let place =
                counter.place.as_ref().filter(|_| !is_nested).map(|own| (place_kind(own), own));
            for (kind, item) in
                place.into_iter().chain(counter.cgroup.as_ref().map(|own| ("cgroup", own)))
            {
                let builder = breakdown(&mut self.breakdowns, kind);
                let unit = if count.unit == Unit::Elapsed { Unit::Seconds } else { count.unit };
                let (row, column) =
                    (builder.row_of_item(item)?, builder.column(&counter.event, unit)?);
                builder.add(row, column, value);
            }
        }
        self.add_over_pmus(&outermost)
    }

    /// For one task, perf extrapolates each core type's count to the whole run, so their plain sum
    /// overcounts. Such counters take turns, which shows in running times of at most 100% together.
    fn add_over_pmus(&mut self, counts: &[(&Counter, &Count)]) -> Result<(), InputError> {
        COLUMNS.check(counts.iter().map(|(counter, _)| &counter.event).unique().count())?;
        let names = plain_names(counts);
        let by_name = counts.iter().filter_map(|(counter, count)| {
            Some((
                (names.get(&*counter.event)?, &counter.place, &counter.cgroup),
                (count.value?, *count),
            ))
        });
        let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
        by_name.for_each(|(key, count)| groups.entry(key).or_default().push(count));
        for (((name, is_of_cores), ..), pieces) in groups {
            let running: f64 = pieces.iter().map(|(_, own)| own.percent_running).sum();
            let take_turns =
                *is_of_cores && !self.is_system_wide && running > 0.0 && running <= 100.5;
            let part = |&(value, own): &(f64, &Count)| {
                if take_turns { value * own.percent_running / running } else { value }
            };
            add(&mut self.sums, name, pieces[0].1.unit, pieces.iter().map(part).sum())?;
        }
        Ok(())
    }

    pub fn finish(mut self, report: &mut Report) -> Result<(), InputError> {
        self.end_interval()?;
        let duration = self.totals.values().find(|(unit, _)| *unit == Unit::Elapsed);
        let elapsed = duration.map(|(_, seconds)| *seconds).or(self.interval.1);
        let elapsed = elapsed.map(|seconds| (ELAPSED_TIME.to_owned(), (Unit::Elapsed, seconds)));
        let mut builder = TableBuilder::whole_run(ReportKind::PERF_STAT);
        let all =
            self.totals.into_iter().chain(self.sums).chain(elapsed).chain(self.means.of_run());
        for (name, (unit, value)) in all.unique_by(|(name, _)| name.clone()) {
            let column = builder.column(&name, unit)?;
            builder.add(0, column, value);
        }
        for (place, name, unit, value) in self.means.of_places() {
            let builder = breakdown(&mut self.breakdowns, place_kind(place));
            let (row, column) = (builder.row_of_item(place)?, builder.column(name, unit)?);
            builder.add(row, column, value);
        }
        let mut builders = std::iter::once(builder).chain(self.breakdowns.into_values());
        builders.try_for_each(|builder| report.add(builder.finish()?))
    }
}

fn add(totals: &mut Totals, name: &str, unit: Unit, value: f64) -> Result<(), InputError> {
    totals.entry(name.to_owned()).or_insert((unit, 0.0)).1 += value;
    COLUMNS.check(totals.len())
}

fn breakdown<'b>(
    breakdowns: &'b mut IndexMap<&'static str, TableBuilder>,
    kind: &'static str,
) -> &'b mut TableBuilder {
    breakdowns
        .entry(kind)
        .or_insert_with(|| TableBuilder::new(ReportKind::PERF_STAT, false, &[kind]))
}

/// The same counter in the cgroups above its own, whose counts include it.
fn enclosing(counter: &Counter) -> impl Iterator<Item = Counter> {
    let own = counter.cgroup.as_deref().filter(|own| *own != "/");
    let above = own
        .into_iter()
        .flat_map(|own| own.match_indices('/').map(|(end, _)| &own[..end]).chain(["/"]));
    above.map(|cgroup| Counter {
        place: counter.place.clone(),
        cgroup: Some(cgroup.to_owned()),
        event: counter.event.clone(),
    })
}

/// For each event that is counted PMU by PMU: the name of the sum, and whether the PMUs are core types.
fn plain_names<'c>(counts: &[(&'c Counter, &Count)]) -> IndexMap<&'c str, (String, bool)> {
    let events = counts.iter().unique_by(|(counter, _)| &counter.event);
    let events = events
        .map(|(counter, count)| {
            (&*counter.event, EventName::parse(&counter.event), count.is_unmerged)
        })
        .collect_vec();
    let in_role =
        |own: &EventName<'_>| own.role().filter(|_| own.core_type().is_some()).map(|own| own.role);
    let core_types =
        events.iter().filter(|own| in_role(&own.1).is_some()).map(|own| own.1.pmu).unique().count();
    let plain_name = |&(name, own, is_unmerged): &(&'c str, EventName<'c>, bool)| {
        let event = match in_role(&own) {
            // Core types may name one event differently. A sum over only some is no total.
            Some(role) => {
                let alike = events
                    .iter()
                    .map(|other| other.1)
                    .filter(|other| in_role(other) == Some(role) && other.mode() == own.mode());
                let (namesakes, alike) = (
                    alike.clone().filter(|other| other.event == own.event).count(),
                    alike.collect_vec(),
                );
                match () {
                    () if namesakes == core_types => own.event,
                    () if alike.len() == core_types
                        && alike.iter().map(|other| other.pmu).all_unique() =>
                    {
                        role.generic_event()
                    }
                    () => return None,
                }
            }
            None if own.is_filtered || EventName::parse(own.event).role().is_some() => return None,
            None if is_unmerged || own.core_type().is_some() => own.event,
            None => return None,
        };
        Some((name, (format!("{event}{}", own.mode()), own.core_type().is_some())))
    };
    events.iter().filter_map(plain_name).collect()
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
