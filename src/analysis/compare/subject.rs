//! What `compare` and `gate` are asked about, and the answers of `compare`.

use anyhow::Result;

use super::functions::FunctionChange;
use super::instances::InstanceChange;
use super::pairs::Pair;
use super::sides::OtherFactors;
use super::{Comparison, functions, instances, log_ratio, sentence, sides};
use crate::analysis::Analysis;
use crate::analysis::measure::{Clock, Measure};
use crate::campaign::factors;
use crate::campaign::run::{Run, RunKey};
use crate::stats::LEVEL;
use crate::stats::moments::Moments;
use crate::wording::{count, list};

pub struct Request {
    /// The base, then the new config.
    pub configs: [String; 2],
    pub metric: Option<String>,
    pub better: Option<String>,
}

/// The runs of both configs, and what they are compared by.
pub struct Subject<'a> {
    configs: [String; 2],
    runs: [Vec<&'a Run>; 2],
    others: OtherFactors,
    pub measure: Measure,
    /// Elapsed time and task-clock, where no metric was named. Sampled time can differ from both.
    other_clocks: Vec<Measure>,
}

impl<'a> Subject<'a> {
    pub fn new(analysis: &'a Analysis, request: Request) -> Result<Self> {
        let Request { configs, metric, better } = request;
        let (runs, others) = sides::select(analysis, &configs)?;
        let both = runs.concat();
        let measure = Measure::choose(analysis, &both, metric.as_deref(), Clock::Cpu)?;
        let mut other_clocks = Vec::new();
        if metric.is_none() {
            other_clocks.extend(Measure::elapsed(analysis, &both)?);
            for name in
                analysis.whole_run_values()?.keys().filter(|own| own.starts_with("task-clock"))
            {
                other_clocks.push(Measure::of_whole_runs(analysis, &both, name)?);
            }
            other_clocks.retain(|own| own.name != measure.name);
        }
        let measure = measure.directed(analysis, better.as_deref());
        Ok(Self { configs, runs, others, measure, other_clocks })
    }

    pub fn lost_runs(&self, analysis: &Analysis) -> Result<Vec<RunKey>> {
        analysis.lost_runs(self.runs.iter().flatten().copied())
    }

    fn by<'s>(&'s self, measure: &'s Measure) -> Comparison<'s> {
        Comparison::new(
            self.configs.clone(),
            self.runs.each_ref().map(Vec::as_slice),
            measure,
            &self.others,
        )
    }

    /// Also notes the runs that its ratio leaves out, and what the other clocks say.
    pub fn compare(&self, analysis: &Analysis) -> Comparison<'_> {
        let comparison = self.by(&self.measure);
        if self.others.vary() {
            self.note_other_factors(analysis, &comparison);
        }
        comparison.note_left_out(analysis);
        if let pending @ 1.. = self.runs.iter().flatten().filter(|run| run.is_pending()).count() {
            analysis.note(format!("left out, not yet ended: {}", count(pending, "run")));
        }
        for other in self.other_clocks.iter().map(|own| self.by(own)) {
            let ratio = other.finished.interval().exp();
            let verdict = if other.finished.p() < LEVEL { "" } else { ", which is within noise" };
            if other.finished.has_interval() {
                analysis.note(format!(
                    "by --metric '{}' the ratio is {:.3} ({:.3} to {:.3}, n = {}){verdict}",
                    other.measure.name, ratio.value, ratio.low, ratio.high, other.n
                ));
            }
        }
        comparison
    }

    fn note_other_factors(&self, analysis: &Analysis, comparison: &Comparison<'_>) {
        let others = factors::levels(self.runs.iter().flatten().map(|run| self.others.of(run)));
        let names = others.iter().filter(|own| own.1.len() > 1).map(|own| format!("`{}`", own.0));
        analysis.note(format!(
            "a pair shares its instance and {}, and the total pools over them",
            list(names, 10)
        ));
        // One instance's pairs may change alike, so they say less of other instances than their number.
        let of_instance = |pairs: &[Pair<'_>]| {
            pairs.iter().filter_map(|own| own.finished).map(log_ratio).collect::<Moments>()
        };
        let instances = comparison.pairs.chunk_by(|a, b| a.instance == b.instance).map(of_instance);
        let means: Moments =
            instances.filter(|own| own.n > 0).map(|own| own.sample().mean).collect();
        if comparison.verdict().is_some() && means.mean().p() >= LEVEL {
            analysis.note(format!(
                "the verdict is about these {} instances; they differ too much, or are too few, to show it of others",
                means.n
            ));
        }
    }

    /// The same by elapsed time, where that is another clock.
    pub fn by_elapsed_time(&self) -> Option<Comparison<'_>> {
        let elapsed = self.other_clocks.iter().find(|own| own.is_elapsed)?;
        Some(self.by(elapsed)).filter(|own| own.n > 0)
    }
}

/// The total, and the functions that explain it.
pub fn by_function<'s>(
    analysis: &Analysis,
    subject: &'s Subject<'_>,
) -> Result<(Comparison<'s>, Vec<FunctionChange>)> {
    let comparison = subject.compare(analysis);
    comparison.check_paired()?;
    let functions = functions::explain(analysis, &comparison)?;
    let culprit = sentence::culprit(analysis, &comparison, &functions)?;
    let (instances, elapsed) = (instances::judge(&comparison), subject.by_elapsed_time());
    let is_named =
        |own: &&InstanceChange<'_>| own.verdict.is_some() && own.verdict != comparison.verdict();
    instances::note_single_runs(analysis, instances.iter().filter(is_named));
    analysis.conclude(sentence::of_total(
        &comparison,
        culprit.as_deref(),
        &instances,
        elapsed.as_ref(),
    ));
    Ok((comparison, functions))
}

/// Each finished pair, and for one that changed the group with the largest part in that.
pub fn by_instance<'c>(
    analysis: &Analysis,
    comparison: &'c Comparison<'_>,
) -> Result<Vec<(InstanceChange<'c>, Option<u32>)>> {
    comparison.check_paired()?;
    let changes = instances::judge(comparison);
    analysis.conclude(sentence::of_instances(comparison, &changes));
    instances::note_single_runs(analysis, changes.iter().filter(|own| own.verdict.is_some()));
    let explained = |own: InstanceChange<'c>| {
        let part = functions::largest_part(
            analysis,
            own.verdict.map(|_| own.pair).into_iter(),
            comparison.measure,
        )?;
        Ok((own, part.map(|(group, _)| group)))
    };
    changes.into_iter().map(explained).collect()
}
