//! The trait that each profiler's reader implements.

use std::io::Read;
use std::path::Path;

use super::extract::Extraction;
use super::text_format::TextFormat;
use crate::campaign::run::RunKey;
use crate::input::error::InputError;
use crate::profile::report::Report;

/// Everything that hotspotdb knows about one profiler's files. A reader gives its name, its version
/// and at least one way to read:
///
/// | Input | Recognised by | Read by |
/// |---|---|---|
/// | Text | `text_formats` | `text_formats` |
/// | Binary data, possibly gzipped | `claims_binary` | `read_binary` |
/// | A recording, given by path | `claims_recording` or `claims_folder_of` | `read_recording` |
///
/// The other methods help `ingest` to choose files and to name runs. A reader returns an error for
/// input that it cannot read, and adds to `Report::warnings` for input that may mislead.
pub trait Reader: Sync {
    /// The name is stored with each report, so never change it.
    fn name(&self) -> &'static str;

    /// Raise the version when the same file would give different numbers, names or warnings.
    /// `ingest` and `rebuild` then read the stored reports again.
    fn version(&self) -> u32;

    /// The text formats that the profiler prints. A report may start anywhere in a job log.
    fn text_formats(&self) -> &'static [TextFormat] {
        &[]
    }

    /// Whether [`Self::read_binary`] should read a file that starts with these decompressed bytes.
    fn claims_binary(&self, _start: &[u8]) -> bool {
        false
    }

    fn read_binary(&self, _input: &mut dyn Read, _report: &mut Report) -> Result<(), InputError> {
        Ok(())
    }

    /// Whether [`Self::read_recording`] should read a file that starts with these bytes.
    fn claims_recording(&self, _start: &[u8]) -> bool {
        false
    }

    /// Whether [`Self::read_recording`] should read the whole folder that contains this file.
    fn claims_folder_of(&self, _file: &Path) -> bool {
        false
    }

    /// Reads a claimed file or folder, usually by running the profiler with `tool::read_output`.
    fn read_recording(&self, _: &Recording<'_>, _: &mut Report) -> Result<(), InputError> {
        Ok(())
    }

    /// Whether the program that [`Self::read_recording`] runs, if any, is installed.
    fn has_tool(&self) -> bool {
        true
    }

    /// Whether this entry of a claimed folder is collected data, and not a cache or a user's file.
    fn is_folder_data(&self, _entry_name: &str) -> bool {
        true
    }

    /// The run that a claimed folder states it holds. The path is then not used to name the run.
    fn run_of_folder(&self, _folder: &Path) -> Option<RunKey> {
        None
    }

    /// A command that exports a report. It is suggested when none of a user's files is a report.
    fn export_command(&self) -> Option<&'static str> {
        None
    }

    /// If these bytes start a raw file that hotspotdb cannot read: the command that converts it.
    fn command_for_raw(&self, _start: &[u8]) -> Option<&'static str> {
        None
    }

    /// Words to remove from every file's name to get the instance, such as `hotspots`.
    fn kind_words(&self) -> &'static [&'static str] {
        &[]
    }

    /// Words to remove only from the end of the names of this reader's files, such as `time` in
    /// `a.time.log`. The first word is also removed from the start.
    fn suffix_words(&self) -> &'static [&'static str] {
        &[]
    }

    /// If the file name contains the profiler's default name: the rest, which names the instance.
    fn strip_default_name<'n>(&self, _file_name: &'n str) -> Option<&'n str> {
        None
    }

    /// If the profiler generated this folder name: the node or rank in the name, or "" for none.
    fn part_of_generated_name<'n>(&self, _name: &'n str) -> Option<&'n str> {
        None
    }

    /// Whether a file with this name must be skipped although its content looks like a report.
    fn excludes_name(&self, _file_name: &str) -> bool {
        false
    }

    /// Whether the profiler gives this name to its backup of an earlier run.
    fn is_backup(&self, _file_name: &str) -> bool {
        false
    }

    /// Whether its files only say how a run ended, and so belong to a profile in the same folder.
    fn gives_only_outcomes(&self) -> bool {
        false
    }
}

impl dyn Reader {
    /// Notes in `report` that this reader read a part of it.
    pub fn add_version_to(&self, report: &mut Report) {
        report.readers.insert(self.name().to_owned(), self.version());
    }
}

/// The input of [`Reader::read_recording`].
pub struct Recording<'a> {
    /// The file or folder.
    pub path: &'a Path,
    /// The user's `--extract` flags.
    pub extractions: &'a [Extraction],
    /// Reads the reports in a tool's output, in any format, and returns whether there were any.
    pub read_text: fn(&mut dyn Read, &mut Report) -> Result<bool, InputError>,
}
