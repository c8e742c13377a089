//! The conclusions of a comparison of two configs: in total and by instance.

use itertools::Itertools;

use super::answers;
use super::figures::{self, adjective, claim, has_too_few_runs};
use super::steps::{CHOOSE_CLOCK, PER_INSTANCE};
use super::terms::{excerpt_list, pair_noun};
use crate::analysis::decisions::compare::{ByFunction, ByInstance};
use crate::analysis::decisions::function_changes::Unjudged;
use crate::analysis::decisions::instance_changes::{InstanceChange, MIN_FOR_SCATTER};
use crate::analysis::patterns::sweep::Growth;
use crate::analysis::terms::Difference;
use crate::analysis::terms::MeasureName;
use crate::analysis::total::{Hindrance, MoreRuns, Total, Verdict};
use crate::answer::conclusion::{Conclusion, Figure};
use crate::stats::LEVEL;
use crate::stats::describe::median;
use crate::stats::estimate::Interval;
use crate::wording::{count, counted, excerpt, list, rough_percent};

pub(super) const ADD_RUNS: &str = "add repeats or more instances";

/// No more runs are advised where the whole interval is this near to 1.
const NEGLIGIBLE_CHANGE: f64 = 0.02;

pub fn verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Faster => "faster",
        Verdict::Slower => "slower",
        Verdict::Mixed => "mixed",
        Verdict::Gone => "gone",
        Verdict::New => "new",
    }
}

/// The columns `verdict` and `direction`. Where it is not known which way is better, a change is in the
/// second, as `lower` or `higher`.
pub fn verdict_columns(found: Option<Verdict>, is_directed: bool) -> [Option<&'static str>; 2] {
    match found {
        Some(Verdict::Faster) if !is_directed => [None, Some("lower")],
        Some(Verdict::Slower) if !is_directed => [None, Some("higher")],
        _ => [found.map(verdict), None],
    }
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(verdict(*self))
    }
}

/// The next step where more runs would help.
pub(super) fn more_runs(
    total: &Total,
    MoreRuns { times, pairs, would_repeats_help }: &MoreRuns,
) -> String {
    let pairs = format!("about {pairs} {}s", pair_noun(total.has_other_factors));
    let runs = match total.finished_pairs {
        1 => format!("about {times} times as many repeats"),
        _ if *would_repeats_help => format!("{pairs}, or {times} times as many repeats,"),
        _ if total.has_repeats => pairs,
        _ => format!("{pairs} (or repeats, if the machine is noisy)"),
    };
    format!("{runs} would settle it")
}

/// Why there is no verdict, and the next step.
pub(super) fn hindrance(hindrance: &Hindrance) -> (String, &'static str) {
    match hindrance {
        Hindrance::Processors(models) => (
            format!("the configs ran on different CPU models ({})", list(models, 4)),
            "run both on one model; to compare the machines, make `cpu` a factor",
        ),
        Hindrance::Batches => (
            "the configs ran in separate batches, and the machine's speed may have changed".into(),
            "record them together, with --param and --replace",
        ),
        Hindrance::BusyMachine => (
            "the machine was busier for one config".into(),
            "record them together, or on a quiet machine",
        ),
        Hindrance::Unlike(difference) => {
            let (what, step) = unlike(*difference);
            (format!("every instance has {what}"), step)
        }
    }
}

pub(super) fn hindered(conclusion: Conclusion, cause: &Hindrance) -> Conclusion {
    let (cause, step) = hindrance(cause);
    conclusion.figure("cause", cause).next(step)
}

/// What an instance has that makes its runs unlike, and the next step.
pub(super) fn unlike(difference: Difference) -> (&'static str, &'static str) {
    match difference {
        Difference::Stale => (
            "stale runs, whose newer reports did not load",
            "fix the reports that `hotspotdb status` lists",
        ),
        Difference::FewerRanks => (
            "runs with fewer ranks than others",
            "load the missing ranks; to compare numbers of ranks, use a factor such as ranks=4",
        ),
        Difference::OtherProfiler => (
            "wall times from different profilers, or with different flags",
            "profile both configs in the same way",
        ),
        Difference::ShorterLimit => (
            "timeouts under a shorter limit than the other config had",
            "run them again with the same limit",
        ),
        Difference::CrashCode => (
            "runs with a finished status but the exit code of a crash",
            "correct their status in --runs",
        ),
        Difference::OtherInput => {
            ("a different input under each config", "run both configs on the same input")
        }
    }
}

