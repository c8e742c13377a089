//! A comparison in plain words.

use anyhow::Result;
use itertools::Itertools;

use super::functions::FunctionChange;
use super::instances::{FEWEST_FOR_SCATTER, InstanceChange};
use super::pairs::Pair;
use super::{Comparison, Verdict};
use crate::analysis::Analysis;
use crate::stats::LEVEL;
use crate::stats::estimate::{Estimate, Interval};
use crate::wording::{count, counted, excerpt, list, rough_percent};

/// Such as `3% less` or `12% more`.
fn more_or_less(ratio: f64) -> String {
    format!("{} {}", rough_percent(ratio - 1.0), if ratio < 1.0 { "less" } else { "more" })
}

impl Comparison<'_> {
    /// What the finished pairs show, such as `is 12% slower (8% to 16%) in CPU time`.
    pub fn size(&self) -> String {
        let Interval { value, low, high } = self.finished.interval().exp();
        let (words, is_time) = (self.measure.words(), self.measure.is_time());
        let verb = if is_time { "takes" } else { "has" };
        if !self.finished.has_interval() {
            return format!("{verb} {} {words}", more_or_less(value));
        }
        if self.finished.p() >= LEVEL {
            return match high - low < 1e-9 {
                true => format!("{verb} the same {words}"),
                false => {
                    format!("{verb} from {} to {} {words}", more_or_less(low), more_or_less(high))
                }
            };
        }
        let [size, near, far] = match value > 1.0 {
            true => [value, low, high],
            false => [value, high, low],
        }
        .map(|ratio| rough_percent(ratio - 1.0));
        match (self.measure.direction() * self.finished.value > 0.0, value > 1.0) {
            (true, true) if is_time => format!("is {size} slower ({near} to {far}) in {words}"),
            (is_slower, _) => {
                let verdict = if is_slower { "slower" } else { "faster" };
                format!("is {verdict}, with {} {words} ({near} to {far})", more_or_less(value))
            }
        }
    }

    /// What the ratio is the mean of.
    pub fn basis(&self) -> String {
        let both = if self.n < self.pairs.len() { " that both finished" } else { "" };
        match self.finished_pairs().exactly_one() {
            Ok(only) => format!("on {}", excerpt(&only.name)),
            Err(_) => format!("as the geometric mean of {} {}s{both}", self.n, self.noun),
        }
    }

    fn has_repeats(&self) -> bool {
        self.finished_pairs().flat_map(|pair| &pair.sides).any(|side| side.measured.len() > 1)
    }

    /// The further runs that would tell `estimate` from a value `distance` away, if any would.
    pub fn more_runs(&self, estimate: &Estimate, distance: f64) -> Option<String> {
        let times = estimate.times_to_detect(distance)?;
        let instances = format!("about {} {}s", (times * self.n as f64).ceil(), self.noun);
        Some(match self.n {
            1 => format!("about {times} times the repeats"),
            _ if estimate.is_mostly_known_noise() => {
                format!("{instances}, or {times} times the repeats,")
            }
            _ if self.has_repeats() => instances,
            _ => format!("{instances} (or repeats, if the machine is noisy)"),
        })
    }

    /// The instances that one side finishes and the other does not, or not as often.
    pub fn finishing(&self) -> Vec<String> {
        let clause = |test: &dyn Fn(&Pair<'_>) -> bool, one: &str, many: &str| {
            let found = self.pairs.iter().filter(|pair| test(pair)).count();
            (found > 0).then(|| counted(found, self.noun, one, many))
        };
        let sometimes =
            |pair: &Pair<'_>, side| pair.finishes_less_often(side) && !pair.never_finishes(side);
        [
            clause(&|pair| pair.never_finishes(1), "no longer finishes", "no longer finish"),
            clause(&|pair| sometimes(pair, 1), "finishes less often", "finish less often"),
            clause(&|pair| pair.never_finishes(0), "now finishes", "now finish"),
            clause(&|pair| sometimes(pair, 0), "finishes more often", "finish more often"),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    /// For more threads, where more CPU time is work added and not a slowdown.
    pub fn growth(&self, culprit: Option<&str>) -> String {
        let ([base, new], Interval { value, low, high }) =
            (&self.configs, self.finished.interval().exp());
        let range = if self.finished.has_interval() {
            format!(" ({low:.2} to {high:.2})")
        } else {
            String::new()
        };
        let end = match culprit {
            _ if !self.finished.has_interval() => {
                "; repeats or more instances would tell that from noise".into()
            }
            _ if self.finished.p() >= LEVEL => ", which is within noise".into(),
            Some(name) => format!(", and the change is mostly in {}", excerpt(name)),
            None => String::new(),
        };
        format!(
            "From {base} to {new}, {} grows by a factor of {value:.2}{range} {}{end}.",
            self.measure.words(),
            self.basis()
        )
    }

    /// The verdict on the total. `culprit` is the function that explains most of it.
    pub fn headline(&self, verdict: Option<Verdict>, culprit: Option<&str>) -> String {
        let ([base, new], size, basis) = (&self.configs, self.size(), self.basis());
        let culprit =
            culprit.map(|name| format!(", mostly in {}", excerpt(name))).unwrap_or_default();
        match (verdict, self.finished.p() < LEVEL) {
            (Some(Verdict::Mixed), _) => format!(
                "The result is mixed: `{new}` {size} {basis}, but counting the unfinished runs reverses that"
            ),
            (Some(_), true) => format!("Against `{base}`, `{new}` {size} {basis}{culprit}"),
            (Some(verdict), false) if self.n == 0 => {
                format!(
                    "Against `{base}`, `{new}` is {} by its unfinished runs alone",
                    verdict.name()
                )
            }
            (Some(verdict), false) => format!(
                "Against `{base}`, `{new}` is {} once unfinished runs count, and otherwise {size} {basis}",
                verdict.name()
            ),
            (None, true) => format!(
                "The data cannot tell: `{new}` {size} {basis}, but with the unfinished runs that is within noise, which more instances or a longer time limit would settle"
            ),
            (None, false) if !self.finished.has_interval() => format!(
                "One run of each cannot tell a change from noise: `{new}` {size} than `{base}` {basis}; repeats or more instances would settle it"
            ),
            (None, false) => {
                let advice = match self.more_runs(&self.finished, self.finished.value) {
                    Some(more) => format!("; {more} would settle a change of the size seen"),
                    None if self.finished.margin() < 0.005 => String::new(),
                    None => "; 4 times the runs would about halve that range".into(),
                };
                format!("The data cannot tell `{new}` from `{base}`: it {size} {basis}{advice}")
            }
        }
    }
}

/// Such as "2 instances are slower (`a` 3.0×, `b` 1.4×)", if there are any.
pub fn instances_that(changes: &[&InstanceChange<'_>], are: &str) -> Option<String> {
    let largest_first =
        changes.iter().sorted_by(|a, b| b.finished.value.abs().total_cmp(&a.finished.value.abs()));
    let named = largest_first
        .map(|own| format!("{} {:.2}×", excerpt(&own.pair.name), own.finished.value.exp()));
    let are_pairs = changes.iter().any(|own| !own.pair.others.is_empty());
    let start = counted(changes.len(), if are_pairs { "pair" } else { "instance" }, "is", "are");
    (!changes.is_empty()).then(|| format!("{start} {are} ({})", list(named, 3)))
}

fn with_verdict(instances: &[InstanceChange<'_>], verdict: Verdict) -> Option<String> {
    let own = instances.iter().filter(|own| own.verdict == Some(verdict)).collect_vec();
    instances_that(&own, verdict.name())
}

/// The function that has at least half of the total's change.
pub fn culprit(
    analysis: &Analysis,
    comparison: &Comparison<'_>,
    functions: &[FunctionChange],
) -> Result<Option<String>> {
    let part = |own: &&FunctionChange| own.change / comparison.finished.value.exp_m1();
    let largest = functions.iter().max_by(|a, b| part(a).total_cmp(&part(b)));
    let most = largest.filter(|own| part(own) >= 0.5 && !analysis.inclusive);
    most.map(|own| analysis.name(own.group)).transpose()
}

/// The total, and whatever the total hides.
pub(super) fn of_total(
    comparison: &Comparison<'_>,
    culprit: Option<&str>,
    instances: &[InstanceChange<'_>],
    by_elapsed_time: Option<&Comparison<'_>>,
) -> String {
    let verdict = comparison.verdict();
    let mut clauses = vec![comparison.headline(verdict, culprit)];
    clauses.extend(comparison.finishing());
    let hidden = [Verdict::Slower, Verdict::Faster].into_iter().filter(|own| verdict != Some(*own));
    clauses
        .extend(hidden.filter(|_| comparison.n > 1).filter_map(|own| with_verdict(instances, own)));
    let tells_another_story = |other: &&Comparison<'_>| {
        let [own, others] = [comparison, *other].map(|own| own.finished.interval());
        let is_opposed = other.verdict().is_some() && other.verdict() != verdict;
        is_opposed || own.low > others.high || others.low > own.high
    };
    clauses.extend(
        by_elapsed_time.filter(tells_another_story).map(|own| format!("yet it {}", own.size())),
    );
    clauses.join("; ") + "."
}

pub(super) fn of_instances(
    comparison: &Comparison<'_>,
    instances: &[InstanceChange<'_>],
) -> String {
    let [base, new] = &comparison.configs;
    let (all, words) = (count(instances.len(), comparison.noun), comparison.measure.words());
    let found = [Verdict::Slower, Verdict::Faster].map(|own| with_verdict(instances, own));
    let found = found.into_iter().flatten().join(" and ");
    let mut margins = instances.iter().map(|own| own.finished.margin()).collect_vec();
    margins.retain(|own| !own.is_nan());
    let usual = crate::stats::describe::median(&mut margins).exp_m1();
    let headline = match () {
        () if !found.is_empty() => {
            format!("Of {all} under `{new}` against `{base}`, {found} in {words}")
        }
        () if margins.is_empty() => format!(
            "No instance can be judged on one run of each config; repeats, or at least {FEWEST_FOR_SCATTER} instances, would settle it"
        ),
        () if usual < 1e-9 => {
            format!("Each of {all} has the same {words} under `{new}` and `{base}`")
        }
        () => format!(
            "The data cannot tell `{new}` from `{base}` on any of {all}; the usual interval of {words} is ±{}, which {}repeats would narrow",
            rough_percent(usual),
            if comparison.has_repeats() { "more " } else { "" }
        ),
    };
    [headline].into_iter().chain(comparison.finishing()).join("; ") + "."
}
