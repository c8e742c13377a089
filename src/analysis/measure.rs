//! `--metric`: the one number by which a run is judged.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use anyhow::{Result, anyhow, bail};
use itertools::Itertools;
use regex::Regex;

use super::metrics::find_name;
use super::pooling::pooling_weight;
use super::{Analysis, cached};
use crate::campaign::pool::{Mean, pool};
use crate::campaign::run::Run;
use crate::profile::metric::{
    CPI_RATE, ELAPSED_TIME, Unit, is_named_like_a_ratio, is_named_like_a_time, leaf,
};
use crate::profile::table::{MetricSelector, Scope};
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
}

const CPU_TIME_NAME: &str = "CPU time";

fn plain(name: &str) -> String {
    name.to_lowercase().replace(['_', '-'], " ")
}

impl Analysis {
    /// A tag named like elapsed time stands in for it, where no report gives it.
    pub(super) fn whole_run_values(&self) -> Result<&BTreeMap<String, Values>> {
        cached(&self.whole_run_values, || {
            let mut all = self.snapshot.whole_run_values()?;
            let is_elapsed = |name: &str| ["elapsed", "elapsed time"].contains(&&*plain(name));
            let tagged = all.iter().filter(|own| is_elapsed(own.0)).flat_map(|own| own.1.clone());
            for (run, value) in tagged.collect_vec() {
                all.entry(ELAPSED_TIME.into()).or_default().entry(run).or_insert(value);
            }
            Ok(all)
        })
    }
}

impl Measure {
    /// The `typed` metric of `runs`. Without one it is the `clock`, unless more runs have the other.
    pub fn choose(
        analysis: &Analysis,
        runs: &[&Run],
        typed: Option<&str>,
        clock: Clock,
    ) -> Result<Self> {
        if !runs.is_empty() && !runs.iter().any(|run| run.is_finished()) {
            let statuses = list(runs.iter().map(|run| format!("`{}`", run.status)).unique(), 5);
            analysis.note(format!(
                "only the status `ok` counts as finished, and the runs have {statuses}"
            ));
        }
        if let Some(typed) = typed {
            return Self::named(analysis, runs, typed);
        }
        let (of_profiles, elapsed) = (Self::of_profiles(runs), Self::elapsed(analysis, runs)?);
        let covers = |own: &Self| {
            runs.iter().filter(|run| run.is_finished() && own.of(run).is_some()).count()
        };
        let measure = match elapsed {
            Some(own) if covers(&own) >= covers(&of_profiles) && clock == Clock::Elapsed => own,
            Some(own) if covers(&own) > 0 && covers(&of_profiles) == 0 => own,
            Some(own) if of_profiles.values.is_empty() => own,
            _ => of_profiles,
        };
        if measure.values.is_empty() {
            let factors = analysis.factor_levels();
            let names = analysis.whole_run_values()?.keys();
            let names = names.filter(|own| !factors.contains_key(own.as_str())).collect_vec();
            if let [only] = names[..] {
                analysis.note(format!("the metric is `{only}`, since the runs have no other"));
                return Self::of_whole_runs(analysis, runs, only);
            }
            let fix = match names.is_empty() {
                true => {
                    "load each run's profile, or give it a column `elapsed_time` in --runs".into()
                }
                false => {
                    format!("name one of these with --metric: {}", list(names, 20))
                }
            };
            bail!("no selected run has CPU time or elapsed time\n  fix: {fix}");
        }
        if clock == Clock::Cpu && measure.name != CPU_TIME_NAME {
            analysis.note(format!("no run has CPU time, so this compares {}", measure.name));
        }
        Ok(measure)
    }

    /// CPU time, unless no run has it and all have the same other weight.
    pub fn of_profiles(runs: &[&Run]) -> Self {
        let sampled = runs.iter().filter(|run| run.is_sampled());
        match sampled.clone().map(|run| &run.weight_metric).all_equal_value() {
            Ok(weight) if runs.iter().all(|run| run.cpu_time.is_none()) => Self::new(
                weight,
                Source::Profile,
                sampled.map(|run| (run.id, run.weight)).collect(),
            ),
            _ => {
                let times = runs.iter().filter_map(|run| Some((run.id, run.cpu_time?)));
                Self::new(CPU_TIME_NAME, Source::Profile, times.collect())
            }
        }
    }

