//! A user's table of instance features or of runs.

use crate::answer::Cell;
use crate::profile::report::Tags;

#[derive(Debug)]
pub struct Value {
    pub cell: Cell,
    /// A number as it was written, where that is not its shortest spelling: `1.10`, or `007`.
    pub text: Option<String>,
}

#[derive(Debug, Default)]
pub struct FeatureTable {
    pub names: Vec<String>,
    /// A key and its value of each feature.
    pub rows: Vec<(String, Vec<Value>)>,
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
}
