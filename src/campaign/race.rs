//! The order in which a race takes its instances, and what it leaves on the last run of a config.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// On the last run that counted of a config which the race stopped early: `dropped` or `won`.
pub const RESULT_TAG: &str = "race_result";
/// On the same run, the number of runs that were planned after it.
pub const SKIPPED_TAG: &str = "race_skipped";
pub const DROPPED: &str = "dropped";
pub const WON: &str = "won";

/// Stored runs are told from skipped ones by it, so it must never change.
const SEED: u64 = 20_240_229;

/// Whether a race sets and removes the tag with this name.
pub fn is_mark(tag: &str) -> bool {
    tag == RESULT_TAG || tag == SKIPPED_TAG
}

/// An instance's place in the order. It depends on the name alone, so the same command draws the same
/// order, and further inputs fall between the others.
pub fn draw(instance: &str) -> u64 {
    xxh3_64_with_seed(instance.as_bytes(), SEED)
}
