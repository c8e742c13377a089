//! Runs a program on every input under a profiler, and leaves a folder that `ingest` reads.

pub mod folder;
mod instances;
pub mod loading;
pub mod local;
pub mod machine;
pub mod noise;
pub mod plan;
pub mod profilers;
mod program;
pub mod results;
mod runner;
pub mod slurm;
pub mod stop;
pub mod template;
pub mod watcher;
