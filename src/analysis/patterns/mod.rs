//! What goes with what: features and factors against times and shares, and similar instances.

pub mod correlate;
pub mod effects;
mod evidence;
pub mod grid;
mod power_law;
mod predicted;
pub mod scaling;
pub mod similarity;
mod sizes;
pub mod sweep;
pub mod sweep_faults;
