//! The words for the values in `analysis::terms`, and phrases that several sentences share.

use std::fmt::{self, Display};

use itertools::Itertools;

use crate::analysis::terms::{
    Counters, Difference, Gap, LeftOutRuns, MeasureName, PairName, Per, Predicted, Reason, Unscored,
};
use crate::wording::{count, excerpt, list};

pub const COLLECT_THREAD_TIMES: &str = "use `record --waits`, or collect with `vtune -collect threading` and export `-report hotspots`, also with `-group-by thread`";

pub const SAME_PY_SPY_FLAGS: &str =
    "py-spy had the same flags in all runs; without --idle, it misses time spent waiting";

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// The first `most` names, each between backticks.
pub fn quoted_list(names: &[String], most: usize) -> String {
    list(names.iter().map(|name| format!("`{name}`")), most)
}

/// The same for names that may be long.
pub fn excerpt_list(names: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    list(names.into_iter().map(|name| excerpt(&name.to_string())), most)
}

/// What a pair is called.
pub fn pair_noun(has_other_factors: bool) -> &'static str {
    if has_other_factors { "pair" } else { "instance" }
}

pub fn function_or_runs(function: &Option<String>) -> String {
    function.as_deref().map_or("whole runs".into(), excerpt)
}

pub fn gap_cause(cause: &Option<Reason>) -> String {
    match cause {
        None => "no run".into(),
        Some(Reason::Status(status)) => status.clone(),
        Some(other) => reason(other),
    }
}

/// Such as "timeout under `new`".
pub fn gap(Gap { cause, config, .. }: &Gap) -> String {
    format!("{} under `{config}`", gap_cause(cause))
}

/// The gaps of one cause, with their pairs.
pub fn gaps(of_cause: &[Gap]) -> String {
    match of_cause {
        [first, second] if first.pairs == second.pairs => {
            format!("{} under both configs: {}", gap_cause(&first.cause), list(&first.pairs, 200))
        }
        _ => {
            of_cause.iter().map(|one| format!("{}: {}", gap(one), list(&one.pairs, 200))).join("; ")
        }
    }
}

/// It follows "a run with".
pub fn reason(reason: &Reason) -> String {
    match reason {
        Reason::NoValue(measure) => format!("no {measure}"),
        Reason::Undefined { measure, zero: Some(name) } => {
            format!("no {measure}, because {} is 0", excerpt(name))
        }
        Reason::Undefined { measure, .. } => format!("no {measure}, because it is undefined"),
        Reason::NotPositive(measure) => format!("no {measure} above 0"),
        Reason::Status(status) => format!("status {status}"),
        Reason::Pending => "no end yet".into(),
        Reason::NoSamples => "no samples".into(),
        Reason::NoStacks => "no call stacks".into(),
        Reason::NoLines => "no source lines".into(),
        Reason::NoInlinedCode => "no inlined frames".into(),
        Reason::NotOnBothSides => "no counterpart on the other side".into(),
        Reason::NoTag(tag) => format!("no `{tag}`"),
        Reason::OtherEvent(metric) => format!("shares of another event, `{metric}`"),
        Reason::Unlike(Difference::Stale) => "a newer report that did not load".into(),
        Reason::Unlike(Difference::FewerRanks) => "missing ranks".into(),
        Reason::Unlike(Difference::OtherInput) => "another input".into(),
        Reason::Unlike(Difference::OtherProfiler) => "another profiler or other flags".into(),
        Reason::Unlike(Difference::ShorterLimit) => "a timeout under a shorter limit".into(),
        Reason::Unlike(Difference::CrashCode) => {
            "a finished status but the exit code of a crash".into()
        }
        Reason::OtherModel => "another CPU model than its repeats".into(),
        Reason::DroppedConfig => "a config that a race dropped".into(),
        Reason::OtherConfigs => "other configs than most instances have".into(),
        Reason::NotInEveryCell => "no counterpart in another cell".into(),
        Reason::CutFromProfile => "a truncated profile that lacks the function".into(),
        Reason::NotRepeated => "no repeat".into(),
        Reason::OtherAnswer => "another answer than at the start of the series".into(),
        Reason::AlwaysZero => "0 in every repeat".into(),
    }
}

/// Such as "`steps` is 0", for a reason that is of the value.
pub fn value_cause(why: &Reason) -> String {
    match why {
        Reason::Undefined { zero: Some(name), .. } => format!("{} is 0", excerpt(name)),
        Reason::Undefined { measure, .. } => format!("{measure} is undefined"),
        Reason::NotPositive(measure) => format!("{measure} is not above 0"),
        why => format!("a run has {}", reason(why)),
    }
}

/// Such as "4 instances, because `steps` is 0: `a`, `b`, `c` and 1 more".
pub fn without_value(why: &Reason, names: &[impl Display], noun: &str) -> String {
    format!(
        "{}, because {}: {}",
        count(names.len(), noun),
        value_cause(why),
        excerpt_list(names, 3)
    )
}

pub fn left_out_runs(LeftOutRuns { reason: why, instances }: &LeftOutRuns) -> String {
    let (runs, names) = (count(instances.len(), "run"), list(instances.iter().dedup(), 5));
    format!("{runs} with {} ({names})", reason(why))
}

impl Display for MeasureName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CpuTime => formatter.write_str("CPU time"),
            Self::Elapsed => formatter.write_str("elapsed time"),
            Self::Other(name) => write!(formatter, "`{name}`"),
        }
    }
}

impl Display for Predicted {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OfFunctions(metric) => metric.fmt(formatter),
            Self::OfRuns(measure) => measure.fmt(formatter),
        }
    }
}

impl Display for PairName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.other_factors {
            Some(others) => write!(formatter, "{} ({others})", self.instance),
            None => self.instance.fmt(formatter),
        }
    }
}

impl Display for Unscored {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotRun(instances) => {
                write!(formatter, "not run under every config: {}", list(instances, 20))
            }
            Self::NoValue(why, instances) => {
                write!(formatter, "a finished run has {}: {}", reason(why), list(instances, 20))
            }
        }
    }
}

impl Display for Counters {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Metric { name, with_stacks: true } => {
                write!(formatter, "{name} with call stacks")
            }
            Self::Metric { name, .. } => name.fmt(formatter),
            Self::Ratio { sides: [first, second], per, with_stacks, has_functions, .. } => {
                write!(formatter, "{first} and {second}")?;
                match per {
                    Per::Function if *with_stacks => formatter.write_str(" with call stacks"),
                    Per::Function if *has_functions => formatter.write_str(" per function"),
                    Per::Function => Ok(()),
                    Per::Instance => formatter.write_str(" per instance"),
                    Per::Item(kind) => write!(formatter, " per {kind}"),
                }
            }
            Self::SlotsPerFunction => {
                formatter.write_str("microarchitecture percentages per function")
            }
            Self::SlotsOfRuns => formatter.write_str("microarchitecture percentages"),
        }
    }
}
