//! Words the results, notes and refusals of `analysis`. Nothing reads these words again.

pub mod answers;
pub mod comparison;
pub mod decisions;
mod figures;
pub mod gains;
pub mod gate;
pub mod groups;
pub mod importance;
pub mod notes;
pub mod patterns;
pub mod refusals;
pub mod shares;
mod steps;
pub mod sweeps;
pub mod terms;
