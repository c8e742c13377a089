//! Runs one program under a watcher: a process of its own that measures it, enforces its limits and
//! ends all that it started. Only a parent gets exact times, and only a separate process can clean
//! up after this one is killed.

mod attached;
mod board;
mod child;
mod coordinator;
mod cores;
mod held;
mod memory;
mod monitor;
mod queued;
mod supervise;
mod task;
mod tree;

use std::ffi::OsString;
use std::process::ExitCode;

use super::files::read_json;
pub use board::{Board, Entry, Notice, WRAPPER, polling_interval};
pub use held::Held;
pub use task::{Attached, Duty, End, Limits, Outcome, PID, PROFILER_ENVIRONMENT, ROLE, Task};
pub use tree::Tree;

/// The `main` of a watcher. `arguments` follow [`ROLE`].
pub fn main(arguments: &[OsString]) -> ExitCode {
    let arguments = match arguments {
        [file] => read_json(file.as_ref()).unwrap_or_default(),
        all => all.to_vec(),
    };
    let task = arguments.split_first().and_then(|(task, words)| {
        Some(Task { words: words.to_vec(), ..serde_json::from_str(task.to_str()?).ok()? })
    });
    let Some(task) = task else { return ExitCode::from(2) };
    let outcome = supervise::run(&task).map_err(|error| format!("{error:#}"));
    let text = serde_json::to_string(&outcome).unwrap_or_default() + "\n";
    let written = match &task.outcome_file {
        Some(path) => std::fs::write(path, text),
        None => std::io::Write::write_all(&mut std::io::stderr(), text.as_bytes()),
    };
    ExitCode::from(u8::from(written.is_err()))
}
