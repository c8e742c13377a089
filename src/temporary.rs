//! Temporary folders. Only the user can read them, and a signal does not leave them behind.

use std::io;

use tempfile::{Builder, TempDir};

use crate::shutdown::removed_on_signal;

/// Makes folders that only the user can enter.
pub fn private_folders<'a>() -> Builder<'a, 'a> {
    let mut builder = Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder
}

/// It goes when it is dropped, or at a signal.
pub fn folder() -> io::Result<TempDir> {
    removed_on_signal(|| private_folders().prefix("hotspotdb-").tempdir())
}
