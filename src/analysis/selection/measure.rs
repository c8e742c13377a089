//! The one number by which a run is judged.

use std::sync::LazyLock;

use anyhow::{Result, bail};
use itertools::Itertools;
use regex::Regex;

use crate::analysis::notes::{Note, Notes};
use crate::analysis::refusal::Refusal;
use crate::analysis::source::{RunValues, Source};
use crate::analysis::terms::MeasureName;
use crate::campaign::pool::Mean;
use crate::campaign::run::Run;
use crate::profile::event::Role;
use crate::profile::metric::{
    CPI_RATE, ELAPSED_TIME, Unit, is_named_like_a_ratio, is_named_like_a_time, leaf,
};
use crate::profile::table::MetricSelector;

const CPU_TIME_NAME: &str = "CPU time";

/// Where the values come from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    /// CPU time, or the weight that stands for it. Functions have a part in it.
    Profile,
    Report(Unit),
    Tag,
}

pub struct Measure {
    /// As --metric takes it.
    pub name: String,
    origin: Origin,
    values: RunValues,
    /// The step to which the values were rounded, or 0.
    resolution: f64,
    pub is_better_higher: bool,
    pub is_elapsed: bool,
}

impl Measure {
    pub(super) fn new(name: &str, origin: Origin, values: RunValues) -> Self {
        let divides_all = |step: &f64| {
            values.values().all(|value| (value / step - (value / step).round()).abs() < 1e-6)
        };
        let resolution = match origin {
            Origin::Profile | Origin::Report(Unit::Count) => 0.0,
            _ => [1.0, 0.1, 0.01, 0.001].into_iter().find(divides_all).unwrap_or(0.0),
        };
        let is_elapsed = name == ELAPSED_TIME;
        Self { name: name.into(), origin, values, resolution, is_better_higher: false, is_elapsed }
    }

    /// CPU time, unless no run has it and all have the same other weight.
    pub fn of_profiles(runs: &[&Run]) -> Self {
        let sampled = runs.iter().filter(|run| run.is_sampled());
        match sampled.clone().map(|run| &run.weight_metric).all_equal_value() {
            Ok(name) if runs.iter().all(|run| run.cpu_time.is_none()) => {
                Self::new(name, Origin::Profile, sampled.map(|run| (run.id, run.weight)).collect())
            }
            _ => {
                let times = runs.iter().filter_map(|run| Some((run.id, run.cpu_time?)));
                Self::new(CPU_TIME_NAME, Origin::Profile, times.collect())
            }
        }
    }

    /// For analyses that add or divide values, where a sign would reverse the result.
    pub fn require_not_negative(self, runs: &[&Run]) -> Result<Self> {
        match runs.iter().find(|run| self.of_finished(run).is_some_and(|value| value < 0.0)) {
            None => Ok(self),
            Some(run) => bail!(Refusal::NegativeValue(self.display_name(), run.key.clone())),
        }
    }

    /// Takes `better`, which is `higher` or `lower`. Without it, the name decides, with a note.
    pub fn directed(mut self, better: Option<&str>, notes: &mut Notes) -> Self {
        let is_better_higher =
            better.map_or_else(|| self.is_named_like_an_output(), |better| better == "higher");
        let is_cost =
            self.is_time() || matches!(self.origin, Origin::Profile | Origin::Report(Unit::Count));
        if better.is_none() && (is_better_higher || !is_cost) {
            notes.push(Note::AssumedDirection { measure: self.display_name(), is_better_higher });
        }
        self.is_better_higher = is_better_higher;
        self
    }

    pub fn is_named_like_an_output(&self) -> bool {
        static OUTPUTS: LazyLock<Regex> = LazyLock::new(|| {
            let words = r"throughput|bandwidth|flops|teps|speed|efficiency|utili[sz]|retiring|per[ _-]?(cycle|sec)|/s(ec)?\b";
            let short = r"\b(ipc|[qfrt]ps|[kmgt]?bps|iops)\b";
            Regex::new(&format!("(?i-u){words}|{short}")).expect("the pattern is valid")
        });
        OUTPUTS.is_match(&self.name)
    }

    pub fn of(&self, run: &Run) -> Option<f64> {
        self.values.get(&run.id).copied()
    }

