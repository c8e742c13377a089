//! `perf stat`: its counters as text, as `-x` records, as `-j` lines, and in the file of `-o`.

mod counters;
mod counts;
pub mod file;
mod json;
mod means;
mod metrics;
pub mod records;
mod syntax;
pub mod text;
