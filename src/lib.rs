//! hotspotdb finds the functions that are hot across a set of profiled runs.
//!
//! Data flows one way: `record` → files → `readers`, `sheets` → `ingest` → `store` → `analysis` →
//! `explain` → `sql` → `output`, `page`. `docs/architecture.md` describes each. The library promises no API.

mod analysis;
mod answer;
mod campaign;
mod cli;
mod command_line;
mod explain;
mod ingest;
mod input;
mod output;
mod page;
mod profile;
mod readers;
#[cfg(target_os = "linux")]
mod record;
mod samples;
mod sheets;
mod shutdown;
mod sql;
mod stats;
mod store;
mod temporary;
mod wording;

pub use cli::main;
/// For `benches/racing.rs`.
#[doc(hidden)]
pub use stats::race::{Contest, Costs};
