//! VTune's top-down percentages, pooled per function and core type.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Analysis;
use super::pooling::{Pooled, RunPooler};
use super::sparse::SparseMap;
use crate::profile::metric::{core_type, leaf};
use crate::profile::table::Scope;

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

pub struct PipelineSlots {
    pub group: u32,
    pub core_type: Option<String>,
    pub mean_share: f64,
    pub runs: usize,
    /// In the order of `CATEGORIES`.
    pub percentages: [Option<f64>; 6],
    /// The level of memory with the most stalls.
    pub memory_level: Option<&'static str>,
}

pub fn pool(analysis: &Analysis) -> Result<Vec<PipelineSlots>> {
    // By core type, then by position among the categories and the levels.
    let mut pooled: BTreeMap<Option<String>, [SparseMap<Pooled>; 12]> = BTreeMap::new();
    let mut used = Vec::new();
    for run in &analysis.runs {
        let profile = analysis.profile(run)?;
        let mut chosen: BTreeMap<(Option<&str>, usize), &str> = BTreeMap::new();
        for name in profile.metric_names(Scope::Functions) {
            if let Some(position) = CATEGORIES
                .iter()
                .chain(&MEMORY_LEVELS)
                .position(|known| known.eq_ignore_ascii_case(leaf(name)))
            {
                // A deeper level of the hierarchy may use the same name again.
                let outermost = chosen.entry((core_type(name), position)).or_insert(name);
                *outermost = std::cmp::min_by_key(*outermost, name, |name| name.len());
            }
        }
        used.extend((!chosen.is_empty()).then_some(run));
        let mut pooler = RunPooler::new(analysis, &profile)?;
        for ((core, position), name) in chosen {
            pooler.add(name, &mut pooled.entry(core.map(str::to_owned)).or_default()[position])?;
        }
    }
    let fix = "collect with `vtune -collect uarch-exploration` (or `memory-access`) and export `-report hotspots`";
    analysis.check_used(&used, "microarchitecture percentages per function", fix)?;
    let mut rows = Vec::new();
    for ranked in &analysis.ranking()?.groups {
        for (core, metrics) in &pooled {
            let own = metrics
                .each_ref()
                .map(|metric| metric.get(ranked.group).filter(|pooled| pooled.has_weight()));
            let Some(runs) = own.iter().flatten().map(|pooled| pooled.runs).max() else { continue };
            let values = own.map(|pooled| pooled.map(Pooled::value));
            let (categories, levels) = values.split_at(CATEGORIES.len());
            let stalls = MEMORY_LEVELS
                .iter()
                .zip(levels)
                .filter_map(|(level, value)| Some((level, value.filter(|value| *value > 0.0)?)));
            let worst = stalls
                .max_by(|a, b| a.1.total_cmp(&b.1))
                .map(|(level, _)| level.trim_end_matches(" Bound"));
            let short_core = core
                .as_deref()
                .map(|core| core.rsplit('(').next().unwrap_or(core).trim_end_matches(')'));
            rows.push(PipelineSlots {
                group: ranked.group,
                core_type: short_core.map(str::to_owned),
                mean_share: ranked.mean_share,
                runs,
                percentages: std::array::from_fn(|position| categories[position]),
                memory_level: worst,
            });
        }
    }
    Ok(rows)
}
