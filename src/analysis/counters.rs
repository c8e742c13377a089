//! Times and counts summed over the selected runs: one metric, or both sides of a ratio.

use anyhow::{Result, bail};
use indexmap::IndexMap;
use itertools::Itertools;

use super::Analysis;
use super::metrics::COLLECT_EVENTS;
use super::sparse::SparseMap;
use crate::campaign::run::Run;
use crate::campaign::run_profile::{RunProfile, total};
use crate::campaign::totals::Totals;
use crate::profile::event::Role;
use crate::profile::table::{MetricSelector, Scope};

/// Names for whichever metric plays a role in a run.
pub const CLOCKTICKS: &str = "(clockticks)";
pub const INSTRUCTIONS: &str = "(instructions)";
const CPU_TIME: &str = "(cpu_time)";

fn selector(name: &str) -> MetricSelector<'_> {
    match name {
        CLOCKTICKS => MetricSelector::Role(Role::Clockticks),
        INSTRUCTIONS => MetricSelector::Role(Role::Instructions),
        CPU_TIME => MetricSelector::Role(Role::CpuTime),
        _ => MetricSelector::Metric(name),
    }
}

/// Both sides of a ratio for one function, instance or item; with none of them, for all runs.
#[derive(Default)]
pub struct RatioSums {
    pub group: Option<u32>,
    pub instance: Option<String>,
    pub item: Option<String>,
    pub sums: [f64; 2],
}

pub type GroupSum = (Option<u32>, f64);

impl Analysis {
    /// Each group's sum of one metric, and the total, which counts what truncated reports leave out.
    /// If only whole runs have the metric, their sum has no group.
    pub fn metric_sums(&self, typed: &str) -> Result<(Vec<GroupSum>, f64)> {
        let (name, scope) = self.metric_or_role(typed)?;
        let (mut sums, mut all, mut used) = (SparseMap::default(), 0.0, Vec::new());
        for run in &self.runs {
            let profile = self.metric_profile(run)?;
            if let Some(parts) = profile.series(scope, selector(&name)) {
                self.add_series(&parts, &mut sums)?;
                all += total(&parts);
                used.push(run);
            }
        }
        let stacks = if self.inclusive { " with call stacks" } else { "" };
        self.check_used(&used, &format!("{name}{stacks}"), COLLECT_EVENTS)?;
        if scope == Scope::WholeRun {
            self.note(format!("no function has {name}, so this is of whole runs"));
            return Ok((vec![(None, all)], all));
        }
        Ok((sums.into_entries().map(|(group, sum)| (Some(group), sum)).collect(), all))
    }

    /// Sums two metrics over the runs that have both, `per` function, instance or kind of breakdown.
    /// Unless the ratio `is_optional`, it is an error if no run has both, and noted if some lack one.
    pub fn ratio_sums(
        &self,
        sides: [&str; 2],
        per: &str,
        is_optional: bool,
    ) -> Result<Vec<RatioSums>> {
        let (sums, used) = match per {
            "function" => {
                let names = [self.metric_or_role(sides[0])?.0, self.metric_or_role(sides[1])?.0];
                let names = names.each_ref().map(String::as_str);
                match self.ratio_per_function(names.map(selector))? {
                    (_, used) if used.is_empty() && !self.inclusive => {
                        self.ratio_of_whole_runs(names, is_optional)?
                    }
                    found => found,
                }
            }
            _ => self.ratio_per_item(sides, per)?,
        };
        if !is_optional {
            let both = sides.map(|side| side.trim_matches(['(', ')'])).join(" and ");
            let events =
                if sides == [CLOCKTICKS, INSTRUCTIONS] { "cycles,instructions" } else { "EVENTS" };
            let fix = match per {
                "function" => {
                    format!("{COLLECT_EVENTS}; or load `perf stat -e {events}` for whole runs")
                }
                "instance" => format!(
                    "use `perf stat -e {events}`, or load the summary of `vtune -collect uarch-exploration`"
                ),
                _ => format!(
                    "export `vtune -report hw-events -group-by {per}`, or use `perf stat -e {events} --per-{per}`"
                ),
            };
            let what = match per == "function" && self.inclusive {
                true => format!("{both} with call stacks"),
                false if sums.iter().all(|own| own.group.is_none()) && per == "function" => both,
                false => format!("{both} per {per}"),
            };
            self.check_used(&used, &what, &fix)?;
        }
        Ok(sums)
    }

