//! What the columns of a uProf table mean, and their numbers in seconds or in counts of events.

use itertools::Itertools;

use super::sections::{Document, Section};
use crate::input::error::{InputError, Result, damaged_if, damaged_text};
use crate::profile::metric::{CPI_RATE, CPU_TIME, SAMPLES, Unit, is_named_like_a_ratio};
use crate::profile::values::sum;
use crate::readers::cells::per_second;
use crate::wording::excerpt;

const TIME_EVENT: &str = "CPU_TIME";
const LABELS: [&str; 7] = ["module", "thread id", "tid", "pid", "process", "thread", "source file"];

pub struct Metric {
    pub name: String,
    pub unit: Unit,
    pub values: Vec<f64>,
}

pub struct NumberTable<'s> {
    pub section: &'s Section,
    pub metrics: Vec<Metric>,
    /// The name of the sort event's metric.
    pub weight: String,
    /// Each row's inclusive time in seconds.
    pub inclusive: Option<Vec<f64>>,
}

impl<'s> NumberTable<'s> {
    pub fn of(section: &'s Section, document: &Document) -> Result<Self> {
        let mut table =
            Self { section, metrics: Vec::new(), weight: String::new(), inclusive: None };
        let headings = section.heading.iter().enumerate().skip(1);
        let is_label = |heading: &str| LABELS.contains(&heading.to_lowercase().as_str());
        for (column, heading) in headings.filter(|(_, heading)| !is_label(heading)) {
            let (event, per_second) = split_time_unit(heading).unzip();
            let event = event.unwrap_or(heading);
            let metric = metric(event, per_second, values(section, column)?, document);
            if event.to_lowercase().contains("inclusive") {
                table.inclusive =
                    table.inclusive.or((metric.unit == Unit::Seconds).then_some(metric.values));
                continue;
            } else if table.metrics.iter().any(|earlier| earlier.name == metric.name) {
                let what = format!("a table has the column {} twice", excerpt(heading));
                return Err(InputError::damaged(what));
            } else if metric.unit.adds() && (event == section.sort_event || table.weight.is_empty())
            {
                table.weight.clone_from(&metric.name);
            }
            table.metrics.push(metric);
        }
        damaged_if(table.weight.is_empty(), "a table has no column of time or of an event")?;
        Ok(table)
    }

    /// The sum of a metric, if the table has it and it is additive.
    pub fn sum_of(&self, name: &str) -> Option<f64> {
        let metric =
            self.metrics.iter().find(|metric| metric.name == name && metric.unit.adds())?;
        Some(sum(&metric.values))
    }
}

/// Splits a heading such as `CPU_TIME (ms)` into the event and the number of its units in a second.
fn split_time_unit(heading: &str) -> Option<(&str, f64)> {
    let (event, unit) = heading.strip_suffix(')')?.rsplit_once('(')?;
    Some((event.trim(), per_second(unit)?))
}

fn values(section: &Section, column: usize) -> Result<Vec<f64>> {
    let value = |(line, cells): &(u64, Vec<String>)| match &*cells[column] {
        "" | "-" | "NA" | "N/A" | "nan" | "-nan" | "inf" => Ok(f64::NAN),
        cell => section
            .separator
            .number(cell, cells)
            .ok_or_else(|| damaged_text(cell, "is not a number").at(*line)),
    };
    section.rows.iter().map(value).try_collect()
}

fn metric(event: &str, per_second: Option<f64>, values: Vec<f64>, document: &Document) -> Metric {
    let interval = document.intervals.get(event).copied();
    let is_ratio = is_named_like_a_ratio(event)
        || ["(PTI)", "(PTC)", "LATENCY", "_LAT"].iter().any(|ending| event.ends_with(ending));
    // Without a unit, whole numbers are samples and fractions are seconds.
    let has_fractions = values.iter().any(|value| value.fract() > 0.0);
    let (name, unit, factor, divisor) = match (event, per_second, interval) {
        (TIME_EVENT, Some(divisor), _) => (CPU_TIME, Unit::Seconds, 1.0, divisor),
        (TIME_EVENT, ..) if has_fractions => (CPU_TIME, Unit::Seconds, 1.0, 1.0),
        (TIME_EVENT, _, Some(seconds)) => (CPU_TIME, Unit::Seconds, seconds, 1.0),
        (TIME_EVENT, ..) => (SAMPLES, Unit::Count, 1.0, 1.0),
        ("CPI", ..) => (CPI_RATE, Unit::Ratio, 1.0, 1.0),
        _ if event.contains('%') => (event, Unit::Percent, 1.0, 1.0),
        _ if is_ratio && interval.is_none() => (event, Unit::Ratio, 1.0, 1.0),
        (_, Some(divisor), _) => (event, Unit::Seconds, 1.0, divisor),
        _ => (event, Unit::Count, interval.unwrap_or(1.0), 1.0),
    };
    let values = values.into_iter().map(|value| value * factor / divisor).collect();
    Metric { name: name.to_owned(), unit, values }
}
