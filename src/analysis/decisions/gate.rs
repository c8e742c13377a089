//! Whether a new config may pass in CI.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use itertools::Itertools;

use super::breakage::broken_pairs;
use super::causes;
use super::compare::{self, Request, Setup};
use super::comparison::Comparison;
use super::function_changes::{self, Change};
use super::instance_changes::{self, InstanceChange, Scatter, stricter};
use super::pairs::{BASE, NEW, Pair, Side};
use crate::analysis::notes::{Note, Noted, Notes};
use crate::analysis::selection::answers::Check;
use crate::analysis::selection::clock::MetricRequest;
use crate::analysis::selection::{Selection, files, rules};
use crate::analysis::source::Source;
use crate::analysis::terms::{ChangedAnswer, Difference, PairName, Reason};
use crate::analysis::total::{Hindrance, MoreRuns, Total, Verdict, ZeroChange};
use crate::stats::LEVEL;
use crate::stats::estimate::{Estimate, Interval};
use crate::stats::false_discovery::benjamini_hochberg;

/// The worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decision {
    Fail,
    Undecided,
    Pass,
}

/// The decision, with its reasons.
pub enum Grounds {
    /// The changed answers of the total are reasons too.
    Fail {
        is_total_past: bool,
        past: Vec<InstanceChange>,
        /// How many pairs clearly change for the worse from or to 0.
        zero_changes: usize,
        /// The pairs that no longer finish.
        broken: Vec<PairName>,
    },
    Undecided {
        /// The pairs that lack finished runs.
        incomplete: Vec<PairName>,
        /// The pairs that finished without a usable value, by reason.
        without_value: Vec<(Reason, Vec<PairName>)>,
        /// How many pairs change for the worse from or to 0, which may be chance.
        zero_changes: usize,
        /// The pairs that finish less often under the new config, which may be chance.
        ending_worse: Vec<PairName>,
        /// The pairs whose runs cannot all be set against each other.
        unlike: Vec<(Difference, Vec<PairName>)>,
        /// The instance of each run whose files did not load, and which may have failed.
        lost_runs: Vec<String>,
        probably_past: Vec<InstanceChange>,
        doubt: Option<Doubt>,
    },
    Pass {
        is_widened_by_gains: bool,
    },
}

/// Why the total is not shown to be within the limit.
pub enum Doubt {
    NoPairs,
    /// There are no pairs, and some runs failed by their answers.
    WrongAnswers,
    SingleRuns,
    /// With the runs that would settle it, if any would.
    Noise(Option<MoreRuns>),
    Hindered(Hindrance),
    /// A user's metric changed by more than the limit, and nothing says which way is better.
    Direction,
}

impl Grounds {
    pub fn decision(&self) -> Decision {
        match self {
            Self::Fail { .. } => Decision::Fail,
            Self::Undecided { .. } => Decision::Undecided,
            Self::Pass { .. } => Decision::Pass,
        }
    }
}

/// An instance that changed, or that keeps the gate from passing.
pub struct Finding {
    pub pair: PairName,
    pub kind: FindingKind,
    pub ratio: Option<Interval>,
    pub function: Option<String>,
}

pub enum FindingKind {
    Answer(ChangedAnswer),
    /// The repeats of the base give different answers.
    AnswerVaries,
    /// Each cause of missing runs, with its side.
    Gaps(Vec<(Option<Reason>, usize)>),
    PastLimit,
    ProbablyPastLimit,
    FromOrToZero(ZeroChange),
    Changed(Verdict),
    NowFinishes,
}

pub struct Gate {
    pub grounds: Grounds,
    pub max_slowdown: f64,
    /// As --metric takes it.
    pub metric: String,
    pub total: Total,
    pub main_cause: Option<String>,
    /// The worst first.
    pub findings: Vec<Finding>,
    /// The functions that changed, by name, the largest change first.
    pub functions: Vec<(String, Change)>,
}

/// Whether runs or values are missing, or the new side ends worse.
fn is_incomplete(pair: &Pair<'_>) -> bool {
    let lacks =
        |side: &Side<'_>| side.runs() == 0 || side.finished() > 0 && side.measured.is_empty();
    pair.difference().is_none() && (pair.sides.iter().any(lacks) || pair.ends_worse(NEW))
}

fn has_wrong_answer(pair: &Pair<'_>) -> bool {
    pair.sides.iter().flat_map(|side| &side.unfinished).any(|run| run.has_wrong_answer)
}

/// A comparison, held against the limit.
struct Judgement<'c> {
    comparison: &'c Comparison<'c>,
    /// The logarithm of the largest ratio that may pass.
    limit: f64,
    /// One for each finished pair, with whether it is shown to be past the limit.
    instances: Vec<(InstanceChange, bool)>,
    broken: HashSet<PairName>,
}

