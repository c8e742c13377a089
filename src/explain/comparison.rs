//! The conclusions of a comparison of two configs: in total, by instance and by a feature.

use itertools::Itertools;

use super::answers;
use super::figures::{self, adjective, factor, has_too_few_runs};
use super::shares::value_range;
use super::terms::{excerpt_list, pair_noun};
use crate::analysis::decisions::compare::{ByFunction, ByInstance};
use crate::analysis::decisions::feature_changes::{ByFeature, ValueChange};
use crate::analysis::decisions::instance_changes::{InstanceChange, MIN_FOR_SCATTER};
use crate::analysis::patterns::sweep::Growth;
use crate::analysis::terms::Difference;
use crate::analysis::terms::MeasureName;
use crate::analysis::total::{Hindrance, MoreRuns, Total, Verdict};
use crate::answer::conclusion::{Conclusion, Figure};
use crate::stats::LEVEL;
use crate::stats::describe::median;
use crate::stats::estimate::Interval;
use crate::wording::{count, excerpt, list, rough_percent};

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
            "record them together, with --param",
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

/// A changed answer, else the verdict, with the ratios and the pairs that finished.
pub(super) fn of_total(
    total: &Total,
    verdict: Option<Verdict>,
    main_cause: Option<&str>,
) -> Conclusion {
    let start = answers::changed(total).unwrap_or_else(|| match verdict {
        Some(verdict) => with_verdict(total, verdict),
        None => without_verdict(total),
    });
    let is_shown = matches!(verdict, Some(Verdict::Faster | Verdict::Slower));
    start
        .figures(figures::ratios(total))
        .figures(figures::mostly_in(main_cause.filter(|_| is_shown && total.has_finished_change())))
        .figures(figures::finished(total))
}

