//! Top-down percentages, pooled per function and core type, or else over whole runs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use anyhow::Result;
use itertools::Itertools;

use super::Analysis;
use super::pooling::{Pooled, RunPooler, pooling_weight};
use super::sparse::SparseMap;
use crate::campaign::pool::Mean;
use crate::campaign::run::Run;
use crate::profile::metric::{Unit, core_type, leaf};
use crate::profile::table::Scope;

const COLLECT: &str = "collect with `vtune -collect uarch-exploration` (or `memory-access`) and export `-report hotspots`; for whole runs, load its summary or `perf stat --topdown`";

const CATEGORIES: [&str; 6] = [
    "Retiring",
    "Front-End Bound",
    "Bad Speculation",
    "Back-End Bound",
    "Memory Bound",
    "Core Bound",
];
const MEMORY_LEVELS: [&str; 6] =
    ["L1 Bound", "L2 Bound", "L3 Bound", "DRAM Bound", "Store Bound", "Persistent Memory Bound"];

/// Of one function, of one instance's whole runs, or with neither of all runs.
pub struct PipelineSlots {
    pub group: Option<u32>,
    pub instance: Option<String>,
    pub core_type: Option<String>,
    pub mean_share: Option<f64>,
    pub runs: usize,
    /// In the order of `CATEGORIES`.
    pub percentages: [Option<f64>; 6],
    /// The level of memory with the most stalls.
    pub memory_level: Option<&'static str>,
}

impl PipelineSlots {
    /// `values` are those of the categories and then of the levels.
    fn new(core: Option<&str>, runs: usize, values: [Option<f64>; 12]) -> Self {
        let (categories, levels) = values.split_at(CATEGORIES.len());
        let stalls = MEMORY_LEVELS.iter().zip(levels);
        let stalls =
            stalls.filter_map(|(level, value)| Some((level, value.filter(|own| *own > 0.0)?)));
        let worst = stalls.max_by(|a, b| a.1.total_cmp(&b.1));
        let short =
            |core: &str| core.rsplit('(').next().unwrap_or(core).trim_end_matches(')').to_owned();
        Self {
            group: None,
            instance: None,
            core_type: core.map(short),
            mean_share: None,
            runs,
            percentages: std::array::from_fn(|position| categories[position]),
            memory_level: worst.map(|(level, _)| level.trim_end_matches(" Bound")),
        }
    }
}

/// A core type, and a position among the categories and the levels.
type Slot<'n> = (Option<&'n str>, usize);

/// The slot of a name as VTune or perf spells it, such as `cpu_core/tma_frontend_bound/`.
fn slot(name: &str) -> Option<Slot<'_>> {
    let (pmu, own) =
        name.trim_end_matches('/').split_once('/').map_or((None, name), |own| (Some(own.0), own.1));
    let letters = |text: &'_ str| {
        text.bytes()
            .filter(u8::is_ascii_alphanumeric)
            .map(|own| own.to_ascii_lowercase())
            .collect_vec()
    };
    static KNOWN: OnceLock<Vec<Vec<u8>>> = OnceLock::new();
    let known = KNOWN
        .get_or_init(|| CATEGORIES.iter().chain(&MEMORY_LEVELS).map(|own| letters(own)).collect());
    let own = letters(leaf(own).trim_start_matches("tma_"));
    Some((core_type(name).or(pmu), known.iter().position(|known| *known == own)?))
}

/// The name for each slot. A deeper level of the hierarchy may use the same name again.
fn choose<'n>(names: impl IntoIterator<Item = &'n str>) -> BTreeMap<Slot<'n>, &'n str> {
    let slotted = names.into_iter().filter_map(|name| Some((slot(name)?, name)));
    slotted.sorted_by_key(|own| Reverse(own.1.len())).collect()
}

pub fn pool(analysis: &Analysis) -> Result<Vec<PipelineSlots>> {
    let mut pooled: BTreeMap<Option<String>, [SparseMap<Pooled>; 12]> = BTreeMap::new();
    let mut used = Vec::new();
    for run in &analysis.runs {
        let profile = analysis.profile(run)?;
        let chosen = choose(profile.metric_names(Scope::Functions));
        used.extend((!chosen.is_empty()).then_some(run));
        let mut pooler = RunPooler::new(analysis, &profile)?;
        for ((core, position), name) in chosen {
            pooler.add(name, &mut pooled.entry(core.map(str::to_owned)).or_default()[position])?;
        }
    }
    if used.is_empty() {
        return of_whole_runs(analysis);
    }
    analysis.check_used(&used, "microarchitecture percentages per function", COLLECT)?;
    let mut rows = Vec::new();
    for ranked in &analysis.ranking()?.groups {
        for (core, metrics) in &pooled {
            let own = metrics
                .each_ref()
                .map(|metric| metric.get(ranked.group).filter(|own| own.has_weight()));
            let Some(runs) = own.iter().flatten().map(|pooled| pooled.runs).max() else { continue };
            let slots =
                PipelineSlots::new(core.as_deref(), runs, own.map(|own| own.map(Pooled::value)));
            rows.push(PipelineSlots {
                group: Some(ranked.group),
                mean_share: Some(ranked.mean_share),
                ..slots
            });
        }
    }
    Ok(rows)
}

fn of_whole_runs(analysis: &Analysis) -> Result<Vec<PipelineSlots>> {
    let (all, names) = (
        analysis.whole_run_values()?,
        analysis.metric_names(Scope::WholeRun, |unit| unit == Unit::Percent)?,
    );
    let known =
        all.iter().filter(|own| names.contains(own.0) && slot(own.0).is_some()).collect_vec();
    let names_of = |run: &Run| {
        known.iter().filter(|own| own.1.contains_key(&run.id)).map(|own| &**own.0).collect_vec()
    };
    let used = analysis.runs.iter().filter(|run| !names_of(run).is_empty()).collect_vec();
    analysis.check_used(&used, "microarchitecture percentages", COLLECT)?;
    analysis.note("no function has microarchitecture percentages, so these are of whole runs");
    let weight = pooling_weight(analysis, &used, "clockticks")?;
    let mut means: BTreeMap<_, (BTreeSet<i64>, [Mean; 12])> = BTreeMap::new();
    for run in used {
        for ((core, position), name) in choose(names_of(run)) {
            for instance in [None, Some(&run.key.instance)] {
                let (runs, means) = means.entry((instance, core)).or_default();
                runs.insert(run.id);
                means[position].add(all[name][&run.id], weight(run));
            }
        }
    }
    let row =
        |((instance, core), (runs, means)): ((Option<&String>, _), (BTreeSet<_>, [Mean; 12]))| {
            let values = means.map(|own| Some(own.value()).filter(|own| !own.is_nan()));
            PipelineSlots {
                instance: instance.cloned(),
                ..PipelineSlots::new(core, runs.len(), values)
            }
        };
    Ok(means.into_iter().map(row).collect())
}
