//! The order in which a race takes its instances, and what it leaves on the last run of a config.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// On the last run that counted of a config which the race stopped early: `dropped` or `won`.
pub const RESULT_TAG: &str = "race_result";
/// On the same run, the number of runs that were planned after it.
pub const SKIPPED_TAG: &str = "race_skipped";
/// On the last run that counted of every config: its [`Placing`], as JSON.
pub const STANDING_TAG: &str = "race_standing";
pub const DROPPED: &str = "dropped";
pub const WON: &str = "won";

/// Stored runs are told from skipped ones by it, so it must never change.
const SEED: u64 = 20_240_229;

/// What is the same for all the configs of a race.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Scoring {
    /// A hash of all the standings, which tells the marks of one race from those of another.
    pub id: String,
    pub configs: usize,
    /// None for elapsed time.
    pub metric: Option<String>,
    pub is_better_higher: bool,
    pub is_over: bool,
}

/// A config's row in the standings, as the race scored it.
#[derive(Serialize, Deserialize)]
pub struct Placing {
    /// From 1.
    pub place: usize,
    pub instances: usize,
    /// Its score over that of the first, in the metric's own direction.
    pub ratio: Option<f64>,
    /// Whether it is shown to be worse than the first.
    pub is_worse: bool,
    pub is_dropped: bool,
    pub unfinished: usize,
    pub scoring: Scoring,
}

/// Whether a race sets and removes the tag with this name.
pub fn is_mark(tag: &str) -> bool {
    [RESULT_TAG, SKIPPED_TAG, STANDING_TAG].contains(&tag)
}

/// An instance's place in the order. It depends on the name alone, so the same command draws the same
/// order, and further inputs fall between the others.
pub fn draw(instance: &str) -> u64 {
    xxh3_64_with_seed(instance.as_bytes(), SEED)
}
