//! The numbers of one column.

use std::fmt;
use std::ops::Deref;
use std::sync::LazyLock;

/// One value per row; NaN is an empty cell. Stored columns are decoded on first use, because a
/// question needs few of them.
pub struct Values(LazyLock<Vec<f64>, Box<dyn FnOnce() -> Vec<f64> + Send>>);

impl Values {
    pub fn lazy(decode: impl FnOnce() -> Vec<f64> + Send + 'static) -> Self {
        Self(LazyLock::new(Box::new(decode)))
    }
}

impl From<Vec<f64>> for Values {
    fn from(values: Vec<f64>) -> Self {
        Self::lazy(move || values)
    }
}

impl Deref for Values {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.0
    }
}

/// Empty cells equal each other.
impl PartialEq for Values {
    fn eq(&self, other: &Self) -> bool {
        let same = |(a, b): (&f64, &f64)| a == b || (a.is_nan() && b.is_nan());
        self.len() == other.len() && self.iter().zip(other.iter()).all(same)
    }
}

impl fmt::Debug for Values {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(formatter)
    }
}

/// The sum of the cells that are not empty.
pub fn sum(values: &[f64]) -> f64 {
    values.iter().filter(|value| !value.is_nan()).fold(0.0, |sum, value| sum + value)
}
