//! The one number by which a run is judged.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use anyhow::{Result, bail};
use itertools::Itertools;
use regex::Regex;

use super::repeats::{divisors, repeats};
use crate::analysis::notes::{Note, Notes};
use crate::analysis::refusal::Refusal;
use crate::analysis::source::conditions::Conditions;
use crate::analysis::source::{RunValues, Source};
use crate::analysis::terms::{MeasureName, Reason};
use crate::campaign::outcome::Outcome;
use crate::campaign::pool::Mean;
use crate::campaign::run::Run;
use crate::profile::event::{EventName, Role};
use crate::profile::metric::{
    CPI_RATE, ELAPSED_TIME, SAMPLES, Unit, WALL_METRICS, WALL_TIME, WEIGHT, is_named_like_a_ratio,
    is_named_like_a_time, leaf, normalised,
};
use crate::profile::table::MetricSelector;

const CPU_TIME_NAME: &str = "CPU time";
/// A random count with this mean is 0 in 2% of runs.
const FEW_EVENTS: f64 = 4.0;
/// Wall time up to this many times the measured CPU time stands for that.
const MOST_WALL_TIME_OF_WORK: f64 = 1.25;

/// Where the values come from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    /// CPU time, or the weight that stands for it. Functions have a part in it.
    Profile,
    Report(Unit),
    Tag,
    Expression,
}

/// What is known about the measure of an expression.
pub(super) struct Derivation {
    /// Without features and factors.
    pub operands: Vec<Measure>,
    pub adds: bool,
    /// Whether it is better when higher, if that is known.
    pub is_output: Option<bool>,
    /// For a run whose value is 0 only because a time is: its value with half a step of that time.
    pub stand_ins: RunValues,
    /// For a finished run that has every operand but no value: the operand whose 0 is the cause.
    pub undefined: HashMap<i64, Option<String>>,
    /// Whether some timeouts have values, which are then lower bounds.
    pub has_bounds: bool,
    /// The least variance of the logarithm of each run's value.
    pub variances: RunValues,
    /// For a pooled mean: the denominator of a quotient, and otherwise 1.
    pub weights: RunValues,
}

#[derive(Clone)]
pub struct Measure {
    /// As --metric takes it.
    pub name: String,
    origin: Origin,
    values: Arc<RunValues>,
    /// The step to which the values were rounded, or 0.
    resolution: f64,
    /// What a time of 0 counts as in a ratio: half a sample or rounding step.
    half_step: f64,
    /// Whether a value of 0 is a count of no samples.
    is_sampled: bool,
    pub is_better_higher: bool,
    pub has_stated_direction: bool,
    pub is_elapsed: bool,
    /// From a tag or from `--extract`, so that only its name tells what it is.
    pub is_users: bool,
    /// Whether it is known to grow while a run lasts, so that a timeout gives a lower bound.
    pub is_cost: bool,
    pub conditions: Arc<Conditions>,
    derivation: Option<Arc<Derivation>>,
}

impl Measure {
    pub(super) fn new(name: &str, origin: Origin, values: RunValues) -> Self {
        let divides_all = |step: &f64| {
            values.values().all(|value| (value / step - (value / step).round()).abs() < 1e-6)
        };
        let step = [1.0, 0.1, 0.01, 0.001].into_iter().find(divides_all);
        let is_exact = matches!(origin, Origin::Profile | Origin::Report(Unit::Count));
        let smallest = values.values().copied().filter(|value| *value > 0.0).reduce(f64::min);
        let mut measure = Self {
            name: name.into(),
            origin,
            values: Arc::new(values),
            resolution: step.filter(|_| !is_exact).unwrap_or(0.0),
            half_step: smallest.map_or(0.0, |smallest| step.unwrap_or(smallest.min(0.001)) / 2.0),
            is_sampled: false,
            is_better_higher: false,
            has_stated_direction: false,
            is_elapsed: name == ELAPSED_TIME,
            is_users: origin == Origin::Tag,
            is_cost: false,
            conditions: Arc::default(),
            derivation: None,
        };
        measure.is_cost = measure.is_time() || is_exact;
        measure
    }

    pub(super) fn derived(name: &str, values: RunValues, derivation: Derivation) -> Self {
        Self {
            resolution: 0.0,
            is_users: true,
            is_cost: derivation.has_bounds,
            derivation: Some(Arc::new(derivation)),
            ..Self::new(name, Origin::Expression, values)
        }
    }

    /// The same measure with other values for these runs, and none for the others.
    pub fn with_values(&self, values: RunValues) -> Self {
        Self { values: Arc::new(values), ..self.clone() }
    }

