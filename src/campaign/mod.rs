//! Runs, their tags and features, and the rules by which a run's reports combine.

pub mod keys;
pub mod pool;
pub mod positions;
pub mod run;
pub mod run_profile;
pub mod totals;
pub mod user_tables;
