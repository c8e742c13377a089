//! VTune's summary: whole-run metrics, facts about the machine, and the top few functions.

mod csv;
mod entries;
mod text;

pub use csv::FORMAT as CSV;
pub use text::FORMAT as TEXT;
