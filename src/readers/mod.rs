//! Turns a file or a folder into a [`Report`]. Each profiler has one [`Reader`].

mod call_tree;
pub mod callgrind;
mod cells;
pub mod extract;
mod file;
mod folded;
mod foreign;
mod gprof;
mod gpu;
mod hyperfine;
mod line_table;
mod lines;
mod logs;
pub mod perf;
mod pprof;
pub mod recorded;
mod table_builder;
pub mod text;
pub mod tool;
mod uprof;
pub mod vtune;

use std::io::Read;
use std::path::Path;

use itertools::Itertools;

use crate::campaign::run::RunKey;
use crate::input::error::InputError;
use crate::profile::report::{ReaderVersions, Report};
use extract::Extraction;
pub use file::{Content, Reading, command_for_raw, read, reader_of};
use text::TextFormat;

/// If two readers claim a file, the first one reads it.
const READERS: &[&dyn Reader] = &[
    &recorded::Recorded,
    &vtune::VTune,
    &perf::Perf,
    &folded::Folded,
    &callgrind::Callgrind,
    &gprof::Gprof,
    &uprof::Uprof,
    &pprof::Pprof,
    &gpu::Gpu,
    &logs::Logs,
    &hyperfine::Hyperfine,
];

/// All that hotspotdb knows of one profiler. A reader warns by adding to `Report::warnings`.
pub trait Reader: Sync {
    /// Stored with each report, so it never changes.
    fn name(&self) -> &'static str;

    /// Raise it when the same file would give other numbers, names or warnings. `ingest` and
    /// `rebuild` then read stored reports again.
    fn version(&self) -> u32;

    /// A command that writes a report, for users whose files are none.
    fn export_command(&self) -> Option<&'static str> {
        None
    }

    /// Its formats of text, which may stand anywhere in a job log.
    fn text_formats(&self) -> &'static [TextFormat] {
        &[]
    }

    /// Whether a file that starts so, once unzipped, is one for [`Self::read_binary`].
    fn claims_binary(&self, _start: &[u8]) -> bool {
        false
    }

    fn read_binary(&self, _input: &mut dyn Read, _report: &mut Report) -> Result<(), InputError> {
        Ok(())
    }

    /// Whether a file that starts with these bytes is one for [`Self::read_recording`].
    fn claims_file(&self, _start: &[u8]) -> bool {
        false
    }

    /// Whether this file makes its folder one for [`Self::read_recording`].
    fn claims_folder_of(&self, _file: &Path) -> bool {
        false
    }

    /// Whether this entry at the top of such a folder is collected data, which reading leaves alone.
    fn is_folder_data(&self, _entry_name: &str) -> bool {
        true
    }

    /// The run that such a folder says it is. Its path then names nothing.
    fn run_of_folder(&self, _folder: &Path) -> Option<RunKey> {
        None
    }

    /// Whether the program that [`Self::read_recording`] runs, if any, is installed.
    fn has_tool(&self) -> bool {
        true
    }

    /// Reads a binary file or a folder that it has claimed, itself or through [`tool`].
    fn read_recording(
        &self,
        _path: &Path,
        _extractions: &[Extraction],
        _report: &mut Report,
    ) -> Result<(), InputError> {
        Ok(())
    }

    /// Words in file names that say what a file is, and not which instance it is about.
    fn kind_words(&self) -> &'static [&'static str] {
        &[]
    }

    /// Such words as count only at the end of the name of a file that this reader reads.
    fn own_words(&self) -> &'static [&'static str] {
        &[]
    }

    /// What names the instance in a file's name, if the rest is the profiler's own name for it.
    fn beside_own_name<'n>(&self, _file_name: &'n str) -> Option<&'n str> {
        None
    }

    /// Whether a file of this name is no report, though nothing in it tells it from one.
    fn disowns(&self, _file_name: &str) -> bool {
        false
    }

    /// Whether its files only say how a run ended, and so belong to a profile beside them.
    fn gives_only_outcomes(&self) -> bool {
        false
    }

    /// The command that makes a report of the profiler's raw file, if this starts like one.
    fn command_for_raw(&self, _start: &[u8]) -> Option<&'static str> {
        None
    }

    /// Whether the profiler keeps a file of this name as the backup of an earlier run.
    fn is_backup(&self, _file_name: &str) -> bool {
        false
    }

    /// If the profiler made this folder name up: the node or rank that it names, or "".
    fn part_of_generated_name<'n>(&self, _name: &'n str) -> Option<&'n str> {
        None
    }
}

/// The reader that takes the folder of `file` for one recording.
pub fn of_folder_with(file: &Path) -> Option<&'static dyn Reader> {
    READERS.iter().copied().find(|reader| reader.claims_folder_of(file))
}

/// The reader that takes `folder` for one recording.
pub fn of_folder(folder: &Path) -> Option<&'static dyn Reader> {
    let mut files = folder.read_dir().ok()?.flatten().filter(|entry| entry.path().is_file());
    files.find_map(|entry| of_folder_with(&entry.path()))
}

/// If `file` is in a folder that names its own run: that folder's reader, and the run.
pub fn of_run_around(file: &Path) -> Option<(&'static dyn Reader, RunKey)> {
    let folder = file.parent()?;
    READERS.iter().find_map(|reader| Some((*reader, reader.run_of_folder(folder)?)))
}

/// Whether any of these readers has a newer version in this program.
pub fn are_outdated(versions: &ReaderVersions) -> bool {
    READERS.iter().any(|own| versions.get(own.name()).is_some_and(|old| *old < own.version()))
}

pub fn all() -> impl Iterator<Item = &'static dyn Reader> {
    READERS.iter().copied()
}

pub fn kind_words() -> impl Iterator<Item = &'static str> {
    READERS.iter().flat_map(|reader| reader.kind_words()).copied()
}

pub fn is_backup(file_name: &str) -> bool {
    READERS.iter().any(|reader| reader.is_backup(file_name))
}

pub fn part_of_generated_name(name: &str) -> Option<&str> {
    READERS.iter().find_map(|reader| reader.part_of_generated_name(name))
}

/// The readers' export commands, joined as "`a` or `b`".
pub fn export_commands() -> String {
    let commands = READERS.iter().filter_map(|reader| reader.export_command());
    commands.map(|command| format!("`{command}`")).join(" or ")
}

fn sign(report: &mut Report, reader: &dyn Reader) {
    report.readers.insert(reader.name().to_owned(), reader.version());
}

/// Whether a search of folders passes over this name.
pub fn is_unfinished(name: &str) -> bool {
    /// Jobs write under such names until a report is complete.
    const UNFINISHED_ENDINGS: &[&str] = &[".tmp", ".part", ".partial", "~"];

    name.starts_with('.')
        || UNFINISHED_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || is_backup(name)
}