    pub fn of_finished(&self, run: &Run) -> Option<f64> {
        self.of(run).filter(|_| run.is_finished())
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// 1 where more is slower, and -1 where more is faster.
    pub fn direction(&self) -> f64 {
        if self.is_better_higher { -1.0 } else { 1.0 }
    }

    pub fn is_of_profiles(&self) -> bool {
        self.origin == Origin::Profile
    }

    /// Whether it is an event or a time that reports may give per function.
    pub fn may_be_per_function(&self) -> bool {
        self.is_of_profiles() || matches!(self.origin, Origin::Report(unit) if unit.adds())
    }

    /// Finds it among a report's columns, whatever the profiler calls the counts of the view `runs`.
    pub fn selector(&self) -> MetricSelector<'_> {
        match self.name.as_str() {
            "clockticks" => MetricSelector::Role(Role::Clockticks),
            "instructions" => MetricSelector::Role(Role::Instructions),
            name => MetricSelector::Metric(name),
        }
    }

    /// A tag has no unit, so its name decides.
    pub fn is_time(&self) -> bool {
        match self.origin {
            Origin::Profile => self.name == CPU_TIME_NAME,
            Origin::Report(unit) => matches!(unit, Unit::Seconds | Unit::Elapsed),
            Origin::Tag => is_named_like_a_time(&self.name) && !is_named_like_a_ratio(&self.name),
        }
    }

    pub fn display_name(&self) -> MeasureName {
        match self.name.as_str() {
            CPU_TIME_NAME => MeasureName::CpuTime,
            _ if self.is_elapsed => MeasureName::Elapsed,
            name => MeasureName::Other(name.to_owned()),
        }
    }

    /// The least variance of the logarithm of a run's value: 1/k, if it is a count of k samples.
    pub fn sampling_variance(&self, run: &Run) -> f64 {
        let is_counted = self.is_of_profiles() && (run.is_timed() || run.cpu_time.is_none());
        if is_counted && run.samples > 0.0 { 1.0 / run.samples } else { 0.0 }
    }

    /// The same from rounding, which repeats do not average away.
    pub fn rounding_variance(&self, value: f64) -> f64 {
        (self.resolution / value).powi(2) / 12.0
    }

    /// Whether it is a time or a count, and not a percentage or a rate.
    pub fn adds(&self) -> bool {
        match self.origin {
            Origin::Tag => !is_named_like_a_ratio(&self.name),
            origin => !matches!(origin, Origin::Report(Unit::Percent | Unit::Ratio)),
        }
    }

    /// Gives a run's weight in a mean over `runs`: 1 if the metric adds, its instructions for CPI,
    /// and otherwise its clockticks.
    pub fn pooling_weight<'s>(
        &self,
        source: &'s Source,
        runs: &[&Run],
    ) -> Result<impl Fn(&Run) -> f64 + use<'s>> {
        let is_cpi = self.name == "cpi" || leaf(&self.name) == CPI_RATE;
        let weight = weight_by(source, runs, if is_cpi { "instructions" } else { "clockticks" })?;
        let adds = self.adds();
        Ok(move |run: &Run| if adds { 1.0 } else { weight(run) })
    }

    /// The sum over instances of the mean of their repeats. A percentage or a rate is instead pooled.
    pub fn combined(&self, source: &Source, instances: &[&[&Run]]) -> Result<f64> {
        let values = instances.iter().flat_map(|repeats| {
            repeats.iter().map(|&run| (run, self.values[&run.id], 1.0 / repeats.len() as f64))
        });
        if self.adds() {
            return Ok(values.map(|(_, value, part)| value * part).sum());
        }
        let (weight, mut mean) =
            (self.pooling_weight(source, &instances.concat())?, Mean::default());
        values.for_each(|(run, value, part)| mean.add(value, weight(run) * part));
        Ok(mean.value())
    }
}

/// Gives the weight of a run's percentage: `count` if all `runs` have it, else CPU time, else 1.
pub fn weight_by<'s>(
    source: &'s Source,
    runs: &[&Run],
    count: &str,
) -> Result<impl Fn(&Run) -> f64 + use<'s>> {
    let counts = source.whole_run_values()?.get(count);
    let counts = counts.filter(|counts| runs.iter().all(|run| counts.contains_key(&run.id)));
    let are_timed = runs.iter().all(|run| run.cpu_time.is_some());
    Ok(move |run: &Run| {
        let count = counts.and_then(|counts| counts.get(&run.id).copied());
        count.or(run.cpu_time.filter(|_| are_timed)).unwrap_or(1.0)
    })
}