    /// Wall time if all profiles have it, or more runs than have CPU time. Otherwise CPU time, unless no
    /// run has it and all have the same other weight.
    pub fn of_profiles(runs: &[&Run]) -> Self {
        let sampled = runs.iter().filter(|run| run.is_sampled());
        let with_cpu_time = runs.iter().filter(|run| run.cpu_time.is_some()).count();
        let with_wall_time = sampled.clone().filter(|run| run.has_wall_time()).count();
        match sampled.map(|run| &run.weight_metric).all_equal_value() {
            Ok(name) if with_cpu_time == 0 || name == WALL_TIME => Self::of_weights(runs, name),
            _ if with_wall_time > with_cpu_time => Self::of_weights(runs, WALL_TIME),
            _ => Self::of_cpu_times(runs),
        }
    }

    /// Of the runs whose shares are of `metric`.
    pub(super) fn of_weights(runs: &[&Run], metric: &str) -> Self {
        let weighed = runs.iter().filter(|run| run.is_sampled() && run.weight_metric == metric);
        Self::sampled(metric, weighed.map(|run| (run.id, run.weight)).collect(), runs)
    }

    pub(super) fn of_cpu_times(runs: &[&Run]) -> Self {
        let times = runs.iter().filter_map(|run| Some((run.id, run.cpu_time?)));
        Self::sampled(CPU_TIME_NAME, times.collect(), runs)
    }

    fn sampled(name: &str, values: RunValues, runs: &[&Run]) -> Self {
        let (measure, sampled) =
            (Self::new(name, Origin::Profile, values), runs.iter().filter(|run| run.is_sampled()));
        let periods = sampled.filter_map(|run| Some(measure.of(run)? / measure.samples(run)?));
        match periods.reduce(f64::min) {
            Some(period) => Self { half_step: period / 2.0, is_sampled: true, ..measure },
            None => measure,
        }
    }

    pub(super) fn of_listed_cpu_times(values: RunValues) -> Self {
        Self { is_users: false, ..Self::new(CPU_TIME_NAME, Origin::Tag, values) }
    }

    /// For analyses that add or divide values, where a sign would reverse the result.
    pub fn require_not_negative(self, runs: &[&Run]) -> Result<Self> {
        match runs.iter().find(|run| self.of_finished(run).is_some_and(|value| value < 0.0)) {
            None => Ok(self),
            Some(run) => bail!(Refusal::NegativeValue(self.display_name(), run.key.clone())),
        }
    }

    /// Takes `better`, which is `higher` or `lower`. Without it, a name such as `gflops` decides, with
    /// a note.
    pub fn directed(mut self, better: Option<&str>, notes: &mut Notes) -> Self {
        let is_better_higher =
            better.map_or_else(|| self.is_named_like_an_output(), |better| better == "higher");
        if better.is_none() && is_better_higher {
            notes.push(Note::AssumedDirection { measure: self.display_name(), is_better_higher });
        }
        self.has_stated_direction = better.is_some();
        self.is_better_higher = is_better_higher;
        let is_declared_cost = better.is_some() && self.adds() && self.derivation.is_none();
        self.is_cost = !is_better_higher && (self.is_cost || is_declared_cost);
        self
    }

    /// Whether a change can be called better or worse: by `--better`, by its kind or by its name.
    pub fn is_directed(&self) -> bool {
        match &self.derivation {
            _ if self.has_stated_direction => true,
            Some(derivation) => derivation.is_output.is_some(),
            None => self.has_known_direction() || self.is_time() || self.is_named_like_an_output(),
        }
    }

    /// For an answer whose columns need a direction, even if none is known.
    pub fn note_guessed_direction(&self, notes: &mut Notes) {
        let note = Note::AssumedDirection { measure: self.display_name(), is_better_higher: false };
        notes.push_if(!self.is_directed(), note);
    }

    /// Times, counts of events, CPI and memory are better when lower.
    pub fn has_known_direction(&self) -> bool {
        !self.is_users && (self.adds() || self.name == "cpi")
    }

    /// By the whole words of its name. An expression goes by its operands.
    pub fn is_named_like_an_output(&self) -> bool {
        static OUTPUTS: LazyLock<Regex> = LazyLock::new(|| {
            let words = "throughput|bandwidth|speed|speedup|efficiency|utili[sz]ation|retiring";
            let units = "[kmgtp]?(flops|teps|bps|iops)|ipc|[qfrt]ps|per (cycle|s|sec|second)";
            Regex::new(&format!(r"(?-u)\b({words}|{units})\b|/s(ec)?\b"))
                .expect("the pattern is valid")
        });
        match &self.derivation {
            Some(derivation) => derivation.is_output == Some(true),
            None => !self.has_known_direction() && OUTPUTS.is_match(&normalised(&self.name)),
        }
    }

