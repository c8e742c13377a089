//! Drives the real binary against real SQLite, each test in a folder of its own.

mod bad_reports;
mod cluster;
mod comparing;
mod decisions;
mod docs;
mod export;
mod features;
mod format_1;
mod ingest;
mod layout;
mod merge;
mod output;
mod perf_forms;
mod properties;
mod questions;
mod rebuild;
mod recordings;
mod sandbox;
mod sql;
mod statistics;
mod store;
mod views;
mod vtune_forms;
mod warnings;
