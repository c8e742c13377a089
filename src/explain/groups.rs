//! The conclusion of a comparison by a feature.

use itertools::Itertools;

use super::comparison::{explained, hindered, most_urgent, overall, the_same};
use super::figures::{self, NAMED, adjective, claim, has_too_few_runs};
use super::shares::value_range;
use super::terms::{excerpt_list, pair_noun};
use crate::analysis::decisions::feature_changes::{ByFeature, ValueChange};
use crate::analysis::total::{Finishing, Total, Verdict};
use crate::answer::conclusion::{Conclusion, Figure};
use crate::wording::{count, excerpt, list};

pub fn by_feature(compared: &ByFeature) -> Conclusion {
    let ByFeature { feature, total, changes, without_value, with_different_values } = compared;
    let left_out = |pairs: &[_], cause: String| {
        let number = count(pairs.len(), pair_noun(total.has_other_factors));
        let text = format!("{number} {cause}: {}", excerpt_list(pairs, 3));
        (!pairs.is_empty()).then(|| Figure::new("in no row", text))
    };
    let failing = changes.iter().filter(|change| !change.total.broken.is_empty()).map(|change| {
        format!("{} ({} of {})", name(change), change.total.broken.len(), change.total.pairs)
    });
    let by_chance = changes.iter().filter(|change| change.may_be_chance).map(name);
    let [failing, by_chance] = [list(failing, NAMED), list(by_chance, NAMED)];
    let chance = format!("{by_chance}: among {} groups, that may be chance", changes.len());
    let verdicts = [Verdict::Slower, Verdict::Faster, Verdict::Mixed].into_iter();
    let conclusion = most_urgent(total)
        .unwrap_or_else(|| across_values(compared))
        .figures((!failing.is_empty()).then(|| Figure::new("failing in", failing)))
        .figures(verdicts.flat_map(|verdict| with_verdict(compared, verdict)))
        .figures(
            (!by_chance.is_empty() && changes.len() > 1).then(|| Figure::new("unclear on", chance)),
        )
        .figures(overall(total))
        .figures(figures::finished(total))
        .figures(
            figures::batches(total)
                .filter(|_| changes.iter().any(|change| change.verdict.is_some())),
        )
        .figures(left_out(without_value, format!("without `{feature}`")))
        .figures(left_out(with_different_values, format!("whose runs differ in `{feature}`")));
    explained(conclusion, total, changes.iter().filter_map(|change| change.verdict))
}

fn name(change: &ValueChange) -> String {
    excerpt(&value_range(change.values.clone()).to_string())
}

/// The comparison that a group's verdict rests on.
fn deciding(ValueChange { total, is_by_measure, .. }: &ValueChange) -> &Total {
    total.other_clock.as_deref().filter(|_| !is_by_measure || total.is_overruled).unwrap_or(total)
}

/// The groups with `verdict`, the largest change first, in one figure for each clock that decided.
fn with_verdict(ByFeature { total, changes, .. }: &ByFeature, verdict: Verdict) -> Vec<Figure> {
    let size = |change: &ValueChange| deciding(change).penalised.value.abs();
    let found = changes.iter().filter(|change| change.verdict == Some(verdict));
    let found = found.sorted_by(|a, b| size(b).total_cmp(&size(a)));
    let (by_measure, by_other): (Vec<_>, Vec<_>) = found.partition(|change| change.is_by_measure);
    let has_both_clocks =
        changes.iter().any(|change| change.verdict.is_some() && !change.is_by_measure);
    let figure = |changes: &Vec<&ValueChange>| {
        let first = changes.first()?;
        let clock = match first.is_by_measure {
            false => format!("in {} only: ", deciding(first).measure),
            true if !has_both_clocks || verdict == Verdict::Mixed => String::new(),
            true => format!("in {}: ", total.measure),
        };
        let named = changes.iter().map(|change| format!("{} {}", name(change), evidence(change)));
        Some(Figure::new(adjective(verdict, total) + " on", clock + &list(named, NAMED)))
    };
    [by_measure, by_other].iter().filter_map(figure).collect()
}

/// What a group's verdict rests on.
fn evidence(change: &ValueChange) -> String {
    let total = deciding(change);
    let ([base, new], noun) = (&total.configs, pair_noun(total.has_other_factors));
    let Finishing { no_longer, less_often, newly, more_often } = total.finishing;
    let unfinished = |is_new_behind| match is_new_behind {
        true => format!("`{new}` fails or times out on {}", count(no_longer + less_often, noun)),
        false => format!("`{base}` fails or times out on {}", count(newly + more_often, noun)),
    };
    let zeros = |rises| total.zero_changes.iter().filter(move |change| change.rises() == rises);
    match change.verdict {
        _ if total.has_zero_change() => {
            let clauses = [("rises from 0", true), ("falls to 0", false)].into_iter();
            let clauses = clauses.map(|(verb, rises)| (verb, zeros(rises).count()));
            let mut clauses = clauses
                .filter(|(_, pairs)| *pairs > 0)
                .map(|(verb, pairs)| format!("{verb} on {}", count(pairs, noun)));
            format!("({})", clauses.join("; "))
        }
        Some(Verdict::Mixed) if total.is_mixed => {
            let gains = total.direction * total.finished.value < 0.0;
            let finished = adjective(if gains { Verdict::Faster } else { Verdict::Slower }, total);
            format!("({finished} on {}; {})", count(total.finished_pairs, noun), unfinished(gains))
        }
        Some(Verdict::Mixed) => "(the two clocks disagree)".into(),
        verdict if !total.has_finished_change() => {
            format!("({})", unfinished(verdict == Some(Verdict::Slower)))
        }
        _ => figures::ratio(&total.finished),
    }
}

fn across_values(ByFeature { feature, total, changes, .. }: &ByFeature) -> Conclusion {
    let [base, new] = &total.configs;
    let verdicts = changes.iter().filter_map(|change| change.verdict).collect_vec();
    // A group without any value was not compared.
    let is_compared =
        |change: &&ValueChange| change.verdict.is_some() || change.total.measured_pairs() > 0;
    let compared = changes.iter().filter(is_compared).collect_vec();
    let groups = match (verdicts.len(), compared.len()) {
        (some, all) if all < changes.len() => {
            format!("{some} of {all} comparable `{feature}` groups")
        }
        (1, 1) => format!("the only `{feature}` group"),
        (some, all) if some == all => format!("every `{feature}` group"),
        (some, all) => format!("{some} of {all} `{feature}` groups"),
    };
    match (verdicts.iter().all_equal_value(), &total.hindrance) {
        (Ok(Verdict::Mixed), _) => {
            Conclusion::new(format!("Mixed result for `{new}` against `{base}` in {groups}"))
        }
        (Ok(verdict), _) => Conclusion::new(format!("{} in {groups}", claim(*verdict, total))),
        _ if !verdicts.is_empty() => Conclusion::new(format!(
            "The result of `{new}` against `{base}` depends on `{feature}`"
        )),
        (_, Some(cause)) => {
            hindered(Conclusion::new(format!("No verdict on `{new}` against `{base}`")), cause)
        }
        _ if total.is_unchanged() && compared.iter().all(|change| change.total.is_unchanged()) => {
            the_same(total)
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