    /// Whether the processor or its load may change it. A count of instructions stays the same, and so
    /// does a user's metric on which all repeats agree.
    pub fn depends_on_machine(&self, runs: &[&Run]) -> bool {
        let is_constant = |runs: &[&Run]| runs.iter().map(|run| self.of(run)).all_equal();
        let mut repeated = repeats(runs).filter(|runs| runs.len() > 1).peekable();
        match self.origin {
            _ if let Some(derivation) = &self.derivation => {
                derivation.operands.iter().any(|operand| operand.depends_on_machine(runs))
            }
            _ if self.is_users => repeated.peek().is_none() || !repeated.all(is_constant),
            Origin::Profile | Origin::Report(Unit::Count) => !self.is_count(),
            _ => true,
        }
    }

    /// Whether it counts events other than cycles, or bytes.
    pub fn is_count(&self) -> bool {
        if let Some(derivation) = &self.derivation {
            return derivation.operands.iter().all(Self::is_count);
        }
        let role = EventName::parse(&self.name).role().map(|event| event.role);
        matches!(self.origin, Origin::Profile | Origin::Report(Unit::Count))
            && !self.is_users
            && ![CPU_TIME_NAME, SAMPLES, WEIGHT].contains(&&*self.name)
            && !self.is_wall_time()
            && !matches!(role, Some(Role::CpuTime | Role::Clockticks))
    }

    pub(super) fn is_cycles(&self) -> bool {
        let role = EventName::parse(&self.name).role().map(|event| event.role);
        self.name == "clockticks" || role == Some(Role::Clockticks)
    }

    pub fn of(&self, run: &Run) -> Option<f64> {
        self.values.get(&run.id).copied()
    }

    pub fn of_finished(&self, run: &Run) -> Option<f64> {
        self.of(run).filter(|_| run.is_finished())
    }

    /// Why a finished run has no value.
    pub fn why_no_value(&self, run: &Run) -> Reason {
        match self.derivation.as_ref().and_then(|derivation| derivation.undefined.get(&run.id)) {
            Some(zero) => Reason::Undefined { measure: self.display_name(), zero: zero.clone() },
            None => Reason::NoValue(self.display_name()),
        }
    }

    /// What a run's 0 stands for, if that is any time below the first sample or rounding step.
    fn stand_in(&self, run: &Run) -> Option<f64> {
        match &self.derivation {
            Some(derivation) => derivation.stand_ins.get(&run.id).copied(),
            None => (self.is_time() || self.is_sampled).then_some(self.half_step),
        }
    }

    /// Whether a run's value is exactly 0, as a count can be. That is data, but it has no logarithm.
    pub fn is_zero(&self, run: &Run) -> bool {
        self.of(run) == Some(0.0) && self.stand_in(run).is_none()
    }

    /// Its value for a ratio or a logarithm.
    pub fn positive(&self, run: &Run) -> Option<f64> {
        let value = self.of(run)?;
        if value == 0.0 { self.stand_in(run) } else { Some(value) }.filter(|value| *value > 0.0)
    }

    /// The same, or an exact 0.
    pub fn positive_or_zero(&self, run: &Run) -> Option<f64> {
        self.positive(run).or(self.is_zero(run).then_some(0.0))
    }

    /// A value that may be 0 in another run by chance: a rounding step, or a few events that the
    /// system counted. The whole numbers that a program prints are exact.
    pub fn noise_near_zero(&self) -> f64 {
        match self.is_users {
            _ if self.resolution > 0.0 && self.resolution < 1.0 => self.resolution,
            true => 0.0,
            false => FEW_EVENTS,
        }
    }

