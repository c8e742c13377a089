//! What every parser of users' files shares: errors, size limits and the spellings of numbers.

pub mod error;
pub mod limits;
pub mod number;
