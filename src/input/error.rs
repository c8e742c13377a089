//! A fault in an input file, in the terms that its author needs to mend it.

use std::fmt;
use std::path::Path;

#[derive(Debug, Clone)]
pub struct InputError {
    pub line: Option<u64>,
    what: String,
    cause: String,
    fix: String,
}

pub const EXPORT_AGAIN: &str = "export this report again, then rerun the command";

impl InputError {
    pub fn new(what: impl Into<String>, cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { line: None, what: what.into(), cause: cause.into(), fix: fix.into() }
    }

    /// The report is not as its profiler writes it.
    pub fn damaged(what: impl Into<String>) -> Self {
        Self::new(what, "the report was cut off, edited or mixed with other output", EXPORT_AGAIN)
    }

    /// Places the fault on `line`, unless it has one.
    pub fn at(mut self, line: u64) -> Self {
        self.line.get_or_insert(line);
        self
    }

    pub fn message(&self) -> String {
        format!("{}\n  cause: {}\n  fix: {}", self.what, self.cause, self.fix)
    }

    pub fn in_file(&self, path: &Path) -> String {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}: {}", path.display(), self.message())
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message())
    }
}

impl From<std::io::Error> for InputError {
    fn from(error: std::io::Error) -> Self {
        Self::new(
            "the file cannot be read",
            error.to_string(),
            "check that it exists, is complete and may be read, then rerun the command",
        )
    }
}
