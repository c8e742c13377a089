//! Hardware counters summed over runs: CPI, and any one event.

use anyhow::{Result, anyhow, bail};
use indexmap::IndexMap;
use itertools::Itertools;

use super::{Arguments, ComputedTable, Rows};
use crate::analysis::Analysis;
use crate::analysis::metrics::{COLLECT_EVENTS, find_name, ratio};
use crate::analysis::sparse::SparseMap;
use crate::answer::{Cell, Row};
use crate::campaign::run_profile::{CPI_SIDES, total};
use crate::campaign::totals::Totals;
use crate::profile::metric::{EventName, Role, Unit};
use crate::profile::table::{MetricSelector, Scope};
use crate::row;
use crate::wording::list;

pub const POOLED_CPI: ComputedTable = ComputedTable {
    name: "pooled_cpi",
    arguments: &["per"],
    columns: "function, module, instance, item, clockticks, instructions, cpi",
    about: "Summed clockticks and instructions per `function`, `instance`, `thread` or `core`, over the runs that have both.",
    rows: Rows::All(|analysis, arguments| match arguments.text(0).as_deref() {
        None | Some("function") => cpi_per_function(analysis),
        Some(per) => cpi_per_item(analysis, per),
    }),
};

fn cpi_per_function(analysis: &Analysis) -> Result<Vec<Row>> {
    let (mut sums, mut used) = (Default::default(), Vec::new());
    for run in &analysis.runs {
        if analysis.add_ratio(&analysis.metric_profile(run)?, CPI_SIDES, &mut sums)? {
            used.push(run);
        }
    }
    let what = if analysis.inclusive {
        "clockticks and instructions with call stacks"
    } else {
        "clockticks and instructions per function"
    };
    analysis.check_used(
        &used,
        what,
        &format!("{COLLECT_EVENTS}; summaries and `perf stat` give --per instance"),
    )?;
    let [clockticks, instructions] = &sums;
    let groups = clockticks.iter().chain(instructions.iter()).map(|(group, _)| group).unique();
    let row = |group| {
        let (clockticks, instructions) = (clockticks.value(group), instructions.value(group));
        analysis.labelled(
            group,
            row![Cell::Null, Cell::Null, clockticks, instructions, ratio(clockticks, instructions)],
        )
    };
    Ok(groups.map(row).collect())
}

/// Threads belong to one instance, while cores are the same from run to run.
fn cpi_per_item(analysis: &Analysis, per: &str) -> Result<Vec<Row>> {
    let mut sums: IndexMap<(Option<&str>, Option<String>), [f64; 2]> = IndexMap::new();
    let mut used = Vec::new();
    for run in &analysis.runs {
        let profile = analysis.profile(run)?;
        let instance = (per != "core").then_some(run.key.instance.as_str());
        if per == "instance" {
            let Totals { clockticks, instructions: Some(instructions), cpi, .. } =
                Totals::of(&profile)
            else {
                continue;
            };
            let Some(clockticks) = clockticks.or(cpi.map(|cpi| cpi * instructions)) else {
                continue;
            };
            let sum = sums.entry((instance, None)).or_default();
            *sum = [sum[0] + clockticks, sum[1] + instructions];
        } else {
            let [Some(clockticks), Some(instructions)] =
                profile.ratio(Scope::Breakdown(per), CPI_SIDES)
            else {
                continue;
            };
            for (side, parts) in [clockticks, instructions].iter().enumerate() {
                for (item, value) in parts.iter().flat_map(|series| series.items(per)) {
                    sums.entry((instance, Some(item))).or_default()[side] += value;
                }
            }
        }
        used.push(run);
    }
    let fix = match per {
        "instance" => "use `perf stat -e cycles,instructions`, or load the summary of `vtune -collect uarch-exploration`".to_owned(),
        _ => format!("export `vtune -report hw-events -group-by {per}`, or use `perf stat -e cycles,instructions --per-{per}`"),
    };
    analysis.check_used(&used, &format!("clockticks and instructions per {per}"), &fix)?;
    let row = |((instance, item), [clockticks, instructions]): (
        (Option<&str>, Option<String>),
        [f64; 2],
    )| {
        row![
            Cell::Null,
            Cell::Null,
            instance,
            item,
            clockticks,
            instructions,
            ratio(clockticks, instructions)
        ]
    };
    Ok(sums.into_iter().map(row).collect())
}

