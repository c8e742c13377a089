//! Campaigns that vary factors such as threads, beside the instance.

pub mod effects;
pub mod grid;
pub mod series;