    /// What a run that timed out had reached, else its time limit. What a crash had reached is too
    /// little to tell anything.
    pub fn lower_bound(&self, run: &Run) -> Option<f64> {
        if !self.is_cost || run.outcome != Outcome::Timeout {
            return None;
        }
        let limit = self.conditions.time_limits.get(&run.id).filter(|_| self.is_elapsed);
        self.of(run).or(limit.copied()).filter(|bound| *bound > 0.0)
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

    /// In any unit.
    pub fn is_wall_time(&self) -> bool {
        WALL_METRICS.contains(&&*self.name)
    }

    /// Whether it is wall time that may grow with threads and ranks that only wait.
    pub fn counts_idle_time(&self, runs: &[&Run]) -> bool {
        let is_mostly_work = |run: &&Run| {
            let most = run.cpu_time.map(|time| time * MOST_WALL_TIME_OF_WORK);
            self.of(run).is_none_or(|time| Some(time) <= most)
        };
        self.is_wall_time() && !runs.iter().all(is_mostly_work)
    }

    /// A tag has no unit, so its name decides.
    pub fn is_time(&self) -> bool {
        match self.origin {
            Origin::Profile => [CPU_TIME_NAME, WALL_TIME].contains(&&*self.name),
            Origin::Report(unit) => matches!(unit, Unit::Seconds | Unit::Elapsed),
            Origin::Tag => is_named_like_a_time(&self.name) && !is_named_like_a_ratio(&self.name),
            Origin::Expression => false,
        }
    }

    pub fn display_name(&self) -> MeasureName {
        match self.name.as_str() {
            CPU_TIME_NAME => MeasureName::CpuTime,
            _ if self.is_elapsed => MeasureName::Elapsed,
            name => MeasureName::Other(name.to_owned()),
        }
    }

    /// The samples behind a run's value, if it is a count of samples.
    pub fn samples(&self, run: &Run) -> Option<f64> {
        let is_counted = self.is_of_profiles()
            && (run.is_timed() || run.cpu_time.is_none() || run.weight_metric == self.name);
        match is_counted && run.samples > 0.0 {
            true => Some(run.samples),
            false => (self.is_sampled && self.of(run) == Some(0.0)).then_some(0.0),
        }
    }

    /// The least variance of the logarithm of a run's value: 1/k, if it is a count of k samples.
    pub fn sampling_variance(&self, run: &Run) -> f64 {
        if let Some(derivation) = self.derivation.as_ref().filter(|_| self.of(run) != Some(0.0)) {
            return derivation.variances.get(&run.id).copied().unwrap_or(0.0);
        }
        let zero = || self.of(run).filter(|value| *value == 0.0 && !self.is_zero(run));
        let samples = self.samples(run).or_else(zero);
        samples.map_or(0.0, |samples| 1.0 / samples.max(1.0))
    }

    /// The same from rounding, which repeats do not average away. Only a name can suggest that a
    /// user's whole numbers are rounded times, and `--better` says to judge them as they are.
    pub fn rounding_variance(&self, value: f64) -> f64 {
        let is_exact = self.is_users && self.has_stated_direction && self.resolution == 1.0;
        if is_exact || value == 0.0 { 0.0 } else { (self.resolution / value).powi(2) / 12.0 }
    }

    /// Whether it is a time or a count, and not a percentage or a rate.
    pub fn adds(&self) -> bool {
        match self.origin {
            _ if let Some(derivation) = &self.derivation => derivation.adds,
            Origin::Tag => !is_named_like_a_ratio(&self.name),
            origin => !matches!(origin, Origin::Report(Unit::Percent | Unit::Ratio)),
        }
    }

    /// The counts that weigh its values, if it does not add: a quotient's denominators, the
    /// instructions for CPI, and otherwise the clockticks.
    pub fn pooling_counts<'s>(&'s self, source: &'s Source) -> Result<Option<&'s RunValues>> {
        let is_cpi = self.name == "cpi" || leaf(&self.name) == CPI_RATE;
        Ok(match &self.derivation {
            _ if self.adds() => None,
            Some(derivation) => Some(&derivation.weights),
            None if is_cpi => source.whole_run_values()?.get("instructions"),
            None => source.whole_run_values()?.get("clockticks"),
        })
    }

    /// Gives a run's weight in a mean over `runs`: 1 if the metric adds, and otherwise its pooling count.
    pub fn pooling_weight<'s>(
        &'s self,
        source: &'s Source,
        runs: &[&Run],
    ) -> Result<impl Fn(&Run) -> f64 + use<'s>> {
        let weight = weight_by(self.pooling_counts(source)?, runs);
        let adds = self.adds();
        Ok(move |run: &Run| if adds { 1.0 } else { weight(run) })
    }

    /// The sum over instances of the mean of their runs. A percentage or a rate is instead pooled.
    pub fn combined(&self, source: &Source, instances: &[&[&Run]]) -> Result<f64> {
        let values = instances.iter().flat_map(|runs| runs.iter().zip(divisors(runs)));
        let values = values.map(|(&run, divisor)| {
            (run, self.of(run).or(self.lower_bound(run)).unwrap_or(f64::NAN), 1.0 / divisor)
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

/// Gives the weight of a run's percentage: its count if all `runs` have one, else CPU time, else 1.
pub fn weight_by<'c>(
    counts: Option<&'c RunValues>,
    runs: &[&Run],
) -> impl Fn(&Run) -> f64 + use<'c> {
    let counts = counts.filter(|counts| runs.iter().all(|run| counts.contains_key(&run.id)));
    let are_timed = runs.iter().all(|run| run.cpu_time.is_some());
    move |run: &Run| {
        let count = counts.and_then(|counts| counts.get(&run.id).copied());
        count.or(run.cpu_time.filter(|_| are_timed)).unwrap_or(1.0)
    }
}