pub const EVENT_COUNTS: ComputedTable = ComputedTable {
    name: "event_counts",
    arguments: &["event"],
    columns: "function, module, count, total_share, per_kilo_instruction, rate",
    about: "One event summed per function, with its miss or misprediction rate where the other event was collected too.",
    rows: Rows::All(event_counts),
};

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
    ("LLC Miss Count", &["Loads"]),
];

/// The loaded event that `event` is a part of, and whether that counts only hits.
fn rate_base<'n>(event: &str, names: &'n [String]) -> Option<(&'n str, bool)> {
    let is = |name: &str, plain: &str| {
        EventName::parse(name).base.trim_end_matches("_PS").eq_ignore_ascii_case(plain)
    };
    let alike = |name: &str| {
        EventName { base: "", ..EventName::parse(name) }
            == EventName { base: "", ..EventName::parse(event) }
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

fn event_counts(analysis: &Analysis, arguments: Arguments<'_>) -> Result<Vec<Row>> {
    let names = analysis.function_metric_names(|column| column.unit.adds())?;
    let Some(typed) = arguments.text(0) else {
        let counts = analysis.function_metric_names(|column| column.unit == Unit::Count)?;
        if counts.is_empty() {
            bail!("no selected run has events per function\n  fix: {COLLECT_EVENTS}");
        }
        bail!("choose an event with --event; there are {}", list(counts, 500));
    };
    let event = find_name("event", &typed, &names)
        .map_err(|error| anyhow!("{error}\n  fix: name one that is loaded, or {COLLECT_EVENTS}"))?;
    if event != typed {
        analysis.note(format!("the event is {event}"));
    }
    let (selector, base) = (MetricSelector::Metric(&event), rate_base(&event, &names));
    let (mut counts, mut per_instruction, mut per_base): (SparseMap<f64>, _, _) =
        Default::default();
    let (mut all, mut used) = (0.0, Vec::new());
    for run in &analysis.runs {
        let profile = analysis.metric_profile(run)?;
        let Some(parts) = profile.series(Scope::Functions, selector) else { continue };
        analysis.add_series(&parts, &mut counts)?;
        all += total(&parts);
        analysis.add_ratio(
            &profile,
            [selector, MetricSelector::Role(Role::Instructions)],
            &mut per_instruction,
        )?;
        base.map(|(base, _)| {
            analysis.add_ratio(&profile, [selector, MetricSelector::Metric(base)], &mut per_base)
        })
        .transpose()?;
        used.push(run);
    }
    analysis.check_used(
        &used,
        &format!("{event}{}", if analysis.inclusive { " with call stacks" } else { "" }),
        COLLECT_EVENTS,
    )?;
    if let Some((base, only_hits)) = base {
        analysis.note(format!(
            "the rate is {event} over {}{base}",
            if only_hits { "itself plus " } else { "" }
        ));
    }
    let row = |(group, count): (u32, &f64)| {
        let [misses, attempts] = per_base.each_ref().map(|sums| sums.value(group));
        let attempts =
            attempts + if base.is_some_and(|(_, only_hits)| only_hits) { misses } else { 0.0 };
        let per_kilo =
            1000.0 * ratio(per_instruction[0].value(group), per_instruction[1].value(group));
        analysis
            .labelled(group, row![*count, ratio(*count, all), per_kilo, ratio(misses, attempts)])
    };
    Ok(counts.iter().map(row).collect())
}
