//! The words of each note, and the order in which notes are shown.

use std::collections::BTreeSet;
use std::fmt;

use itertools::Itertools;

use super::answers;
use super::comparison::hindrance;
use super::figures::finishing_changes;
use super::figures::never_run;
use super::terms::{
    COLLECT_THREAD_TIMES, SAME_PY_SPY_FLAGS, excerpt_list, gaps, left_out_runs, pair_noun, percent,
    quoted_list,
};
use crate::analysis::notes::{Note, Notes};
use crate::analysis::selection::instances::FEW_SAMPLES;
use crate::analysis::stacks::places::file_name;
use crate::analysis::terms::NoText;
use crate::campaign::factors;
use crate::profile::event::{EventName, Role};
use crate::profile::metric::ELAPSED_TIME;
use crate::stats::bootstrap::RESAMPLES;
use crate::stats::medoids::MAX_CANDIDATES;
use crate::wording::{count, counted, excerpt, list, rough_percent};

/// The notes to show, each once.
pub fn shown(notes: Notes) -> Vec<Note> {
    notes.into_list().into_iter().unique_by(text).collect()
}

impl fmt::Display for Note {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&text(self))
    }
}

fn runs(number: &usize) -> String {
    count(*number, "run")
}

fn instances(number: &usize) -> String {
    count(*number, "instance")
}

fn weight_metric(metric: &str) -> String {
    match EventName::parse(metric).role() {
        Some(event) if event.role == Role::Instructions => format!("instructions (`{metric}`)"),
        _ => format!("`{metric}`"),
    }
}

fn no_text(cause: &NoText) -> String {
    match cause {
        NoText::NoMatch => {
            "changed or moved since it was profiled; give --source a folder with that version"
                .into()
        }
        NoText::NoChecksum => "no checksum is stored, so it needs --source DIR".into(),
        NoText::NotInFolder => "not under --source".into(),
        NoText::Ambiguous => {
            "several files under --source could be it; name a folder that has one".into()
        }
        NoText::Unreadable(error) => format!("cannot be read: {error}"),
    }
}

