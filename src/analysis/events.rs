//! Finds an event by its name, and the event that gives it a miss rate.

use anyhow::{Result, anyhow, bail};

use super::Analysis;
use super::metrics::{COLLECT_EVENTS, find_name};
use crate::profile::event::EventName;
use crate::profile::metric::Unit;
use crate::profile::table::Scope;
use crate::wording::list;

/// A miss event, and the events that count all attempts, best first. `+` marks one that counts
/// only the hits.
const RATES: &[(&str, &[&str])] = &[
    ("branch-misses", &["branches", "branch-instructions"]),
    ("cache-misses", &["cache-references"]),
    ("L1-dcache-load-misses", &["L1-dcache-loads"]),
    ("L1-icache-load-misses", &["L1-icache-loads"]),
    ("LLC-load-misses", &["LLC-loads"]),
    ("LLC-store-misses", &["LLC-stores"]),
    ("dTLB-load-misses", &["dTLB-loads"]),
    ("BR_MISP_RETIRED.ALL_BRANCHES", &["BR_INST_RETIRED.ALL_BRANCHES"]),
    ("LONGEST_LAT_CACHE.MISS", &["LONGEST_LAT_CACHE.REFERENCE"]),
    ("L2_RQSTS.MISS", &["L2_RQSTS.REFERENCES"]),
    ("MEM_LOAD_RETIRED.L1_MISS", &["MEM_INST_RETIRED.ALL_LOADS", "+MEM_LOAD_RETIRED.L1_HIT"]),
    ("MEM_LOAD_RETIRED.L2_MISS", &["+MEM_LOAD_RETIRED.L2_HIT"]),
    ("MEM_LOAD_RETIRED.L3_MISS", &["+MEM_LOAD_RETIRED.L3_HIT"]),
    (
        "MEM_LOAD_UOPS_RETIRED.L1_MISS",
        &["MEM_UOPS_RETIRED.ALL_LOADS", "+MEM_LOAD_UOPS_RETIRED.L1_HIT"],
    ),
    ("MEM_LOAD_UOPS_RETIRED.L2_MISS", &["+MEM_LOAD_UOPS_RETIRED.L2_HIT"]),
    ("MEM_LOAD_UOPS_RETIRED.L3_MISS", &["+MEM_LOAD_UOPS_RETIRED.L3_HIT"]),
    ("br_mis_pred_retired", &["br_retired"]),
    ("l1d_cache_refill", &["l1d_cache"]),
    ("l2d_cache_refill", &["l2d_cache"]),
    ("ex_ret_brn_misp", &["ex_ret_brn"]),
    ("LLC Miss Count", &["Loads"]),
];

/// The loaded event that `event` is a part of, and whether that counts only hits.
fn rate_base<'n>(event: &str, names: &'n [String]) -> Option<(&'n str, bool)> {
    let is = |name: &str, plain: &str| {
        EventName::parse(name).event.trim_end_matches("_PS").eq_ignore_ascii_case(plain)
    };
    let alike = |name: &str| {
        EventName { event: "", ..EventName::parse(name) }
            == EventName { event: "", ..EventName::parse(event) }
    };
    let (_, bases) = RATES.iter().find(|(miss, _)| is(event, miss))?;
    bases.iter().find_map(|base| {
        Some((
            names
                .iter()
                .find(|name| is(name, base.trim_start_matches('+')) && alike(name))?
                .as_str(),
            base.starts_with('+'),
        ))
    })
}

pub struct NamedEvent {
    pub name: String,
    /// The loaded event that counts all attempts, or only the hits, where this one counts misses.
    pub base: Option<String>,
    pub base_counts_hits: bool,
}

impl Analysis {
    /// The time or count that the user means.
    pub fn find_event(&self, typed: Option<&str>) -> Result<NamedEvent> {
        let Some(typed) = typed else {
            let mut counts = self.function_metric_names(|unit| unit == Unit::Count)?;
            if counts.is_empty() {
                counts = self.metric_names(Scope::WholeRun, |unit| unit == Unit::Count)?;
            }
            if counts.is_empty() {
                bail!("no selected run has events per function\n  fix: {COLLECT_EVENTS}");
            }
            bail!("choose an event with --event; there are {}", list(counts, 500));
        };
        let (name, scope) = self.find_adding_metric(typed)?;
        let names = self.metric_names(scope, Unit::adds)?;
        let base = rate_base(&name, &names);
        if let Some((base, only_hits)) = base {
            let itself = if only_hits { "itself plus " } else { "" };
            self.note(format!("the rate is {name} over {itself}{base}"));
        }
        let base_counts_hits = base.is_some_and(|(_, only_hits)| only_hits);
        Ok(NamedEvent { base: base.map(|(base, _)| base.to_owned()), name, base_counts_hits })
    }

    /// Per function if any has one like it, and otherwise of whole runs.
    pub(super) fn find_adding_metric(&self, typed: &str) -> Result<(String, Scope<'static>)> {
        let of_functions = self.function_metric_names(Unit::adds)?;
        let is_of_functions =
            of_functions.iter().any(|own| own.to_lowercase().contains(&typed.to_lowercase()));
        let of_runs = self.metric_names(Scope::WholeRun, Unit::adds)?;
        let (name, scope) = match find_name("event", typed, &of_runs) {
            Ok(name) if !is_of_functions && !self.inclusive => (Ok(name), Scope::WholeRun),
            unknown if of_functions.is_empty() => (unknown, Scope::WholeRun),
            _ => (find_name("event", typed, &of_functions), Scope::Functions),
        };
        let name = name.map_err(|error| {
            anyhow!("{error}\n  fix: name one that is loaded, or {COLLECT_EVENTS}")
        })?;
        if name != typed {
            self.note(format!("the event is {name}"));
        }
        Ok((name, scope))
    }
}
