//! The names of runs and of the places that reports take in them.

use std::fmt;

pub const DEFAULT_CONFIG: &str = "default";
pub const DEFAULT_REPEAT: &str = "1";
pub const STATUS_OK: &str = "ok";

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RunKey {
    pub instance: String,
    pub config: String,
    pub repeat: String,
}

/// A run, or one MPI rank or node of it. An empty `part` is the whole run.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RunPart {
    pub run: RunKey,
    pub part: String,
}

impl fmt::Display for RunKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} (config {}, repeat {})", self.instance, self.config, self.repeat)
    }
}

impl fmt::Display for RunPart {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.part.as_str() {
            "" => self.run.fmt(formatter),
            part => write!(formatter, "part {part} of {}", self.run),
        }
    }
}
