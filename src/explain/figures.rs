//! The figures below the headline of a comparison.

use itertools::Itertools;

use super::terms::{pair_noun, without_value};
use crate::analysis::decisions::instance_changes::InstanceChange;
use crate::analysis::total::{Finishing, Hindrance, Total, Verdict, ZeroChange};
use crate::answer::conclusion::Figure;
use crate::stats::LEVEL;
use crate::stats::estimate::{Estimate, Interval};
use crate::wording::{count, counted, excerpt, list, rounded};

/// How many instances or groups a figure names.
pub const NAMED: usize = 3;

/// Such as `0.81` or `20.4`.
pub fn factor(ratio: f64) -> String {
    if (0.1..10.0).contains(&ratio) { format!("{ratio:.2}") } else { rounded(ratio) }
}

/// Whether a log ratio has no interval, or one that says nothing.
pub fn has_too_few_runs(log_ratio: &Estimate) -> bool {
    !log_ratio.has_interval() || log_ratio.interval().exp().says_nothing()
}

/// Such as `0.81× (0.66 to 1.00)`. Of a very wide interval it gives only the end that says something.
pub fn ratio(log_ratio: &Estimate) -> String {
    let interval @ Interval { value, low, high } = log_ratio.interval().exp();
    // An interval that excludes 1 must not seem to end at 1.00.
    let is_just_off_one = (1.0..1.005).contains(&low) || (0.995..1.0).contains(&high);
    if is_just_off_one && log_ratio.p() < LEVEL && !interval.is_very_wide() {
        return format!("{value:.3}× ({low:.3} to {high:.3})");
    }
    let range = match interval.is_very_wide() {
        _ if has_too_few_runs(log_ratio) => "too few runs for an interval".into(),
        true if low > 1.0 => format!("at least {}", factor(low)),
        true => format!("at most {}", factor(high)),
        false => format!("{} to {}", factor(low), factor(high)),
    };
    format!("{}× ({range})", factor(value))
}

/// The ratio, and the pairs that it is the geometric mean of.
pub fn ratio_on_pairs(total: &Total) -> String {
    let noun = pair_noun(total.has_other_factors);
    let pairs = count(total.finished_pairs, noun);
    let basis = match &total.only_finished_pair {
        Some(only) => excerpt(&only.to_string()),
        None if total.finished_pairs == total.pairs => pairs,
        None if total.lacks_only_unfinished => format!("the {pairs} that both finished"),
        None if total.measured_pairs() == total.pairs => format!("the other {pairs}"),
        None => format!("{} of {}", total.finished_pairs, count(total.pairs, noun)),
    };
    format!("{} on {basis}", ratio(&total.finished))
}

/// Such as "from 0 to 170".
pub fn from_to(change: &ZeroChange) -> String {
    let [base, new] = change.means.map(|mean| match mean.fract() == 0.0 && mean < 1e9 {
        true => mean.to_string(),
        false => rounded(mean),
    });
    format!("from {base} to {new}")
}

/// The pairs that rise from 0, and those that fall to 0, the largest change first.
pub fn zero_changes(total: &Total) -> Vec<Figure> {
    let size = |change: &ZeroChange| change.means[0] + change.means[1];
    let figure = |(label, rises): (&str, bool)| {
        let changes = total.zero_changes.iter().filter(|change| change.rises() == rises);
        let changes = changes.sorted_by(|a, b| size(b).total_cmp(&size(a))).collect_vec();
        let named = changes
            .iter()
            .map(|change| format!("{} {}", excerpt(&change.pair.to_string()), from_to(change)));
        let pairs = count(changes.len(), pair_noun(total.has_other_factors));
        let doubt =
            if changes.iter().any(|change| change.is_clear) { "" } else { ", perhaps by chance" };
        (!changes.is_empty())
            .then(|| Figure::new(label, format!("{pairs}{doubt}: {}", list(named, 2))))
    };
    [("rises on", true), ("falls on", false)].into_iter().filter_map(figure).collect()
}

/// The pairs that finished without a value, and why.
pub fn left_out(total: &Total) -> Vec<Figure> {
    let noun = pair_noun(total.has_other_factors);
    let texts = total.without_value.iter().map(|(why, pairs)| without_value(why, pairs, noun));
    texts.map(|text| Figure::new("left out", text)).collect()
}

/// The changes from or to 0, the ratio by each clock, and the pairs without a value.
pub fn ratios(total: &Total) -> Vec<Figure> {
    [zero_changes(total), by_clock(total), left_out(total)].concat()
}

fn by_clock(total: &Total) -> Vec<Figure> {
    if total.finished_pairs == 0 {
        return Vec::new();
    }
    let by_other = total.other_clock.as_deref().map(|other| {
        let has_same_pairs = other.finished_pairs == total.finished_pairs;
        let text = if has_same_pairs { ratio(&other.finished) } else { ratio_on_pairs(other) };
        Figure::new(&other.measure, text)
    });
    let overruled = std::iter::once(total).chain(total.other_clock.as_deref());
    let overruled =
        overruled.filter(|clock| clock.is_overruled).map(|Total { measure, .. }| {
            Figure::new(
                "verdict by",
                format!("elapsed time, since {measure} counts idle threads and ranks"),
            )
        });
    let first = Figure::new(&total.measure, ratio_on_pairs(total));
    [first].into_iter().chain(by_other).chain(overruled.take(1)).collect()
}

