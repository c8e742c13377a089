//! The words of each refusal: what is wrong, its cause and its fix.

use std::fmt;

use itertools::Itertools;

use super::terms::{COLLECT_THREAD_TIMES, gap, left_out_runs, percent, quoted_list};
use crate::analysis::refusal::{OrderDoubt, Purpose, Refusal, RuleFault};
use crate::analysis::selection::expression::{Fault, MAX_BYTES};
use crate::analysis::selection::instances::FEW_SAMPLES;
use crate::analysis::terms::{Counters, NameMismatch, Per};
use crate::campaign::factors::{self, Mismatch};
use crate::input::error::Diagnostic;
use crate::wording::{count, excerpt, list, suggestion, unknown, unknown_among};

const COLLECT_STACKS: &str = "use `hotspotdb record` (for Python with --profiler py-spy), load `perf record --call-graph dwarf`, or export \
    `vtune -report top-down` (hardware sampling needs `-knob enable-stack-collection=true`)";
const COLLECT_INLINED_CODE: &str = "build with -g, then use `hotspotdb record` or load the `perf.data` itself; or leave out --by inline";
const COLLECT_EVENTS: &str = "collect with `vtune -collect uarch-exploration` and export `-report hw-events`, \
    or use `perf record -e cycles,instructions,EVENT`";

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        diagnose(self).fmt(formatter)
    }
}

impl std::error::Error for Refusal {}

fn plain(what: impl ToString) -> Diagnostic {
    Diagnostic::worded(what.to_string())
}

fn with_fix(what: impl ToString, fix: impl ToString) -> Diagnostic {
    Diagnostic { fix: Some(fix.to_string()), ..plain(what) }
}

fn mismatch(noun: &str, mismatch: &NameMismatch) -> String {
    match mismatch {
        NameMismatch::Unknown { typed, known } => unknown(noun, typed, known),
        NameMismatch::Ambiguous { typed, matches } => {
            format!("`{typed}` could be {}", list(matches, 20))
        }
    }
}

fn bad_expression(typed: &str, known: &[String], fault: &Fault) -> Diagnostic {
    const EXAMPLE: &str = "write SQL on the metrics of one run, such as 'elapsed / pow(steps, 2)'; put a name with spaces or signs in double quotes";
    let (cause, fix) = match fault {
        Fault::TooLong => (format!("it is longer than {MAX_BYTES} bytes"), "shorten it"),
        Fault::Syntax(rest) if rest.is_empty() => ("it is not valid SQL".to_owned(), EXAMPLE),
        Fault::Syntax(rest) => (format!("it is not valid SQL at {}", excerpt(rest)), EXAMPLE),
        Fault::Text(text) => (
            format!("{} is text, and not a number", excerpt(text)),
            "put a name in double quotes; to select runs by text, use --where",
        ),
        Fault::NotOfOneRun => ("it has a subquery or a parameter".to_owned(), EXAMPLE),
        Fault::Refused(message) => (message.clone(), EXAMPLE),
    };
    let (shown, nearest) = (excerpt(typed), suggestion(typed, known));
    Diagnostic::new(
        format!("no metric is named {shown}, and it is no valid expression{nearest}"),
        cause,
        fix,
    )
}

fn how_to_collect(counters: &Counters) -> String {
    let (per, events) = match counters {
        Counters::Metric { .. } => return COLLECT_EVENTS.into(),
        Counters::SlotsPerFunction | Counters::SlotsOfRuns => {
            return String::from(
                "collect with `vtune -collect uarch-exploration` (or `memory-access`) and export `-report hotspots`; for whole runs, load its summary or `perf stat --topdown`",
            );
        }
        Counters::Ratio { per, is_cpi, .. } => {
            (per, if *is_cpi { "cycles,instructions" } else { "EVENTS" })
        }
    };
    match per {
        Per::Function => {
            format!("{COLLECT_EVENTS}; or load `perf stat -e {events}` for whole runs")
        }
        Per::Instance => format!(
            "use `perf stat -e {events}`, or load the summary of `vtune -collect uarch-exploration`"
        ),
        Per::Item(kind) => format!(
            "export `vtune -report hw-events -group-by {kind}`, or use `perf stat -e {events} --per-{kind}`"
        ),
    }
}

