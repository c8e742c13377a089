//! Runs a program on every input under a profiler, and leaves a folder that `ingest` reads.

mod file_names;
pub mod folder;
mod instances;
pub mod loading;
pub mod local;
pub mod machine;
pub mod noise;
mod output_masks;
pub mod plan;
pub mod profilers;
mod program;
mod replacement;
pub mod results;
mod run_folder;
mod runner;
pub mod slurm;
pub mod stop;
pub mod template;
pub mod watcher;
mod work_folder;