fn with_verdict(total: &Total, verdict: Verdict) -> Conclusion {
    let ([base, new], by_measure) = (&total.configs, total.verdict_at(total.p));
    let deciding = total.other_clock.as_deref().filter(|_| by_measure.is_none()).unwrap_or(total);
    let claim = format!("`{new}` is {} than `{base}`", adjective(verdict, total));
    match verdict {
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
        .next("choose the time that matters to you with --metric"),
        _ if !deciding.has_finished_change() => {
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

fn without_verdict(total: &Total) -> Conclusion {
    let Total { configs: [base, new], finished, measure, .. } = total;
    let unclear = Conclusion::new(format!("No clear difference between `{new}` and `{base}`"));
    match &total.hindrance {
        _ if total.has_finished_change() && total.p >= LEVEL => Conclusion::new(format!(
            "No clear difference between `{new}` and `{base}` when unfinished runs are counted"
        ))
        .next("a longer time limit or more instances would settle it"),
        Some(cause) if !total.has_finished_change() => {
            hindered(Conclusion::new(format!("No verdict on `{new}` against `{base}`")), cause)
        }
        _ if total.finished_pairs == 0 => {
            Conclusion::new(format!("No instance finished under both `{new}` and `{base}`"))
                .next("use a longer time limit or easier instances")
        }
        _ if has_too_few_runs(finished) => {
            Conclusion::new(format!("Too few runs to compare `{new}` with `{base}`")).next(ADD_RUNS)
        }
        _ if finished.value.abs() + finished.margin() < 1e-9 => {
            Conclusion::new(format!("`{new}` and `{base}` have the same {measure}"))
        }
        _ => unclear.next_if_any(match total.more_runs(finished, finished.value) {
            _ if finished.value.abs() + finished.margin() < NEGLIGIBLE_CHANGE => None,
            Some(more) => Some(more_runs(total, &more)),
            None => Some("4 times as many runs would halve the interval".into()),
        }),
    }
}

fn instances_with(changes: &[InstanceChange], verdict: Verdict, total: &Total) -> Option<Figure> {
    let changed = changes.iter().filter(|change| change.verdict == Some(verdict));
    figures::instances(&format!("{} on", adjective(verdict, total)), changed)
}

/// The total, and the instances that the total hides.
pub fn by_function(ByFunction { total, functions, instances, .. }: &ByFunction) -> Conclusion {
    let hidden = [Verdict::Slower, Verdict::Faster]
        .into_iter()
        .filter(|verdict| total.verdict() != Some(*verdict) && total.finished_pairs > 1)
        .filter_map(|verdict| instances_with(instances, verdict, total));
    let (hidden, [base, new]) = (hidden.collect_vec(), &total.configs);
    let has_other_headline = total.verdict().is_some()
        || total.has_finished_change()
        || total.hindrance.is_some()
        || !total.changed_answers.is_empty();
    if hidden.is_empty() || has_other_headline {
        return of_total(total, total.verdict(), functions.main_cause.as_deref()).figures(hidden);
    }
    Conclusion::new(format!("No clear overall difference between `{new}` and `{base}`"))
        .figures(of_total(total, None, None).figures)
        .figures(hidden)
        .next("--per instance shows the instances that changed")
}

pub fn by_instance(ByInstance { total, changes, .. }: &ByInstance) -> Conclusion {
    let [base, new] = &total.configs;
    let all = count(changes.len(), pair_noun(total.has_other_factors));
    let disputed = changes.iter().filter(|change| change.do_clocks_disagree);
    let changed = changes.iter().filter(|change| change.verdict.is_some()).collect_vec();
    let verdicts = changed.iter().filter_map(|change| change.verdict).all_equal_value();
    let start = answers::changed(total).unwrap_or_else(|| match (verdicts, changed.len()) {
        (Ok(verdict), number) => Conclusion::new(format!(
            "`{new}` is {} than `{base}` on {number} of {all}",
            adjective(verdict, total)
        )),
        (_, 0) if disputed.clone().next().is_some() => Conclusion::new(format!(
            "Mixed result for `{new}` against `{base}`: {} and elapsed time disagree",
            summed_clock(total)
        ))
        .next("choose the time that matters to you with --metric"),
        (_, 0) => without_changed_instance(total, changes),
        (_, number) => {
            Conclusion::new(format!("`{new}` differs from `{base}` on {number} of {all}"))
        }
    });
    start
        .figures(instances_with(changes, Verdict::Slower, total))
        .figures(instances_with(changes, Verdict::Faster, total))
        .figures(figures::instances("clocks disagree on", disputed))
        .figures(overall(total))
        .figures(figures::finished(total))
}

/// The ratio of all pairs, below a headline on some of them.
fn overall(total: &Total) -> Option<Figure> {
    let verdict = match total.verdict() {
        Some(verdict) => format!("{}; ", adjective(verdict, total)),
        None if total.changed_answers.is_empty() => "unclear; ".into(),
        None => String::new(),
    };
    let text = format!("{} {}", total.measure, figures::ratio_on_pairs(total));
    (total.finished_pairs > 0).then(|| Figure::new("overall", verdict + &text))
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
        _ if usual < 1e-9 => {
            Conclusion::new(format!("`{new}` and `{base}` have the same {measure} on each {noun}"))
        }
        _ if (Interval { value: 0.0, low: -usual, high: usual }).exp().is_very_wide() => {
            too_few.next("add repeats")
        }
        _ => unclear
            .figure("noise", format!("±{} on a typical {noun}", rough_percent(usual.exp_m1())))
            .next("add repeats to see smaller changes"),
    }
}

pub fn by_feature(compared: &ByFeature) -> Conclusion {
    let ByFeature { feature, total, changes, without_value, with_different_values } = compared;
    let with_verdict = |verdict| {
        let size = |change: &ValueChange| change.total.penalised.value.abs();
        let found = changes.iter().filter(|change| change.verdict == Some(verdict));
        let found = found.sorted_by(|a, b| size(b).total_cmp(&size(a))).collect_vec();
        let named = list(found.iter().map(|change| named_change(change)), 3);
        (!found.is_empty()).then(|| Figure::new(adjective(verdict, total) + " on", named))
    };
    let left_out = |pairs: &[_], cause: String| {
        let number = count(pairs.len(), pair_noun(total.has_other_factors));
        let text = format!("{number} {cause}: {}", excerpt_list(pairs, 3));
        (!pairs.is_empty()).then(|| Figure::new("in no row", text))
    };
    answers::changed(total)
        .unwrap_or_else(|| across_values(compared))
        .figures(
            [Verdict::Slower, Verdict::Faster, Verdict::Mixed].into_iter().filter_map(with_verdict),
        )
        .figures(overall(total))
        .figures(figures::finished(total))
        .figures(left_out(without_value, format!("without `{feature}`")))
        .figures(left_out(with_different_values, format!("whose runs differ in `{feature}`")))
}

/// A value, with the ratio that its verdict rests on.
fn named_change(ValueChange { values, total, verdict, is_by_measure, .. }: &ValueChange) -> String {
    let name = excerpt(&value_range(values.clone()).to_string());
    let deciding = total.other_clock.as_deref().filter(|_| !is_by_measure).unwrap_or(total);
    let ratio = factor(deciding.finished.value.exp());
    match is_by_measure {
        _ if !deciding.has_finished_change() => format!("{name} (by its unfinished runs)"),
        _ if *verdict == Some(Verdict::Mixed) && deciding.is_mixed => {
            format!("{name} (unfinished runs reverse its ratio)")
        }
        _ if *verdict == Some(Verdict::Mixed) => format!("{name} (the two clocks disagree)"),
        true => format!("{name} {ratio}×"),
        false => format!("{name} {ratio}× in {}", deciding.measure),
    }
}

fn across_values(ByFeature { feature, total, changes, .. }: &ByFeature) -> Conclusion {
    let [base, new] = &total.configs;
    let verdicts = changes.iter().filter_map(|change| change.verdict).collect_vec();
    let groups = match (verdicts.len(), changes.len()) {
        (1, 1) => format!("the only `{feature}` group"),
        (some, all) if some == all => format!("every `{feature}` group"),
        (some, all) => format!("{some} of {all} `{feature}` groups"),
    };
    match (verdicts.iter().all_equal_value(), &total.hindrance) {
        (Ok(Verdict::Mixed), _) => {
            Conclusion::new(format!("Mixed result for `{new}` against `{base}` in {groups}"))
        }
        (Ok(verdict), _) => Conclusion::new(format!(
            "`{new}` is {} than `{base}` in {groups}",
            adjective(*verdict, total)
        )),
        _ if !verdicts.is_empty() => Conclusion::new(format!(
            "The result of `{new}` against `{base}` depends on `{feature}`"
        )),
        (_, Some(cause)) => {
            hindered(Conclusion::new(format!("No verdict on `{new}` against `{base}`")), cause)
        }
        _ if changes.iter().all(|change| has_too_few_runs(&change.total.finished)) => {
            Conclusion::new(format!("Too few runs to judge any `{feature}` group"))
                .next("add more instances to each group")
        }
        _ => Conclusion::new(format!(
            "No `{feature}` group shows a clear difference between `{new}` and `{base}`"
        ))
        .next("add more instances to each group to see smaller changes"),
    }
}

/// For more threads, where more CPU time is added work and not a slowdown.
pub fn growth(Growth { total, functions, .. }: &Growth) -> Conclusion {
    let Total { configs: [base, new], measure, finished, .. } = total;
    let span = format!("from `{base}` to `{new}`");
    let start = answers::changed(total).unwrap_or_else(|| match total.has_finished_change() {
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
