//! When a function has too few samples for its times to be taken as they stand.

/// With fewer, the logarithm of a count is far from normal, and may be that of 0.
pub const ENOUGH_SAMPLES: f64 = 5.0;

/// The runs that show a function.
#[derive(Default, Clone, Copy)]
pub struct Sightings {
    pub seen: u32,
    with_few_samples: u32,
}

impl Sightings {
    pub fn add(&mut self, samples: f64) {
        self.merge(Self { seen: 1, with_few_samples: u32::from(samples + 1e-6 < ENOUGH_SAMPLES) });
    }

    pub fn merge(&mut self, other: Self) {
        self.seen += other.seen;
        self.with_few_samples += other.with_few_samples;
    }

    /// Whether over a tenth have too few samples of it.
    pub fn is_thin(&self) -> bool {
        10 * self.with_few_samples > self.seen
    }
}
