//! Why an analysis has no answer. `explain::refusals` words each refusal, with its fix.

use std::path::PathBuf;

use super::notes::Note;
use super::selection::expression::Fault;
use super::terms::{Counters, Gap, LeftOutRuns, MeasureName, NameMismatch, Predicted, Unscored};
use crate::campaign::factors::NoConfig;
use crate::campaign::run::RunKey;

#[derive(Debug, Clone)]
pub enum Refusal {
    // Grouping.
    UnknownGrouping(String),
    UnreadableFile { path: PathBuf, error: String },
    BadCategoryRule { path: PathBuf, fault: RuleFault },
    MissingSymbol,
    KernelsHaveNoFunctions,
    NoKernels,
    NoSourceFileNames,
    NoInlinedCode,
    NoInlinedStacks,
    NoInlinedCodeOnBothSides,

    // The selection.
    // What was not found may be in these runs.
    AmongCountedRuns(Box<Refusal>, Vec<LeftOutRuns>),
    NoConfig(NoConfig),
    OnlyKernels,
    NoSamples { runs: usize },
    NoStacks,
    NoLines,
    TooFewInstances { purpose: Purpose, needed: usize, found: usize },
    UnknownInstance { typed: String, known: Vec<String> },
    UnknownTag { typed: String, known: Vec<String> },
    UnknownAxis { typed: String, known: Vec<String> },
    // The same for `compare --per`, where it is wrong usage.
    UnknownPer { typed: String, known: Vec<String> },
    UnknownFeature { typed: String, known: Vec<String> },
    NoFeatures { tags: Vec<String> },
    NoFeatureValues(String),
    TagVariesWithinInstances(String),
    TagIsLabels { tag: String, values: Vec<String> },
    TagNotPositive { tag: String, values: Vec<String>, numeric_factors: Vec<String> },

    // The measure.
    UnknownStatuses(Vec<String>),
    UnlikeProcessors(Vec<String>),
    NoClock { metrics: Vec<String> },
    UnknownMetric(NameMismatch),
    // `known` has the names that `typed` may be a misspelling of.
    BadExpression { typed: String, known: Vec<String>, fault: Fault },
    NoCpuTimeForExpression,
    NegativeValue(MeasureName, RunKey),
    NoMeasuredRuns(MeasureName, Vec<LeftOutRuns>),

    // Functions, stacks and source lines.
    UnknownFunction { typed: String, known: Vec<String> },
    OnlyInlined(String),
    AmbiguousFunction { typed: String, hottest_first: Vec<String> },
    // Of one run, or of all.
    NoWholeStacks(Option<RunKey>),
    GroupingNeedsStacks(&'static str),
    // With the most by which its share may be too high.
    InclusiveBound(String, f64),
    NoCalls(RunKey),
    FlatTauProfile(RunKey),
    StacksTooLong { run: RunKey, max_bytes: usize },
    UnlikeSources { file: String, configs: Vec<String>, are_known_to_differ: bool },
    NoLinesOnBothSides([String; 2]),
    NotAFolder(PathBuf),
    TooManySourceFiles { folder: PathBuf, max_files: usize },

    // Counters.
    NoCounters(Counters),
    NoEvents,
    EventNotNamed { events: Vec<String> },
    UnknownEvent(NameMismatch),
    CannotBeSummed(String),
    NoThreadData,
    NoWorkersInWallTime,
    RanksWithoutProfiles,
    RanksAreSummed,

    // Decisions.
    SameConfigOnBothSides(String),
    UnpairableConfigs { typed: String, configs: Vec<String> },
    IndistinctConfigs { configs: [String; 2], tag: String, value: String },
    FeatureDiffersBetweenSides(String),
    NoPairs(MeasureName, Vec<Gap>),
    TooFewBuilds(Vec<String>),
    SeveralFactorsVary(Vec<String>),
    WorkersAreNoBuilds(String),
    UnexplainedExits(Vec<String>),
    LimitInOtherUnit(MeasureName),
    NoOrder { tag: String, example: String, doubt: OrderDoubt },
    NotACost(MeasureName),
    NoTimeToLimit(MeasureName),
    UnknownTimeLimit { unfinished: usize, limits: Vec<f64> },
    NothingToScore(Vec<Unscored>),
    AlwaysZero(MeasureName),
    NoFinishedValues(MeasureName),
    NoRepeats(MeasureName),

    // Patterns.
    UnknownFunctionMetric(NameMismatch),
    NoMetricPerFunction(String),
    NothingToTest { predicted: Predicted, needed: usize, within: Option<String> },
    FeatureNotANumber { feature: String, values: Vec<String> },
    NoCommonScale,
    UnlikeConfigs(Vec<String>),
    OnlyShortInstances,
    TooFewSizes { feature: String, family: Option<String>, needed: usize, is_of_functions: bool },
    TooManyFactors(usize),
    NoFactorVaries,
    NoVariation(MeasureName),
    // The instances in which only some runs have the value 0.
    ZeroHasNoLogarithm(MeasureName, Vec<String>),
    SameAxisTwice(String),
    FunctionAndMetric,
    TooFewValues { tag: String, only: Option<String> },
    TooFewFinishedValues(String),
    SumOverWorkers(MeasureName),
    NoFunctionsOnBothSides { pairs: usize, measure: MeasureName },
}

impl Refusal {
    /// Adds the runs that `notes` say were left out, if they may be why something was not found.
    pub fn with_left_out(self, notes: Vec<Note>) -> Self {
        let of_note = |note| if let Note::LeftOut(runs) = note { Some(runs) } else { None };
        let left_out: Vec<_> = notes.into_iter().filter_map(of_note).collect();
        match self {
            Self::UnknownFunction { .. }
            | Self::UnknownInstance { .. }
            | Self::TooFewInstances { .. }
                if !left_out.is_empty() =>
            {
                Self::AmongCountedRuns(Box::new(self), left_out)
            }
            _ => self,
        }
    }

    pub fn in_expression(typed: &str, known: Vec<String>) -> impl FnOnce(Fault) -> Self {
        move |fault| Self::BadExpression { typed: typed.to_owned(), known, fault }
    }
}

/// A statistic that needs several instances.
#[derive(Debug, Clone, Copy)]
pub enum Purpose {
    Bootstrap,
    Clusters,
    Outliers,
    Correlation,
    PowerLaw,
}

/// Why the values of a tag cannot be put in order.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum OrderDoubt {
    NumbersOrVersions,
    DayOrMonthFirst,
    Hashes,
}

/// What is wrong in a file of category rules.
#[derive(Debug, Clone)]
pub enum RuleFault {
    Csv(String),
    Pattern { line: u64, error: regex::Error },
    FieldCount { line: u64, found: usize },
}
