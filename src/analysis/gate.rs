//! Whether a new config may pass in CI.

use anyhow::Result;
use itertools::Itertools;

use super::Analysis;
use super::compare::functions::{self, FunctionChange};
use super::compare::instances::{self, InstanceChange};
use super::compare::pairs::{self, Pair};
use super::compare::{Comparison, Subject, Verdict, sentence};
use crate::campaign::run::RunKey;
use crate::stats::LEVEL;
use crate::stats::estimate::{Estimate, Interval};
use crate::stats::false_discovery::benjamini_hochberg;
use crate::wording::{counted, excerpt, list, rough_percent};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Fail,
    Undecided,
    Pass,
}

/// An instance that changed, or that keeps the gate from passing.
pub struct Finding {
    pub instance: String,
    /// Its other factors.
    pub config: Option<String>,
    /// What it alone would make of the gate.
    pub outcome: Outcome,
    pub what: String,
    pub ratio: Option<Interval>,
    pub function: Option<String>,
}

pub struct Gate {
    pub outcome: Outcome,
    pub sentence: String,
    pub metric: String,
    pub n: usize,
    pub ratio: Interval,
    pub verdict: Option<Verdict>,
    /// The worst first.
    pub instances: Vec<Finding>,
    /// Those that changed, the largest change first.
    pub functions: Vec<FunctionChange>,
}

/// A comparison, held against the limit.
struct Judgement<'c> {
    comparison: &'c Comparison<'c>,
    /// The logarithm of the largest ratio that may pass.
    limit: f64,
    instances: Vec<InstanceChange<'c>>,
    /// For each of `instances`.
    is_past: Vec<bool>,
    /// Those whose files did not load, which may have failed.
    lost: &'c [RunKey],
}

/// An instance that always finished must still do so, and one that ever did must do so sometimes.
fn is_broken(pair: &Pair<'_>) -> bool {
    pair.never_finishes(1) || pair.finishes_less_often(1) && pair.sides[0].unfinished.is_empty()
}

/// Whether runs or values are missing, or both sides fail at times and the new one more often.
fn is_open(pair: &Pair<'_>) -> bool {
    let lacks = |side: &pairs::Side<'_>| {
        side.runs() == 0 || side.finished() > 0 && side.measured.is_empty()
    };
    !is_broken(pair) && (pair.sides.iter().any(lacks) || pair.finishes_less_often(1))
}

impl<'c> Judgement<'c> {
    fn new(comparison: &'c Comparison<'c>, max_slowdown: f64, lost: &'c [RunKey]) -> Self {
        let (limit, instances) = (max_slowdown.ln_1p(), instances::judge(comparison));
        let direction = comparison.measure.direction();
        let p = instances.iter().map(|own| own.charged.scaled(direction).p_above(limit));
        let is_past = benjamini_hochberg(&p.collect_vec()).iter().map(|q| *q < LEVEL).collect();
        Self { comparison, limit, instances, is_past, lost }
    }