impl<'c> Judgement<'c> {
    fn new(comparison: &'c Comparison<'c>, max_slowdown: f64) -> Self {
        let (limit, changes) = (max_slowdown.ln_1p(), instance_changes::judge(comparison));
        let (scatter, direction) = (Scatter::new(comparison), comparison.total.direction);
        let p = comparison.finished_pairs().zip(&changes).map(|(pair, change)| {
            // Where the base timed out, its finished runs are only the lucky ones.
            let is_fair = !pair.sides[BASE].unfinished.iter().any(|run| rules::has_timed_out(run));
            let standing_out = pair
                .finished
                .filter(|_| is_fair)
                .map(|logs| scatter.p_of_standing_out(logs, direction, limit));
            stricter(change.finished.scaled(direction).p_above(limit), standing_out.unwrap_or(1.0))
        });
        let is_past = benjamini_hochberg(&p.collect_vec()).into_iter().map(|q| q < LEVEL);
        let instances = changes.into_iter().zip(is_past).collect();
        let broken = broken_pairs(comparison, limit).into_iter().collect();
        Self { comparison, limit, instances, broken }
    }

    /// A log ratio that is above 0 where the new config is worse.
    fn cost(&self, log_ratio: Estimate) -> Estimate {
        log_ratio.scaled(self.comparison.total.direction)
    }

    fn total_cost(&self) -> Estimate {
        self.cost(self.comparison.total.finished)
    }

    /// Whether an interval is past the limit. For one instance among many, that can still be chance.
    fn is_interval_past(&self, log_ratio: Estimate) -> bool {
        self.cost(log_ratio).p_above(self.limit) < LEVEL
    }

    /// Large gains on some instances widen the total's interval, so two bounds that they cannot widen
    /// count too.
    fn is_total_within(&self) -> bool {
        let is_within = |cost: Estimate| cost.interval().high <= self.limit + 1e-9;
        is_within(self.total_cost())
            || is_within(self.comparison.cost_with_capped_gains(self.limit))
            || !self.instances.is_empty()
                && self.instances.iter().all(|(change, _)| is_within(self.cost(change.finished)))
    }

    fn grounds(&self, lost_runs: &[String]) -> Grounds {
        let Comparison { pairs, total, .. } = self.comparison;
        let names = |test: &dyn Fn(&Pair<'_>) -> bool| {
            pairs.iter().filter(|pair| test(pair)).map(|pair| pair.name.clone()).collect_vec()
        };
        let past = self.instances.iter().filter(|(_, is_past)| *is_past);
        let past = past.map(|(change, _)| change.clone()).collect_vec();
        let (is_total_past, broken) = (
            self.is_interval_past(total.finished),
            names(&|pair| self.broken.contains(&pair.name) && !pair.has_changed_answer()),
        );
        let worse = total.zero_changes.iter().filter(|change| change.is_worse(total.direction));
        let clear_zero_changes = worse.clone().filter(|change| change.is_clear).count();
        if is_total_past
            || clear_zero_changes > 0
            || !past.is_empty()
            || !broken.is_empty()
            || !total.changed_answers.is_empty()
        {
            return Grounds::Fail { is_total_past, past, zero_changes: clear_zero_changes, broken };
        }
        let (incomplete, ending_worse) = (
            names(&|pair| {
                is_incomplete(pair) && !pair.ends_worse(NEW) && pair.why_no_value().is_none()
            }),
            names(&|pair| is_incomplete(pair) && pair.ends_worse(NEW)),
        );
        let cost = self.total_cost();
        let changes = self.instances.iter().map(|(change, _)| change);
        let probably_past =
            changes.filter(|change| self.is_interval_past(change.finished)).cloned().collect_vec();
        let unlike = pairs.iter().filter_map(|pair| Some((pair.difference()?, pair.name.clone())));
        let unlike = unlike
            .into_group_map()
            .into_iter()
            .sorted_by_key(|(difference, _)| *difference)
            .collect_vec();
        let (without_value, zero_changes) = (total.without_value.clone(), worse.count());
        let without_ratio = incomplete.len()
            + ending_worse.len()
            + unlike.len()
            + without_value.len()
            + zero_changes;
        let doubt = match (total.finished_pairs, &total.hindrance) {
            _ if self.is_total_within() => None,
            (0, _) if !total.zero_changes.is_empty() => None,
            (0, _) if pairs.iter().any(has_wrong_answer) => Some(Doubt::WrongAnswers),
            (0, _) => (without_ratio == 0).then_some(Doubt::NoPairs),
            (_, Some(hindrance)) => Some(Doubt::Hindered(hindrance.clone())),
            _ if !cost.has_interval() => Some(Doubt::SingleRuns),
            _ => Some(Doubt::Noise(total.more_runs(&cost, cost.value - self.limit))),
        };
        let open = without_ratio + probably_past.len() + lost_runs.len();
        if doubt.is_none() && open == 0 {
            return Grounds::Pass { is_widened_by_gains: cost.interval().high > self.limit };
        }
        Grounds::Undecided {
            incomplete,
            without_value,
            zero_changes,
            ending_worse,
            unlike,
            lost_runs: lost_runs.to_vec(),
            probably_past,
            doubt,
        }
    }

