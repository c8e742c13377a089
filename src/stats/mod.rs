//! Statistics over plain numbers.

pub mod association;
pub mod bootstrap;
pub mod describe;
pub mod estimate;
pub mod medoids;

/// Everything random starts from this, so that an answer can be repeated.
const SEED: u64 = 20_240_229;