    fn past(&self) -> impl Iterator<Item = &InstanceChange<'c>> {
        self.instances.iter().zip(&self.is_past).filter(|own| *own.1).map(|own| own.0)
    }

    /// Whether its own interval is past the limit, which among many instances can still be chance.
    fn is_suspect(&self, own: &InstanceChange<'_>) -> bool {
        own.finished.scaled(self.comparison.measure.direction()).p_above(self.limit) < LEVEL
    }

    fn suspects(&self) -> Vec<&InstanceChange<'c>> {
        self.instances.iter().filter(|own| self.is_suspect(own)).collect()
    }

    fn cost(&self) -> Estimate {
        self.comparison.finished.scaled(self.comparison.measure.direction())
    }

    fn is_total_past(&self) -> bool {
        self.cost().p_above(self.limit) < LEVEL
    }

    /// Large gains on some instances widen the total's interval, so two bounds that they cannot widen
    /// count too.
    fn is_total_within(&self) -> bool {
        let direction = self.comparison.measure.direction();
        let is_within = |cost: Estimate| cost.interval().high <= self.limit + 1e-9;
        is_within(self.cost())
            || is_within(self.comparison.cost_with_gains_of_at_most(self.limit))
            || self.comparison.n > 0
                && self.instances.iter().all(|own| is_within(own.finished.scaled(direction)))
    }

    fn outcome(&self) -> Outcome {
        let pairs = &self.comparison.pairs;
        if self.is_total_past() || self.is_past.contains(&true) || pairs.iter().any(is_broken) {
            Outcome::Fail
        } else if self.is_total_within()
            && !pairs.iter().any(is_open)
            && self.suspects().is_empty()
            && self.lost.is_empty()
        {
            Outcome::Pass
        } else {
            Outcome::Undecided
        }
    }

    fn reasons_to_fail(&self, limit: &str) -> Vec<String> {
        let broken = self.comparison.pairs.iter().filter(|pair| is_broken(pair));
        let broken = broken.map(|pair| excerpt(&pair.name)).collect_vec();
        let reason = match self.is_total_past() {
            true => Some(format!("the total is past {limit}")),
            false => sentence::instances_that(&self.past().collect_vec(), &format!("past {limit}")),
        };
        let failing = (!broken.is_empty()).then(|| {
            let start =
                counted(broken.len(), "instance", "now fails or times out", "now fail or time out");
            format!("{start} ({})", list(broken, 3))
        });
        reason.into_iter().chain(failing).collect()
    }

    fn reasons_to_doubt(&self, limit: &str) -> Vec<String> {
        let comparison = self.comparison;
        let open = comparison.pairs.iter().filter(|pair| is_open(pair));
        let open = open.map(|pair| excerpt(&pair.name)).collect_vec();
        let lacking = (!open.is_empty()).then(|| {
            let start = counted(open.len(), "instance", "lacks", "lack");
            format!(
                "{start} finished runs to compare ({}), which running them under both configs, or leaving them out with --where, would settle",
                list(open, 3)
            )
        });
        let cost = self.cost();
        let noise = match comparison.more_runs(&cost, cost.value - self.limit) {
            _ if self.is_total_within() || comparison.n == 0 && lacking.is_some() => None,
            _ if comparison.n == 0 => {
                Some("no instance finished under both configs, which a longer time limit or easier instances would settle".into())
            }
            _ if !cost.has_interval() => {
                Some("one run of each cannot tell a change from noise, which repeats or more instances would settle".into())
            }
            Some(more) => Some(format!("the total may be on either side of {limit}, which {more} would settle")),
            None => Some(format!(
                "the total is too near {limit} for its noise, which only a quieter machine or metric, or another --max-slowdown, would settle"
            )),
        };
        let suspects =
            sentence::instances_that(&self.suspects(), &format!("probably past {limit}"));
        let suspects = suspects.map(|own| own + ", which more repeats would settle");
        let lost = (!self.lost.is_empty()).then(|| {
            let start = counted(self.lost.len(), "run", "left a file", "left files");
            let instances = list(self.lost.iter().map(|own| excerpt(&own.instance)).dedup(), 3);
            format!("{start} that did not load ({instances}), which running them again, or their status in --runs, would settle")
        });
        lacking.into_iter().chain(lost).chain(suspects).chain(noise).collect()
    }

    fn sentence(&self, culprit: Option<&str>) -> String {
        let (comparison, outcome) = (self.comparison, self.outcome());
        let limit = format!("the limit of {}", rough_percent(self.limit.exp_m1()));
        let start = match outcome {
            Outcome::Fail => format!("FAIL: {}", self.reasons_to_fail(&limit).join(", and ")),
            Outcome::Undecided => {
                format!("UNDECIDED: {}", self.reasons_to_doubt(&limit).join(", and "))
            }
            Outcome::Pass if self.cost().interval().high > self.limit => format!(
                "PASS: the total is within {limit}, since only gains on some instances make its interval wide"
            ),
            Outcome::Pass => format!("PASS: the total is within {limit}"),
        };
        if comparison.n == 0 {
            return start + ".";
        }
        let culprit = culprit.filter(|_| comparison.finished.p() < LEVEL);
        let culprit =
            culprit.map(|name| format!(", mostly in {}", excerpt(name))).unwrap_or_default();
        let [base, new] = &comparison.configs;
        format!(
            "{start}. Against `{base}`, `{new}` {} {}{culprit}.",
            comparison.size(),
            comparison.basis()
        )
    }

    fn findings(&self, analysis: &Analysis) -> Result<Vec<Finding>> {
        let Comparison { pairs, configs, measure, .. } = self.comparison;
        let (mut findings, mut judged) =
            (Vec::new(), self.instances.iter().zip(&self.is_past).peekable());
        for pair in pairs {
            let change = judged.next_if(|(own, _)| own.pair.name == pair.name);
            let gap = |(reason, side): (String, usize)| format!("{reason} under {}", configs[side]);
            let gaps = || pairs::gaps(pair, measure).into_iter().map(gap).join(", ");
            let (outcome, what) = match change.map(|(own, is_past)| (own.verdict, *is_past)) {
                _ if is_broken(pair) => (Outcome::Fail, gaps()),
                Some((_, true)) => (Outcome::Fail, "past the limit".into()),
                _ if is_open(pair) => (Outcome::Undecided, gaps()),
                _ if change.is_some_and(|(own, _)| self.is_suspect(own)) => {
                    (Outcome::Undecided, "probably past the limit".into())
                }
                Some((Some(verdict), _)) => (Outcome::Pass, verdict.name().into()),
                _ if pair.never_finishes(0) => (Outcome::Pass, "now finishes".into()),
                _ => continue,
            };
            let has_changed =
                change.is_some_and(|(own, is_past)| *is_past || own.verdict.is_some());
            let changed = has_changed.then_some(pair).into_iter();
            let function = functions::largest_part(analysis, changed, measure)?;
            findings.push(Finding {
                instance: pair.instance.to_owned(),
                config: Some(pair.others.to_owned()).filter(|own| !own.is_empty()),
                outcome,
                what,
                ratio: change.map(|(own, _)| own.finished.interval().exp()),
                function: function.map(|(group, _)| analysis.name(group)).transpose()?,
            });
        }
        let cost =
            |own: &Finding| own.ratio.map_or(f64::INFINITY, |own| measure.direction() * own.value);
        findings.sort_by(|a, b| a.outcome.cmp(&b.outcome).then(cost(b).total_cmp(&cost(a))));
        Ok(findings)
    }
}

