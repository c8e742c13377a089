//! What a reader must know besides the rows of an answer. `explain::notes` words each note.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::terms::{
    Counters, Disagreement, Gap, LeftOutRuns, MeasureName, NoText, PairName, Unscored,
};
use super::total::{Hindrance, Total};
use crate::answer::conclusion::Conclusion;
use crate::campaign::answers::WrongAnswers;
use crate::campaign::factors;
use crate::campaign::run::Run;

#[derive(Debug, Clone)]
pub enum Note {
    // The statement. The first has the text of `-- empty` in its header.
    NoRows(String),
    // Rows of this function differ only by build.
    Foldable(String),
    Cut { limit: usize, are_hottest: bool },
    // How many of the rows shown have an interval that says nothing.
    WideIntervals(usize),
    SelectionUnused,
    GroupingUnused,
    // What was done so that the tables of a statement have the same names for functions.
    AllNamesFolded,
    NamesOfView(String),
    // Statistics over a table that has no row where a function is absent.
    AbsentRows { statistics: Vec<String>, table: &'static str, absent_from: &'static str },
    MeanOfCpi,
    // What a question that is read as a table would have started with.
    ConclusionOfTable { table: String, conclusion: Conclusion },
    // The flag is --by, or else --inclusive.
    FlagNotTaken { table: String, is_by: bool },
    // The database has a table or a view with this question's name.
    QuestionHidden(&'static str),

    // Columns that are used as numbers.
    SameNumber { column: String, spellings: [String; 2] },
    OrderOfVersions(String),
    TextAsNumber(String),
    WordsAmongNumbers { column: String, is_feature: bool, words: usize, example: String },

    // The selection.
    // A factor, its typed value, and the same number with other leading zeros.
    PaddedValue([String; 3]),
    PooledConfigs(Vec<String>),
    // Each factor with its values.
    PooledFactors(Vec<(String, Vec<String>)>),
    InstancesWithoutFeature { feature: String, instances: usize },
    LeftOut(LeftOutRuns),
    OnlyCrashes,
    Truncated { truncated: usize, runs: usize },
    SharesOfOtherMetric(String),
    GprofOmitsLibraries,
    // `part` is of the elapsed time of the `waiting` runs.
    UnprofiledWaits { part: f64, waiting: usize, runs: usize },
    Warnings { warnings: usize, runs: usize },
    FailedFiles { files: usize, runs: usize },
    ExcludedRuns(usize),
    // The instance of each run whose files did not load.
    LostRuns(Vec<String>),
    ChangedInputs(Vec<String>),

    // Answers.
    WrongAnswers(WrongAnswers),
    ConfigsDisagree(Vec<Disagreement>),
    // How many finished runs have no answer, though one is expected.
    Unanswered(usize),
    AnswersVary { base: String, pairs: Vec<PairName> },

    // The measure.
    OnlyMetric(String),
    WaitingTakenOff(usize),
    AdjustedForProcessors(Vec<String>),
    NoCpuTime(MeasureName),
    UnknownPySpyFlags,
    SeveralElapsedTimes { used: String, other: String },
    AssumedDirection { measure: MeasureName, is_better_higher: bool },

    // Shares.
    MixedWeights(Vec<String>),
    // `dominated` are the hot functions that get most of their share from the short instances.
    ShortInstances { short: Vec<String>, instances: usize, dominated: Vec<String> },
    // Each function with the most by which its inclusive share may be too high.
    InclusiveBounds(Vec<(String, f64)>),
    CountedPerValue(String),
    AlreadyBalanced(String),
    Resampled { instances: usize },
    NoRepeats,
    FunctionFound(String),

    // Stacks and source lines.
    HottestLines { shares: Vec<(String, f64)>, are_of_whole_file: bool },
    LinesOfWholeFile { function: String },
    LinesWithoutInlining,
    // A config under which the function has no lines.
    NoLinesOfFunction(String),
    LinesNotAligned(String),
    // Each cause with its files.
    NoSourceText(BTreeMap<NoText, BTreeSet<String>>),

    // Counters.
    FewRunsHaveCounters { counters: Counters, used: usize, runs: usize },
    EventFound(String),
    RateBase { event: String, base: String, base_counts_hits: bool },
    MetricOfWholeRuns(String),
    RatioOfWholeRuns,
    SlotsOfWholeRuns,
    ThreadTimesOfWholeRuns,
    NoThreadTimes,
    // Of profiles of wall time.
    NoTimesByRank,

    // Comparisons.
    PairedOnFactors(Vec<String>),
    FinishedPairs(Box<Total>),
    // The gaps of one cause, for one side or for both.
    LeftOutOfRatio(Vec<Gap>),
    WeightedMeans { metric: String },
    // Without a measure, the pairs lack times per function.
    PairsWithoutFunctions { pairs: usize, measure: Option<MeasureName> },
    OnlyInTotal(LeftOutRuns),
    TruncatedPairs,
    TimeFromShares { weight_metric: String },
    LargeMaxSlowdown(f64),
    ElapsedWithinLimit,

    // History, scores and noise.
    OrderedByName,
    ConfigsWithoutTag { tag: String, configs: Vec<String> },
    StepSkipsBuilds { from: String, to: String },
    StepsWithoutVerdict(Vec<String>),
    StepHindered(String, Hindrance),
    FinishingChanges(Vec<Total>),
    Unscored(Unscored),
    OverLimit(usize),
    StoppedBeforeLimit(usize),
    DetectableChange { instances: usize, change: f64 },

    // Patterns.
    TooShortToTest { samples: f64 },
    TestedWithinInstances,
    FamilyIs(String),
    SameAsFamily { family: String, features: Vec<String>, families_needed: usize },
    PastLostTimeouts { feature: String, instances: usize },
    CountFitsCut { feature: String, instances: usize },
    NoExponent(Vec<String>),
    ScatteredTimes { feature: String, functions: Vec<String> },
    InstancesWithoutSize { feature: String, instances: usize },
    LowerBounds { instances: usize },
    TimeoutsFilteredOut(usize),
    ColdFunctionsMerged { kept: usize },
    MedoidsSampled,
    UnbalancedFactors,
    Penalised(usize),
    CensoredRepeats(usize),
    // How many speedups have a base that ran under another load.
    UnlikeLoads(usize),
    // The labels of their rows and columns.
    CellsAreBounds(Vec<[String; 2]>),
    CellsMixProcessors(Vec<String>),
    UnlikeRows,
    LargerBase { tag: String, smallest: f64, instances: Vec<String> },
    NoBaseTime { tag: String, instances: Vec<String> },
}

/// A result with the notes that it needs.
pub struct Noted<T> {
    pub value: T,
    pub notes: Notes,
}

#[derive(Default)]
pub struct Notes {
    list: Vec<Note>,
    /// These two become one note, since an answer may pool configs in one step and keep them apart
    /// in another.
    pooled_configs: BTreeSet<String>,
    /// Factors in lower case, or `config` for all of them.
    kept_apart: BTreeSet<String>,
    /// These become one note too.
    files_without_text: BTreeSet<(NoText, String)>,
}

impl Notes {
    pub fn push(&mut self, note: Note) {
        self.list.push(note);
    }

