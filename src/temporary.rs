//! Temporary files and folders. Only the user can read them, and a signal does not leave them behind.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use tempfile::{Builder, TempDir};

static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn paths() -> MutexGuard<'static, Vec<PathBuf>> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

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

/// Has the file or folder that `make` gives removed when a signal ends the process, which runs no
/// destructor.
pub fn removed_on_signal<T: AsRef<Path>>(make: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    static WATCH: Once = Once::new();
    WATCH.call_once(watch);
    // A signal that comes in between waits for the lock.
    let mut paths = paths();
    make().inspect(|made| paths.push(made.as_ref().to_owned()))
}

/// The signals with which users, terminals and schedulers end a process.
#[cfg(unix)]
pub fn ending_signals() -> impl Iterator<Item = i32> {
    use libc::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
    // Under `nohup`, a hang-up is ignored and must stay so.
    let is_heeded = |signal: &i32| {
        // SAFETY: zeros are a valid `sigaction`, and a call without a new action only reads.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(*signal, std::ptr::null(), &mut action);
            action.sa_sigaction != libc::SIG_IGN
        }
    };
    let others = [SIGHUP, SIGQUIT, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU];
    [SIGINT, SIGTERM].into_iter().chain(others.into_iter().filter(is_heeded))
}

#[cfg(unix)]
fn watch() {
    let Ok(mut signals) = signal_hook::iterator::Signals::new(ending_signals()) else { return };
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
