//! What is wrong or doubtful in an input file, in the terms that its author needs to mend it.

use std::fmt;
use std::panic::Location;
use std::path::Path;

use crate::command_line::mask_text;
use crate::wording::excerpt;

pub type Result<T, E = InputError> = std::result::Result<T, E>;

/// What is wrong, why, and how to mend it. It is worded only when it is shown or stored.
#[derive(Debug, Clone)]
pub struct Diagnostic {
    pub what: String,
    pub cause: Option<String>,
    pub fix: Option<String>,
    /// The place in the source that made this diagnostic.
    pub origin: &'static Location<'static>,
}

impl Diagnostic {
    #[track_caller]
    pub fn new(what: impl fmt::Display, cause: impl fmt::Display, fix: impl fmt::Display) -> Self {
        let (cause, fix) = (Some(cause.to_string()), Some(fix.to_string()));
        Self { what: what.to_string(), cause, fix, origin: Location::caller() }
    }

    /// Text that was worded earlier, as a database or a run's folder stores it.
    pub fn worded(text: String) -> Self {
        Self { what: text, cause: None, fix: None, origin: Location::caller() }
    }

    /// What is wrong and its cause, on one line.
    pub fn summary(&self) -> String {
        match &self.cause {
            Some(cause) => format!("{}; cause: {cause}", self.what),
            None => self.what.clone(),
        }
    }

    pub fn mask_secrets(&mut self) {
        for text in [&mut self.what].into_iter().chain(&mut self.cause).chain(&mut self.fix) {
            *text = mask_text(text);
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.what)?;
        self.cause.iter().try_for_each(|cause| write!(formatter, "\n  cause: {cause}"))?;
        self.fix.iter().try_for_each(|fix| write!(formatter, "\n  fix: {fix}"))
    }
}

/// `origin` is not compared.
impl PartialEq for Diagnostic {
    fn eq(&self, other: &Self) -> bool {
        (&self.what, &self.cause, &self.fix) == (&other.what, &other.cause, &other.fix)
    }
}

/// Keeps a file from loading.
#[derive(Debug, Clone)]
pub struct InputError {
    pub line: Option<u64>,
    /// Boxed, since readers return a result for every cell.
    pub diagnostic: Box<Diagnostic>,
}

/// Something that loads but may mislead. `--strict` makes it an error.
#[derive(Debug, Clone, PartialEq)]
pub struct Warning {
    pub line: Option<u64>,
    pub diagnostic: Diagnostic,
}

pub const EXPORT_AGAIN: &str = "export this report again, then rerun the command";

impl InputError {
    #[track_caller]
    pub fn new(what: impl fmt::Display, cause: impl fmt::Display, fix: impl fmt::Display) -> Self {
        Self { line: None, diagnostic: Box::new(Diagnostic::new(what, cause, fix)) }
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
        format!("{}: {}", self.place(path), self.diagnostic)
    }

    /// Puts the name of a file into the message, for a user who is shown only its folder's path.
    pub fn within(mut self, name: &str) -> Self {
        self.diagnostic.what = format!("{}: {}", self.place(Path::new(name)), self.diagnostic.what);
        Self { line: None, ..self }
    }

    /// Such as `a.csv:17`.
    pub fn place(&self, path: &Path) -> String {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}", path.display())
    }
}

/// The error for a part of a report, such as "`1x` is not a number".
pub fn damaged_text(text: &str, problem: &str) -> InputError {
    InputError::damaged(format!("{} {problem}", excerpt(text)))
}

#[inline]
pub fn damaged_if(is_damaged: bool, what: &str) -> Result<()> {
    if is_damaged { Err(InputError::damaged(what)) } else { Ok(()) }
}

pub trait OrDamaged<T> {
    /// The value, which only a damaged report lacks.
    fn or_damaged(self, what: &str) -> Result<T>;
}

impl<T> OrDamaged<T> for Option<T> {
    #[inline]
    fn or_damaged(self, what: &str) -> Result<T> {
        self.ok_or_else(|| InputError::damaged(what))
    }
}

impl Warning {
    #[track_caller]
    pub fn new(
        line: Option<u64>,
        what: impl fmt::Display,
        cause: impl fmt::Display,
        fix: impl fmt::Display,
    ) -> Self {
        Self { line, diagnostic: Diagnostic::new(what, cause, fix) }
    }

    pub fn to_error(&self) -> InputError {
        InputError { line: self.line, diagnostic: Box::new(self.diagnostic.clone()) }
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostic.fmt(formatter)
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
