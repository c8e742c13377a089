//! Removes temporary files when the process is interrupted, which runs no destructor.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use signal_hook::consts::{SIGINT, SIGTERM};

static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn paths() -> MutexGuard<'static, Vec<PathBuf>> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Has the file or folder that `make` gives removed at Ctrl-C or SIGTERM.
pub fn removed_on_signal<T: AsRef<Path>>(
    make: impl FnOnce() -> std::io::Result<T>,
) -> std::io::Result<T> {
    static WATCH: Once = Once::new();
    WATCH.call_once(watch);
    // A signal that comes in between waits for the lock.
    let mut paths = paths();
    make().inspect(|made| paths.push(made.as_ref().to_owned()))
}

#[cfg(unix)]
fn watch() {
    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) else { return };
    std::thread::spawn(move || {
        for signal in signals.forever() {
            let paths = paths();
            for path in paths.iter() {
                // SQLite may make a journal in the folder while it is being emptied.
                (0..10).find(|_| {
                    std::fs::remove_file(path).or_else(|_| std::fs::remove_dir_all(path)).is_ok()
                });
            }
            drop(signal_hook::low_level::emulate_default_handler(signal));
        }
    });
}

#[cfg(not(unix))]
fn watch() {}
