//! Turns a file or a folder into a report. Each profiler has one [`Reader`]: `reader.rs` describes
//! its fields, and `registry.rs` lists the readers.

mod caliper;
mod call_sums;
mod call_tree;
pub mod callgrind;
mod cells;
mod content;
mod cprofile;
mod cube;
pub mod extract;
mod file;
mod folded;
mod gprof;
mod gpu;
mod hyperfine;
mod json;
mod line_table;
mod lines;
mod logs;
pub mod perf;
mod pprof;
mod python_stacks;
mod rank_table;
mod reader;
pub mod recorded;
mod regions;
mod registry;
pub mod sampled;
mod seen_lines;
pub mod speedscope;
mod start_time;
mod symbol_names;
mod table_builder;
mod tau;
pub mod text;
mod text_format;
pub mod tool;
mod unzip;
mod uprof;
pub mod vtune;
mod xml;

use std::path::Path;

use crate::campaign::run::RunKey;
use crate::profile::report::ReaderVersions;
pub use content::{Content, Reading};
pub use file::{command_for_raw, read, reader_of};
pub use reader::Reader;
pub use registry::{
    export_commands, is_unfinished, kind_words, part_of_file_name, part_of_generated_name,
};

/// The reader of `hotspotdb record`'s folders, then those of the profilers.
pub fn all() -> impl Iterator<Item = &'static Reader> {
    std::iter::once(&recorded::READER).chain(registry::READERS)
}

/// The reader that reads the whole folder of `file` as one recording.
pub fn of_folder_with(file: &Path) -> Option<&'static Reader> {
    all().find(|reader| (reader.claims_folder_of)(file))
}

/// The reader that reads `folder` as one recording.
pub fn of_folder(folder: &Path) -> Option<&'static Reader> {
    let mut files = folder.read_dir().ok()?.flatten().filter(|entry| entry.path().is_file());
    files.find_map(|file| of_folder_with(&file.path()))
}

/// If the folder of `file` states which run it holds: the folder's reader, and the run.
pub fn of_run_around(file: &Path) -> Option<(&'static Reader, RunKey)> {
    let folder = file.parent()?;
    all().find_map(|reader| Some((reader, (reader.run_of_folder)(folder)?)))
}

/// Whether any of these readers has a newer version in this program.
pub fn are_outdated(versions: &ReaderVersions) -> bool {
    all().any(|reader| versions.get(reader.name).is_some_and(|old| *old < reader.version))
}
