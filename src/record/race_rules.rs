//! What a race is decided by.

use serde::{Deserialize, Serialize};

/// A race keeps sums for every pair of them.
pub const MAX_CONFIGS: usize = 1000;

#[derive(Clone, Serialize, Deserialize)]
pub struct RaceRules {
    /// None for elapsed time.
    pub metric: Option<String>,
    /// What `--better` says.
    pub is_better_higher: Option<bool>,
    /// What `--unit` says.
    pub is_in_seconds: Option<bool>,
    /// In seconds.
    pub time_limit: f64,
}

impl RaceRules {
    pub fn prefers_higher(&self) -> bool {
        self.is_better_higher == Some(true)
    }
}
