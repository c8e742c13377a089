//! What to do next: whether a config is faster, which one is best, and which function to work on.

pub mod advice;
pub mod breakage;
pub mod build_order;
pub mod causes;
pub mod compare;
pub mod comparison;
pub mod elapsed_gain;
pub mod feature_changes;
pub mod function_changes;
mod function_times;
pub mod gate;
pub mod history;
pub mod instance_changes;
mod log_ratios;
mod moved_code;
pub mod noise;
pub mod pairs;
pub mod races;
pub mod sides;
pub mod solved;
mod zeros;