    fn metric_or_role(&self, typed: &str) -> Result<(String, Scope<'static>)> {
        match selector(typed) {
            MetricSelector::Role(_) => Ok((typed.to_owned(), Scope::Functions)),
            MetricSelector::Metric(_) => self.find_adding_metric(typed),
        }
    }

    fn ratio_per_function(
        &self,
        sides: [MetricSelector<'_>; 2],
    ) -> Result<(Vec<RatioSums>, Vec<&Run>)> {
        let (mut sums, mut used): ([SparseMap<f64>; 2], _) = (Default::default(), Vec::new());
        for run in &self.runs {
            if self.add_ratio(&self.metric_profile(run)?, sides, &mut sums)? {
                used.push(run);
            }
        }
        let groups = sums.iter().flat_map(SparseMap::iter).map(|(group, _)| group).unique();
        let of_group = |group| RatioSums {
            group: Some(group),
            sums: sums.each_ref().map(|side| side.value(group)),
            ..RatioSums::default()
        };
        Ok((groups.map(of_group).collect(), used))
    }

    /// The sums of all runs, and then of each instance.
    fn ratio_of_whole_runs(
        &self,
        sides: [&str; 2],
        is_optional: bool,
    ) -> Result<(Vec<RatioSums>, Vec<&Run>)> {
        let (mut sums, used) = self.ratio_per_item(sides, "instance")?;
        if !used.is_empty() {
            let all = [0, 1].map(|side| sums.iter().map(|own| own.sums[side]).sum());
            sums.insert(0, RatioSums { sums: all, ..RatioSums::default() });
            if !is_optional {
                self.note("no function has both counts, so these are of whole runs");
            }
        }
        Ok((sums, used))
    }

    /// Threads belong to one instance, while cores are the same from run to run.
    fn ratio_per_item(&self, sides: [&str; 2], per: &str) -> Result<(Vec<RatioSums>, Vec<&Run>)> {
        let mut sums: IndexMap<(Option<&str>, Option<String>), [f64; 2]> = IndexMap::new();
        let mut used = Vec::new();
        for run in &self.runs {
            let instance = (per != "core").then_some(run.key.instance.as_str());
            let Some(values) = item_values(&self.profile(run)?, sides, per)? else { continue };
            for (item, side, value) in values {
                sums.entry((instance, item)).or_default()[side] += value;
            }
            used.push(run);
        }
        let of_item = |((instance, item), sums): ((Option<&str>, _), _)| RatioSums {
            group: None,
            instance: instance.map(str::to_owned),
            item,
            sums,
        };
        Ok((sums.into_iter().map(of_item).collect(), used))
    }
}

/// An item (none for the whole run), a side of the ratio, and its value.
type ItemValue = (Option<String>, usize, f64);

/// `None` if the run lacks one of the `sides`.
fn item_values(
    profile: &RunProfile,
    sides: [&str; 2],
    per: &str,
) -> Result<Option<Vec<ItemValue>>> {
    let of_run = |[first, second]: [f64; 2]| vec![(None, 0, first), (None, 1, second)];
    if per == "instance" && sides == [CLOCKTICKS, INSTRUCTIONS] {
        // A summary may state CPI and instructions, and no clockticks.
        let Totals { clockticks, instructions, cpi, .. } = Totals::of(profile);
        let both =
            |instructions| Some([clockticks.or(cpi.map(|cpi| cpi * instructions))?, instructions]);
        return Ok(instructions.and_then(both).map(of_run));
    }
    let scopes = match per {
        "instance" => vec![Scope::Functions, Scope::WholeRun],
        _ => vec![Scope::Breakdown(per)],
    };
    for scope in scopes {
        let [Some(first), Some(second)] = profile.ratio(scope, sides.map(selector)) else {
            continue;
        };
        if let Some(series) = first.iter().chain(&second).find(|series| !series.unit.adds()) {
            bail!("`{}` is a percentage or a ratio, which cannot be summed", series.name);
        }
        if per == "instance" {
            return Ok(Some(of_run([total(&first), total(&second)])));
        }
        let mut values = Vec::new();
        for (side, parts) in [first, second].iter().enumerate() {
            let items = parts.iter().flat_map(|series| series.items(per));
            values.extend(items.map(|(item, value)| (Some(item), side, value)));
        }
        return Ok(Some(values));
    }
    Ok(None)
}
