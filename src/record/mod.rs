//! Runs a program on every input under a profiler, and leaves a folder that `ingest` reads.

mod config;
mod file_names;
pub mod files;
pub mod folder;
mod instances;
pub mod loading;
pub mod local;
pub mod machine;
pub mod noise;
mod output_masks;
pub mod plan;
pub mod planning;
pub mod profilers;
mod program;
mod replacement;
pub mod results;
mod run_folder;
pub mod runner;
pub mod settings;
pub mod slurm;
pub mod stop;
pub mod template;
pub mod warning;
pub mod watcher;
mod work_folder;