pub fn diagnose(refusal: &Refusal) -> Diagnostic {
    use Refusal::*;
    match refusal {
        UnknownGrouping(name) => plain(format!("`{name}` is no grouping")),
        UnreadableFile { path, error } => plain(format!("cannot read {}: {error}", path.display())),
        BadCategoryRule { path, fault } => {
            let fault = match fault {
                RuleFault::Csv(error) => error.clone(),
                RuleFault::Pattern { line, error } => format!("{line}: {error}"),
                RuleFault::FieldCount { line, found } => {
                    format!("{line}: expected 3 fields, found {found}")
                }
            };
            with_fix(
                format!("{}:{fault}", path.display()),
                "write rows of category,module,function, where the last two are regular expressions",
            )
        }
        MissingSymbol => plain("the database is damaged: a report names a symbol that it lacks"),
        KernelsHaveNoFunctions => with_fix(
            "this needs functions, and a kernel has only its time and its calls",
            "leave out --by kernel, or ask `top` or `compare`",
        ),
        NoKernels => with_fix(
            "no selected run has times of GPU kernels",
            "load `nsys stats --report cuda_gpu_kern_sum --format csv`, `rocprof --stats`, or `vtune -report hotspots -group-by computing-task`",
        ),
        NoInlinedCode => with_fix("no selected run has inlined frames", COLLECT_INLINED_CODE),
        NoInlinedStacks => with_fix(
            "no selected run has both call stacks and inlined frames",
            COLLECT_INLINED_CODE,
        ),
        NoInlinedCodeOnBothSides => {
            with_fix("no instance has inlined frames on both sides", COLLECT_INLINED_CODE)
        }
        NoSourceFileNames => with_fix(
            "no selected report names source files",
            "build with -g and load `vtune -report hotspots`, which has a `Source File` column",
        ),

        AmongCountedRuns(refusal, left_out) => {
            let runs = left_out.iter().map(left_out_runs).unique().join(", and ");
            let cause =
                format!("it leaves out {runs}; to see those, select only them with --where");
            Diagnostic { cause: Some(cause), ..diagnose(refusal) }
        }
        NoConfig(factors::NoConfig { typed, mismatch, known }) => match mismatch {
            Mismatch::Config => plain(unknown("config", typed, known)),
            Mismatch::Factor => with_fix(
                unknown_among("factor", typed, known),
                "name a factor; other tags go to --where",
            ),
            Mismatch::Value(name) => {
                plain(format!("no config has {name}={typed}; `{name}` is {}", list(known, 20)))
            }
            Mismatch::SeveralFactors => with_fix(
                format!("several factors have the value `{typed}`"),
                format!("write {}", known.join(" or ")),
            ),
            Mismatch::Combination => {
                plain(format!("no config has all of {typed}; there are {}", list(known, 10)))
            }
        },
        OnlyKernels => {
            with_fix("the selected runs have GPU kernels, but no functions", "add --by kernel")
        }
        NoSamples { runs } => with_fix(
            format!("no function has samples in the {} selected", count(*runs, "run")),
            "load a report by function, as from `vtune -report hotspots` or `perf report --stdio`; `hotspotdb status` shows what is loaded",
        ),
        NoStacks => with_fix("no selected run has call stacks", COLLECT_STACKS),
        NoLines => with_fix(
            "no selected run has source lines",
            "use `hotspotdb record` on a build with -g (for Python with --profiler py-spy), or load a `perf.data`, `perf report --stdio --sort sym,srcline`, or `vtune -report hotspots -group-by function,source-line`",
        ),
        TooFewInstances { purpose, needed, found } => {
            let purpose = match purpose {
                Purpose::Bootstrap => "a bootstrap",
                Purpose::Clusters => "finding clusters",
                Purpose::Outliers => "finding outliers",
                Purpose::Correlation => "a correlation",
                Purpose::PowerLaw => "a power law",
            };
            with_fix(
                format!(
                    "{purpose} needs at least {needed} instances, and the selection has only {}",
                    count(*found, "instance")
                ),
                "profile more and load them with `hotspotdb ingest`, or widen --where",
            )
        }
        UnknownInstance { typed, known } => {
            plain(unknown("selected instance with samples", typed, known))
        }
        UnknownTag { typed, known } => with_fix(
            unknown_among("factor or tag of the selected runs", typed, known),
            "name one with a {tag} in --pattern, with `ingest --tag`, or as a column of --runs",
        ),
        UnknownAxis { typed, known } | UnknownPer { typed, known } => {
            plain(unknown_among("factor, tag or feature", typed, known))
        }
        UnknownFeature { typed, known } => plain(unknown_among("feature or tag", typed, known)),
        NoFeatures { tags } => {
            let or = (!tags.is_empty())
                .then(|| format!(", or name a tag with --feature: {}", list(tags, 20)));
            with_fix(
                "no features are loaded",
                format!(
                    "write a CSV file with an `instance` column and load it with `hotspotdb features FILE`{}",
                    or.unwrap_or_default()
                ),
            )
        }
        NoFeatureValues(feature) => with_fix(
            format!("no selected instance has a value of `{feature}`"),
            "load them with `hotspotdb features FILE`",
        ),
        TagVariesWithinInstances(tag) => with_fix(
            format!("`{tag}` varies within instances, so it cannot stand beside another feature"),
            "choose one of its values, with --config or --where",
        ),
        TagIsLabels { tag, values } => with_fix(
            format!(
                "`{tag}` has one number in two spellings, or is a version: it is {}",
                list(values, 20)
            ),
            "spell each value alike in all runs, and load them again",
        ),
        TagNotPositive { tag, values, numeric_factors } => {
            let others = match numeric_factors.is_empty() {
                true => "no other factor is one".to_owned(),
                false => format!("these factors are numbers: {}", list(numeric_factors, 20)),
            };
            with_fix(
                format!(
                    "`{tag}` is not a positive number in every run: it is {}",
                    list(values, 20)
                ),
                format!("leave the others out with --where, or ask `table`; {others}"),
            )
        }

        UnknownStatuses(statuses) => with_fix(
            format!(
                "it is not known whether a run with the status {} finished",
                quoted_list(statuses, 10)
            ),
            format!(
                "run `hotspotdb ingest --status {}`; the classes are finished, timeout, memout, failed and pending",
                shlex::try_quote(&format!("{}=finished", statuses[0])).unwrap_or_default()
            ),
        ),
        UnlikeProcessors(models) => with_fix(
            format!(
                "the configs ran on different CPU models ({}), whose effect cannot be told from theirs",
                list(models, 4)
            ),
            "run one config on both models, choose one with --where, or make `cpu` a factor if the machines are what you compare",
        ),
        NoClock { metrics } => with_fix(
            "no selected run has CPU time or elapsed time",
            match metrics.is_empty() {
                true => {
                    "load each run's profile, or give it a column `elapsed_time` in --runs".into()
                }
                false => format!("name one of these with --metric: {}", list(metrics, 20)),
            },
        ),
        UnknownMetric(name) => with_fix(
            mismatch("metric", name),
            "use one of the loaded names; to add a metric, use --extract NAME=REGEX for a number that the program prints, a column of --runs, or each run's `perf stat` output or VTune summary",
        ),
        BadExpression { typed, known, fault } => bad_expression(typed, known, fault),
        NoCpuTimeForExpression => with_fix(
            "--metric uses `cpu_time`, but no selected run has CPU time",
            "use `elapsed` or another metric",
        ),
        NegativeValue(measure, run) => with_fix(
            format!("{measure} is negative for {run}"),
            "if that marks a failure, give the run a status other than `ok`; or choose another --metric",
        ),
        NoMeasuredRuns(measure, left_out) => Diagnostic::new(
            format!("no finished run has a value of {measure}"),
            match left_out.is_empty() {
                true => "there are no runs".into(),
                false => {
                    format!("there are {}", left_out.iter().map(left_out_runs).format(", and "))
                }
            },
            "choose another --metric; `hotspotdb status` shows the runs",
        ),

        UnknownFunction { typed, known } => {
            let names = known
                .iter()
                .flat_map(|name| [name.as_str(), name.rsplit("::").next().unwrap_or_default()]);
            with_fix(
                format!(
                    "no function with samples has `{typed}` in its name{}",
                    suggestion(typed, names)
                ),
                "`hotspotdb query top` lists them; one that only calls others needs --inclusive",
            )
        }
        OnlyInlined(function) => with_fix(
            format!("{} is inlined, so its samples count as those of its hosts", excerpt(function)),
            "add --by inline, or ask `annotate`",
        ),
        AmbiguousFunction { typed, hottest_first } => with_fix(
            format!(
                "`{typed}` could be {} functions; the hottest are:\n    {}",
                hottest_first.len(),
                hottest_first.iter().take(20).format("\n    ")
            ),
            "give one of these; a question that takes --by name can also fold builds together",
        ),
        NoWholeStacks(Some(run)) => {
            with_fix(format!("{run} has sums per function, but no whole stacks"), COLLECT_STACKS)
        }
        NoWholeStacks(None) => {
            with_fix("the runs have sums per function, but no whole stacks", COLLECT_STACKS)
        }
        GroupingNeedsStacks(by) => with_fix(
            format!("--by {by} needs whole stacks, and a selected run has only sums per function"),
            COLLECT_STACKS,
        ),
        InclusiveBound(function, overlap) => Diagnostic::new(
            format!(
                "the inclusive share of {} may be too high by {}",
                excerpt(function),
                percent(*overlap)
            ),
            "several functions have that name and may call each other, and the profile has no stacks",
            "leave out --inclusive, or use a profiler that records stacks, such as py-spy",
        ),
        NoCalls(run) => {
            with_fix(format!("{run} has inclusive times, but not who called whom"), COLLECT_STACKS)
        }
        FlatTauProfile(run) => with_fix(
            format!("{run} has inclusive times, but not who called whom"),
            "run the program again with TAU_CALLPATH=1",
        ),
        StacksTooLong { run, max_bytes } => with_fix(
            format!("the stacks of {run} have more than {max_bytes} bytes as text"),
            "ask `callers`, or use `export folded`",
        ),
        UnlikeSources { file, configs, are_known_to_differ } => {
            let file = excerpt(file);
            let what = match are_known_to_differ {
                true => format!("the runs have different versions of {file}"),
                false => format!(
                    "{file} lacks a checksum, so the runs may have different versions of it"
                ),
            };
            match &configs[..] {
                [_] => with_fix(what, "select the runs of one build with --where"),
                _ => with_fix(
                    what,
                    format!(
                        "name one config with --config, or two with --base and --new; there are {}",
                        list(configs, 10)
                    ),
                ),
            }
        }
        NoLinesOnBothSides([base, new]) => with_fix(
            format!(
                "no instance has source lines of the same kind under both `{base}` and `{new}`"
            ),
            "build both with -g and record them alike, or show one with --config",
        ),
        NotAFolder(folder) => plain(format!("--source: {} is not a folder", folder.display())),
        TooManySourceFiles { folder, max_files } => with_fix(
            format!("--source: {} has more than {max_files} files", folder.display()),
            "name the program's own folder",
        ),

        NoCounters(counters) => {
            with_fix(format!("no selected run has {counters}"), how_to_collect(counters))
        }
        NoEvents => with_fix("no selected run has events per function", COLLECT_EVENTS),
        EventNotNamed { events } => {
            plain(format!("choose an event with --event; there are {}", list(events, 500)))
        }
        UnknownEvent(name) => with_fix(
            mismatch("event", name),
            format!("name one that is loaded, or {COLLECT_EVENTS}"),
        ),
        CannotBeSummed(metric) => {
            plain(format!("`{metric}` is a percentage or a ratio, which cannot be summed"))
        }
        RanksAreSummed => with_fix(
            "the profiles have only sums over all ranks",
            "keep the ranks apart, as Caliper does with CALI_CONFIG=hatchet-region-profile",
        ),
        RanksWithoutProfiles => with_fix(
            "the ranks have no profiles, and their CPU times would count waiting in MPI as work",
            "record them with a profiler, as `hotspotdb record` does by default",
        ),
        NoWorkersInWallTime => with_fix(
            "the profiles of wall time do not show several ranks or threads",
            "profile a parallel run, and load the files of all its ranks and threads; Caliper keeps ranks apart with CALI_CONFIG=hatchet-region-profile",
        ),
        NoThreadData => with_fix(
            "no selected run has spin, overhead or wait times, or a breakdown by thread, core or region",
            COLLECT_THREAD_TIMES,
        ),

        FeatureDiffersBetweenSides(feature) => with_fix(
            format!("`{feature}` differs between --base and --new, so it cannot group their pairs"),
            "give --per a feature of the instances, or a factor that both configs have",
        ),
        SameConfigOnBothSides(config) => with_fix(
            format!("--base and --new are both `{config}`"),
            "name two configs, or two values of one factor",
        ),
        UnpairableConfigs { typed, configs } => with_fix(
            format!(
                "`{typed}` selects {} configs that cannot be paired: {}",
                configs.len(),
                quoted_list(configs, 5)
            ),
            "name one, or give --base and --new one value each of the same factor",
        ),
        IndistinctConfigs { configs: [first, second], tag, value } => with_fix(
            format!(
                "the configs `{first}` and `{second}` both have {tag}={value}, and no factor tells them apart"
            ),
            "choose one kind with --where, or form the configs from factors, with --pattern or --factors",
        ),
        NoPairs(measure, gaps) => Diagnostic::new(
            format!("no instance has a finished run with a value of {measure} in both configs"),
            gaps.iter()
                .map(|missing| format!("{} for {}", gap(missing), list(&missing.pairs, 3)))
                .sorted()
                .join("; "),
            "`hotspotdb status` shows the runs and their statuses",
        ),
        TooFewBuilds(builds) => with_fix(
            format!(
                "a history needs at least 2 configs, and the selection has only {}",
                quoted_list(builds, 1)
            ),
            "load each build as a config of its own, with --config or {config} in --pattern",
        ),
        SeveralFactorsVary(names) => with_fix(
            format!(
                "the configs differ in several factors ({}), and not all are builds",
                quoted_list(names, 10)
            ),
            "name the factor of the builds with --over, or choose one value of the others with --config",
        ),
        WorkersAreNoBuilds(factor) => with_fix(
            format!("the configs differ in `{factor}`, which counts workers and not builds"),
            format!(
                "ask `speedup --over {factor}`, or add --over {factor} to compare them as builds"
            ),
        ),
        UnexplainedExits(configs) => with_fix(
            format!(
                "most runs of {} ended with an exit code other than 0, which may be a solver's answer",
                quoted_list(configs, 5)
            ),
            "name the codes that mean success, as in `hotspotdb ingest --ok-exit 10,20`, or `--ok-exit 0` if these runs failed",
        ),
        LimitInOtherUnit(measure) => with_fix(
            format!("the runs' time limit is on elapsed time, and is no limit on {measure}"),
            "give its limit with --timeout",
        ),
        NoOrder { tag, example, doubt } => {
            let example = excerpt(example);
            let cause = match doubt {
                OrderDoubt::NumbersOrVersions => format!(
                    "values such as {example} could be numbers or versions; name the tag `version` if they are versions"
                ),
                OrderDoubt::DayOrMonthFirst => {
                    format!("in dates such as {example}, the day or the month could come first")
                }
                OrderDoubt::Hashes => format!("values such as {example} are hashes"),
            };
            let fix = "tag each build with a whole number, or with a date like 2026-03-04";
            Diagnostic::new(format!("`{tag}` gives no order"), cause, fix)
        }
        NoTimeToLimit(measure) => with_fix(
            format!("the runs have no time, and a limit in seconds does not apply to {measure}"),
            "load their times with `ingest --runs`; or name a measure with --metric, and give --timeout in its unit",
        ),
        NotACost(measure) => with_fix(
            format!("PAR2 scores a cost, and {measure} is better when higher"),
            "name a time with --metric, or ask `compare`",
        ),
        UnknownTimeLimit { unfinished, limits } => {
            let problem = match limits.len() {
                0 | 1 => "their time limit is not known".to_owned(),
                _ => format!("the runs had different time limits ({})", list(limits, 4)),
            };
            let what = format!("{} did not finish, and {problem}", count(*unfinished, "run"));
            with_fix(what, "give the limit with --timeout SECONDS")
        }
        NothingToScore(unscored) => Diagnostic::new(
            "no instance has a time under every config",
            unscored.iter().join("; "),
            "run the same instances, or choose the configs with --where",
        ),
        AlwaysZero(measure) => {
            with_fix(format!("{measure} is 0 in all repeats"), "choose another --metric")
        }
        NoFinishedValues(measure) => with_fix(
            format!("no finished run has {measure}"),
            "`hotspotdb status` shows the runs and their statuses",
        ),
        NoRepeats(measure) => with_fix(
            format!("no instance has two finished repeats with {measure} under one config"),
            "run each several times, and load them with {repeat} in --pattern",
        ),

        UnknownFunctionMetric(name) => plain(mismatch("metric", name)),
        NoMetricPerFunction(metric) => {
            with_fix(format!("no selected run has {metric} per function"), COLLECT_EVENTS)
        }
        NothingToTest { predicted, needed, within } => {
            let within =
                within.as_ref().map(|within| format!(" within `{within}`")).unwrap_or_default();
            with_fix(
                format!(
                    "there is nothing to test: a test needs {needed} instances with the feature and with samples enough to know the {predicted}, and both must vary{within}"
                ),
                "profile more or longer instances, or load more features with `hotspotdb features FILE`",
            )
        }
        FeatureNotANumber { feature, values } => with_fix(
            format!("`{feature}` is not a number: it is {}", list(values, 10)),
            "for categories, ask `by-feature` or `correlate`",
        ),
        NoCommonScale => with_fix(
            "the runs are weighed by different metrics, which share no scale",
            "select runs of one kind with --config or --where",
        ),
        UnlikeConfigs(configs) => with_fix(
            format!(
                "the instances ran under different configs ({}), which would pass for an effect of their features",
                quoted_list(configs, 4)
            ),
            "choose one with --config, or name the factor in which they differ with --feature",
        ),
        OnlyShortInstances => with_fix(
            format!("every instance has under {FEW_SAMPLES} samples, so none can stand for others"),
            "sample faster, or add repeats",
        ),
        TooFewSizes { feature, family, needed, is_of_functions } => {
            let whose = if *is_of_functions { "any function" } else { "the metric" };
            let (within, or_across) = match family {
                Some(family) => (
                    format!(" within a `{family}`"),
                    ", or add --family none to fit across families",
                ),
                None => (String::new(), ""),
            };
            Diagnostic::new(
                format!("the data cannot give an exponent of {whose}"),
                format!(
                    "a fit needs {needed} finished instances that differ enough in `{feature}`{within}, and are smaller than any that timed out without a profile"
                ),
                format!("profile more sizes, and load their features{or_across}"),
            )
        }
        TooManyFactors(most) => with_fix(
            format!("the configs have more than {most} factors"),
            "choose fewer with --config or --where",
        ),
        NoFactorVaries => with_fix(
            "no instance has finished runs under two configs",
            "load a sweep with --pattern, as in '{instance}/t{threads}/*', or widen --config and --where",
        ),
        NoVariation(measure) => with_fix(
            format!("{measure} is the same in all runs of each instance"),
            "choose another --metric",
        ),
        ZeroHasNoLogarithm(measure, instances) => Diagnostic::new(
            format!("the effects on {measure} have no ratio"),
            format!("it is 0 in some runs of {}, and not in others", quoted_list(instances, 5)),
            "ask `compare` or `table`, which count a 0, or add a constant, as in --metric 'errors + 1'",
        ),
        SameAxisTwice(axis) => plain(format!("--rows and --columns are both `{axis}`")),
        FunctionAndMetric => {
            with_fix("a cell holds one number", "give --function for a share, or --metric")
        }
        TooFewValues { tag, only } => with_fix(
            format!(
                "a speedup needs 2 values of `{tag}`, and the selection has only {}",
                only.as_deref().unwrap_or("runs that have yet to end")
            ),
            "load more, or widen --config and --where",
        ),
        SumOverWorkers(measure) => Diagnostic::new(
            format!("{measure} gives no speedup"),
            "it is a sum over ranks or threads, and not the time that a run took",
            "use elapsed time, or add --per function to see whose time grows",
        ),
        TooFewFinishedValues(tag) => with_fix(
            format!("runs finished at fewer than 2 values of `{tag}`"),
            "`hotspotdb status` shows their statuses",
        ),
        NoFunctionsOnBothSides { pairs, measure } => with_fix(
            format!("none of {} has {measure} per function on both sides", count(*pairs, "pair")),
            "load a profile of each run, and name an event or nothing with --metric",
        ),
    }
}
