//! A user's table of instance features or of runs.

use super::answer::Cell;

#[derive(Debug, Default)]
pub struct FeatureSheet {
    pub names: Vec<String>,
    /// A key and its value of each feature.
    pub rows: Vec<(String, Vec<Cell>)>,
    pub warnings: Vec<String>,
    pub hash: String,
}

/// A row of a run table. Without a config or a repeat it stands for every one.
#[derive(Debug, Clone, PartialEq)]
pub struct Listing {
    pub key: String,
    pub config: Option<String>,
    pub repeat: Option<String>,
    pub status: Option<String>,
    pub tags: super::report::Tags,
}

impl Listing {
    pub fn covers(&self, config: &str, repeat: &str) -> bool {
        self.config.as_deref().is_none_or(|own| own == config)
            && self.repeat.as_deref().is_none_or(|own| own == repeat)
    }
}