/// What comes before any verdict: a changed answer, else the pairs that no longer finish.
pub(super) fn most_urgent(total: &Total) -> Option<Conclusion> {
    let ([base, new], noun) = (&total.configs, pair_noun(total.has_other_factors));
    let pairs = counted(total.broken.len(), noun, "now fails or times out", "now fail or time out");
    answers::changed(total).or_else(|| {
        (!total.broken.is_empty()).then(|| {
            Conclusion::new(format!("{pairs}, with `{new}` in place of `{base}`"))
                .figure("now failing", excerpt_list(&total.broken, figures::NAMED))
                .next(format!("find out why they fail under `{new}`; the ratios leave them out"))
        })
    })
}

/// Adds what the column `verdict` means for a metric that is no time. `verdicts` are those of the rows.
pub(super) fn explained(
    conclusion: Conclusion,
    total: &Total,
    verdicts: impl IntoIterator<Item = Verdict>,
) -> Conclusion {
    let mut verdicts = verdicts.into_iter();
    match verdicts.find(|verdict| [Verdict::Faster, Verdict::Slower].contains(verdict)) {
        Some(_) if !total.is_directed => {
            conclusion.next("for a verdict, say which is better: --better lower or --better higher")
        }
        Some(verdict) if !total.is_time => {
            let is_higher = (verdict == Verdict::Slower) == (total.direction > 0.0);
            let (way, meaning) =
                (if is_higher { "higher" } else { "lower" }, adjective(verdict, total));
            conclusion.figure(
                "in the table",
                format!("`{verdict}` means {meaning}: a {way} {}", total.measure),
            )
        }
        _ => conclusion,
    }
}

/// What is most urgent, else the verdict, with the ratios and the pairs that finished.
pub(super) fn of_total(
    total: &Total,
    verdict: Option<Verdict>,
    main_cause: Option<&str>,
) -> Conclusion {
    let usual = match verdict {
        Some(verdict) => with_verdict(total, verdict),
        None => without_verdict(total.heeded()),
    };
    let has_change = verdict.is_some() || total.heeded().has_finished_change();
    let start = match most_urgent(total) {
        Some(failures) if has_change && total.changed_answers.is_empty() => {
            failures.figure("in total", usual.headline)
        }
        urgent => urgent.unwrap_or(usual),
    };
    let is_shown =
        matches!(verdict, Some(Verdict::Faster | Verdict::Slower)) && !total.is_overruled;
    start
        .figures(figures::ratios(total))
        .figures(figures::mostly_in(main_cause.filter(|_| is_shown && total.has_finished_change())))
        .figures(figures::finished(total))
        .figures(figures::batches(total).filter(|_| verdict.is_some()))
}

fn with_verdict(total: &Total, verdict: Verdict) -> Conclusion {
    let ([base, new], by_measure) = (&total.configs, total.verdict_at(total.p));
    let deciding = total.other_clock.as_deref().filter(|_| by_measure.is_none()).unwrap_or(total);
    let claim = claim(verdict, total);
    match verdict {
        Verdict::Mixed if total.has_zero_change() => Conclusion::new(format!(
            "Mixed result for `{new}` against `{base}`: it depends on the instance"
        ))
        .step(PER_INSTANCE),
        Verdict::Mixed if deciding.is_mixed => {
            let loser = if deciding.direction * deciding.finished.value < 0.0 { new } else { base };
            Conclusion::new(format!(
                "Mixed result for `{new}` against `{base}`: unfinished runs reverse the ratio"
            ))
            .figure(
                "cause",
                format!("`{loser}` loses more by unfinished runs than it gains on the others"),
            )
            .next("`solved` scores both configs with their unfinished runs")
        }
        Verdict::Mixed => Conclusion::new(format!(
            "Mixed result for `{new}` against `{base}`: {} and elapsed time disagree",
            summed_clock(total)
        ))
        .step(CHOOSE_CLOCK),
        _ if !total.is_directed => Conclusion::new(claim),
        _ if !deciding.has_finished_change() && !total.has_zero_change() => {
            Conclusion::new(format!("{claim} when unfinished runs are counted"))
        }
        _ if by_measure.is_none() || !total.is_time => {
            Conclusion::new(format!("{claim} in {}", deciding.measure))
        }
        _ => Conclusion::new(claim),
    }
}