    pub fn push_if(&mut self, condition: bool, note: Note) {
        self.list.extend(condition.then_some(note));
    }

    /// Adds the note on `count` runs or instances, unless there are none.
    pub fn push_count(&mut self, count: usize, note: impl FnOnce(usize) -> Note) {
        self.list.extend((count > 0).then(|| note(count)));
    }

    /// Adds the note on `names`, unless there are none.
    pub fn push_list<T>(&mut self, names: Vec<T>, note: impl FnOnce(Vec<T>) -> Note) {
        self.list.extend((!names.is_empty()).then(|| note(names)));
    }

    /// Records that the answer averages or adds over these runs.
    pub fn pool<'r>(&mut self, runs: impl IntoIterator<Item = &'r Run>) {
        self.pooled_configs.extend(runs.into_iter().map(|run| &run.key.config).unique().cloned());
    }

    /// Records that the answer shows each value of `factor` separately.
    pub fn keep_apart(&mut self, factor: &str) {
        self.kept_apart.insert(factor.to_lowercase());
    }

    pub fn lack_text(&mut self, cause: NoText, file: &str) {
        self.files_without_text.insert((cause, file.to_owned()));
    }

    /// Keeps the notes from naming a function that is not in the answer.
    pub fn keep_functions(&mut self, is_shown: impl Fn(&str) -> bool) {
        self.list.retain_mut(|note| {
            match note {
                Note::ShortInstances { dominated, .. } => dominated.retain(|name| is_shown(name)),
                Note::InclusiveBounds(bounds) => bounds.retain(|(name, _)| is_shown(name)),
                _ => {}
            }
            !matches!(note, Note::InclusiveBounds(bounds) if bounds.is_empty())
        });
    }

