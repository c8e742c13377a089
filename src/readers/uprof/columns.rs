//! What the columns of a uProf table mean, and their numbers in seconds or in counts of events.

use itertools::Itertools;

use super::sections::{Document, Section};
use crate::input::error::InputError;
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

pub struct Numbers<'s> {
    pub section: &'s Section,
    pub metrics: Vec<Metric>,
    /// The name of the sort event's metric.
    pub weight: String,
    /// In seconds.
    pub inclusive: Option<Vec<f64>>,
    /// The columns with these labels.
    pub module: Option<usize>,
    pub thread: Option<usize>,
}

impl<'s> Numbers<'s> {
    pub fn of(section: &'s Section, document: &Document) -> Result<Self, InputError> {
        let labelled = |name: &str| {
            section
                .heading
                .iter()
                .skip(1)
                .position(|own| own.eq_ignore_ascii_case(name))
                .map(|at| at + 1)
        };
        let (metrics, weight, inclusive) = Default::default();
        let mut table = Self {
            section,
            metrics,
            weight,
            inclusive,
            module: labelled("module"),
            thread: labelled("thread id"),
        };
        let headings = section.heading.iter().enumerate().skip(1);
        for (column, heading) in headings.filter(|(_, own)| !LABELS.contains(&&*own.to_lowercase()))
        {
            let in_brackets = heading.strip_suffix(')').and_then(|own| own.rsplit_once('('));
            let timed =
                in_brackets.and_then(|(event, unit)| Some((event.trim(), per_second(unit)?)));
            let event = timed.map_or(&**heading, |own| own.0);
            let metric = metric(event, timed.map(|own| own.1), values(section, column)?, document);
            if event.to_lowercase().contains("inclusive") {
                table.inclusive =
                    table.inclusive.or((metric.unit == Unit::Seconds).then_some(metric.values));
                continue;
            } else if table.metrics.iter().any(|own| own.name == metric.name) {
                return Err(InputError::damaged(format!(
                    "a table has the column {} twice",
                    excerpt(heading)
                )));
            } else if metric.unit.adds() && (event == section.sort_event || table.weight.is_empty())
            {
                table.weight.clone_from(&metric.name);
            }
            table.metrics.push(metric);
        }
        match table.weight.is_empty() {
            true => Err(InputError::damaged("a table has no column of time or of an event")),
            false => Ok(table),
        }
    }

    /// Of a metric that adds.
    pub fn sum_of(&self, name: &str) -> Option<f64> {
        self.metrics
            .iter()
            .find(|own| own.name == name && own.unit.adds())
            .map(|own| sum(&own.values))
    }
}

fn values(section: &Section, column: usize) -> Result<Vec<f64>, InputError> {
    let value = |(line, cells): &(u64, Vec<String>)| match &*cells[column] {
        "" | "-" | "NA" | "N/A" | "nan" | "-nan" | "inf" => Ok(f64::NAN),
        cell => section.separator.number(cell, cells).ok_or_else(|| {
            InputError::damaged(format!("{} is not a number", excerpt(cell))).at(*line)
        }),
    };
    section.rows.iter().map(value).try_collect()
}

fn metric(event: &str, per_second: Option<f64>, values: Vec<f64>, document: &Document) -> Metric {
    let interval = document.intervals.get(event).copied();
    let is_ratio = is_named_like_a_ratio(event)
        || ["(PTI)", "(PTC)", "LATENCY", "_LAT"].iter().any(|own| event.ends_with(own));
    let (name, unit, factor, divisor) = match (event, per_second, interval) {
        (TIME_EVENT, Some(divisor), _) => (CPU_TIME, Unit::Seconds, 1.0, divisor),
        // Without a unit the values are samples, unless they have fractions, as no samples do.
        (TIME_EVENT, ..) if values.iter().any(|own| own.fract() > 0.0) => {
            (CPU_TIME, Unit::Seconds, 1.0, 1.0)
        }
        (TIME_EVENT, _, Some(seconds)) => (CPU_TIME, Unit::Seconds, seconds, 1.0),
        (TIME_EVENT, ..) => (SAMPLES, Unit::Count, 1.0, 1.0),
        ("CPI", ..) => (CPI_RATE, Unit::Ratio, 1.0, 1.0),
        _ if event.contains('%') => (event, Unit::Percent, 1.0, 1.0),
        _ if is_ratio && interval.is_none() => (event, Unit::Ratio, 1.0, 1.0),
        (_, Some(divisor), _) => (event, Unit::Seconds, 1.0, divisor),
        _ => (event, Unit::Count, interval.unwrap_or(1.0), 1.0),
    };
    Metric {
        name: name.to_owned(),
        unit,
        values: values.into_iter().map(|own| own * factor / divisor).collect(),
    }
}
