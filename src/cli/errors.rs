//! Errors that are not printed in the usual way.

use super::console;

/// A failure that has been reported already, file by file.
#[derive(Debug)]
pub struct AlreadyReported;

impl std::fmt::Display for AlreadyReported {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("some files did not load")
    }
}

pub fn usage_error(message: impl std::fmt::Display) -> anyhow::Error {
    let message = console::safe(&message.to_string()) + "\n";
    clap::Error::raw(clap::error::ErrorKind::ValueValidation, message).into()
}
