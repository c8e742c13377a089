//! Sends a long load's pages to the disk while it goes on, so that its commits wait for less.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError};

/// A shorter load writes too little to gain from this.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const PAUSE: Duration = Duration::from_millis(20);

/// Closing any handle of a file drops all the locks that the process has on it, also SQLite's. So these
/// are never closed.
static HANDLES: Mutex<Vec<(PathBuf, &File)>> = Mutex::new(Vec::new());

fn handle(path: &Path) -> Option<&'static File> {
    let mut handles = HANDLES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, file)) = handles.iter().find(|(known, _)| known == path) {
        return Some(file);
    }
    let file = Box::leak(Box::new(File::open(path).ok()?));
    handles.push((path.to_owned(), file));
    Some(file)
}

/// Runs until the sender of `running` is dropped.
pub fn write_back(database: &Path, running: &Receiver<()>) {
    let goes_on = |pause| running.recv_timeout(pause) == Err(RecvTimeoutError::Timeout);
    if goes_on(FIRST_PAUSE)
        && let Some(file) = handle(database)
    {
        while start_writing(file) && goes_on(PAUSE) {}
    }
}

/// It does not wait for the disk, and leaves any error of the disk for SQLite's own sync to report.
#[cfg(target_os = "linux")]
fn start_writing(file: &File) -> bool {
    use std::os::fd::AsRawFd;
    // SAFETY: the descriptor is open, and the call takes no pointer.
    unsafe { libc::sync_file_range(file.as_raw_fd(), 0, 0, libc::SYNC_FILE_RANGE_WRITE) == 0 }
}

#[cfg(not(target_os = "linux"))]
fn start_writing(_: &File) -> bool {
    false
}