/// Of a comparison's two clocks, the one that is not elapsed time.
fn summed_clock(total: &Total) -> &MeasureName {
    let other = total.other_clock.as_deref().filter(|_| total.measure == MeasureName::Elapsed);
    &other.unwrap_or(total).measure
}

/// It says how many pairs that is known of, unless it is all. A pair without a value may hide a change.
pub(super) fn the_same(total: &Total) -> Conclusion {
    let Total { configs: [base, new], measure, finished_pairs, pairs, .. } = total;
    let all = count(*pairs, pair_noun(total.has_other_factors));
    if !total.without_value.is_empty() {
        let lacking: usize = total.without_value.iter().map(|(_, pairs)| pairs.len()).sum();
        return Conclusion::new(format!("No value of {measure} to compare on {lacking} of {all}"));
    }
    let basis = (finished_pairs < pairs).then(|| format!(" on {finished_pairs} of {all}"));
    let basis = basis.unwrap_or_default();
    Conclusion::new(format!("`{new}` and `{base}` have the same {measure}{basis}"))
}

fn without_verdict(total: &Total) -> Conclusion {
    let Total { configs: [base, new], finished, .. } = total;
    let unclear = Conclusion::new(format!("No clear difference between `{new}` and `{base}`"));
    match &total.hindrance {
        _ if total.has_finished_change() && total.p >= LEVEL => Conclusion::new(format!(
            "No clear difference between `{new}` and `{base}` when unfinished runs are counted"
        ))
        .next(match total.has_timeouts {
            true => "a longer time limit or more instances would settle it",
            false => "mend the runs that fail, or add more instances",
        }),
        Some(cause) if !total.has_finished_change() => {
            hindered(Conclusion::new(format!("No verdict on `{new}` against `{base}`")), cause)
        }
        _ if total.has_zero_change() => {
            Conclusion::new(format!("No clear overall difference between `{new}` and `{base}`"))
                .step(PER_INSTANCE)
        }
        _ if !total.zero_changes.is_empty() => unclear.next(ADD_RUNS),
        _ if total.finished_pairs == 0 && !total.without_value.is_empty() => {
            Conclusion::new(format!("No instance has a value under both `{new}` and `{base}`"))
        }
        _ if total.finished_pairs == 0 => {
            Conclusion::new(format!("No instance finished under both `{new}` and `{base}`"))
                .next("use a longer time limit or easier instances")
        }
        _ if has_too_few_runs(finished) => {
            Conclusion::new(format!("Too few runs to compare `{new}` with `{base}`")).next(ADD_RUNS)
        }
        _ if total.is_unchanged() => the_same(total),
        _ => unclear.next_if_any(match total.more_runs(finished, finished.value) {
            _ if finished.value.abs() + finished.margin() < NEGLIGIBLE_CHANGE => None,
            Some(more) => Some(more_runs(total, &more)),
            None => Some("4 times as many runs would halve the interval".into()),
        }),
    }
}

fn instances_with(changes: &[InstanceChange], verdict: Verdict, total: &Total) -> Option<Figure> {
    let changed = changes.iter().filter(|change| change.verdict == Some(verdict));
    figures::instances(&format!("{} on", adjective(verdict, total)), changed, total)
}