    fn findings(&self, source: &Source) -> Result<Vec<Finding>> {
        let Comparison { pairs, measure, total, .. } = self.comparison;
        let (mut findings, mut judged) = (Vec::new(), self.instances.iter().peekable());
        let mut changed_answers = total.changed_answers.iter().peekable();
        let zero_changes: HashMap<_, _> =
            total.zero_changes.iter().map(|change| (&change.pair, change)).collect();
        for pair in pairs {
            let judged = judged.next_if(|(change, _)| change.pair == pair.name);
            let (change, is_past) =
                (judged.map(|(change, _)| change), matches!(judged, Some((_, true))));
            let verdict = change.and_then(|change| change.verdict);
            let gaps = || FindingKind::Gaps(pair.gaps().collect());
            let (decision, kind) = match verdict {
                _ if let Some(changed) =
                    changed_answers.next_if(|changed| changed.pair == pair.name) =>
                {
                    (Decision::Fail, FindingKind::Answer(changed.clone()))
                }
                _ if self.broken.contains(&pair.name) => (Decision::Fail, gaps()),
                _ if is_past => (Decision::Fail, FindingKind::PastLimit),
                _ if let Some(&change) = zero_changes.get(&pair.name) => {
                    let decision = match change.is_worse(total.direction) {
                        true if change.is_clear => Decision::Fail,
                        true => Decision::Undecided,
                        false => Decision::Pass,
                    };
                    (decision, FindingKind::FromOrToZero(change.clone()))
                }
                _ if is_incomplete(pair) || pair.difference().is_some() => {
                    (Decision::Undecided, gaps())
                }
                _ if change.is_some_and(|change| self.is_interval_past(change.finished)) => {
                    (Decision::Undecided, FindingKind::ProbablyPastLimit)
                }
                Some(verdict) => (Decision::Pass, FindingKind::Changed(verdict)),
                None if pair.never_finishes(BASE) => (Decision::Pass, FindingKind::NowFinishes),
                None if pair.answers == Check::BaseVaries => {
                    (Decision::Pass, FindingKind::AnswerVaries)
                }
                None => continue,
            };
            let changed = (is_past || verdict.is_some()).then_some(pair);
            let cause = causes::largest(source, changed, measure)?;
            let function = cause.map(|cause| source.name(cause.group)).transpose()?;
            let ratio = change.map(|change| change.finished.interval().exp());
            let cost = ratio.map_or(f64::INFINITY, |ratio| total.direction * ratio.value);
            findings.push((
                (!pair.has_changed_answer(), decision),
                cost,
                Finding { pair: pair.name.clone(), kind, ratio, function },
            ));
        }
        findings.sort_by(|(a, cost_a, _), (b, cost_b, _)| a.cmp(b).then(cost_b.total_cmp(cost_a)));
        Ok(findings.into_iter().map(|(.., finding)| finding).collect())
    }
}