    pub fn elapsed(analysis: &Analysis, runs: &[&Run]) -> Result<Option<Self>> {
        let has_it = analysis.whole_run_values()?.contains_key(ELAPSED_TIME);
        has_it.then(|| Self::of_whole_runs(analysis, runs, ELAPSED_TIME)).transpose()
    }

    fn named(analysis: &Analysis, runs: &[&Run], typed: &str) -> Result<Self> {
        let whole_run = analysis.whole_run_values()?.keys().cloned().collect_vec();
        let exact = |names: &[String]| {
            let alike = || names.iter().find(|name| name.eq_ignore_ascii_case(typed));
            names.iter().find(|name| *name == typed).or_else(alike).cloned()
        };
        let plain = plain(typed);
        if ["cpu time", "time"].contains(&&*plain) {
            let own = Self::of_profiles(runs);
            if exact(&whole_run).is_none() || plain != "time" && !own.values.is_empty() {
                return Self::choose(analysis, runs, None, Clock::Cpu);
            }
        }
        if plain.starts_with("elapsed")
            && (plain == "elapsed" || exact(&whole_run).is_none())
            && let Some(elapsed) = Self::elapsed(analysis, runs)?
        {
            return Ok(elapsed);
        }
        if let Some(name) = exact(&whole_run) {
            return Self::of_whole_runs(analysis, runs, &name);
        }
        let of_functions = analysis.function_metric_names(|_| true)?;
        let name = match exact(&of_functions) {
            Some(name) => name,
            None => find_name("metric", typed, &whole_run).or_else(|_| {
                let all = whole_run.iter().chain(&of_functions).unique().cloned().collect_vec();
                find_name("metric", typed, &all).map_err(|error| {
                    anyhow!("{error}\n  fix: load each run's `perf stat` output or VTune summary, or give it as a column of --runs")
                })
            })?,
        };
        match whole_run.contains(&name) {
            true => Self::of_whole_runs(analysis, runs, &name),
            false => Self::over_functions(analysis, runs, &name),
        }
    }

    pub fn of_whole_runs(analysis: &Analysis, runs: &[&Run], name: &str) -> Result<Self> {
        let all = &analysis.whole_run_values()?[name];
        let mut source = match name {
            "cpi" => Source::Report(Unit::Ratio),
            "clockticks" | "instructions" => Source::Report(Unit::Count),
            _ => Source::Tag,
        };
        if let Some(run) = runs.iter().find(|run| all.contains_key(&run.id))
            && let Some(parts) =
                analysis.profile(run)?.series(Scope::WholeRun, MetricSelector::Metric(name))
        {
            source = Source::Report(parts[0].unit);
        }
        let values = runs.iter().filter_map(|run| Some((run.id, *all.get(&run.id)?)));
        Ok(Self::new(name, source, values.collect()))
    }

    /// A count is summed over the functions, and a percentage or a rate is pooled.
    fn over_functions(analysis: &Analysis, runs: &[&Run], name: &str) -> Result<Self> {
        let (mut values, mut unit) = (Values::new(), Unit::Count);
        for run in runs {
            let profile = analysis.profile(run)?;
            if let Some(parts) = profile.series(Scope::Functions, MetricSelector::Metric(name)) {
                unit = parts[0].unit;
                let value = match unit.adds() {
                    true => crate::campaign::run_profile::total(&parts),
                    false => pool(&parts, 1, |_, _| 0)[0],
                };
                values.extend(value.is_finite().then_some((run.id, value)));
            }
        }
        Ok(Self::new(name, Source::Report(unit), values))
    }

    fn new(name: &str, source: Source, values: Values) -> Self {
        let is_multiple = |step: &f64| {
            values.values().all(|value| (value / step - (value / step).round()).abs() < 1e-6)
        };
        let resolution = match source {
            Source::Profile | Source::Report(Unit::Count) => None,
            _ => [1.0, 0.1, 0.01, 0.001].into_iter().find(is_multiple),
        };
        let resolution = resolution.unwrap_or(0.0);
        Self { name: name.to_owned(), source, values, resolution, is_better_higher: false }
    }

    /// For questions that add or divide values, which a sign would turn round.
    pub fn not_negative(self, runs: &[&Run]) -> Result<Self> {
        let is_negative =
            |run: &&&Run| run.is_finished() && self.of(run).is_some_and(|own| own < 0.0);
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
            ELAPSED_TIME => "elapsed time".into(),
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
