//! What is wrong or doubtful in an input file, in the terms that its author needs to mend it.

use std::fmt;
use std::path::Path;

/// Keeps a file from loading.
#[derive(Debug, Clone)]
pub struct InputError {
    pub line: Option<u64>,
    /// What is wrong, then a line each for its cause and its fix.
    pub message: String,
}

/// Something that loads but may mislead. `--strict` makes it an error.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Warning {
    pub line: Option<u64>,
    pub message: String,
}

pub const EXPORT_AGAIN: &str = "export this report again, then rerun the command";

impl InputError {
    pub fn new(what: impl fmt::Display, cause: impl fmt::Display, fix: impl fmt::Display) -> Self {
        Self { line: None, message: format!("{what}\n  cause: {cause}\n  fix: {fix}") }
    }

    /// The report is not as its profiler writes it.
    pub fn damaged(what: impl fmt::Display) -> Self {
        Self::new(what, "the report was cut off, edited or mixed with other output", EXPORT_AGAIN)
    }

    /// Places the error on `line`, unless it has one.
    pub fn at(mut self, line: u64) -> Self {
        self.line.get_or_insert(line);
        self
    }

    pub fn in_file(&self, path: &Path) -> String {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}: {}", path.display(), self.message)
    }
}

impl Warning {
    pub fn new(
        line: Option<u64>,
        what: impl fmt::Display,
        cause: impl fmt::Display,
        fix: impl fmt::Display,
    ) -> Self {
        Self { line, message: InputError::new(what, cause, fix).message }
    }

    pub fn to_error(&self) -> InputError {
        InputError { line: self.line, message: self.message.clone() }
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl From<std::io::Error> for InputError {
    fn from(error: std::io::Error) -> Self {
        Self::new(
            "the file cannot be read",
            error,
            "check that it exists, is complete and may be read, then rerun the command",
        )
    }
}