/// Where no metric is named, elapsed time can fail the gate too: a lost parallelism costs no CPU time.
pub fn judge(selection: &Selection, request: Request, max_slowdown: f64) -> Result<Noted<Gate>> {
    let (source, mut notes) = (&selection.source, Notes::default());
    // A name must not decide the direction here, so both are tried if it is not known.
    let better = request.metric.better.clone().or(Some("lower".into()));
    let metric = MetricRequest { better, ..request.metric.clone() };
    let mut setup = Setup::new(selection, Request { metric, ..request.clone() }, &mut notes)?;
    let is_undirected = request.metric.better.is_none() && !setup.measure.has_known_direction();
    setup.measure.is_cost &= !is_undirected;
    setup.measure.has_stated_direction &= !is_undirected;
    let (usual, elapsed) = setup.compare(&mut notes);
    let lost_runs = files::unloaded_runs(selection, &setup.sides.runs.concat())?;
    let mut judgement = Judgement::new(&usual, max_slowdown);
    if let Some(other) = elapsed.as_ref().map(|elapsed| Judgement::new(elapsed, max_slowdown)) {
        let [decision, by_elapsed] =
            [&judgement, &other].map(|judged| judged.grounds(&lost_runs).decision());
        let is_overruled =
            usual.counts_idle_time && usual.total.other_clock.is_some() && by_elapsed != decision;
        notes.push_if(
            (decision, by_elapsed) == (Decision::Fail, Decision::Pass) && !is_overruled,
            Note::ElapsedWithinLimit,
        );
        // Elapsed time is noisier, so it leaves the gate undecided only if it points past the limit.
        if is_overruled
            || by_elapsed < decision
                && (by_elapsed == Decision::Fail || other.total_cost().value > other.limit)
        {
            judgement = other;
        }
    }
    if request.metric.name.is_some() {
        judgement.broken.extend(compare::broken(selection, &request, &usual, judgement.limit));
    }
    let (mut grounds, comparison) = (judgement.grounds(&lost_runs), judgement.comparison);
    if is_undirected
        && !(comparison.total.changed_answers.is_empty() && judgement.broken.is_empty())
    {
        // The answers or the failures decide, and no change of the metric is known to be for the worse.
        if let Grounds::Fail { is_total_past, past, zero_changes, .. } = &mut grounds {
            (*is_total_past, *past, *zero_changes) = (false, Vec::new(), 0);
        }
    } else if is_undirected {
        let reversed =
            setup.compare_by(&setup.measure.clone().directed(Some("higher"), &mut notes));
        grounds = either_way(grounds, Judgement::new(&reversed, max_slowdown).grounds(&lost_runs));
    }
    let mut total = comparison.total.clone();
    if total.measure != usual.total.measure {
        let is_overruled = usual.counts_idle_time;
        total.other_clock = Some(Box::new(Total { is_overruled, ..usual.total.clone() }));
    }
    total.is_directed = !is_undirected;
    let functions = function_changes::split(source, comparison, &mut notes)?;
    let changed = functions.changes.into_iter().filter(|(_, change)| change.verdict.is_some());
    Ok(notes.with(Gate {
        grounds,
        max_slowdown: judgement.limit.exp_m1(),
        metric: comparison.measure.name.clone(),
        total,
        main_cause: functions.main_cause,
        findings: judgement.findings(source)?,
        functions: changed
            .map(|(group, change)| Ok((source.name(group)?, change)))
            .collect::<Result<_>>()?,
    }))
}

/// The decision that holds whether a lower or a higher value is better.
fn either_way(lower: Grounds, higher: Grounds) -> Grounds {
    let worse = if higher.decision() < lower.decision() { higher } else { lower };
    if worse.decision() != Decision::Fail {
        return worse;
    }
    let (incomplete, ending_worse, unlike, lost_runs, probably_past) = Default::default();
    Grounds::Undecided {
        incomplete,
        without_value: Vec::new(),
        zero_changes: 0,
        ending_worse,
        unlike,
        lost_runs,
        probably_past,
        doubt: Some(Doubt::Direction),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::decisions::comparison::with_comparison;

    /// The base takes 10 seconds on each instance, and the limit is 5%.
    fn decide(new: &[(&str, &str, f64)]) -> Decision {
        let base = ["a", "b", "c"].map(|instance| (instance, "old", "ok", 10.0));
        let new = new.iter().map(|&(instance, status, seconds)| (instance, "new", status, seconds));
        with_comparison(&new.chain(base).collect_vec(), |comparison| {
            Judgement::new(comparison, 0.05).grounds(&[]).decision()
        })
    }

    #[test]
    fn the_interval_of_the_total_must_be_on_one_side_of_the_limit() {
        assert_eq!(
            decide(&[("a", "ok", 10.1), ("b", "ok", 10.2), ("c", "ok", 10.1)]),
            Decision::Pass
        );
        assert_eq!(
            decide(&[("a", "ok", 12.0), ("b", "ok", 12.1), ("c", "ok", 12.0)]),
            Decision::Fail
        );
        assert_eq!(
            decide(&[("a", "ok", 9.0), ("b", "ok", 12.0), ("c", "ok", 10.5)]),
            Decision::Undecided
        );
    }

    #[test]
    fn a_timeout_fails_only_if_its_time_is_far_past_the_limit() {
        let with_third = |status, seconds| {
            decide(&[("a", "ok", 10.0), ("b", "ok", 10.0), ("c", status, seconds)])
        };
        assert_eq!(with_third("timeout", 30.0), Decision::Fail);
        assert_eq!(with_third("timeout", 10.1), Decision::Undecided);
        assert_eq!(with_third("failed", 0.1), Decision::Fail);
        assert_eq!(decide(&[("a", "ok", 10.0), ("b", "ok", 10.0)]), Decision::Undecided);
    }
}
