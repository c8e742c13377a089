//! What a load tells its observer. `cli` puts it into words.

use std::path::{Path, PathBuf};

use crate::campaign::answers::WrongAnswers;
use crate::campaign::run::{RunKey, RunPart};
use crate::input::error::{Diagnostic, InputError, Warning};
use crate::store::Store;

pub type Observer<'o> = &'o mut dyn FnMut(Event<'_>);

#[derive(Clone)]
pub enum Event<'e> {
    /// The number of files to handle. Each then gets a `Placed`, `Skipped` or `Failed` event.
    Found(usize),
    Placed {
        path: &'e Path,
        kind: &'e str,
        run_part: &'e RunPart,
        outcome: Outcome,
    },
    Skipped,
    Failed {
        path: &'e Path,
        error: &'e InputError,
    },
    /// A warning that was not stored before.
    Warned {
        path: &'e Path,
        warning: &'e Warning,
    },
    /// A feature or run table was read without an error.
    TableRead(&'e Path),
    Note(Note),
    /// A load under `--watch` failed as a whole.
    WillRetry(&'e anyhow::Error),
    /// Everything that was found has been committed.
    Done,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Added,
    Replaced,
    Moved,
    Unchanged,
}

/// `MaybeParts` and `IgnoredFolder` say that the default names may not be what the user means.
#[derive(Clone, PartialEq)]
pub enum Note {
    NamesRestored {
        files: usize,
        has_other_files: bool,
    },
    // Each old name with its new name.
    Renamed(Vec<[String; 2]>),
    PatternInferred {
        pattern: String,
        odd_names: Vec<String>,
    },
    MaybeParts {
        recordings: Vec<String>,
    },
    IgnoredFolder {
        path: PathBuf,
        instance: String,
        folder: String,
        pattern: String,
    },
    UnmatchedExtraction {
        name: String,
    },
    UnmatchedAnswer,
    WrongAnswers(WrongAnswers),
    KeptAsStored {
        path: PathBuf,
        reason: KeepReason,
    },
    RunsListed {
        path: PathBuf,
        runs: usize,
    },
    /// Rows without a config or a repeat were taken to be about only these runs.
    RowsOfOneRun(Vec<RunKey>),
    FeaturesListed {
        path: PathBuf,
        features: usize,
        instances: usize,
    },
    FromTableReader {
        path: PathBuf,
        text: String,
    },
    UnmatchedKeys(Vec<String>),
    InstancesWithoutFeatures(Vec<String>),
}

/// Why a stored report is kept, and not replaced by a new reading of its file.
#[derive(Clone, PartialEq)]
pub enum KeepReason {
    FileGone,
    /// With the message of the operating system.
    FileInaccessible(String),
    FileChanged,
    /// The error is reported separately.
    FileHasError,
    GivesOtherRuns,
    SymbolsLost,
    RecordingUnreadable(Diagnostic),
}

pub fn emit_new_warnings(store: &mut Store, observe: Observer<'_>) {
    for (path, warning) in store.take_new_warnings() {
        observe(Event::Warned { path: Path::new(&path), warning: &warning });
    }
}
