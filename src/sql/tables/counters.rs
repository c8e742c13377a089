//! Events, times and top-down percentages, summed or pooled over the runs.

use std::collections::HashMap;

use anyhow::Result;

use super::{Arguments, ComputedTable, Rows, labelled, labelled_or_total};
use crate::analysis::counters::{CLOCKTICKS, INSTRUCTIONS, RatioSums};
use crate::analysis::events::NamedEvent;
use crate::analysis::pipeline_slots::{self, PipelineSlots};
use crate::analysis::threading::{self, Imbalance, ThreadTimes};
use crate::analysis::{Analysis, ratio};
use crate::answer::{Cell, Row};
use crate::row;

pub const NAMED_EVENT: ComputedTable = ComputedTable {
    name: "named_event",
    arguments: &["name"],
    columns: "event, base, base_counts_hits",
    about: "The one event that a name or a unique part of one means. For a miss event, `base` is the loaded event that counts all attempts, or only the hits.",
    rows: Rows::All(|analysis, arguments| {
        let event = analysis.find_event(arguments.text(0).as_deref())?;
        Ok(vec![row![event.name, event.base, usize::from(event.base_counts_hits)]])
    }),
};

pub const METRIC_SUMS: ComputedTable = ComputedTable {
    name: "metric_sums",
    arguments: &["metric"],
    columns: "function, module, value, total",
    about: "A time or a count summed per function, and its total. `(cpu_time)`, `(clockticks)` and `(instructions)` stand for whatever each report calls those.",
    rows: Rows::All(|analysis, arguments| {
        let (sums, total) = analysis.metric_sums(&arguments.required(0)?)?;
        sums.into_iter()
            .map(|(group, sum)| labelled_or_total(analysis, group, row![sum, total]))
            .collect()
    }),
};

pub const RATIO_SUMS: ComputedTable = ComputedTable {
    name: "ratio_sums",
    arguments: &["numerator", "denominator", "per", "optional"],
    columns: "function, module, instance, item, numerator, denominator",
    about: "Two such metrics summed over the runs that have both, each pair from one report where possible, per `function`, `instance` or a kind of breakdown. If no run has both it fails, unless `optional` is true.",
    rows: Rows::All(|analysis, arguments| {
        let is_optional = arguments.number(3, 0.0)? > 0.0;
        if is_optional && arguments.text(0).zip(arguments.text(1)).is_none() {
            return Ok(Vec::new());
        }
        let sides = [&*arguments.required(0)?, &*arguments.required(1)?];
        let sums = analysis.ratio_sums(sides, &per(arguments, 2), is_optional)?;
        sums.into_iter().map(|own| ratio_row(analysis, own)).collect()
    }),
};

fn per(arguments: Arguments<'_>, position: usize) -> String {
    arguments.text(position).unwrap_or_else(|| "function".to_owned())
}

fn ratio_row(analysis: &Analysis, own: RatioSums) -> Result<Row> {
    let label =
        if own.instance.is_none() && own.item.is_none() { labelled_or_total } else { labelled };
    label(analysis, own.group, row![own.instance, own.item, own.sums[0], own.sums[1]])
}

pub const POOLED_CPI: ComputedTable = ComputedTable {
    name: "pooled_cpi",
    arguments: &["per"],
    columns: "function, module, instance, item, clockticks, instructions, cpi",
    about: "Summed clockticks and instructions per `function`, `instance`, `thread` or `core`, over the runs that have both.",
    rows: Rows::All(|analysis, arguments| {
        let row = |own: RatioSums| {
            let cpi = row![ratio(own.sums[0], own.sums[1])];
            Ok([ratio_row(analysis, own)?, cpi].concat())
        };
        let sums = analysis.ratio_sums([CLOCKTICKS, INSTRUCTIONS], &per(arguments, 0), false)?;
        sums.into_iter().map(row).collect()
    }),
};

pub const EVENT_COUNTS: ComputedTable = ComputedTable {
    name: "event_counts",
    arguments: &["event"],
    columns: "function, module, count, total_share, per_kilo_instruction, rate",
    about: "One event summed per function, with its miss or misprediction rate where the other event was collected too.",
    rows: Rows::All(event_counts),
};

fn event_counts(analysis: &Analysis, arguments: Arguments<'_>) -> Result<Vec<Row>> {
    let NamedEvent { name, base, base_counts_hits } =
        analysis.find_event(arguments.text(0).as_deref())?;
    let (counts, total) = analysis.metric_sums(&name)?;
    let over = |other: Option<&str>| {
        let sums = other.map(|other| analysis.ratio_sums([&name, other], "function", true));
        let sums = sums.transpose()?.into_iter().flatten();
        anyhow::Ok(
            sums.filter(|own| own.instance.is_none())
                .map(|own| (own.group, own.sums))
                .collect::<HashMap<_, _>>(),
        )
    };
    let over = [over(Some(INSTRUCTIONS))?, over(base.as_deref())?];
    let row = |(group, count): (Option<u32>, f64)| {
        let [[events, instructions], [misses, base]] =
            over.each_ref().map(|sums| sums.get(&group).copied().unwrap_or_default());
        let rate = ratio(misses, base + if base_counts_hits { misses } else { 0.0 });
        labelled_or_total(
            analysis,
            group,
            row![count, ratio(count, total), 1000.0 * ratio(events, instructions), rate],
        )
    };
    counts.into_iter().map(row).collect()
}

pub const PIPELINE_SLOTS: ComputedTable = ComputedTable {
    name: "pipeline_slots",
    arguments: &[],
    columns: "function, module, core_type, mean_share, runs, retiring, front_end, speculation, back_end, memory, core, memory_level, instance",
    about: "Pooled top-down percentages per function and core type, and the memory level that stalls it most. If no function has them, they are of all whole runs and of each instance's.",
    rows: Rows::All(|analysis, _| {
        let row = |own: PipelineSlots| {
            let start = row![own.core_type, own.mean_share, own.runs];
            let percentages = own.percentages.map(Cell::from).to_vec();
            let label = if own.instance.is_none() { labelled_or_total } else { labelled };
            label(
                analysis,
                own.group,
                [start, percentages, row![own.memory_level, own.instance]].concat(),
            )
        };
        pipeline_slots::pool(analysis)?.into_iter().map(row).collect()
    }),
};

pub const THREAD_TIMES: ComputedTable = ComputedTable {
    name: "thread_times",
    arguments: &[],
    columns: "function, module, region, runs, cpu_time, effective_time, spin_time, overhead_time, wait_time, imbalance_time",
    about: "Summed times per function, and per OpenMP region, over the runs that split CPU time. If neither has them, they are of whole runs.",
    rows: Rows::All(|analysis, _| {
        let row = |ThreadTimes { group, region, runs, times }| {
            let label = if region.is_none() { labelled_or_total } else { labelled };
            label(analysis, group, [row![region, runs], times.map(Cell::from).to_vec()].concat())
        };
        threading::thread_times(analysis)?.into_iter().map(row).collect()
    }),
};

pub const IMBALANCES: ComputedTable = ComputedTable {
    name: "imbalances",
    arguments: &[],
    columns: "kind, instance, run_id, items, busiest, imbalance",
    about: "Per run and kind of breakdown: 1 - mean(load) / max(load), over its threads, cores or packages.",
    rows: Rows::All(|analysis, _| {
        let row = |Imbalance { kind, run, items, busiest, imbalance }| {
            row![kind, &*run.key.instance, run.id as usize, items, busiest, imbalance]
        };
        Ok(threading::imbalances(analysis)?.into_iter().map(row).collect())
    }),
};
