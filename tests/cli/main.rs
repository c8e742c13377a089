//! Drives the real binary against real SQLite, each test in a folder of its own.

mod bad_reports;
mod cluster;
mod decisions;
mod docs;
mod export;
mod features;
mod ingest;
mod merge;
mod output;
mod perf_forms;
mod properties;
mod questions;
mod recordings;
mod sandbox;
mod sql;
mod statistics;
mod store;
mod vtune_forms;
