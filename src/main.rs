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

/// Loading frees on one thread what it allocates on others, which the system's allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
