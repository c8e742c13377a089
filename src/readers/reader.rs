//! How each profiler's reader describes itself.

use std::io::Read;
use std::path::Path;

use super::extract::Extraction;
use super::text_format::TextFormat;
use crate::campaign::run::RunKey;
use crate::input::error::Result;
use crate::profile::report::Report;

/// Everything that hotspotdb knows about one profiler's files. A reader starts from
/// [`Reader::new`], and gives at least one way to read:
///
/// | Input | Recognised by | Read by |
/// |---|---|---|
/// | Text | `text_formats` | `text_formats` |
/// | Binary data or JSON, possibly gzipped | `claims_binary` | `read_binary` |
/// | A recording, given by path | `claims_recording` or `claims_folder_of` | `read_recording` |
///
/// The other fields help `ingest` to choose files and to name runs. A reader returns an error for
/// input that it cannot read, and adds to `Report::warnings` for input that may mislead.
pub struct Reader {
    /// The name is stored with each report, so never change it.
    pub name: &'static str,
    /// Raise the version when the same file would give different numbers, names or warnings.
    /// `ingest` and `rebuild` then read the stored reports again.
    pub version: u32,

    /// The text formats that the profiler prints. A report may start anywhere in a job log.
    pub text_formats: &'static [TextFormat],

    /// Whether `read_binary` should read a file that starts with these decompressed bytes.
    pub claims_binary: fn(start: &[u8]) -> bool,
    /// The path is given if it has the same bytes as the input, for a reader that needs to seek. If
    /// the file turns out to be another program's, this adds no table.
    pub read_binary: fn(&mut dyn Read, Option<&Path>, &mut Report) -> Result<()>,

    /// Whether `read_recording` should read a file that starts with these bytes.
    pub claims_recording: fn(start: &[u8]) -> bool,
    /// Whether `read_recording` should read the whole folder that contains this file.
    pub claims_folder_of: fn(file: &Path) -> bool,
    /// Reads a claimed file or folder, usually by running the profiler with `tool::read_output`.
    pub read_recording: fn(&Recording<'_>, &mut Report) -> Result<()>,
    /// Whether the program that `read_recording` runs, if any, is installed.
    pub has_tool: fn() -> bool,
    /// Whether this entry of a claimed folder is collected data, and not a cache or a user's file.
    pub is_folder_data: fn(entry_name: &str) -> bool,
    /// The run that a claimed folder states it holds. The path is then not used to name the run.
    pub run_of_folder: fn(folder: &Path) -> Option<RunKey>,

    /// A command that exports a report. It is suggested when none of a user's files is a report.
    pub export_command: Option<&'static str>,
    /// The start of a raw file that hotspotdb cannot read, and the command that converts the file.
    pub raw_file: Option<(&'static [u8], &'static str)>,
    /// Words to remove from every file's name to get the instance, such as `hotspots`.
    pub kind_words: &'static [&'static str],
    /// Words to remove only from the end of the names of this reader's files, such as `time` in
    /// `a.time.log`. The first word is also removed from the start.
    pub suffix_words: &'static [&'static str],
    /// If the file name contains the profiler's default name: the rest, which names the instance.
    pub strip_default_name: fn(file_name: &str) -> Option<&str>,
    /// If the profiler generated this folder name: the node or rank in the name, or "" for none.
    pub part_of_generated_name: fn(name: &str) -> Option<&str>,
    /// If the profiler gives a file this name for one part of a run: the text that may name the
    /// instance, and the part.
    pub part_of_file_name: fn(file_name: &str) -> Option<(&str, String)>,
    /// Adds what only the file's name says to a report that this reader has read.
    pub add_from_file_name: fn(file_name: &str, &mut Report) -> Result<()>,
    /// A file with one of these in its name is skipped although its content looks like a report.
    pub excluded_names: &'static [&'static str],
    /// How the name of the profiler's backup of an earlier run ends.
    pub backup_ending: Option<&'static str>,
    /// Whether its files only say how a run ended, and so belong to a profile in the same folder.
    pub gives_only_outcomes: bool,
}

impl Reader {
    /// A reader that claims nothing.
    pub const fn new(name: &'static str, version: u32) -> Self {
        Self {
            name,
            version,
            text_formats: &[],
            claims_binary: |_| false,
            read_binary: |_, _, _| Ok(()),
            claims_recording: |_| false,
            claims_folder_of: |_| false,
            read_recording: |_, _| Ok(()),
            has_tool: || true,
            is_folder_data: |_| true,
            run_of_folder: |_| None,
            export_command: None,
            raw_file: None,
            kind_words: &[],
            suffix_words: &[],
            strip_default_name: |_| None,
            part_of_generated_name: |_| None,
            part_of_file_name: |_| None,
            add_from_file_name: |_, _| Ok(()),
            excluded_names: &[],
            backup_ending: None,
            gives_only_outcomes: false,
        }
    }

    /// Notes in `report` that this reader read a part of it.
    pub fn add_version_to(&self, report: &mut Report) {
        report.readers.insert(self.name.to_owned(), self.version);
    }
}

/// The input of [`Reader::read_recording`].
pub struct Recording<'a> {
    /// The file or folder.
    pub path: &'a Path,
    /// The user's `--extract` and `--answer` flags.
    pub extractions: &'a [Extraction],
    /// Reads the reports in a tool's output, in any format, and returns whether there were any.
    pub read_text: fn(&mut dyn Read, &mut Report) -> Result<bool>,
}
