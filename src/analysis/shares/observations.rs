//! Tells when a function has too few samples for its times to be taken as exact.

/// With fewer, the logarithm of a count is far from normal, and the count may be 0.
pub const ENOUGH_SAMPLES: f64 = 5.0;

/// Counts the runs that show a function.
#[derive(Default, Clone, Copy)]
pub struct Observations {
    pub runs: u32,
    runs_with_few_samples: u32,
}

impl Observations {
    pub fn add(&mut self, samples: f64) {
        self.runs += 1;
        self.runs_with_few_samples += u32::from(samples + 1e-6 < ENOUGH_SAMPLES);
    }

    pub fn merge(&mut self, other: Self) {
        self.runs += other.runs;
        self.runs_with_few_samples += other.runs_with_few_samples;
    }

    /// Whether over a tenth of the runs have too few samples of the function.
    pub fn are_sparse(&self) -> bool {
        10 * self.runs_with_few_samples > self.runs
    }
}