/// Where no metric is named, elapsed time can fail the gate too: a lost parallelism costs no CPU time.
pub fn judge(analysis: &Analysis, subject: &Subject<'_>, max_slowdown: f64) -> Result<Gate> {
    let (usual, elapsed) = (subject.compare(analysis), subject.by_elapsed_time());
    let lost = subject.lost_runs(analysis)?;
    let mut judgement = Judgement::new(&usual, max_slowdown, &lost);
    if let Some(other) = elapsed.as_ref().map(|own| Judgement::new(own, max_slowdown, &lost)) {
        match (judgement.outcome(), other.outcome()) {
            (Outcome::Fail, Outcome::Pass) => analysis.note(
                "elapsed time is within the limit; if only that matters, add --metric elapsed",
            ),
            // Elapsed time is noisier, so it keeps the gate open only if it points past the limit.
            (own, by_elapsed)
                if by_elapsed < own
                    && (by_elapsed == Outcome::Fail || other.cost().value > other.limit) =>
            {
                analysis.note(format!(
                    "this is by elapsed time, since `{}` {}",
                    usual.configs[1],
                    usual.size()
                ));
                judgement = other;
            }
            _ => {}
        }
    }
    if !judgement.is_total_past() {
        instances::note_single_runs(analysis, judgement.past());
    }
    let comparison = judgement.comparison;
    let mut functions = functions::explain(analysis, comparison)?;
    let culprit = sentence::culprit(analysis, comparison, &functions)?;
    functions.retain(|own| own.verdict.is_some());
    Ok(Gate {
        outcome: judgement.outcome(),
        sentence: judgement.sentence(culprit.as_deref()),
        metric: comparison.measure.name.clone(),
        n: comparison.n,
        ratio: comparison.finished.interval().exp(),
        verdict: comparison.verdict(),
        instances: judgement.findings(analysis)?,
        functions,
    })
}
