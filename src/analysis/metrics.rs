//! Metrics other than the weight, per group: finding them by name and adding them.

use anyhow::{Result, bail};
use itertools::Itertools;

use super::sparse::SparseMap;
use super::{Analysis, cached};
use crate::campaign::run::Run;
use crate::campaign::run_profile::RunProfile;
use crate::profile::event::EventName;
use crate::profile::metric::{self, Unit};
use crate::profile::series::Series;
use crate::profile::table::{MetricSelector, Scope};
use crate::wording::{count, list, unknown};

pub const COLLECT_EVENTS: &str = "collect with `vtune -collect uarch-exploration` and export `-report hw-events`, \
    or use `perf record -e cycles,instructions,EVENT`";

/// In lower case and with spaces, so that `CPU_time` is `cpu time`.
pub fn plain(name: &str) -> String {
    name.to_lowercase().replace(['_', '-'], " ")
}

/// The one of `names` that the user means: exactly, in another case, without perf's modifiers, by
/// its last level, or by a unique part.
pub fn find_name(noun: &str, typed: &str, names: &[String]) -> Result<String> {
    let lower = typed.to_lowercase();
    let tests: [&dyn Fn(&str) -> bool; 4] = [
        &|name| name == typed,
        &|name| name.eq_ignore_ascii_case(typed),
        &|name| {
            EventName::parse(name).event.eq_ignore_ascii_case(typed)
                || (metric::leaf(name).eq_ignore_ascii_case(typed)
                    && !name.starts_with(metric::SAMPLES))
        },
        &|name| name.to_lowercase().contains(&lower),
    ];
    let mut found = tests.iter().map(|test| names.iter().filter(|name| test(name)).collect_vec());
    match found.find(|found| !found.is_empty()).as_deref() {
        Some([only]) => Ok((*only).clone()),
        Some(several) => bail!("`{typed}` could be {}", list(several, 20)),
        None => bail!("{}", unknown(noun, typed, names)),
    }
}

impl Analysis {
    /// A run's profile, as far as `--inclusive` can use it.
    pub fn metric_profile(&self, run: &Run) -> Result<RunProfile> {
        if self.inclusive {
            Ok(self.profile_with_modules(run)?.only_call_trees())
        } else {
            self.profile(run)
        }
    }

    /// The names of the selected runs' metrics per function, sorted.
    pub fn function_metric_names(&self, keep: impl Fn(Unit) -> bool) -> Result<Vec<String>> {
        self.metric_names(Scope::Functions, keep)
    }

    /// The same, or those of whole runs.
    pub fn metric_names(
        &self,
        scope: Scope<'_>,
        keep: impl Fn(Unit) -> bool,
    ) -> Result<Vec<String>> {
        const SCOPES: [Scope<'_>; 2] = [Scope::Functions, Scope::WholeRun];
        let metrics = cached(&self.metrics, || {
            let mut metrics: [std::collections::BTreeSet<_>; 2] = Default::default();
            for run in &self.runs {
                let outline = self.snapshot.outline(run.id)?;
                for (scope, metrics) in SCOPES.into_iter().zip(&mut metrics) {
                    let columns = outline
                        .tables()
                        .filter(|own| own.shows(scope))
                        .flat_map(|own| &own.columns);
                    metrics.extend(columns.map(|own| (own.name.clone(), own.unit)));
                }
            }
            Ok(metrics)
        })?;
        let kept = metrics[usize::from(scope == Scope::WholeRun)].iter().filter(|own| keep(own.1));
        Ok(kept.map(|own| own.0.clone()).dedup().collect())
    }

    /// Adds a count or a time to each group's sum.
    pub fn add_series(&self, parts: &[Series<'_>], sums: &mut SparseMap<f64>) -> Result<()> {
        for series in parts {
            if self.inclusive {
                self.add_inclusive(series, 1.0, sums)?;
                continue;
            }
            let rows = self.row_groups(series)?.into_iter().zip(series.values.iter());
            rows.filter(|(_, value)| **value > 0.0)
                .for_each(|(group, value)| *sums.entry(group) += value);
        }
        Ok(())
    }

    /// Adds both sides of a ratio, if the run has both, and says whether it has.
    pub fn add_ratio(
        &self,
        profile: &RunProfile,
        sides: [MetricSelector<'_>; 2],
        sums: &mut [SparseMap<f64>; 2],
    ) -> Result<bool> {
        let [Some(numerator), Some(denominator)] = profile.ratio(Scope::Functions, sides) else {
            return Ok(false);
        };
        self.add_series(&numerator, &mut sums[0])?;
        self.add_series(&denominator, &mut sums[1])?;
        Ok(true)
    }

    /// Fails if no run was `used`, and otherwise notes those that were not.
    pub fn check_used(&self, used: &[&Run], what: &str, fix: &str) -> Result<()> {
        if used.is_empty() {
            bail!("no selected run has {what}\n  fix: {fix}");
        }
        if used.len() < self.runs.len() {
            self.note(format!(
                "only {} of {} have {what}; the others are left out",
                used.len(),
                count(self.runs.len(), "run")
            ));
        }
        self.note_pooled_configs(used.iter().copied());
        Ok(())
    }
}
