//! Top-down percentages, pooled per function and core type, or else over whole runs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;

use super::pooling::{Pooled, RunPooler};
use super::sums::{counted_runs, require_runs};
use crate::analysis::notes::{Note, Noted, Notes};
use crate::analysis::selection::Selection;
use crate::analysis::selection::measure::weight_by;
use crate::analysis::shares::ranking::Ranking;
use crate::analysis::sparse::SparseMap;
use crate::analysis::terms::Counters;
use crate::campaign::pool::Mean;
use crate::campaign::run::Run;
use crate::profile::metric::{TOP_DOWN_METRICS, Unit, core_type, leaf};
use crate::profile::table::Scope;

/// Of one function, of one instance's whole runs, or with neither of all runs.
#[derive(Default)]
pub struct PipelineSlots {
    pub group: Option<u32>,
    pub instance: Option<String>,
    pub core_type: Option<String>,
    pub mean_share: Option<f64>,
    pub runs: usize,
    pub retiring: Option<f64>,
    pub front_end: Option<f64>,
    pub speculation: Option<f64>,
    pub back_end: Option<f64>,
    pub memory: Option<f64>,
    pub core: Option<f64>,
    /// The level of memory with the most stalls.
    pub memory_level: Option<&'static str>,
}

impl PipelineSlots {
    /// `values` are in the order of `TOP_DOWN_METRICS`.
    fn new(core_type: Option<&str>, runs: usize, values: [Option<f64>; 13]) -> Self {
        let [retiring, front_end, speculation, back_end, memory, core, levels @ ..] = values;
        let levels = TOP_DOWN_METRICS[TOP_DOWN_METRICS.len() - levels.len()..].iter().zip(levels);
        let stalls =
            levels.filter_map(|(level, stalls)| Some((level, stalls.filter(|part| *part > 0.0)?)));
        let worst = stalls.max_by(|(_, a), (_, b)| a.total_cmp(b));
        let short =
            |name: &str| name.rsplit('(').next().unwrap_or(name).trim_end_matches(')').to_owned();
        Self {
            core_type: core_type.map(short),
            runs,
            retiring,
            front_end,
            speculation,
            back_end,
            memory,
            core,
            memory_level: worst.map(|(level, _)| level.trim_end_matches(" Bound")),
            ..Self::default()
        }
    }
}

/// A core type, and a position in `TOP_DOWN_METRICS`.
type Slot<'n> = (Option<&'n str>, usize);

/// The slot of a name as VTune or perf spells it, such as `cpu_core/tma_frontend_bound/`.
fn slot(name: &str) -> Option<Slot<'_>> {
    static KNOWN: std::sync::LazyLock<[Vec<u8>; 13]> =
        std::sync::LazyLock::new(|| TOP_DOWN_METRICS.map(letters));
    fn letters(text: &str) -> Vec<u8> {
        text.bytes()
            .filter(u8::is_ascii_alphanumeric)
            .map(|byte| byte.to_ascii_lowercase())
            .collect()
    }
    let (pmu, metric) = name.trim_end_matches('/').split_once('/').unzip();
    let metric = letters(leaf(metric.unwrap_or(name)).trim_start_matches("tma_"));
    Some((core_type(name).or(pmu), KNOWN.iter().position(|known| *known == metric)?))
}

/// The shortest name for each slot. A deeper level of the hierarchy may use the same name again.
fn name_of_slots<'n>(names: impl IntoIterator<Item = &'n str>) -> BTreeMap<Slot<'n>, &'n str> {
    let slotted = names.into_iter().filter_map(|name| Some((slot(name)?, name)));
    slotted.sorted_by_key(|(_, name)| Reverse(name.len())).collect()
}

/// By core type, each of `TOP_DOWN_METRICS` by group.
pub struct FunctionSlots(BTreeMap<Option<String>, [SparseMap<Pooled>; 13]>);