/// The total, the instances that the total hides, and what inlining did to the functions.
pub fn by_function(ByFunction { total, functions, instances, .. }: &ByFunction) -> Conclusion {
    let hidden = [Verdict::Slower, Verdict::Faster]
        .into_iter()
        .filter(|verdict| total.verdict() != Some(*verdict) && total.finished_pairs > 1)
        .filter_map(|verdict| instances_with(instances, verdict, total));
    let (hidden, [base, new]) = (hidden.collect_vec(), &total.configs);
    let is_urgent = most_urgent(total).is_some();
    let has_other_headline = is_urgent
        || total.verdict().is_some()
        || total.heeded().has_finished_change()
        || total.hindrance.is_some();
    let mut conclusion = match hidden.is_empty() || has_other_headline {
        true => of_total(total, total.verdict(), functions.main_cause.as_deref()),
        false => {
            Conclusion::new(format!("No clear overall difference between `{new}` and `{base}`"))
                .figures(of_total(total, None, None).figures)
                .step(PER_INSTANCE)
        }
    };
    conclusion = conclusion.figures(hidden).figures(functions.unjudged.as_ref().map(unjudged));
    if functions.is_mostly_inlining && !is_urgent {
        let step = "add --by inline, since most changes below come only from different inlining";
        (conclusion.next, conclusion.next_on_page) = (Some(step.into()), None);
    }
    explained(conclusion, total, total.verdict())
}

fn unjudged((function, why): &(String, Unjudged)) -> Figure {
    let cause = match why {
        Unjudged::Inlined => {
            "the builds inline it differently, so its time is counted in another function"
        }
        Unjudged::MayBeInlined => {
            "inlining may have moved its time to or from a `gone` or `new` function"
        }
        Unjudged::Chance => "its change may be chance, if all functions and instances are counted",
    };
    Figure::new("no verdict", format!("{}: {cause}", excerpt(function)))
}

pub fn by_instance(ByInstance { total, changes, .. }: &ByInstance) -> Conclusion {
    let [base, new] = &total.configs;
    let all = count(changes.len(), pair_noun(total.has_other_factors));
    let disputed = changes.iter().filter(|change| change.do_clocks_disagree);
    let changed = changes.iter().filter(|change| change.verdict.is_some()).collect_vec();
    let verdicts = changed.iter().filter_map(|change| change.verdict).all_equal_value();
    let start = most_urgent(total).unwrap_or_else(|| match (verdicts, changed.len()) {
        (Ok(verdict), number) => {
            Conclusion::new(format!("{} on {number} of {all}", claim(verdict, total)))
        }
        (_, 0) if disputed.clone().next().is_some() => Conclusion::new(format!(
            "Mixed result for `{new}` against `{base}`: {} and elapsed time disagree",
            summed_clock(total)
        ))
        .step(CHOOSE_CLOCK),
        (_, 0) => without_changed_instance(total, changes),
        (_, number) => {
            Conclusion::new(format!("`{new}` differs from `{base}` on {number} of {all}"))
        }
    });
    let conclusion = start
        .figures(instances_with(changes, Verdict::Slower, total))
        .figures(instances_with(changes, Verdict::Faster, total))
        .figures(figures::instances("clocks disagree on", disputed, total))
        .figures(overall(total))
        .figures(figures::finished(total))
        .figures(figures::batches(total).filter(|_| !changed.is_empty()))
        .figures(by_other_clock(total, &changed));
    explained(conclusion, total, changed.iter().filter_map(|change| change.verdict))
}

/// Such a row has a verdict beside an interval that includes 1.
fn by_other_clock(total: &Total, changed: &[&InstanceChange]) -> Option<Figure> {
    let (other, measure) = (&total.other_clock.as_ref()?.measure, &total.measure);
    let rows = changed.iter().filter(|change| !change.has_changed_in_measure).count();
    let verdicts = count(rows, "verdict");
    let text = format!("`low` and `high` are of {measure}, but {other} decided {verdicts}");
    (rows > 0).then(|| Figure::new("in the table", text))
}

