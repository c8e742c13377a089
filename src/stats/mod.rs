//! Statistics over plain numbers.

pub mod association;
pub mod bootstrap;
pub mod censored;
pub mod counts;
pub mod describe;
pub mod distributions;
pub mod estimate;
pub mod false_discovery;
pub mod least_squares;
pub mod medoids;
pub mod moderation;
pub mod moments;
mod permutation;
pub mod regression;
pub mod separation;

/// Everything random starts from this, so that an answer can be repeated.
const SEED: u64 = 20_240_229;
/// The rate of false conclusions that every test accepts.
pub const LEVEL: f64 = 0.05;
/// The chance with which a planned experiment is to find what is there.
const POWER: f64 = 0.8;

#[cfg(test)]
#[track_caller]
fn assert_close(got: f64, expected: f64) {
    assert!((got / expected - 1.0).abs() < 1e-5, "{got} is not {expected}");
}
