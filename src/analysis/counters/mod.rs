//! Why the time goes there: events, ratios of counters, top-down percentages and threads.

pub mod events;
pub mod pipeline_slots;
pub mod pooling;
pub mod rank_loads;
pub mod sums;
pub mod threading;
