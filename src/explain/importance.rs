//! Which notes a reader must see: the facts that join a conclusion, and the rank of the other notes.

use itertools::Itertools;

use super::answers::by_config;
use super::terms::{SAME_PY_SPY_FLAGS, excerpt_list, quoted_list, value_cause, without_value};
use crate::analysis::notes::Note;
use crate::analysis::terms::{LeftOutRuns, Reason, Unscored};
use crate::answer::conclusion::Figure;
use crate::campaign::factors;
use crate::wording::{count, counted, excerpt, list};

/// The notes that a table shows without --verbose.
const SHOWN_NOTES: usize = 2;

/// The most important first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// It says why there are no rows or no source text, or what a question that is read as a table concludes.
    Result,
    /// The runs behind the numbers are wrong or incomplete.
    WrongData,
    /// The numbers are not of what the user is likely to have meant.
    OtherMeaning,
    /// The numbers may be biased.
    Bias,
    LeftOut,
    /// What the numbers are of, or a further finding.
    Context,
    /// How they were computed.
    Method,
}

fn rank(note: &Note) -> Rank {
    use Note::*;
    match note {
        NoRows(_) | NoSourceText(_) | ConclusionOfTable { .. } => Rank::Result,
        AbsentRows { .. }
        | MeanOfCpi
        | NamesOfView(_)
        | StoppedBeforeLimit(_)
        | WrongAnswers(_)
        | ConfigsDisagree(_)
        | LostRuns(_)
        | FailedFiles { .. }
        | ChangedInputs(_)
        | UnprofiledWaits { .. }
        | OnlyCrashes => Rank::WrongData,
        SelectionUnused
        | GroupingUnused
        | AllNamesFolded
        | FlagNotTaken { .. }
        | QuestionHidden(_)
        | SameNumber { .. }
        | OrderOfVersions(_)
        | TextAsNumber(_)
        | PaddedValue(_)
        | PooledConfigs(_)
        | PooledFactors(_)
        | SharesOfOtherMetric(_)
        | AssumedDirection { .. }
        | WaitingTakenOff(_)
        | UnknownPySpyFlags
        | InclusiveBounds(_)
        | LargeMaxSlowdown(_)
        | OrderedByName
        | MixedWeights(_)
        | LinesOfWholeFile { .. }
        | CellsAreBounds(_)
        | CellsMixProcessors(_) => Rank::OtherMeaning,
        Truncated { .. }
        | TruncatedPairs
        | GprofOmitsLibraries
        | Warnings { .. }
        | Unanswered(_)
        | AnswersVary { .. }
        | ShortInstances { .. }
        | WordsAmongNumbers { .. }
        | StepHindered(..)
        | FinishingChanges(_)
        | TimeoutsFilteredOut(_)
        | UnlikeRows
        | LargerBase { .. }
        | ElapsedWithinLimit
        | OverLimit(_)
        | DetectableChange { .. }
        | SameAsFamily { .. } => Rank::Bias,
        LeftOut(_)
        | ExcludedRuns(_)
        | LeftOutOfRatio(_)
        | InstancesWithoutFeature { .. }
        | FewRunsHaveCounters { .. }
        | PairsWithoutFunctions { .. }
        | OnlyInTotal(_)
        | ConfigsWithoutTag { .. }
        | StepSkipsBuilds { .. }
        | StepsWithoutVerdict(_)
        | Unscored(_)
        | PastLostTimeouts { .. }
        | CountFitsCut { .. }
        | ScatteredTimes { .. }
        | InstancesWithoutSize { .. }
        | NoBaseTime { .. }
        | NoLinesOfFunction(_) => Rank::LeftOut,
        Foldable(_)
        | OnlyMetric(_)
        | NoCpuTime(_)
        | SeveralElapsedTimes { .. }
        | FunctionFound(_)
        | EventFound(_)
        | RateBase { .. }
        | HottestLines { .. }
        | LinesWithoutInlining
        | LinesNotAligned(_)
        | MetricOfWholeRuns(_)
        | RatioOfWholeRuns
        | SlotsOfWholeRuns
        | ThreadTimesOfWholeRuns
        | NoThreadTimes
        | NoTimesByRank
        | PairedOnFactors(_)
        | FinishedPairs(_)
        | AdjustedForProcessors(_)
        | AlreadyBalanced(_)
        | NoRepeats
        | NoExponent(_)
        | LowerBounds { .. }
        | Penalised(_)
        | CensoredRepeats(_)
        | UnbalancedFactors
        | FamilyIs(_)
        | WideIntervals(_) => Rank::Context,
        Cut { .. }
        | CountedPerValue(_)
        | Resampled { .. }
        | WeightedMeans { .. }
        | TimeFromShares { .. }
        | TooShortToTest { .. }
        | TestedWithinInstances
        | ColdFunctionsMerged { .. }
        | MedoidsSampled
        | UnlikeLoads(_) => Rank::Method,
    }
}

