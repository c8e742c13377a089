//! What each of VTune's column headings means.

use itertools::Itertools;

use crate::profile::event::EventName;
use crate::profile::metric::{self, Unit};

#[derive(Debug, Clone, PartialEq)]
pub enum Heading {
    Function,
    Stack,
    Module,
    Signature,
    File,
    ThreadId,
    /// Groups rows for a breakdown of this kind.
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
    /// `None` if the name does not tell.
    pub unit: Option<Unit>,
    pub scale: f64,
    pub is_event: bool,
}

/// Metrics that other rules look for, in the letter case that they expect.
const SPELLINGS: &[&str] = &[
    metric::CPU_TIME,
    metric::CLOCKTICKS,
    metric::CPI_RATE,
    metric::ELAPSED_TIME,
    metric::INSTRUCTIONS,
    "Effective Time",
    "Spin Time",
    "Overhead Time",
    "Wait Time",
];
const RATIO_WORDS: &[&str] = &[
    "rate",
    "ratio",
    "average",
    "avg",
    "latency",
    "frequency",
    "utilization",
    "usage",
    "reliability",
    "bound",
    "retiring",
    "speculation",
    "bandwidth",
    "per",
    "cpi",
    "ipc",
    "gflops",
    "efficiency",
    "%",
    "max",
    "min",
    "dram",
    "cache",
];
const COUNT_WORDS: &[&str] = &["count", "clockticks", "loads", "stores", "samples", "calls"];

impl Heading {
    pub fn parse(text: &str) -> Self {
        // The GUI heads its first column with every level of its grouping; the rows are the first.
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
        let mut levels: Vec<&str> = text.split(':').map(str::trim).collect();
        if levels.iter().skip(1).any(|level| level.eq_ignore_ascii_case("Total")) {
            return Self::Inclusive;
        }
        levels.retain(|level| !level.eq_ignore_ascii_case("Self"));
        let all_levels = levels.len();
        levels.retain(|level| {
            !level.eq_ignore_ascii_case("Hardware Event Count")
                && !level.eq_ignore_ascii_case("Uncore Event Count")
        });
        let is_event = levels.len() < all_levels;
        let spelt = |level: &'_ str| {
            let known =
                SPELLINGS.iter().find(|known| known.eq_ignore_ascii_case(&level.replace('_', " ")));
            known.map_or(level, |known| known).to_owned()
        };
        let name =
            if is_event { levels.join(":") } else { levels.into_iter().map(spelt).join(":") };
        let named_unit = if is_event { Some(Unit::Count) } else { unit_of(&name) };
        let metric = Metric { name, unit: named_unit.or(stated_unit), scale, is_event };
        Self::Metric(if stated_unit == Some(Unit::Percent) { metric.in_percent() } else { metric })
    }
}

impl Metric {
    /// The metric of a column that turns out to hold percentages. Those of a time or a count are
    /// parts of its total, which add but are neither seconds nor events.
    pub fn in_percent(self) -> Self {
        let is_part_of_total = self.is_event
            || self.name.starts_with("% of ")
            || EventName::parse(&self.name).role().is_some();
        match is_part_of_total {
            true if self.name.starts_with("% of ") => Self { unit: Some(Unit::Count), ..self },
            true => Self { name: format!("% of {}", self.name), unit: Some(Unit::Count), ..self },
            false => Self { unit: Some(Unit::Percent), ..self },
        }
    }
}

/// The unit of a metric that VTune is not known to print. It must not depend on the values, or a
/// column would add in one file and be averaged in the next.
pub fn presumed_unit(name: &str) -> Unit {
    const COUNTED: [&str; 10] = [
        "size",
        "consumption",
        "bytes",
        "transferred",
        "executed",
        "retired",
        "miss",
        "hit",
        "flop",
        "weight",
    ];
    let lower = name.to_lowercase();
    let last_word = lower.rsplit([' ', '-', ':', '_']).next().unwrap_or(&lower);
    let is_event = EventName::parse(name).role().is_some()
        || name.contains(['_', '.'])
            && !name.contains(|own: char| own.is_lowercase() || own == ' ');
    let is_plural =
        last_word.ends_with('s') && !["threads", "cores", "cpus", "ranks"].contains(&last_word);
    let counts = is_event
        || (is_plural || COUNTED.contains(&last_word)) && !metric::is_named_like_a_ratio(name);
    if counts { Unit::Count } else { Unit::Ratio }
}

/// Takes a unit such as `(%)` or `(K)` off the end of a heading.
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

/// The unit that a metric's name implies. The innermost level that says anything decides.
pub fn unit_of(name: &str) -> Option<Unit> {
    if name.starts_with("Hardware Event Sample Count") {
        return Some(Unit::Count);
    }
    // Under a core type comes the microarchitecture hierarchy, whatever its levels are called.
    if metric::core_type(name).is_some_and(|core| name.starts_with(core)) {
        return Some(Unit::Percent);
    }
    name.rsplit(':').find_map(|level| {
        let level = level.to_lowercase();
        let words: Vec<&str> = level.split([' ', '-']).collect();
        let ends_with_one_of =
            |known: &[&str]| words.last().is_some_and(|last| known.contains(last));
        let mentions = |known: &[&str]| words.iter().any(|word| known.contains(word));
        match level.as_str() {
            "elapsed time" | "paused time" => Some(Unit::Elapsed),
            "instructions retired" => Some(Unit::Count),
            "thread oversubscription" | "openmp potential gain" => Some(Unit::Seconds),
            _ if mentions(&["average", "%"]) => Some(Unit::Ratio),
            _ if ends_with_one_of(COUNT_WORDS) => Some(Unit::Count),
            _ if mentions(&["time"]) => Some(Unit::Seconds),
            _ => mentions(RATIO_WORDS).then_some(Unit::Ratio),
        }
    })
}