/// `None` if no run has the percentages per function.
pub fn of_functions(selection: &Selection) -> Result<Option<Noted<FunctionSlots>>> {
    let (mut by_core, mut used) = (BTreeMap::<_, [SparseMap<Pooled>; 13]>::new(), Vec::new());
    for run in counted_runs(selection) {
        let profile = selection.source.profile(run)?;
        let names = name_of_slots(profile.metric_names(Scope::Functions));
        used.extend((!names.is_empty()).then_some(run));
        let mut pooler = RunPooler::new(&selection.source, &profile)?;
        for ((core, metric), name) in names {
            pooler.add(name, &mut by_core.entry(core.map(str::to_owned)).or_default()[metric])?;
        }
    }
    if used.is_empty() {
        return Ok(None);
    }
    let mut notes = Notes::default();
    require_runs(selection, &used, Counters::SlotsPerFunction, &mut notes)?;
    Ok(Some(notes.with(FunctionSlots(by_core))))
}

impl FunctionSlots {
    pub fn in_order_of(&self, ranking: &Ranking) -> Vec<PipelineSlots> {
        let rows = ranking.groups.iter().cartesian_product(&self.0).filter_map(
            |(ranked, (core, metrics))| {
                let pooled = metrics
                    .each_ref()
                    .map(|metric| metric.get(ranked.group).filter(|mean| mean.has_weight()));
                let runs = pooled.iter().flatten().map(|mean| mean.runs).max()?;
                let slots = PipelineSlots::new(
                    core.as_deref(),
                    runs,
                    pooled.map(|mean| mean.map(Pooled::value)),
                );
                Some(PipelineSlots {
                    group: Some(ranked.group),
                    mean_share: Some(ranked.mean_share),
                    ..slots
                })
            },
        );
        rows.collect()
    }
}

/// For all runs, and then for each instance.
pub fn of_whole_runs(selection: &Selection) -> Result<Noted<Vec<PipelineSlots>>> {
    let (source, mut notes) = (&selection.source, Notes::default());
    let values = source.whole_run_values()?;
    let mut names = source.metric_names(Scope::WholeRun, |unit| unit == Unit::Percent)?;
    names.retain(|name| values.contains_key(name) && slot(name).is_some());
    let names_of = |run: &Run| {
        names
            .iter()
            .map(String::as_str)
            .filter(|name| values[*name].contains_key(&run.id))
            .collect_vec()
    };
    let used =
        counted_runs(selection).into_iter().filter(|run| !names_of(run).is_empty()).collect_vec();
    require_runs(selection, &used, Counters::SlotsOfRuns, &mut notes)?;
    notes.push(Note::SlotsOfWholeRuns);
    let weight = weight_by(source.whole_run_values()?.get("clockticks"), &used);
    let mut pooled: BTreeMap<_, (BTreeSet<i64>, [Mean; 13])> = BTreeMap::new();
    for run in used {
        for ((core, metric), name) in name_of_slots(names_of(run)) {
            for instance in [None, Some(&run.key.instance)] {
                let (runs, means) = pooled.entry((instance, core)).or_default();
                runs.insert(run.id);
                means[metric].add(values[name][&run.id], weight(run));
            }
        }
    }
    let rows = pooled.into_iter().map(|((instance, core), (runs, means))| {
        let values = means.map(|mean| Some(mean.value()).filter(|value| !value.is_nan()));
        PipelineSlots {
            instance: instance.cloned(),
            ..PipelineSlots::new(core, runs.len(), values)
        }
    });
    Ok(notes.with(rows.collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vtune_and_perf_spell_the_same_slots() {
        assert_eq!(slot("cpu_core/tma_frontend_bound/"), Some((Some("cpu_core"), 1)));
        assert_eq!(slot("Back-End Bound:Memory Bound"), Some((None, 4)));
        assert_eq!(slot("CPU Time"), None);
    }
}