    pub fn with<T>(self, value: T) -> Noted<T> {
        Noted { value, notes: self }
    }

    /// Adds the notes of a result to these, and gives its value.
    pub fn take<T>(&mut self, Noted { value, notes }: Noted<T>) -> T {
        self.list.extend(notes.list);
        self.pooled_configs.extend(notes.pooled_configs);
        self.kept_apart.extend(notes.kept_apart);
        self.files_without_text.extend(notes.files_without_text);
        value
    }

    /// The notes so far, but for the note on source text.
    pub fn so_far(&self) -> Vec<Note> {
        self.pooling_note().into_iter().chain(self.list.iter().cloned()).collect()
    }

    /// The note on pooling, the others in the order in which they came, and the note on source text.
    pub fn into_list(self) -> Vec<Note> {
        let (pooling, mut by_cause) = (self.pooling_note(), BTreeMap::<_, BTreeSet<_>>::new());
        for (cause, file) in self.files_without_text {
            by_cause.entry(cause).or_default().insert(file);
        }
        let no_text = (!by_cause.is_empty()).then_some(Note::NoSourceText(by_cause));
        pooling.into_iter().chain(self.list).chain(no_text).collect()
    }

    fn pooling_note(&self) -> Option<Note> {
        let is_apart = |name: &str| self.kept_apart.contains(&name.to_lowercase());
        let configs = || self.pooled_configs.iter().map(String::as_str);
        if self.pooled_configs.len() < 2 || is_apart("config") {
            return None;
        }
        let mut levels = factors::levels(configs());
        if configs().any(|config| factors::of(config).len() != levels.len()) || levels.is_empty() {
            return Some(Note::PooledConfigs(strings(configs())));
        }
        levels.retain(|name, values| values.len() > 1 && !is_apart(name));
        let pooled = levels.iter().map(|(name, values)| (name.to_string(), strings(values)));
        (!levels.is_empty()).then(|| Note::PooledFactors(pooled.collect()))
    }
}

impl Extend<Note> for Notes {
    fn extend<I: IntoIterator<Item = Note>>(&mut self, notes: I) {
        self.list.extend(notes);
    }
}

/// Owned copies of names, for a note or a refusal.
pub fn strings(names: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    names.into_iter().map(|name| name.to_string()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::runs;

    #[test]
    fn a_factor_that_is_kept_apart_is_not_pooled() {
        let mut notes = Notes::default();
        notes.pool(&runs(&[("a", "bind=far,n=1", "ok", 1.0), ("a", "bind=near,n=2", "ok", 1.0)]));
        notes.keep_apart("N");
        let [Note::PooledFactors(factors)] = &notes.into_list()[..] else { panic!() };
        assert_eq!(*factors, [("bind".to_owned(), strings(["far", "near"]))]);
    }
}
