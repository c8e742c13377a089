//! hotspotdb finds the functions that are hot across a set of profiled runs.
//!
//! Data flows one way: files → `readers` and `sheets` → `ingest` → `store` → `query` → `output`.

mod cli;
mod ingest;
mod model;
mod output;
mod query;
mod readers;
mod sheets;
mod stats;
mod store;

fn main() -> std::process::ExitCode {
    cli::main()
}
