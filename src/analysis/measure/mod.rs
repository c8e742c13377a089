//! `--metric`: the one number by which a run is judged.

mod choice;

use std::collections::HashMap;
use std::sync::LazyLock;

use anyhow::{Result, bail};
use itertools::Itertools;
use regex::Regex;

use super::Analysis;
use super::pooling::pooling_weight;
use crate::campaign::pool::Mean;
use crate::campaign::run::Run;
use crate::profile::event::Role;
use crate::profile::metric::{
    CPI_RATE, ELAPSED_TIME, Unit, is_named_like_a_ratio, is_named_like_a_time, leaf,
};
use crate::profile::table::MetricSelector;
use crate::wording::{count, list};

/// By run id.
pub type Values = HashMap<i64, f64>;

/// The time that a question prefers where no metric is named.
#[derive(Clone, Copy, PartialEq)]
pub enum Clock {
    Cpu,
    Elapsed,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// CPU time, or the weight that stands for it, which functions have a part in.
    Profile,
    Report(Unit),
    Tag,
}

pub struct Measure {
    /// As --metric takes it.
    pub name: String,
    source: Source,
    values: Values,
    /// The step to which the values were rounded, or 0.
    resolution: f64,
    pub is_better_higher: bool,
    pub is_elapsed: bool,
}

const CPU_TIME_NAME: &str = "CPU time";

impl Measure {
    fn new(name: &str, source: Source, values: Values) -> Self {
        let is_multiple = |step: &f64| {
            values.values().all(|value| (value / step - (value / step).round()).abs() < 1e-6)
        };
        let resolution = match source {
            Source::Profile | Source::Report(Unit::Count) => None,
            _ => [1.0, 0.1, 0.01, 0.001].into_iter().find(is_multiple),
        };
        let resolution = resolution.unwrap_or(0.0);
        Self {
            name: name.to_owned(),
            source,
            values,
            resolution,
            is_better_higher: false,
            is_elapsed: name == ELAPSED_TIME,
        }
    }

    /// For questions that add or divide values, which a sign would turn round.
    pub fn not_negative(self, runs: &[&Run]) -> Result<Self> {
        let is_negative = |run: &&&Run| self.of_finished(run).is_some_and(|own| own < 0.0);
        match runs.iter().find(is_negative) {
            None => Ok(self),
            Some(run) => bail!(
                "{} is negative for {}\n  fix: if that marks a failure, give the run a status other than `ok`; or choose another --metric",
                self.words(),
                run.key
            ),
        }
    }

    /// Takes `better`, which is `higher` or `lower`, or else judges by the name and says so.
    pub fn directed(mut self, analysis: &Analysis, better: Option<&str>) -> Self {
        self.is_better_higher =
            better.map_or(self.is_named_like_an_output(), |own| own == "higher");
        let is_cost =
            self.is_time() || matches!(self.source, Source::Profile | Source::Report(Unit::Count));
        if better.is_none() && (self.is_better_higher || !is_cost) {
            let [taken, other] =
                if self.is_better_higher { ["higher", "lower"] } else { ["lower", "higher"] };
            analysis.note(format!(
                "a {taken} {} counts as faster; if it is not, add --better {other}",
                self.words()
            ));
        }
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

    /// 1 where more is slower, and -1 where it is faster.
    pub fn direction(&self) -> f64 {
        if self.is_better_higher { -1.0 } else { 1.0 }
    }

    pub fn is_of_profiles(&self) -> bool {
        self.source == Source::Profile
    }

    /// Whether it is an event or a time that reports may give per function.
    pub fn may_be_per_function(&self) -> bool {
        matches!(self.source, Source::Report(unit) if unit.adds())
    }

    /// Finds it among a report's columns, whatever the profiler calls the counts of `runs`.
    pub fn selector(&self) -> MetricSelector<'_> {
        match self.name.as_str() {
            "clockticks" => MetricSelector::Role(Role::Clockticks),
            "instructions" => MetricSelector::Role(Role::Instructions),
            name => MetricSelector::Metric(name),
        }
    }

