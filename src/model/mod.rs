//! What reports say and how their numbers combine. Nothing here reads or writes a file.

pub mod answer;
pub mod digest;
pub mod fault;
pub mod folding;
pub mod keys;
pub mod limits;
pub mod metric;
pub mod number;
pub mod packed;
pub mod pool;
pub mod positions;
pub mod profile;
pub mod report;
pub mod run;
pub mod sheet;
pub mod stacks;
pub mod symbol;
pub mod table;
pub mod totals;
pub mod wording;