/// For below a verdict. No method can tell a change of the machine from one of the program.
pub fn batches(total: &Total) -> Option<Figure> {
    let text = "the machine's speed did not change, though the configs ran in separate batches; \
                to be sure, record them together with --param and --replace";
    total.is_of_batches.then(|| Figure::new("assumed", text))
}

pub fn mostly_in(function: Option<&str>) -> Option<Figure> {
    function.map(|name| Figure::new("mostly in", excerpt(name)))
}

/// A clause for each way in which the sides differ in finishing.
pub fn finishing_changes(total: &Total) -> Vec<String> {
    let Finishing { no_longer, less_often, newly, more_often } = total.finishing;
    let clauses = [
        (no_longer, "no longer finishes", "no longer finish"),
        (less_often, "finishes less often", "finish less often"),
        (newly, "now finishes", "now finish"),
        (more_often, "finishes more often", "finish more often"),
    ];
    let clauses = clauses.into_iter().filter(|(pairs, ..)| *pairs > 0);
    clauses
        .map(|(pairs, one, many)| counted(pairs, pair_noun(total.has_other_factors), one, many))
        .collect()
}

/// Such as "; `old` was not run on 3", to follow the counts of finished pairs.
pub fn never_run(total: &Total) -> String {
    let sides = total.configs.iter().zip(total.unrun_by_side).filter(|(_, pairs)| *pairs > 0);
    sides.map(|(config, pairs)| format!("; `{config}` was not run on {pairs}")).join("")
}

/// How many pairs each side finished, unless the sides finished all of them equally often.
pub fn finished(total: &Total) -> Option<Figure> {
    let Total { configs: [base, new], finished_by_side: [by_base, by_new], pairs, .. } = total;
    let unrun = never_run(total);
    // Runs that are left out as unlike may well have finished.
    let are_unlike = matches!(total.hindrance, Some(Hindrance::Unlike(_)));
    let counts = (by_base.min(by_new) < pairs && !are_unlike)
        .then(|| format!("`{new}` {by_new}, `{base}` {by_base}, of {pairs}{unrun}"));
    let text = counts.into_iter().chain(finishing_changes(total)).join("; ");
    (!text.is_empty()).then(|| Figure::new("finished", text))
}

/// Such as "2 instances: `a` 3.00×, `b` 1.40×", the largest change first, if there are any.
pub fn instances<'c>(
    label: &str,
    changes: impl IntoIterator<Item = &'c InstanceChange>,
    total: &Total,
) -> Option<Figure> {
    let by_other = |change: &InstanceChange| {
        change.other_ratio.filter(|_| change.verdict.is_some() && !change.has_changed_in_measure)
    };
    let size =
        |change: &InstanceChange| by_other(change).map_or(change.finished.value, f64::ln).abs();
    // `zero_changes` gives those without a ratio.
    let changes = changes.into_iter().filter(|change| !size(change).is_nan());
    let changes = changes.sorted_by(|a, b| size(b).total_cmp(&size(a))).collect_vec();
    let has_both_clocks = changes.iter().take(NAMED).any(|change| by_other(change).is_some());
    let named = changes.iter().map(|change| {
        let (name, ratio) = (excerpt(&change.pair.to_string()), change.finished.value.exp());
        match by_other(change) {
            Some(ratio) => format!("{name} {}× in elapsed time", factor(ratio)),
            None if has_both_clocks => format!("{name} {}× in {}", factor(ratio), total.measure),
            None => format!("{name} {}×", factor(ratio)),
        }
    });
    let noun = pair_noun(changes.iter().any(|change| change.pair.other_factors.is_some()));
    let text = format!("{}: {}", count(changes.len(), noun), list(named, NAMED));
    (!changes.is_empty()).then(|| Figure::new(label, text))
}

/// Such as "`new` is slower than `old`". Without a direction, it makes no judgement.
pub fn claim(verdict: Verdict, total: &Total) -> String {
    let ([base, new], adjective) = (&total.configs, adjective(verdict, total));
    match total.is_directed {
        true => format!("`{new}` is {adjective} than `{base}`"),
        false => format!("`{new}` has {adjective} {} than `{base}`", total.measure),
    }
}

/// What a verdict is called in a sentence. Only a time is faster or slower.
pub fn adjective(verdict: Verdict, total: &Total) -> String {
    match verdict {
        Verdict::Faster if !total.is_directed => "lower".into(),
        Verdict::Slower if !total.is_directed => "higher".into(),
        Verdict::Faster if !total.is_time => "better".into(),
        Verdict::Slower if !total.is_time => "worse".into(),
        _ => verdict.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_very_wide_interval_is_not_printed() {
        // With many degrees of freedom, the margin is 1.96 standard errors.
        let text = |value: f64, error: f64| ratio(&Estimate::new(value.ln(), error * error, 1e9));
        assert_eq!(text(2.0, 0.1), "2.00× (1.64 to 2.43)");
        assert_eq!(text(1.004, 0.001), "1.004× (1.002 to 1.006)");
        assert_eq!(text(2.0, 2.0), "2.00× (too few runs for an interval)");
        assert_eq!(text(100.0, 1.0), "100× (at least 14.1)");
        assert_eq!(text(0.01, 1.0), "0.0100× (at most 0.0710)");
    }
}
