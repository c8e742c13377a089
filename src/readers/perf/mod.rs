//! The output of Linux perf, and folded stacks.

mod counters;
pub mod folded;
mod names;
pub mod report;
mod report_section;
pub mod script;
pub mod stat;
