//! Where the time goes: each group's share of an instance, and the ranking across instances.

pub mod balance;
pub mod feature_groups;
pub mod observations;
pub mod overlap;
pub mod ranking;
pub mod spread;
pub mod stability;
pub mod ties;
pub mod usage;
pub mod waits;
