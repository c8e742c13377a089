//! The decision of a gate in words.

use itertools::Itertools;

use super::answers;
use super::comparison::{ADD_RUNS, hindrance, more_runs, unlike};
use super::figures::{self, adjective, has_too_few_runs};
use super::terms::{excerpt_list, gap_cause, pair_noun};
use crate::analysis::decisions::gate::{Decision, Doubt, FindingKind, Gate, Grounds};
use crate::analysis::terms::{PairName, Reason};
use crate::analysis::total::{Total, Verdict};
use crate::answer::conclusion::{Conclusion, Figure};
use crate::wording::{count, counted, excerpt, rough_percent};

pub fn decision(decision: Decision) -> &'static str {
    match decision {
        Decision::Fail => "FAIL",
        Decision::Undecided => "UNDECIDED",
        Decision::Pass => "PASS",
    }
}

/// The first reason gives the headline and the next step, and every reason gives its figures.
/// The headline follows the decision, which each format adds in its own way.
pub fn conclusion(Gate { grounds, max_slowdown, total, main_cause, .. }: &Gate) -> Conclusion {
    let limit = format!("the limit of {}", rough_percent(*max_slowdown));
    let mut reasons = reasons(grounds, total, &limit).into_iter().flatten();
    let first = reasons.next().unwrap_or_default();
    let further = reasons.flat_map(|reason| match reason.figures.is_empty() {
        true => vec![Figure::new("also", reason.headline)],
        false => reason.figures,
    });
    first
        .figures(further)
        .figures(figures::ratios(total))
        .figures(figures::mostly_in(main_cause.as_deref().filter(|_| total.has_finished_change())))
        .figures(figures::finished(total))
        .figures(figures::batches(total).filter(|_| grounds.decision() != Decision::Undecided))
}

/// A reason that names some pairs, if there are any.
fn on_pairs(pairs: &[PairName], label: &str, [one, many]: [&str; 2]) -> Option<Conclusion> {
    let noun = pair_noun(pairs.first()?.other_factors.is_some());
    Some(
        Conclusion::new(counted(pairs.len(), noun, one, many))
            .figure(label, excerpt_list(pairs, 3)),
    )
}

/// The figures of the ratio name these pairs.
fn from_or_to_zero(pairs: usize, total: &Total, end: &str) -> Option<Conclusion> {
    let rises = total.zero_changes.iter().any(|change| change.rises());
    let is_rise = if total.is_directed { total.direction > 0.0 } else { rises };
    let change = if is_rise { "rises from 0" } else { "falls to 0" };
    let place = count(pairs, pair_noun(total.has_other_factors));
    (pairs > 0).then(|| Conclusion::new(format!("{} {change} on {place}{end}", total.measure)))
}

/// The figures of the ratio name these pairs too.
fn lacking_values(by_reason: &[(Reason, Vec<PairName>)], total: &Total) -> Option<Conclusion> {
    let step = match &by_reason.first()?.0 {
        Reason::Undefined { zero: Some(name), .. } => format!(
            "gate on a metric that is always defined, such as one with {} in place of {}",
            excerpt(&format!("max({name}, 1)")),
            excerpt(name)
        ),
        _ => "choose a --metric that every finished run has, and that is not negative".into(),
    };
    let pairs = by_reason.iter().map(|(_, pairs)| pairs.len()).sum();
    let pairs = counted(pairs, pair_noun(total.has_other_factors), "has", "have");
    Some(Conclusion::new(format!("{pairs} no value of {} to compare", total.measure)).next(step))
}

