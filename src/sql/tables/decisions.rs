//! Configs against each other, the noise between repeats, and what a gain would mean.

use anyhow::Result;

use super::call::Call;
use super::table::{Records, Table, bounded, or_total};
use crate::analysis::decisions::advice::{self, Caveat, GainUnit};
use crate::analysis::decisions::compare;
use crate::analysis::decisions::elapsed_gain::{self, ElapsedGain};
use crate::analysis::decisions::feature_changes::{self, ValueChange};
use crate::analysis::decisions::function_changes::Change;
use crate::analysis::decisions::history::{self, TracedBuild};
use crate::analysis::decisions::instance_changes::InstanceChange;
use crate::analysis::decisions::noise::{self, Repeats};
use crate::analysis::decisions::solved::{self, Cost};
use crate::analysis::source::groups::Label;
use crate::answer::Type::{Any, Integer, Real, Text};
use crate::explain::comparison::verdict_columns;
use crate::stats::describe::mean;
use crate::{columns, explain};

fn compare_request(call: &Call<'_>) -> Result<compare::Request> {
    let configs = [call.required("base")?, call.required("new")?];
    Ok(compare::Request { configs, metric: call.metric_request()? })
}

/// The columns `verdict` and `direction`.
type Words = [Option<&'static str>; 2];

/// A group, or none for the total, with its change and the ratio in elapsed time.
type ComparedRow = (Option<u32>, Change, Option<f64>, Words);

pub const COMPARISON: Table<(Label, ComparedRow)> = Table {
    name: "comparison",
    arguments: &["base", "new", "metric", "better"],
    about: "The paired ratio of two configs, in total and, for CPU time or an event, per function.",
    columns: columns! { |(label, (group, change, elapsed_ratio, [verdict, direction]))|
        let ratio = bounded(change.log_ratio.interval().exp());
        function: Text = or_total(label.function, group.is_none()),
        module: Text = label.module,
        is_total: Integer = usize::from(group.is_none()),
        n: Integer = change.pairs,
        ratio: Real = ratio.value,
        low: Real = ratio.low,
        high: Real = ratio.high,
        change: Real = change.part,
        base: Real = change.sums[0],
        new: Real = change.sums[1],
        verdict: Text = verdict,
        elapsed_ratio: Real = elapsed_ratio,
        direction: Text = direction,
    },
    records: Records::All(|call| {
        let compared = compare::by_function(call.selection, compare_request(call)?)?;
        let compared = call.conclude(compared, explain::comparison::by_function);
        let is_directed = compared.total.is_directed;
        let elapsed_ratio = compared.total.other_clock.map(|other| other.finished.value.exp());
        let functions = compared.functions.changes.into_iter();
        let functions = functions.map(|(group, change)| (Some(group), change, None));
        let total = (None, compared.change_of_total, elapsed_ratio);
        let rows = [total].into_iter().chain(functions).map(|(group, change, elapsed_ratio)| {
            let words = verdict_columns(change.verdict, is_directed);
            (group, change, elapsed_ratio, words)
        });
        call.labelled(rows, |(group, ..)| *group)
    }),
};

/// A change, and the group with the largest part in it.
type InstanceRow = (InstanceChange, Option<u32>, Words);

pub const INSTANCE_COMPARISON: Table<(Label, InstanceRow)> = Table {
    name: "instance_comparison",
    arguments: COMPARISON.arguments,
    about: "The ratio of two configs on each instance that both finished, and the function with the largest part in a change.",
    columns: columns! { |(label, (change, _, [verdict, direction]))|
        let ratio = bounded(change.finished.interval().exp());
        function: Text = label.function,
        module: Text = label.module,
        instance: Text = change.pair.instance,
        ratio: Real = ratio.value,
        low: Real = ratio.low,
        high: Real = ratio.high,
        verdict: Text = verdict,
        base: Real = change.means[0],
        new: Real = change.means[1],
        config: Text = change.pair.other_factors,
        elapsed_ratio: Real = change.other_ratio,
        direction: Text = direction,
    },
    records: Records::All(|call| {
        let compared = compare::by_instance(call.selection, compare_request(call)?)?;
        let compared = call.conclude(compared, explain::comparison::by_instance);
        let rows = compared.changes.into_iter().zip(compared.causes).map(|(change, cause)| {
            let words = verdict_columns(change.verdict, compared.total.is_directed);
            (change, cause, words)
        });
        call.labelled(rows, |(_, cause, _)| *cause)
    }),
};

pub const FEATURE_COMPARISON: Table<(Label, (usize, ValueChange))> = Table {
    name: "feature_comparison",
    arguments: &["base", "new", "feature", "quantiles", "metric", "better"],
    about: "The ratio of two configs for each value of a feature or tag, or each quantile of a number, and the function with the largest part in a change.",
    columns: columns! { |(label, (position, change))|
        let ratio = bounded(change.total.log_ratio().interval().exp());
        function: Text = label.function,
        module: Text = label.module,
        position: Integer = position,
        value: Any = explain::shares::value_range(change.values),
        n: Integer = change.total.counted_pairs(),
        ratio: Real = ratio.value,
        low: Real = ratio.low,
        high: Real = ratio.high,
        verdict: Text = verdict_columns(change.verdict, change.total.is_directed)[0],
        elapsed_ratio: Real = change.total.other_clock.map(|other| other.finished.value.exp()),
        direction: Text = verdict_columns(change.verdict, change.total.is_directed)[1],
        now_failing: Integer = Some(change.total.broken.len()).filter(|pairs| *pairs > 0),
    },
    records: Records::All(|call| {
        let (request, feature) = (compare_request(call)?, call.required("feature")?);
        let quantiles = (call.number("quantiles", 4.0)? as usize).max(1);
        let compared = feature_changes::by_feature(call.selection, request, &feature, quantiles)?;
        let changes = call.conclude(compared, explain::groups::by_feature).changes;
        call.labelled((1..).zip(changes), |(_, change)| change.cause)
    }),
};

pub const BUILD_STEPS: Table<(Label, (TracedBuild, Option<String>))> = Table {
    name: "build_steps",
    arguments: &["tag", "metric", "better"],
    about: "Each config in order of loading or of a tag, against the first and against the one before.",
    columns: columns! { |(label, (build, other_clock))|
        let ratio = bounded(build.ratio);
        function: Text = label.function,
        module: Text = label.module,
        position: Integer = build.position,
        config: Text = build.name,
        value: Text = build.value,
        n: Integer = build.pairs,
        ratio: Real = ratio.value,
        low: Real = ratio.low,
        high: Real = ratio.high,
        step: Real = build.step.as_ref().map(|step| step.total.log_ratio().value.exp()),
        verdict: Text = build.step.as_ref().and_then(|step| verdict_columns(step.verdict_with_mended(), step.total.is_directed)[0]),
        direction: Text = build.step.as_ref().and_then(|step| verdict_columns(step.verdict_with_mended(), step.total.is_directed)[1]),
        other_ratio: Real = build.other_ratio,
        other_step: Real = build.step.and_then(|step| step.total.other_clock).map(|other| other.log_ratio().value.exp()),
        other_clock: Text = other_clock,
    },
    records: Records::All(|call| {
        let history =
            history::trace(call.selection, call.text("tag").as_deref(), call.metric_request()?)?;
        let history = call.conclude(history, explain::decisions::history);
        let other_clock = history.other_clock.map(|clock| clock.to_string());
        let builds = history.builds.into_iter().map(|build| (build, other_clock.clone()));
        call.labelled(builds, |(build, _)| Some(build.step.as_ref()?.cause?.group))
    }),
};

pub const INSTANCE_COSTS: Table<Cost> = Table {
    name: "instance_costs",
    arguments: &["metric", "timeout"],
    about: "For each instance that all configs have: the part of its repeats that finished within the limit, and their mean time with twice the timeout for the others.",
    columns: columns! { |cost|
        config: Text = cost.config,
        instance: Text = cost.instance,
        solved: Real = cost.solved,
        cost: Real = cost.par2,
    },
    records: Records::All(|call| {
        let timeout = Some(call.number("timeout", 0.0)?).filter(|seconds| *seconds > 0.0);
        let scores = solved::score(call.selection, call.text("metric").as_deref(), timeout)?;
        Ok(call.conclude(scores, explain::decisions::scores).costs)
    }),
};

pub const REPEAT_NOISE: Table<Repeats> = Table {
    name: "repeat_noise",
    arguments: &["metric"],
    about: "How the finished repeats of each instance and config vary.",
    columns: columns! { |Repeats { instance, config, values, cv, .. }|
        instance: Text = instance,
        config: Text = config,
        n: Integer = values.len(),
        cv: Real = cv,
        mean: Real = mean(&values),
        min: Real = values.iter().copied().reduce(f64::min),
        max: Real = values.iter().copied().reduce(f64::max),
    },
    records: Records::All(|call| {
        let noise = noise::of_repeats(call.selection, call.text("metric").as_deref())?;
        Ok(call.conclude(noise, explain::decisions::noise).repeats)
    }),
};

type GainCaveats = (GainUnit, Option<Caveat>, ElapsedGain);

pub const GAIN_CAVEATS: Table<GainCaveats> = Table {
    name: "gain_caveats",
    arguments: &["function", "speedup"],
    about: "What a gain in a function is a gain in; what its time means if it is waiting or has no name; how elapsed time differs, if it does; what to do instead; and its mean share of the rank with least of it, and with most. Then the gain in elapsed time from `speedup` (default 2), as one number or as a range over the ranks; or, where wall time cannot give that, the time that a gain is confined to.",
    columns: columns! { |(unit, caveat, gain)|
        unit: Text = explain::gains::unit(unit),
        meaning: Text = caveat.map(|caveat| explain::gains::caveat(caveat)[0]),
        elapsed: Text = explain::gains::in_elapsed_time(&gain),
        next_step: Text = caveat.map(|caveat| explain::gains::caveat(caveat)[1]),
        least_rank_share: Real = gain.speedups().filter(|known| known.has_ranks).map(|known| known.shares[0]),
        most_rank_share: Real = gain.speedups().filter(|known| known.has_ranks).map(|known| known.shares[1]),
        elapsed_speedup: Real = gain.speedups().and_then(|known| known.single()),
        least_gain: Real = gain.speedups().map(|known| known.ends[0]),
        most_gain: Real = gain.speedups().map(|known| known.ends[1]),
        only_in: Text = explain::gains::only_in(&gain),
    },
    records: Records::All(|call| {
        let (group, ranking) = (call.find_function(&call.required("function")?)?, call.ranking()?);
        let (source, instances) = (call.source, &ranking.instances);
        let shares = call.shared.shares.of_group(source, &ranking, group)?;
        advice::require_known_share(source, instances, group)?;
        let caveat = advice::caveat(source, instances, group, &shares)?;
        let gain = elapsed_gain::of(source, instances, group, call.number("speedup", 2.0)?)?;
        Ok(vec![(advice::gain_unit(instances), caveat, call.keep(gain))])
    }),
};
