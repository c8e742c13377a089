//! Makes a plan's runs as Slurm jobs: a task for each run, and a last job that loads them.

mod commands;
pub mod plan_files;
pub mod submission;
pub mod task;