fn reasons(grounds: &Grounds, total: &Total, limit: &str) -> Vec<Option<Conclusion>> {
    let ([base, new], noun) = (&total.configs, pair_noun(total.has_other_factors));
    let slower = adjective(Verdict::Slower, total);
    match grounds {
        Grounds::Fail { is_total_past: true, broken, .. } => vec![
            answers::changed_after("the", total),
            Some(Conclusion::new(format!(
                "`{new}` is {slower} than `{base}` by more than {limit}"
            ))),
            on_pairs(broken, "now failing", ["now fails or times out", "now fail or time out"]),
        ],
        Grounds::Fail { past, zero_changes, broken, .. } => vec![
            answers::changed_after("the", total),
            from_or_to_zero(*zero_changes, total, ""),
            figures::instances("past the limit", past, total).map(|figure| {
                let pairs = counted(past.len(), noun, "is", "are");
                Conclusion::new(format!("{pairs} {slower} by more than {limit}")).figures([figure])
            }),
            on_pairs(broken, "now failing", ["now fails or times out", "now fail or time out"]),
        ],
        Grounds::Undecided {
            incomplete,
            without_value,
            zero_changes,
            ending_worse,
            unlike: unlike_pairs,
            lost_runs,
            probably_past,
            doubt,
        } => {
            let unlike_pairs = unlike_pairs.iter().map(|(difference, pairs)| {
                let (what, step) = unlike(*difference);
                let headline =
                    format!("the runs of {} cannot be compared", count(pairs.len(), noun));
                let text = format!("{what}: {}", excerpt_list(pairs, 3));
                Some(Conclusion::new(headline).figure("cause", text).next(step))
            });
            let others = [
                on_pairs(incomplete, "runs missing", ["lacks finished runs to compare", "lack finished runs to compare"])
                    .map(|reason| reason.next("run them under both configs, or leave them out with --where")),
                from_or_to_zero(*zero_changes, total, ", perhaps by chance").map(|reason| reason.next("add repeats")),
                lacking_values(without_value, total),
                on_pairs(ending_worse, "failing more often", ["fails or times out more often", "fail or time out more often"])
                    .map(|reason| reason.next("add repeats, to show whether that is chance")),
                (!lost_runs.is_empty()).then(|| {
                    let runs = counted(lost_runs.len(), "run", "has a file", "have files");
                    Conclusion::new(format!("{runs} that did not load"))
                        .figure("files missing", excerpt_list(lost_runs.iter().dedup(), 3))
                        .next("run them again, or give their status in --runs")
                }),
                figures::instances("probably past the limit", probably_past, total).map(|figure| {
                    let pairs = counted(probably_past.len(), noun, "is", "are");
                    let step = match total.has_repeats {
                        true => "other instances vary as much by chance; to judge one by its repeats alone, select it with --where",
                        false => "add repeats",
                    };
                    Conclusion::new(format!("{pairs} probably past {limit}")).figures([figure]).next(step)
                }),
                doubt.as_ref().map(|doubt| in_doubt(doubt, total, limit)),
            ];
            unlike_pairs.chain(others).collect()
        }
        Grounds::Pass { is_widened_by_gains } => {
            let why_wide = is_widened_by_gains.then(|| {
                Figure::new("interval", "it is wide only because some instances gain a lot")
            });
            let change = match total.is_directed {
                true if total.is_time => "slowdown",
                true => "loss",
                false => "change",
            };
            let headline = format!("any {change} of `{new}` against `{base}` is within {limit}");
            vec![Some(Conclusion::new(headline).figures(why_wide))]
        }
    }
}

fn in_doubt(doubt: &Doubt, total: &Total, limit: &str) -> Conclusion {
    let [base, new] = &total.configs;
    let too_few = Conclusion::new("too few runs to tell a change from noise");
    match doubt {
        Doubt::NoPairs => Conclusion::new("no instance finished under both configs")
            .next("use a longer time limit or easier instances"),
        Doubt::WrongAnswers => {
            Conclusion::new("no instance has its expected answer under both configs")
                .next(format!("check the answers of `{base}`, `expected_answer` and --answer"))
        }
        Doubt::SingleRuns => too_few.next(ADD_RUNS),
        Doubt::Noise(_) if has_too_few_runs(&total.finished) => too_few.next(ADD_RUNS),
        Doubt::Noise(more) => Conclusion::new(format!(
            "noise hides whether `{new}` is within {limit}"
        ))
        .next(match more {
            Some(more) => more_runs(total, more),
            None => "use a quieter machine or metric, or another --max-slowdown".into(),
        }),
        Doubt::Hindered(cause) => {
            let (cause, step) = hindrance(cause);
            Conclusion::new(format!("`{new}` and `{base}` ran under different conditions"))
                .figure("cause", cause)
                .next(step)
        }
        Doubt::Direction => {
            Conclusion::new(format!("{} changed by more than {limit}", total.measure))
                .next("say which way is better, with --better lower or --better higher")
        }
    }
}

pub fn finding(kind: &FindingKind, total: &Total) -> String {
    let configs = &total.configs;
    match kind {
        FindingKind::Answer(changed) => format!("answer: {}", answers::change(changed)),
        FindingKind::AnswerVaries => format!("answer varies under {}", configs[0]),
        FindingKind::Gaps(gaps) => gaps
            .iter()
            .map(|(cause, side)| format!("{} under {}", gap_cause(cause), configs[*side]))
            .join(", "),
        FindingKind::PastLimit => "past the limit".into(),
        FindingKind::ProbablyPastLimit => "probably past the limit".into(),
        FindingKind::FromOrToZero(change) => figures::from_to(change),
        FindingKind::Changed(verdict) => adjective(*verdict, total),
        FindingKind::NowFinishes => "now finishes".into(),
    }
}