/// The short form of a note that could change a conclusion, and so becomes one of its figures.
pub fn fact(note: &Note) -> Option<Figure> {
    const SEE_STATUS: &str = "see `hotspotdb status`";
    let (label, text) = match note {
        Note::WrongAnswers(wrong) => {
            let (runs, run) = (counted(wrong.runs, "run", "counts", "count"), &wrong.example.run);
            let example = format!("{} under `{}`", excerpt(&run.instance), run.config);
            let [answer, expected] =
                [&wrong.example.answer, &wrong.example.expected].map(|text| excerpt(text));
            ("wrong answers", format!("{runs} as failed; {example} gave {answer}, not {expected}"))
        }
        Note::ConfigsDisagree(all) => {
            let first = format!("{}: {}", excerpt(&all.first()?.instance), by_config(&all[0]));
            let others = format!("; `coverage` lists all {} instances", all.len());
            ("answers differ", if all.len() > 1 { first + &others } else { first })
        }
        Note::LostRuns(instances) => {
            let names = excerpt_list(instances.iter().dedup(), 3);
            ("not loaded", format!("{} ({names}); {SEE_STATUS}", count(instances.len(), "run")))
        }
        Note::FailedFiles { files, runs } => (
            "not loaded",
            format!("{} of {}; {SEE_STATUS}", count(*files, "file"), count(*runs, "run")),
        ),
        Note::ChangedInputs(instances) => (
            "input changed",
            format!(
                "between the runs of {}; record them again with --replace",
                excerpt_list(instances, 3)
            ),
        ),
        Note::LeftOut(LeftOutRuns {
            reason: why @ (Reason::Undefined { .. } | Reason::NotPositive(_)),
            instances,
        }) => {
            let (runs, names) = (count(instances.len(), "run"), instances.iter().dedup());
            (
                "left out",
                format!("{runs}, because {}: {}", value_cause(why), excerpt_list(names, 3)),
            )
        }
        Note::Unscored(Unscored::NoValue(why, instances)) => {
            ("left out", without_value(why, instances, "instance"))
        }
        Note::UnprofiledWaits { .. } => ("not profiled", note.to_string()),
        Note::OnlyCrashes => ("crashes", "all these shares are of runs that crashed".into()),
        Note::PooledConfigs(configs) => {
            ("pooled", format!("{}; choose one with --config", quoted_list(configs, 3)))
        }
        Note::PooledFactors(pooled) => {
            let names = list(pooled.iter().map(|(name, _)| format!("`{name}`")), 4);
            let first = factors::join(pooled.iter().map(|(name, values)| (&**name, &*values[0])));
            ("pooled", format!("all values of {names}; choose as with --config {first}"))
        }
        Note::AssumedDirection { measure, is_better_higher } => {
            let [assumed, other] =
                if *is_better_higher { ["higher", "lower"] } else { ["lower", "higher"] };
            ("assumed", format!("a {assumed} {measure} is better; if not, add --better {other}"))
        }
        Note::UnknownPySpyFlags => ("assumed", SAME_PY_SPY_FLAGS.into()),
        Note::OrderedByName => (
            "assumed",
            "builds loaded together are in order of name; if not, add --over TAG".into(),
        ),
        Note::TimeoutsFilteredOut(runs) => (
            "timeouts",
            format!("--where leaves out {}, which may flatten the slopes", count(*runs, "run")),
        ),
        _ => return None,
    };
    Some(Figure::new(label, text))
}

/// The facts among `notes`, each once.
pub fn facts<'n>(notes: impl IntoIterator<Item = &'n Note>) -> Vec<Figure> {
    notes.into_iter().filter_map(fact).unique_by(|figure| figure.text.clone()).collect()
}

/// The notes below a table.
pub struct FewNotes<'n> {
    pub shown: Vec<&'n Note>,
    /// It counts the other notes, and says whether rows were cut.
    pub last_line: Option<String>,
}

/// The notes that matter most, without those that the answer's conclusion already states.
pub fn few_notes(notes: &[Note], has_conclusion: bool) -> FewNotes<'_> {
    let is_stated = |note: &Note| match note {
        // Its long form says how to mend answers that are only spelled differently.
        Note::WrongAnswers(wrong) => wrong.never_right.is_empty(),
        Note::FinishedPairs(_) => true,
        Note::LeftOutOfRatio(gaps) => matches!(gaps[0].cause, Some(Reason::Undefined { .. })),
        note => fact(note).is_some(),
    };
    let mut shown = notes.iter().filter(|note| !(has_conclusion && is_stated(note))).collect_vec();
    if shown.len() <= SHOWN_NOTES {
        return FewNotes { shown, last_line: None };
    }
    let cut = shown.extract_if(.., |note| matches!(note, Note::Cut { .. })).collect_vec();
    shown.sort_by_key(|note| rank(note));
    let hidden = shown.split_off(SHOWN_NOTES.min(shown.len()));
    let counted_rest = (!hidden.is_empty()).then(|| {
        // Without a conclusion to hold them, the facts are at least named.
        let topics =
            facts(hidden.iter().copied()).into_iter().map(|fact| fact.label).unique().join(", ");
        let topics = if topics.is_empty() { topics } else { format!(" ({topics})") };
        let them = if hidden.len() == 1 { "it" } else { "them" };
        format!("{}{topics}: --verbose shows {them}", count(hidden.len(), "more note"))
    });
    let cut = cut.iter().map(ToString::to_string);
    FewNotes {
        shown,
        last_line: Some(format!("({})", counted_rest.into_iter().chain(cut).join("; "))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fact_is_in_the_conclusion_or_shown_or_named() {
        let notes = [
            Note::MedoidsSampled,
            Note::PooledConfigs(vec!["a".into(), "b".into()]),
            Note::OnlyCrashes,
            Note::FailedFiles { files: 1, runs: 1 },
        ];
        let alone = few_notes(&notes, false);
        assert!(matches!(alone.shown[..], [Note::OnlyCrashes, Note::FailedFiles { .. }]));
        assert_eq!(alone.last_line.unwrap(), "(2 more notes (pooled): --verbose shows them)");
        assert_eq!(facts(&notes).len(), 3);
        assert!(matches!(few_notes(&notes, true).shown[..], [Note::MedoidsSampled]));
    }
}
