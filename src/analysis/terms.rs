//! The plain values that results, notes and refusals share.

use crate::answer::Cell;

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum MeasureName {
    CpuTime,
    Elapsed,
    Other(String),
}

/// Why a run does not count.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Reason {
    NoValue(MeasureName),
    /// An expression has all its operands but no value. `zero` is the operand whose 0 is the cause.
    Undefined {
        measure: MeasureName,
        zero: Option<String>,
    },
    NotPositive(MeasureName),
    /// It did not finish, and has this status.
    Status(String),
    Pending,
    NoSamples,
    NoStacks,
    NoLines,
    /// Its reports count inlined functions as their hosts.
    NoInlinedCode,
    /// The other side has no run of its instance that counts.
    NotOnBothSides,
    NoTag(String),
    /// Its shares are of this metric, and those that count are of another.
    OtherEvent(String),
    Unlike(Difference),
    /// Its config was not run on most instances, or its instance lacks a config that was.
    OtherConfigs,
    DroppedConfig,
    /// Another cell of its row lacks its instance.
    NotInEveryCell,
    /// Its profile is truncated, and lacks the function.
    CutFromProfile,
    NotRepeated,
    /// Its repeats had another CPU model.
    OtherModel,
    AlwaysZero,
    /// Its series gave another answer at the smallest value of its factor.
    OtherAnswer,
}

impl Reason {
    /// Whether the run finished, and only lacks a usable value of the measure.
    pub fn is_of_value(&self) -> bool {
        matches!(self, Self::NoValue(_) | Self::Undefined { .. } | Self::NotPositive(_))
    }
}

/// Why a run cannot be set against the other runs of its instance.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Difference {
    Stale,
    FewerRanks,
    OtherInput,
    /// Its wall time is from another profiler, or from one with other flags.
    OtherProfiler,
    /// It timed out under a shorter limit than others had.
    ShorterLimit,
    /// Its status says that it finished, and its exit code that it crashed.
    CrashCode,
}

/// The runs that are left out for one reason.
#[derive(Debug, Clone, PartialEq)]
pub struct LeftOutRuns {
    pub reason: Reason,
    /// The instance of each run.
    pub instances: Vec<String>,
}

/// What the two sides of a pair have in common.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct PairName {
    pub instance: String,
    /// The factors that are not being compared, as a config, if those vary.
    pub other_factors: Option<String>,
}

/// A pair whose new side answers differently from the base, or wrongly.
#[derive(Debug, Clone)]
pub struct ChangedAnswer {
    pub pair: PairName,
    /// Of the base, then of the new side. `None` if that side gave no answer.
    pub answers: [Option<String>; 2],
    pub expected: Option<String>,
}

/// An instance on which configs give different answers.
#[derive(Debug, Clone)]
pub struct Disagreement {
    pub instance: String,
    /// Each distinct answer, with a config that gives it. `None` is a run that finished without one.
    pub answers: Vec<(Option<String>, String)>,
}

/// The pairs that lack runs under one config for one cause.
#[derive(Debug, Clone)]
pub struct Gap {
    /// `None` if there is no run at all.
    pub cause: Option<Reason>,
    pub config: String,
    pub pairs: Vec<PairName>,
}

/// The instances that cannot be scored under every config.
#[derive(Debug, Clone)]
pub enum Unscored {
    NotRun(Vec<String>),
    NoValue(Reason, Vec<String>),
}

/// Why the text of a source file is not shown.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum NoText {
    /// No file has its checksum.
    NoMatch,
    /// It has no checksum, and no folder was given.
    NoChecksum,
    NotInFolder,
    Ambiguous,
    Unreadable(String),
}

/// What one row of a ratio is summed over.
#[derive(Debug, Clone, PartialEq)]
pub enum Per {
    Function,
    Instance,
    /// A kind of breakdown, such as `thread` or `core`.
    Item(String),
}

/// The counters that an analysis needs from a run.
#[derive(Debug, Clone)]
pub enum Counters {
    Metric { name: String, with_stacks: bool },
    Ratio { sides: [String; 2], is_cpi: bool, per: Per, with_stacks: bool, has_functions: bool },
    SlotsPerFunction,
    SlotsOfRuns,
}

/// A typed name that matches no known name, or several.
#[derive(Debug, Clone)]
pub enum NameMismatch {
    Unknown { typed: String, known: Vec<String> },
    Ambiguous { typed: String, matches: Vec<String> },
}

/// The lowest and the highest value of a feature in a group of instances.
#[derive(Debug, Clone, PartialEq)]
pub struct ValueRange {
    pub low: Cell,
    pub high: Cell,
}

/// What `correlate` tries to predict.
#[derive(Debug, Clone)]
pub enum Predicted {
    /// The metric as the user typed it.
    OfFunctions(String),
    OfRuns(MeasureName),
}
