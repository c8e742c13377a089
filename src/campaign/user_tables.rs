//! A user's table of instance features or of runs.

use serde::{Deserialize, Serialize};

use super::outcome::{Outcome, word_of};
use crate::answer::Cell;
use crate::input::number::finite;
use crate::profile::report::Tags;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Value {
    pub cell: Cell,
    /// A number as it was written, where that is not its shortest spelling: `1.10`, or `007`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

impl Value {
    /// Empty for a missing value.
    pub fn written(&self) -> String {
        self.text.clone().unwrap_or_else(|| self.cell.to_string())
    }
}

/// `record` keeps it in its folder as JSON, so its fields only grow.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct FeatureTable {
    pub names: Vec<String>,
    /// A key and its value of each feature.
    pub rows: Vec<(String, Vec<Value>)>,
    #[serde(skip)]
    pub warnings: Vec<String>,
    pub hash: String,
}

/// A row of a run table. Without a config or a repeat, it applies to all configs or repeats.
#[derive(Debug, Clone, PartialEq)]
pub struct RunTableRow {
    pub key: String,
    pub config: Option<String>,
    pub repeat: Option<String>,
    pub status: Option<String>,
    pub tags: Tags,
    pub ok_exit: Option<OkExit>,
}

impl RunTableRow {
    pub fn has_time(&self) -> bool {
        self.tags.keys().any(|name| is_elapsed_name(name) || word_of(name) == "cputime")
    }

    pub fn has_other_numbers_than(&self, other: &Self) -> bool {
        self.tags.iter().any(|(name, text)| {
            let numbers = finite(text).zip(other.tags.get(name).and_then(|text| finite(text)));
            numbers.is_some_and(|(ours, theirs)| ours != theirs)
        })
    }

    /// Whether it gives another outcome or another value of a tag. A pending run may end in any way.
    pub fn contradicts(&self, earlier: &Self) -> bool {
        let [outcome, earlier_outcome] =
            [self, earlier].map(|row| row.status.as_deref().map(Outcome::of));
        let differs = |(name, text)| earlier.tags.get(name).is_some_and(|other| other != text);
        earlier_outcome != Some(Outcome::Pending)
            && (outcome.zip(earlier_outcome).is_some_and(|(a, b)| a != b)
                || self.tags.iter().any(differs))
    }
}

/// The exit codes that mean success besides 0, as `--ok-exit` gives them.
pub type OkExit = Vec<u8>;

/// Whether a column or a tag of this name holds a run's elapsed time.
pub fn is_elapsed_name(name: &str) -> bool {
    ["elapsed", "elapsedtime"].contains(&&*word_of(name))
}

/// What the rows of run tables say of how one run ended.
#[derive(Debug, Default, PartialEq)]
pub struct Listed {
    pub status: Option<String>,
    /// The cell of the exit code.
    pub exit: Option<String>,
    pub ok_exit: Option<OkExit>,
    pub elapsed_time: Option<f64>,
}

impl Listed {
    /// What `row` leaves unsaid stays.
    pub fn update(&mut self, row: &RunTableRow) {
        self.status = row.status.clone().or(self.status.take());
        self.ok_exit = row.ok_exit.clone().or(self.ok_exit.take());
        for (name, text) in &row.tags {
            if ["exitcode", "exitstatus", "returncode"].contains(&&*word_of(name)) {
                self.exit = Some(text.clone());
            } else if is_elapsed_name(name) {
                self.elapsed_time = finite(text);
            }
        }
    }
}
