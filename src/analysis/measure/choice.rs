//! Finds the metric that a name, or the lack of one, means.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, bail};
use itertools::Itertools;

use super::{CPU_TIME_NAME, Clock, Measure, Source, Values};
use crate::analysis::metrics::{find_name, plain};
use crate::analysis::{Analysis, cached};
use crate::campaign::pool::pool;
use crate::campaign::run::Run;
use crate::profile::metric::{ELAPSED_TIME, Unit};
use crate::profile::table::{MetricSelector, Scope};
use crate::wording::list;

impl Analysis {
    pub(in crate::analysis) fn whole_run_values(&self) -> Result<&BTreeMap<String, Values>> {
        cached(&self.whole_run_values, || self.snapshot.whole_run_values())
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
        let covers = |own: &Self| runs.iter().filter(|run| own.of_finished(run).is_some()).count();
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
            analysis.note(format!("no run has CPU time, so this compares {}", measure.words()));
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

    /// From the reports, or from a tag or an extraction of that name if more runs have it. They may time
    /// different things, so they are never mixed.
    pub fn elapsed(analysis: &Analysis, runs: &[&Run]) -> Result<Option<Self>> {
        let sources = analysis
            .whole_run_values()?
            .iter()
            .filter(|own| ["elapsed", "elapsed time"].contains(&&*plain(own.0)));
        let covered = sources.map(|(name, own)| {
            (
                runs.iter().filter(|run| own.contains_key(&run.id)).count(),
                name == ELAPSED_TIME,
                name,
            )
        });
        let covered = covered.filter(|own| own.0 > 0).sorted().collect_vec();
        let Some(&(.., name)) = covered.last() else { return Ok(None) };
        if covered.len() > 1 {
            analysis.note(format!(
                "elapsed time is `{name}` here; for `{0}`, add --metric '{0}'",
                covered[0].2
            ));
        }
        Ok(Some(Self { is_elapsed: true, ..Self::of_whole_runs(analysis, runs, name)? }))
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
            && exact(&whole_run).is_none()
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
}
