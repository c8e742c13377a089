//! Errors in the files of a recorded run.

use std::path::Path;

use crate::input::error::InputError;

/// Puts the file's name into the message, because the user is shown only the folder's path.
pub fn in_file(name: &str, error: &InputError) -> InputError {
    let mut diagnostic = error.diagnostic.clone();
    diagnostic.what = format!("{}: {}", error.place(Path::new(name)), diagnostic.what);
    InputError { line: None, diagnostic }
}
