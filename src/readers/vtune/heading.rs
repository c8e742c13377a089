//! What each of VTune's column headings means.

use super::spelling::{self, EVENT_COUNT, SELF, TOTAL, UNCORE_EVENT_COUNT};
use super::units::unit_of;
use crate::profile::event::EventName;
use crate::profile::metric::Unit;

#[derive(Debug, Clone, PartialEq)]
pub enum Heading {
    Function,
    Stack,
    Module,
    Signature,
    File,
    ThreadId,
    /// A column that groups the rows, with the kind of the breakdown.
    Key(&'static str),
    /// Describes a row without grouping or measuring it.
    Label,
    /// A `:Total` column, which follows from the `:Self` one and the stacks.
    Inclusive,
    Metric(Metric),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Metric {
    pub name: String,
    /// `None` if the heading does not imply a unit.
    pub unit: Option<Unit>,
    pub scale: f64,
    pub is_event: bool,
}

impl Heading {
    pub fn parse(text: &str) -> Self {
        // The GUI's heading lists all levels of its grouping. The rows are of the first level.
        let outermost = text.split(" / ").next().unwrap_or(text);
        match outermost.to_lowercase().replace('_', " ").as_str() {
            "function" | "source function" => Self::Function,
            "function stack" | "source function stack" => Self::Stack,
            "module" => Self::Module,
            "function (full)" | "source function (full)" => Self::Signature,
            "source file" => Self::File,
            "tid" | "thread id" => Self::ThreadId,
            "thread" => Self::Key("thread"),
            "process" => Self::Key("process"),
            "core" | "physical core" => Self::Key("core"),
            "logical core" | "h/w context" | "cpu" | "cpuid" => Self::Key("cpu"),
            "core type" => Self::Key("core-type"),
            "package" => Self::Key("package"),
            "source line" => Self::Key("source-line"),
            "openmp region" | "region" => Self::Key("region"),
            "computing task" | "computing task (gpu)" | "source computing task" => {
                Self::Key("gpu-task")
            }
            "task type" => Self::Key("task"),
            "sync object" => Self::Key("sync-object"),
            "" | "index" | "name" | "start address" | "address" | "pid" | "process id"
            | "module path" | "source file path" | "source" | "assembly" | "code location"
            | "unnamed: 0" => Self::Label,
            label if label.starts_with("work size") => Self::Label,
            _ => Self::parse_metric(text),
        }
    }

    fn parse_metric(text: &str) -> Self {
        let (text, stated_unit, scale) = split_unit(text);
        let mut levels = spelling::levels(text);
        if levels[1..].iter().any(|level| level == TOTAL) {
            return Self::Inclusive;
        }
        let is_title = |level: &str| [EVENT_COUNT, UNCORE_EVENT_COUNT].contains(&level);
        let is_event = levels.iter().any(|level| is_title(level));
        levels.retain(|level| level != SELF && !is_title(level));
        let name = levels.join(":");
        let named_unit = if is_event { Some(Unit::Count) } else { unit_of(&name) };
        let metric = Metric { name, unit: named_unit.or(stated_unit), scale, is_event };
        Self::Metric(if stated_unit == Some(Unit::Percent) { metric.in_percent() } else { metric })
    }
}

impl Metric {
    /// The metric for a column that holds percentages. Percentages of a time or of a count are
    /// shares of its total: they add up, but they are not seconds or events.
    pub fn in_percent(self) -> Self {
        if self.name.starts_with("% of ") {
            Self { unit: Some(Unit::Count), ..self }
        } else if self.is_event || EventName::parse(&self.name).role().is_some() {
            Self { name: format!("% of {}", self.name), unit: Some(Unit::Count), ..self }
        } else {
            Self { unit: Some(Unit::Percent), ..self }
        }
    }
}

/// Splits a heading that ends in a unit such as `(%)` or `(K)` into its name, unit and scale.
fn split_unit(heading: &str) -> (&str, Option<Unit>, f64) {
    let split = heading.strip_suffix([')', ']']).and_then(|rest| rest.rsplit_once(['(', '[']));
    let Some((name, unit)) = split else { return (heading, None, 1.0) };
    let (unit, scale) = match unit.to_lowercase().as_str() {
        "%" => (Some(Unit::Percent), 1.0),
        "k" => (None, 1e3),
        "m" => (None, 1e6),
        "g" | "b" => (None, 1e9),
        "s" | "sec" | "seconds" => (Some(Unit::Seconds), 1.0),
        "ms" => (Some(Unit::Seconds), 1e-3),
        "us" | "usec" => (Some(Unit::Seconds), 1e-6),
        "cycles" | "gb/sec" | "gb/s" => (Some(Unit::Ratio), 1.0),
        _ => return (heading, None, 1.0),
    };
    (name.trim_end(), unit, scale)
}