    /// Of a tag, only the name can tell.
    pub fn is_time(&self) -> bool {
        match self.source {
            Source::Profile => self.name == CPU_TIME_NAME,
            Source::Report(unit) => matches!(unit, Unit::Seconds | Unit::Elapsed),
            Source::Tag => is_named_like_a_time(&self.name) && !is_named_like_a_ratio(&self.name),
        }
    }

    /// Its name within a sentence.
    pub fn words(&self) -> String {
        match self.name.as_str() {
            CPU_TIME_NAME => CPU_TIME_NAME.into(),
            _ if self.is_elapsed => "elapsed time".into(),
            name => format!("`{name}`"),
        }
    }

    /// The least variance of the logarithm of a run's value: 1/k, if it is a count of k samples.
    pub fn sampling_variance(&self, run: &Run) -> f64 {
        let is_counted =
            self.source == Source::Profile && (run.is_timed() || run.cpu_time.is_none());
        if is_counted && run.samples > 0.0 { 1.0 / run.samples } else { 0.0 }
    }

    /// The same from rounding, which repeats do not average away.
    pub fn rounding_variance(&self, value: f64) -> f64 {
        (self.resolution / value).powi(2) / 12.0
    }

    /// Whether it is a time or a count, and not a percentage or a rate.
    pub fn adds(&self) -> bool {
        match self.source {
            Source::Tag => !is_named_like_a_ratio(&self.name),
            source => !matches!(source, Source::Report(Unit::Percent | Unit::Ratio)),
        }
    }

    /// A run's weight in a mean over `runs`, which is 1 if the metric adds. That of CPI is its instructions.
    pub fn pooling_weight<'a>(
        &self,
        analysis: &'a Analysis,
        runs: &[&Run],
    ) -> Result<impl Fn(&Run) -> f64 + use<'a>> {
        let is_cpi = self.name == "cpi" || leaf(&self.name) == CPI_RATE;
        let weight =
            pooling_weight(analysis, runs, if is_cpi { "instructions" } else { "clockticks" })?;
        let adds = self.adds();
        Ok(move |run: &Run| if adds { 1.0 } else { weight(run) })
    }

    /// The sum over instances of the mean of their repeats. A percentage or a rate is instead pooled.
    pub fn combined(&self, analysis: &Analysis, instances: &[&[&Run]]) -> Result<f64> {
        let weighted = instances.iter().flat_map(|runs| runs.iter().map(|run| (*run, runs.len())));
        let values =
            weighted.map(|(run, repeats)| (run, self.values[&run.id], 1.0 / repeats as f64));
        if self.adds() {
            return Ok(values.map(|(_, value, part)| value * part).sum());
        }
        let (weight, mut mean) =
            (self.pooling_weight(analysis, &instances.concat())?, Mean::default());
        values.for_each(|(run, value, part)| mean.add(value, weight(run) * part));
        Ok(mean.value())
    }

    /// Fails unless one of `runs` finished with a value that `counts`, and notes those that did not.
    pub fn check_any(
        &self,
        analysis: &Analysis,
        runs: &[&Run],
        counts: fn(f64) -> bool,
    ) -> Result<()> {
        let reason = |run: &&Run| match self.of(run) {
            _ if !run.is_finished() => Some(format!("status {}", run.status)),
            None => Some(format!("no {}", self.words())),
            Some(value) => (!counts(value)).then(|| format!("no {} above 0", self.words())),
        };
        let left_out =
            runs.iter().filter_map(|run| Some((reason(run)?, &run.key.instance))).into_group_map();
        let reasons = left_out.iter().sorted().map(|(reason, instances)| {
            format!(
                "{} with {reason} ({})",
                count(instances.len(), "run"),
                list(instances.iter().dedup(), 5)
            )
        });
        let reasons = reasons.collect_vec();
        if left_out.values().map(Vec::len).sum::<usize>() == runs.len() {
            bail!(
                "no finished run has a value of {}\n  cause: there are {}\n  fix: choose another --metric; `hotspotdb status` shows the runs",
                self.words(),
                if runs.is_empty() { "no runs".into() } else { reasons.join(", and ") }
            );
        }
        reasons.iter().for_each(|reason| analysis.note(format!("left out: {reason}")));
        Ok(())
    }
}
