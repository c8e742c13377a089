//! Events, times and top-down percentages, summed or pooled over the runs.

use super::table::{Records, Table, or_total};
use crate::analysis::counters::events::{self, NamedEvent};
use crate::analysis::counters::pipeline_slots::{self, PipelineSlots};
use crate::analysis::counters::sums::{self, MetricSum, RatioRequest, RatioSums};
use crate::analysis::counters::threading::{self, Imbalance, ThreadTimes};
use crate::analysis::source::groups::Label;
use crate::analysis::terms::Per;
use crate::answer::Type::{Integer, Real, Text};
use crate::columns;

pub const NAMED_EVENT: Table<NamedEvent> = Table {
    name: "named_event",
    arguments: &["name"],
    about: "The one event that a name or a unique part of one means. For a miss event, `base` is the loaded event that counts all attempts, or only the hits.",
    columns: columns! { |event|
        event: Text = event.name,
        base: Text = event.base,
        base_counts_hits: Integer = usize::from(event.base_counts_hits),
    },
    records: Records::All(|call| {
        Ok(vec![call.keep(events::find(call.source, call.text("name").as_deref())?)])
    }),
};

pub const METRIC_SUMS: Table<(Label, MetricSum)> = Table {
    name: "metric_sums",
    arguments: &["metric"],
    about: "A time or a count summed per function, and its total. `(cpu_time)`, `(clockticks)` and `(instructions)` stand for whatever each report calls those.",
    columns: columns! { |(label, metric)|
        function: Text = or_total(label.function, metric.group.is_none()),
        module: Text = label.module,
        value: Real = metric.sum,
        total: Real = metric.total,
    },
    records: Records::All(|call| {
        let sums = call.keep(sums::of_metric(call.selection, &call.required("metric")?)?);
        call.labelled(sums, |metric| metric.group)
    }),
};

pub const RATIO_SUMS: Table<(Label, RatioSums)> = Table {
    name: "ratio_sums",
    arguments: &["numerator", "denominator", "per", "optional"],
    about: "Two such metrics summed over the runs that have both, each pair from one report where possible, per `function`, `instance` or a kind of breakdown. If no run has both it fails, unless `optional` is true.",
    columns: columns! { |(label, ratio)|
        function: Text = or_total(label.function, ratio.is_total()),
        module: Text = label.module,
        instance: Text = ratio.instance,
        item: Text = ratio.item,
        numerator: Real = ratio.sums[0],
        denominator: Real = ratio.sums[1],
    },
    records: Records::All(|call| {
        let is_optional = call.number("optional", 0.0)? > 0.0;
        if is_optional && call.text("numerator").zip(call.text("denominator")).is_none() {
            return Ok(Vec::new());
        }
        let sides = [call.required("numerator")?, call.required("denominator")?];
        let per = match call.text("per").as_deref() {
            None | Some("function") => Per::Function,
            Some("instance") => Per::Instance,
            Some(kind) => Per::Item(kind.to_owned()),
        };
        let sums =
            call.keep(sums::of_ratio(call.selection, RatioRequest { sides, per, is_optional })?);
        call.labelled(sums, |ratio| ratio.group)
    }),
};

pub const PIPELINE_SLOTS: Table<(Label, PipelineSlots)> = Table {
    name: "pipeline_slots",
    arguments: &[],
    about: "Pooled top-down percentages per function and core type, and the memory level that stalls it most. If no function has them, they are of all whole runs and of each instance's.",
    columns: columns! { |(label, slots)|
        function: Text = or_total(label.function, slots.group.is_none() && slots.instance.is_none()),
        module: Text = label.module,
        core_type: Text = slots.core_type,
        mean_share: Real = slots.mean_share,
        runs: Integer = slots.runs,
        retiring: Real = slots.retiring,
        front_end: Real = slots.front_end,
        speculation: Real = slots.speculation,
        back_end: Real = slots.back_end,
        memory: Real = slots.memory,
        core: Real = slots.core,
        memory_level: Text = slots.memory_level,
        instance: Text = slots.instance,
    },
    records: Records::All(|call| {
        let slots = match pipeline_slots::of_functions(call.selection)? {
            Some(pooled) => call.keep(pooled).in_order_of(&*call.ranking()?),
            None => call.keep(pipeline_slots::of_whole_runs(call.selection)?),
        };
        call.labelled(slots, |slots| slots.group)
    }),
};

pub const THREAD_TIMES: Table<(Label, ThreadTimes)> = Table {
    name: "thread_times",
    arguments: &[],
    about: "Summed times per function, and per OpenMP region, over the runs that split CPU time or have the wall time of each rank. If neither has them, they are of whole runs.",
    columns: columns! { |(label, ThreadTimes { group, region, runs, times, wall_time })|
        function: Text = or_total(label.function, group.is_none() && region.is_none()),
        module: Text = label.module,
        region: Text = region.clone(),
        runs: Integer = runs,
        cpu_time: Real = times[threading::CPU],
        effective_time: Real = times[threading::EFFECTIVE],
        spin_time: Real = times[threading::SPIN],
        overhead_time: Real = times[threading::OVERHEAD],
        wait_time: Real = times[threading::WAIT],
        imbalance_time: Real = times[threading::IMBALANCE],
        spin_and_overhead_time: Real = times[threading::SPIN_AND_OVERHEAD],
        wall_time: Real = wall_time,
        scope: Text = match (group, &region) {
            (_, Some(_)) => "region",
            (Some(_), None) => "function",
            (None, None) => "run",
        },
    },
    records: Records::All(|call| {
        let times = call.keep(threading::thread_times(call.selection)?);
        call.labelled(times, |times| times.group)
    }),
};

pub const IMBALANCES: Table<Imbalance> = Table {
    name: "imbalances",
    arguments: &[],
    about: "Per run and kind of breakdown: 1 - mean(load) / max(load), over its threads, cores, packages or ranks.",
    columns: columns! { |load|
        kind: Text = load.kind,
        instance: Text = load.instance,
        run_id: Integer = load.run_id as usize,
        items: Integer = load.items,
        busiest: Text = load.busiest,
        imbalance: Real = load.imbalance,
    },
    records: Records::All(|call| threading::imbalances(call.selection)),
};
