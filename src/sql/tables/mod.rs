//! The tables that SQL can read from the analysis, such as `function_shares(0.05)`.

pub mod cache;
mod call;
mod code;
mod counters;
mod decisions;
pub mod index;
mod patterns;
mod selection;
mod share_cache;
mod share_file;
mod shares;
mod sweeps;
pub mod table;

pub const COMPUTED_TABLES: &[&dyn table::ComputedTable] = &[
    &selection::SELECTED_RUNS,
    &selection::SELECTED_INSTANCES,
    &selection::NAMED_FUNCTION,
    &selection::NAMED_INSTANCE,
    &counters::NAMED_EVENT,
    &shares::INSTANCE_SHARES,
    &shares::MEAN_SHARES,
    &shares::FUNCTION_SHARES,
    &shares::FUNCTION_PROFILE,
    &shares::UNRESOLVED_SHARES,
    &shares::UNPROFILED_WAITS,
    &shares::FEATURE_GROUP_SHARES,
    &counters::METRIC_SUMS,
    &counters::RATIO_SUMS,
    &counters::PIPELINE_SLOTS,
    &counters::THREAD_TIMES,
    &counters::IMBALANCES,
    &code::INSTANCE_CALLS,
    &code::STACKS,
    &code::INSTANCE_PATHS,
    &code::INSTANCE_LINES,
    &code::SOURCE_LINES,
    &code::ANNOTATED_LINES,
    &patterns::CORRELATIONS,
    &patterns::SCALING_FITS,
    &decisions::GAIN_CAVEATS,
    &patterns::INSTANCE_CLUSTERS,
    &patterns::INSTANCE_DISTANCES,
    &shares::RESAMPLED_SHARES,
    &decisions::COMPARISON,
    &decisions::INSTANCE_COMPARISON,
    &decisions::FEATURE_COMPARISON,
    &decisions::BUILD_STEPS,
    &decisions::INSTANCE_COSTS,
    &decisions::REPEAT_NOISE,
    &selection::INSTANCE_ANSWERS,
    &sweeps::SWEEP_RUNS,
    &sweeps::FUNCTION_GROWTH,
    &sweeps::RUN_CELLS,
    &sweeps::VARIANCE_PARTS,
];