/// The ratio of all pairs and the pairs that have none, below a headline on some of them.
pub(super) fn overall(total: &Total) -> Vec<Figure> {
    let verdict = match total.verdict() {
        _ if total.has_zero_change() || total.is_unchanged() => String::new(),
        Some(verdict) => format!("{}; ", adjective(verdict, total)),
        None if total.changed_answers.is_empty() => "unclear; ".into(),
        None => String::new(),
    };
    // The verdict may rest on the other clock alone.
    let is_by_other =
        total.is_overruled || total.verdict().is_some() && total.verdict_at(total.p).is_none();
    let deciding = total.other_clock.as_deref().filter(|_| is_by_other).unwrap_or(total);
    let label = if total.has_zero_change() { "ratio" } else { "overall" };
    let text = format!("{verdict}{} {}", deciding.measure, figures::ratio_on_pairs(deciding));
    let do_clocks_differ =
        total.verdict() != total.verdict_at(total.p) && total.verdict().is_some();
    let second = if is_by_other { Some(total) } else { total.other_clock.as_deref() };
    let second = second
        .filter(|_| do_clocks_differ)
        .map(|clock| format!("; {} {}", clock.measure, figures::ratio(&clock.finished)));
    let ratio =
        (total.finished_pairs > 0).then(|| Figure::new(label, text + &second.unwrap_or_default()));
    figures::zero_changes(total).into_iter().chain(ratio).chain(figures::left_out(total)).collect()
}

fn without_changed_instance(total: &Total, changes: &[InstanceChange]) -> Conclusion {
    let Total { configs: [base, new], measure, .. } = total;
    let noun = pair_noun(total.has_other_factors);
    let margins = changes.iter().map(|change| change.finished.margin());
    let mut margins = margins.filter(|margin| !margin.is_nan()).collect_vec();
    let usual = median(&mut margins);
    let unclear = Conclusion::new(format!(
        "No single {noun} shows a clear difference between `{new}` and `{base}`"
    ));
    let too_few = Conclusion::new(format!("Too few runs to judge any single {noun}"));
    match &total.hindrance {
        Some(cause) if margins.is_empty() => {
            hindered(Conclusion::new(format!("No verdict on `{new}` against `{base}`")), cause)
        }
        _ if margins.is_empty() => {
            too_few.next(format!("add repeats, or use at least {MIN_FOR_SCATTER} instances"))
        }
        _ if changes.iter().any(|change| change.finished.p() < LEVEL) => {
            Conclusion::new(format!("No single {noun} stands out from the others"))
                .figure("ratios", "they differ by no more than luck or a stalled run could explain")
                .next("add repeats, and record the configs together")
        }
        _ if usual < 1e-9 && total.zero_changes.is_empty() => {
            match total.finished_pairs < total.pairs {
                true => the_same(total),
                false => Conclusion::new(format!(
                    "`{new}` and `{base}` have the same {measure} on each {noun}"
                )),
            }
        }
        _ if usual < 1e-9 => unclear.next("add repeats"),
        _ if (Interval { value: 0.0, low: -usual, high: usual }).exp().is_very_wide() => {
            too_few.next("add repeats")
        }
        _ => {
            let noise = match usual.exp() {
                ratio @ 1.5.. => format!("a factor of {}", figures::factor(ratio)),
                ratio => format!("±{}", rough_percent(ratio - 1.0)),
            };
            let unclear = unclear.figure("noise", format!("{noise} on a typical {noun}"));
            unclear.next("add repeats to see smaller changes")
        }
    }
}

/// For more threads, where more CPU time is added work and not a slowdown.
pub fn growth(Growth { total, functions, .. }: &Growth) -> Conclusion {
    let Total { configs: [base, new], measure, finished, .. } = total;
    let span = format!("from `{base}` to `{new}`");
    let start = most_urgent(total).unwrap_or_else(|| match total.has_finished_change() {
        true if finished.value > 0.0 => {
            Conclusion::new(format!("The total {measure} grows {span}"))
        }
        true => Conclusion::new(format!("The total {measure} falls {span}")),
        false if has_too_few_runs(finished) => {
            Conclusion::new(format!("Too few runs to show how {measure} changes {span}"))
                .next(ADD_RUNS)
        }
        false => Conclusion::new(format!("No clear change in {measure} {span}")),
    });
    let main_cause = functions.main_cause.as_deref().filter(|_| total.has_finished_change());
    start.figures(figures::ratios(total)).figures(figures::mostly_in(main_cause))
}