fn text(note: &Note) -> String {
    use Note::*;
    match note {
        NoRows(text) => text.clone(),
        Foldable(function) => format!(
            "rows such as {} differ only by build, clone or line; --by name merges them",
            excerpt(function)
        ),
        Cut { limit, are_hottest } => {
            let rows = if *limit == 1 { "row".into() } else { format!("{limit} rows") };
            format!("showing the {} {rows}; --limit 0 shows all", if *are_hottest { "hottest" } else { "first" })
        }
        WideIntervals(rows) => format!("{} too few runs for an interval", counted(*rows, "row", "has", "have")),
        SelectionUnused => String::from(
            "--config and --where had no effect, since this SQL reads no view of the runs",
        ),
        GroupingUnused => String::from(
            "--by and --inclusive had no effect: they act through tables such as `instance_shares`, and this SQL reads none",
        ),
        AllNamesFolded => "all tables merge the variants of a function, such as `f` and `f.isra.0`, as with --by name; this makes their names match".into(),
        NamesOfView(view) => format!("all tables have separate rows for variants such as `f` and `f.isra.0`, as with --by function; this makes their names match `{view}`"),
        AbsentRows { statistics, table, absent_from } => format!(
            "{} may mislead: `{table}` has no row for the {absent_from} where a function is absent, so a mean is too high; `top` and `function('NAME')` count those as 0",
            list(statistics.iter().map(|statistic| excerpt(statistic)), 3)
        ),
        MeanOfCpi => "a mean of `cpi` gives short and long rows the same weight; for the CPI of all rows, use sum(clockticks) / sum(instructions)".into(),
        ConclusionOfTable { table, conclusion } => {
            let lines = conclusion.lines().map(|(label, text)| format!("; {label}: {text}"));
            format!("{}: {}{}", excerpt(table), conclusion.headline, lines.collect::<String>())
        }
        FlagNotTaken { table, is_by } => {
            format!("{} had no effect on `{table}`", if *is_by { "--by" } else { "--inclusive" })
        }
        QuestionHidden(name) => format!(
            "`{name}` is a table or view that was added to this database; for the question, write `temp.{name}`"
        ),

        SameNumber { column, spellings: [first, second] } => format!(
            "`{column}` has both {first} and {second}, which are the same number; to choose, quote the values, as in {column} = '{second}'"
        ),
        OrderOfVersions(name) => format!(
            "`{name}` looks like a version, but is compared as a number, by which 3.10 is below 3.9; list the values in quotes, as in {name} IN ('3.10', '3.11'), or write CAST({name} AS REAL) if they are numbers"
        ),
        TextAsNumber(name) => format!(
            "`{name}` is text, since at most half of its values are numbers, and text is NULL in a numeric comparison; quote the value, or write CAST({name} AS REAL) for those that are numbers"
        ),
        WordsAmongNumbers { column, is_feature, words, example } => format!(
            "`{column}` holds numbers, so {} NULL in `campaign` and `instances`, such as {}; the view `{}` has all values as written",
            counted(*words, "other value", "is", "are"),
            excerpt(example),
            if *is_feature { "features" } else { "tags" }
        ),

        PaddedValue([name, typed, other]) => {
            format!("{name}={typed} leaves out the runs with {name}={other}")
        }
        PooledConfigs(configs) => format!(
            "this pools {} configs ({}); choose one with --config",
            configs.len(),
            quoted_list(configs, 3)
        ),
        PooledFactors(pooled) => format!(
            "this pools over {}; choose as with --config {}",
            pooled
                .iter()
                .map(|(name, values)| format!("`{name}` ({})", list(values, 4)))
                .format(" and "),
            factors::join(pooled.iter().map(|(name, values)| (&**name, &*values[0])))
        ),
        InstancesWithoutFeature { feature, instances: left_out } => {
            format!("left out for lack of `{feature}`: {}", instances(left_out))
        }
        LeftOut(left_out) => format!("left out: {}", left_out_runs(left_out)),
        OnlyCrashes => "no selected run with samples finished or timed out, so these are the shares of runs that crashed".into(),
        Truncated { truncated, runs: all } => format!(
            "the profile is truncated in {truncated} of {}, so a function's share across them is a lower bound",
            runs(all)
        ),
        SharesOfOtherMetric(metric) => {
            format!("the shares are of {}, and not of CPU time", weight_metric(metric))
        }
        GprofOmitsLibraries => String::from(
            "gprof's shares and times are of the executable alone, without its libraries and the kernel",
        ),
        UnprofiledWaits { part, waiting, runs: all } => {
            let which =
                if waiting == all { String::new() } else { format!(" in {waiting} of {}", runs(all)) };
            format!(
                "the shares leave out sleeping and waiting, which is {} of the elapsed time{which}; record with --waits to see it",
                rough_percent(*part)
            )
        }
        Warnings { warnings, runs: warned } => format!(
            "this rests on reports with {}, in {}; see `hotspotdb status`",
            count(*warnings, "warning"),
            runs(warned)
        ),
        ExcludedRuns(excluded) => format!(
            "`hotspotdb exclude` keeps {} out of all answers; see `hotspotdb status`",
            runs(excluded)
        ),
        FailedFiles { files, runs: affected } => format!(
            "this rests on {} of which {} did not load; see `hotspotdb status`",
            runs(affected),
            count(*files, "file")
        ),
        LostRuns(names) => format!(
            "this lacks {} whose files did not load ({}); see `hotspotdb status`",
            runs(&names.len()),
            list(names.iter().dedup(), 5)
        ),
        ChangedInputs(names) => format!("the input changed between the runs of {} ({}), and only runs of one input are set against each other; record them again with --replace", instances(&names.len()), list(names, 5)),

        WrongAnswers(wrong) => answers::wrong(wrong),
        ConfigsDisagree(all) => format!("the {}, so some of these numbers may be of wrong runs", answers::disagreements(all)),
        Unanswered(silent) => format!("{} without an answer, though one is expected, and cannot be checked; give --answer or --ok-exit if the program states one", counted(*silent, "run", "finishes", "finish")),
        AnswersVary { base, pairs } => format!("the answer varies between the repeats of `{base}`, and so is not judged, on {}", excerpt_list(pairs, 5)),

        WaitingTakenOff(waited) => format!("in {}, the time spent waiting for a core is subtracted", runs(waited)),
        AdjustedForProcessors(models) => format!("the runs had different CPU models ({}), so their values are adjusted to the commonest", list(models, 4)),
        OnlyMetric(metric) => format!("the metric is `{metric}`, since the runs have no other"),
        NoCpuTime(measure) => format!("too few runs have CPU time, so this compares {measure}"),
        UnknownPySpyFlags => format!("this assumes that {SAME_PY_SPY_FLAGS}"),
        SeveralElapsedTimes { used, other } if used == ELAPSED_TIME => format!(
            "elapsed time is as the profiler or the log measured it; for the runs' own value `{other}`, add --metric '{other}'"
        ),
        SeveralElapsedTimes { used, other } => {
            format!("elapsed time is `{used}` here; for `{other}`, add --metric '{other}'")
        }
        AssumedDirection { measure, is_better_higher } => {
            let [assumed, other] =
                if *is_better_higher { ["higher", "lower"] } else { ["lower", "higher"] };
            format!("a {assumed} {measure} counts as faster; if it is not, add --better {other}")
        }

        MixedWeights(metrics) => format!(
            "the runs are weighed by different metrics ({}), so there is no total share, and a time in seconds covers only the runs that have one",
            list(metrics, 4)
        ),
        ShortInstances { short, instances: all, dominated } => {
            let end = match dominated.is_empty() {
                true => String::new(),
                false => format!(
                    "; most of the share of {} comes from these short instances",
                    excerpt_list(dominated, 3)
                ),
            };
            format!(
                "too short to trust, with under {FEW_SAMPLES} samples: {} of {} ({}){end}",
                short.len(),
                instances(all),
                list(short, 4)
            )
        }
        InclusiveBounds(bounds) => format!(
            "functions of one name may call each other, so these inclusive shares may be too high: {}",
            list(bounds.iter().map(|(name, share)| format!("{} by {}", excerpt(name), percent(*share))), 3)
        ),
        CountedPerValue(feature) => {
            format!("an instance counts once for each value of `{feature}`")
        }
        AlreadyBalanced(feature) => format!(
            "each value of `{feature}` has as many instances, so --balance changes no weight"
        ),
        Resampled { instances } => {
            format!("95% intervals from {RESAMPLES} seeded resamples of the {instances} instances")
        }
        NoRepeats => String::from(
            "no run was repeated, so the noise between repeats is unknown; load repeats with {repeat} in --pattern",
        ),
        FunctionFound(function) => format!("the function is {function}"),

        HottestLines { shares, are_of_whole_file } => {
            let whose = if *are_of_whole_file {
                "the hottest source lines of its file"
            } else {
                "its hottest source lines"
            };
            format!(
                "{whose}: {}; `annotate` shows them in the source",
                list(shares.iter().map(|(line, share)| format!("{line} ({})", percent(*share))), 8)
            )
        }
        LinesOfWholeFile { function } => format!(
            "some reports do not give a line's function, so these are all the lines of the file of {}",
            excerpt(function)
        ),
        LinesWithoutInlining => String::from(
            "these reports do not say where code is inlined, so a line's share has only its own instructions",
        ),
        NoLinesOfFunction(config) => format!("the function has no samples with a source line under `{config}`"),
        LinesNotAligned(file) => format!(
            "the two builds' lines of {} are listed apart, since aligning them needs the text of both, as their checksums confirm it",
            excerpt(file_name(file))
        ),
        NoSourceText(by_cause) => {
            let clause = |(cause, files): (_, &BTreeSet<String>)| {
                let names = files.iter().map(|file| file_name(file)).unique();
                format!("{} ({})", excerpt_list(names, 3), no_text(cause))
            };
            format!("no source text for {}", by_cause.iter().map(clause).join("; "))
        }

        FewRunsHaveCounters { counters, used, runs: all } => {
            format!("only {used} of {} have {counters}; the others are left out", runs(all))
        }
        EventFound(event) => format!("the event is {event}"),
        RateBase { event, base, base_counts_hits: true } => {
            format!("the rate is {event} over itself plus {base}")
        }
        RateBase { event, base, .. } => format!("the rate is {event} over {base}"),
        MetricOfWholeRuns(metric) => format!("no function has {metric}, so this is of whole runs"),
        RatioOfWholeRuns => "no function has both counts, so these are of whole runs".into(),
        SlotsOfWholeRuns => {
            "no function has microarchitecture percentages, so these are of whole runs".into()
        }
        ThreadTimesOfWholeRuns => {
            "no function has spin, overhead or wait times, so these are of whole runs".into()
        }
        NoThreadTimes => {
            format!("no selected run has spin, overhead or wait times; {COLLECT_THREAD_TIMES}")
        }
        NoTimesByRank => "no function is listed, since that needs wall times by rank".into(),

        PairedOnFactors(names) => format!(
            "runs are paired by instance and {}; the total covers all pairs",
            quoted_list(names, 10)
        ),
        FinishedPairs(total) => {
            let ([base, new], [of_base, of_new]) = (&total.configs, total.finished_by_side);
            format!(
                "of {}, `{base}` finished {of_base} and `{new}` finished {of_new}{}",
                count(total.pairs, pair_noun(total.has_other_factors)),
                never_run(total)
            )
        }
        LeftOutOfRatio(left_out) => format!("runs left out of the ratio, {}", gaps(left_out)),
        WeightedMeans { metric } => {
            format!("{metric} does not add, so `base` and `new` are its weighted means")
        }
        OnlyInTotal(left_out) => format!("counted in the total, but for no function: {}", left_out_runs(left_out)),
        PairsWithoutFunctions { pairs, measure } => {
            let lacking = measure.as_ref().map_or("times".into(), ToString::to_string);
            format!(
                "the function rows leave out {} without {lacking} per function",
                count(*pairs, "pair")
            )
        }
        TruncatedPairs => String::from(
            "some profiles are truncated; a function cut from one is unknown there, so the changes do not add up to the total",
        ),
        TimeFromShares { weight_metric } => {
            format!("a function's time is its share of {weight_metric} times the run's CPU time")
        }
        LargeMaxSlowdown(limit) => format!(
            "--max-slowdown {limit} allows {}; for less, write {limit}%",
            rough_percent(*limit)
        ),
        ElapsedWithinLimit => String::from(
            "elapsed time is within the limit; if only that matters, add --metric elapsed",
        ),

        OrderedByName => String::from(
            "configs that were loaded at one time are in the order of their names; if the builds came in another, give it with --over TAG",
        ),
        ConfigsWithoutTag { tag, configs } => {
            format!("left out for lack of `{tag}`: {}", list(configs, 10))
        }
        StepSkipsBuilds { from, to } => {
            format!("the step of `{to}` is from `{from}`, the last build with finished runs")
        }
        StepsWithoutVerdict(builds) => format!(
            "no verdict for lack of repeats, or of instances shared with the build before: {}",
            quoted_list(builds, 10)
        ),
        StepHindered(build, cause) => {
            let (cause, step) = hindrance(cause);
            format!("no verdict for `{build}`, since {cause}; {step}")
        }
        FinishingChanges(steps) => {
            let steps = steps
                .iter()
                .map(|step| format!("`{}` ({})", step.configs[1], finishing_changes(step).join(", ")));
            format!("the ratios leave out unfinished runs, which change at {}", list(steps, 10))
        }
        Unscored(left_out) => format!("left out, {left_out}"),
        StoppedBeforeLimit(runs) => format!("{} a shorter time limit than --timeout, and might have finished within it", counted(*runs, "unsolved run", "had", "had")),
        OverLimit(late) => format!("{} after the time limit, which is not counted as solved", counted(*late, "run", "finishes", "finish")),
        DetectableChange { change: 4.0.., .. } => "there are too few runs for `compare` to detect even a fivefold change".into(),
        DetectableChange { instances: all, change } => {
            let end = if *all > 1 { " and all instances change alike" } else { "" };
            format!(
                "the smallest change that `compare` would usually detect on {} is about {}, if the configs are recorded together{end}",
                instances(all),
                rough_percent(*change)
            )
        }

        TooShortToTest { samples } => format!(
            "a test leaves out the instances too short to expect {samples} samples of its function"
        ),
        TestedWithinInstances => String::from(
            "the tag varies within instances, so it is tested within each, and `n` counts an instance once for each value",
        ),
        FamilyIs(feature) => format!("instances with the same `{feature}` count as one family; --family names another feature, or `none`"),
        SameAsFamily { family, features, families_needed } => format!("cannot be told from `{family}` without values that vary within one, or numbers for {families_needed} families: {}", quoted_list(features, 5)),
        PastLostTimeouts { feature, instances: left_out } => format!("left out, since runs of their family time out without a profile from a smaller `{feature}` on: {}", instances(left_out)),
        CountFitsCut { feature, instances: left_out } => format!("a fit of counts leaves out {}, since a run of their family timed out at a smaller `{feature}`", instances(left_out)),
        NoExponent(functions) => format!("too few samples or instances for an exponent: {}", excerpt_list(functions, 4)),
        ScatteredTimes { feature, functions } => format!(
            "no exponent for {}, whose time varies too much apart from `{feature}`; if the instances are of several kinds, name the feature that tells them apart with --family",
            excerpt_list(functions, 2)
        ),
        InstancesWithoutSize { feature, instances: left_out } => {
            format!("left out for lack of a positive `{feature}`: {}", instances(left_out))
        }
        LowerBounds { instances: unfinished } => format!(
            "the times of {} are only lower bounds, since the runs did not finish",
            instances(unfinished)
        ),
        TimeoutsFilteredOut(left_out) => format!(
            "--where leaves out {} that timed out; if they are of these instances' kind, that flattens the slopes",
            runs(left_out)
        ),
        ColdFunctionsMerged { kept } => format!("functions after the hottest {kept} count as one"),
        MedoidsSampled => {
            format!("medoids are chosen among a seeded sample of {MAX_CANDIDATES} instances")
        }
        UnbalancedFactors => String::from(
            "the factors were not run in every combination equally often, so a factor's row has only what no other explains, and `(shared by factors)` the difference",
        ),
        Penalised(unfinished) => format!("{} did not finish; each counts as twice the longest run of its instance", runs(unfinished)),
        CensoredRepeats(timeouts) => format!("{} timed out; the time of each is estimated from its repeats", runs(timeouts)),
        UnlikeLoads(speedups) => format!("the machine was busier for one side of {}, whose intervals allow for that", count(*speedups, "speedup")),
        CellsAreBounds(cells) => format!("these cells are lower bounds, since they count timeouts at the time that they reached: {}", list(cells.iter().map(|[row, column]| format!("{row} under {column}")), 10)),
        CellsMixProcessors(models) => format!("the cells are as measured, on different CPU models ({}); `compare` and `speedup` adjust for that", list(models, 4)),
        UnlikeRows => "the cells of a row rest on the same instances, but the rows do not; swap --rows and --columns to compare down a column".into(),
        LargerBase { tag, smallest, instances } => format!(
            "not run with {tag}={smallest}, so set against a larger `base`: {}",
            list(instances.iter().dedup(), 10)
        ),
        NoBaseTime { tag, instances } => format!(
            "no speedup for lack of a time at the smallest `{tag}`, which --where can leave out: {}",
            list(instances.iter().dedup(), 10)
        ),
    }
}
